"""`shiftmate eval`."""

import json
import tempfile
from argparse import Namespace
from pathlib import Path

from app.agent.reply import Reply
from app.assistant import Options, open_assistant
from app.cli.console import ProgressLine, tell
from app.evaluation import Case, read_cases, score
from app.home import Home
from app.models.store import ModelStore


def evaluate(options: Namespace) -> int:
    def report(case: Case, reply: Reply) -> None:
        tell(f"MISS ({case.expect}) {' | '.join(case.turns)}\n  {' '.join(reply.text.split())[:300]}")

    cases = read_cases(options.requests)
    # A scratch data folder keeps the run out of the real conversations and audit record.
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        home.update(model=Home().settings.model, server=Home().settings.server)
        chosen = Options(options.site, use_shortcut=not options.no_shortcut)
        with open_assistant(home, ModelStore(), chosen, ProgressLine().download) as assistant:
            print(json.dumps({"model": assistant.running.model.title, **score(assistant, cases, report)}))
    return 0
