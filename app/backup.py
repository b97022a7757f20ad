"""One file that holds all of a data folder that cannot be derived again. Secrets stay in the keyring."""

import tempfile
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from app.home import Home
from knowledge.base.damage import databases_in, described
from knowledge.base.database import copy_readable
from knowledge.base.files import matching, replacing
from knowledge.base.wording import Phrase
from knowledge.library import Document, Library
from knowledge.protection import strip_for_backup

MARK = b"Shiftmate backup 1"
DATABASES = ("history.db", "audit.db", "logbook.db", "library.db", "site-*.db")
FILES = ("settings.json", "promises*.json", "originals/*", "imports/*.json")


def back_up(home: Home, path: Path, on_lack: Callable[[Phrase], None] = lambda lack: None) -> None:
    """Also while Shiftmate runs. Afterwards it tells of whatever the backup lacks.

    The databases go first, so that every file that they name is there.
    """
    damaged: list[Path] = []
    left_out: list[Document] = []
    with replacing(path) as scratch, tempfile.TemporaryDirectory(dir=home.folder) as copies:
        scratch.touch(0o600)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as backup:
            backup.comment = MARK
            for database in databases_in(home.folder, *DATABASES):
                copy = Path(copies, database.name)
                if not copy_readable(database, copy):
                    damaged.append(database)
                if database.name == "library.db":
                    with closing(Library(copy, home.folder / "originals")) as library:
                        left_out = strip_for_backup(library)
                backup.write(copy, database.name)
            for file in sorted(set(matching(home.folder, *FILES)) - {document.original for document in left_out}):
                backup.write(file, file.relative_to(home.folder))
    for database in damaged:
        on_lack(Phrase("damage.in_backup", database=described(database.name)))
    for document in left_out:
        on_lack(Phrase("setup.unlocked_left_out", title=document.title))
