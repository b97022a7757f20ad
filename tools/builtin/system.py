"""The site as a whole, and the assistant itself."""

from knowledge.base.wording import Joined, Phrase, lines
from tools.blocks import Block, Table, Text, Tone
from tools.context import Context
from tools.declaration import Result, Tool, tool
from tools.describe import bullets, gap_note, headers, site_heading, type_name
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
    rows: list[list[object]] = [[Phrase("caption.cameras"), len(site.cameras), ""]]
    tones: list[Tone] = ["plain"]
    for state in UNWATCHED:
        labels = [camera.label for camera in site.cameras if STATES[state](camera)]
        names = Joined([*labels[:MOST_NAMED], "…" if labels[MOST_NAMED:] else None]) if labels else ""
        rows.append([Phrase(f"tile.{state}"), len(labels), names])
        tones.append("warning" if labels else "plain")
    if site.alarms or not site.alarms.trouble:
        grave = gravest_first(kind for alarm in site.alarms.open if alarm.is_grave for kind in alarm.types[:1])
        among = Phrase("system.among_them", types=Joined(map(type_name, grave))) if grave else ""
        rows.append([Phrase("window.alarms"), len(site.alarms.open), among])
        tones.append("emergency" if grave else "plain")
    title = site_heading(site, services.site.is_practice)
    blocks: list[Block] = [Table(headers("state", "count", "which"), rows, title=title, figures=[1], tones=tones)]
    if gap := gap_note(site):
        blocks.append(Text(gap))
    if details := _out_of_the_ordinary(context):
        blocks.append(Table(headers("which", "details"), details[:MOST_NAMED], unlisted=len(details[MOST_NAMED:])))
    return Result(blocks=[*blocks, Text(Phrase("system.model", name=services.model_name()), "note")])


def _out_of_the_ordinary(context: Context) -> list[list[object]]:
    site, services = context.site, context.services
    unwatched: list[list[object]] = [
        [camera.label, Joined(notes, "; ")]
        for camera in site.cameras
        if (notes := downtime_notes(camera, site, services.downtime, services.keeper))
    ]
    return unwatched + [
        [e.change.label, Joined([entry_text(e, site.now), Phrase("schedule.overdue") if e.failure else None], ": ")]
        for e in entries(site, services.keeper)
        if not _is_downtime(e)
    ]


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
