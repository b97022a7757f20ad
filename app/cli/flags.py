"""`shiftmate flags`. It works while the window is open."""

from argparse import Namespace
from contextlib import closing

from app.evaluation.flagged import flagged_lines, save_lines
from app.history import History
from app.home import Home


def export(options: Namespace) -> int:
    with closing(History(Home().folder)) as history:
        lines = flagged_lines(history)
    if options.file:
        save_lines(lines, options.file)
    else:
        print(lines, end="")
    return 0
