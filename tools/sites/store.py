"""The file in which Shiftmate keeps what a real system cannot keep for it."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from knowledge.base.database import Database
from knowledge.base.wording import UserError, explained, problem

MIGRATIONS = [
    """
    CREATE TABLE alarms (
        number INTEGER PRIMARY KEY, own_id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL DEFAULT 'open', reason TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE thresholds (camera TEXT, sensitivity INTEGER, threshold INTEGER, PRIMARY KEY (camera, sensitivity))
    """,
    """
    ALTER TABLE alarms RENAME COLUMN status TO mark;
    ALTER TABLE alarms ADD COLUMN camera TEXT NOT NULL DEFAULT '';
    ALTER TABLE alarms ADD COLUMN types TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE alarms ADD COLUMN at REAL NOT NULL DEFAULT 0;
    ALTER TABLE alarms ADD COLUMN is_closed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE alarms ADD COLUMN stage TEXT NOT NULL DEFAULT 'gone';
    UPDATE alarms SET is_closed = mark != 'open';
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    INSERT INTO notes SELECT 'threshold ' || camera || ' ' || sensitivity, threshold FROM thresholds;
    DROP TABLE thresholds
    """,
    "ALTER TABLE alarms ADD COLUMN owner TEXT NOT NULL DEFAULT ''",
]


def _forget_coverage(connection: sqlite3.Connection) -> None:
    """A salvaged file may lack alarms, so it must not vouch for any stretch of time."""
    connection.execute("DELETE FROM notes WHERE name = 'coverage'")


class SiteStore:
    """For any thread. It is opened on first use, so that the cameras never depend on the disk."""

    def __init__(self, folder: Path, site_id: str) -> None:
        self._path = folder / f"site-{site_id}.db"
        self._database: Database | None = None
        self._opening = threading.Lock()
        self._unsaved: dict[str, Any] = {}

    def close(self) -> None:
        self.save_notes()
        if self._database:
            self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Whatever is wrong with the disk or the file is raised as a UserError."""
        try:
            with self._opening:
                self._database = self._database or Database(self._path, MIGRATIONS, mend=_forget_coverage)
            with self._database.transaction() as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise problem("database", path=self._path, cause=error) from error
        except OSError as error:
            raise explained(error) from error

    def note(self, name: str, value: object) -> None:
        """It never fails: what cannot be saved yet is held in memory."""
        self._unsaved[name] = value
        self._save(name)

    def noted(self, name: str) -> Any:
        if (value := self._unsaved.get(name)) is not None:
            return value
        with suppress(UserError), self.transaction() as connection:
            for (text,) in connection.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchall():
                return json.loads(text)
        return None

    def save_notes(self) -> None:
        for name in list(self._unsaved):
            self._save(name)

    def _save(self, name: str) -> None:
        with suppress(UserError, KeyError):  # Another thread may have saved it.
            value = self._unsaved[name]
            with self.transaction() as connection:
                connection.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])
            if self._unsaved[name] is value:
                del self._unsaved[name]
