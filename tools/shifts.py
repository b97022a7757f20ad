"""When shifts change: the one meaning of "this shift", "last shift", "last night" and "the end of the shift"."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel, field_validator

from knowledge.base.wording import problem

FEWEST_SHIFTS, MOST_SHIFTS = 2, 12
DEAD_OF_NIGHT = time(2)
TIME_OF_DAY = re.compile(r"(?P<hour>[01]?[0-9]|2[0-3])(?::?(?P<minute>[0-5][0-9]))?")


def time_of_day(text: str) -> time:
    """Of "16:30", "1630" or "16"."""
    if not (found := TIME_OF_DAY.fullmatch(text)):
        raise problem("time_of_day", text=text)
    return time(int(found["hour"]), int(found["minute"] or 0))


class Shift(NamedTuple):
    start: datetime
    end: datetime


class Shifts(BaseModel, frozen=True):
    """Each runs until the next starts. A moment's own offset is taken for the site's."""

    starts: tuple[time, ...] = (time(6), time(14), time(22))

    @field_validator("starts")
    @classmethod
    def _in_order(cls, starts: Iterable[time]) -> tuple[time, ...]:
        ordered = sorted({time(start.hour, start.minute) for start in starts})
        if not FEWEST_SHIFTS <= len(ordered) <= MOST_SHIFTS:
            raise ValueError(f"there must be {FEWEST_SHIFTS} to {MOST_SHIFTS} different times")
        return tuple(ordered)

    @classmethod
    def parse(cls, text: str) -> Shifts:
        """Of times such as "06:00, 14:00, 22:00" or "7 19"."""
        starts = [time_of_day(word) for word in text.replace(",", " ").split()]
        if not FEWEST_SHIFTS <= len(set(starts)) == len(starts) <= MOST_SHIFTS:
            raise problem("shift_count", fewest=FEWEST_SHIFTS, most=MOST_SHIFTS)
        return cls(starts=tuple(starts))

    def __str__(self) -> str:
        return ", ".join(f"{start:%H:%M}" for start in self.starts)

    def at(self, moment: datetime) -> Shift:
        """The shift that the moment lies in."""
        days = (moment.date() + timedelta(days=offset) for offset in (-1, 0, 1))
        changes = (datetime.combine(day, start, moment.tzinfo) for day in days for start in self.starts)
        return next(Shift(start, end) for start, end in pairwise(changes) if start <= moment < end)

    def before(self, moment: datetime) -> Shift:
        return self.at(self.at(moment).start - timedelta(minutes=1))

    def last_night(self, moment: datetime) -> Shift:
        """The shift that takes in the small hours of the moment's day."""
        return self.at(datetime.combine(moment.date(), DEAD_OF_NIGHT, moment.tzinfo))

    def latest_night(self, moment: datetime) -> Shift:
        """The night shift that is running, or else the last."""
        tonight = self.last_night(moment + timedelta(days=1))
        return tonight if tonight.start <= moment else self.last_night(moment)
