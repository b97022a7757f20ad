"""An alarm, and all the alarms of a site."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Literal

from knowledge.base.wording import UserError

AlarmStatus = Literal["open", "acknowledged", "false_alarm"]
LIFE_SAFETY = ("fire", "fall", "smoke")
"""The gravest first."""
TRAILING_NUMBER = re.compile(r"\d+$")


def gravity_of(kind: str) -> int:
    """0 for a type that is no matter of life and death."""
    return len(LIFE_SAFETY) - LIFE_SAFETY.index(kind) if kind in LIFE_SAFETY else 0


def gravest_first(types: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(types), key=lambda kind: (-gravity_of(kind), kind)))


def number_in(identifier: str) -> int | None:
    """The number by which operators call a camera or an alarm: 3 for cam-03."""
    digits = TRAILING_NUMBER.search(identifier)
    return int(digits[0]) if digits else None


@dataclass(frozen=True, slots=True)
class Alarm:
    id: str
    camera: str
    types: tuple[str, ...]
    """At least one, the gravest first."""
    at: datetime
    status: AlarmStatus = "open"
    reason: str = ""
    owner: str = ""
    """The name of the person to whom it is assigned."""

    @property
    def is_grave(self) -> bool:
        return self.types[0] in LIFE_SAFETY


def open_and_grave_first(alarms: Iterable[Alarm]) -> list[Alarm]:
    """Otherwise in their order. A flood of lesser alarms must not push a fire off a list."""
    urgent, others = list[Alarm](), list[Alarm]()
    for alarm in alarms:
        (urgent if alarm.status == "open" and alarm.is_grave else others).append(alarm)
    return sorted(urgent, key=lambda alarm: -gravity_of(alarm.types[0])) + others


@dataclass(frozen=True, eq=False)
class Alarms:
    """Iterates newest first. It never changes, so a site hands out the same one until an alarm does."""

    by_id: Mapping[str, Alarm] = field(default_factory=dict)
    since: datetime | None = None
    """Nothing is known of the time before this. None if all that ever went off are here."""
    trouble: UserError | None = None
    """Why some may be missing even after that."""

    def __iter__(self) -> Iterator[Alarm]:
        return iter(self._newest_first)

    def __len__(self) -> int:
        return len(self.by_id)

    def including(self, alarms: Iterable[Alarm]) -> Alarms:
        """With these added, or in place of those with their ids."""
        changed = {alarm.id: alarm for alarm in alarms if self.by_id.get(alarm.id) != alarm}
        return replace(self, by_id={**self.by_id, **changed}) if changed else self

    def between(self, start: datetime | None, end: datetime | None) -> list[Alarm]:
        """Newest first, with the start and without the end."""
        return self._newest_first[self._first_before(end) : self._first_before(start)]

    def _first_before(self, moment: datetime | None) -> int | None:
        return bisect_left(self._newest_first, True, key=lambda alarm: alarm.at < moment) if moment else None

    def news_since(self, before: Alarms, recent_from: datetime) -> list[Alarm]:
        """Those to announce, the gravest first: new open ones, and any that has become graver."""

        def is_news(alarm: Alarm) -> bool:
            if known := before.by_id.get(alarm.id):
                return gravity_of(alarm.types[0]) > gravity_of(known.types[0])
            return alarm.status == "open" and (alarm.is_grave or alarm.at >= recent_from)

        return open_and_grave_first(a for a in self if before.by_id.get(a.id) is not a and is_news(a))

    def numbered(self, number: float) -> tuple[str, ...]:
        digits = f"{number:.15g}"
        return tuple(name for name in self.by_id if name.endswith(digits) and number_in(name) == number)

    @cached_property
    def open(self) -> list[Alarm]:
        return [alarm for alarm in self if alarm.status == "open"]

    @cached_property
    def _newest_first(self) -> list[Alarm]:
        return sorted(self.by_id.values(), key=attrgetter("at"))[::-1]
