"""Wording the list of what is running and coming."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from knowledge.base.wording import Joined, Phrase
from tools.describe import change_text, clock_text, length_text, state_text, then_back
from tools.describe_downtime import requests_text, why
from tools.downtime import Downtime
from tools.schedule import Entry
from tools.sites.site import minutes_until


def entry_text(entry: Entry, now: datetime) -> object:
    change = entry.change
    if not entry.is_running or not entry.ends_at:
        return change_text(change, now)
    return Joined(
        [Phrase("change.until", what=state_text(change), time=clock_text(entry.ends_at, now)), then_back(change)]
    )


def asked_text(entry: Entry, downtime: Downtime) -> object:
    """Who asked for it, and with which words."""
    change = entry.change
    if entry.asked:
        return requests_text(change.first_asked or entry.asked, entry.asked if change.first_asked else None)
    mutes = (span for span in downtime.current(change.target) if (span.state, span.type) == ("muted", change.type))
    return next(map(why, mutes), "")


def first_and_more(names: Sequence[object]) -> object:
    return Joined([names[0], Phrase("value.more", count=len(names) - 1) if names[1:] else None], " ")


def entry_time(entry: Entry, now: datetime) -> Phrase:
    """To the minute, for a reply."""
    if entry.failure:
        return Phrase("schedule.overdue")
    # Not from `left`, so that it agrees with the times beside it also where the site's clock stands still.
    minutes = minutes_until(entry.change.starts_at or entry.ends_at or now, now)
    return Phrase("schedule.ends_in" if entry.is_running else "schedule.starts_in", length=length_text(minutes))


def countdown(entry: Entry, left: timedelta) -> Phrase:
    """To the second, for the window."""
    if entry.failure:
        return Phrase("schedule.overdue")
    minutes, seconds = divmod(max(0, round(left.total_seconds())), 60)
    length = Phrase("schedule.to_the_second", minutes=minutes, seconds=f"{seconds:02}") if minutes < 60 else None
    return Phrase(
        "schedule.ends_in" if entry.is_running else "schedule.starts_in", length=length or length_text(minutes)
    )
