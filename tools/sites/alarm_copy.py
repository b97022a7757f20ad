"""Shiftmate's own copy of a real system's alarms, which outlives whatever the system deletes."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Literal, NamedTuple

from knowledge.base.wording import UserError, problem
from tools.sites.alarms import Alarm, Alarms, AlarmStatus, gravity_of
from tools.sites.site import Change
from tools.sites.store import SiteStore

FIRST_NUMBER = 1001
COVERAGE_SAVED_EVERY_S = 3600


class Entry(NamedTuple):
    """A row of the copy. The system tells the fields up to `stage`; the others are ours."""

    own_id: str
    camera: str
    types: tuple[str, ...]
    """Empty in a row from version 0.2.0, until the system has listed it again."""
    at: float
    is_closed: bool = False
    stage: Literal["ongoing", "ended", "gone"] = "ended"
    number: int = 0
    mark: Literal[AlarmStatus, "reopened"] = "open"
    """How it was closed here, if at all. It is reopened by becoming graver, whatever the system says."""
    reason: str = ""
    owner: str = ""

    @property
    def status(self) -> AlarmStatus:
        if not self.is_closed or self.mark == "reopened":
            return "open"
        return "false_alarm" if self.mark == "false_alarm" else "acknowledged"

    def updated(self, seen: Entry) -> Entry:
        mark = self.mark
        if seen.is_closed and self.types and gravity_of(seen.types[0]) > gravity_of(self.types[0]):
            mark = "reopened"
        elif mark == "reopened" and not seen.is_closed:
            mark = "open"
        return seen._replace(number=self.number, mark=mark, reason=self.reason, owner=self.owner)


class AlarmCopy:
    """For any thread, but one process. It works from memory, so a full disk only puts off the saving."""

    def __init__(self, store: SiteStore) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._entries: dict[str, Entry] = {}
        self._own_ids: dict[str, str] = {}
        self._next_number = FIRST_NUMBER
        self._unsaved: set[str] = set()
        self._unshown: dict[str, None] = {}
        self._alarms = Alarms()
        self._hidden: frozenset[str] = frozenset()
        self._is_loaded = self._is_saving = False
        self._unreadable: UserError | None = None
        self._since: float | None = None
        self._read_until = self._saved_until = 0.0

    def load(self) -> bool:
        """Whether it was loaded just now. While it cannot be, alarms have numbers that no stored one has: T-1001."""
        if self._is_loaded:
            return False
        try:
            with self._store.transaction() as connection:
                rows = connection.execute(f"SELECT {', '.join(Entry._fields)} FROM alarms ORDER BY at").fetchall()
        except UserError as error:
            self._unreadable = problem("alarms_not_stored", cause=error)
            return False
        types_in = cache(lambda text: tuple(json.loads(text)))
        stored = [Entry(row[0], row[1], types_in(row[2]), *row[3:]) for row in rows]
        with self._lock:
            meanwhile, self._entries, self._own_ids = list(self._entries.values()), {}, {}
            self._is_loaded, self._is_saving, self._unreadable, self._alarms = True, True, None, Alarms()
            for entry in stored:
                self._hold(entry)
            self._next_number = max((entry.number + 1 for entry in stored), default=FIRST_NUMBER)
            self._since, self._read_until = self._store.noted("coverage") or (None, 0.0)
            self.record(entry for entry in meanwhile if entry.own_id not in self._entries or entry.mark != "open")
            for entry in (entry for entry in meanwhile if entry.mark != "open"):
                self.amend(entry.own_id, mark=entry.mark, reason=entry.reason)
            for entry in (entry for entry in meanwhile if entry.owner):
                self.amend(entry.own_id, owner=entry.owner)
        return True

    def save(self) -> None:
        """After a failure only this tries again, so that each change does not pay for all before it."""
        with self._lock:
            self._is_saving = self._is_loaded
            self._save()
        self._store.save_notes()

    def close(self) -> None:
        self.save()
        if self._read_until > self._saved_until:
            self._save_coverage()

    def entries(self) -> list[Entry]:
        with self._lock:
            return [entry for entry in self._entries.values() if entry.types]

    def get(self, own_id: str) -> Entry | None:
        return self._entries.get(own_id)

    def named(self, alarm: str) -> Entry:
        with self._lock:
            if alarm not in self._own_ids:
                raise problem("target_gone", target=alarm)
            return self._entries[self._own_ids[alarm]]

    def record(self, seen: Iterable[Entry]) -> None:
        with self._lock:
            for entry in sorted(seen, key=lambda entry: entry.at):
                if known := self._entries.get(entry.own_id):
                    self._change(known.updated(entry))
                else:
                    self._change(entry._replace(number=self._next_number))
                    self._next_number += 1
            self._save()

    def amend(self, *own_ids: str, **fields: object) -> None:
        with self._lock:
            for own_id in own_ids:
                self._change(self._entries[own_id]._replace(**fields))  # type: ignore[arg-type]
            self._save()

    def assign(self, *changes: Change) -> None:
        """No system that Shiftmate connects to knows of owners, so they are kept here alone."""
        self.amend(*(self.named(change.target).own_id for change in changes), owner=changes[0].after)

    @property
    def since(self) -> float | None:
        return self._since

    def note_complete(self, now: float, kept_from: float) -> None:
        """All that the system keeps has been read. If it has deleted some that we never saw, we know less far back."""
        with self._lock:
            has_gap = self._read_until < min(kept_from, now - COVERAGE_SAVED_EVERY_S)
            if is_new := self._since is None or self._since > now or has_gap:
                self._since = kept_from
            self._read_until = now
            if is_new or abs(now - self._saved_until) > COVERAGE_SAVED_EVERY_S:
                self._save_coverage()

    def alarms(
        self, trouble: UserError | None, since: float | None = None, hidden: frozenset[str] = frozenset()
    ) -> Alarms:
        """The same object for as long as nothing changes. Those of `hidden` cameras are left out."""
        with self._lock:
            if hidden != self._hidden:
                self._hidden, self._alarms, self._unshown = hidden, Alarms(), dict.fromkeys(self._entries)
            changed = (self._entries[own_id] for own_id in self._unshown)
            alarms = self._alarms.including(self._alarm(e) for e in changed if e.types and e.camera not in hidden)
            trouble, since = trouble or self._unreadable, since or self._since
            moment = _moment(since) if since else None
            if (alarms.since, str(alarms.trouble)) != (moment, str(trouble)):
                alarms = replace(alarms, since=moment, trouble=trouble)
            self._alarms, self._unshown = alarms, {}
            return alarms

    def _name(self, entry: Entry) -> str:
        return f"{'A' if self._is_loaded else 'T'}-{entry.number}"

    def _alarm(self, entry: Entry) -> Alarm:
        reason = "" if entry.status == "open" else entry.reason
        return Alarm(self._name(entry), entry.camera, entry.types, _moment(entry.at), entry.status, reason, entry.owner)

    def _hold(self, entry: Entry) -> None:
        self._entries[entry.own_id] = entry
        self._own_ids[self._name(entry)] = entry.own_id
        self._unshown[entry.own_id] = None

    def _change(self, entry: Entry) -> None:
        if entry != self._entries.get(entry.own_id):
            self._hold(entry)
            self._unsaved.add(entry.own_id)

    def _save(self) -> None:
        if not (self._is_saving and self._unsaved):
            return
        statement = f"REPLACE INTO alarms ({', '.join(Entry._fields)}) VALUES ({', '.join('?' * len(Entry._fields))})"
        entries = (self._entries[own_id] for own_id in self._unsaved)
        self._is_saving = False
        with suppress(UserError):
            with self._store.transaction() as connection:
                connection.executemany(statement, ((*e[:2], json.dumps(e.types), *e[3:]) for e in entries))
            self._is_saving, self._unsaved = True, set()

    def _save_coverage(self) -> None:
        if self._is_loaded and not self._unsaved:  # It must not vouch for alarms that are only in memory.
            self._saved_until = self._read_until
            self._store.note("coverage", [self._since, self._read_until])


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).astimezone()
