"""The periods that can be picked for a review."""

from collections.abc import Callable
from datetime import datetime, timedelta

from tools.shifts import Shifts

DAY = timedelta(days=1)


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _first_of_month(moment: datetime) -> datetime:
    return _midnight(moment).replace(day=1)


PERIODS: dict[str, Callable[[datetime, Shifts], tuple[datetime, datetime | None]]] = {
    "this_shift": lambda now, shifts: (shifts.at(now).start, None),
    "last_shift": lambda now, shifts: shifts.before(now),
    "today": lambda now, _: (_midnight(now), None),
    "yesterday": lambda now, _: (_midnight(now) - DAY, _midnight(now)),
    "week": lambda now, _: (now - 7 * DAY, None),
    "month": lambda now, _: (now - 30 * DAY, None),
    "last_month": lambda now, _: (_first_of_month(_first_of_month(now) - DAY), _first_of_month(now)),
    "year": lambda now, _: (now - 365 * DAY, None),
}
"""Each one's start and end. One without an end runs up to now."""
USUAL = "week"
