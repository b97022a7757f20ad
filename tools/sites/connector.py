"""What the connectors to real systems share: their settings, and what such a system cannot keep for us."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from knowledge.base.database import Database
from knowledge.base.files import fingerprint
from knowledge.base.wording import problem
from tools.sites.alarms import AlarmStatus

TIMEOUT_S = 8
ALARM_DAYS, MOST_ALARMS = 7, 1000
FIRST_ALARM_NUMBER = 1001
MIGRATIONS = [
    """
    CREATE TABLE alarms (
        number INTEGER PRIMARY KEY, own_id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL DEFAULT 'open', reason TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE thresholds (camera TEXT, sensitivity INTEGER, threshold INTEGER, PRIMARY KEY (camera, sensitivity))
    """
]


class Connection(BaseModel):
    kind: Literal["frigate", "motion"]
    url: str
    user: str = ""
    certificate: Path | None = None
    pictures: Path | None = None
    """The folder in which motion saves the pictures of its events."""

    @property
    def id(self) -> str:
        return f"{self.kind}-{fingerprint(self.url.rstrip('/'))}"


class Marks:
    def __init__(self, folder: Path, connection: Connection, thresholds: Sequence[int]) -> None:
        """`thresholds` holds the system's value for each sensitivity from 0 to 100."""
        self._database = Database(folder / f"site-{connection.id}.db", MIGRATIONS)
        self._thresholds = thresholds

    def close(self) -> None:
        self._database.close()

    def alarms(self, own_ids: Sequence[str]) -> dict[str, tuple[str, AlarmStatus, str]]:
        """For each of the system's ids, oldest first: a name short enough to say, and our status and reason."""
        statement = "INSERT OR IGNORE INTO alarms (number, own_id) SELECT coalesce(max(number) + 1, ?), ? FROM alarms"
        with self._database.transaction() as connection:
            connection.executemany(statement, [(FIRST_ALARM_NUMBER, own_id) for own_id in own_ids])
            rows = [connection.execute("SELECT * FROM alarms WHERE own_id = ?", [own]).fetchone() for own in own_ids]
        return {own_id: (f"A-{number}", status, reason) for number, own_id, status, reason in rows}

    def own_id(self, alarm: str) -> str:
        for (own_id,) in self._database.rows("SELECT own_id FROM alarms WHERE 'A-' || number = ?", alarm):
            return str(own_id)
        raise problem("target_gone", target=alarm)

    def mark(self, alarm: str, status: object, reason: str) -> None:
        self._database.rows(
            "UPDATE alarms SET status = ?, reason = ? WHERE own_id = ?", status, reason, self.own_id(alarm)
        )

    def sensitivity(self, threshold: int) -> int:
        return min(range(len(self._thresholds)), key=lambda level: abs(self._thresholds[level] - threshold))

    def threshold(self, camera: str, sensitivity: object, present: int) -> int:
        """The scale is coarser than the system's, so the present value is noted: an undo restores it exactly."""
        self._database.rows(
            "INSERT OR REPLACE INTO thresholds VALUES (?, ?, ?)", camera, self.sensitivity(present), present
        )
        noted = self._database.rows(
            "SELECT threshold FROM thresholds WHERE (camera, sensitivity) = (?, ?)", camera, sensitivity
        )
        return int(noted[0][0]) if noted else self._thresholds[int(str(sensitivity))]
