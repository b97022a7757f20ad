"""Reading cameras."""

from collections.abc import Sequence

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.amounts import AtLeast, AtMost
from tools.arguments.cameras import Scope, cameras_of
from tools.arguments.filters import Detecting, Extreme, NotDetecting, SettingsShown, StateFilter
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import bullets, setting_text, type_name
from tools.sites.site import RANGES, STATES, Camera, Setting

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
        return Result(_line(chosen[0], shown, in_full=shown == known), _facts(chosen, shown), [chosen[0].id])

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
    text = bullets(heading, [_line(camera, shown, in_full) for camera in chosen], MOST_LISTED)
    return Result(text, _facts(chosen, shown), [camera.id for camera in chosen])


def _line(camera: Camera, settings: Sequence[Setting], in_full: bool) -> object:
    details = [setting_text(setting, getattr(camera, setting)) for setting in settings]
    if in_full or not camera.online:
        details.append(Phrase("state.online" if camera.online else "state.offline"))
    if not in_full:
        unshown = (
            state
            for state, setting in (("paused", "monitoring"), ("muted", "muted_minutes"))
            if setting not in settings
        )
        details += [Phrase(f"state.{state}") for state in unshown if STATES[state](camera)]
    if in_full and camera.area:
        details.append(camera.area)
    return Joined([camera.label, Joined(details, " · ") if details else None], ": ")


def _facts(cameras: Sequence[Camera], settings: Sequence[Setting]) -> object:
    rows = [camera.model_dump(include={"id", "name", "online", *settings}) for camera in cameras[:MOST_LISTED]]
    return {"count": len(cameras), "cameras": rows}
