"""What can be counted about a stretch of time: alarms, the desk's response to them, and cameras that did not watch."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median

from tools.downtime import Span
from tools.sites.alarms import Alarm

BLIND = ("offline", "paused")
FEWEST_TO_CRY_WOLF = 5
"""False alarms, which must also be at least half of the camera's closed ones."""


@dataclass(frozen=True)
class Tally:
    alarms: Sequence[Alarm]
    waits: Mapping[str, float]
    """How many minutes each alarm stayed open, where it was closed through Shiftmate."""

    def __len__(self) -> int:
        return len(self.alarms)

    @cached_property
    def false(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if alarm.status == "false_alarm"]

    @cached_property
    def closed(self) -> int:
        return len([alarm for alarm in self.alarms if alarm.status != "open"])

    @property
    def false_percent(self) -> int | None:
        """Nobody has judged an open alarm, so it counts neither way."""
        return round(100 * len(self.false) / self.closed) if self.closed else None

    @property
    def cries_wolf(self) -> bool:
        return len(self.false) >= max(FEWEST_TO_CRY_WOLF, self.closed / 2)

    @cached_property
    def timed(self) -> list[float]:
        return sorted([wait for alarm in self.alarms if (wait := self.waits.get(alarm.id)) is not None])

    @property
    def median_minutes(self) -> float | None:
        return round(median(self.timed), 1) if self.timed else None

    @property
    def slow_minutes(self) -> float | None:
        """Nine in ten were closed within this."""
        return round(self.timed[math.ceil(0.9 * len(self.timed)) - 1], 1) if self.timed else None

    def by[K: Hashable](self, keys_of: Callable[[Alarm], Iterable[K]]) -> dict[K, Tally]:
        """The largest first."""
        groups: dict[K, list[Alarm]] = defaultdict(list)
        for alarm in self.alarms:
            for key in keys_of(alarm):
                groups[key].append(alarm)
        return {key: Tally(groups[key], self.waits) for key in sorted(groups, key=lambda key: -len(groups[key]))}


def time_covered(spans: Iterable[Span], start: datetime, end: datetime) -> dict[str, timedelta]:
    """For each camera. One that is both off and offline loses that time once."""
    totals: dict[str, timedelta] = defaultdict(timedelta)
    reached: dict[str, datetime] = {}
    for span in sorted(spans, key=lambda span: span.start):
        counted_from = reached.get(span.camera, start)
        totals[span.camera] += span.length_within(counted_from, end)
        reached[span.camera] = max(counted_from, span.end or end)
    return {camera: total for camera, total in totals.items() if total}
