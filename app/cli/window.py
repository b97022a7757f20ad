"""`shiftmate` with no command."""

from argparse import Namespace

from app.cli.console import tell
from app.ui.display import obstacle_to_window
from knowledge.base.wording import Phrase
lazy from app.cli.chat import chat
lazy from app.ui.launch import launch


def window(options: Namespace) -> int:
    if obstacle := obstacle_to_window():
        tell(Phrase("terminal.no_window", cause=obstacle))
        return chat(options)
    return launch(options.site)
