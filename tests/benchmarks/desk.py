"""How long each view takes to open over a year of log and 50,000 alarms, and how long the window stalls meanwhile.

.venv/bin/python -m tests.benchmarks.desk [--language ko] [--pictures FOLDER]

It opens the real window, on the display or with QT_QPA_PLATFORM=offscreen, and fails over 1 s or 100 ms of stall.
The CPU times say more than the others on a busy machine.
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from app.assistant import Options, open_assistant
from app.home import Home
from app.models.store import ModelStore
from app.ui.launch import Desk, dress
from app.ui.reports_view import HANDOVER, INCIDENT, REVIEW, TABS
from app.ui.session import Session
from tests.past import Past
from tests.support import Chat, quietly
from tools.declaration import Call
from tools.desk.logbook import ENTRY, HANDOVER_ACCEPTED, NOTE, Logbook
from tools.sites.drills import practice_site_of, raise_alarm
from tools.sites.seed import read_seed

ALARMS, LEFT_OPEN, DAYS, ENTRIES_A_SHIFT = 50_000, 150, 365, 12
SLOWEST_S, LONGEST_STALL_S = 1.0, 0.1
TICK_MS, AFTERWARDS_S, PATIENCE_S = 2, 0.5, 300
NAMES = ("Mina", "Joon", "Hana", "Sam")
REMARKS = ("Contractor on the roof until noon", "압출실 환기팬 소음, 정비에 전달함", "Dock leveller sticks again")


def year_of_alarms(chance):
    """Each but the newest was closed through Shiftmate, and each day a camera was adjusted and another was off."""
    past, cameras = Past(), read_seed(None).cameras
    for number in range(ALARMS, 0, -1):
        camera, at = chance.choice(cameras), past.ago(days=DAYS * number / ALARMS)
        kind, is_false = chance.choice(camera.targets), chance.random() < (0.7 if camera.id == "cam-06" else 0.2)
        if number <= LEFT_OPEN:
            past.alarm(at, camera.id, kind)
        else:
            status, reason = ("false_alarm", "steam") if is_false else ("acknowledged", "")
            past.alarm(at, camera.id, kind, status, reason, chance.expovariate(1 / 3), chance.choice(NAMES))
    for day in range(1, DAYS):
        at, adjusted, paused = past.ago(days=day), chance.choice(cameras), chance.choice(cameras[:7])
        past.change(at, adjusted.id, "sensitivity", adjusted.sensitivity + 5, adjusted.sensitivity)
        past.change(at, paused.id, "monitoring", True, False)
        past.change(at + timedelta(minutes=45), paused.id, "monitoring", False, True)
    return past


def write_year_of_log(home, site_id, past, chance):
    site = SimpleNamespace(id=site_id, is_practice=False)
    with closing(Logbook(home.folder, lambda: site)) as logbook, logbook._database.transaction():
        for shift in range(3 * DAYS, 0, -1):
            for number in range(ENTRIES_A_SHIFT):
                logbook.now = partial(past.ago, hours=8 * shift - number / 2)
                if not number:
                    logbook.sign_in(NAMES[shift % len(NAMES)])
                    logbook.append(HANDOVER_ACCEPTED, data={"unwatched": 2, "notes": 0, "alarms": 0})
                logbook.append(NOTE if shift < 4 and number < 2 else ENTRY, chance.choice(REMARKS))


def prepare(home, path):
    """All that a desk which has run for a year would have done already. Returns the oldest fire alarm."""
    chance = random.Random(1)
    past = year_of_alarms(chance)
    write_year_of_log(home, read_seed(past.plant(home, path)).id, past, chance)
    with open_assistant(home, ModelStore(), Options(path), quietly) as assistant:
        assistant.documents.jobs.wait()
        chat, cameras = Chat(assistant), [f"cam-0{number}" for number in range(1, 6)]
        for hours in range(2, 12, 2):
            later = (past.now + timedelta(hours=hours)).isoformat(timespec="minutes")
            call = Call("mute_cameras", {"cameras": cameras, "minutes": 20, "starts_at": later})
            assert chat.confirm(assistant.act(chat.id, call, "mute for the cleaning")).outcomes
    return next(alarm["id"] for alarm in past.alarms if alarm["type"] == "fire")


class Stopwatch:
    def __init__(self, window, pictures):
        self._window, self._pictures, self.is_in_time = window, pictures, True
        print(f"{'':28}{'open':>8}{'its CPU':>9}{'stall':>8}{'its CPU':>9}   (ms)")

    def measure(self, name, act, is_open, slowest=SLOWEST_S):
        """A stall is the time between two ticks of a timer. They are watched a little longer than the opening."""
        loop, timer = QEventLoop(), QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        start, cpu_start, opened = time.perf_counter(), time.process_time(), []
        ticks = [(start, time.thread_time())]

        def tick():
            ticks.append((now := time.perf_counter(), time.thread_time()))
            if not opened and is_open():
                opened.extend([now - start, time.process_time() - cpu_start])
            if now - start > (opened[0] + AFTERWARDS_S if opened else PATIENCE_S):
                loop.quit()

        timer.timeout.connect(tick)
        act()
        timer.start()
        loop.exec()
        timer.stop()
        if not opened:
            sys.exit(f"{name} never opened")
        stall, stall_cpu = (max(b[clock] - a[clock] for a, b in pairwise(ticks)) for clock in (0, 1))
        is_in_time = opened[0] < slowest and stall < LONGEST_STALL_S
        self.is_in_time &= is_in_time
        figures = (f"{1000 * s:{width}.0f}" for s, width in zip([*opened, stall, stall_cpu], [8, 9, 8, 9], strict=True))
        print(f"{name:28}{''.join(figures)}{'' if is_in_time else '   too slow'}", flush=True)
        if self._pictures:
            self._window.grab().save(str(self._pictures / f"{name}.png"))


def open_each_view(window, old_fire, measure):
    reports, session = window.reports, window.session

    def view(name):
        return lambda: window.show_view(name)

    def tab(tool):
        return lambda: reports.tabs.setCurrentIndex(TABS.index(tool))

    def has_report():
        return reports.page.report.title and reports.page.is_complete

    def pick_year():
        reports.period.period.setCurrentIndex(reports.period.period.findData("year"))
        reports.refresh()

    def pick_old_fire():
        reports.incident.adopt({"alarms": [old_fire]})
        reports.refresh()

    def raise_fire():
        drill = partial(raise_alarm, practice_site_of(session.assistant.site), "cam-09", "fire")
        session.site_lane.run(drill, lambda _: session.look())

    def shows_new_fire():
        return len(window.queue.state.site.alarms) > ALARMS and window.queue.bar.isVisible()

    measure("start, with the queue", quietly, lambda: window.queue.list.cards, slowest=PATIENCE_S)
    measure("queue, a new fire", raise_fire, shows_new_fire)
    measure("wall", view("wall"), window.wall.cameras.rowCount)
    measure("schedule list", view("schedules"), window.schedule.table.model().rowCount)
    measure("logbook", view("logbook"), window.logbook.model.rowCount)
    assert reports.tool == HANDOVER
    measure("handover", view("reports"), has_report)
    measure("incident", tab(INCIDENT), has_report)
    measure("incident, a year ago", pick_old_fire, has_report)
    measure("review of a week", tab(REVIEW), has_report)
    measure("review of the year", pick_year, has_report)
    later = time.perf_counter() + 10
    measure("ten idle seconds", quietly, lambda: time.perf_counter() > later, slowest=PATIENCE_S)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--language", choices=["en", "ko"], default="en")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="save a picture of each view there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, site = Home(Path(scratch, "home")), Path(scratch, "site.json")
        home.update(model="starter", language=options.language, guided=True)
        old_fire = prepare(home, site)
        dress(application := QApplication(["shiftmate"]))
        with closing(Session(home, site)) as session:
            desk = Desk(session)
            desk.window.resize(1366, 728)
            stopwatch = Stopwatch(desk.window, options.pictures)
            open_each_view(desk.window, old_fire, stopwatch.measure)
        application.shutdown()
    return 0 if stopwatch.is_in_time else 1


if __name__ == "__main__":
    sys.exit(main())
