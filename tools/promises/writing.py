"""Sending values to a site, and reading them back. The site's state decides what happened, not its answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from knowledge.base.wording import explained, language_of, say
from tools.audit import Outcome, Record, Status
from tools.promises.clock import Clock
from tools.sites.site import ALARM_FIELDS, Change, Site, Snapshot

READ_BACK_PAUSES_S = (0.2, 0.4, 0.8)
MOST_TIMEOUTS_IN_A_ROW = 3
LARGEST_BATCH = 200


@dataclass(frozen=True)
class Sent:
    accepted: list[Change]
    errors: dict[str, Exception]
    """By setting. Any of these may have landed all the same."""

    def read_back(self, read: Callable[[], Snapshot], clock: Clock) -> Snapshot:
        """A site that applies a value just after answering is given a moment."""
        site = read()
        for pause in READ_BACK_PAUSES_S:
            if all(map(site.shows, self.accepted)):
                break
            clock.sleep(pause)
            site = read()
        return site

    def outcome(self, change: Change, approval: Record, site: Snapshot) -> Outcome:
        if site.shows(change):
            return Outcome(change=change, status="applied")
        match self.errors.get(change.setting):
            case None:
                return Outcome(change=change, status="ignored")
            case TimeoutError():
                return Outcome(change=change, status="timed_out")
            case InterruptedError():
                return Outcome(change=change, status="interrupted")
            case error:
                return failure(change, approval, "refused", error)


def send(changes: Sequence[Change], site: Site) -> Sent:
    """Each once. A site that has stopped answering is not sent the rest."""
    sent, timeouts = Sent([], {}), 0
    for batch in _batches(changes):
        try:
            if timeouts >= MOST_TIMEOUTS_IN_A_ROW:
                raise InterruptedError
            site.write(*batch)
        except Exception as error:  # Whatever went wrong, the other writes must be made and reported.
            sent.errors.update({change.setting: error for change in batch})
            timeouts += isinstance(error, TimeoutError)
        else:
            sent.accepted.extend(batch)
            timeouts = 0
    return sent


def _batches(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """Alarms go many at a time, since no revert is made while they are being written."""
    for _, run in groupby(changes, lambda c: (c.field, c.after, c.reason) if c.field in ALARM_FIELDS else c.setting):
        while batch := list(islice(run, LARGEST_BATCH)):
            yield batch


def failure(change: Change, approval: Record, status: Status, error: Exception) -> Outcome:
    return Outcome(change=change, status=status, detail=say(explained(error), language_of(approval.words)))
