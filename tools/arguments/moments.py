"""The two ends of a stretch of the past."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from knowledge.base.wording import problem
from tools.context import Context
from tools.declaration import Slot
from tools.language.drafts import Draft
from tools.language.times import clock_of

PAST = ("during", "at", "from", "until")
SHAPE = Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}(:[0-9.]+)?(Z|[+-][0-9]{2}:[0-9]{2})?$")
AROUND = timedelta(minutes=15)
LONGEST_LOOK_BACK = timedelta(days=3650)
Window = tuple[datetime | None, datetime | None]


def window_in(draft: Draft, context: Context) -> Window:
    now = context.site.now
    start, end = _period(draft, "during", "at")
    for mark in draft.marks("duration", clause="during"):
        start = _ago(mark.value, now)
    if moment := _moment(draft, "at", (start, end), now):
        return moment - AROUND, moment + AROUND
    day, start = (start, end), _moment(draft, "from", (start, end), now) or _period(draft, "from")[0] or start
    for mark in draft.marks("clock", "number", "alarm", clause="until") if draft.terms("from") and start else ():
        return start, clock_of(mark).next_after(start or now)
    until = _period(draft, "until")[1 if draft.terms("from") else 0]
    return start, _moment(draft, "until", day, now) or until or end


def _period(draft: Draft, *clauses: str) -> Window:
    periods = [mark.value for clause in clauses for mark in draft.marks("period", clause=clause)]
    if not periods:
        return None, None
    starts, ends = zip(*periods, strict=True)
    # "Tuesday this week" is one day, and "yesterday and today" two.
    return (max(starts), min(ends)) if max(starts) < min(ends) else (min(starts), max(ends))


def _moment(draft: Draft, clause: str, period: Window, now: datetime) -> datetime | None:
    for mark in draft.marks("duration", clause=clause):
        return _ago(mark.value, now)
    for mark in draft.marks("clock", "number", "alarm", clause=clause):
        start, end = _period(draft, clause) if draft.marks("period", clause=clause) else period
        return clock_of(mark).within(start, end) if start and end and end <= now else clock_of(mark).last_before(now)
    return None


def _ago(seconds: float, now: datetime) -> datetime:
    return now - timedelta(seconds=min(abs(seconds), LONGEST_LOOK_BACK.total_seconds()))


def _since(draft: Draft, context: Context) -> str | None:
    start = window_in(draft, context)[0]
    return start.isoformat(timespec="minutes") if start else None


def _until(draft: Draft, context: Context) -> str | None:
    """Up to now is left open, so that what happened within this very minute counts."""
    end = window_in(draft, context)[1]
    return end.isoformat(timespec="minutes") if end and end < context.site.now else None


def moment_of(text: str | None, context: Context) -> datetime | None:
    return moment_in(text, context.site.now) if text else None


def moment_in(text: str, now: datetime) -> datetime:
    """Of ISO 8601. Without an offset it is by the site's clock."""
    try:
        moment = datetime.fromisoformat(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
        return moment.astimezone(UTC).astimezone(now.tzinfo)
    except ValueError, OverflowError:
        raise problem("bad_time", text=text) from None


Since = Annotated[str | None, SHAPE, Slot(_since, clauses=PAST)]
Until = Annotated[str | None, SHAPE, Slot(_until, clauses=PAST)]
