"""One file that holds all of a data folder that cannot be derived again. Secrets stay in the keyring."""

import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from datetime import datetime
from pathlib import Path

from app.home import Home
from knowledge.base.files import replacing
from knowledge.base.wording import problem

MARK = b"Shiftmate backup 1"
DATABASES = ("history.db", "audit.db", "library.db", "site-*.db")
FILES = ("settings.json", "originals/*", "imports/*.json")
DATA = ("*.db", "*.db-wal", "*.db-shm", "settings.json", "originals", "imports", "index")


def back_up(home: Home, path: Path) -> None:
    """Also while Shiftmate runs. The databases go first, so that every file that they name is there."""
    with replacing(path) as scratch, tempfile.TemporaryDirectory(dir=home.folder) as copies:
        scratch.touch(0o600)
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as backup:
            backup.comment = MARK
            for database in _matching(home.folder, DATABASES):
                with closing(sqlite3.connect(database)) as connection:
                    try:
                        connection.execute("VACUUM INTO ?", [str(Path(copies, database.name))])
                    except sqlite3.DatabaseError as error:
                        raise problem("database", path=database, cause=error) from error
                backup.write(Path(copies, database.name), database.name)
            for file in _matching(home.folder, FILES):
                backup.write(file, file.relative_to(home.folder))


def restore(home: Home, path: Path) -> Path:
    """Nothing is touched until all of it has been read. Returns where the data that was there now lies."""
    with home.exclusive("window"), home.exclusive(), tempfile.TemporaryDirectory(dir=home.folder) as staging:
        try:
            with zipfile.ZipFile(path) as backup:
                if backup.comment != MARK:
                    raise problem("bad_backup", path=path)
                if sum(entry.file_size for entry in backup.infolist()) > shutil.disk_usage(staging).free:
                    raise problem("disk_full")
                backup.extractall(staging)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise problem("bad_backup", path=path) from error
        aside = Path(tempfile.mkdtemp(prefix=f"before-restore-{datetime.now():%Y%m%d-%H%M}-", dir=home.folder))
        for source, destination in ((home.folder, aside), (Path(staging), home.folder)):
            for entry in _matching(source, DATA):
                entry.rename(destination / entry.name)
    return aside


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern) if path.suffix != ".tmp"]
