"""`shiftmate audit` and `shiftmate trace`. They work while the window is open."""

import io
import sys
from argparse import Namespace
from contextlib import closing

from app.cli.console import printable
from app.history import History
from app.home import Home
from knowledge.base.wording import problem
from tools.audit import Audit

MESSAGES_SEARCHED = 20


def audit(options: Namespace) -> int:
    with closing(Audit(Home().folder)) as record:
        if options.file:
            record.save_csv(options.file)
        else:
            assert isinstance(sys.stdout, io.TextIOWrapper)
            sys.stdout.reconfigure(newline="")  # The rows have their own line ends, which Windows would double.
            record.write_csv(sys.stdout)
    return 0


def trace(options: Namespace) -> int:
    with closing(History(Home().folder)) as history:
        messages = [m for latest in history.conversations()[:1] for m in history.messages(latest.id, MESSAGES_SEARCHED)]
    traces = [message.trace for message in messages if not isinstance(message, str) and message.trace]
    if not traces:
        raise problem("no_trace")
    for step in traces[-1]:
        print(printable(step))
    return 0
