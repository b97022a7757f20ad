"""When each camera was off, muted or offline, and at whose word."""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from knowledge.base.database import Database
from knowledge.base.wording import UserError
from tools.audit import Audit, Record
from tools.sites.site import ALL_TYPES, Asked, Change, Snapshot

log = logging.getLogger(__name__)
MINUTE = timedelta(minutes=1)
MIGRATIONS = [
    """
    CREATE TABLE spans (
        camera TEXT NOT NULL, state TEXT NOT NULL, type TEXT NOT NULL, start REAL NOT NULL, end REAL,
        is_start_known INTEGER NOT NULL, who TEXT NOT NULL, words TEXT NOT NULL,
        PRIMARY KEY (camera, state, type, start)
    );
    CREATE INDEX spans_by_end ON spans (end);
    CREATE TABLE progress (id INTEGER PRIMARY KEY CHECK (id = 1), audit_read_to TEXT NOT NULL, mute_ends TEXT NOT NULL)
    """,
    "ALTER TABLE spans ADD COLUMN moved TEXT",
]
type Key = tuple[str, str, str]
"""Camera, state and type."""


@dataclass(frozen=True)
class Span:
    camera: str
    state: str
    """One of `UNWATCHED`."""
    type: str
    """The one type that a mute covers, or `ALL_TYPES`."""
    start: datetime
    end: datetime | None = None
    """None while it lasts."""
    is_start_known: bool = True
    """Otherwise it was found so at `start`, and may have begun earlier."""
    who: str = ""
    words: str = ""
    """With which it was asked for. Both are empty where it was not done through Shiftmate."""
    moved: Asked | None = None
    """The last request that changed its end."""

    @property
    def key(self) -> Key:
        return self.camera, self.state, self.type

    def length_within(self, start: datetime, end: datetime) -> timedelta:
        return max(timedelta(), min(self.end or end, end) - max(self.start, start))


