"""A SQLite file that threads can share, brought up to date when it is opened and replaced when it is damaged."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from filelock import FileLock

from knowledge.base.damage import MARKER_SUFFIX, beside, described, is_lost, set_aside
from knowledge.base.files import replacing
from knowledge.base.salvage import SALVAGED, DamageError, connect, is_damage, is_sound, salvage
from knowledge.base.wording import Phrase, UserError, explained, problem

LARGEST_CHECKED_AT_OPENING = 4_000_000  # bytes; in a larger file, damage is found when it is met


class InterruptedByDamage(UserError):
    """The transaction changed nothing. The file has been replaced by a sound one, so another try should succeed."""


class _SameFile:
    """The Database objects of this process that have one file open. They take turns, so that one can close all."""

    def __init__(self) -> None:
        self.lock, self.databases = threading.RLock(), WeakSet["Database"]()


_files: dict[Path, _SameFile] = {}


class Database:
    """A damaged file is set aside, and its readable rows go into a new one, which other processes then follow.

    `rows` and `atomically` carry on by themselves; a `transaction` that meets damage raises InterruptedByDamage.
    """

    def __init__(
        self, path: Path, migrations: Sequence[str] | None, mend: Callable[[sqlite3.Connection], object] | None = None
    ) -> None:
        """Released migrations never change: add another to the end. None takes the file as it is.

        `mend` is called once after a salvage, to put right what the lost rows have left inconsistent.
        """
        self._path, self._migrations, self._mend = path, migrations, mend
        self._file = _files.setdefault(path, _SameFile())
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._in_transaction = self._is_closed = False
        self.rows("SELECT 1")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another is part of it."""
        with self._file.lock:
            if self._in_transaction and self._connection:
                yield self._connection
                return
            self._in_transaction = True
            try:
                with self._current_connection() as connection:
                    yield connection
                    if connection.in_transaction and self._has_moved():  # It would be committed to the old file.
                        raise self._interrupted()
            except sqlite3.DatabaseError as error:
                if self._has_met_damage(error):
                    with self._opening_lock():
                        self._replace_file()
                    raise self._interrupted() from error
                if isinstance(error, sqlite3.OperationalError):
                    raise self._explained(error) from error
                raise
            finally:
                self._in_transaction = False

    def atomically[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        """A transaction that is run again if it meets damage."""
        with suppress(InterruptedByDamage), self.transaction() as connection:
            return work(connection)
        with self.transaction() as connection:
            return work(connection)

    def rows(self, statement: str, *values: object) -> list[sqlite3.Row]:
        """Run one statement, as a transaction of its own if it is in none."""
        return self.atomically(lambda connection: connection.execute(statement, values).fetchall())

    def check(self) -> None:
        """Read all of the file, so that any damage is met now."""
        self.atomically(_require_sound)

    def save_as(self, path: Path) -> None:
        def save(connection: sqlite3.Connection) -> None:
            with replacing(path) as scratch:
                connection.execute("VACUUM INTO ?", [str(scratch)])

        self.atomically(save)

    def load_from(self, path: Path) -> None:
        """Take over all of another database, in one step."""
        with closing(connect(path)) as other:
            if not path.stat().st_size or not is_sound(other):
                raise problem("damaged_copy", name=path.name)
            if other.execute("PRAGMA user_version").fetchone()[0] != self.rows("PRAGMA user_version")[0][0]:
                raise problem("other_version", path=path)
            self.atomically(other.backup)

    def close(self) -> None:
        with self._file.lock:
            self._is_closed = True
            self._disconnect()

    def _current_connection(self) -> sqlite3.Connection:
        if self._is_closed:
            raise sqlite3.ProgrammingError("Cannot operate on a closed database.")
        if self._connection and not self._has_moved():
            return self._connection
        try:
            return self._open()
        except Exception as error:
            if not (isinstance(error, sqlite3.Error) and is_damage(error)):  # Salvaging needs the connection.
                self._disconnect()
            raise

    def _open(self) -> sqlite3.Connection:
        with self._opening_lock():  # Two processes may find the same migration or damage.
            if is_lost(self._path):
                self._replace_file()
            self._disconnect()
            if not self._path.exists():
                _create(self._path)
            with suppress(OSError):
                beside(self._path, MARKER_SUFFIX).touch()
            self._inode = _inode_of(self._path)
            self._connection = connection = connect(self._path)
            self._file.databases.add(self)
            # Without secure_delete, which only some builds have on, moved and deleted text stays in the file.
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            if self._migrations is not None:
                self._bring_up_to_date(connection, self._migrations)
        return connection

    def _bring_up_to_date(self, connection: sqlite3.Connection, migrations: Sequence[str]) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(migrations):
            raise problem("newer_data", path=self._path)
        if self._path.stat().st_size <= LARGEST_CHECKED_AT_OPENING:
            _require_sound(connection)
        with connection:
            for number, script in enumerate(migrations[version:], version + 1):
                connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
            if self._mend and connection.execute("PRAGMA application_id").fetchone()[0] == SALVAGED:
                connection.execute("BEGIN IMMEDIATE")
                self._mend(connection)
                connection.execute("PRAGMA application_id = 0")

    def _has_met_damage(self, error: sqlite3.DatabaseError) -> bool:
        """Malformed JSON may be a garbled row, or only a wrong statement."""
        connection = self._connection
        return is_damage(error) or bool("malformed JSON" in str(error) and connection and not is_sound(connection))

    def _replace_file(self) -> None:
        """The open connection is read, since it may have pages cached that the file has lost."""
        try:
            if _inode_of(self._path) not in (None, self._inode):  # Another process has done it.
                return
            with replacing(self._path) as scratch:
                saved = salvage(self._connection, scratch)
                try:
                    set_aside(self._path, saved)  # Before the write lock goes, so that no other process's row is lost.
                except PermissionError:
                    self._disconnect_all()
                    set_aside(self._path, saved)
                self._disconnect_all()
        except PermissionError as error:
            raise problem("damaged_and_open", database=described(self._path.name)) from error
        except (OSError, sqlite3.DatabaseError) as error:
            raise self._explained(error) from error
        finally:
            self._disconnect()

    def _has_moved(self) -> bool:
        return _inode_of(self._path) != self._inode

    def _opening_lock(self) -> FileLock:
        return FileLock(self._path.with_name("opening.lock"))

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _disconnect_all(self) -> None:
        for database in self._file.databases:
            database._disconnect()

    def _interrupted(self) -> InterruptedByDamage:
        return InterruptedByDamage(Phrase("error.met_damage", database=described(self._path.name)))

    def _explained(self, error: OSError | sqlite3.DatabaseError) -> UserError:
        if isinstance(error, OSError):
            return explained(error)
        is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        return problem("disk_full") if is_full else problem("database", path=self._path, cause=error)


def copy_readable(path: Path, copy: Path) -> bool:
    """Copy what can be read, leave the file as it is, and say whether it is sound."""
    if is_lost(path):
        salvage(None, copy)
        return False
    try:
        with closing(connect(path)) as connection:
            if not is_sound(connection):
                salvage(connection, copy)
                return False
            connection.execute("VACUUM INTO ?", [str(copy)])
    except sqlite3.DatabaseError as error:
        raise problem("database", path=path, cause=error) from error
    return True


def _create(path: Path) -> None:
    """In one step, so that a file of no bytes always means a loss."""
    with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def _require_sound(connection: sqlite3.Connection) -> None:
    if not is_sound(connection):
        raise DamageError("the check failed")


def _inode_of(path: Path) -> int | None:
    """None for a file that is missing or empty."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_ino if stat.st_size else None
