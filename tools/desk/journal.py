"""The one log that the operator reads: the logbook's entries, the site's alarms and the audit record, merged."""

import heapq
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from typing import get_args

from knowledge.base.wording import Joined, Language, Phrase, wording
from tools.audit import Audit
from tools.describe import clock_text, types_of
from tools.desk import logbook as kinds
from tools.desk.changes import audit_period, author, outcome_lines, site_time
from tools.desk.logbook import Entry, Logbook
from tools.desk.matching import Meanings, folded, holds, terms_in
from tools.desk.people import person
from tools.desk.reminders import Reminder
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

ALARM, CHANGE = "alarm", "change"
KINDS_BY_SORT = {
    "written": (kinds.ENTRY, kinds.NOTE, kinds.NOTE_CLOSED),
    "people": (kinds.SIGNED_IN, kinds.SIGNED_OFF, kinds.HANDOVER_ACCEPTED),
    "reminders": (kinds.REMINDER, kinds.REMINDER_DISMISSED, kinds.REMINDER_CANCELLED),
}
SORTS = ("all", "written", "alarms", "changes", "response", "people", "reminders")
"""What is in no other sort is part of the response to alarms: steps ticked, emergencies, accounts."""


@dataclass(frozen=True)
class Wanted:
    words: str = ""
    sort: str = "all"
    since: datetime | None = None
    until: datetime | None = None
    cameras: Collection[str] | None = None


@dataclass(frozen=True)
class Line:
    at: datetime
    kind: str
    who: object
    text: object
    is_grave: bool = False

    @property
    def title(self) -> object:
        return Phrase(f"log_kind.{self.kind}") if self.kind in wording("en")["log_kind"] else self.kind


@dataclass(frozen=True)
class Journal:
    logbook: Logbook
    audit: Audit
    site_id: str
    site: Snapshot

    def lines(self, wanted: Wanted, most: int) -> list[Line]:
        """Newest first."""
        meanings = {term: self._meant_by(term) for term in terms_in(wanted.words)}
        sources = [
            self._entries(wanted, meanings, most) if wanted.sort not in ("alarms", "changes") else (),
            self._changes(wanted, meanings, most) if wanted.sort in ("all", "changes") else (),
            self._alarms(wanted, meanings) if wanted.sort in ("all", "alarms") else (),
        ]
        return list(islice(heapq.merge(*sources, key=lambda line: line.at, reverse=True), most))

    def _meant_by(self, term: str) -> set[str]:
        """The cameras, settings, statuses, types and kinds whose names hold it, in either language."""
        names = [
            (camera.id, name) for camera in self.site.cameras for name in (camera.id, camera.name, *camera.aliases)
        ]
        for language in get_args(Language):
            names += [
                pair for part in ("field", "status", "type", "log_kind") for pair in wording(language)[part].items()
            ]
        return {code for code, name in names if holds(folded(name), term)}

    def _entries(self, wanted: Wanted, meanings: Meanings, most: int) -> Iterator[Line]:
        entries = self.logbook.entries(
            *KINDS_BY_SORT.get(wanted.sort, ()),
            leave_out=[kind for own in KINDS_BY_SORT.values() for kind in own] if wanted.sort == "response" else (),
            since=wanted.since,
            until=wanted.until,
            cameras=wanted.cameras,
            words=wanted.words,
            meanings=meanings,
            limit=most,
        )
        return (Line(entry.at, entry.kind, person(entry.who), entry_text(entry, self.site)) for entry in entries)

    def _changes(self, wanted: Wanted, meanings: Meanings, most: int) -> Iterator[Line]:
        site, targets = self.site, None
        if wanted.cameras is not None:
            targets = [*wanted.cameras, *(t.id for t in (*site.scenarios, *site.alarms) if t.camera in wanted.cameras)]
        unmet = {term: meant for term, meant in meanings.items() if CHANGE not in meant}
        for record in self.audit.search(
            self.site_id, audit_period(wanted.since, wanted.until, site), unmet, targets, most
        ):
            yield from (
                Line(site_time(record, site), CHANGE, author(record), text)
                for text in outcome_lines(record.outcomes, record)
            )

    def _alarms(self, wanted: Wanted, meanings: Meanings) -> Iterator[Line]:
        @cache
        def unmet(*codes: str) -> list[str]:
            return [
                term
                for term, meant in meanings.items()
                if not any(code in meant or code.casefold() == term for code in codes)
            ]

        for alarm in self.site.alarms.between(wanted.since, wanted.until):
            if wanted.cameras is None or alarm.camera in wanted.cameras:
                terms = unmet(ALARM, alarm.camera, alarm.status, *alarm.types)
                own = folded(f"{alarm.id} {alarm.reason} {alarm.owner}") if terms else ""
                if all(holds(own, term) for term in terms):
                    yield Line(alarm.at, ALARM, "", _alarm_text(alarm, self.site), alarm.is_grave)


def entry_text(entry: Entry, site: Snapshot) -> object:
    """With the alarm that it is about."""
    if entry.kind == kinds.REMINDER:
        return Phrase("reminder.coming", time=clock_text(Reminder.of(entry).due, entry.at), text=entry.text)
    if entry.kind == kinds.SIGNED_IN and entry.data.get("relieves"):
        return Phrase("log.relieves", name=entry.data["relieves"])
    if entry.kind == kinds.HANDOVER_ACCEPTED:
        count = entry.data.get("unfinished")
        unfinished = Phrase("handover.unfinished", count=count) if count else None
        return Joined([Phrase("handover.accepted_with", **entry.data), unfinished], " ")
    camera = site.camera_of(entry.camera).label if entry.camera and entry.camera in site.by_id else entry.camera
    return Joined([entry.alarm, camera, entry.text or None], " · ")


def _alarm_text(alarm: Alarm, site: Snapshot) -> object:
    status = Joined([Phrase(f"status.{alarm.status}"), alarm.reason or None], ": ")
    return Joined([alarm.id, site.camera_of(alarm.id).label, types_of(alarm), status], " · ")
