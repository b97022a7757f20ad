"""A SQLite file that threads can share, brought up to date when it is opened."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from knowledge.base.files import replacing
from knowledge.base.wording import UserError, problem


class Database:
    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """Released migrations never change: add another to the end."""
        self._lock, self._depth = threading.RLock(), 0
        self._path = path
        try:
            self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._connection.row_factory = sqlite3.Row
            with FileLock(path.with_name("opening.lock")):  # Two processes may find the same migration due.
                self._migrate(migrations)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _migrate(self, migrations: Sequence[str]) -> None:
        with ExitStack() as on_failure:
            on_failure.callback(self._connection.close)
            self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
            version = self.rows("PRAGMA user_version")[0][0]
            if version > len(migrations):
                raise problem("newer_data", path=self._path)
            for number, script in enumerate(migrations[version:], version + 1):
                self._connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
            on_failure.pop_all()

    def _explained(self, error: sqlite3.DatabaseError) -> UserError:
        is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        return problem("disk_full") if is_full else problem("database", path=self._path, cause=error)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another is part of it."""
        try:
            with self._lock, nullcontext() if self._depth else self._connection:
                self._depth += 1
                try:
                    yield self._connection
                finally:
                    self._depth -= 1
        except sqlite3.OperationalError as error:
            raise self._explained(error) from error

    def rows(self, statement: str, *values: object) -> list[sqlite3.Row]:
        """Run one statement, as a transaction of its own if it is in none."""
        with self.transaction() as connection:
            return connection.execute(statement, values).fetchall()

    def save_as(self, path: Path) -> None:
        with replacing(path) as scratch, self._lock:
            self._connection.execute("VACUUM INTO ?", [str(scratch)])

    def load_from(self, path: Path) -> None:
        """Take over all of another database, in one step."""
        with closing(sqlite3.connect(path)) as other, self._lock:
            if other.execute("PRAGMA user_version").fetchone()[0] != self.rows("PRAGMA user_version")[0][0]:
                raise problem("other_version", path=path)
            other.backup(self._connection)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
