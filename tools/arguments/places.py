"""Which cameras a call names. A name that is unknown or ambiguous is asked about, and never widens."""

from collections.abc import Iterable, Sequence

from tools.context import Context
from tools.declaration import Question
from tools.language.drafts import BARE, Draft, Term
from tools.language.marks import Mark
from tools.language.names import names_of
from tools.sites.alarms import number_in
from tools.sites.site import STATES

POSITIONS = ("first", "second", "third")
POINTING = ("it", "all", "each", "latest", *POSITIONS)


def which_camera(
    context: Context, among: Iterable[str] | None = None, key: str = "which_camera", name: str = ""
) -> Question:
    ids = [camera.id for camera in context.site.cameras] if among is None else list(among)
    return Question(key, (context.site.camera_of(target).label for target in ids), about="cameras", ids=ids, name=name)


def means_several(draft: Draft) -> bool:
    return bool(draft.words(("each", "all")))


def in_position(draft: Draft, ids: Sequence[str]) -> list[str]:
    """Those of a list that was shown which "the second one" and the like mean."""
    return [target for word, target in zip(POSITIONS, ids, strict=False) if word in draft.terms()]


def pointed_at(draft: Draft, context: Context, ids: Sequence[str]) -> list[str] | None:
    """What "it" means among these. None if they were only listed, and the call does not say which."""
    if picked := in_position(draft, ids):
        return picked
    return list(ids) if len(ids) < 2 or means_several(draft) or not context.focus.was_looking else None


def named_cameras(draft: Draft, context: Context, terms: Sequence[Term], takes_all: bool = False) -> list[str]:
    """With `takes_all`, a name that fits several cameras means them all."""
    if "unknown" in terms:
        raise which_camera(context, key="unknown_place")
    marks = [term for term in terms if isinstance(term, Mark) and term.kind != "quote"]
    groups = [target for mark in marks if mark.kind == "camera" and len(mark.value) > 1 for target in mark.value]
    covered = {mark: _covered_by(mark, context, groups) for mark in marks}
    chosen: list[str] = []
    for mark, ids in covered.items():
        others = [other for other in covered if other != mark and set(covered[other]) & set(ids)]
        if mark.kind == "area" and any(other.kind != "area" for other in others):
            continue  # It only says where the camera is.
        if mark.kind != "area" and len(ids) > 1:
            ids = [target for target in ids if any(target in covered[other] for other in others)] or ids
            offered = [target for target in ids if target in context.focus.ids and context.focus.was_offered]
            ids = offered or ids
            if len(ids) > 1 and not (takes_all or means_several(draft)):
                ids = in_position(draft, ids) or _raise(which_camera(context, ids))
        chosen += ids
    if "it" in terms or (not chosen and set(POSITIONS) & set(terms)):
        chosen += _in_focus(draft, context, takes_all)
    return list(dict.fromkeys(chosen))


def _raise(question: Question) -> list[str]:
    raise question


def _in_focus(draft: Draft, context: Context, takes_all: bool) -> list[str]:
    ids = context.site.cameras_of(context.focus.ids)
    meant = pointed_at(draft, context, ids)
    return meant or (ids if takes_all else _raise(which_camera(context, ids or None)))


def _covered_by(mark: Mark, context: Context, groups: Sequence[str]) -> list[str]:
    site = context.site
    if mark.kind == "area":
        return [camera.id for camera in site.cameras if camera.area in mark.value or camera.id in mark.value]
    if mark.kind == "number":  # The 2 of "dock 2", said by itself; or else the camera's own number.
        picked = names_of(site).picked_by(f"{mark.value:g}", groups or context.at_hand)
        ids = site.cameras_of([picked]) if picked else [c.id for c in site.cameras if number_in(c.id) == mark.value]
    else:
        ids = site.cameras_of(mark.value)
    return ids or _raise(which_camera(context, key="unknown_camera", name=mark.words))


def without_exceptions(ids: Iterable[str], draft: Draft, context: Context, kinds: Sequence[str]) -> list[str]:
    """`kinds` are the marks that stand for cameras in this call."""
    names: list[Term] = [*draft.marks(*kinds, clause="except"), *draft.words(["it"], "except")]
    if "unknown" in draft.terms("except"):
        raise which_camera(context, key="which_left_out")
    excepted = set(named_cameras(draft, context, names, takes_all=True)) - set(_named_outright(draft))
    states = [STATES[state] for state in draft.words(STATES, "except")]
    return [t for t in ids if t not in excepted and not any(state(context.site.camera_of(t)) for state in states)]


def _named_outright(draft: Draft) -> list[str]:
    """In "dock 1, not the other docks", the exception does not take back the name."""
    return [mark.value[0] for mark in draft.marks("camera", clause=BARE) if len(mark.value) == 1]
