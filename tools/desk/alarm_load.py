"""Floods, chatter and stale alarms, by the figures that are usual in alarm management (ISA-18.2)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from tools.sites.alarms import Alarm

FLOOD_WINDOW = timedelta(minutes=10)
FLOOD_STARTS_ABOVE = 10
FLOOD_ENDS_BELOW = 5
CHATTER_WINDOW = timedelta(minutes=5)
CHATTER_ABOVE = 5
STALE_AFTER = timedelta(hours=24)


@dataclass(frozen=True)
class Burst:
    start: datetime
    """Of its first alarm."""
    end: datetime
    """When the rate falls back unless more arrive, so one that still lasts ends in the future."""
    count: int


@dataclass(frozen=True)
class Chatter(Burst):
    camera: str
    type: str


def floods(alarms: Iterable[Alarm]) -> list[Burst]:
    """Oldest first. One starts above 10 alarms in ten minutes, and ends below 5."""
    return list(_bursts([alarm.at for alarm in alarms], FLOOD_WINDOW, FLOOD_STARTS_ABOVE, FLOOD_ENDS_BELOW))


def chatter(alarms: Iterable[Alarm]) -> list[Chatter]:
    """Oldest first: each time that one camera raised one type more than 5 times in five minutes."""
    times: dict[tuple[str, str], list[datetime]] = defaultdict(list)
    for alarm in alarms:
        times[alarm.camera, alarm.types[0]].append(alarm.at)
    found = [
        Chatter(burst.start, burst.end, burst.count, camera, kind)
        for (camera, kind), moments in times.items()
        for burst in _bursts(moments, CHATTER_WINDOW, CHATTER_ABOVE, CHATTER_ABOVE)
    ]
    return sorted(found, key=lambda burst: burst.start)


def is_stale(alarm: Alarm, now: datetime) -> bool:
    return alarm.status == "open" and now - alarm.at >= STALE_AFTER


def _bursts(moments: list[datetime], window: timedelta, starts_above: int, ends_below: int) -> Iterator[Burst]:
    times, first, uncounted = sorted(moments), None, 0
    for place, (time, following) in enumerate(pairwise([*times, None])):
        assert time
        if first is None and place >= starts_above and time - times[place - starts_above] < window:
            first = max(uncounted, place - starts_above)
        if first is not None:
            end = times[place - ends_below + 1] + window
            if following is None or following > end:
                yield Burst(times[first], end, place - first + 1)
                first, uncounted = None, place + 1
