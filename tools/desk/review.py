"""Gathering what a review tells, from the site's alarms, the audit record and the record of downtime."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from knowledge.base.wording import problem
from tools.context import Context
from tools.desk.adjustments import ADJUSTED, COMPARED, Adjustment, Side
from tools.desk.alarm_load import Burst, Chatter, chatter, floods
from tools.desk.changes import audit_period, site_time, stands_still
from tools.desk.figures import BLIND, Tally, time_covered
from tools.desk.periods import PERIODS, USUAL
from tools.downtime import Span
from tools.sites.alarms import Alarm
from tools.sites.site import Change

LONGEST_PERIOD = timedelta(days=3660)
ADJUSTED_WITHIN = timedelta(days=90)


@dataclass(frozen=True)
class Stretch:
    start: datetime
    end: datetime
    tally: Tally
    blind: dict[str, timedelta]
    """For each camera, how long it was off or offline."""
    muted: dict[str, timedelta]

    @cached_property
    def floods(self) -> list[Burst]:
        return floods(self.tally.alarms)

    @cached_property
    def chatter(self) -> list[Chatter]:
        return chatter(self.tally.alarms)


class Review:
    def __init__(
        self,
        context: Context,
        cameras: Sequence[str] | None,
        types: Sequence[str] | None,
        since: datetime | None,
        until: datetime | None,
    ) -> None:
        site = self.site = context.site
        self._services = context.services
        self.cameras, self.types = cameras and set(cameras), set(types or ())
        if site.alarms.trouble and not site.alarms:
            raise site.alarms.trouble
        self.end = min(until or site.now, site.now)
        if self.end.year < 2000 or (since and self.end - since > LONGEST_PERIOD):
            raise problem("long_period", years=LONGEST_PERIOD.days // 366)
        self.asked_start = since or PERIODS[USUAL](self.end, site.shifts)[0]
        if self.asked_start > self.end or (until and self.asked_start == until):
            raise problem("empty_period")
        self.start = min(self.end, max(self.asked_start, site.alarms.since or self.asked_start))

    @cached_property
    def period(self) -> Stretch:
        return self._stretch(self.start, self.end)

    @cached_property
    def before(self) -> Stretch | None:
        """The same length of time just before, if the records hold all of it."""
        start, known_from = self._earliest, self.site.alarms.since
        return None if known_from and known_from > start else self._stretch(start, self.start)

    @cached_property
    def by_camera(self) -> dict[str, Tally]:
        return self.period.tally.by(lambda alarm: [alarm.camera])

    @cached_property
    def hourly(self) -> list[Counter[tuple[date, int]]]:
        """How many alarms went off on each day and in each hour of the site's clock; and how many false ones."""
        zone, tally = self.site.now.tzinfo, self.period.tally
        return [
            Counter([((at := alarm.at.astimezone(zone)).date(), at.hour) for alarm in alarms])
            for alarms in (tally.alarms, tally.false)
        ]

    @cached_property
    def wolves(self) -> dict[str, Tally]:
        """The cameras that cry wolf, the worst first."""
        found = [(camera, tally) for camera, tally in self.by_camera.items() if tally.cries_wolf]
        return dict(sorted(found, key=lambda pair: -len(pair[1].false)))

    @cached_property
    def adjustments(self) -> dict[str, Adjustment]:
        """The last lasting one of each camera that cries wolf, or was adjusted in the period or the one before."""
        site, services = self.site, self._services
        looked_at = audit_period(self.end - ADJUSTED_WITHIN - COMPARED, self.end, site)
        history: dict[str, list[tuple[datetime, list[Change]]]] = defaultdict(list)
        for record in services.audit.changing(services.site.id, ADJUSTED, *looked_at):
            made: dict[str, list[Change]] = defaultdict(list)
            for change in filter(self._is_adjustment, () if record.is_revert else record.applied):
                made[change.target].append(change)
            for camera, changes in made.items():
                history[camera].append((site_time(record, site), changes))
        return {
            camera: Adjustment(at, changes, earlier[0][0] if earlier else None)
            for camera, ((at, changes), *earlier) in history.items()
            if at >= self.end - ADJUSTED_WITHIN and (camera in self.wolves or at >= self._earliest)
        }

    def sides(self, camera: str) -> tuple[Side, Side]:
        """Before and after its last adjustment, as far as the period's end."""
        at, earlier = self.adjustments[camera].at, self.adjustments[camera].earlier
        start, end = max(filter(None, [at - COMPARED, earlier, self.site.alarms.since])), min(at + COMPARED, self.end)
        alarms, spans = self._around_adjustments
        return Side.of(alarms[camera], spans[camera], start, at), Side.of(alarms[camera], spans[camera], at, end)

    @cached_property
    def _around_adjustments(self) -> tuple[dict[str, list[Alarm]], dict[str, list[Span]]]:
        start = min(adjustment.at for adjustment in self.adjustments.values()) - COMPARED
        alarms, spans = defaultdict(list), defaultdict(list)
        for alarm in self._alarms(start, self.end):
            alarms[alarm.camera].append(alarm)
        for span in self._services.downtime.spans(start, self.end):
            spans[span.camera].append(span)
        return alarms, spans

    @property
    def _earliest(self) -> datetime:
        return self.start - (self.end - self.start)

    def _is_adjustment(self, change: Change) -> bool:
        is_lasting = not (change.for_minutes or change.starts_at)
        is_of_type = not (self.types and change.types and self.types.isdisjoint(change.types))
        return change.field in ADJUSTED and is_lasting and is_of_type and self._covers(change.target)

    def _covers(self, camera: str) -> bool:
        return not self.cameras or camera in self.cameras

    def _alarms(self, start: datetime, end: datetime) -> list[Alarm]:
        found = self.site.alarms.between(start, end if end < self.site.now else None)  # With this very moment.
        if self.cameras or self.types:
            return [a for a in found if self._covers(a.camera) and not (self.types and self.types.isdisjoint(a.types))]
        return found

    def _stretch(self, start: datetime, end: datetime) -> Stretch:
        spans = [
            span
            for span in self._services.downtime.spans(start, end)
            if self._covers(span.camera) and (not (span.type and self.types) or span.type in self.types)
        ]
        return Stretch(
            start,
            end,
            Tally(self._alarms(start, end), self._waits),
            blind=time_covered((span for span in spans if span.state in BLIND), start, end),
            muted=time_covered((span for span in spans if span.state not in BLIND), start, end),
        )

    @cached_property
    def _waits(self) -> dict[str, float]:
        site, services = self.site, self._services
        since, _ = audit_period(self._earliest, None, site)
        pinned = site.now if stands_still(site) else None
        alarms = site.alarms.by_id
        return {
            name: max(0, ((pinned or closed) - alarm.at).total_seconds() / 60)
            for name, closed in services.audit.closings(services.site.id, since).items()
            if (alarm := alarms.get(name)) and alarm.status != "open"
        }
