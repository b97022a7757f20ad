"""A scheduled change, and what becomes of it when its time comes. Nothing here reads or writes anything.

A start is a time of day, so it goes by the wall clock. Only the pauses between tries are in steady time.
"""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel

from tools.audit import Outcome, Record
from tools.promises.clock import Clock
from tools.risk import weakens
from tools.sites.site import MINUTE, Change, Scenario, Snapshot, Value, minutes_until

WARNING_AHEAD = 5 * MINUTE
LATEST_START = 2 * MINUTE
"""After this, one that weakens detection has missed its time."""
Skip = Literal["missed", "changed", "covered", "gone", "left", "restored"]


class Coming(BaseModel, frozen=True):
    change: Change
    """With its next start."""
    approval: Record
    """Without its outcomes."""
    expected: tuple[Value, ...]
    """The values over which it was approved: those in place then, and those that other schedules bring."""
    first: datetime
    """Its first start, by the PC's clock."""
    minutes: int | None = None
    """Its length as approved, which one night's may differ from when the clocks change."""
    day: int = 0
    lead: timedelta = timedelta()
    """The site's clock less the PC's. Only a practice site has one of its own."""
    is_warned: bool = False
    tries: int = 0
    next_try: datetime | None = None
    failure: Outcome | None = None
    """Why one that weakens nothing has not been made yet. The operator has been told."""

    @classmethod
    def approved(cls, change: Change, approval: Record, values: list[Value], now: datetime, wall: datetime) -> Coming:
        assert change.starts_at
        lead = now - wall if abs(now - wall) > MINUTE else timedelta()
        return cls(
            change=change.model_copy(update={"instead_of": None, "replaces": None}),
            approval=approval.model_copy(update={"outcomes": [], "undoes": None}),
            expected=(change.before, *values, *([] if change.minutes else [change.after])),
            first=change.starts_at - lead,
            minutes=change.minutes,
            lead=lead,
            is_warned=change.starts_at - now <= WARNING_AHEAD,  # The dialog has just said it.
        )

    @property
    def starts_at(self) -> datetime:
        assert self.change.starts_at
        return self.change.starts_at

    @property
    def due(self) -> datetime:
        return self.starts_at - self.lead

    @property
    def may_weaken(self) -> bool:
        if self.change.is_mute or self.change.field == "targets":
            return weakens(self.change)
        return any(weakens(self.change.model_copy(update={"before": value})) for value in self.expected)

    def wants_warning(self, wall: datetime) -> bool:
        return not self.is_warned and timedelta() < self.due - wall <= WARNING_AHEAD and self.may_weaken

    def is_missed(self, wall: datetime) -> bool:
        """One that weakens nothing is made however late, unless it would be over."""
        end = self.change.ends_at
        if end and end - self.lead <= wall:
            return True
        return self.may_weaken and (wall - self.due > LATEST_START or not self.is_warned)

    def as_of(self, site: Snapshot, wall: datetime) -> Change:
        """The change to make now."""
        change, present = self.change, site.present(self.change)
        after, end = change.after, change.ends_at
        if isinstance(after, list) and isinstance(change.before, list) and isinstance(present, list):
            after = sorted((set(present) | (set(after) - set(change.before))) - (set(change.before) - set(after)))
        values = {"before": present, "after": after, "asked_at": site.now}
        made = change.model_copy(update=values | {"starts_at": None, "daily": False, "back_to": None})
        if end and self.lead:
            end = site.now + minutes_until(end - self.lead, wall) * MINUTE
        return made.with_end(end, site.now) if end else made

    def hindrance(self, site: Snapshot, wall: datetime, running: Change | None, end: datetime | None) -> Skip | None:
        """`running` is the temporary change that is in place on its setting, and `end` when that is over."""
        thing = site.by_id.get(self.change.target)
        if not thing or (isinstance(thing, Scenario) and thing.deleted):
            return "gone"
        if self.is_missed(wall):
            return "missed"
        made = self.as_of(site, wall)
        if made.is_mute:
            end = site.mutes_of(site.camera_of(made.target)).get(made.type)
        if end and made.until and end >= made.until and (made.is_mute or made.before == made.after):
            return "covered"
        if made.is_mute or not (self.may_weaken or weakens(made)):
            return None
        if running and made.before != made.after and _is_later(running, self.change):
            return "changed"
        is_as_approved = made.before in self.expected or (running and made.before == made.after)
        return None if is_as_approved and (not running or running.back_to in self.expected) else "changed"

    def next_time(self, clock: Clock) -> Coming | None:
        """Of the days that have passed unseen, only the last is still looked at."""
        if not self.change.daily:
            return None
        day = self.day + 1
        while clock.days_after(self.first, day + 1) <= clock.wall():
            day += 1
        start = clock.days_after(self.first, day)
        starts_at = (start + self.lead).astimezone(self.starts_at.tzinfo) if self.lead else start
        change = self.change.model_copy(update={"starts_at": starts_at})
        if self.minutes:
            # It ends at the usual time of day, unless the clocks' change would make a loss of detection longer.
            usual = self.minutes * MINUTE
            length = clock.days_after(self.first + usual, day) - start
            is_unfit = length <= timedelta() or (length > usual and self.may_weaken)
            change = change.with_end(starts_at + (usual if is_unfit else length), starts_at)
        afresh = {"is_warned": False, "tries": 0, "next_try": None, "failure": None}
        return self.model_copy(update={"change": change, "day": day, **afresh})


def _is_later(one: Change, other: Change) -> bool:
    return bool(one.asked_at and other.asked_at and one.asked_at > other.asked_at)
