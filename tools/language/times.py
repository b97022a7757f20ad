"""Times of day and periods, by the site's clock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import pairwise

from tools.language.quantities import number_from
from tools.language.words import Mention, Words, compiled, grammar, is_free, pattern
from tools.shifts import Shifts

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
LONGEST_LOOK_BACK = timedelta(days=3650)
AROUND = timedelta(minutes=15)
WEEKDAYS = ("mon월", "tue화", "wed수", "thu목", "fri금", "sat토", "sun일")
SATURDAY = 5


@dataclass(frozen=True)
class Clock:
    since_midnight: timedelta
    is_exact: bool
    """False for "3 o'clock", which may be morning or afternoon."""
    zone: timezone | None = None
    """None is the site's."""

    def on(self, day: datetime) -> list[datetime]:
        moment = (_midnight(day.astimezone(self.zone or day.tzinfo)) + self.since_midnight).astimezone(day.tzinfo)
        return [moment] if self.is_exact else [moment, moment + 12 * HOUR]

    def next_after(self, moment: datetime) -> datetime:
        return min(time for day in (moment, moment + DAY) for time in self.on(day) if time > moment)

    def last_before(self, moment: datetime) -> datetime:
        return max(time for day in (moment - DAY, moment) for time in self.on(day) if time <= moment)


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def find_times(text: str, now: datetime, shifts: Shifts) -> list[Mention]:
    found = [*_dates(text, now), *_weekdays(text, now), *(_in_its_zone(clock, text) for clock in _clocks(text))]
    found += _shift_ends(text, shifts.at(now).end)
    for name, period in _calendar_periods(now, shifts).items():
        found += [
            Mention("period", period, *m.span()) for m in pattern(name).finditer(text) if is_free(*m.span(), found)
        ]
    for expression, (first, last, *from_now) in grammar()["periods"].items():
        origin = now if from_now else _midnight(now)
        for match in compiled(f"<start>(?:{expression})<end>").finditer(text):
            if is_free(*match.span(), found):
                found.append(Mention("period", (origin + first * HOUR, origin + last * HOUR), *match.span()))
    return found


def _shift_ends(text: str, end: datetime) -> Iterator[Mention]:
    clock = Clock(end - _midnight(end), is_exact=True)
    for found in pattern("end_of_shift").finditer(text):
        yield Mention("clock", clock, *found.span(), role="until" if found["rest"] else "")


def _calendar_periods(now: datetime, shifts: Shifts) -> dict[str, tuple[datetime, datetime]]:
    """By the name of their pattern."""
    today = _midnight(now)
    monday, saturday = today - today.weekday() * DAY, today - (today.weekday() - SATURDAY) % 7 * DAY
    return {
        "this_shift": shifts.at(now),
        "last_shift": shifts.before(now),
        "last_night": shifts.last_night(now),
        "night_shift": shifts.latest_night(now),
        "weekend": (saturday, saturday + 2 * DAY),
        "last_week": (monday - 7 * DAY, monday),
        "this_month": (today.replace(day=1), today + DAY),
        "last_month": ((today.replace(day=1) - DAY).replace(day=1), today.replace(day=1)),
    }


def _weekdays(text: str, now: datetime) -> Iterator[Mention]:
    """The latest such day, which is not today if it is called last."""
    for found in compiled("(?P<last><last>)?(?P<day><weekday>)").finditer(text):
        name = found["day"].lower()
        day = next(number for number, names in enumerate(WEEKDAYS) if name.startswith((names[:3], names[3])))
        is_last_week = "주" in (found["last"] or "")
        days_back = now.weekday() - day + 7 if is_last_week else (now.weekday() - day) % 7 or 7 * bool(found["last"])
        start = _midnight(now) - days_back * DAY
        yield Mention("period", (start, start + DAY), *found.span())


def _in_its_zone(clock: Mention, text: str) -> Mention:
    found = pattern("zone").match(text, clock.end)
    if not found:
        return clock
    offset = int(found["offset"] or 0)
    hours = grammar()["zones"][found["name"].lower().replace(" ", "")] + offset
    minutes = int(found["minutes"] or 0) * (-1 if offset < 0 else 1)
    shift = timedelta(hours=hours, minutes=minutes)
    return (
        replace(clock, value=replace(clock.value, zone=timezone(shift)), end=found.end()) if abs(shift) < DAY else clock
    )


def _clocks(text: str) -> Iterator[Mention]:
    for found in pattern("clock").finditer(text):
        if found["named"]:
            yield Mention(
                "clock", Clock(12 * HOUR * (found["named"].lower() in grammar()["clock"]["noon"]), True), *found.span()
            )
            continue
        hour = int(number_from(found["hour"]))
        minute = 30 if found["half"] else int(found["minute"] or found["korean_minute"] or 0)
        half_of_day = (found["before"] or found["after"] or "").lower()
        if hour > 24 or minute > 59:
            continue
        if half_of_day and hour <= 12:
            hour = hour % 12 + 12 * (half_of_day in grammar()["clock"]["afternoon"])
        is_exact = bool(half_of_day) or hour >= 12 or found["hour"].startswith("0")
        yield Mention("clock", Clock(timedelta(hours=hour % 24, minutes=minute), is_exact), *found.span())


def _dates(text: str, now: datetime) -> Iterator[Mention]:
    months = grammar()["patterns"]["month"].split("|")
    for found in pattern("date").finditer(text):
        month = months.index(found["month3"].lower()) + 1 if found["month3"] else int(found["month"] or found["month2"])
        day = int(found["day"] or found["day2"] or found["day3"])
        year = int(found["year"] or now.year - ((month, day) > (now.month, now.day)))
        try:
            start = _midnight(now).replace(year=year, month=month, day=day)
            yield Mention("period", (start, start + DAY), *found.span())
        except ValueError, OverflowError:
            continue


def window_in(words: Words, now: datetime) -> tuple[datetime | None, datetime | None, list[Mention]]:
    """The stretch of the past that the words speak of, and the mentions that say so."""
    periods, clocks = words.of("period"), words.of("clock")
    spans = [
        mention
        for mention in words.of("duration")
        if mention.role in ("recent", "ago")
        or (mention.role in ("later", "for") and words.clause_of(mention).of("noun"))
    ]
    used = [*periods, *clocks, *spans]
    latest = min(now, periods[0].value[1]) if periods else now
    for first, second in pairwise(clocks):
        if re.fullmatch(pattern("range_gap"), words.text[first.end : second.start]):
            start = first.value.last_before(latest)
            return start, second.value.next_after(start), used
    if clocks:
        moment = clocks[0].value.last_before(latest)
        bounds = {"since": (moment, now), "until": (periods[0].value[0] if periods else None, moment)}
        return *bounds.get(clocks[0].role, (moment - AROUND, moment + AROUND)), used
    if spans:
        moment = now - timedelta(seconds=min(abs(spans[0].value), LONGEST_LOOK_BACK.total_seconds()))
        return (moment - AROUND, moment + AROUND, used) if spans[0].role == "ago" else (moment, now, used)
    if periods:
        start, end = min(period.value[0] for period in periods), max(period.value[1] for period in periods)
        inner = max(period.value[0] for period in periods), min(period.value[1] for period in periods)
        start, end = inner if inner[0] < inner[1] else (start, end)  # "Tuesday this week" is one day.
        bounds = {"since": (start, now), "until": (None, start)}
        return *bounds.get(periods[0].role if len(periods) == 1 else "", (start, end)), used
    return None, None, []
