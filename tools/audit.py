"""The append-only record of changes."""

import csv
import json
import sqlite3
from collections.abc import Collection, Container, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TextIO

from pydantic import BaseModel

from knowledge.base.database import Database
from knowledge.base.wording import HANGUL
from tools.desk.matching import Meanings, glob_for
from tools.sites.site import Asked, Change

Event = Literal["declined", "approved", "finished"]
Status = Literal[
    "applied",
    "refused",
    "timed_out",
    "ignored",
    "unverified",
    "overtaken",
    "accepted",
    "interrupted",
    "overdue",
    "abandoned",
    "scheduled",
    "cancelled",
    "skipped",
]
HEADER = "time,site,who,role,words,proposal,event,tool,target,name,field,before,after,minutes,reason,outcome,detail"
HEADER += ",starts_at,daily,types"
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_FAILED = """EXISTS (SELECT 1 FROM json_each(body, '$.outcomes')
    WHERE json_extract(value, '$.status') NOT IN ('applied', 'accepted', 'scheduled', 'cancelled'))"""
SORTS = {
    "all": "event != 'approved'",
    "done": f"event = 'finished' AND NOT {_FAILED}",
    "failed": f"event = 'finished' AND {_FAILED}",
    "declined": "event = 'declined'",
}
_LISTED = "(SELECT item.value FROM json_each(?) AS item)"
_SEARCHED = """lower(printf(' %s | %s | %s | %s | %s | %s ', body ->> 'who', body ->> 'words',
    value ->> '$.change.label.en', value ->> '$.change.label.ko', value ->> '$.change.reason',
    value ->> '$.change.after'))"""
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
    """,
    """
    CREATE INDEX records_by_time ON records (at);
    CREATE INDEX records_by_proposal ON records (json_extract(body, '$.proposal'))
    """,
]


class Outcome(BaseModel):
    change: Change
    status: Status | None = None
    """None until the change has been tried."""
    detail: str = ""

    @property
    def is_made(self) -> bool:
        is_accepted = (self.status, self.change.field) == ("accepted", "request")
        return is_accepted or self.status in ("applied", "scheduled", "cancelled")


class Record(BaseModel):
    at: datetime
    site: str
    conversation: str
    proposal: str
    event: Event
    who: str
    """Empty if nobody was signed in."""
    role: str
    words: str
    outcomes: list[Outcome]
    undoes: str | None = None
    is_revert: bool = False

    @property
    def asked(self) -> Asked:
        return Asked(who=self.who, words=self.words)

    @property
    def applied(self) -> list[Change]:
        return [outcome.change for outcome in self.outcomes if outcome.status == "applied"]

    @property
    def made(self) -> list[Change]:
        """With what was scheduled or cancelled, and the requests that a system accepted but does not show."""
        return [outcome.change for outcome in self.outcomes if outcome.is_made]

    def finished(self, outcomes: list[Outcome], at: datetime) -> Record:
        return self.model_copy(update={"at": at, "event": "finished", "outcomes": outcomes})


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def _bounds(start: datetime | None, end: datetime | None) -> tuple[str, str]:
    return _stamp(start) if start else "", _stamp(end) if end else "~"


class Audit:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "audit.db", MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    def append(self, *records: Record) -> None:
        """One that is there already is not added again."""
        statement = """
            INSERT INTO records SELECT NULL, ?1, ?2, ?3, ?4
            WHERE NOT EXISTS (SELECT 1 FROM records WHERE at = ?1 AND body = ?4)"""
        rows = [(_stamp(record.at), record.site, record.event, record.model_dump_json()) for record in records]
        if rows:
            self._database.atomically(lambda connection: connection.executemany(statement, rows))

    def records(self) -> Iterator[Record]:
        return _records(self._database.rows("SELECT body FROM records ORDER BY id"))

    def finished(self, site: str, start: datetime | None = None, end: datetime | None = None) -> Iterator[Record]:
        """Newest first."""
        statement = (
            "SELECT body FROM records WHERE site = ? AND event = 'finished' AND at >= ? AND at < ? ORDER BY id DESC"
        )
        return _records(self._database.rows(statement, site, *_bounds(start, end)))

    def latest(self, count: int, words: str = "", start: datetime | None = None, sort: str = "all") -> list[Record]:
        """Newest first, without the approvals, whose outcomes follow them."""
        statement = f"""
            SELECT body FROM records WHERE {SORTS[sort]} AND at >= ? AND instr(lower(body), lower(?))
            ORDER BY id DESC LIMIT ?"""
        quoted = json.dumps(words, ensure_ascii=False)[1:-1]
        return list(_records(self._database.rows(statement, _stamp(start) if start else "", quoted, count)))

    def search(
        self,
        site: str,
        period: tuple[datetime | None, datetime | None],
        meanings: Meanings,
        targets: Collection[str] | None,
        limit: int,
    ) -> list[Record]:
        """The newest outcomes with a change that holds every term, or that is to a target or field which it means."""
        conditions, values = ["1"], list[object]()
        for term, meant in meanings.items():
            # Korean spacing is not to be relied on.
            text = f"replace({_SEARCHED}, ' ', '')" if HANGUL.match(term) else _SEARCHED
            codes = " OR ".join(f"value ->> '$.change.{key}' IN {_LISTED}" for key in ("target", "field", "after"))
            conditions.append(f"({text} GLOB ? OR {codes})")
            values += [glob_for(term), *[json.dumps(list(meant))] * 3]
        if targets is not None:
            conditions.append(f"value ->> '$.change.target' IN {_LISTED}")
            values.append(json.dumps(list(targets)))
        statement = f"""
            SELECT body FROM records INDEXED BY records_by_time
            WHERE site = ? AND event = 'finished' AND at >= ? AND at < ?
            AND EXISTS (SELECT 1 FROM json_each(body, '$.outcomes') WHERE {" AND ".join(conditions)})
            ORDER BY at DESC LIMIT ?"""
        return list(_records(self._database.rows(statement, site, *_bounds(*period), *values, limit)))

    def changing(
        self, site: str, fields: Collection[str], start: datetime | None, end: datetime | None
    ) -> list[Record]:
        """Newest first: the outcomes with a change to one of these fields. It is quick, as it parses no others."""
        statement = f"""
            SELECT body FROM records WHERE site = ? AND event = 'finished' AND at >= ? AND at < ?
            AND ({" OR ".join(["instr(body, ?)"] * len(fields))}) ORDER BY at DESC"""
        marks = (f'"field":"{name}"' for name in fields)
        return list(_records(self._database.rows(statement, site, *_bounds(start, end), *marks)))

    def closings(self, site: str, start: datetime | None) -> dict[str, datetime]:
        """When each alarm was last taken off the open list."""

        def part(path: str) -> str:
            return f"iif(value IS NULL, body ->> '$.outcomes[0].{path}', value ->> '$.{path}')"

        # Most records have one outcome, and reading it in place takes half the time of json_each.
        statement = f"""
            SELECT json_group_object(target, at) FROM (
                SELECT {part("change.target")} AS target, at FROM records
                LEFT JOIN json_each(iif(json_array_length(body, '$.outcomes') > 1, body, NULL), '$.outcomes')
                WHERE site = ? AND event = 'finished' AND at >= ? AND at < ? AND {part("status")} = 'applied'
                AND {part("change.field")} = 'status' AND {part("change.before")} = 'open' ORDER BY at
            )"""
        [(found,)] = self._database.rows(statement, site, *_bounds(start, None))
        return {alarm: datetime.fromisoformat(at) for alarm, at in json.loads(found).items()}

    def proposals(self) -> set[str]:
        return {row[0] for row in self._database.rows("SELECT json_extract(body, '$.proposal') FROM records")}

    def unsettled(self, site: str) -> list[Record]:
        """Approvals whose outcome is not known: Shiftmate ended in the middle, or the site could not be read."""
        statement = """
            SELECT body FROM records WHERE id IN (
                SELECT max(id) FROM records WHERE site = ? AND event != 'declined'
                GROUP BY json_extract(body, '$.proposal')
            ) AND (event = 'approved' OR json_extract(body, '$.outcomes[0].status') = 'unverified') ORDER BY id"""
        found = (record for record in _records(self._database.rows(statement, site)) if not record.is_revert)
        return [record for record in found if record.event == "approved" or not record.outcomes[0].change.is_sent]

    def undoable(self, site: str, awaited: Container[tuple[str, str]]) -> Iterator[tuple[str, list[Change]]]:
        """Each proposal, newest first, with its changes that are neither undone nor over by themselves.

        `awaited` has the proposal and setting of each change that failed but may still arrive.
        """
        undone, reverted, seen = set[tuple[str, str]](), set[str](), set[str]()
        for record in self.finished(site):
            if record.is_revert:
                reverted.update(change.setting for change in record.applied)
            elif record.undoes:
                undone.update((record.undoes, _undone_together(change)) for change in record.made)
            elif record.proposal not in seen:
                seen.add(record.proposal)
                standing = [
                    change
                    for change in self._made_by(record.proposal, awaited)
                    if (record.proposal, _undone_together(change)) not in undone
                    and not (change.for_minutes and change.setting in reverted)
                ]
                if standing:
                    yield record.proposal, standing

    def _made_by(self, proposal: str, awaited: Container[tuple[str, str]]) -> list[Change]:
        """Those that arrived late have records of their own."""
        statement = "SELECT body FROM records WHERE json_extract(body, '$.proposal') = ? ORDER BY id"
        made = {}
        for record in _records(self._database.rows(statement, proposal)):
            on_their_way = [o.change for o in record.outcomes if (proposal, o.change.setting) in awaited]
            made.update({} if record.is_revert else {c.setting: c for c in (*on_their_way, *record.made)})
        return list(made.values())

    def old_reverts(self) -> list[tuple[datetime, Change, Record]]:
        rows = self._database.rows("SELECT due, change, approval FROM reverts ORDER BY id")
        return [
            (datetime.fromisoformat(due), Change.model_validate_json(change), Record.model_validate_json(approval))
            for due, change, approval in rows
        ]

    def drop_old_reverts(self) -> None:
        self._database.rows("DELETE FROM reverts")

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
                what: list[object] = [
                    change.tool,
                    change.target,
                    change.label.en,
                    change.field,
                    change.before,
                    change.after,
                ]
                what += [change.for_minutes, change.reason, outcome.status, outcome.detail]
                start = change.starts_at and change.starts_at.isoformat(timespec="seconds")
                writer.writerow(map(_cell, [*head, *what, start, change.daily or None, change.types]))


def _undone_together(change: Change) -> str:
    """Adding a scenario is undone by deleting it, which has another target."""
    return "scenarios" if change.field in ("new_scenario", "deleted") else change.setting


def _records(rows: list[sqlite3.Row]) -> Iterator[Record]:
    return (Record.model_validate_json(row[0]) for row in rows)


def _cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula is marked as text."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
