"""What needs both the site and its records: the procedure for an alarm, its picture, and the handover."""

from collections import Counter
from datetime import timedelta

from knowledge.base.wording import Joined, Phrase, language_of, lines, say
from knowledge.evidence import evidence_for
from knowledge.pages import Citation
from tools.arguments.alarms import AlarmScope
from tools.arguments.cameras import Scope, which_camera
from tools.arguments.choices import Order, TypeFilter
from tools.arguments.moments import Since, moment_of
from tools.builtin.alarms import matching_alarms
from tools.builtin.history import change_rows
from tools.context import Context
from tools.declaration import Bar, Result, tool
from tools.describe import alarm_line, bullets, full_label, running_line, site_heading, time_text, type_name
from tools.sites.alarms import Alarm
from tools.sites.site import STATES, UNWATCHED, Camera

SHIFT, RATES_OVER = timedelta(hours=12), timedelta(days=7)


@tool("knowledge")
def get_alarm_procedure(
    context: Context, alarms: AlarmScope = None, cameras: Scope = None, types: TypeFilter = None
) -> Result:
    """Find in the documents what to do about an alarm that has gone off, and whom to tell. By default the latest."""
    found, filters = matching_alarms(context, None if alarms else cameras, None if alarms else types, None, None, None)
    alarm = next((alarm for alarm in found if not alarms or alarm.id in alarms), None)
    if not alarm and not types:
        return Result(Phrase("alarms.count", count=0, filters=filters))
    kind, language = alarm.types[0] if alarm else "".join(list(types or ())[:1]), language_of(context.typed)
    about = Phrase(f"procedure.{kind}") if isinstance(type_name(kind), Phrase) else kind
    rows, citations = [], list[Citation]()
    for topic in ("steps", "reporting"):
        question = say(Phrase(f"procedure.{topic}_question", about=about), language)
        evidence = evidence_for(question, context.services.search, context.source, with_manual=False)
        answer = evidence.citations[:1] + [citation for citation in evidence.citations[1:2] if citation.continues]
        source = answer and Phrase("reply.source", file=answer[0].title, page=answer[0].page)
        finding = (
            Phrase("procedure.none")
            if not source
            else source
            if evidence.sure
            else Phrase("procedure.closest", source=source)
        )
        rows.append(Joined([Phrase(f"procedure.{topic}"), finding], ": "))
        citations += [citation for citation in answer if citation.quote not in [cited.quote for cited in citations]]
    heading = alarm_line(alarm, context.site) if alarm else Phrase("alarms.count", count=0, filters=filters)
    return Result(bullets(heading, rows), about=[alarm.id] if alarm else [], citations=citations)


@tool("meta")
def get_handover(context: Context, since: Since = None) -> Result:
    """Write the shift handover report."""
    site, services = context.site, context.services
    start = moment_of(since, context) or site.now - SHIFT
    open_alarms, _ = matching_alarms(context, None, None, "open", None, None)
    recent = [alarm for alarm in site.alarms if alarm.at >= site.now - RATES_OVER]
    false = Counter(alarm.camera for alarm in recent if alarm.status == "false_alarm")
    bars = [
        Bar(label=site.camera_of(c).label, part=false[c], whole=n) for c, n in Counter(a.camera for a in recent).items()
    ]
    bars.sort(key=lambda bar: (-bar.part / bar.whole, -bar.whole))
    unwatched: list[object] = [
        Joined([camera.label, Joined(Phrase(f"state.{state}") for state in states)], ": ")
        for camera in site.cameras
        if (states := [state for state in UNWATCHED if STATES[state](camera)])
    ]
    unwatched += [
        Joined([s.label, Phrase("handover.scenario_off")], ": ") for s in site.live_scenarios if not s.enabled
    ]
    sections: dict[str, list[object]] = {
        "open_alarms": [alarm_line(alarm, site) for alarm in open_alarms],
        "unwatched": unwatched,
        "temporary": [running_line(running, site) for running in services.keeper.running()],
        "changes": change_rows(context, None, start, None),
        "false_alarms": [Joined([bar.label, bar.caption], ": ") for bar in bars],
    }
    # Nothing is left out: the next shift cannot ask for the rest of a printed page.
    parts = [
        bullets(
            Phrase(f"handover.{name}", count=len(rows), since=time_text(start, site), days=RATES_OVER.days),
            rows,
            len(rows),
        )
        for name, rows in sections.items()
    ]
    title = lines(Phrase("handover.title"), site_heading(site, services.site.is_practice))
    return Result(Joined([title, *parts], "\n\n"), about=[alarm.id for alarm in open_alarms], chart=bars)


@tool("meta")
def get_snapshot(context: Context, alarms: AlarmScope = None, cameras: Scope = None, only: Order = None) -> Result:
    """Show the picture of one alarm, or what one camera sees now."""
    site = context.site
    thing: object = None
    if alarms or only or "alarm" in context.words.values("noun"):
        found = [a for a in matching_alarms(context, cameras, None, None, None, None)[0] if a.id in (alarms or [a.id])]
        thing = next(iter(found[::-1] if only == "oldest" else found), None)
    elif len(ids := cameras or context.focus.ids) == 1:
        thing = site.by_id.get(ids[0])
    if not isinstance(thing, Camera | Alarm):
        raise which_camera(context)
    picture, name = context.services.site.picture(thing), full_label(thing.id, site)
    return Result(name if picture else Phrase("cameras.no_picture", name=name), about=[thing.id], picture=picture)
