"""An alarm, and all the alarms of a site."""

import re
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

    @property
    def is_grave(self) -> bool:
        return self.types[0] in LIFE_SAFETY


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

    def including(self, alarms: Iterable[Alarm]) -> "Alarms":
        """With these added, or in place of those with their ids."""
        changed = {alarm.id: alarm for alarm in alarms if self.by_id.get(alarm.id) != alarm}
        return replace(self, by_id={**self.by_id, **changed}) if changed else self

    def numbered(self, number: float) -> tuple[str, ...]:
        digits = f"{number:.15g}"
        return tuple(name for name in self.by_id if name.endswith(digits) and number_in(name) == number)

    @cached_property
    def open(self) -> list[Alarm]:
        return [alarm for alarm in self if alarm.status == "open"]

    @cached_property
    def _newest_first(self) -> list[Alarm]:
        return sorted(self.by_id.values(), key=attrgetter("at"))[::-1]