class Downtime:
    """For any thread. It learns from the audit record and from each look at the site; `current` needs no disk."""

    def __init__(self, folder: Path, site_id: str, audit: Audit) -> None:
        self._path, self._site_id, self._audit = folder / f"site-{site_id}-downtime.db", site_id, audit
        self._lock = threading.Lock()
        self._open: dict[Key, Span] = {}
        self._by_camera: dict[str, list[Span]] = {}
        self._unsaved: dict[tuple[Key, datetime], Span] = {}
        self._mute_ends: dict[Key, datetime] = {}
        self._audit_read_to: datetime | None = None
        self._last_look: datetime | None = None
        self._is_loaded = False

    def current(self, camera: str) -> list[Span]:
        return self._by_camera.get(camera, [])

    def spans(self, start: datetime, end: datetime) -> list[Span]:
        """Those that overlap the period, uncut and oldest first. A camera's may overlap each other."""
        statement = "SELECT * FROM spans WHERE start < ? AND (end IS NULL OR end > ?) ORDER BY start"
        with self._lock, closing(Database(self._path, MIGRATIONS)) as database:
            return [_span(row) for row in database.rows(statement, end.timestamp(), start.timestamp())]

    def observe(self, site: Snapshot, began: datetime) -> None:
        """`began` is the PC's time just before the site was read. It never fails."""
        with self._lock:
            if self._last_look and timedelta() < self._last_look - began < MINUTE:
                return  # Another thread has read the site since.
            was_watching = bool(self._last_look and abs(began - self._last_look) < MINUTE)
            self._last_look = began
            try:
                self._load()
                self._read_audit(site, began)
            except UserError, OSError:
                log.debug("The record of downtime could not be read", exc_info=True)
            self._compare(site, was_watching)
            by_camera: dict[str, list[Span]] = {}
            for span in self._open.values():
                by_camera.setdefault(span.camera, []).append(span)
            self._by_camera = by_camera
            try:
                self._save()
            except UserError, OSError:
                log.debug("The record of downtime could not be saved", exc_info=True)

    def _read_audit(self, site: Snapshot, began: datetime) -> None:
        is_pinned = abs(site.now - began) > 5 * MINUTE
        for record in reversed(list(self._audit.finished(self._site_id, self._audit_read_to, began))):
            for change in record.applied:
                self._note(change, record, site.now if is_pinned else record.at)
        self._audit_read_to = began

    def _note(self, change: Change, record: Record, at: datetime) -> None:
        if change.field not in ("monitoring", "muted_minutes"):
            return
        is_mute = change.field == "muted_minutes"
        key = change.target, "muted" if is_mute else "paused", change.type
        if key in self._mute_ends and self._mute_ends[key] < at:
            self._end(key, at)
        if bool(change.after) != is_mute:
            self._end(key, at)
            return
        span = self._open.get(key) or Span(*key, start=at)
        if key in self._open and bool(change.before) == is_mute:
            self._put(replace(span, moved=record.asked))
        # It may have been seen before it was recorded.
        elif not (span.who or span.words) and abs(at - span.start) < MINUTE:
            first, moved = (change.first_asked, record.asked) if change.first_asked else (record.asked, None)
            self._put(replace(span, is_start_known=True, who=first.who, words=first.words, moved=moved))
        if is_mute:
            self._mute_ends[key] = at + int(str(change.after)) * MINUTE

    def _compare(self, site: Snapshot, was_watching: bool) -> None:
        shown = dict(_unwatched(site))
        for key in self._open.keys() - shown.keys():
            self._end(key, site.now)
        for key in shown.keys() - self._open.keys():
            self._put(Span(*key, start=site.now, is_start_known=was_watching))
        self._mute_ends = {key: end for key, end in shown.items() if end}

    def _end(self, key: Key, at: datetime) -> None:
        at = min(at, self._mute_ends.pop(key, at))  # A mute may have run out unseen.
        if span := self._open.get(key):
            self._put(replace(span, end=max(at, span.start)))

    def _put(self, span: Span) -> None:
        self._open[span.key] = self._unsaved[span.key, span.start] = span
        if span.end:
            del self._open[span.key]

    def _load(self) -> None:
        if self._is_loaded:
            return
        with closing(Database(self._path, MIGRATIONS)) as database:
            stored = [_span(row) for row in database.rows("SELECT * FROM spans WHERE end IS NULL")]
            for read_to, ends in database.rows("SELECT audit_read_to, mute_ends FROM progress"):
                self._audit_read_to = datetime.fromisoformat(read_to)
                self._mute_ends = {(camera, "muted", kind): _moment(end) for camera, kind, end in json.loads(ends)}
        self._open, self._unsaved, self._is_loaded = {span.key: span for span in stored}, {}, True

    def _save(self) -> None:
        if not (self._unsaved and self._is_loaded and self._audit_read_to):
            return
        rows = list(map(_row, self._unsaved.values()))
        ends = json.dumps([(camera, kind, end.timestamp()) for (camera, _, kind), end in self._mute_ends.items()])
        with closing(Database(self._path, MIGRATIONS)) as database, database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            connection.execute("INSERT OR REPLACE INTO progress VALUES (1, ?, ?)", [str(self._audit_read_to), ends])
        self._unsaved = {}


def _unwatched(site: Snapshot) -> Iterator[tuple[Key, datetime | None]]:
    for camera in site.cameras:
        if not camera.online:
            yield (camera.id, "offline", ALL_TYPES), None
        if not camera.monitoring:
            yield (camera.id, "paused", ALL_TYPES), None
        yield from (((camera.id, "muted", kind), end) for kind, end in site.mutes_of(camera).items())


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _row(span: Span) -> tuple[object, ...]:
    end, moved = span.end and span.end.timestamp(), span.moved and span.moved.model_dump_json()
    return *span.key, span.start.timestamp(), end, span.is_start_known, span.who, span.words, moved


def _span(row: sqlite3.Row) -> Span:
    camera, state, kind, start, end, is_start_known, who, words, moved = row
    moved = moved and Asked.model_validate_json(moved)
    return Span(camera, state, kind, _moment(start), end and _moment(end), bool(is_start_known), who, words, moved)
