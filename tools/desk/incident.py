"""One incident: the alarms or the emergency that it is about, and all that the records hold around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, takewhile

from knowledge.base.wording import Joined, Phrase, problem
from tools.alarm_search import AlarmSearch
from tools.arguments.moments import moment_of
from tools.audit import Record
from tools.context import Context
from tools.describe import alarm_line, time_text
from tools.desk.changes import audit_period
from tools.desk.checklists import MARKS
from tools.desk.emergencies import EMERGENCY, EMERGENCY_CLOSED
from tools.desk.logbook import ENTRY, SIGNED_IN, SIGNED_OFF, Entry, Logbook
from tools.desk.unfinished import graver_news, most_pressing
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

ACCOUNT = "account"
AROUND = timedelta(minutes=30)
"""What happens this close to an incident, and at its place, is taken to be part of it."""
LONGEST = timedelta(hours=8)
RECENT = timedelta(hours=24)
INSTANT = timedelta(microseconds=1)
MOST_RECORDS, MOST_OFFERED = 5000, 15


@dataclass(frozen=True)
class Incident:
    context: Context
    alarms: Sequence[Alarm] = ()
    """Oldest first."""
    emergency: Entry | None = None
    """Only where no alarm went off, as for a hand caught in a machine."""

    @property
    def site(self) -> Snapshot:
        return self.context.site

    @property
    def start(self) -> datetime:
        return self.emergency.at if self.emergency else self.alarms[0].at

    @cached_property
    def cameras(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (thing.camera for thing in [*self.alarms, self.emergency] if thing))))

    @property
    def arguments(self) -> dict[str, object]:
        """Those of the report on this very incident, whatever happens later."""
        return arguments_for(self.emergency) if self.emergency else {"alarms": [alarm.id for alarm in self.alarms]}

    @cached_property
    def related(self) -> list[Alarm]:
        """Oldest first: other alarms at about that time, from the same cameras or their areas."""
        areas = {camera.area for camera in self.site.cameras if camera.id in self.cameras} - {""}
        near = {*self.cameras, *(camera.id for camera in self.site.cameras if camera.area in areas)}
        around, own = self.site.alarms.between(self.start - AROUND, self._last_alarm + AROUND), set(self.alarms)
        return [alarm for alarm in reversed(around) if alarm.camera in near and alarm not in own]

    @property
    def _last_alarm(self) -> datetime:
        return self.alarms[-1].at if self.alarms else self.start

    @cached_property
    def own_entries(self) -> list[Entry]:
        """Oldest first, however much later they were written."""
        logbook = self.context.services.logbook
        if self.emergency:
            later = logbook.entries(ACCOUNT, EMERGENCY_CLOSED, *MARKS, since=self.start)
            return [self.emergency, *(e for e in reversed(later) if e.data.get("emergency") == self.emergency.id)]
        return logbook.entries(alarms=[alarm.id for alarm in self.alarms])[::-1]

    @cached_property
    def own_records(self) -> list[Record]:
        """Oldest first: what was done to its alarms, however much later."""
        return self._records([alarm.id for alarm in self.alarms], self.start, None) if self.alarms else []

    @property
    def accounts(self) -> list[Entry]:
        return [entry for entry in self.own_entries if entry.kind == ACCOUNT]

    @cached_property
    def end(self) -> datetime:
        """Of what is told of its surroundings: a while after the last that was done about it."""
        is_open = any(alarm.status == "open" for alarm in self.alarms)
        done = [*(e.at for e in self.own_entries if e.kind != ACCOUNT), *(record.at for record in self.own_records)]
        last_alarm = self._last_alarm
        return min(self.site.now if is_open else max([last_alarm, *done]), last_alarm + LONGEST) + AROUND

    @property
    def telling(self) -> list[Alarm]:
        """The related alarms that are more than routine traffic, so that what was done about them counts too."""
        return [alarm for alarm in self.related if alarm.is_grave]

    def entries_around(self) -> list[Entry]:
        """Oldest first: what was written about its cameras, or meanwhile about no other, and changes of desk."""
        alarms, own = {alarm.id for alarm in self.telling}, {entry.id for entry in self.own_entries}

        def belongs(entry: Entry) -> bool:
            if entry.alarm:
                return entry.alarm in alarms
            if places := [entry.camera] if entry.camera else _cameras_named(entry.text, self.site):
                return any(place in self.cameras for place in places)
            return entry.kind in (ENTRY, EMERGENCY, SIGNED_IN, SIGNED_OFF)

        entries = self.context.services.logbook.entries(since=self.start - AROUND, until=self.end)
        return [
            entry for entry in reversed(entries) if entry.id not in own and entry.kind != ACCOUNT and belongs(entry)
        ]

    @property
    def surroundings(self) -> list[str]:
        """The ids of the cameras, scenarios and other alarms whose changes are part of it."""
        scenarios = (scenario.id for scenario in self.site.scenarios if scenario.camera in self.cameras)
        return [*self.cameras, *scenarios, *(alarm.id for alarm in self.telling)]

    def records_around(self) -> list[Record]:
        return self._records(self.surroundings, self.start - AROUND, self.end)

    def had_the_desk(self, at: datetime) -> str:
        last = self.context.services.logbook.entries(SIGNED_IN, SIGNED_OFF, until=at + INSTANT, limit=1)
        return last[0].who if last and last[0].kind == SIGNED_IN else ""

    def add_account(self, text: str) -> None:
        """The logbook is append-only, so a correction is a further account."""
        if not text.strip():
            raise problem("empty_entry")
        self.context.services.logbook.append(
            ACCOUNT,
            text,
            alarm=self.alarms[0].id if self.alarms else None,
            camera=next(iter(self.cameras), None),
            data={"emergency": self.emergency.id} if self.emergency else None,
        )

    def _records(self, targets: list[str], start: datetime, end: datetime | None) -> list[Record]:
        services, period = self.context.services, audit_period(start, end, self.site)
        return services.audit.search(services.site.id, period, {}, targets, MOST_RECORDS)[::-1]


def _cameras_named(text: str, site: Snapshot) -> list[str]:
    text = text.casefold()
    return [c.id for c in site.cameras if any(name.casefold() in text for name in (c.name, *c.aliases))]


def arguments_for(subject: Alarm | Entry) -> dict[str, object]:
    """Those that ask for the report on an alarm, or on a logged emergency."""
    if isinstance(subject, Alarm):
        return {"alarms": [subject.id]}
    period = {"since": subject.at.isoformat(), "until": (subject.at + INSTANT).isoformat()}
    return period | ({"cameras": [subject.camera]} if subject.camera else {})


def recent_incidents(site: Snapshot, logbook: Logbook) -> list[tuple[object, dict[str, object]]]:
    """The latest emergencies, grave alarms and other alarms, newest first: each one's name, and its arguments."""

    def name(thing: Alarm | Entry) -> object:
        if isinstance(thing, Alarm):
            return alarm_line(thing, site)
        return Joined(
            [Phrase(f"log_kind.{EMERGENCY}"), " ".join(thing.text.split())[:60] or None, time_text(thing.at, site)],
            " · ",
        )

    things: list[Alarm | Entry] = [*logbook.entries(EMERGENCY, limit=MOST_OFFERED)]
    things += {
        *islice((alarm for alarm in site.alarms if alarm.is_grave), MOST_OFFERED),
        *islice(site.alarms, MOST_OFFERED),
    }
    return [(name(thing), arguments_for(thing)) for thing in sorted(things, key=lambda thing: thing.at, reverse=True)]


