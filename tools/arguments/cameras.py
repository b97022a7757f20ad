"""Which cameras the words mean. A name that is unknown or ambiguous is asked about, and never widens."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.words import Mention, lists_among, pattern
from tools.sites.site import STATES, Camera, Snapshot

ALL = "all"


def which_camera(context: Context, among: Iterable[str] | None = None) -> Question:
    ids = [camera.id for camera in context.site.cameras] if among is None else among
    return Question("which_camera", (context.site.camera_of(target).label for target in ids))


def covered_by(mention: Mention, site: Snapshot) -> list[str]:
    if mention.kind == "area":
        return [camera.id for camera in site.cameras if camera.area in mention.value]
    return list(mention.value)


def _settled(places: Sequence[Mention], context: Context) -> list[str]:
    """The cameras of one list of places, where an area or a fuller name may narrow down the rest."""
    words, site = context.words, context.site
    cameras = [place for place in places if place.kind == "camera"]
    chosen: list[str] = []
    for place in places:
        covered = covered_by(place, site)
        others = [set(covered_by(other, site)) for other in places if other is not place]
        if not place.value:
            raise Question("unknown_camera", which_camera(context).choices, name=words.quote(place))
        if place.kind == "area" and any(set(camera.value) & set(covered) for camera in cameras):
            continue
        if len(place.value) > 1:
            narrowed = [target for target in covered if any(target in other for other in others)] or covered
            if len(narrowed) > 1 and not ((place.plural and not words.has("one")) or words.means_several):
                raise which_camera(context, narrowed)
            covered = narrowed
        chosen += covered
    return chosen


def _places(reading: Reading) -> tuple[list[Mention], list[Mention]]:
    """The places that the request is about, and those that it leaves out."""
    places = reading.unused("camera", "area")
    left_out = [place for place in places if place.role == "except"]
    lists = lists_among(reading.words.text, [place for place in places if place not in left_out])
    # A lone word of a name, away from a full name, belongs to a remark: "they are welding near the rear gate".
    full = [listed for listed in lists if not all(place.partial for place in listed)]
    reading.used.update(place for listed in lists if full and listed not in full for place in listed)
    lists = full or lists
    named = list(lists[0]) if lists else []
    for listed in lists[1:]:
        covered = {target for place in named for target in covered_by(place, reading.context.site)}
        if all(covered & set(covered_by(place, reading.context.site)) for place in listed):
            named += listed
    reading.used.update(named, left_out)
    return named, left_out


def _pointed_at(context: Context) -> list[str]:
    """The cameras of the last turn, if the words point back or the operator was just looking at one."""
    if not (context.words.has("pronoun") or context.focus.was_looking):
        return []
    cameras = context.site.cameras_of(context.focus.ids)
    if len(cameras) == 1:
        return cameras
    return cameras if context.words.has("pronoun") and context.words.means_several else []


def _whole_site(context: Context) -> bool:
    words = context.words
    return (
        words.has("whole_site")
        or (words.has("all") and words.has("except"))
        or (words.has("plural") and bool(words.of("state")))
    )


def _read_targets(reading: Reading) -> list[str] | None:
    context, words = reading.context, reading.words
    named, left_out = _places(reading)
    excluded = set(_settled(left_out, context))
    _check_nothing_else_is_left_out(left_out, context)
    if named:
        chosen = _settled(named, context)
    elif owners := reading.take("alarm"):
        chosen = [context.site.camera_of(target).id for owner in owners for target in owner.value]
    elif _whole_site(context):
        chosen = [camera.id for camera in context.site.cameras]
    else:
        chosen = _pointed_at(context)
    if len(chosen) > 1 and not any(place.kind == "camera" for place in named):
        if words.has("except") and not excluded:
            raise Question("which_left_out", which_camera(context, chosen).choices)
        chosen = _described(chosen, reading)
    return [target for target in dict.fromkeys(chosen) if target not in excluded] or None


def _check_nothing_else_is_left_out(left_out: Sequence[Mention], context: Context) -> None:
    """An exception whose name was not understood would otherwise be changed with the rest."""
    text = context.words.text
    if left_out and (
        pattern("listed_before").search(text[: left_out[0].start])
        or pattern("listed_after").match(text, left_out[-1].end)
    ):
        raise Question("which_left_out", which_camera(context).choices)


def _described(ids: list[str], reading: Reading) -> list[str]:
    """Narrow a group as in "every camera that detects fire", or "the muted cameras"."""
    if not reading.words.has("which"):
        return ids
    types = {mention.value for mention in reading.take("type")}
    states = [STATES[mention.value] for mention in reading.take("state")]
    if not types and not states and not reading.words.of("area", "camera") and not reading.words.has("except"):
        raise which_camera(reading.context)  # They are picked by something that only a model can work out.
    cameras = map(reading.context.site.camera_of, ids)
    return [c.id for c in cameras if (not types or types & set(c.targets)) and all(state(c) for state in states)]


def read_scope(reading: Reading) -> list[str] | None:
    """For reading the site, where naming no camera means all of them."""
    context = reading.context
    named, left_out = _places(reading)
    named += reading.take("camera", "area")
    excluded = set(_settled(left_out, context))
    words = context.words
    # "And the sensitivity?" carries on about a camera, but a question about alarms is never narrowed unasked.
    carries_on = words.points_back or not (words.of("noun", "extreme") or words.has("all", "plural"))
    carries_on = carries_on and not words.has("whole_site", "survey")
    chosen = _settled(named, context) or (_pointed_at(context) if carries_on else [])
    if excluded:
        return [target for target in chosen or [camera.id for camera in context.site.cameras] if target not in excluded]
    return list(dict.fromkeys(chosen)) or None


def _expanded(names: list[str], context: Context) -> list[str]:
    ids, site = [], context.site
    for name in names:
        is_camera = isinstance(site.by_id.get(name), Camera)
        cameras = [name] if is_camera else [camera.id for camera in site.cameras if name in (ALL, camera.area)]
        if not cameras:
            raise Question("unknown_camera", which_camera(context).choices, name=name)
        ids += cameras
    return list(dict.fromkeys(ids))


def _grounded(names: list[str], context: Context) -> list[str]:
    """Whoever proposes a change, it reaches only cameras that the operator named or pointed at."""
    words, site = context.words, context.site
    places = words.of("camera", "area")
    for place in places:
        if not place.value:
            _settled([place], context)
    named = [place for place in places if place.role != "except"]
    excluded = {target for place in places if place.role == "except" for target in covered_by(place, site)}
    allowed = {site.camera_of(target).id for mention in words.of("alarm", "scenario") for target in mention.value}
    doubt = None
    for listed in lists_among(words.text, named):
        try:
            allowed.update(_settled(listed, context))
        except Question as question:
            doubt = question
    if _whole_site(context) and (words.has("others") or not any(not place.partial for place in named)):
        allowed.update(camera.id for camera in site.cameras)
    if not named or words.has("pronoun", "copy"):
        allowed.update(_pointed_at(replace(context, focus=replace(context.focus, was_looking=True))))
    allowed.update(_only_one_described(context) if not named else [])
    # "Dock 1 to 50, and all but Dock 1 to 30" names it for a change of its own.
    excluded -= {target for place in named if place.kind == "camera" for target in place.value} & set(names)
    chosen = [target for target in _expanded(names, context) if target not in excluded]
    if not chosen or not allowed.issuperset(chosen):
        raise doubt or which_camera(context, sorted(allowed) or None)
    return chosen


def _only_one_described(context: Context) -> list[str]:
    """The camera meant by "the offline one", where only one is."""
    fitting = [
        [camera.id for camera in context.site.cameras if STATES[state](camera)]
        for state in context.words.values("state")
    ]
    return [ids[0] for ids in fitting if len(ids) == 1]


def _options(site: Snapshot) -> list[str]:
    return [*(camera.id for camera in site.cameras), *dict.fromkeys(c.area for c in site.cameras if c.area), ALL]


def cameras_of(context: Context, ids: list[str] | None) -> list[Camera]:
    return context.site.cameras if ids is None else [context.site.camera_of(target) for target in ids]


Cameras = Annotated[
    list[str],
    Field(min_length=1),
    Slot(_read_targets, which_camera, _options, _grounded, read_last=True, resolve=_expanded),
]
SomeCameras = Annotated[
    list[str] | None, Slot(_read_targets, None, _options, _grounded, read_last=True, resolve=_expanded)
]
Scope = Annotated[list[str] | None, Slot(read_scope, options=_options, ground=_expanded, resolve=_expanded)]
