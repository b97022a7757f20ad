"""One file that holds all of a data folder that cannot be derived again. Secrets stay in the keyring."""

import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from app.home import Home
from knowledge.base.files import matching, replacing
from knowledge.base.wording import problem

MARK = b"Shiftmate backup 1"
DATABASES = ("history.db", "audit.db", "library.db", "site-*.db")
FILES = ("settings.json", "promises*.json", "originals/*", "imports/*.json")


def back_up(home: Home, path: Path) -> None:
    """Also while Shiftmate runs. The databases go first, so that every file that they name is there."""
    with replacing(path) as scratch, tempfile.TemporaryDirectory(dir=home.folder) as copies:
        scratch.touch(0o600)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as backup:
            backup.comment = MARK
            for database in matching(home.folder, *DATABASES):
                with closing(sqlite3.connect(database)) as connection:
                    try:
                        connection.execute("VACUUM INTO ?", [str(Path(copies, database.name))])
                    except sqlite3.DatabaseError as error:
                        raise problem("database", path=database, cause=error) from error
                backup.write(Path(copies, database.name), database.name)
            for file in matching(home.folder, *FILES):
                backup.write(file, file.relative_to(home.folder))
