"""The site as a whole, and the assistant itself."""

from knowledge.base.wording import Joined, Phrase, lines
from tools.context import Context
from tools.declaration import Result, Tool, tool
from tools.describe import bullets, gap_note, site_heading, type_name
from tools.describe_downtime import downtime_notes
from tools.describe_schedule import entry_text
from tools.schedule import Entry, entries
from tools.sites.alarms import gravest_first
from tools.sites.site import STATES, UNWATCHED

MOST_NAMED = 6


@tool("meta")
def get_system_status(context: Context) -> Result:
    """Summarise the site: what is offline, paused or muted, open alarms, and temporary changes."""
    site, services = context.site, context.services
    rows: list[object] = [Phrase("cameras.count", count=len(site.cameras))]
    for state in UNWATCHED:
        labels = [camera.label for camera in site.cameras if STATES[state](camera)]
        names = Joined([*labels[:MOST_NAMED], "…" if len(labels) > MOST_NAMED else None])
        rows.append(
            Phrase(
                "system.state" if labels else "system.none",
                state=Phrase(f"state.{state}"),
                count=len(labels),
                names=names,
            )
        )
    if site.alarms or not site.alarms.trouble:
        grave = gravest_first(kind for alarm in site.alarms.open if alarm.is_grave for kind in alarm.types[:1])
        among = Phrase("system.among_them", types=Joined(map(type_name, grave))) if grave else None
        rows.append(Joined([Phrase("system.open_alarms", count=len(site.alarms.open)), among], " "))
    rows += filter(None, [gap_note(site)])
    details: list[object] = [
        Joined([camera.label, Joined(notes, "; ")], ": ")
        for camera in site.cameras
        if (notes := downtime_notes(camera, site, services.downtime, services.keeper))
    ]
    details += [
        Joined(
            [entry.change.label, entry_text(entry, site.now), Phrase("schedule.overdue") if entry.failure else None],
            ": ",
        )
        for entry in entries(site, services.keeper)
        if not _is_downtime(entry)
    ]
    rows += details[:MOST_NAMED] + (
        [Phrase("value.more", count=len(details) - MOST_NAMED)] if details[MOST_NAMED:] else []
    )
    rows.append(Phrase("system.model", name=services.model_name()))
    return Result(bullets(site_heading(site, services.site.is_practice), rows))


def _is_downtime(entry: Entry) -> bool:
    change = entry.change
    return (
        entry.is_running
        and not entry.failure
        and (change.is_mute or (change.field, change.after) == ("monitoring", False))
    )


@tool("meta", needs_site=False)
def list_capabilities(context: Context) -> Result:
    """Say what the assistant can do."""
    services = context.services
    tools = [t for t in services.tools.values() if t.examples and _is_of_use(t, context)]
    rows: list[object] = [
        Phrase(f"kind.{kind}", tools=Joined(Phrase(f"tool.{t.name}") for t in tools if t.kind == kind))
        for kind in ("action", "meta", "knowledge", "desk")
    ]
    rows += [Phrase("kind.imported", name=s.name, count=len(s.operations)) for s in services.toolbox.systems()]
    return Result(lines(bullets(Phrase("system.capabilities"), rows), Phrase("system.confirmation")))


def _is_of_use(declared: Tool, context: Context) -> bool:
    return not declared.writes or bool(context.trouble) or declared.writes in context.services.site.writable
