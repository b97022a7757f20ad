"""Reading alarms, and changing their status and owner."""

from collections import Counter
from typing import Literal

from knowledge.base.wording import Joined, Phrase, lines, problem
from tools.alarm_search import AlarmSearch
from tools.arguments.alarms import AlarmScope, ClosedAlarms, OpenAlarms
from tools.arguments.cameras import Scope
from tools.arguments.filters import LeftOut, Order, StatusFilter, TypeFilter
from tools.arguments.free_text import Reason
from tools.arguments.moments import Since, Until
from tools.arguments.owners import Owner
from tools.blocks import Table
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import MOST_ROWS, gap_note, time_text, type_name, types_of
from tools.desk.logbook import checked_name
from tools.sites.alarms import Alarm, open_and_grave_first
from tools.sites.site import Snapshot


@tool("action", writes="status")
def acknowledge_alarms(context: Context, alarms: OpenAlarms) -> Result:
    """Mark alarms as seen and dealt with (확인 처리)."""
    return Result(changes=[context.site.change(alarm, "status", "acknowledged") for alarm in alarms])


@tool("action", writes="status")
def mark_false_alarm(context: Context, alarms: OpenAlarms, reason: Reason = "") -> Result:
    """Mark alarms as false (오탐)."""
    return Result(changes=[context.site.change(alarm, "status", "false_alarm", reason=reason) for alarm in alarms])


@tool("action", writes="status")
def reopen_alarms(context: Context, alarms: ClosedAlarms) -> Result:
    """Make alarms open again."""
    return Result(changes=[context.site.change(alarm, "status", "open") for alarm in alarms])


@tool("action", writes="owner")
def assign_alarm(context: Context, alarms: OpenAlarms, owner: Owner = None) -> Result:
    """Make a person the owner of alarms (담당자 지정). By default, whoever has the desk."""
    name = context.services.logbook.on_duty if owner is None else checked_name(owner)
    if not name:
        raise problem("nobody_to_assign")
    return Result(changes=[context.site.change(alarm, "owner", name) for alarm in alarms])


@tool("meta")
def get_alarms(
    context: Context,
    alarms: AlarmScope = None,
    cameras: Scope = None,
    types: TypeFilter = None,
    status: StatusFilter = None,
    leaving_out: LeftOut = None,
    since: Since = None,
    until: Until = None,
    only: Order = None,
) -> Result:
    """List or count alarms, newest first."""
    site = context.site
    if alarms and len(alarms) == 1:  # "Is it still open?" asks for its status; that is no filter.
        search, note = AlarmSearch(context, ids=alarms), None
    else:
        search = AlarmSearch(context, alarms, cameras, types, status, leaving_out, since, until)
        note = search.unheeded()
    found = search.found()
    if only:
        found = found[:1] if only == "latest" else found[-1:]
    elif len(found) > MOST_ROWS:
        found = open_and_grave_first(found)
    shown = found[:MOST_ROWS]
    heading = Phrase(f"alarms.{only if only and found else 'count'}", count=len(found), filters=search.described())
    table = Table(
        _headers("alarm", "camera", "type", "time", "status", "owner"),
        [_row(alarm, site) for alarm in shown],
        title=heading,
        tones=["warning" if alarm.is_grave and alarm.status == "open" else "plain" for alarm in shown],
        unlisted=len(found) - len(shown),
    )
    rows = [[a.id, a.camera, a.types, time_text(a.at, site), a.status, *filter(None, [a.owner])] for a in shown]
    facts = {"count": len(found), "alarms": rows}
    return Result(_notes(site, note), facts, [alarm.id for alarm in found], blocks=[table])


@tool("meta")
def count_alarms(
    context: Context,
    by: Literal["camera", "type"],
    cameras: Scope = None,
    types: TypeFilter = None,
    status: StatusFilter = None,
    leaving_out: LeftOut = None,
    since: Since = None,
    until: Until = None,
) -> Result:
    """Count alarms for each camera or type, most first."""
    site, search = context.site, AlarmSearch(context, None, cameras, types, status, leaving_out, since, until)
    note, found = search.unheeded(), search.found()
    if by == "camera":
        counts, one_of = Counter(alarm.camera for alarm in found), {alarm.camera: alarm.id for alarm in found}
        rows: list[list[object]] = [
            [site.camera_of(one_of[camera]).label, count] for camera, count in counts.most_common(MOST_ROWS)
        ]
    else:
        counts = Counter(kind for alarm in found for kind in alarm.types)
        rows = [[type_name(kind), count] for kind, count in counts.most_common(MOST_ROWS)]
    heading = Phrase("alarms.count", count=len(found), filters=search.described())
    table = Table(_headers(by, "count"), rows, title=heading, figures=[1], unlisted=len(counts) - len(rows))
    return Result(_notes(site, note), blocks=[table])


def _headers(*names: str) -> list[Phrase]:
    return [Phrase(f"alarms.column_{name}") for name in names]


def _row(alarm: Alarm, site: Snapshot) -> list[object]:
    status = Joined([Phrase(f"status.{alarm.status}"), alarm.reason or None], ": ")
    return [alarm.id, site.camera_of(alarm.id).label, types_of(alarm), time_text(alarm.at, site), status, alarm.owner]


def _notes(site: Snapshot, unheeded: Phrase | None) -> Joined | None:
    notes = lines(gap_note(site), unheeded)
    return notes if notes.parts else None
