"""Keeping one site's promises: write, read back, and go on comparing until the site agrees."""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from knowledge.base.wording import Phrase, UserError, language_of, say
from tools.audit import Audit, Outcome, Record, Status
from tools.promises.book import Arrival, Book, Revert, Watch, next_try, on_top_of
from tools.promises.coming import LATEST_START, Coming, Skip
from tools.promises.ledger import Ledger
from tools.promises.reports import Finding, Report, reports_of
from tools.promises.writing import failure, send
from tools.risk import weakens
from tools.sites.site import ALARM_FIELDS, MINUTE, Asked, Change, Site, Snapshot, Timer, setting_of

WATCH_MINUTES = 15
# A watch ends only once the site has been in sight for this long: it may have queued the write while it was away.
SHORTEST_LOOK = MINUTE
LONGEST_BLINK = timedelta(seconds=15)


@dataclass(frozen=True)
class Running:
    """A temporary change that has not ended."""

    change: Change
    left: timedelta
    """Negative once it is due."""
    failure: Outcome | None
    """Why it is overdue, if it is."""
    site: str
    site_name: str
    asked: Asked

    def ends_at(self, now: datetime) -> datetime:
        """By the site's clock, which on a practice site may stand still."""
        promised = self.change.ends_at
        is_as_promised = promised and (now == self.change.asked_at or abs(now + self.left - promised) < MINUTE / 2)
        return promised if promised and is_as_promised else now + self.left


