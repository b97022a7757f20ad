"""A setting's new value: absolute, relative to the present one, or copied from another camera."""

import re
from functools import partial
from typing import Annotated, Literal

from tools.arguments.places import named_cameras, which_camera
from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import AMOUNTS, Draft
from tools.language.marks import Mark
from tools.language.quantities import amount_of
from tools.sites.site import RANGES, Camera, Setting

How = Literal["to", "up_by", "down_by", "times"]
WAYS: tuple[How, ...] = ("to", "up_by", "down_by", "times")
FACTORS = {"double": 2, "half": 0.5}


def adjusted(current: int, amount: float, how: How) -> float:
    return {"to": amount, "up_by": current + amount, "down_by": current - amount, "times": round(current * amount)}[how]


def seconds_in(mark: Mark, clause: str, context: Context, usual_unit: int) -> float:
    """A bare number that corrects an amount keeps its unit: "2 hours", and then "no, 3"."""
    if mark.kind == "duration":
        return float(mark.value)
    before = (m for draft in context.last_drafts for m in draft.marks("duration", clause=clause))
    counted = [(m.value, count) for m in before if (count := re.fullmatch(r"([1-9]\d*)\D+", m.words))]
    is_correction = counted and not context.line.of("camera", "area")
    return amount_of(mark) * (counted[0][0] / int(counted[0][1][1]) if is_correction else usual_unit)


def copied_camera(draft: Draft, context: Context) -> Camera | None:
    if not draft.terms("as"):
        return None
    ids = named_cameras(draft, context, draft.terms("as"), takes_all=True)
    if len(ids) != 1:
        raise which_camera(context, ids or None)
    return context.site.camera_of(ids[0])


def _way(draft: Draft) -> How | None:
    return next((how for how in WAYS if draft.terms(how)), None)


def _amount(field: Setting, draft: Draft, context: Context) -> float | None:
    source, how = copied_camera(draft, context), _way(draft)
    amount = _typed_amount(field, how, draft, context) if how else None
    if not source:
        return amount
    present = getattr(source, field)
    return present if how in (None, "to") else amount and how and adjusted(present, amount, how)


def _typed_amount(field: Setting, how: How, draft: Draft, context: Context) -> float | None:
    for word in draft.words(FACTORS, how):
        return FACTORS[word]
    for word in draft.words(("min", "max"), how):
        return RANGES[field][word == "max"]
    for mark in draft.marks(*AMOUNTS, clause=how):
        if mark.kind == "duration" and field == "sensitivity":
            return None
        is_time = field == "detection_interval_s" and how != "times"
        amount = seconds_in(mark, how, context, usual_unit=1) if is_time else amount_of(mark)
        return amount if how == "to" else abs(amount)
    return None


def _how(draft: Draft, context: Context) -> How | None:
    return None if "as" in draft.clauses else _way(draft)


def _slot(field: Setting, question: str) -> Slot:
    return Slot(partial(_amount, field), (), ("as", *WAYS), lambda _: Question(question), "value")


# The limits of these are checked on the resulting value, which may be relative to the present one.
Seconds = Annotated[float, _slot("detection_interval_s", "how_often")]
Level = Annotated[float, _slot("sensitivity", "which_level")]
Adjustment = Annotated[How, Slot(_how)]
Unplaced = Annotated[None, Slot(lambda *_: None, (), ("as", *WAYS, "for", "until"))]
"""An amount whose setting is not known yet. It stays in the conversation, for the call that the answer completes."""
