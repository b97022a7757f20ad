"""What the site's documents say to do about an alarm, whom to tell, and by when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from knowledge.base.wording import Joined, Phrase
from knowledge.procedures.procedure import Deadline, Procedure, Quoted
from tools.alarm_search import AlarmSearch
from tools.arguments.cameras import Scope
from tools.arguments.filters import TypeFilter
from tools.arguments.incidents import AlarmMeant
from tools.blocks import Block, Heading, Items, Text
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import alarm_line, time_text
from tools.desk import procedure_wording as worded
from tools.desk.emergencies import EMERGENCY, HARMS, HAZARDS, Emergency, advice_for
from tools.desk.kept_procedures import Use
from tools.desk.logbook import Entry
from tools.desk.procedures import Guidance
from tools.desk.unfinished import graver_news, most_pressing, unfinished_alarms
from tools.sites.alarms import Alarm, open_and_grave_first

Topic = Literal["steps", "contact", "deadline"]


@dataclass(frozen=True)
class _Case:
    title: object
    guidance: Guidance
    start: datetime | None = None
    """None for a type in general, which has no deadline to count down to."""
    ticks: Mapping[str, Entry] = field(default_factory=dict)


@tool("knowledge", needs_site=False)
def get_alarm_procedure(
    context: Context, alarms: AlarmMeant = None, cameras: Scope = None, types: TypeFilter = None, topic: Topic = "steps"
) -> Result:
    """What to do about an alarm or the emergency just reported, whom to tell, or by when to report it."""
    incident = _incident(context, alarms, cameras, types)
    cases = _cases(context, incident, cameras, types) if incident or not alarms else []
    if not cases:
        return Result(Phrase("alarms.count", count=0, filters=AlarmSearch(context, alarms, cameras, types).described()))
    blocks, citations = list[Block](), []
    for case in cases:
        blocks += [Heading(case.title), *(Text(caution, "warning") for caution in worded.cautions(case.guidance))]
        if procedure := case.guidance.procedure:
            answer, quoted = ANSWERS[topic](context, case, procedure)
            blocks += answer
            citations += worded.sources_of(procedure, quoted)
        else:
            blocks += [Text(worded.absence(case.guidance)), *_last_resort(context, case)]
    if isinstance(incident, Emergency):
        return Result(blocks=blocks, citations=citations, emergency=incident)
    return Result(blocks=blocks, citations=citations, about=[incident.id] if incident else [])


def _incident(
    context: Context, alarms: Sequence[str] | None, cameras: list[str] | None, types: Sequence[str] | None
) -> Alarm | Emergency | None:
    """Of those that fit: the one named; else the one spoken of; else the gravest unfinished; else the latest."""
    focus, known = context.focus, context.site.alarms.by_id
    if isinstance(emergency := focus.incident, Emergency) and not alarms:
        is_there = not cameras or not emergency.cameras or set(cameras) <= set(emergency.cameras)
        if is_there and set(types or ()) <= set(emergency.kinds()):
            return emergency
    if named := open_and_grave_first(known[name] for name in alarms or () if name in known):
        return named[0]

    def fits(alarm: Alarm) -> bool:
        return (not cameras or alarm.camera in cameras) and (not types or not set(types).isdisjoint(alarm.types))

    in_focus = context.in_focus(Alarm) or ([focus.incident] if isinstance(focus.incident, str) else [])
    recalled = open_and_grave_first(known[name] for name in in_focus if name in known and fits(known[name]))
    if not alarms:
        if len({alarm.types for alarm in recalled}) == 1:  # A mixed list singles out none of its alarms.
            news = graver_news(recalled[0], context)
            return news if news and fits(news) else recalled[0]
        if not (recalled or cameras or types) and isinstance(pressing := most_pressing(context), Entry):
            return Emergency.of(pressing)
        # Several types are a question about each of them in general.
        unfinished = [g.first for g in unfinished_alarms(context) if fits(g.first) and len(types or ()) < 2]
        if unfinished or recalled:
            return [*unfinished, *recalled][0]
    if types and not alarms:  # An alarm that is long closed is not what is asked about.
        fitting = (a for a in context.site.alarms.open if a.types[0] in types and (not cameras or a.camera in cameras))
        return next(fitting, None) if len(types) == 1 and not context.trouble else None
    if context.trouble:
        raise context.trouble
    return next(iter(AlarmSearch(context, alarms, cameras).found()), None)


def _cases(
    context: Context, incident: Alarm | Emergency | None, cameras: list[str] | None, types: Sequence[str] | None
) -> list[_Case]:
    site, language, procedures = context.site, context.language, context.services.procedures
    if isinstance(incident, Alarm) and (
        not types or incident.types[0] in types or set(types).isdisjoint(incident.types)
    ):
        checklist = context.services.checklists.of(incident, site, language)
        return [_Case(alarm_line(incident, site), checklist.guidance, incident.at, checklist.ticks)]
    if isinstance(incident, Emergency):
        found = advice_for(incident, procedures, site, language).guidance
        guidance = found or [Guidance(Use([*incident.kinds(), EMERGENCY][0]))]
        when = time_text(incident.at, site)
        return [_Case(Joined([worded.use_name(g.use, site), when], " · "), g, incident.at) for g in guidance]
    camera = next((camera for camera in site.cameras if [camera.id] == cameras), None)
    guidance = procedures.for_uses([Use.at(kind, camera) for kind in types or ()], site, language)
    sharing: dict[object, list[Guidance]] = {}
    for each in guidance:
        sharing.setdefault(each.procedure.heading if each.procedure else each.use, []).append(each)
    return [_Case(Joined(worded.use_name(g.use, site) for g in alike), alike[0]) for alike in sharing.values()]


def _steps(context: Context, case: _Case, procedure: Procedure) -> tuple[list[Block], list[Quoted]]:
    """What the steps say already is not said again."""
    site, said = context.site, [*(step.text for step in procedure.steps), *procedure.notes]
    blocks = worded.step_blocks(procedure, site, case.ticks)
    calls = [call for call in procedure.calls if not any(call.text in text for text in said)]
    contacts = worded.numbers_beyond([*said, *(call.text for call in calls)], procedure.contacts)
    deadlines = _due(context, case, procedure)
    calls = [call for call in calls if call.text not in [deadline.text for deadline in procedure.deadlines]]
    if calls or contacts:
        blocks.append(
            Items(
                [worded.quoted_text(quoted, procedure) for quoted in [*calls, *contacts]],
                title=Phrase("procedure.other_contacts"),
            )
        )
    lines = [
        due and worded.countdown(due, site)
        if any(deadline.text in text for text in said)
        else worded.deadline_line(deadline, due, procedure, site)
        for deadline, due in deadlines
    ]
    if any(lines):
        blocks.append(Items(list(filter(None, lines)), title=Phrase("procedure.deadline")))
    return [*blocks, _origin(case, procedure)], [*calls, *contacts, *procedure.deadlines]


def _contact(context: Context, case: _Case, procedure: Procedure) -> tuple[list[Block], list[Quoted]]:
    """The numbers first, since the sentences may be long; the sentences too, since they hold the conditions."""
    if not procedure.calls and not procedure.contacts:
        return [Text(Phrase("procedure.no_contact")), *_last_resort(context, case), _origin(case, procedure)], []
    blocks: list[Block] = [
        Items([worded.quoted_text(quoted, procedure) for quoted in quotes], title=Phrase(f"procedure.{title}"))
        for title, quotes in {"contact": procedure.contacts, "as_written": procedure.calls}.items()
        if quotes
    ]
    return [*blocks, _origin(case, procedure)], [*procedure.calls, *procedure.contacts]


def _deadline(context: Context, case: _Case, procedure: Procedure) -> tuple[list[Block], list[Quoted]]:
    lines = [worded.deadline_line(*each, procedure, context.site) for each in _due(context, case, procedure)]
    answer = Items(lines, title=Phrase("procedure.deadline")) if lines else Text(Phrase("procedure.no_deadline"))
    return [answer, _origin(case, procedure)], [*procedure.deadlines]


ANSWERS = {"steps": _steps, "contact": _contact, "deadline": _deadline}


def _due(context: Context, case: _Case, procedure: Procedure) -> list[tuple[Deadline, datetime | None]]:
    if not case.start:
        return [(deadline, None) for deadline in procedure.deadlines]
    return context.services.procedures.due(procedure, case.start, context.site)


def _origin(case: _Case, procedure: Procedure) -> Block:
    is_proposed = case.guidance.standing == "proposed"
    return Text(
        Joined([worded.section_name(procedure), Phrase("procedure.unkept") if is_proposed else None], " "), "note"
    )


def _last_resort(context: Context, case: _Case) -> list[Block]:
    contact = context.services.emergency_contact()
    is_grave = case.guidance.use.kind in (*HAZARDS, *HARMS, EMERGENCY)
    return [Text(Phrase("procedure.emergency_contact", contact=contact))] if contact and is_grave else []
