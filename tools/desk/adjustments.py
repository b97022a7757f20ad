"""Whether a camera has raised fewer false alarms since it was last adjusted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from tools.desk.alarm_load import CHATTER_WINDOW
from tools.desk.figures import BLIND, Tally, time_covered
from tools.downtime import Span
from tools.sites.alarms import Alarm
from tools.sites.site import Change

type Verdict = Literal["helped", "worse", "unclear", "too_soon", "no_past", "unjudged", "too_few"]

ADJUSTED = ("sensitivity", "detection_interval_s", "targets")
DAY = timedelta(days=1)
COMPARED = 14 * DAY
"""At most this long on each side."""
FEWEST_EPISODES = 8
CHANCE = 0.025
"""For each of the two directions, so one in twenty adjustments that did nothing is still said to have."""
MOST_UNJUDGED = 0.2


@dataclass(frozen=True)
class Adjustment:
    at: datetime
    changes: Sequence[Change]
    """To one camera, at one stroke."""
    earlier: datetime | None = None
    """When it had been adjusted before."""


@dataclass(frozen=True)
class Side:
    """The time before an adjustment, or after it."""

    tally: Tally
    watched: timedelta

    @classmethod
    def of(cls, alarms: Iterable[Alarm], spans: Iterable[Span], start: datetime, end: datetime) -> Side:
        """Alarms and spans are one camera's. Switching it off is no cure, so only the time that it watched counts."""
        blind = time_covered((span for span in spans if span.state in BLIND), start, end)
        watched = max(timedelta(), end - start - sum(blind.values(), timedelta()))
        return cls(Tally([alarm for alarm in alarms if start <= alarm.at < end], {}), watched)

    @property
    def episodes(self) -> int:
        """One cloud of steam may raise twenty false alarms, and is still one piece of evidence."""
        times = sorted(alarm.at for alarm in self.tally.false)
        return bool(times) + sum(later - earlier >= CHATTER_WINDOW for earlier, later in pairwise(times))

    @property
    def false_a_day(self) -> float | None:
        return self._a_day(len(self.tally.false))

    @property
    def real_a_day(self) -> float | None:
        return self._a_day(self.tally.closed - len(self.tally.false))

    def _a_day(self, count: int) -> float | None:
        return round(count / (self.watched / DAY), 1) if self.watched >= DAY else None


def verdict(before: Side, after: Side) -> Verdict:
    """Had nothing changed, the episodes would fall on each side in proportion to the time watched."""
    if after.watched < DAY:
        return "too_soon"
    if before.watched < DAY:
        return "no_past"
    if any(side.tally.closed < (1 - MOST_UNJUDGED) * len(side.tally) for side in (before, after)):
        return "unjudged"
    count, share = before.episodes + after.episodes, after.watched / (before.watched + after.watched)
    if count < FEWEST_EPISODES:
        return "too_few"
    has_fallen = len(after.tally.false) / after.watched.total_seconds() < (
        len(before.tally.false) / before.watched.total_seconds()
    )
    if has_fallen:
        return "helped" if _chance_of_at_most(after.episodes, count, share) < CHANCE else "unclear"
    return "worse" if _chance_of_at_most(before.episodes, count, 1 - share) < CHANCE else "unclear"


def _chance_of_at_most(hits: int, tries: int, share: float) -> float:
    """Binomial, by logarithms since thousands of tries would overflow."""

    def log_chance(k: int) -> float:
        ways = math.lgamma(tries + 1) - math.lgamma(k + 1) - math.lgamma(tries - k + 1)
        return ways + k * math.log(share) + (tries - k) * math.log(1 - share)

    return sum(math.exp(log_chance(k)) for k in range(hits + 1))
