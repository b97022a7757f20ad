"""What is owed to one site, and what follows from seeing its values. Nothing here reads or writes anything.

Times are steady ones. Entries are kept by `Change.setting`, so the work is linear in their number.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from tools.audit import Outcome, Record
from tools.promises.coming import Coming
from tools.promises.reports import Occasion
from tools.risk import weakens
from tools.sites.site import Change, Snapshot, Timer, Value

RETRY_PAUSES_S = (2, 3, 5, 10, 15)


def next_try(tries: int, now: datetime) -> dict[str, object]:
    pause = RETRY_PAUSES_S[min(tries, len(RETRY_PAUSES_S) - 1)]
    return {"tries": tries + 1, "next_try": now + timedelta(seconds=pause)}


def on_top_of(change: Change, timer: Timer | None) -> Change:
    """With the value to which it goes back. `timer` is that of the temporary value which it replaces."""
    if not change.for_minutes or change.back_to is not None:
        return change.model_copy(update={"replaces": timer})
    # One temporary change on top of another goes back to what was there before both,
    # unless that would turn "off for a while" into off for good.
    back_to = timer.back_to if timer else change.before
    if back_to == change.after and weakens(change):
        back_to = change.before
    is_lasting = back_to == change.after and not change.starts_at
    end = {"for_minutes": None, "until": None} if is_lasting else {"back_to": back_to}
    return change.model_copy(update={"replaces": timer, **end})


class Revert(BaseModel, frozen=True):
    change: Change
    """The temporary change: while the site shows its `after`, `back_to` is owed."""
    due: datetime
    approval: Record
    """Without its outcomes."""
    tries: int = 0
    next_try: datetime | None = None
    failure: Outcome | None = None
    """Why it is overdue. The operator has been told."""

    @property
    def back(self) -> Change:
        return self.change.lasting(before=self.change.after, after=self.change.back_to)

    @property
    def authority(self) -> Record:
        return self.approval.model_copy(update={"is_revert": True})

    def with_values(self, **values: Value) -> Revert:
        return self.model_copy(update={"change": self.change.model_copy(update=values)})

    def tried_at(self, now: datetime) -> Revert:
        return self.model_copy(update=next_try(self.tries, now))

    def is_overtaken_on(self, site: Snapshot) -> bool:
        """A camera that is missing may only be hidden for now, so its value is still owed."""
        return self.change.target in site.by_id and not (site.shows(self.change) or site.shows(self.back))

    def rebased_on(self, site: Snapshot) -> Revert:
        """Each detection type is a promise of its own: someone adding one does not keep fire detection off."""
        made, back_to = self.change.after, self.change.back_to
        present = site.present(self.change) if self.is_overtaken_on(site) else None
        if not (isinstance(made, list) and isinstance(back_to, list) and isinstance(present, list)):
            return self
        owed = (set(present) | (set(back_to) - set(made))) - (set(made) - set(back_to))
        return self.with_values(after=present, back_to=sorted(owed))


class Watch(BaseModel, frozen=True):
    """A value that was sent and has not been seen. Whatever the site answered, it may still arrive."""

    change: Change
    approval: Record
    until: datetime
    revert_due: datetime | None = None
    writes: int = 1
    """How many are on their way."""
    is_reported: bool = False
    is_superseded: bool = False
    """A later change has taken effect, so this one is no longer wanted."""
    last_seen: Value = None


class Arrival(NamedTuple):
    watch: Watch
    change: Change
    occasion: Occasion
    revert: Revert | None
    """What is owed now."""


class Book(BaseModel):
    site_name: str = ""
    reverts: dict[str, tuple[Revert, ...]] = {}
    """For each setting, in the order in which they must be made."""
    watches: dict[str, tuple[Watch, ...]] = {}
    """For each setting, the oldest first, and one for each value."""
    coming: dict[str, Coming] = {}

    def draft(self) -> Book:
        """A copy to work on, while other threads read this one."""
        return self.model_copy(update={name: dict(getattr(self, name)) for name in ("reverts", "watches", "coming")})

    @property
    def all_watches(self) -> list[Watch]:
        return [watch for watches in self.watches.values() for watch in watches]

    def needs_keeper(self, now: datetime) -> bool:
        """A watch that cannot end, as its site is away, holds Shiftmate no longer than one that can."""
        watched = (w for w in self.all_watches if now < w.until or (w.revert_due and not w.is_reported))
        return bool(self.reverts) or any(w.revert_due or (w.is_superseded and weakens(w.change)) for w in watched)

    def presume_made(self, now: datetime) -> None:
        """A temporary change that was never read back, and whose time is over, is as overdue as one that was."""
        for watch in self.all_watches:
            setting, due = watch.change.setting, watch.revert_due
            if due and due <= now and not watch.is_reported and setting not in self.reverts:
                self.put_reverts(setting, [Revert(change=watch.change, due=due, approval=watch.approval)])

    def expect(self, watch: Watch) -> None:
        setting = watch.change.setting
        present = self.watches.get(setting, ())
        others = [other for other in present if other.change.after != watch.change.after]
        earlier_writes = sum(other.writes for other in present if other not in others)
        self.put_watches(setting, [*others, watch.model_copy(update={"writes": watch.writes + earlier_writes})])

    def see(self, site: Snapshot, now: datetime) -> list[Arrival]:
        """Take note of the watched values that have arrived."""
        arrivals = []
        for setting, watches in list(self.watches.items()):
            change = watches[0].change
            if change.target not in site.by_id:
                continue
            shown = next((watch for watch in watches if site.shows(watch.change)), None)
            if shown and not shown.is_superseded:
                arrivals.append(self._take_effect(shown))
            elif shown and shown.last_seen != shown.change.after:
                arrivals.append(self._set_right(shown, now))
            value = shown.change.after if shown else site.present(change)
            seen = [w if w.last_seen == value else _updated(w, last_seen=value) for w in self.watches.get(setting, ())]
            self.put_watches(setting, [watch for watch in seen if watch.writes or not watch.is_reported])
        return arrivals

    def take_unreported(self) -> list[Watch]:
        """Those of which nothing has been said yet. From now on they count as reported."""
        found = [watch for watch in self.all_watches if not watch.is_reported]
        for setting in {watch.change.setting for watch in found}:
            self.put_watches(setting, [_updated(watch, is_reported=True) for watch in self.watches[setting]])
        return found

    def schedule(self, coming: Coming) -> None:
        """Two schedules for one setting are each approved over the other's value."""
        change = coming.change
        for key, other in self.coming.items():
            if other.change.site_setting == change.site_setting and key != change.setting:
                self.coming[key] = other.model_copy(update={"expected": (*other.expected, change.after)})
                coming = coming.model_copy(update={"expected": (*coming.expected, other.change.after)})
        self.coming[change.setting] = coming

    def move_on(self, coming: Coming, following: Coming | None) -> None:
        self.coming.pop(coming.change.setting, None)
        if following:
            self.coming[following.change.setting] = following

    def note_failure(self, revert: Revert, outcome: Outcome) -> None:
        """If that revert is still the next to be made."""
        for first in self.reverts.get(revert.change.setting, ())[:1]:
            if outcome.status != "applied" and first.change == revert.change:
                self.replace_first(revert.change.setting, first.model_copy(update={"failure": outcome}))

    def forget_watches(self, before: datetime) -> None:
        for setting, watches in list(self.watches.items()):
            self.put_watches(setting, [watch for watch in watches if watch.until > before])

    def put_reverts(self, setting: str, reverts: list[Revert]) -> None:
        self.reverts[setting] = tuple(reverts)
        if not reverts:
            del self.reverts[setting]

    def put_watches(self, setting: str, watches: list[Watch]) -> None:
        self.watches[setting] = tuple(watches)
        if not watches:
            del self.watches[setting]

    def replace_first(self, setting: str, *reverts: Revert) -> None:
        self.put_reverts(setting, [*reverts, *self.reverts[setting][1:]])

    def _take_effect(self, watch: Watch) -> Arrival:
        change, setting = watch.change, watch.change.setting
        watches = list(self.watches[setting])
        place, revert = watches.index(watch), None
        if watch.approval.is_revert:
            if setting in self.reverts and self.reverts[setting][0].change.back_to == change.after:
                self.replace_first(setting)
        else:  # The operator's latest word: whatever was promised or sent before it is spent.
            if watch.revert_due and change.back_to != change.after:
                revert = Revert(change=change, due=watch.revert_due, approval=watch.approval)
            self.put_reverts(setting, [revert] if revert else [])
            watches = [
                _updated(other, is_superseded=True) if number < place or other.approval.is_revert else other
                for number, other in enumerate(watches)
            ]
        has_landed = watch.last_seen != change.after  # Otherwise it was in place, and any write is still on its way.
        watches[place] = _updated(watch, writes=max(0, watch.writes - has_landed), is_superseded=True, is_reported=True)
        self.put_watches(setting, watches)
        occasion: Occasion = "" if watch.approval.is_revert else "late" if watch.is_reported else "reconciled"
        return Arrival(watch, change, occasion, revert)

    def _set_right(self, watch: Watch, now: datetime) -> Arrival:
        """A write that is no longer wanted has landed on a later value."""
        setting = watch.change.setting
        owed = list(self.reverts.get(setting, ()))
        stray = watch.change.lasting(before=watch.last_seen, after=watch.change.after)
        revert = Revert(change=stray.model_copy(update={"back_to": stray.before}), due=now, approval=watch.approval)
        # It cannot be told from someone else's change, so it is never answered by weakening detection at once.
        if not weakens(revert.back):
            owed.insert(0, revert)
        elif owed:
            owed = [owed[-1].with_values(after=stray.after)] if owed[-1].change.back_to != stray.after else []
        elif watch.revert_due:
            owed = [revert.model_copy(update={"due": watch.revert_due})]
        self.put_reverts(setting, owed)
        self.put_watches(
            setting, [_updated(w, writes=w.writes - 1) if w is watch else w for w in self.watches[setting]]
        )
        return Arrival(watch, stray, "stray", owed[-1] if owed else None)


def _updated(watch: Watch, **values: object) -> Watch:
    return watch.model_copy(update=values)
