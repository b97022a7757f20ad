"""Reading alarms, and changing their status."""

from collections import Counter
from typing import Literal

from knowledge.base.wording import Joined, Phrase, lines
from tools.alarm_search import AlarmSearch
from tools.arguments.alarms import AlarmScope, ClosedAlarms, OpenAlarms
from tools.arguments.cameras import Scope
from tools.arguments.filters import LeftOut, Order, StatusFilter, TypeFilter
from tools.arguments.free_text import Reason
from tools.arguments.moments import Since, Until
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import MOST_ROWS, alarm_line, bullets, gap_note, time_text, type_name
from tools.sites.alarms import open_and_grave_first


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
    rows = [Joined([alarm_line(a, site), Phrase(f"status.{a.status}"), a.reason or None], " · ") for a in shown]
    heading = Phrase(f"alarms.{only if only and found else 'count'}", count=len(found), filters=search.described())
    facts = {"count": len(found), "alarms": [[a.id, a.camera, a.types, time_text(a.at, site), a.status] for a in shown]}
    text = lines(gap_note(site), note, bullets(heading, rows, total=len(found)))
    return Result(text, facts, [alarm.id for alarm in found])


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
        rows = [Joined([site.camera_of(one_of[camera]).label, count], ": ") for camera, count in counts.most_common()]
    else:
        counts = Counter(kind for alarm in found for kind in alarm.types)
        rows = [Joined([type_name(kind), count], ": ") for kind, count in counts.most_common()]
    heading = Phrase("alarms.count", count=len(found), filters=search.described())
    return Result(lines(gap_note(site), note, bullets(heading, rows)))
