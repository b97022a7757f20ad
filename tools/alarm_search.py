"""Picking alarms out, and saying exactly what was looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from knowledge.base.wording import Joined, Phrase
from tools.accounting.unused import unheeded
from tools.arguments.cameras import cameras_of
from tools.arguments.moments import moment_of
from tools.context import Context
from tools.describe import time_text, type_name
from tools.sites.alarms import Alarm, AlarmStatus

MOST_NAMED = 2


@dataclass(frozen=True)
class AlarmSearch:
    context: Context
    ids: Sequence[str] | None = None
    cameras: list[str] | None = None
    types: Sequence[str] | None = None
    status: str | None = None
    leaving_out: Sequence[str] | None = None
    """Types and statuses. An alarm that also has another type stays in."""
    since: str | None = None
    until: str | None = None

    def found(self) -> list[Alarm]:
        """Newest first. Where the site's alarms cannot be read at all, the answer is not that there are none."""
        alarms = self.context.site.alarms
        if alarms.trouble and not alarms:
            raise alarms.trouble
        start, end = moment_of(self.since, self.context), moment_of(self.until, self.context)
        ids, cameras = set(self.ids or ()), set(self.cameras or ())
        types, left_out = set(self.types or ()), set(self.leaving_out or ())
        return [
            alarm
            for alarm in alarms.between(start, end)
            if (not ids or alarm.id in ids)
            and (self.cameras is None or alarm.camera in cameras)
            and (not types or not types.isdisjoint(alarm.types))
            and self.status in (None, alarm.status)
            and not (left_out and (alarm.status in left_out or left_out.issuperset(alarm.types)))
        ]

    def described(self) -> Joined:
        site = self.context.site
        parts: list[object] = [_name(self.status) if self.status else None, *map(type_name, self.types or ())]
        if self.ids:
            parts.insert(
                0, Joined(self.ids) if len(self.ids) <= MOST_NAMED else Phrase("alarms.among", count=len(self.ids))
            )
        if self.leaving_out:
            parts.append(Phrase("alarms.leaving_out", names=Joined(map(_name, self.leaving_out), " / ")))
        if self.cameras is not None:
            labels = [camera.label for camera in cameras_of(self.context, self.cameras)]
            parts += labels if len(labels) <= MOST_NAMED else [Phrase("alarms.cameras", count=len(labels))]
        start, end = moment_of(self.since, self.context), moment_of(self.until, self.context) or site.now
        last = time_text(min(end, site.now), site)
        if (known_from := site.alarms.since) and (not start or start < known_from):
            first = time_text(known_from, site)
            parts.append(Phrase("alarms.none_kept" if end <= known_from else "alarms.kept_from", start=first, end=last))
        else:
            parts.append(
                Phrase("alarms.between", start=time_text(start, site), end=last)
                if start
                else Phrase("alarms.up_to", end=last)
            )
        return Joined(parts)

    def unheeded(self) -> Phrase | None:
        window, place = self.since or self.until, self.cameras is not None or self.ids
        kinds = {"type": self.types or self.leaving_out, "camera": place, "area": place, "number": None}
        return unheeded(self.context, period=window, clock=window, duration=window, **kinds)


def _name(kind_or_status: str) -> object:
    return Phrase(f"status.{kind_or_status}") if kind_or_status in get_args(AlarmStatus) else type_name(kind_or_status)
