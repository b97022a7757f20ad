"""Reading alarms, and changing their status."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from knowledge.base.wording import Joined, Phrase
from tools.arguments.alarms import AlarmScope, ClosedAlarms, OpenAlarms
from tools.arguments.cameras import Scope, cameras_of
from tools.arguments.choices import Order, StatusFilter, TypeFilter
from tools.arguments.free_text import Reason
from tools.arguments.moments import Since, Until, moment_of
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import MOST_ROWS, alarm_line, bullets, time_text, type_name
from tools.sites.alarms import Alarm

MOST_CAMERAS_NAMED = 2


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
    since: Since = None,
    until: Until = None,
    only: Order = None,
) -> Result:
    """List or count alarms, newest first."""
    site = context.site
    if alarms and len(alarms) == 1:  # "Is it still open?" asks for its status; that is no filter.
        cameras = types = status = since = until = None
    found, filters = matching_alarms(context, cameras, types, status, since, until)
    found = [alarm for alarm in found if not alarms or alarm.id in alarms]
    if only:
        found = found[:1] if only == "latest" else found[-1:]
    rows = [Joined([alarm_line(a, site), Phrase(f"status.{a.status}"), a.reason or None], " · ") for a in found]
    heading = Phrase(f"alarms.{only if only and found else 'count'}", count=len(found), filters=filters)
    shown = [[a.id, a.camera, a.types, time_text(a.at, site), a.status] for a in found[:MOST_ROWS]]
    return Result(bullets(heading, rows), {"count": len(found), "alarms": shown}, [alarm.id for alarm in found])


@tool("meta")
def count_alarms(
    context: Context,
    by: Literal["camera", "type"],
    cameras: Scope = None,
    types: TypeFilter = None,
    status: StatusFilter = None,
    since: Since = None,
    until: Until = None,
) -> Result:
    """Count alarms for each camera or type, most first."""
    found, filters = matching_alarms(context, cameras, types, status, since, until)
    rows = [
        Joined([context.site.camera_of(key).label if by == "camera" else type_name(key), count], ": ")
        for key, count in Counter(
            key for a in found for key in ([a.camera] if by == "camera" else a.types)
        ).most_common()
    ]
    return Result(bullets(Phrase("alarms.count", count=len(found), filters=filters), rows))


def matching_alarms(
    context: Context,
    cameras: list[str] | None,
    types: Sequence[str] | None,
    status: str | None,
    since: str | None,
    until: str | None,
) -> tuple[list[Alarm], Joined]:
    """The alarms, newest first, and the words for what was looked at."""
    site = context.site
    start, end = moment_of(since, context), moment_of(until, context)
    found = [
        alarm
        for alarm in site.alarms
        if (cameras is None or alarm.camera in cameras)
        and (not types or any(kind in types for kind in alarm.types))
        and status in (None, alarm.status)
        and (not start or alarm.at >= start)
        and (not end or alarm.at < end)
    ]
    filters: list[object] = [Phrase(f"status.{status}") if status else None, *map(type_name, types or ())]
    if cameras is not None:
        labels = [camera.label for camera in cameras_of(context, cameras)]
        filters += labels if len(labels) <= MOST_CAMERAS_NAMED else [Phrase("alarms.cameras", count=len(labels))]
    last = time_text(end or site.now, site)
    filters.append(
        Phrase("alarms.between", start=time_text(start, site), end=last) if start else Phrase("alarms.up_to", end=last)
    )
    return sorted(found, key=lambda alarm: alarm.at, reverse=True), Joined(filters)
