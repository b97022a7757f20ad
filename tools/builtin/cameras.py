"""Reading cameras."""

from collections.abc import Sequence

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.amounts import AtLeast, AtMost
from tools.arguments.cameras import Scope, cameras_of
from tools.arguments.filters import Detecting, Extreme, NotDetecting, SettingsShown, StateFilter
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import bullets, setting_text, type_name
from tools.describe_downtime import downtime_notes
from tools.sites.site import RANGES, STATES, Camera, Setting, Snapshot

FEW, MOST_LISTED = 3, 30


@tool("meta")
def get_cameras(
    context: Context,
    cameras: Scope = None,
    settings: SettingsShown = None,
    states: StateFilter = None,
    detecting: Detecting = None,
    not_detecting: NotDetecting = None,
    at_least: AtLeast = None,
    at_most: AtMost = None,
    extreme: Extreme = None,
) -> Result:
    """Read or count cameras and their live settings. The last three compare the first of `settings`."""
    chosen, known = cameras_of(context, cameras), context.site.settings
    for lacking in {*(settings or ()), *(["targets"] if detecting or not_detecting else [])} - set(known):
        raise problem("site_lacks", field=Phrase(f"field.{lacking}"))
    if len(chosen) == 1:
        shown = known if states or detecting or not_detecting or not settings else settings
        return Result(_line(chosen[0], shown, shown == known, context), _facts(chosen, shown), [chosen[0].id])

    filters: list[object] = []
    if states:
        chosen = [camera for camera in chosen if any(STATES[state](camera) for state in states)]
        filters.append(Joined([Phrase(f"state.{state}") for state in states], " / "))
    if detecting:
        chosen = [camera for camera in chosen if set(camera.targets).issuperset(detecting)]
        filters.append(Phrase("cameras.detecting", types=Joined(map(type_name, detecting))))
    if not_detecting:
        chosen = [camera for camera in chosen if not set(camera.targets).issuperset(not_detecting)]
        filters.append(Phrase("cameras.not_detecting", types=Joined(map(type_name, not_detecting), " / ")))
    if compared := next((setting for setting in settings or () if setting in RANGES), None):
        field = Phrase(f"field.{compared}")
        for key, limit, sign in (("at_least", at_least, 1), ("at_most", at_most, -1)):
            if limit is not None:
                chosen = [camera for camera in chosen if sign * (getattr(camera, compared) - limit) >= 0]
                filters.append(Phrase(f"cameras.{key}", field=field, limit=limit))
        if extreme and chosen:
            best = (max if extreme == "highest" else min)(getattr(camera, compared) for camera in chosen)
            chosen = [camera for camera in chosen if getattr(camera, compared) == best]
            filters.append(Phrase(f"cameras.{extreme}", field=field))

    in_full = not settings and not filters and len(chosen) <= FEW
    shown = known if in_full else [setting for setting in settings or () if setting != "targets" or not detecting]
    heading = Phrase("cameras.matching" if filters else "cameras.count", count=len(chosen), filters=Joined(filters))
    text = bullets(heading, [_line(camera, shown, in_full, context) for camera in chosen], MOST_LISTED)
    return Result(text, _facts(chosen, shown), [camera.id for camera in chosen])


def _line(camera: Camera, settings: Sequence[Setting], in_full: bool, context: Context) -> object:
    site, services = context.site, context.services
    # A state that holds is told with its start, its end and its reason.
    notes = downtime_notes(camera, site, services.downtime, services.keeper)
    told = {"monitoring": not camera.monitoring, "muted_minutes": STATES["muted"](camera)}
    details = [_setting(camera, setting, site) for setting in settings if not told.get(setting)]
    if in_full and camera.online:
        details.append(Phrase("state.online"))
    if in_full and camera.area:
        details.append(camera.area)
    parts = [*notes, Joined(details, " · ") if details else None]
    return Joined([camera.label, Joined(parts, "; ") if any(parts) else None], ": ")


def _setting(camera: Camera, setting: Setting, site: Snapshot) -> object:
    if setting == "muted_minutes":
        return Phrase("change.not_muted")
    if setting != "sensitivity":
        return setting_text(setting, getattr(camera, setting))
    own = setting_text("motion_sensitivity" if site.sensitivity_by_type == "apart" else setting, camera.sensitivity)
    by_type = [Joined([type_name(kind), level], " ") for kind, level in sorted(camera.type_sensitivity.items())]
    return Phrase("cameras.by_type", own=own, types=Joined(by_type)) if by_type else own


def _facts(cameras: Sequence[Camera], settings: Sequence[Setting]) -> object:
    rows = [camera.model_dump(include={"id", "name", "online", *settings}) for camera in cameras[:MOST_LISTED]]
    return {"count": len(cameras), "cameras": rows}
