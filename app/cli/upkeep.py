"""`shiftmate doctor`, `backup` and `restore`."""

from argparse import Namespace

from app.backup import back_up
from app.cli.console import printable, read_secret, tell
from app.home import Home
from knowledge.base.damage import untold_damage
from knowledge.base.wording import Phrase
lazy from app.doctor import examine, write_bundle
lazy from app.models.store import ModelStore
lazy from app.restore import present_settings
lazy from app.restore import restore as restore_from


def doctor(options: Namespace) -> int:
    home, findings = Home(), []
    for finding in examine(home, ModelStore()):
        findings.append(finding)
        print(printable(finding.line()), flush=True)
    untold_damage(home.folder, "command")  # The findings have named it.
    if options.bundle:
        write_bundle(options.bundle, home, findings)
    return 0 if all(finding.is_well for finding in findings) else 1


def backup(options: Namespace) -> int:
    back_up(Home(), options.file, tell)
    return 0


def restore(options: Namespace) -> int:
    home = Home()
    pin = read_secret(printable(Phrase("terminal.pin"))) if present_settings(home).access.pin_hash else ""
    print(printable(Phrase("setup.restored", path=restore_from(home, options.file, pin))))
    return 0
