"""Where damaged databases are kept, and what the operator is told of them."""

import json
import tempfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from knowledge.base.files import replacing
from knowledge.base.wording import Phrase

DAMAGED_FOLDER, REPORT = "damaged", "report.json"
MARKER_SUFFIX = ".made"
"""An empty file beside each database, by which one that has vanished is told from one that never was."""
CONTENTS = ("history", "audit", "logbook", "library", "site")
Audience = Literal["operator", "command"]


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def databases_in(folder: Path, *patterns: str) -> list[Path]:
    """With those that have vanished."""
    found = (path for pattern in patterns for suffix in ("", MARKER_SUFFIX) for path in folder.glob(pattern + suffix))
    return sorted({path.with_name(path.name.removesuffix(MARKER_SUFFIX)) for path in found})


def is_lost(path: Path) -> bool:
    """Emptied or deleted."""
    try:
        return not path.stat().st_size
    except FileNotFoundError:
        return any(beside(path, suffix).exists() for suffix in (MARKER_SUFFIX, "-wal"))


def set_aside(path: Path, rows_saved: int) -> None:
    """Raises PermissionError, having moved nothing, where Windows finds the file open."""
    report = {"name": path.name, "was_lost": is_lost(path), "rows_saved": rows_saved}
    (folder := path.parent / DAMAGED_FOLDER).mkdir(exist_ok=True)
    aside = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-{path.stem}-", dir=folder))
    try:
        for part in (beside(path, suffix) for suffix in ("", "-wal", "-shm")):
            with suppress(FileNotFoundError):
                part.rename(aside / part.name)
    except PermissionError:
        aside.rmdir()
        raise
    with replacing(aside / REPORT) as scratch:
        scratch.write_text(json.dumps(report), encoding="utf-8")


def damage_in(folder: Path) -> list[Phrase]:
    """Of every database that still lies set aside."""
    return [_worded(report) for report in _reports(folder)]


def untold_damage(folder: Path, audience: Audience = "operator") -> list[Phrase]:
    """Each once, whichever process found it. Cheap enough to ask every second.

    What a command has printed, perhaps in a nightly job, is still told to the operator.
    """
    untold = []
    for report in _reports(folder):
        with suppress(OSError):  # It exists if it has been told.
            report.with_name(f"told-{audience}").touch(exist_ok=False)
            untold.append(_worded(report))
    return untold


def described(name: str) -> Phrase:
    """A database's name, with what it holds."""
    return Phrase(f"damage.{next((kind for kind in CONTENTS if kind in name), 'other')}", name=name)


def _reports(folder: Path) -> list[Path]:
    return sorted((folder / DAMAGED_FOLDER).glob(f"*/{REPORT}"))


def _worded(path: Path) -> Phrase:
    try:
        report = json.loads(path.read_bytes())
    except ValueError:  # The same failing disk may have hit this too.
        return Phrase("damage.unreported", path=path.parent)
    key = "damage.lost" if report["was_lost"] else "damage.set_aside" if report["rows_saved"] else "damage.none_saved"
    return Phrase(key, database=described(report["name"]), rows=report["rows_saved"], path=path.parent)
