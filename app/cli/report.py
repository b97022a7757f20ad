"""`shiftmate report`."""

import re
from argparse import Namespace

from app.agent.reply import Reply
from app.assistant import Options, open_assistant
from app.cli.console import ProgressLine, printable, tell
from app.home import Home
from app.models.store import ModelStore
from app.saving import check_format, save_report
from knowledge.base.wording import Phrase, say
from tools.declaration import Call

FILTERS = ("alarms", "cameras", "types", "since", "until")
DATE = re.compile(r"\d{4}-\d\d-\d\d")


def report(options: Namespace) -> int:
    for path in options.save:
        check_format(path)
    written = _written(options)
    if written.failed or not written.title:
        tell(f"shiftmate: {written.text}")
        return 1
    if not options.save:
        print(printable(written.text))
    for path in options.save:
        save_report(written, path)
        tell(say(Phrase("window.saved", path=path), written.language))
    return 0


def _written(options: Namespace) -> Reply:
    home, arguments = Home(), {name: getattr(options, name, None) for name in FILTERS}
    for name in ("since", "until"):
        if DATE.fullmatch(day := arguments[name] or ""):
            arguments[name] = f"{day} 00:00"
    chosen = Options(options.site, wait_for_download=False)
    with open_assistant(home, ModelStore(), chosen, ProgressLine().download) as assistant:
        return assistant.report(Call(options.tool, arguments), options.language or home.settings.language or "en")
