"""Giving changes a later start, and the limits on it."""

from datetime import datetime, timedelta

from knowledge.base.wording import problem
from tools.context import Context
from tools.declaration import Question
from tools.describe import clock_text
from tools.language.times import DAY
from tools.sites.site import MINUTE, Change

FURTHEST_START = timedelta(days=366)


def scheduled(changes: list[Change], starts_at: str | None, daily: bool, context: Context) -> list[Change]:
    start = start_of(starts_at, daily, context)
    changes = [change.model_copy(update={"starts_at": start, "daily": daily}) for change in changes]
    for change in changes:
        check_length(change)
    return changes


def start_of(starts_at: str | None, daily: bool, context: Context) -> datetime | None:
    """A daily one whose time has passed today starts tomorrow."""
    if not starts_at:
        if daily:
            raise Question("when_start")
        return None
    now, clock = context.site.now, context.services.keeper.clock
    try:
        start = datetime.fromisoformat(starts_at)
        start = start.astimezone(now.tzinfo) if start.tzinfo else start.replace(tzinfo=now.tzinfo)
    except ValueError, OverflowError:
        raise problem("bad_time", text=starts_at) from None
    if daily and start <= now:
        start += ((now - start) // DAY + 1) * DAY
    if start - now > FURTHEST_START:
        raise problem("too_far_ahead")
    # It is a time on the site's clock, which may have gone over to summer time by then.
    if start > now and now.utcoffset() == clock.wall().utcoffset():
        start = clock.local(start.replace(tzinfo=None))
    if start <= now:
        raise problem("time_passed", time=clock_text(start, now))
    return start


def check_length(change: Change) -> None:
    if change.daily and (change.minutes or 0) * MINUTE >= DAY:
        raise problem("daily_too_long")
