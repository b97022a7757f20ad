"""Reading cameras."""

from collections.abc import Sequence

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.amounts import AtLeast, AtMost
from tools.arguments.cameras import Scope, cameras_of
from tools.arguments.filters import Detecting, Extreme, NotDetecting, SettingsShown, StateFilter
from tools.blocks import Block, Facts, Table, Text
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import area_label, headers, type_name, value_text
from tools.describe_downtime import downtime_notes
from tools.sites.site import RANGES, STATES, Camera, Setting, Snapshot, unwatched_states

FEW, MOST_EXPLAINED, MOST_LISTED = 3, 4, 30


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
        camera = chosen[0]
        shown = known if states or detecting or not_detecting or not settings else settings
        blocks = [_in_full(camera, context)] if shown == known else _in_brief(camera, shown, context)
        return Result(facts=_facts(chosen, shown), about=[camera.id], blocks=blocks)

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
    blocks = (
        [Text(heading), *(_in_full(camera, context) for camera in chosen)]
        if in_full
        else [_table(chosen, shown, heading, context)]
    )
    return Result(facts=_facts(chosen, shown), about=[camera.id for camera in chosen], blocks=blocks)


def _in_full(camera: Camera, context: Context) -> Block:
    rows: list[tuple[object, object]] = [(Phrase("caption.state"), _state(camera, context, says_why=True))]
    rows += [(Phrase(f"caption.{_name(s, context.site)}"), _value(camera, s)) for s in context.site.settings]
    rows += [(Phrase("caption.area"), area_label(camera, context.site))] if camera.area else []
    return Facts(rows, title=camera.label)


def _in_brief(camera: Camera, settings: Sequence[Setting], context: Context) -> list[Block]:
    values = Joined(Joined([Phrase(f"field.{_name(s, context.site)}"), _value(camera, s)], " ") for s in settings)
    note = [Text(_state(camera, context, says_why=True), "note")] if unwatched_states(camera) else []
    return [Text(Joined([camera.label, values], ": ")), *note]


def _table(cameras: Sequence[Camera], settings: Sequence[Setting], title: Phrase, context: Context) -> Table:
    listed, site = cameras[:MOST_LISTED], context.site
    says_why = sum(bool(unwatched_states(camera)) for camera in listed) <= MOST_EXPLAINED
    with_areas = not settings and any(camera.area for camera in listed)
    with_states = not settings or any(map(unwatched_states, listed))
    rows = [
        [
            camera.label,
            *(_value(camera, setting) for setting in settings),
            *([area_label(camera, site)] if with_areas else []),
            *([_state(camera, context, says_why=says_why)] if with_states else []),
        ]
        for camera in listed
    ]
    return Table(
        headers(
            "camera", *(_name(setting, site) for setting in settings), *["area"] * with_areas, *["state"] * with_states
        ),
        rows,
        title=title,
        figures=[place for place, setting in enumerate(settings, 1) if setting in RANGES],
        tones=["warning" if unwatched_states(camera) else "plain" for camera in listed],
        unlisted=len(cameras) - len(listed),
    )


def _name(setting: Setting, site: Snapshot) -> str:
    return "motion_sensitivity" if setting == "sensitivity" and site.sensitivity_by_type == "apart" else setting


def _value(camera: Camera, setting: Setting) -> object:
    if setting == "muted_minutes" and camera.mutes and not camera.muted_minutes:
        return Joined(map(type_name, sorted(camera.mutes)))
    value = value_text(setting, getattr(camera, setting))
    own = sorted(camera.type_sensitivity.items()) if setting == "sensitivity" else []
    by_type = Joined(Joined([type_name(kind), level], " ") for kind, level in own)
    return Phrase("cameras.by_type", own=value, types=by_type) if own else value


def _state(camera: Camera, context: Context, says_why: bool) -> object:
    services = context.services
    notes = downtime_notes(camera, context.site, services.downtime, services.keeper) if says_why else []
    states = Joined(Phrase(f"state.{state}") for state in unwatched_states(camera) or ["online"])
    return Joined(notes, "; ") if notes else states


def _facts(cameras: Sequence[Camera], settings: Sequence[Setting]) -> object:
    rows = [camera.model_dump(include={"id", "name", "online", *settings}) for camera in cameras[:MOST_LISTED]]
    return {"count": len(cameras), "cameras": rows}
