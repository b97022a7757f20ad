"""Which alarms are repeats of each other, and which come first."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from tools.sites.alarms import Alarm, gravity_of

SAME_INCIDENT_WITHIN = timedelta(minutes=30)
"""After a longer silence a grave alarm is a new incident, with steps of its own."""


@dataclass(frozen=True)
class Group:
    alarms: tuple[Alarm, ...]
    """Of one camera, with the same types; oldest first."""

    @property
    def first(self) -> Alarm:
        """The steps and the notes are this one's."""
        return self.alarms[0]

    @property
    def latest(self) -> Alarm:
        return self.alarms[-1]

    @property
    def key(self) -> str:
        """It stays the same as repeats arrive."""
        return self.first.id if self.first.is_grave else f"{self.first.camera} {self.first.types}"

    @cached_property
    def open(self) -> tuple[Alarm, ...]:
        return tuple(alarm for alarm in self.alarms if alarm.status == "open")

    @cached_property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(alarm.owner for alarm in self.alarms if alarm.owner))


def grouped(alarms: Iterable[Alarm]) -> list[Group]:
    """The grave first: the gravest, then open before acknowledged, then the newest. The rest, longest waiting first.

    `alarms` are oldest first.
    """
    runs: dict[tuple[str, tuple[str, ...]], list[list[Alarm]]] = defaultdict(list)
    for alarm in alarms:
        alike = runs[alarm.camera, alarm.types]
        if not alike or (alarm.is_grave and alarm.at - alike[-1][-1].at > SAME_INCIDENT_WITHIN):
            alike.append([])
        alike[-1].append(alarm)
    return sorted((Group(tuple(run)) for alike in runs.values() for run in alike), key=_place)


def _place(group: Group) -> tuple[int, int, float]:
    if not group.first.is_grave:
        return 0, 0, group.first.at.timestamp()
    return -gravity_of(group.first.types[0]), not group.open, -group.latest.at.timestamp()
