"""Which scenarios a call means: by name, by their camera, or by pointing back."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from tools.arguments.cameras import SCOPE
from tools.arguments.places import POINTING, in_position, means_several, pointed_at
from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import BARE, PLACES, Draft
from tools.sites.site import STATES, Scenario


def _which_scenario(context: Context, among: Iterable[str] | None = None) -> Question:
    ids = None if among is None else set(among)
    scenarios = [scenario for scenario in context.site.live_scenarios if ids is None or scenario.id in ids]
    return Question("which_scenario", [s.label for s in scenarios], ids=[s.id for s in scenarios])


def _named(draft: Draft, clause: str = BARE) -> list[tuple[str, ...]]:
    """For each name, the scenarios that it may mean. Words that name a camera in full mean the camera."""
    names = [mark.value for mark in draft.marks("scenario", clause=clause)]
    places = draft.marks("camera", "area", clause=clause)
    return names or [mark.scenarios for mark in places if mark.scenarios and mark.is_partial]


def _meant(draft: Draft, context: Context) -> list[str] | None:
    live, named = context.site.live_scenarios, _named(draft)
    in_focus = context.in_focus(Scenario) if draft.words(POINTING) and "all" not in draft.terms() else []
    if "unknown" in draft.terms():
        raise _which_scenario(context)
    if named and all(len(ids) == 1 for ids in named):
        return list(dict.fromkeys(ids[0] for ids in named))
    if in_focus and not draft.marks(*PLACES):
        ids = pointed_at(draft, context, in_focus)
        if not ids:
            raise _which_scenario(context, in_focus)
        return ids
    cameras, candidates = SCOPE.bind(draft, context), {target for ids in named for target in ids}
    if not (named or cameras or "all" in draft.terms()):
        return None
    excepted = {target for ids in _named(draft, "except") for target in ids}
    states = {state == "running" for state in draft.words(("running", "paused"))}
    ids = [
        scenario.id
        for scenario in live
        if (scenario.id in candidates if named else not isinstance(cameras, list) or scenario.camera in cameras)
        and scenario.id not in excepted
        and (not states or scenario.enabled in states)
    ]
    ids = in_position(draft, ids) or ids
    if len(ids) > 1 and not means_several(draft):
        raise _which_scenario(context, ids)
    return ids or None


def _scope(draft: Draft, context: Context) -> list[str] | None:
    named = [target for mark in draft.marks("scenario") for target in mark.value]
    return named or (context.in_focus(Scenario) if "it" in draft.terms() else None) or None


Scenarios = Annotated[
    list[str],
    Field(min_length=1),
    Slot(_meant, (*PLACES, *POINTING, *STATES), ("except",), _which_scenario, "scenarios"),
]
ScenarioScope = Annotated[list[str] | None, Slot(_scope, ("scenario", "it"))]
