"""The append-only record of changes, and the temporary changes that still await their revert."""

import csv
import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TextIO

from pydantic import BaseModel

from knowledge.base.database import Database
from tools.sites.site import Change

Event = Literal["declined", "approved", "finished"]
Status = Literal["applied", "refused", "timed_out", "ignored", "unverified", "overtaken", "accepted", "interrupted"]
HEADER = "time,site,who,role,words,proposal,event,tool,target,name,field,before,after,minutes,reason,outcome,detail"
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_FAILED = """EXISTS (SELECT 1 FROM json_each(body, '$.outcomes')
    WHERE json_extract(value, '$.status') NOT IN ('applied', 'accepted'))"""
SORTS = {
    "all": "event != 'approved'",
    "done": f"event = 'finished' AND NOT {_FAILED}",
    "failed": f"event = 'finished' AND {_FAILED}",
    "declined": "event = 'declined'",
}
MIGRATIONS = [
    """
    CREATE TABLE records (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, site TEXT NOT NULL, event TEXT NOT NULL, body TEXT NOT NULL
    );
    CREATE TRIGGER no_update BEFORE UPDATE ON records BEGIN SELECT raise(ABORT, 'append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT raise(ABORT, 'append-only'); END;
    CREATE TABLE reverts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL,
        due TEXT NOT NULL, change TEXT NOT NULL, approval TEXT NOT NULL
    )
    """
]


class Outcome(BaseModel):
    change: Change
    status: Status | None = None
    """None until the change has been tried."""
    detail: str = ""


class Record(BaseModel):
    at: datetime
    site: str
    conversation: str
    proposal: str
    event: Event
    who: str
    role: str
    words: str
    outcomes: list[Outcome]
    undoes: str | None = None
    is_revert: bool = False

    @property
    def applied(self) -> list[Change]:
        return [outcome.change for outcome in self.outcomes if outcome.status == "applied"]

    @property
    def made(self) -> list[Change]:
        """With the requests that a system accepted but does not show."""
        return self.applied + [o.change for o in self.outcomes if (o.status, o.change.field) == ("accepted", "request")]


@dataclass(frozen=True)
class Revert:
    id: int
    due: datetime
    change: Change
    """The temporary change, as it was made."""
    approval: Record
    """Without its outcomes."""


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class Audit:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "audit.db", MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    def append(
        self, record: Record, reverts: Iterable[tuple[Change, datetime]] = (), ended: Iterable[Revert] = ()
    ) -> None:
        """Add a record and, in the same step, the reverts that it schedules or ends."""
        approval = record.model_copy(update={"outcomes": []}).model_dump_json()
        with self._database.transaction() as connection:
            row = [_stamp(record.at), record.site, record.event, record.model_dump_json()]
            connection.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", row)
            connection.executemany(
                "INSERT INTO reverts VALUES (NULL, ?, ?, ?, ?)",
                [(record.site, _stamp(due), change.model_dump_json(), approval) for change, due in reverts],
            )
            connection.executemany("DELETE FROM reverts WHERE id = ?", [(revert.id,) for revert in ended])

    def records(self) -> Iterator[Record]:
        return _records(self._database.rows("SELECT body FROM records ORDER BY id"))

    def finished(self, site: str, start: datetime | None = None, end: datetime | None = None) -> Iterator[Record]:
        """Newest first."""
        statement = (
            "SELECT body FROM records WHERE site = ? AND event = 'finished' AND at >= ? AND at < ? ORDER BY id DESC"
        )
        return _records(
            self._database.rows(statement, site, _stamp(start) if start else "", _stamp(end) if end else "~")
        )

    def latest(self, count: int, words: str = "", start: datetime | None = None, sort: str = "all") -> list[Record]:
        """Newest first, without the approvals, whose outcomes follow them."""
        statement = f"""
            SELECT body FROM records WHERE {SORTS[sort]} AND at >= ? AND instr(lower(body), lower(?))
            ORDER BY id DESC LIMIT ?"""
        quoted = json.dumps(words, ensure_ascii=False)[1:-1]
        return list(_records(self._database.rows(statement, _stamp(start) if start else "", quoted, count)))

    def unsettled(self, site: str) -> list[Record]:
        """Approvals whose outcome is not known: Shiftmate ended in the middle, or the site could not be read."""
        statement = """
            SELECT body FROM records WHERE id IN (
                SELECT max(id) FROM records WHERE site = ? AND event != 'declined'
                GROUP BY json_extract(body, '$.proposal')
            ) AND (event = 'approved' OR json_extract(body, '$.outcomes[0].status') = 'unverified') ORDER BY id"""
        found = _records(self._database.rows(statement, site))
        return [record for record in found if record.event == "approved" or not record.outcomes[0].change.is_sent]

    def last_undoable(self, site: str, only: str = "") -> Record | None:
        """Undoing again goes further back, past what is undone already or has reverted by itself."""
        undone: dict[str | None, int] = {}
        for record in self.finished(site):
            if record.undoes or record.is_revert:
                proposal = record.undoes or record.proposal
                undone[proposal] = undone.get(proposal, 0) + len(record.applied)
            elif len(record.made) > undone.get(record.proposal, 0) and only in ("", record.proposal):
                return record
        return None

    def reverts(self, site: str) -> list[Revert]:
        rows = self._database.rows("SELECT id, due, change, approval FROM reverts WHERE site = ? ORDER BY due", site)
        return [
            Revert(
                number,
                datetime.fromisoformat(due),
                Change.model_validate_json(change),
                Record.model_validate_json(approval),
            )
            for number, due, change, approval in rows
        ]

    def save_csv(self, path: Path) -> None:
        # Excel reads Hangul rightly only after a byte-order mark.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            self.write_csv(file)

    def write_csv(self, output: TextIO) -> None:
        writer = csv.writer(output)
        writer.writerow(HEADER.split(","))
        for record in self.records():
            event = f"revert {record.event}" if record.is_revert else record.event
            head = [
                record.at.isoformat(timespec="seconds"),
                record.site,
                record.who,
                record.role,
                record.words,
                record.proposal,
                event,
            ]
            for outcome in record.outcomes:
                change = outcome.change
                what = [change.tool, change.target, change.label.en, change.field, change.before, change.after]
                writer.writerow(
                    map(_cell, [*head, *what, change.for_minutes, change.reason, outcome.status, outcome.detail])
                )


def _records(rows: list[sqlite3.Row]) -> Iterator[Record]:
    return (Record.model_validate_json(row[0]) for row in rows)


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula is marked as text."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
