"""Every other feature, through the command line and the window, at a usual size and at ten times that.

.venv/bin/python -m tests.benchmarks.everyday [FOLDER...]      with PDFs, the window's stalls under load too
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider, QApplication

from app.assistant import Options, open_assistant
from app.home import Home
from app.models.catalogue import catalogued
from app.models.choice import Running
from app.models.isolated import IsolatedModel
from app.models.local import LocalModel
from app.models.store import ModelStore
from app.ui.audit_view import AuditView
from app.ui.launch import dress
from tests.at_the_window import Operator
from tests.benchmarks.ingestion import joined
from tests.benchmarks.shapes import shaped_model
from tests.fake_systems import REST_ORDERS, Stores, spec_file
from tests.support import Chat, add, quietly, site_file

USUAL = {
    "cameras": 50,
    "alarms": 500,
    "messages": 2000,
    "conversations": 200,
    "changes": 1000,
    "documents": 30,
    "tools": 240,
}
# Launches the window as the command does, and ends once a key has arrived in the message box.
LAUNCH = """
import os, app.ui.launch as launch
from PySide6.QtTest import QTest
from app.cli.main import main
def probe(application, session):
    composer = next(w for w in application.topLevelWidgets() if hasattr(w, "chat")).chat.composer
    composer.textChanged.connect(lambda: os._exit(0))
    launch.QTimer.singleShot(0, lambda: QTest.keyClicks(composer, "a"))
launch.ensure_hangul_font = probe
main()"""


class Hands:
    """What `Operator` needs of pytest-qt."""

    keyClick, mouseClick = staticmethod(QTest.keyClick), staticmethod(QTest.mouseClick)

    def waitUntil(self, condition, timeout):
        while not condition():
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.002)


class Stalls(QTimer):
    def __init__(self):
        super().__init__(interval=5)
        self.gaps, self._last = [0], time.perf_counter()
        self.timeout.connect(self._beat)
        self.start()

    def _beat(self):
        self.gaps.append(time.perf_counter() - self._last)
        self._last = time.perf_counter()


def filled(folder, size):
    def enlarge(site):
        site["cameras"] += [
            site["cameras"][0] | {"id": f"cam-{n}", "name": f"Kiln {n}", "aliases": []}
            for n in range(11, size["cameras"] + 1)
        ]
        site["alarms"] += [
            site["alarms"][n % 7] | {"id": f"A-{n}", "camera": site["cameras"][n % size["cameras"]]["id"]}
            for n in range(1000, 1000 + size["alarms"])
        ]

    (home := Home(folder / "home")).update(model="starter", language="en", guided=True)
    with open_assistant(
        home, ModelStore(), Options(site := site_file(folder / "site.json", enlarge)), quietly
    ) as assistant:
        for number in range(size["documents"]):
            (folder / f"{number}.txt").write_text(f"Notice {number}: keep aisle {number} clear.")
        add(assistant.documents, *folder.glob("*.txt"))
        chat = Chat(assistant)
        replies = [chat.say("what does the interval do?"), chat.say("system status"), chat.do("silo sensitivity 33")]
        records = list(assistant.audit.records())
        with assistant.audit._database.transaction(), assistant.history._database.transaction():
            for number in range(size["changes"]):
                for record in records:
                    assistant.audit.append(record.model_copy(update={"proposal": f"p-{number}"}))
            for conversation, count in [
                *((str(n), 20) for n in range(size["conversations"])),
                ("long", size["messages"]),
            ]:
                for number in range(count):
                    assistant.history.add(conversation, replies[number % 3] if number % 2 else f"line {number}")
    paths = {
        path.replace("orders", f"orders{n}"): item
        for n in range(size["tools"] // 4)
        for path, item in REST_ORDERS.items()
    }
    return home, site, spec_file(folder / "api.json", paths)


def seconds(work):
    start = time.perf_counter()
    work()
    return round(time.perf_counter() - start, 2)


def command_line(home, site, spec):
    def run(*command, lines=""):
        variables = os.environ | {"SHIFTMATE_HOME": str(home.folder)}
        return seconds(
            lambda: subprocess.run(command, input=lines, env=variables, capture_output=True, text=True, check=True)
        )

    shiftmate = partial(run, f"{sys.prefix}/bin/shiftmate")
    with Stores().served() as stores:
        return {
            "--help": shiftmate("--help"),
            "window takes typing": run(sys.executable, "-c", LAUNCH, "--site", site),
            "chat, start and end": shiftmate("chat", "--site", site),
            "chat, with a handover": shiftmate("chat", "--site", site, lines="shift handover"),
            "library": shiftmate("library"),
            "trace": shiftmate("trace"),
            "audit": shiftmate("audit"),
            "backup": shiftmate("backup", spec.with_name("backup.zip")),
            "tools import": shiftmate("tools", "import", "api", "--spec", spec, "--url", stores.url),
            "tools remove": shiftmate("tools", "remove", "api"),
        }


def window(operator, site):
    def open_long():
        operator.window.chat.open("long")
        operator.until(lambda: operator.window.chat.transcript.messages)
        operator.window.repaint()

    def scroll():
        operator.window.chat.transcript.verticalScrollBar().triggerAction(
            QAbstractSlider.SliderAction.SliderPageStepSub
        )
        QApplication.processEvents()

    def search():
        operator.window.sidebar.search.setText("no such words")
        operator.until(lambda: not operator.window.sidebar.conversations.count())

    def audit():
        operator.choose("audit")
        operator.until((view := operator.find(AuditView)).table.rowCount)
        view.reject()

    figures = {"ready": seconds(lambda: operator.launch(site_file=site))}
    operator.say("thanks")
    figures["long conversation"] = seconds(open_long)
    figures["slowest of 100 pages scrolled"] = max(seconds(scroll) for _ in range(100))
    for line in ("show the open alarms", "who changed what?", "shift handover", "kiln 12 sensitivity 41"):
        figures[line] = seconds(partial(operator.say, line))
    figures["confirm"] = seconds(lambda: operator.click("Confirm", operator.dialog))
    return figures | {"search conversations": seconds(search), "audit view": seconds(audit)}


def under_load(operator, pdf):
    """A model of the light one's shape writes on and off while the PDF is taken in."""
    operator.launch()
    store, model = ModelStore(), catalogued("light")
    path = shaped_model("light", store.folder.parent / "test-sources")
    assistant = operator.window.session.assistant
    assistant.use_model(Running(model, IsolatedModel(partial(LocalModel, model, path, pdf.parent), capable=True)))
    assistant.read_ahead.wait()
    stalls = Stalls()
    operator.drop(pdf)
    while "joined.pdf\nready" not in operator.library:
        for text, busy_s in (("what does the interval do?", 3), ("", 10)):
            operator.type(text)
            end = time.monotonic() + busy_s
            operator.until(lambda end=end: time.monotonic() > end)
            operator.window.session.stop()
            operator.settle()
    return {"longest stalls": [round(gap, 3) for gap in sorted(stalls.gaps)[-5:]], "beats": len(stalls.gaps)}


def main(*folders):
    os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if "DISPLAY" in os.environ else "offscreen")
    dress(QApplication([]))
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            home, site, spec = filled(Path(scratch), {name: count * times for name, count in USUAL.items()})
            print(times, json.dumps(command_line(home, site, spec)), flush=True)
            print(times, json.dumps(window(operator := Operator(Hands(), home), site)), flush=True)
            if folders and times == 1:
                print(json.dumps(under_load(operator, joined(folders, Path(scratch, "joined.pdf")))), flush=True)
            operator.quit()


if __name__ == "__main__":
    main(*sys.argv[1:])
