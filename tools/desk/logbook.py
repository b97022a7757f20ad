"""The append-only record of the desk: who had it, and what they wrote and did there.

Alarms and changes have records of their own, which are not copied here.
"""

import json
import secrets
import sqlite3
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from knowledge.base.database import Database
from knowledge.base.visible import without_invisible
from knowledge.base.wording import problem
from tools.desk.matching import folded, terms_in
from tools.sites.site import Site

ENTRY, NOTE, NOTE_CLOSED = "entry", "note", "note_closed"
"""A note is for the next shift, and stays open until it is closed."""
SIGNED_IN, SIGNED_OFF, HANDOVER_ACCEPTED = "signed_in", "signed_off", "handover_accepted"
REMINDER, REMINDER_DISMISSED, REMINDER_CANCELLED = "reminder", "reminder_dismissed", "reminder_cancelled"
OF_EVERY_SITE = (SIGNED_IN, SIGNED_OFF, REMINDER, REMINDER_DISMISSED, REMINDER_CANCELLED)
"""These concern the person at the desk, whichever site it is connected to."""
LONGEST_ENTRY, LONGEST_NAME = 10_000, 40  # characters
MIGRATIONS = [
    """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY, at TEXT NOT NULL, id TEXT NOT NULL UNIQUE, site TEXT NOT NULL, who TEXT NOT NULL,
        kind TEXT NOT NULL, text TEXT NOT NULL, alarm TEXT, camera TEXT, closes TEXT, data TEXT NOT NULL,
        folded TEXT NOT NULL
    );
    CREATE INDEX entries_by_time ON entries (at);
    CREATE INDEX entries_by_kind ON entries (kind, at);
    CREATE INDEX entries_by_alarm ON entries (alarm) WHERE alarm IS NOT NULL;
    CREATE INDEX entries_by_closed ON entries (closes) WHERE closes IS NOT NULL;
    CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT raise(ABORT, 'append-only'); END;
    CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT raise(ABORT, 'append-only'); END
    """
]
_IS_OPEN = "NOT EXISTS (SELECT 1 FROM entries AS later WHERE later.closes = entries.id)"


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    at: datetime
    """By the site's clock."""
    who: str
    """Empty if nobody was signed in."""
    kind: str
    """Its title is `log_kind.KIND` in the wording."""
    text: str = ""
    alarm: str | None = None
    camera: str | None = None
    closes: str | None = None
    """The id of the note or reminder that this puts an end to."""
    data: Mapping[str, Any] = field(default_factory=dict)


