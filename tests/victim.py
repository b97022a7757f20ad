"""Works without pause until it is killed, and prints each thing once that is finished."""

import itertools
import json
import random
import sys
from pathlib import Path

from app.history import MIGRATIONS, History
from knowledge.base.database import Database

# It stands for a later version's, and rewrites every row.
NEXT_MIGRATION = """
    CREATE TABLE copy AS SELECT * FROM messages; DELETE FROM messages;
    INSERT INTO messages SELECT * FROM copy; DROP TABLE copy"""
LINES = ["show the open alarms", "scrap yard 민감도 알려줘", "system status", "thanks"]


def report(*event):
    print(json.dumps(event), flush=True)


def migrate(folder):
    report("ready")
    for count in itertools.count(1):
        Database(folder / "history.db", [*MIGRATIONS, *[NEXT_MIGRATION] * count]).close()
        (folder / str(count)).mkdir()
        History(folder / str(count)).close()


def work(folder, task, seed):
    from app.assistant import Options, open_assistant
    from app.home import Home
    from app.models.store import ModelStore

    with open_assistant(Home(folder), ModelStore(), Options(), print) as assistant:
        assistant.watch_reverts(lambda reply: report("reconciled", reply.outcomes[0].status))
        assistant.documents.jobs.on_progress = lambda d: report(
            "pages", d.id, d.pages_done if d.state == "reading" else d.page_count
        )
        assistant.send("first", "thanks")
        if task == "action":  # However soon the kill comes, one change has been made.
            for level in (40, 42):
                if proposal := assistant.send(seed, f"scrap yard sensitivity {level}").proposal:
                    assistant.decide(seed, proposal, confirm=True)
        report("ready")
        if task == "ingestion":
            report(
                "added",
                *(d.id for d in assistant.documents.jobs.add([folder.parent / f"{seed}.pdf"]).result().values()),
            )
        chance = random.Random(seed)
        while task == "chat":
            report("said", assistant.send(seed, chance.choice(LINES)).message)
        while task == "action":
            level = chance.randrange(21, 100)
            if proposal := assistant.send(seed, f"scrap yard sensitivity {level}").proposal:
                assistant.decide(seed, proposal, confirm=level % 2 == 0)
        sys.stdin.read()


if __name__ == "__main__":
    migrate(Path(sys.argv[1])) if sys.argv[2] == "migration" else work(Path(sys.argv[1]), *sys.argv[2:])
