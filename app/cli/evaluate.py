"""`shiftmate eval`."""

import json
import os
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from app.cli.console import ProgressLine, tell
from app.connections import MODEL
from app.evaluation.cases import Case, RequestCase, ShiftCase, read_cases
from app.evaluation.figures import figures
from app.evaluation.playing import Scored, play
from app.evaluation.scratch import Scratch
from app.home import Home, Settings, data_folder
from app.models.store import ModelStore
from tools.keychain import Keychain

LONGEST_SHOWN = 300  # characters of a reply


def evaluate(options: Namespace) -> int:
    def documents_for(case: Case) -> list[Path]:
        if options.documents or not isinstance(case, ShiftCase):
            return list(options.documents)
        rules: Path = options.requests.with_name(f"rules-{case.lang}.md")
        return [rules] if rules.exists() else []

    cases, lines = read_cases(options.requests), []
    with closing(Scratch(_own_settings(), options.site, ModelStore(), ProgressLine().download)) as scratch:
        model = scratch.assistant(documents_for(cases[0])).running.model.title
        for line in play(cases, scratch, documents_for):
            lines.append(line)
            if line.verdict != "right":
                _report(line)
    print(json.dumps({"model": model, **figures(lines)}))
    return 0


def _own_settings() -> Settings:
    settings = Home().settings if data_folder().exists() else Settings()
    if settings.server and settings.server.has_key:  # The keyring has it under this data folder, not the scratch one.
        os.environ[Keychain.variable(MODEL)] = Keychain(data_folder()).secret(MODEL, settings.server.url)
    return settings


def _report(line: Scored) -> None:
    typed = " | ".join(line.case.turns) if isinstance(line.case, RequestCase) else line.typed
    where = f" [{line.case.id}]" if line.case.id else ""
    tell(f"{line.verdict.replace('_', ' ').upper()} ({line.label.expect}){where} {typed}")
    if line.label.remark:
        tell(f"  remark: {line.label.remark}")
    tell(f"  {' '.join(line.reply.text.split())[:LONGEST_SHOWN]}")
