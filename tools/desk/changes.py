"""The audit record, as the desk's views show it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from knowledge.base.wording import Joined, Phrase
from tools.audit import Outcome, Record
from tools.describe import MOST_ROWS, change_line
from tools.describe_downtime import quotation
from tools.desk.people import person
from tools.sites.site import ALARM_FIELDS, Change, Snapshot

type Period = tuple[datetime | None, datetime | None]
SAME_CLOCK_WITHIN = timedelta(minutes=5)
NEVER = datetime.fromisoformat("2000-01-01T00:00Z")


def stands_still(site: Snapshot) -> bool:
    """A practice site's clock may be pinned. The audit record goes by the PC's."""
    return abs(site.now - datetime.now().astimezone()) > SAME_CLOCK_WITHIN


def site_time(record: Record, site: Snapshot) -> datetime:
    return site.now if stands_still(site) else record.at


def audit_period(start: datetime | None, end: datetime | None, site: Snapshot) -> Period:
    """A period by the site's clock, as the audit record must be asked for it."""
    if not stands_still(site):
        return start, end
    return (None, None) if (not start or start <= site.now) and (not end or site.now <= end) else (NEVER, NEVER)


def author(record: Record) -> object:
    return Phrase("log.automatic") if record.is_revert else person(record.who)


def change_lines(changes: Sequence[Change]) -> list[object]:
    """Many alarms that were closed at one stroke share a line."""
    statuses = Counter(str(change.after) for change in changes if change.field == "status")
    many = {status: count for status, count in statuses.items() if count > MOST_ROWS}
    singly = [change_line(change) for change in changes if not (change.field == "status" and change.after in many)]
    return singly + [Phrase("history.alarms", count=count, status=Phrase(f"status.{to}")) for to, count in many.items()]


def outcome_lines(outcomes: Iterable[Outcome], record: Record | None = None) -> Iterator[object]:
    """With the reason or the words of the record's request, and what became of any that was not made."""
    words = record.words if record and not record.is_revert else ""
    for _, group in groupby(outcomes, lambda outcome: (outcome.status, outcome.detail, outcome.change.reason)):
        first, *others = group
        reason = f"“{first.change.reason}”" if first.change.reason else None
        if words and not reason and first.change.field not in ALARM_FIELDS:
            reason = quotation(words)
        result = None if first.is_made else Phrase(f"outcome.{first.status}", detail=first.detail)
        for line in change_lines([outcome.change for outcome in (first, *others)]):
            yield Joined([line, reason, result], " · ")
