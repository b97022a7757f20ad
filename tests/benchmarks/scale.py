"""How the work grows with the site: questions over many alarms, and promises to many cameras.

.venv/bin/python -m tests.benchmarks.scale
"""

import gc
import random
import statistics
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from app.assistant import Options, open_assistant
from app.home import Home
from app.models.store import ModelStore
from tests.support import Chat, quietly, site_file

QUESTIONS = [
    "any open fire alarms?",
    "how many alarms today?",
    "show all alarms",
    "smoke alarms in the last 30 days",
    "which camera had the most alarms?",
    "alarms except smoke",
    "압출실 미처리 알람 보여줘",
    "is A-31000 still open?",
    "acknowledge the latest alarm",
    "silo sensitivity 41",
    "system status",
    "shift handover",
]
REPEATS = 5


@contextmanager
def chat_on(edit):
    with tempfile.TemporaryDirectory() as scratch:
        home, seed = Home(Path(scratch)), site_file(Path(scratch, "site.json"), edit)
        home.update(model="starter")
        with open_assistant(home, ModelStore(), Options(seed), quietly) as assistant:
            assistant.documents.jobs.wait()
            assistant.lookout.look()
            gc.freeze()  # As the window does.
            yield Chat(assistant)
            gc.unfreeze()


def timed(work, clock=time.perf_counter):
    start = clock()
    result = work()
    return clock() - start, result


def with_alarms(count):
    def edit(site):
        chance, now = random.Random(1), datetime.fromisoformat(site["now"])
        for number in range(count):
            camera = chance.choice(site["cameras"])
            alarm = {"id": f"A-{1000 + number}", "camera": camera["id"], "type": chance.choice(camera["targets"])}
            at = now - timedelta(minutes=10 * (count - number))
            site["alarms"].append(alarm | {"at": at.isoformat(), "status": chance.choice(["open", "acknowledged"])})

    return edit


def with_cameras(count):
    def edit(site):
        site["cameras"] += [site["cameras"][0] | {"id": f"cam-{n}", "name": f"Kiln {n}"} for n in range(11, count + 1)]

    return edit


def questions(count):
    with chat_on(with_alarms(count)) as chat:
        # One conversation, so each question also pays for what the one before it left in focus.
        rounds = [[timed(lambda line=line: chat.say(line))[0] for line in QUESTIONS] for _ in range(REPEATS)]
    for line, seconds in zip(QUESTIONS, zip(*rounds, strict=True), strict=True):
        print(f"{count} alarms, {line}: {1000 * statistics.median(seconds):.0f} ms, at most {1000 * max(seconds):.0f}")


def promises(count):
    with chat_on(with_cameras(count)) as chat:
        chat.do("turn off monitoring on all cameras for 20 minutes")
        prolonging, reply = timed(lambda: chat.do("turn off monitoring on all cameras for 2 hours"), time.process_time)
        ending, [ended] = timed(lambda: chat.assistant.revert(early=True), time.process_time)
    assert len(reply.outcomes) == len(ended.outcomes) == count - 1  # One is off for good.
    print(f"{count} cameras: prolonging {prolonging:.2f} CPU s, ending {ending:.2f} CPU s")


if __name__ == "__main__":
    for alarms in (500, 50_000):
        questions(alarms)
    for cameras in (50, 500, 1000, 5000):
        promises(cameras)
