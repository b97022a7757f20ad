"""When a change starts, if not now."""

from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from pydantic import Field

from knowledge.base.wording import problem
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.describe import clock_text
from tools.language.times import DAY
from tools.language.words import QUANTITIES, Mention, Words, pattern
from tools.sites.site import MINUTE, Change

FURTHEST_START = timedelta(days=366)
LONGEST_BARE_TIME = 3  # words in a clause that may only say when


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


class Start(NamedTuple):
    at: datetime
    mentions: list[Mention]
    end: Mention | None
    """The time of day at which it is over."""


def start_in(words: Words, now: datetime) -> Start | None:
    clocks = [clock for clock in words.of("clock") if not is_remark(clock, words)]
    clocks = [clock for clock in clocks if not words.text[: clock.start].lower().endswith("since ")]
    first = next((clock for clock in clocks if clock.role != "until"), None)
    delays = [m for m in words.of("duration") if m.role == "later" and not is_remark(m, words)]
    is_tomorrow = bool(pattern("tomorrow").search(words.text))
    if first:
        eve = now.replace(hour=23, minute=59, second=59) if is_tomorrow else now
        at, mention = first.value.next_after(eve), first
    elif delays and not pattern("comes_back").search(words.text):
        at, mention = (now + timedelta(seconds=min(delays[0].value, 1e8))).replace(microsecond=0), delays[0]
    else:
        return None
    days = [m for m in words.of("period") if not (m.value[0] <= at < m.value[1]) and not is_remark(m, words)]
    if days or pattern("further_day").search(words.text):
        return None
    said = [
        cue for cue in words.of("cue") if cue.value == "future" and pattern("later_start").match(words.text, cue.start)
    ]
    return Start(at, [mention, *said], next((clock for clock in clocks if clock is not first), None))


def is_remark(time: Mention, words: Words) -> bool:
    return len(words.clause_of(time).text.split()) > LONGEST_BARE_TIME and not is_in_request(time, words)


def is_in_request(word: Mention, words: Words) -> bool:
    request = words.of("noun", "setting", "switch", "status", "type", "order", *QUANTITIES)
    request += [cue for cue in words.of("cue") if cue.value in ("all", "whole_site")]
    return any(words.in_one_clause(word, m) for m in request if m.value != "equipment" and m is not word)


def _read_start(reading: Reading) -> str | None:
    start = start_in(reading.words, reading.context.site.now)
    reading.used.update(start.mentions if start else ())
    return start.at.isoformat() if start else None


def _grounded_start(starts_at: str, context: Context) -> str | None:
    """A start that nobody gave is taken off. One that only a model can work out is left to the dialog."""
    words = context.words
    if start := start_in(words, context.site.now):
        return start.at.isoformat()
    return starts_at if pattern("later_start").search(words.text) or words.of("clock", "period") else None


def read_daily(reading: Reading) -> bool | None:
    """The "day" of "every day" is then no length."""
    found = pattern("daily").search(reading.words.text)
    return bool(found and reading.take_span(*found.span())) or None


StartsAt = Annotated[
    str | None, Field(max_length=40, description="ISO 8601"), Slot(_read_start, ground=_grounded_start)
]
Daily = Annotated[bool, Slot(read_daily, ground=lambda daily, context: bool(daily and read_daily(Reading(context))))]
