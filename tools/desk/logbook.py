"""The append-only record of the desk: who had it, and what they wrote and did there.

Alarms and changes have records of their own, which are not copied here.
"""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from knowledge.base.database import Database
from knowledge.base.visible import without_invisible
from knowledge.base.wording import problem
from tools.desk.matching import Meanings, folded, glob_for, terms_in
from tools.sites.practice import PracticeSite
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
# By number, so that a clock which is set back changes nothing.
_LAST_OF_TWO_KINDS = (
    "SELECT kind, who FROM entries WHERE number = (SELECT max(number) FROM entries WHERE kind IN (?, ?))"
)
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
        self.opened = time.monotonic()

    def close(self) -> None:
        self._database.close()

    def now(self) -> datetime:
        """The site's time, even while it is away. Only a practice site has a clock of its own."""
        site = self._site()
        return site.now() if isinstance(site, PracticeSite) else datetime.now().astimezone()

    @property
    def length(self) -> int:
        """It grows with every entry, so a view can tell cheaply that it is out of date."""
        return int(self._database.rows("SELECT coalesce(max(number), 0) FROM entries")[0][0])

    @property
    def on_duty(self) -> str:
        """Who has the desk; empty for nobody."""
        last = self._database.rows(_LAST_OF_TWO_KINDS, SIGNED_IN, SIGNED_OFF)
        return str(last[0]["who"]) if last and last[0]["kind"] == SIGNED_IN else ""

    @property
    def has_accepted(self) -> bool:
        """Whether the handover has been accepted since the last sign-in."""
        last = self._database.rows(_LAST_OF_TWO_KINDS, SIGNED_IN, HANDOVER_ACCEPTED)
        return bool(last) and last[0]["kind"] == HANDOVER_ACCEPTED

    def recent_names(self, most: int = 8) -> list[str]:
        statement = "SELECT who FROM entries WHERE kind = ? GROUP BY who ORDER BY max(number) DESC LIMIT ?"
        return [row[0] for row in self._database.rows(statement, SIGNED_IN, most)]

    def sign_in(self, name: str) -> Entry:
        """Whoever had the desk is relieved by it."""
        name = checked_name(name)
        known = (other for other in self.recent_names(-1) if other.casefold() == name)  # Typed in lower case.
        return self._add(SIGNED_IN, next(known, name), data={"relieves": self.on_duty})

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

    def write(self, kind: str, text: str, *, alarm: str | None = None, camera: str | None = None) -> Entry:
        """What a person has typed, which must say something."""
        if not _clean(text):
            raise problem("empty_entry")
        return self.append(kind, text, alarm=alarm, camera=camera)

    def at_one_stroke(self) -> AbstractContextManager[object]:
        """All that is appended within it is kept, or nothing."""
        return self._database.transaction()

    def entries(
        self,
        *kinds: str,
        since: datetime | None = None,
        until: datetime | None = None,
        alarm: str | None = None,
        alarms: Collection[str] | None = None,
        cameras: Collection[str] | None = None,
        words: str = "",
        meanings: Meanings | None = None,
        leave_out: Collection[str] = (),
        only_open: bool = False,
        limit: int | None = None,
    ) -> list[Entry]:
        """Newest first, with `since` and without `until`; of any kind if none is named."""
        conditions: dict[str, bool] = {
            "site IN ('', :site)": True,
            "at >= :since": bool(since),
            "at < :until": bool(until),
            f"kind IN {_listed('kinds')}": bool(kinds),
            f"kind NOT IN {_listed('leave_out')}": bool(leave_out),
            f"alarm IN {_listed('alarms')}": bool(alarm) or alarms is not None,
            f"camera IN {_listed('cameras')}": cameras is not None,
            _IS_OPEN: only_open,
        }
        lists = {"kinds": kinds, "leave_out": leave_out, "alarms": [alarm] if alarm else alarms, "cameras": cameras}
        values: dict[str, object] = {
            "site": self._site().id,
            "since": since and _stamp(since),
            "until": until and _stamp(until),
        }
        for place, term in enumerate(terms_in(words)):
            values[f"term{place}"], lists[f"meant{place}"] = glob_for(term), (meanings or {}).get(term)
            meant = _listed(f"meant{place}")
            conditions[f"(' ' || folded || ' ' GLOB :term{place} OR camera IN {meant} OR kind IN {meant})"] = True
        values |= {name: json.dumps(list(items or ())) for name, items in lists.items()}
        where = " AND ".join(condition for condition, applies in conditions.items() if applies)
        statement = f"SELECT * FROM entries WHERE {where} ORDER BY at DESC, number DESC LIMIT {limit or -1:d}"
        rows = self._database.atomically(lambda connection: connection.execute(statement, values).fetchall())
        zone = self._pinned_zone() if rows else None
        return [_entry(row, zone) for row in rows]

    def open_notes(self) -> list[Entry]:
        return self.entries(NOTE, only_open=True)

    def settle(self, entry_id: str, kind: str, as_kind: str) -> Entry:
        """Put an end to an open entry of one kind, by an entry of another."""
        with self.at_one_stroke():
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


def _listed(name: str) -> str:
    return f"(SELECT value FROM json_each(:{name}))"


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def _entry(row: sqlite3.Row, zone: tzinfo | None) -> Entry:
    at = datetime.fromisoformat(row["at"]).astimezone(zone)
    about = row["alarm"], row["camera"], row["closes"]
    return Entry(row["id"], at, row["who"], row["kind"], row["text"], *about, json.loads(row["data"]))
