"""The handover: first what is grave and unfinished, what is not watched and what colleagues have noted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from knowledge.base.wording import Joined, Phrase, lines
from knowledge.procedures.procedure import Deadline, Step
from tools import describe_schedule, schedule
from tools.blocks import Block, Facts, Items, Table, Text, Tone, more
from tools.context import Context
from tools.describe import MOST_ROWS, alarm_line, gap_note, site_heading, time_text, types_of
from tools.describe_downtime import downtime_notes
from tools.desk import procedure_wording as worded
from tools.desk.alarm_groups import Group
from tools.desk.changes import audit_period, author, outcome_lines, site_time
from tools.desk.emergencies import EMERGENCY, EMERGENCY_CLOSED, open_emergencies
from tools.desk.incident import ACCOUNT
from tools.desk.journal import entry_text
from tools.desk.logbook import ENTRY, HANDOVER_ACCEPTED, NOTE, NOTE_CLOSED, SIGNED_IN, Entry
from tools.desk.people import person
from tools.desk.queue import ALARM_CLOSED
from tools.desk.reminders import Reminders
from tools.desk.unfinished import unfinished_alarms
from tools.sites.alarms import Alarm, open_and_grave_first

MOST_SINGLE_ALARMS, MOST_IN_DETAIL = 40, 20
UNKNOWN = "?"
WRITTEN = (ENTRY, NOTE_CLOSED, EMERGENCY, EMERGENCY_CLOSED, ACCOUNT, ALARM_CLOSED)
ALARM_COLUMNS = ("alarm", "camera", "type", "when", "owner")


@dataclass(frozen=True)
class _Unfinished:
    name: object
    state: object
    steps: Sequence[Step] = ()
    deadlines: Sequence[tuple[Deadline, datetime | None]] = ()


class Handover:
    """No row is left out: the next shift cannot ask for the rest of a printed page."""

    def __init__(self, context: Context, since: datetime | None = None) -> None:
        self._site, self._services, self._trouble = context.site, context.services, context.trouble
        self._logbook, self._shifts = context.services.logbook, context.services.shifts()
        self._context = context
        # It is read just before the change of shift or just after, so it takes in the shift before as well.
        self._since = since or self._shifts.before(self._site.now).start
        alarms = self._site.alarms
        self._knows_alarms = not self._trouble and bool(alarms or not alarms.trouble)
        self.open_alarms = open_and_grave_first(alarms.open) if self._knows_alarms else []
        self.grave = unfinished_alarms(context)

    def counts(self) -> dict[str, object]:
        return {
            "unfinished": len(self._unfinished),
            "unwatched": UNKNOWN if self._trouble else len(self._unwatched_rows()),
            "notes": len(self._logbook.open_notes()),
            "alarms": len(self.open_alarms) if self._knows_alarms else UNKNOWN,
        }

    def blocks(self) -> list[Block]:
        site = self._site
        gap = Phrase("handover.site_away", cause=self._trouble) if self._trouble else gap_note(site)
        blocks = [
            Text(site_heading(site, self._services.site.is_practice), "note"),
            Text(gap, "warning") if gap else None,
            self._unfinished_table() if self._unfinished else None,
            None if self._trouble else self._unwatched(),
            self._entry_table("notes", self._logbook.open_notes()),
            self._dealt_with() if self._knows_alarms else None,
            self._alarms() if self._knows_alarms else None,
            self._schedules(),
            self._reminders(),
            self._entry_table("entries", self._logbook.entries(*WRITTEN, since=self._since)),
            self._changes(),
            self._summary(),
        ]
        return [block for block in blocks if block]

    def unfinished_warnings(self) -> list[Block]:
        """A line for each, for whoever leaves the desk or takes it."""

        def warning(each: _Unfinished) -> Block:
            left = Phrase("incident.steps_left", count=len(each.steps)) if each.steps else None
            due = next((worded.countdown(due, self._site) for _, due in each.deadlines if due), None)
            return Text(
                Phrase("handover.is_unfinished", what=Joined([each.name, each.state, left, due], " · ")), "warning"
            )

        rest = more(len(self._unfinished[MOST_ROWS:]))
        return [*map(warning, self._unfinished[:MOST_ROWS]), *([Text(rest, "warning")] if rest else [])]

    @cached_property
    def _unfinished(self) -> list[_Unfinished]:
        emergencies = enumerate(open_emergencies(self._logbook))
        return [
            *(self._open_emergency(entry, place < MOST_IN_DETAIL) for place, entry in emergencies),
            *(self._grave_alarm(group, place < MOST_IN_DETAIL) for place, group in enumerate(self.grave)),
        ]

    def _open_emergency(self, entry: Entry, in_detail: bool) -> _Unfinished:
        site = self._site
        name = Joined([entry_text(entry, site), self._time(entry.at)], " · ")
        state = Phrase(f"log_kind.{EMERGENCY}")
        if not in_detail:
            return _Unfinished(name, state)
        checklist = self._services.checklists.of(entry, site)
        return _Unfinished(name, state, checklist.left, checklist.deadlines)

    def _grave_alarm(self, group: Group, in_detail: bool) -> _Unfinished:
        name: object = alarm_line(group.first, self._site)
        if repeats := len(group.alarms) - 1:
            name = Phrase("incident.with_others", name=name, count=repeats)
        state = Joined([Phrase("status.open" if group.open else "status.acknowledged"), *group.owners], " · ")
        if not in_detail:
            return _Unfinished(name, state)
        checklist = self._services.checklists.of(group.first, self._site, self._context.language)
        return _Unfinished(name, state, checklist.left, checklist.deadlines)

    def _unfinished_table(self) -> Block:
        rows = [
            [
                lines(each.name, each.state),
                lines(*(f"☐ {step.text}" for step in each.steps)),
                lines(
                    *(Joined([due and worded.countdown(due, self._site), d.text], ": ") for d, due in each.deadlines)
                ),
            ]
            for each in self._unfinished
        ]
        return self._table("unfinished", ["what", "steps_left", "deadline"], rows, tones=["emergency"] * len(rows))

    def _unwatched_rows(self) -> list[list[object]]:
        site, services = self._site, self._services
        rows: list[list[object]] = [
            [camera.label, lines(*notes)]
            for camera in site.cameras
            if (notes := downtime_notes(camera, site, services.downtime, services.keeper))
        ]
        off = (scenario for scenario in site.live_scenarios if not scenario.enabled)
        return rows + [[site.camera_of(s.id).label, Phrase("handover.scenario_is_off", name=s.label)] for s in off]

    def _unwatched(self) -> Block:
        rows = self._unwatched_rows()
        return self._table("unwatched", ["camera", "state"], rows, tones=["warning"] * len(rows))

    def _entry_table(self, name: str, entries: Sequence[Entry]) -> Block:
        def text(entry: Entry) -> object:
            title = None if entry.kind in (ENTRY, NOTE) else Phrase(f"log_kind.{entry.kind}")
            return Joined([title, entry_text(entry, self._site)], ": ")

        rows = [[self._time(entry.at), person(entry.who), text(entry)] for entry in entries]
        return self._table(name, ["when", "who", "what"], rows)

    def _alarms(self) -> Block:
        """Where there are many, those that are alike share a row, so that every one is still counted."""
        alike: dict[object, list[Alarm]] = defaultdict(list)
        for place, alarm in enumerate(self.open_alarms):
            is_single = len(self.open_alarms) <= MOST_SINGLE_ALARMS or (alarm.is_grave and place < MOST_SINGLE_ALARMS)
            alike[alarm.id if is_single else (alarm.camera, alarm.types)].append(alarm)
        rows = [self._alarm_row(group) for group in alike.values()]
        tones: list[Tone] = ["emergency" if group[0].is_grave else "plain" for group in alike.values()]
        return self._table("open_alarms", ALARM_COLUMNS, rows, len(self.open_alarms), tones)

    def _alarm_row(self, group: list[Alarm]) -> list[object]:
        latest, name, when = group[0], Phrase("handover.alike", count=len(group)), self._time(group[0].at)
        span = Phrase("alarms.between", start=self._time(group[-1].at), end=when)
        owners = ", ".join(sorted({alarm.owner for alarm in group if alarm.owner}))
        camera, is_one = self._site.camera_of(latest.id).label, len(group) == 1
        return [latest.id if is_one else name, camera, types_of(latest), when if is_one else span, owners]

    def _schedules(self) -> Block:
        now, found = self._site.now, schedule.entries(self._site, self._services.keeper)
        rows = [
            [e.change.label, describe_schedule.entry_text(e, now), describe_schedule.entry_time(e, now)] for e in found
        ]
        tones: list[Tone] = ["warning" if entry.failure else "plain" for entry in found]
        return self._table("temporary", ["camera", "what", "when"], rows, tones=tones)

    def _dealt_with(self) -> Block | None:
        """The next shift should hear of every grave alarm, above all of one that was called false."""
        site, unfinished = self._site, {alarm.id for group in self.grave for alarm in group.alarms}
        grave = [a for a in site.alarms.between(self._since, None) if a.is_grave and a.id not in unfinished]
        alike: dict[object, list[Alarm]] = defaultdict(list)
        for place, alarm in enumerate(grave):
            key = alarm.camera, alarm.types, alarm.status, alarm.reason
            alike[alarm.id if place < MOST_SINGLE_ALARMS else key].append(alarm)
        rows = [
            [*self._alarm_row(group)[:-1], Joined([Phrase(f"status.{group[0].status}"), group[0].reason or None], ": ")]
            for group in alike.values()
        ]
        return self._table("dealt_with", [*ALARM_COLUMNS[:-1], "outcome"], rows, len(grave)) if rows else None

    def _reminders(self) -> Block | None:
        rows = [reminder.line(self._site.now) for reminder in Reminders(self._logbook).open()]
        return Items(rows, title=Phrase("handover.reminders", count=len(rows))) if rows else None

    def _changes(self) -> Block:
        """What became of alarms is counted in the summary."""
        site, services = self._site, self._services
        rows = [
            [self._time(site_time(record, site)), author(record), line]
            for record in services.audit.finished(services.site.id, *audit_period(self._since, None, site))
            for line in outcome_lines((o for o in record.outcomes if o.change.field not in ("status", "owner")), record)
        ]
        return self._table("changes", ["when", "who", "what"], rows)

    def _summary(self) -> Block:
        logbook, shift = self._logbook, self._shifts.at(self._site.now)
        statuses = Counter(alarm.status for alarm in self._site.alarms.between(self._since, None))
        raised = Joined(
            Phrase("handover.with_status", status=Phrase(f"status.{s}"), count=n) for s, n in statuses.items()
        )
        earlier = [entry.who for entry in logbook.entries(SIGNED_IN, limit=2)][bool(logbook.on_duty) :][:1]
        accepted = logbook.entries(HANDOVER_ACCEPTED, limit=1) if logbook.on_duty and logbook.has_accepted else []
        facts: dict[str, object] = {
            "raised": self._knows_alarms and (raised if statuses else "0"),
            "shift": Phrase("alarms.between", start=self._time(shift.start), end=self._time(shift.end)),
            "before": earlier and earlier[0],
            "on_duty": person(logbook.on_duty),
            "acceptance": Joined([accepted[0].who, self._time(accepted[0].at)], " · ")
            if accepted
            else Phrase("handover.not_accepted"),
        }
        since = self._time(max(self._since, self._site.alarms.since or self._since))
        rows = [(Phrase(f"handover.{name}", since=since), value) for name, value in facts.items() if value]
        return Facts(rows, title=Phrase("handover.summary"))

    def _table(
        self,
        name: str,
        headers: Sequence[str],
        rows: Sequence[Sequence[object]],
        count: int = 0,
        tones: Sequence[Tone] = (),
    ) -> Table:
        title = Phrase(f"handover.{name}", count=count or len(rows), since=self._time(self._since))
        return Table([Phrase(f"log.{header}") for header in headers], rows, title=title, tones=tones)

    def _time(self, moment: datetime) -> str:
        return time_text(moment, self._site)
