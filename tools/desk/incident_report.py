"""An incident as a report: what it was, what was done and by whom, and what is still owed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta

from knowledge.base.wording import Joined, Phrase, UserError, lines
from tools.audit import Record
from tools.blocks import Block, Facts, Heading, Items, Picture, Table, Text
from tools.describe import alarm_line, area_label, camera_label, full_time, gap_note, site_heading, time_text, types_of
from tools.describe_downtime import why
from tools.desk import procedure_wording as worded
from tools.desk.changes import author, outcome_lines, site_time
from tools.desk.checklists import MARKS, STEP_SKIPPED
from tools.desk.emergencies import EMERGENCY
from tools.desk.incident import ACCOUNT, AROUND, INSTANT, Incident
from tools.desk.journal import ALARM, CHANGE, Line, entry_text
from tools.desk.logbook import Entry
from tools.desk.people import person
from tools.desk.procedures import Guidance
from tools.desk.queue import ALARM_CLOSED
from tools.desk.unfinished import unfinished_alarms
from tools.sites.alarms import Alarm, gravity_of

MOST_PICTURES, MOST_SINGLE_ALARMS = 4, 10


def incident_title(incident: Incident) -> Phrase:
    first, *others = [alarm.id for alarm in incident.alarms] or [time_text(incident.start, incident.site)]
    return Phrase(
        "incident.title", name=Phrase("incident.with_others", name=first, count=len(others)) if others else first
    )


def incident_blocks(incident: Incident) -> list[Block]:
    site, gap = incident.site, gap_note(incident.site)
    return [
        Text(site_heading(site, incident.context.services.site.is_practice), "note"),
        *([Text(gap, "warning")] if gap else []),
        *(_alarm_facts(alike, incident) for alike in _alike(incident.alarms)),
        *([_emergency_facts(incident.emergency, incident)] if incident.emergency else []),
        *_unwatched(incident),
        Heading(Phrase("incident.account")),
        *_accounts(incident),
        Heading(Phrase("incident.timeline")),
        _timeline(incident),
        Text(Phrase("incident.about_timeline", minutes=AROUND // timedelta(minutes=1)), "note"),
        *_pictures(incident),
        *_response(incident),
    ]


def _alarm_facts(alike: Sequence[Alarm], incident: Incident) -> Facts:
    alarm, site = alike[0], incident.site
    statuses = Counter(repeat.status for repeat in alike[1:])
    status = Joined([Phrase(f"status.{alarm.status}"), alarm.reason or None], ": ")
    context = incident.context
    in_hand = next((g for g in unfinished_alarms(context) if alarm.status != "open" and alarm in g.alarms), None)
    left = len(context.services.checklists.of(in_hand.first, site, context.language).left) if in_hand else 0
    return _facts(
        what=Joined([alarm.id, types_of(alarm)], " · "),
        where=_place(alarm.camera, incident),
        when=full_time(alarm.at, site, with_seconds=True),
        desk=person(incident.had_the_desk(alarm.at)),
        owner=alarm.owner,
        status=status,
        acknowledged=alarm.status == "acknowledged" and _answer(alarm, incident),
        dismissed=alarm.status == "false_alarm" and _answer(alarm, incident),
        in_hand=in_hand and (Phrase("incident.steps_left", count=left) if left else Phrase("incident.not_closed")),
        closed=not in_hand and _closing(alarm, incident),
        repeated=statuses
        and Joined(Joined([Phrase(f"status.{name}"), count], " ") for name, count in statuses.items()),
    )


def _closing(alarm: Alarm, incident: Incident) -> object:
    closings = (e for e in reversed(incident.own_entries) if (e.kind, e.alarm) == (ALARM_CLOSED, alarm.id))
    entry = next(closings, None)
    return entry and _signed(entry, incident)


def _signed(entry: Entry, incident: Incident) -> object:
    return Joined([person(entry.who), full_time(entry.at, incident.site)], " · ")


def _answer(alarm: Alarm, incident: Incident) -> Phrase:
    for record in reversed(incident.own_records):
        if any((c.target, c.field, c.before) == (alarm.id, "status", "open") for c in record.applied):
            minutes, seconds = divmod(max(0, int((site_time(record, incident.site) - alarm.at).total_seconds())), 60)
            key = "incident.closed_after" if minutes < 60 else "incident.closed_after_hours"
            return Phrase(key, who=author(record), hours=minutes // 60, minutes=minutes % 60, seconds=seconds)
    return Phrase("incident.closed_elsewhere")


def _emergency_facts(entry: Entry, incident: Incident) -> Facts:
    return _facts(
        what=Joined([Phrase(f"log_kind.{EMERGENCY}"), entry.text or None], ": "),
        where=entry.camera and _place(entry.camera, incident),
        when=full_time(entry.at, incident.site, with_seconds=True),
        desk=person(entry.who),
    )


def _facts(**values: object) -> Facts:
    return Facts([(Phrase(f"incident.{name}"), value) for name, value in values.items() if value])


def _place(camera: str, incident: Incident) -> object:
    site = incident.site
    areas = (area_label(each, site) for each in site.cameras if each.id == camera and each.area)
    return Joined([camera_label(camera, site), *areas], " · ")


def _unwatched(incident: Incident) -> Iterator[Block]:
    """It would explain why nobody heard of it, or only late."""
    site, types = incident.site, {kind for alarm in incident.alarms for kind in alarm.types}
    for span in incident.context.services.downtime.spans(incident.start, incident.start + INSTANT):
        if span.camera in incident.cameras and (not span.type or span.type in types):
            camera, state = camera_label(span.camera, site), Phrase(f"state.{span.state}")
            since = time_text(span.start, site)
            yield Text(Phrase("incident.unwatched", camera=camera, state=state, since=since, why=why(span)), "warning")


def _timeline(incident: Incident) -> Table:
    site, own = incident.site, {alarm.id for alarm in incident.alarms}
    groups = [[alarm] for alarm in incident.alarms] if len(own) <= MOST_SINGLE_ALARMS else _alike(incident.alarms)
    events = [
        *(Line(group[0].at, ALARM, "", _alarms_text(group, incident), is_grave=True) for group in groups),
        *(Line(group[0].at, ALARM, "", _alarms_text(group, incident)) for group in _alike(incident.related)),
        *(_entry_line(entry, incident) for entry in incident.entries_around()),
        *_change_lines(incident.records_around(), set(incident.surroundings), incident),
        *(_entry_line(entry, incident) for entry in incident.own_entries if entry.kind != ACCOUNT),
        *_change_lines(incident.own_records, own, incident),
    ]
    events.sort(key=lambda line: line.at)
    return Table(
        [Phrase(f"log.{name}") for name in ("when", "who", "kind", "what")],
        [[full_time(line.at, site, with_seconds=True), line.who, line.title, line.text] for line in events],
        tones=["emergency" if line.is_grave else "plain" for line in events],
    )


def _alike(alarms: Sequence[Alarm]) -> list[list[Alarm]]:
    """Repeats share a row, so that a flood does not bury what people did."""
    groups: dict[object, list[Alarm]] = defaultdict(list)
    for alarm in alarms:
        groups[alarm.camera, alarm.types].append(alarm)
    return list(groups.values())


def _alarms_text(alike: Sequence[Alarm], incident: Incident) -> object:
    first, site = alike[0], incident.site
    repeats = Phrase("incident.repeats", count=len(alike) - 1, time=time_text(alike[-1].at, site))
    return Joined([first.id, camera_label(first.camera, site), types_of(first), repeats if alike[1:] else None], " · ")


def _entry_line(entry: Entry, incident: Incident) -> Line:
    is_the_only_alarm = [entry.alarm] == [alarm.id for alarm in incident.alarms]
    text = entry.text if is_the_only_alarm else entry_text(entry, incident.site)
    return Line(entry.at, entry.kind, person(entry.who), text, is_grave=entry.kind == EMERGENCY)


def _change_lines(records: Sequence[Record], targets: Collection[str], incident: Incident) -> Iterator[Line]:
    for record in records:
        outcomes = [outcome for outcome in record.outcomes if outcome.change.target in targets]
        for text in outcome_lines(outcomes):
            yield Line(site_time(record, incident.site), CHANGE, author(record), text)


def _pictures(incident: Incident) -> Iterator[Block]:
    """Its own come first."""
    others = sorted((group[0] for group in _alike(incident.telling)), key=lambda alarm: -gravity_of(alarm.types[0]))
    for alarm in [*(group[0] for group in _alike(incident.alarms)), *others][:MOST_PICTURES]:
        try:
            image = incident.context.services.site.picture(alarm)
        except (UserError, TimeoutError) as error:
            cause = error if isinstance(error, UserError) else None
            yield Text(Joined([Phrase("cameras.no_picture", name=alarm.id), cause], " "), "note")
            continue
        if image:
            yield Picture.of(image, alarm_line(alarm, incident.site))
        elif alarm in incident.alarms:
            yield Text(Phrase("cameras.no_picture", name=alarm.id), "note")


def _response(incident: Incident) -> Iterator[Block]:
    context, site = incident.context, incident.site
    if entry := incident.emergency:
        checklist = context.services.checklists.of(entry, site)
        if checklist.procedure:
            yield Heading(Phrase("incident.steps_for"))
            yield from _steps(checklist.guidance, checklist.ticks, incident)
            yield from _duty(checklist.guidance, entry, incident)
    marked = {entry.alarm for entry in incident.own_entries if entry.kind in MARKS}
    for alike in _alike(incident.alarms):
        for alarm in [alarm for alarm in alike if alarm.id in marked] or alike[:1]:
            checklist = context.services.checklists.of(alarm, site, context.language)
            yield Heading(Phrase("incident.steps", alarm=alarm.id))
            yield from _steps(checklist.guidance, checklist.ticks, incident)
        yield from _duty(checklist.guidance, alike[0], incident)


def _steps(guidance: Guidance, ticks: Mapping[str, Entry], incident: Incident) -> Iterator[Block]:
    yield from (Text(caution, "warning") for caution in worded.cautions(guidance))
    if not (procedure := guidance.procedure):
        yield Text(worded.absence(guidance))
        return
    steps, skipped = len(procedure.steps), sum(tick.kind == STEP_SKIPPED for tick in ticks.values())
    count = Phrase("incident.ticked", steps=steps, done=len(ticks) - skipped, skipped=skipped, left=steps - len(ticks))
    yield Text(Joined([count, worded.section_name(procedure)], " "))
    yield from worded.step_blocks(procedure, incident.site, ticks)


def _duty(guidance: Guidance, subject: Alarm | Entry, incident: Incident) -> Iterator[Block]:
    yield Heading(Phrase("incident.duty"))
    if not (procedure := guidance.procedure):
        yield Text(Phrase("incident.duty_unknown"))
        return
    deadlines = incident.context.services.procedures.due(procedure, subject.at, incident.site)
    # A report is read later, so it gives the time and no countdown.
    rows = [
        Joined([due and Phrase("incident.due", time=full_time(due, incident.site)), d.text], ": ")
        for d, due in deadlines
    ]
    yield Items(rows, title=Phrase("procedure.deadline")) if rows else Text(Phrase("procedure.no_deadline"))
    said = {deadline.text for deadline in procedure.deadlines}
    calls = [call.text for call in procedure.calls if call.text not in said]
    calls += [contact.text for contact in worded.numbers_beyond([*said, *calls], procedure.contacts)]
    if calls:
        yield Items(calls, title=Phrase("procedure.contact"))


def _accounts(incident: Incident) -> list[Block]:
    written: list[Block] = [Text(lines(_signed(entry, incident), entry.text)) for entry in incident.accounts]
    return written or [Text(Phrase("incident.no_account"), "note")]
