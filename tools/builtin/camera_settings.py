"""Changing cameras."""

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.amounts import Adjustment, How, Lasting, Level, Minutes, Seconds, adjusted
from tools.arguments.cameras import Cameras
from tools.arguments.choices import Mode, OnlyTypes, Switch, Types
from tools.arguments.starts import Daily, StartsAt, scheduled, start_of
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import type_name, value_text
from tools.sites.site import ALL_TYPES, RANGES, Change, Setting, Snapshot

MOST_NAMED = 3


def _site_then(context: Context, starts_at: str | None, daily: bool) -> Snapshot:
    """A step up or down, or a target more or less, goes from the value that the change will find."""
    start = start_of(starts_at, daily, context)
    return context.foreseen(start) if start else context.site


def _number(
    site: Snapshot, camera: str, field: Setting, kind: str, amount: float, how: How, for_minutes: int | None = None
) -> Change:
    lowest, highest = RANGES[field]
    before = site.value(camera, field, kind)
    value = adjusted(int(str(before)), amount, how)
    if not lowest <= value <= highest or value % 1:
        limits = {"field": Phrase(f"field.{field}"), "lowest": lowest, "highest": value_text(field, highest)}
        raise problem("out_of_range", value=f"{value:g}", **limits)
    return Change(
        target=camera,
        field=field,
        before=before,
        after=int(value),
        for_minutes=for_minutes,
        types=[kind] if kind else None,
        of_motion=field == "sensitivity" and not kind and site.sensitivity_by_type == "apart",
    )


@tool("action", writes="detection_interval_s")
def set_detection_interval(
    context: Context,
    cameras: Cameras,
    seconds: Seconds,
    how: Adjustment = "to",
    for_minutes: Lasting = None,
    starts_at: StartsAt = None,
    daily: Daily = False,
) -> Result:
    """Set the seconds between AI inferences (추론 간격), 1 to 3600."""
    site = _site_then(context, starts_at, daily)
    changes = [_number(site, c, "detection_interval_s", ALL_TYPES, seconds, how, for_minutes) for c in cameras]
    return Result(changes=scheduled(changes, starts_at, daily, context))


@tool("action", writes="sensitivity")
def set_sensitivity(
    context: Context,
    cameras: Cameras,
    level: Level,
    how: Adjustment = "to",
    for_minutes: Lasting = None,
    starts_at: StartsAt = None,
    daily: Daily = False,
    types: OnlyTypes = None,
) -> Result:
    """Set sensitivity (민감도), 0 to 100, for a camera or some of its types. Higher gives more alarms."""
    site = _site_then(context, starts_at, daily)
    if types and site.sensitivity_by_type == "none":
        raise problem("no_type_sensitivity")
    kinds = sorted(set[str](types or ())) or [ALL_TYPES]
    pairs = [(camera, kind) for camera in cameras for kind in kinds if not kind or _detects(site, camera, kind)]
    if undetected := [kind for kind in kinds if all(kind != detected for _, detected in pairs)]:
        names = Joined(site.camera_of(camera).label for camera in cameras[:MOST_NAMED])
        raise problem("not_a_target", names=names, types=Joined(map(type_name, undetected)))
    changes = [_number(site, camera, "sensitivity", kind, level, how, for_minutes) for camera, kind in pairs]
    return Result(changes=scheduled(changes, starts_at, daily, context))


def _detects(site: Snapshot, camera: str, kind: str) -> bool:
    own = site.camera_of(camera)
    return kind in (own.type_sensitivity if site.sensitivity_by_type == "apart" else own.targets)


@tool("action", writes="monitoring")
def set_monitoring(
    context: Context,
    cameras: Cameras,
    on: Switch,
    for_minutes: Lasting = None,
    starts_at: StartsAt = None,
    daily: Daily = False,
) -> Result:
    """Turn all of a camera's detection (감시) on or off."""
    changes = [context.site.change(camera, "monitoring", on, for_minutes=for_minutes) for camera in cameras]
    return Result(changes=scheduled(changes, starts_at, daily, context))


@tool("action", writes="targets")
def change_targets(
    context: Context,
    cameras: Cameras,
    mode: Mode,
    types: Types,
    for_minutes: Lasting = None,
    starts_at: StartsAt = None,
    daily: Daily = False,
) -> Result:
    """Change which types a camera detects (감지 대상)."""
    if mode != "remove" and context.site.detectable is not None:
        for unknown in set(types) - set(context.site.detectable):
            raise problem("undetectable", type=type_name(unknown))
    site, changes = _site_then(context, starts_at, daily), []
    for camera in map(site.camera_of, cameras):
        present, named = set(camera.targets), set[str](types)
        targets = {"add": present | named, "remove": present - named, "only": named}[mode]
        changes.append(site.change(camera.id, "targets", sorted(targets), for_minutes=for_minutes))
    return Result(changes=scheduled(changes, starts_at, daily, context))


@tool("action", writes="muted_minutes")
def mute_cameras(
    context: Context,
    cameras: Cameras,
    minutes: Minutes,
    starts_at: StartsAt = None,
    daily: Daily = False,
    types: OnlyTypes = None,
) -> Result:
    """Record a camera's alarms, or some types, without announcing them (음소거), for up to 1440 minutes. 0 unmutes."""
    site, changes = context.site, list[Change]()
    for camera in map(site.camera_of, cameras):
        if types and not minutes and camera.muted_minutes:
            raise problem("whole_camera_muted", name=camera.label)
        # To unmute a camera is to lift each of its mutes.
        kinds = sorted(set[str](types or (() if minutes else site.mutes_of(camera)))) or [ALL_TYPES]
        changes += [_number(site, camera.id, "muted_minutes", kind, minutes, "to") for kind in kinds]
    return Result(changes=scheduled(changes, starts_at, daily, context))
