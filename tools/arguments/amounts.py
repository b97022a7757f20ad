"""Numbers and lengths of time, absolute or relative."""

import math
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from tools.arguments.starts import read_daily, start_in
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.words import QUANTITIES, Mention, pattern
from tools.sites.site import MINUTE, RANGES, Setting, minutes_until

VALUE_ROLES = ("to", "by", "", "only")
LONGEST_TEMPORARY_MINUTES = 7 * 24 * 60
How = Literal["to", "up_by", "down_by", "times"]


def adjusted(current: int, amount: float, how: How) -> float:
    return {"to": amount, "up_by": current + amount, "down_by": current - amount, "times": round(current * amount)}[how]


def _read_amount(reading: Reading, field: Setting, kinds: tuple[str, ...]) -> float | None:
    if factors := reading.take("factor"):
        reading.take("number", roles=("times",))
        return float(factors[0].value)
    # Of two amounts, one that is the camera's present value only says so.
    cameras = [target for mention in reading.words.of("camera") for target in mention.value]
    amounts = reading.unused(*kinds)
    if len(cameras) == 1 and len(amounts) > 1:
        present = reading.context.site.value(cameras[0], field)
        reading.used.update([m for m in amounts if m.value == present and m.role in ("", "to")][:1])
    mention = reading.take_best(kinds, VALUE_ROLES) or reading.take_best(["number"], ["for"])
    return float(abs(mention.value) if _is_step_down(mention, reading) else mention.value) if mention else None


def _is_step_down(amount: Mention, reading: Reading) -> bool:
    """ "Minus 7" is a step, but "to minus 7" an impossible value."""
    return amount.value < 0 and amount.role != "to" and reading.words.quote(amount)[0].isalpha()


def _read_interval(reading: Reading) -> float | None:
    return _read_amount(reading, "detection_interval_s", ("duration", "number"))


def _read_level(reading: Reading) -> float | None:
    level = _read_amount(reading, "sensitivity", ("number",))
    if level is None and (bounds := reading.take("bound")):
        return RANGES["sensitivity"][bounds[0].value == "highest"]
    return level


def _read_how(reading: Reading) -> How | None:
    """Follows the amount, whose role in the sentence it looks at."""
    words = reading.words
    if words.of("factor"):
        return "times"
    amount = next((mention for mention in words.of(*QUANTITIES) if mention in reading.used), None)
    if not amount or amount.role == "to":
        return None
    signed = words.text[: amount.start].endswith("+")
    if _is_step_down(amount, reading):
        return "down_by"
    directions = ["up"] if signed else words.clause_of(amount).values("direction")
    if len(directions) > 1 or (not directions and amount.role == "by"):
        raise Question("up_or_down")
    return None if not directions else "up_by" if directions == ["up"] else "down_by"


class End(NamedTuple):
    at: datetime
    mention: Mention


def end_named(minutes: float | None, context: Context, start: datetime | None = None) -> End | None:
    """The time of day in the words that lies this many minutes after the start, or after they were typed."""
    words, origin = context.words, start or context.typed_at
    for clock in (clock for clock in words.of("clock") if minutes and (start or clock.role == "until")):
        at = clock.value.next_after(origin)
        if abs((at - origin) / MINUTE - (minutes or 0)) <= 1:
            if zone := pattern("other_zone").match(words.text, clock.end):
                raise Question("which_zone", zone=zone[0].strip(" ("), now=f"{context.typed_at:%H:%M}")
            return End(at, clock)
    return None


def _read_minutes(reading: Reading, roles: tuple[str, ...]) -> float | None:
    now = reading.context.site.now
    read_daily(reading)
    if (start := start_in(reading.words, now)) and start.end:
        reading.used.add(start.end)
        return float(minutes_until(start.end.value.next_after(start.at), start.at))
    if until := reading.take_best(["clock"], ["until"]):
        return float(minutes_until(until.value.next_after(now), now))
    length = reading.take_best(["duration"], roles)
    return float(length.value / 60) if length else None


def _read_bare_minutes(reading: Reading) -> float | None:
    roles = ("for", *VALUE_ROLES)
    minutes = _read_minutes(reading, roles)
    if minutes is None and (number := reading.take_best(["number"], roles)):
        return float(number.value)
    return minutes


def _read_extra_minutes(reading: Reading) -> int | None:
    minutes = _read_bare_minutes(reading)
    return None if minutes is None else math.ceil(minutes)


def _grounded_extra_minutes(minutes: int, context: Context) -> int:
    if minutes != _read_extra_minutes(Reading(context)):
        raise Question("how_much_longer")
    return minutes


def _read_moving(reading: Reading) -> str | None:
    if any(mention.role in ("to", "until") for mention in reading.words.of("clock", *QUANTITIES)):
        return "to"
    return "down_by" if reading.words.values("direction") == ["down"] else None


def _read_lasting(reading: Reading) -> int | None:
    """Beside another amount, a bare length of time may as well be a second request."""
    has_amount = any(mention.kind in QUANTITIES for mention in reading.used)
    minutes = _read_minutes(reading, ("for", "only") if has_amount else ("for", "only", ""))
    return None if minutes is None else math.ceil(minutes)


def _read_limit(reading: Reading, strict: str, inclusive: str, step: int) -> int | None:
    mention = reading.take_best(QUANTITIES, (strict, inclusive))
    return int(mention.value) + step * (mention.role == strict) if mention else None


# The limits of these are checked on the resulting value, which may be relative to the present one.
Seconds = Annotated[float, Slot(_read_interval, lambda _: Question("how_often"))]
Level = Annotated[float, Slot(_read_level, lambda _: Question("which_level"))]
Minutes = Annotated[float, Slot(_read_bare_minutes, lambda _: Question("how_long"))]
ExtraMinutes = Annotated[
    int,
    Field(ge=1, le=LONGEST_TEMPORARY_MINUTES),
    Slot(_read_extra_minutes, lambda _: Question("how_much_longer"), ground=_grounded_extra_minutes),
]
Moving = Annotated[Literal["up_by", "down_by", "to"], Slot(_read_moving, is_insisted_on=True)]
Adjustment = Annotated[How, Slot(_read_how)]
Lasting = Annotated[int | None, Field(ge=1, le=LONGEST_TEMPORARY_MINUTES), Slot(_read_lasting)]
AtLeast = Annotated[int | None, Slot(lambda reading: _read_limit(reading, "above", "at_least", 1))]
AtMost = Annotated[int | None, Slot(lambda reading: _read_limit(reading, "below", "at_most", -1))]
