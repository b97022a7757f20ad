"""Telling the operator of promises that were kept, or were not."""

from collections.abc import Callable

from app.agent.outcomes import outcome_line, outcome_reply
from app.agent.reply import Reply
from app.history import History
from knowledge.base.wording import Joined, Phrase, UserError, language_of
from tools.blocks import Text
from tools.describe import bullets, change_line
from tools.promises.reports import Report
from tools.promises.service import Promises

MOST_OVERDUE_SHOWN = 3


def kept(history: History, conversation: str, reply: Reply) -> Reply:
    try:
        history.add(conversation, reply)
    except UserError as error:
        reply.add(Text(Phrase("reply.not_kept", cause=error), "warning"))
    return reply


def announcer(promises: Promises, history: History, announce: Callable[[Reply], object]) -> Callable[[Report], None]:
    """A report is also kept in the conversation in which its change was approved."""

    def tell(report: Report) -> None:
        record = report.record
        other_site = "" if record.site == promises.site.id else report.site_name or record.site
        announce(kept(history, record.conversation, outcome_reply(report, language_of(record.words), other_site)))

    return tell


def overdue_notice(promises: Promises) -> object:
    """None while nothing is overdue."""
    rows = [Joined([site or None, outcome_line(failure)], ": ") for site, failure in promises.overdue()]
    return bullets(Phrase("outcome.overdue_heading", count=len(rows)), rows, MOST_OVERDUE_SHOWN) if rows else None


def schedule_notice(promises: Promises) -> object:
    """For whoever is about to end Shiftmate. None while nothing is scheduled."""
    rows = [change_line(coming.change) for coming in promises.coming()]
    return bullets(Phrase("schedule.outstanding"), rows) if rows else None
