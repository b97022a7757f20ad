"""The only code that writes to a site: record, write once, read back, record."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from knowledge.base.wording import UserError, problem
from tools.audit import Audit, Outcome, Record, Revert
from tools.sites.site import Change, Site, Snapshot

FAILED_FOR_CERTAIN = ("refused", "ignored", "interrupted")


def same_setting(one: Change, other: Change) -> bool:
    return (one.target, one.field) == (other.target, other.field)


class Executor:
    def __init__(self, site: Site, audit: Audit) -> None:
        self._site, self._audit = site, audit

    @staticmethod
    def now() -> datetime:
        """This machine's time, which runs on even where a site's clock is pinned."""
        return datetime.now().astimezone()

    def carry_out(self, approval: Record) -> Record:
        changes = [outcome.change for outcome in approval.outcomes]
        # Reverts are stored before the write, so that no crash can turn a temporary change into a lasting one.
        due = [
            (change, approval.at + timedelta(minutes=change.for_minutes)) for change in changes if change.for_minutes
        ]
        self._audit.append(approval, reverts=due)
        return self._concluded(approval, self._write(changes))

    def send(self, approval: Record, send: Callable[[Change], Outcome]) -> Record:
        """A call of an imported tool, which reads itself back."""
        self._audit.append(approval)
        return self._finish(approval, [send(approval.outcomes[0].change)], [])

    def reconcile(self, record: Record) -> Record:
        """Find out what became of an approval that was caught in flight. Nothing is written again."""
        changes = [outcome.change for outcome in record.outcomes if outcome.status != "overtaken"]
        if any(change.is_sent for change in changes):
            return self._finish(record, [Outcome(change=changes[0], status="unverified")], [])
        site = self._site.snapshot()
        outcomes = [Outcome(change=c, status="applied" if site.shows(c) else "interrupted") for c in changes]
        return self._concluded(record, outcomes)

    def _concluded(self, approval: Record, outcomes: list[Outcome]) -> Record:
        """A revert is over once it is made, once its change has failed, or once a later change has replaced that."""
        ended = [
            revert
            for revert in self._audit.reverts(self._site.id)
            for outcome in outcomes
            if same_setting(revert.change, outcome.change)
            and outcome.status
            in (
                FAILED_FOR_CERTAIN
                if revert.approval.proposal == approval.proposal and not approval.is_revert
                else ("applied",)
            )
        ]
        return self._finish(approval, outcomes, ended)

    def revert(self, reverts: Sequence[Revert]) -> Record:
        """Put back the values of one approval, but only those that are still as it set them."""
        site = self._site.snapshot()
        standing, overtaken = [], []
        for revert in reverts:
            made = revert.change
            back = made.model_copy(
                update={"before": made.after, "after": made.back_to, "for_minutes": None, "back_to": None}
            )
            if site.shows(made):
                standing.append(back)
            else:
                overtaken.append(Outcome(change=back, status="overtaken"))
        outcomes = [Outcome(change=change) for change in standing]
        approval = reverts[0].approval.model_copy(update={"at": self.now(), "is_revert": True, "outcomes": outcomes})
        self._audit.append(approval)
        outcomes = self._write(standing)
        # One that could not be read back stays due, until it is known to be made.
        is_unknown = any(outcome.status == "unverified" for outcome in outcomes)
        return self._finish(approval, outcomes + overtaken, [] if is_unknown else reverts)

    def _finish(self, approval: Record, outcomes: list[Outcome], ended: Sequence[Revert]) -> Record:
        record = approval.model_copy(update={"at": self.now(), "event": "finished", "outcomes": outcomes})
        try:
            self._audit.append(record, ended=ended)
        except UserError as error:  # The approval is on record, so it is reconciled once there is room.
            raise problem("outcome_unrecorded", cause=error) from error
        return record

    def _write(self, changes: Sequence[Change]) -> list[Outcome]:
        errors = [self._try(change) for change in changes]
        try:
            site = self._site.snapshot()
        except Exception as error:  # Whatever went wrong, the writes above must be reported.
            return [Outcome(change=change, status="unverified", detail=str(error)) for change in changes]
        return [_judged(change, error, site) for change, error in zip(changes, errors, strict=True)]

    def _try(self, change: Change) -> Exception | None:
        try:
            self._site.write(change)
        except Exception as error:  # Likewise; and a write is never tried again, since it may have landed.
            return error
        return None


def _judged(change: Change, error: Exception | None, site: Snapshot) -> Outcome:
    """The site's state decides, not its answer."""
    if site.shows(change):
        return Outcome(change=change, status="applied")
    if error is None:
        return Outcome(change=change, status="ignored")
    if isinstance(error, TimeoutError):
        return Outcome(change=change, status="timed_out")
    return Outcome(change=change, status="refused", detail=str(error) if isinstance(error, UserError) else repr(error))
