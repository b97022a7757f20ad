"""Cameras as an argument: those that are named, narrowed by what they must be like."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from knowledge.base.wording import Joined, Phrase, UserError
from tools.arguments.filters import COMPARISONS, compared_setting, limits_in
from tools.arguments.places import POINTING, means_several, named_cameras, which_camera, without_exceptions
from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import PLACES, TYPES, Draft
from tools.sites.alarms import Alarm
from tools.sites.site import STATES, Camera, Scenario

MOST_NAMED = 3
NARROWING_WORDS = (*STATES, "sensitivity", "interval", "highest", "lowest")
NARROWING_CLAUSES = ("detecting", "lacking", "alarmed", *COMPARISONS)


class ConditionUnmet(UserError):
    """No camera is as the operator supposed, so this one call has nothing to do."""


def _kinds_for_cameras(draft: Draft, context: Context) -> list[str]:
    """An alarm or a scenario stands for its camera, unless the tool takes such things themselves."""
    tool = context.services.tools.get(draft.tool)
    takes = tool.slots.keys() if tool else set[str]()
    own = {*(("alarm", "number") if "alarms" in takes else ()), *(["scenario"] if "scenarios" in takes else [])}
    return [kind for kind in PLACES if kind not in own]


def _named(draft: Draft, context: Context, takes_all: bool) -> list[str]:
    kinds = _kinds_for_cameras(draft, context)
    is_other_thing = ("alarm" not in kinds and context.in_focus(Alarm) and "during" not in draft.clauses) or (
        "scenario" not in kinds and context.in_focus(Scenario)
    )
    words = draft.words(["unknown"] if is_other_thing else ["unknown", *POINTING])
    return named_cameras(draft, context, [*draft.marks(*kinds), *words], takes_all)


def _narrowed(cameras: list[Camera], draft: Draft, context: Context) -> list[Camera]:
    states = [STATES[state] for state in draft.words(STATES)]
    wanted, unwanted = set(draft.words(TYPES, "detecting")), set(draft.words(TYPES, "lacking"))
    setting, (least, most) = compared_setting(draft), limits_in(draft)
    fitting = [
        camera
        for camera in _alarmed(cameras, draft, context)
        if (not states or any(state(camera) for state in states))
        and (not wanted or wanted.intersection(camera.targets))
        and not (unwanted and unwanted.issubset(camera.targets))
        and (least is None or getattr(camera, setting) >= least)
        and (most is None or getattr(camera, setting) <= most)
    ]
    for word in draft.words(("highest", "lowest")) if fitting else ():
        best = (max if word == "highest" else min)(getattr(camera, setting) for camera in fitting)
        fitting = [camera for camera in fitting if getattr(camera, setting) == best]
    return fitting


def _alarmed(cameras: list[Camera], draft: Draft, context: Context) -> list[Camera]:
    if not (types := set(draft.terms("alarmed"))):
        return cameras
    sounding = {alarm.camera for alarm in context.site.alarms.open if "any" in types or types.intersection(alarm.types)}
    return [camera for camera in cameras if camera.id in sounding]


def cameras_meant(draft: Draft, context: Context) -> list[str] | None:
    """For a change, where naming no camera means none."""
    is_narrowed = bool(draft.words([*STATES, "highest", "lowest"]) or draft.clauses.keys() & set(NARROWING_CLAUSES))
    named = _named(draft, context, takes_all=is_narrowed)
    if not named and not (is_narrowed or "all" in draft.terms()):
        return None
    ids = named or [camera.id for camera in context.site.cameras]
    ids = without_exceptions(ids, draft, context, _kinds_for_cameras(draft, context))
    fitting = [camera.id for camera in _narrowed(cameras_of(context, ids), draft, context)]
    if not fitting:
        raise ConditionUnmet(_none_fits(named, context))
    if not named and len(fitting) > 1 and not means_several(draft):
        raise which_camera(context, fitting)
    return fitting


def _none_fits(named: Sequence[str], context: Context) -> Phrase:
    if not named or len(named) > MOST_NAMED:
        return Phrase("reply.none_fits")
    return Phrase("reply.condition_unmet", names=Joined(camera.label for camera in cameras_of(context, named)))


def _scope(draft: Draft, context: Context) -> list[str] | None:
    """For reading the site, where naming no camera means all of them."""
    named, kinds = _named(draft, context, takes_all=True), _kinds_for_cameras(draft, context)
    everywhere = [camera.id for camera in context.site.cameras]
    ids = without_exceptions(named or everywhere, draft, context, kinds)
    ids = [camera.id for camera in _alarmed(cameras_of(context, ids), draft, context)]
    return ids if named or ids != everywhere else None


def _place(draft: Draft, context: Context) -> list[str] | None:
    """Where there is no time for a question."""
    try:
        return named_cameras(draft, context, [*draft.marks("camera", "area"), *draft.words(["it"])], True) or None
    except Question:
        return None


def cameras_of(context: Context, ids: Sequence[str] | None) -> list[Camera]:
    return context.site.cameras if ids is None else [context.site.camera_of(target) for target in ids]


CAMERAS = Slot(
    cameras_meant, (*PLACES, *POINTING, *NARROWING_WORDS), ("except", *NARROWING_CLAUSES), which_camera, "cameras"
)
SCOPE = Slot(_scope, (*PLACES, *POINTING), ("except", "alarmed"), about="cameras")
Cameras = Annotated[list[str], Field(min_length=1), CAMERAS]
SomeCameras = Annotated[list[str] | None, CAMERAS]
Scope = Annotated[list[str] | None, SCOPE]
Place = Annotated[list[str] | None, Slot(_place, (*PLACES, "it"))]
