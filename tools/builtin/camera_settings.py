"""Changing cameras."""

from knowledge.base.wording import Phrase, problem
from tools.arguments.amounts import Adjustment, Extension, How, Lasting, Level, Minutes, Seconds, adjusted
from tools.arguments.cameras import Cameras, cameras_of
from tools.arguments.choices import Mode, Switch, Types
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import type_name, value_text
from tools.sites.site import RANGES, Setting


def _set_number(
    context: Context, cameras: list[str], field: Setting, amount: float, how: How, for_minutes: int | None
) -> Result:
    lowest, highest = RANGES[field]
    changes = []
    for camera in cameras_of(context, cameras):
        value = adjusted(getattr(camera, field), amount, how)
        if not lowest <= value <= highest or value % 1:
            limits = {"field": Phrase(f"field.{field}"), "lowest": lowest, "highest": value_text(field, highest)}
            raise problem("out_of_range", value=f"{value:g}", **limits)
        changes.append(context.site.change(camera.id, field, int(value), for_minutes=for_minutes))
    return Result(changes=changes)


@tool("action", writes="detection_interval_s")
def set_detection_interval(
    context: Context, cameras: Cameras, seconds: Seconds, how: Adjustment = "to", for_minutes: Lasting = None
) -> Result:
    """Set the seconds between AI inferences (추론 간격), 1 to 3600."""
    return _set_number(context, cameras, "detection_interval_s", seconds, how, for_minutes)


@tool("action", writes="sensitivity")
def set_sensitivity(
    context: Context, cameras: Cameras, level: Level, how: Adjustment = "to", for_minutes: Lasting = None
) -> Result:
    """Set sensitivity (민감도), 0 to 100. Higher gives more alarms."""
    return _set_number(context, cameras, "sensitivity", level, how, for_minutes)


@tool("action", writes="monitoring")
def set_monitoring(context: Context, cameras: Cameras, on: Switch, for_minutes: Lasting = None) -> Result:
    """Turn all of a camera's detection (감시) on or off."""
    return Result(
        changes=[context.site.change(camera, "monitoring", on, for_minutes=for_minutes) for camera in cameras]
    )


@tool("action", writes="targets")
def change_targets(
    context: Context,
    cameras: Cameras,
    mode: Mode,
    types: Types,
    for_minutes: Lasting = None,
) -> Result:
    """Change which types a camera detects (감지 대상)."""
    if mode != "remove" and context.site.detectable is not None:
        for unknown in set(types) - set(context.site.detectable):
            raise problem("undetectable", type=type_name(unknown))
    changes = []
    for camera in cameras_of(context, cameras):
        present, named = set(camera.targets), set[str](types)
        targets = {"add": present | named, "remove": present - named, "only": named}[mode]
        changes.append(context.site.change(camera.id, "targets", sorted(targets), for_minutes=for_minutes))
    return Result(changes=changes)


@tool("action", writes="muted_minutes")
def mute_cameras(context: Context, cameras: Cameras, minutes: Minutes, extend: Extension = False) -> Result:
    """Record a camera's alarms without announcing them (음소거), for up to 1440 minutes. 0 unmutes."""
    return _set_number(context, cameras, "muted_minutes", minutes, "up_by" if extend else "to", None)
