"""Killed at random moments. SHIFTMATE_KILLS=200 is the full run."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

from app.connections import Connections
from app.documents import open_library
from app.history import History
from tests.fake_systems import FakeFrigate
from tests.support import make_pdf
from tools.audit import Audit
from tools.sites.connector import Connection

KILLS = int(os.environ.get("SHIFTMATE_KILLS", "12")) // 4  # for each kind of work
PAGES = 12


def killed(folder, task, number, within_s):
    """What it had reported. That it got ready shows that the data opened."""
    command = [sys.executable, "-m", "tests.victim", folder, task, f"{task}{number}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        events = []
        while ["ready"] not in events:
            events.append(json.loads(process.stdout.readline()))
        time.sleep(random.Random(number).uniform(0, within_s))
        assert process.poll() is None
        process.kill()
        events += [
            json.loads(line) for line in process.stdout if line.endswith("\n")
        ]  # Until its children have gone too.
    for path in folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return events


def test_no_finished_message_is_lost(home):
    for number in range(KILLS):
        said = [event[1] for event in killed(home.folder, "chat", number, 0.5) if event[0] == "said"]
        with closing(History(home.folder)) as history:
            assert [reply.message for reply in history.messages(f"chat{number}")[1::2]][: len(said)] == said


def test_no_finished_page_is_lost_and_the_rest_follow(home, start):
    added = set()
    for number in range(KILLS):
        pages = (f"Locker {number} shelf {page} holds part ZX{number}Q{page}." for page in range(1, PAGES + 1))
        make_pdf(home.folder.parent / f"ingestion{number}.pdf", *pages)
        events = killed(home.folder, "ingestion", number, 1.5)
        added |= {event[1] for event in events if event[0] == "added"}
        with closing(open_library(home)) as library:
            for _, document, count in (event for event in events if event[0] == "pages"):
                assert len(library.pages.of(document, 1, PAGES)) >= count
    documents = start().assistant.documents
    documents.jobs.wait()
    kept = [document for document in documents.library.documents() if not document.is_manual]
    assert added <= {document.id for document in kept}
    assert {(document.state, document.page_count) for document in kept} == {("ready", PAGES)}
    for document in kept:
        number = document.name.removeprefix("ingestion").removesuffix(".pdf")
        best = documents.search.pages(f"part ZX{number}Q{PAGES}")[0]
        assert (best.name, best.number) == (document.name, PAGES)


def test_every_write_was_approved_and_every_approval_is_accounted_for(home, start):
    with FakeFrigate().served() as frigate:
        written, write = [], frigate.write

        def slow_write(path, body):
            write(path, body)
            written.append(101 - body["config_data"]["cameras"]["scrap_yard"]["motion"]["threshold"])
            time.sleep(0.03)

        frigate.write = slow_write
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url))
        events = [event for number in range(KILLS) for event in killed(home.folder, "action", number, 0.6)]
        assistant = start().assistant
        events += [["reconciled", reply.outcomes[0].status] for reply in assistant.revert()]
    with closing(Audit(home.folder)) as audit:
        records = list(audit.records())
    approved, finished = ([r for r in records if r.event == event] for event in ("approved", "finished"))
    assert [r.proposal for r in approved] == [r.proposal for r in finished]
    assert written == [change.after for record in finished for change in record.applied] != []
    assert all(level % 2 == 0 for level in written)  # The odd ones were declined.
    caught = Counter(event[1] for event in events if event[0] == "reconciled")
    told = [m for n in range(KILLS) for m in assistant.history.messages(f"action{n}") if "interrupted" in str(m)]
    assert len(told) == caught.total()
    print(f"{len(approved)} approvals; caught in flight: {dict(caught)}")


def test_a_migration_is_whole_or_not_begun(tmp_path):
    (original := tmp_path / "original").mkdir()
    with closing(History(original)) as history, history._database.transaction():
        for number in range(5000):
            history.add("long", f"line {number}")
    for number in range(KILLS):
        folder = shutil.copytree(original, tmp_path / str(number))
        killed(folder, "migration", number, 0.3)
        with closing(sqlite3.connect(folder / "history.db")) as connection:
            assert connection.execute("SELECT count(*) FROM messages").fetchone() == (5000,)
            assert not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'copy'").fetchall()
        for fresh in folder.glob("*/"):
            History(fresh).close()
