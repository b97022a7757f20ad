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
        Phrase(f"occasion.{report.occasion}") if report.occasion not in ("", "soon", "started") else None,
    ]
    unrecorded = None if report.is_recorded else Phrase("outcome.unrecorded")
    if record.outcomes[0].change.is_sent:
        return _request_reply(record.outcomes[0], language, lines(*notices) if any(notices) else None, unrecorded)
    made, total = len(record.made), len(record.outcomes)
    share = "all" if made == total else "some" if made else "none"
    is_stray = report.occasion == "stray"
    # Failures come first, so that a long list cannot hide them.
    rows = [
        change_line(outcome.change) if share == "all" else outcome_line(outcome)
        for outcome in sorted(record.outcomes, key=lambda outcome: outcome.is_made)
    ]
    heading = Phrase(f"outcome.{_heading(report, share)}", applied=made, total=total)
    can_undo = made and not (record.is_revert or record.undoes or is_stray or other_site or report.occasion == "soon")
    return Reply.saying(
        lines(*notices, bullets(heading, rows), _sequel(report), unrecorded),
        language,
        outcomes=record.outcomes,
        failed=share != "all" or is_stray,
        undo=record.proposal if can_undo else "",
    )


def _heading(report: Report, share: str) -> str:
    statuses = {outcome.status for outcome in report.record.outcomes}
    if report.occasion in ("stray", "soon"):
        return report.occasion
    if report.record.is_revert:
        return f"reverted_{share}"
    if statuses in ({"scheduled"}, {"cancelled"}, {"skipped"}):
        return f"all_{statuses.pop()}"
    return f"started_{share}" if report.occasion == "started" else share


def _sequel(report: Report) -> Phrase | None:
    outcomes = report.record.outcomes
    if report.occasion == "soon":
        return Phrase("outcome.may_cancel")
    if report.occasion == "retried":
        return Phrase("outcome.trying_to_start")
    if any(outcome.status in MAY_STILL_ARRIVE and not outcome.change.starts_at for outcome in outcomes):
        return (
            Phrase("outcome.retrying") if report.record.is_revert else Phrase("outcome.watching", minutes=WATCH_MINUTES)
        )
    if any(outcome.status == "skipped" and outcome.change.daily for outcome in outcomes) and not report.occasion:
        return Phrase("outcome.next_day")
    return Phrase("outcome.must_run") if any(outcome.status == "scheduled" for outcome in outcomes) else None


def outcome_line(outcome: Outcome) -> object:
    return Joined([change_line(outcome.change), Phrase(f"outcome.{outcome.status}", detail=outcome.detail)], " — ")


def _request_reply(outcome: Outcome, language: Language, before: object, after: object) -> Reply:
    rows = [change_line(outcome.change), *filter(None, [outcome.detail])]
    text = lines(before, bullets(Phrase(f"sent.{outcome.status}"), rows), after)
    failed = outcome.status not in ("applied", "accepted")
    return Reply.saying(text, language, outcomes=[outcome], failed=failed)
