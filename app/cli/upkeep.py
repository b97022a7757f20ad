"""`shiftmate doctor`, `backup` and `restore`."""

from argparse import Namespace

from app.backup import back_up
from app.backup import restore as restore_from
from app.cli.console import printable
from app.home import Home
from knowledge.base.wording import Phrase


def doctor(options: Namespace) -> int:
    from app.doctor import examine, write_bundle
    from app.models.store import ModelStore

    home, findings = Home(), []
    for finding in examine(home, ModelStore()):
        findings.append(finding)
        print(printable(finding.line()), flush=True)
    if options.bundle:
        write_bundle(options.bundle, home, findings)
    return 0 if all(finding.is_well for finding in findings) else 1


def backup(options: Namespace) -> int:
    back_up(Home(), options.file)
    return 0


def restore(options: Namespace) -> int:
    print(printable(Phrase("setup.restored", path=restore_from(Home(), options.file))))
    return 0
