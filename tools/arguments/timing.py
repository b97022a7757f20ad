"""When a change starts and ends, and when a reminder is due."""

import math
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from knowledge.base.wording import problem
from tools.arguments.amounts import seconds_in
from tools.arguments.filters import flag
from tools.arguments.moments import SHAPE
from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import AMOUNTS, Draft
from tools.language.marks import Mark
from tools.language.patterns import pattern
from tools.language.times import SMALL_HOURS, clock_of, coming
from tools.sites.site import minutes_until

LONGEST_TEMPORARY_MINUTES = 7 * 24 * 60
FURTHEST_S = 10**9  # Whatever lies further is refused by name, and must not overflow a date first.


def _time_to_come(draft: Draft, clause: str, after: datetime, context: Context) -> datetime | None:
    """None if the clause gives only a day, or only a hint."""
    if "shift_end" in draft.terms(clause):
        return context.site.shifts.at(after).end
    for mark in draft.marks("duration", clause=clause):
        return (after + timedelta(seconds=min(abs(mark.value), FURTHEST_S))).replace(microsecond=0)
    for mark in draft.marks("clock", "number", "alarm", clause=clause):
        _check_zone(mark, context)
        days = draft.marks("period", clause=clause)
        return _on_day(mark, days[0], after, context) if days else clock_of(mark).next_after(after)
    return None


def _on_day(time: Mark, day: Mark, after: datetime, context: Context) -> datetime:
    clock, (start, end) = clock_of(time), coming(day, context.site.now, context.site.shifts)
    moment = max(clock.within(start, end), clock.next_after(after))
    if moment > end + SMALL_HOURS:
        raise problem("time_passed", time=f"{day.words} {time.words}")
    return moment


def _check_zone(time: Mark, context: Context) -> None:
    if time in context.line.marks and (zone := pattern("other_zone").match(context.line.text, time.end)):
        raise Question("which_zone", zone=zone[0].strip(" ("), now=f"{context.typed_at:%H:%M}")


def _start(draft: Draft, context: Context) -> datetime | None:
    start = _time_to_come(draft, "from", context.typed_at, context)
    if draft.terms("from") and not start:
        raise Question("when_start", about="start")
    return start


def _end(draft: Draft, context: Context) -> datetime | None:
    """Where a time of day is named for it."""
    if not draft.terms("until"):
        return None
    end = _time_to_come(draft, "until", _start(draft, context) or context.typed_at, context)
    if not end:
        raise Question("how_long_for", about="length")
    return end


def end_named(minutes: int | None, start: datetime | None, context: Context) -> datetime | None:
    """The time of day in the calls that lies this many minutes after the start, or after they were typed."""
    ends = (end for draft in context.drafts if minutes and (end := _end(draft, context)))
    return next((end for end in ends if minutes_until(end, start or context.typed_at) == minutes), None)


def _minutes(draft: Draft, clause: str, context: Context) -> float | None:
    for mark in draft.marks(*AMOUNTS, clause=clause):
        return seconds_in(mark, clause, context, usual_unit=60) / 60
    return None


def _length(draft: Draft, context: Context) -> float | None:
    if end := _end(draft, context):
        return minutes_until(end, _start(draft, context) or context.typed_at)
    if "unsaid" in draft.terms("for"):
        raise Question("how_long_for")
    return _minutes(draft, "for", context)


def _whole_minutes(draft: Draft, context: Context) -> int | None:
    minutes = _length(draft, context)
    return None if minutes is None else math.ceil(minutes)


def _mute_minutes(draft: Draft, context: Context) -> float | None:
    return 0 if "unmute" in draft.terms() else _length(draft, context)


def _extra_minutes(draft: Draft, context: Context) -> int | None:
    steps = [minutes for way in ("up_by", "down_by", "to") if (minutes := _minutes(draft, way, context))]
    return math.ceil(abs(steps[0])) if steps else _whole_minutes(draft, context)


def _moving(draft: Draft, context: Context) -> str:
    return next((way for way in ("up_by", "down_by") if draft.terms(way)), "to")


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


ENDS = ("for", "until")
WITHIN_LIMIT = Field(ge=1, le=LONGEST_TEMPORARY_MINUTES)
Lasting = Annotated[int | None, WITHIN_LIMIT, Slot(_whole_minutes, clauses=ENDS, about="length")]
Minutes = Annotated[float, Slot(_mute_minutes, ("unmute",), ENDS, lambda _: Question("how_long"), "length")]
ExtraMinutes = Annotated[
    int,
    WITHIN_LIMIT,
    Slot(_extra_minutes, (), ("to", "up_by", "down_by", *ENDS), lambda _: Question("how_much_longer"), "length"),
]
Moving = Annotated[Literal["up_by", "down_by", "to"], Slot(_moving)]
StartsAt = Annotated[str | None, SHAPE, Slot(lambda draft, context: _iso(_start(draft, context)), clauses=("from",))]
Daily = Annotated[bool, flag("daily")]
Due = Annotated[
    str,
    SHAPE,
    Slot(
        lambda draft, context: _iso(_time_to_come(draft, "at", context.typed_at, context)),
        clauses=("at",),
        ask=lambda _: Question("remind_when"),
        about="time",
    ),
]
