"""Wording what became of a change, from the site's read-back."""

from app.agent.reply import Reply
from knowledge.base.wording import Joined, Language, Phrase, lines
from tools.audit import Outcome
from tools.describe import bullets, change_line
from tools.promises.keeper import WATCH_MINUTES
from tools.promises.reports import Report

MAY_STILL_ARRIVE = ("refused", "timed_out", "ignored", "unverified", "interrupted", "overdue")


def outcome_reply(report: Report, language: Language, other_site: str = "") -> Reply:
    record = report.record
    notices = [
        Phrase("outcome.other_site", name=other_site) if other_site else None,
        Phrase(f"occasion.{report.occasion}") if report.occasion else None,
    ]
    unrecorded = None if report.is_recorded else Phrase("outcome.unrecorded")
    if record.outcomes[0].change.is_sent:
        return _request_reply(record.outcomes[0], language, lines(*notices) if any(notices) else None, unrecorded)
    applied, total = len(record.applied), len(record.outcomes)
    share = "all" if applied == total else "some" if applied else "none"
    is_stray = report.occasion == "stray"
    key = "stray" if is_stray else f"reverted_{share}" if record.is_revert else share
    # Failures come first, so that a long list cannot hide them.
    rows = [
        change_line(outcome.change) if share == "all" else outcome_line(outcome)
        for outcome in sorted(record.outcomes, key=lambda outcome: outcome.status == "applied")
    ]
    is_open = any(outcome.status in MAY_STILL_ARRIVE for outcome in record.outcomes)
    sequel = Phrase("outcome.retrying") if record.is_revert else Phrase("outcome.watching", minutes=WATCH_MINUTES)
    heading = Phrase(f"outcome.{key}", applied=applied, total=total)
    return Reply.saying(
        lines(*notices, bullets(heading, rows), sequel if is_open else None, unrecorded),
        language,
        outcomes=record.outcomes,
        failed=share != "all" or is_stray,
        undo=record.proposal if applied and not (record.is_revert or record.undoes or is_stray or other_site) else "",
    )


def outcome_line(outcome: Outcome) -> object:
    return Joined([change_line(outcome.change), Phrase(f"outcome.{outcome.status}", detail=outcome.detail)], " — ")


def _request_reply(outcome: Outcome, language: Language, before: object, after: object) -> Reply:
    rows = [change_line(outcome.change), *filter(None, [outcome.detail])]
    text = lines(before, bullets(Phrase(f"sent.{outcome.status}"), rows), after)
    failed = outcome.status not in ("applied", "accepted")
    return Reply.saying(text, language, outcomes=[outcome], failed=failed)
