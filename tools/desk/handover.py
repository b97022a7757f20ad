"""The handover: what is not watched and what colleagues have noted first, then all else that is unfinished."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from knowledge.base.wording import Joined, Phrase, lines
from tools import describe_schedule, schedule
from tools.blocks import Block, Facts, Items, Table, Text, Tone
from tools.context import Context
from tools.describe import gap_note, site_heading, time_text, types_of
from tools.describe_downtime import downtime_notes
from tools.desk.alarm_load import STALE_AFTER
from tools.desk.changes import audit_period, author, outcome_lines, site_time
from tools.desk.emergencies import EMERGENCY
from tools.desk.journal import entry_text
from tools.desk.logbook import ENTRY, HANDOVER_ACCEPTED, NOTE, NOTE_CLOSED, SIGNED_IN, Entry
from tools.desk.people import person
from tools.desk.queue import ALARM_CLOSED
from tools.desk.reminders import Reminders
from tools.sites.alarms import Alarm, open_and_grave_first

MOST_SINGLE_ALARMS = 40
UNKNOWN = "?"
ALARM_COLUMNS = ("alarm", "camera", "type", "when", "owner")


class Handover:
    """No row is left out: the next shift cannot ask for the rest of a printed page."""

    def __init__(self, context: Context, since: datetime | None = None) -> None:
        self._site, self._services, self._trouble = context.site, context.services, context.trouble
        self._logbook, self._shifts = context.services.logbook, context.services.shifts()
        # It is read just before the change of shift or just after, so it takes in the shift before as well.
        self._since = since or self._shifts.before(self._site.now).start
        alarms = self._site.alarms
        self._knows_alarms = not self._trouble and bool(alarms or not alarms.trouble)
        self.open_alarms = open_and_grave_first(alarms.open) if self._knows_alarms else []

    def counts(self) -> dict[str, object]:
        return {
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
            None if self._trouble else self._unwatched(),
            self._entry_table("notes", self._logbook.open_notes()),
            self._alarms() if self._knows_alarms else None,
            self._in_hand() if self._knows_alarms else None,
            self._schedules(),
            self._reminders(),
            self._entry_table("entries", self._logbook.entries(ENTRY, NOTE_CLOSED, EMERGENCY, since=self._since)),
            self._changes(),
            self._summary(),
        ]
        return [block for block in blocks if block]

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

    def _in_hand(self) -> Block | None:
        """Grave alarms that have been acknowledged, and have steps left."""
        site, checklists = self._site, self._services.checklists
        recent = site.alarms.between(min(self._since, site.now - STALE_AFTER), None)
        grave = [alarm for alarm in recent if alarm.is_grave and alarm.status == "acknowledged"]
        closed = {entry.alarm for entry in self._logbook.entries(ALARM_CLOSED, alarms=[a.id for a in grave])}
        unfinished = checklists.still_open(grave, site) - closed if grave else set()
        rows = [self._alarm_row([alarm]) for alarm in grave if alarm.id in unfinished]
        return self._table("in_hand", ALARM_COLUMNS, rows, tones=["warning"] * len(rows)) if rows else None

    def _reminders(self) -> Block | None:
        rows = [reminder.line(self._site.now) for reminder in Reminders(self._logbook).open()]
        return Items(rows, title=Phrase("handover.reminders", count=len(rows))) if rows else None

    def _changes(self) -> Block:
        """What became of alarms is counted in the summary."""
        site, services = self._site, self._services
        rows = [
            [self._time(site_time(record, site)), author(record), line]
            for record in services.audit.finished(services.site.id, *audit_period(self._since, None, site))
            for line in outcome_lines(o for o in record.outcomes if o.change.field not in ("status", "owner"))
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
