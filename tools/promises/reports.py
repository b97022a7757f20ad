"""What the operator and the audit record are told of an approval."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from tools.audit import Outcome, Record

Occasion = Literal["", "late", "stray", "reconciled", "restored", "soon", "started", "retried", "dropped"]
"""Empty when it was asked for or fell due. A stray write is one that landed after a later change.

"Soon" only warns of a scheduled change, and is not for the audit record. One that is "retried" did not start.
"""


class Report(BaseModel):
    record: Record
    occasion: Occasion = ""
    site_name: str = ""
    is_recorded: bool = True


class Finding(NamedTuple):
    approval: Record
    outcome: Outcome
    occasion: Occasion = ""


def reports_of(findings: Iterable[Finding], at: datetime, site_name: str = "") -> list[Report]:
    """One for each approval and occasion."""
    grouped: dict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        grouped[finding.approval.proposal, finding.approval.is_revert, finding.occasion].append(finding)
    return [
        Report(
            record=alike[0].approval.finished([f.outcome for f in alike], at),
            occasion=alike[0].occasion,
            site_name=site_name,
        )
        for alike in grouped.values()
    ]