def find_incident(
    context: Context,
    alarms: list[str] | None = None,
    cameras: list[str] | None = None,
    types: Sequence[str] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Incident | None:
    """What is named; else, if nothing narrows it, what is at hand; else the latest matter of life that fits."""
    if alarms:
        named = AlarmSearch(context, ids=alarms).found()[::-1]
        for missing in set(alarms) - {alarm.id for alarm in named}:
            raise problem("no_such_alarm", name=missing)
        return Incident(context, named)
    if not (cameras or types or since or until) and (at_hand := _at_hand(context)):
        return _incident_of(at_hand, context)
    found = AlarmSearch(context, None, cameras, types, since=since, until=until).found()
    start, end = moment_of(since, context), moment_of(until, context)
    logged = (
        [] if types else context.services.logbook.entries(EMERGENCY, since=start, until=end, cameras=cameras, limit=1)
    )
    if not (found or logged):
        return None
    recent_from = max([alarm.at for alarm in found[:1]] + [entry.at for entry in logged]) - RECENT
    candidates: list[Alarm | Entry] = [e for e in logged if e.at >= recent_from]
    candidates += takewhile(lambda alarm: alarm.at >= recent_from, found)
    return _incident_of(max(candidates, key=_weight), context)


def _at_hand(context: Context) -> Alarm | Entry | None:
    """The grave alarm that the conversation is about, or else the most pressing thing that is unfinished."""
    name = context.focus.incident
    spoken_of = context.site.alarms.by_id.get(name) if isinstance(name, str) else None
    if spoken_of and spoken_of.is_grave:
        return graver_news(spoken_of, context) or spoken_of
    return most_pressing(context)


def _incident_of(chosen: Alarm | Entry, context: Context) -> Incident:
    if isinstance(chosen, Alarm):
        return Incident(context, [chosen])
    alarm = _alarm_behind(chosen, context.site)
    return Incident(context, [alarm]) if alarm else Incident(context, emergency=chosen)


def _weight(thing: Alarm | Entry) -> tuple[bool, bool, datetime]:
    if isinstance(thing, Entry):
        return True, True, thing.at
    return thing.status != "false_alarm", thing.is_grave, thing.at


def _alarm_behind(emergency: Entry, site: Snapshot) -> Alarm | None:
    if emergency.alarm:
        return site.alarms.by_id.get(emergency.alarm)
    before = site.alarms.between(emergency.at - AROUND, emergency.at + INSTANT)
    return next((alarm for alarm in before if alarm.camera == emergency.camera and alarm.is_grave), None)