class Keeper:
    """`lock` is held while the site is read and written. What only reads the book does not wait for it."""

    def __init__(self, site_id: str, site: Callable[[], Site], ledger: Ledger, audit: Audit) -> None:
        self.id, self.lock = site_id, threading.RLock()
        self.clock = ledger.clock
        self._site, self._ledger, self._audit = site, ledger, audit
        self._in_sight_since = self._last_seen_at = ledger.now()
        self._unfinished: list[Record] = []

    @property
    def _book(self) -> Book:
        return self._ledger.book(self.id)

    def running(self, site: Snapshot | None = None) -> list[Running]:
        """The soonest first. Given the site, a change of targets takes in what others have changed since."""
        book = self._book
        owed = ([*owed[:-1], owed[-1].rebased_on(site)] if site else owed for owed in book.reverts.values())
        return sorted((self._running(reverts, book) for reverts in owed), key=lambda running: running.left)

    def coming(self) -> list[Coming]:
        """The soonest first."""
        return sorted(self._book.coming.values(), key=lambda coming: coming.due)

    def time_to(self, coming: Coming) -> timedelta:
        return coming.due - self.clock.wall()

    def failures(self) -> list[Outcome]:
        """Of all that is overdue."""
        return [late.failure for lates in (self.running(), self.coming()) for late in lates if late.failure]

    @property
    def site_name(self) -> str:
        return self._book.site_name

    def scheduled_like(self, change: Change) -> Change | None:
        """The change on the list that has its setting and its start. A daily one's start may be on a later day."""
        if not change.daily:
            return found.change if (found := self._book.coming.get(change.setting)) else None
        assert change.starts_at
        time = self.clock.reading(change.starts_at).time()
        alike = (c for c in self._book.coming.values() if c.change.site_setting == change.site_setting)
        return next(
            (c.change for c in alike if c.change.daily and self.clock.reading(c.first + c.lead).time() == time), None
        )

    def back_on_at(self, camera: str, now: datetime) -> datetime | None:
        """When the monitoring of a camera that is off is next to come on."""
        book = self._book
        setting = setting_of(camera, "monitoring")
        times = [c.starts_at for c in book.coming.values() if c.change.site_setting == setting and c.change.after]
        if (owed := book.reverts.get(setting)) and owed[-1].change.back_to:
            times.append(self._running(owed, book).ends_at(now))
        return min(times, default=None)

    def running_on(self, change: Change) -> Running | None:
        """The temporary change whose value this one would replace."""
        book = self._book
        owed = book.reverts.get(change.site_setting)
        return self._running(owed, book) if owed and owed[0].change.after == change.before else None

    def first_asked(self, change: Change) -> Asked | None:
        """The request that began the running or scheduled change whose end this one moves."""
        if change.instead_of and (coming := self._book.coming.get(change.instead_of.setting)):
            is_alike = change.is_mute or change.after == coming.change.after
            return (coming.change.first_asked or coming.approval.asked) if is_alike else None
        running = self.running_on(change) if change.was_until else None
        return (running.change.first_asked or running.asked) if running else None

    def _running(self, owed: Sequence[Revert], book: Book) -> Running:
        last, now = owed[-1], self._ledger.now()
        return Running(last.change, last.due - now, owed[0].failure, self.id, book.site_name, last.approval.asked)

    def timer_on(self, change: Change) -> Timer | None:
        """That of the temporary value which this change would replace."""
        owed = self._book.reverts.get(change.site_setting)
        if not owed or owed[0].change.after != change.before:
            return None
        return Timer(back_to=owed[-1].change.back_to, due=owed[-1].due)

    def has_timer(self, target: str) -> bool:
        return any(owed[0].change.target == target for owed in self._book.reverts.values())

    def time_left(self, timer: Timer) -> timedelta:
        return timer.due - self._ledger.now()

    def is_unsettled(self, change: Change) -> bool:
        """Whether asking for the value that is in place still changes what will happen."""
        book, setting = self._book, change.site_setting
        if change.starts_at:
            others = any(coming.change.site_setting == setting for coming in book.coming.values())
            return change.daily or others or bool(self.timer_on(change))
        is_tried = any(coming.failure and coming.change.site_setting == setting for coming in book.coming.values())
        return is_tried or setting in book.reverts or any(not w.is_superseded for w in book.watches.get(setting, ()))

    def awaited(self) -> set[tuple[str, str]]:
        """The proposal and setting of each change that is wanted and has not been seen."""
        wanted = (w for w in self._book.all_watches if not w.is_superseded and not w.approval.is_revert)
        return {(watch.approval.proposal, watch.change.setting) for watch in wanted}

    def send(self, approval: Record, send: Callable[[Change], Outcome]) -> Report:
        """A call of an imported tool, which reads itself back and promises nothing further."""
        self._audit.append(approval)
        record = approval.finished([send(approval.outcomes[0].change)], self._ledger.clock.wall())
        return Report(record=record, is_recorded=self._ledger.commit(records=[record]))

    def carry_out(self, approval: Record, site: Snapshot) -> Report:
        """`site` has just been read, and has passed `catch_up`."""
        changes = [outcome.change for outcome in approval.outcomes]
        # Nothing is changed that cannot be recorded, except to bring detection back.
        is_urgent = not any(not c.cancels and (c.for_minutes or c.starts_at or weakens(c)) for c in changes)
        with self.lock:
            if is_urgent:
                self._ledger.make_room()
            else:
                self._ledger.record_pending()
                self._audit.append(approval)
            book, at_once = self._book.draft(), [change for change in changes if not change.starts_at]
            self._clear_way(book, changes)
            watches = [self._watch(change, approval, site) for change in at_once]
            outcomes, others = self._attempt(book, watches, site, [approval], must_save=not is_urgent)
            # Only now, so that a kill leaves nothing on the list of which the operator was not told.
            outcomes += [self._list(book, change, approval, site) for change in changes if change.starts_at]
            record = approval.finished(outcomes, self._ledger.clock.wall())
            return Report(record=record, is_recorded=self._commit(book, others, [record]))

    def catch_up(self, site: Snapshot) -> None:
        """Report what has arrived, and what was caught in flight."""
        with self.lock:
            book = self._book.draft()
            findings = [self._caught(o.change, r, site) for r in self._unfinished for o in r.outcomes]
            findings += map(self._finding, self._see(book, site))
            # A revert that was caught in flight is simply tried again.
            in_flight = [watch for watch in book.take_unreported() if not watch.approval.is_revert]
            findings += [self._caught(watch.change, watch.approval, site) for watch in in_flight]
            self._unfinished = []
            if findings or book != self._book:
                self._commit(book, findings)

    def recall_unfinished(self) -> None:
        """Approvals that have no outcome on record and that the book does not know of. They promise nothing."""
        with self.lock, suppress(UserError):  # Promises do not wait for an audit record that cannot be read.
            known = [*(watch.approval for watch in self._book.all_watches), *self._ledger.contents.unrecorded]
            proposals = {record.proposal for record in known}
            self._unfinished = [record for record in self._audit.unsettled(self.id) if record.proposal not in proposals]

    def keep(self, early: bool = False) -> None:
        """One round: after a fresh read, put back what is due, or everything, and start what is due."""
        with self.lock:
            self._warn()
            self._end_what_is_due(early)
            self._start_what_is_due()

    def drop_schedule(self) -> None:
        """Of a site that Shiftmate has left."""
        with self.lock:
            book = self._book.draft()
            findings, book.coming = [skipped(coming, "left") for coming in book.coming.values()], {}
            self._commit(book, findings)

    def give_up(self, who: str, role: str) -> None:
        """On those that are overdue, at the operator's word."""
        with self.lock:
            book, findings = self._book.draft(), []
            for revert in (owed[0] for owed in self._book.reverts.values() if owed[0].failure):
                book.put_reverts(revert.change.setting, [])
                book.put_watches(revert.change.setting, [])
                approval = revert.authority.model_copy(update={"who": who, "role": role})
                findings.append(Finding(approval, Outcome(change=revert.back, status="abandoned")))
            for coming in (coming for coming in self.coming() if coming.failure):
                book.move_on(coming, coming.next_time(self.clock))
                approval = coming.approval.model_copy(update={"who": who, "role": role})
                findings.append(Finding(approval, Outcome(change=coming.change, status="abandoned"), "started"))
            self._commit(book, findings)

    def _end_what_is_due(self, early: bool) -> None:
        if not (self._book.watches or self._unfinished or self._due(self._book, early)):
            return
        try:
            site = self._read()
        except Exception as error:  # Whatever is due stays due.
            self._report_overdue(early, error)
            return
        self.catch_up(site)
        if due := self._due(self._book, early):
            self._ledger.make_room()
            self._put_back(due, site)

    def _start_what_is_due(self) -> None:
        if not (starting := self._starting()):
            return
        try:
            site = self._read()
        except Exception as error:  # Whatever is due stays due, until it has missed its time.
            self._report_unstarted(error)
            return
        self.catch_up(site)
        self._start(starting, site)

    def _due(self, book: Book, early: bool) -> list[Revert]:
        now, firsts = self._ledger.now(), (owed[0] for owed in book.reverts.values())
        return [revert for revert in firsts if early or (revert.next_try or revert.due) <= now]

    def _read(self) -> Snapshot:
        changes = [*(w.change for w in self._book.all_watches), *(running.change for running in self.running())]
        changes += [outcome.change for record in self._unfinished for outcome in record.outcomes]
        return self._site().snapshot(with_alarms=any(change.field in ALARM_FIELDS for change in changes))

    def _see(self, book: Book, site: Snapshot) -> list[Arrival]:
        now = self._ledger.now()
        if now - self._last_seen_at > LONGEST_BLINK:
            self._in_sight_since = now
        self._last_seen_at = now
        arrivals = book.see(site, now)
        if now - self._in_sight_since >= SHORTEST_LOOK:
            book.forget_watches(now)
        return arrivals

    def _watch(self, change: Change, approval: Record, site: Snapshot) -> Watch:
        now = self._ledger.now()
        length = change.until - site.now if change.until else (change.for_minutes or 0) * MINUTE
        is_in_place = site.shows(change)
        return Watch(
            change=change,
            approval=approval.model_copy(update={"outcomes": []}),
            until=now + WATCH_MINUTES * MINUTE,
            revert_due=now + length if change.for_minutes else None,
            writes=0 if is_in_place else 1,
            last_seen=change.after if is_in_place else change.before,
        )

    def _attempt(
        self, book: Book, watches: list[Watch], site: Snapshot, approvals: list[Record], must_save: bool = False
    ) -> tuple[list[Outcome], list[Finding]]:
        """The outcome of each, and whatever else was seen to arrive. The caller commits the book."""
        book.site_name = site.name
        for watch in watches:
            book.expect(watch)
        # Stored before the write, so that no crash can turn a temporary change into a lasting one.
        self._ledger.commit({self.id: book.draft()}, approvals, must_save=must_save)
        if not watches:
            return [], []
        sent = send([watch.change for watch in watches if watch.writes], self._site())
        try:
            site = sent.read_back(self._read, self._ledger.clock)
        except Exception as error:  # Whatever went wrong, the writes above must be reported.
            return [failure(watch.change, watch.approval, "unverified", error) for watch in watches], []
        others = [self._finding(arrival) for arrival in self._see(book, site) if arrival.watch.is_reported]
        book.take_unreported()
        return [sent.outcome(watch.change, watch.approval, site) for watch in watches], others

    def _put_back(self, due: list[Revert], site: Snapshot) -> None:
        book, findings, standing = self._book.draft(), [], []
        for revert in (revert.rebased_on(site) for revert in due):
            if revert.is_overtaken_on(site):
                book.replace_first(revert.change.setting)
                findings.append(Finding(revert.authority, Outcome(change=revert.back, status="overtaken")))
            else:
                book.replace_first(revert.change.setting, revert.tried_at(self._ledger.now()))
                standing.append(revert)
        # Each try starts further on, so that a few which time out cannot hold up the rest for ever.
        start = sum(revert.tries for revert in standing[:1]) % max(1, len(standing))
        standing = standing[start:] + standing[:start]
        watches = [self._watch(revert.back, revert.authority, site) for revert in standing]
        begun = [Finding(revert.authority, Outcome(change=revert.back)) for revert in standing if not revert.tries]
        approvals = [report.record.model_copy(update={"event": "approved"}) for report in self._reports(begun)]
        if findings:
            self._commit(book.draft(), findings)
        outcomes, findings = self._attempt(book, watches, site, approvals)
        for revert, outcome in zip(standing, outcomes, strict=True):
            if outcome.status == "applied" or not revert.failure:
                findings.append(Finding(revert.authority, outcome))
            book.note_failure(revert, outcome)
        self._commit(book, findings)

    def _report_overdue(self, early: bool, error: Exception) -> None:
        book, findings = self._book.draft(), []
        book.presume_made(self._ledger.now())
        for revert in (revert for revert in self._due(book, early) if not revert.failure):
            findings.append(Finding(revert.authority, failure(revert.back, revert.approval, "overdue", error)))
            book.replace_first(revert.change.setting, revert.model_copy(update={"next_try": self._ledger.now()}))
            book.note_failure(revert, findings[-1].outcome)
        if findings:
            self._commit(book, findings)

    def _clear_way(self, book: Book, changes: Sequence[Change]) -> None:
        """Take off what is cancelled, and stop trying to start what the operator now decides otherwise."""
        settings, cancelled = {c.setting for c in changes}, {c.setting for c in changes if c.cancels}
        for coming in self.coming():
            if coming.change.setting in cancelled:
                book.move_on(coming, None)
            elif (coming.tries or coming.failure) and coming.change.site_setting in settings:
                book.move_on(coming, coming.next_time(self.clock))

    def _list(self, book: Book, change: Change, approval: Record, site: Snapshot) -> Outcome:
        if change.cancels:
            return Outcome(change=change, status="cancelled")
        replaced = book.coming.pop(change.instead_of.setting, None) if change.instead_of else None
        owed = book.reverts.get(change.site_setting)
        values = [owed[-1].change.back_to if owed else site.present(change), *(replaced.expected if replaced else ())]
        book.schedule(Coming.approved(change, approval, values, site.now, self.clock.wall()))
        return Outcome(change=change, status="scheduled")

    def _warn(self) -> None:
        wall = self.clock.wall()
        if soon := [coming for coming in self.coming() if coming.wants_warning(wall)]:
            book = self._book.draft()
            book.coming |= {coming.change.setting: coming.model_copy(update={"is_warned": True}) for coming in soon}
            self._commit(
                book, [Finding(c.approval, Outcome(change=c.change, status="scheduled"), "soon") for c in soon]
            )

    def _starting(self) -> list[Coming]:
        """For each setting the earliest that is due, unless that keeps failing and a later one is due too."""
        wall, now, book = self.clock.wall(), self._ledger.now(), self._book
        due: dict[str, Coming] = {}
        for coming in sorted(book.coming.values(), key=lambda coming: (bool(coming.failure), coming.due)):
            owed = book.reverts.get(coming.change.site_setting)
            # A temporary change that ends just as this one starts goes first.
            must_wait = owed and owed[-1].due - now < LONGEST_BLINK and wall - coming.due < LATEST_START / 2
            if coming.due <= wall and (coming.next_try or now) <= now and not must_wait:
                due.setdefault(coming.change.site_setting, coming)
        return list(due.values())

    def _start(self, starting: list[Coming], site: Snapshot) -> None:
        book, wall, findings, going = self._book.draft(), self.clock.wall(), [], []
        for coming in starting:
            made = coming.as_of(site, wall) if coming.change.target in site.by_id else coming.change
            running = self.running_on(made)
            end = running.ends_at(site.now) if running else None
            if coming.tries and made.before == made.after:  # An earlier try has arrived, and has been reported.
                book.move_on(coming, coming.next_time(self.clock))
            elif skip := coming.hindrance(site, wall, running.change if running else None, end):
                book.move_on(coming, coming.next_time(self.clock))
                findings.append(skipped(coming, skip))
            else:
                made = made.model_copy(update={"was_until": end if made.before == made.after else None})
                going.append((coming, on_top_of(made, self.timer_on(made))))
        if findings or not going:
            self._commit(book.draft(), findings)
        if going:
            self._make(book, going, site)

    def _make(self, book: Book, going: list[tuple[Coming, Change]], site: Snapshot) -> None:
        """One that may weaken detection is tried once. The others are tried until they hold."""
        self._clear_way(book, [made for coming, made in going if not (coming.tries or coming.failure)])
        for coming, _ in going:
            again = coming.model_copy(update=next_try(coming.tries, self._ledger.now()))
            book.move_on(coming, coming.next_time(self.clock) if coming.may_weaken else again)
        begun = [Finding(coming.approval, Outcome(change=made)) for coming, made in going if not coming.tries]
        approvals = [report.record.model_copy(update={"event": "approved"}) for report in self._reports(begun)]
        watches = [self._watch(made, coming.approval, site) for coming, made in going]
        self._ledger.make_room()
        must_save = any(coming.may_weaken for coming, _ in going)
        outcomes, findings = self._attempt(book, watches, site, approvals, must_save)
        for (coming, _), outcome in zip(going, outcomes, strict=True):
            if outcome.status == "applied" or not coming.failure:
                findings.append(
                    Finding(coming.approval, outcome, "started" if coming.may_weaken or outcome.is_made else "retried")
                )
            if not coming.may_weaken:
                failed = book.coming[coming.change.setting].model_copy(update={"failure": outcome})
                book.move_on(coming, coming.next_time(self.clock) if outcome.is_made else failed)
        self._commit(book, findings)

    def _report_unstarted(self, error: Exception) -> None:
        book, findings = self._book.draft(), []
        for coming in self._starting():
            if coming.is_missed(self.clock.wall()):
                book.move_on(coming, coming.next_time(self.clock))
                findings.append(skipped(coming, "missed"))
            elif not (coming.may_weaken or coming.failure):
                outcome = failure(coming.change, coming.approval, "overdue", error)
                book.move_on(coming, coming.model_copy(update={"failure": outcome}))
                findings.append(Finding(coming.approval, outcome, "retried"))
        if findings:
            self._commit(book, findings)

    def _caught(self, change: Change, approval: Record, site: Snapshot) -> Finding:
        status: Status = "unverified" if change.is_sent else "applied" if site.shows(change) else "interrupted"
        if change.starts_at:
            status = "cancelled" if change.cancels and not self.scheduled_like(change) else "interrupted"
        return Finding(approval, Outcome(change=change, status=status), "reconciled")

    def _finding(self, arrival: Arrival) -> Finding:
        change = arrival.change
        if arrival.revert:  # Its time has been running since the approval.
            left = max(arrival.revert.due - self._ledger.now(), timedelta())
            end = {"until": self._ledger.clock.wall() + left, "for_minutes": max(1, math.ceil(left / MINUTE))}
            change = change.model_copy(update=end | {"back_to": arrival.revert.change.back_to})
        return Finding(arrival.watch.approval, Outcome(change=change, status="applied"), arrival.occasion)

    def _reports(self, findings: list[Finding]) -> list[Report]:
        return reports_of(findings, self._ledger.clock.wall(), self._book.site_name)

    def _commit(self, book: Book, findings: list[Finding], records: Sequence[Record] = ()) -> bool:
        return self._ledger.commit({self.id: book}, records, self._reports(findings))


def skipped(coming: Coming, why: Skip) -> Finding:
    detail = say(Phrase(f"skipped.{why}"), language_of(coming.approval.words))
    outcome = Outcome(change=coming.change, status="skipped", detail=detail)
    return Finding(coming.approval, outcome, "dropped" if why in ("left", "restored") else "")