class Logbook:
    """For any thread, and several processes. It reads and writes the log of the site that is in use."""

    def __init__(self, folder: Path, site: Callable[[], Site]) -> None:
        self._database, self._site = Database(folder / "logbook.db", MIGRATIONS), site

    def close(self) -> None:
        self._database.close()

    def now(self) -> datetime:
        """The site's time, even while it is away. Only a practice site has a clock of its own."""
        site = self._site()
        return site.snapshot(with_alarms=False).now if site.is_practice else datetime.now().astimezone()

    @property
    def on_duty(self) -> str:
        """Who has the desk; empty for nobody."""
        statement = "SELECT kind, who FROM entries WHERE kind IN (?, ?) ORDER BY number DESC LIMIT 1"
        last = self._database.rows(statement, SIGNED_IN, SIGNED_OFF)
        return str(last[0]["who"]) if last and last[0]["kind"] == SIGNED_IN else ""

    def recent_names(self, most: int = 8) -> list[str]:
        statement = "SELECT who FROM entries WHERE kind = ? GROUP BY who ORDER BY max(number) DESC LIMIT ?"
        return [row[0] for row in self._database.rows(statement, SIGNED_IN, most)]

    def sign_in(self, name: str) -> Entry:
        """Whoever had the desk is relieved by it."""
        return self._add(SIGNED_IN, checked_name(name), data={"relieves": self.on_duty})

    def sign_off(self) -> Entry:
        if not self.on_duty:
            raise problem("nobody_signed_in")
        return self.append(SIGNED_OFF)

    def append(
        self,
        kind: str,
        text: str = "",
        *,
        alarm: str | None = None,
        camera: str | None = None,
        closes: str | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Entry:
        """`data` is anything that JSON can hold."""
        if len(text) > LONGEST_ENTRY:
            raise problem("long_entry", limit=LONGEST_ENTRY)
        return self._add(
            kind, self.on_duty, text=_clean(text), alarm=alarm, camera=camera, closes=closes, data=data or {}
        )

    def entries(
        self,
        *kinds: str,
        since: datetime | None = None,
        until: datetime | None = None,
        alarm: str | None = None,
        alarms: Collection[str] | None = None,
        cameras: Collection[str] | None = None,
        words: str = "",
        only_open: bool = False,
        limit: int | None = None,
    ) -> list[Entry]:
        """Newest first, with `since` and without `until`; of any kind if none is named."""
        conditions: list[tuple[str, object]] = [("site IN ('', ?)", self._site().id)]
        conditions += [("at >= ?", _stamp(since))] if since else []
        conditions += [("at < ?", _stamp(until))] if until else []
        conditions += [("instr(folded, ?)", term) for term in terms_in(words)]
        for column, among in {"kind": kinds or None, "alarm": [alarm] if alarm else alarms, "camera": cameras}.items():
            if among is not None:
                conditions.append((f"{column} IN (SELECT value FROM json_each(?))", json.dumps(list(among))))
        where = " AND ".join([condition for condition, _ in conditions] + [_IS_OPEN] * only_open)
        statement = f"SELECT * FROM entries WHERE {where} ORDER BY at DESC, number DESC LIMIT ?"
        rows = self._database.rows(statement, *(value for _, value in conditions), -1 if limit is None else limit)
        zone = self._pinned_zone() if rows else None
        return [_entry(row, zone) for row in rows]

    def open_notes(self) -> list[Entry]:
        return self.entries(NOTE, only_open=True)

    def settle(self, entry_id: str, kind: str, as_kind: str) -> Entry:
        """Put an end to an open entry of one kind, by an entry of another."""
        with self._database.transaction():
            for entry in self.entries(kind, only_open=True):
                if entry.id == entry_id:
                    return self.append(as_kind, entry.text, alarm=entry.alarm, camera=entry.camera, closes=entry.id)
        raise problem("entry_closed")

    def close_note(self, entry_id: str) -> Entry:
        return self.settle(entry_id, NOTE, NOTE_CLOSED)

    def _add(self, kind: str, who: str, **details: Any) -> Entry:
        entry = Entry(secrets.token_hex(8), self.now(), who, kind, **details)
        site = "" if kind in OF_EVERY_SITE else self._site().id
        about = entry.alarm, entry.camera, entry.closes
        searched = folded(" | ".join(filter(None, [entry.text, who, entry.alarm])))
        row = _stamp(entry.at), entry.id, site, who, kind, entry.text, *about, json.dumps(entry.data), searched
        self._database.rows(f"INSERT INTO entries VALUES (NULL{', ?' * len(row)})", *row)
        return entry

    def _pinned_zone(self) -> tzinfo | None:
        """None is this PC's, whose offset varies over the year."""
        now = self.now()
        return None if now.utcoffset() == now.astimezone().utcoffset() else now.tzinfo


def checked_name(name: str) -> str:
    name = " ".join(_clean(name).split())
    if not any(character.isalnum() for character in name) or len(name) > LONGEST_NAME:
        raise problem("bad_name", limit=LONGEST_NAME)
    return name


def _clean(text: str) -> str:
    return without_invisible(text.encode(errors="replace").decode()).strip()


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def _entry(row: sqlite3.Row, zone: tzinfo | None) -> Entry:
    at = datetime.fromisoformat(row["at"]).astimezone(zone)
    about = row["alarm"], row["camera"], row["closes"]
    return Entry(row["id"], at, row["who"], row["kind"], row["text"], *about, json.loads(row["data"]))
