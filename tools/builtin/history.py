"""What was changed, and taking it back."""

from datetime import datetime

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.cameras import Scope
from tools.arguments.moments import Since, Until, moment_of
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import bullets, change_line, time_text
from tools.sites.site import Change, Snapshot


@tool("action")
def undo(context: Context) -> Result:
    """Take back the last confirmed change."""
    if context.focus.left_unconfirmed and not context.focus.undo_of:
        raise problem("never_confirmed")
    record = context.services.audit.last_undoable(context.services.site.id, context.focus.undo_of)
    if not record:
        raise problem("nothing_to_undo")
    # An undone change answers to the policy of the tool that made it.
    changes = [_inverse(change, context.site).model_copy(update={"tool": change.tool}) for change in record.made]
    return Result(changes=changes, undoes=record.proposal)


def _inverse(change: Change, site: Snapshot) -> Change:
    if change.field == "request" or change.field == "lookup":
        raise problem("cannot_undo", change=change_line(change))
    if change.field != "new_scenario":
        return site.change(change.target, change.field, change.before)
    scenario = site.scenario_added_by(change)
    if not scenario:
        raise problem("target_gone", target=change.after)
    return site.change(scenario.id, "deleted", True)


@tool("meta")
def get_change_history(context: Context, cameras: Scope = None, since: Since = None, until: Until = None) -> Result:
    """Who changed what, and when."""
    rows = change_rows(context, cameras, moment_of(since, context), moment_of(until, context))
    return Result(bullets(Phrase("history.count", count=len(rows)), rows, most=8))


def change_rows(
    context: Context, cameras: list[str] | None, start: datetime | None, end: datetime | None
) -> list[object]:
    site = context.site
    return [
        Joined([time_text(record.at, site), record.who, change_line(change)], " · ")
        for record in context.services.audit.finished(context.services.site.id, start, end)
        for change in record.made
        if cameras is None or (change.target in site.by_id and site.camera_of(change.target).id in cameras)
    ]
