"""What was changed, and taking it back."""

import math
from datetime import timedelta

from knowledge.base.wording import Joined, Phrase, problem
from tools.accounting.unused import unheeded
from tools.arguments.cameras import Scope
from tools.arguments.moments import Since, Until, moment_of
from tools.arguments.starts import start_of
from tools.blocks import Table
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import change_line, headers, time_text
from tools.desk.changes import audit_period, author, change_lines, site_time
from tools.sites.site import Change

MOST_NAMED, MOST_LISTED = 3, 8


@tool("action")
def undo(context: Context) -> Result:
    """Take back the last confirmed change."""
    if context.focus.left_unconfirmed and not context.focus.undo_of:
        raise problem("never_confirmed")
    services, site, pressed = context.services, context.site, context.focus.undo_of
    warnings: list[Phrase] = []
    for proposal, made in services.audit.undoable(services.site.id, services.keeper.awaited()):
        if pressed not in ("", proposal):
            continue
        listed, made = [c for c in made if c.starts_at], [c for c in made if not c.starts_at]
        rescheduled = list(filter(None, (_unscheduled(change, context) for change in listed)))
        inverses = [_inverse(change, context) for change in made]
        is_in_effect = any(not site.shows(back) or services.keeper.is_unsettled(back) for back in inverses)
        if rescheduled or is_in_effect or (pressed and inverses):
            inverses += rescheduled
            return Result(changes=inverses, undoes=proposal, warnings=warnings + _surprises(made, context))
        warnings = [Phrase("warning.undo_earlier")]
    raise problem("nothing_to_undo")


def _unscheduled(change: Change, context: Context) -> Change | None:
    """What takes back the scheduling, moving or cancelling of a change. None if its time is over."""
    listed = context.services.keeper.scheduled_like(change)
    if change.cancels and not listed:
        return _starting_next(change, context)
    if change.cancels or not listed:
        return None
    return (
        _starting_next(change.instead_of, context) if change.instead_of else listed.model_copy(update={"cancels": True})
    )


def _starting_next(change: Change, context: Context) -> Change | None:
    assert change.starts_at
    if change.starts_at <= context.site.now and not change.daily:
        return None
    start = start_of(change.starts_at.replace(tzinfo=None).isoformat(), change.daily, context)
    return change.model_copy(update={"starts_at": start, "until": None, "cancels": False})


def _inverse(change: Change, context: Context) -> Change:
    """It answers to the policy of the tool that made the change."""
    site = context.site
    if change.is_sent:
        raise problem("cannot_undo", change=change_line(change))
    if change.field == "new_scenario":
        scenario = site.scenario_added_by(change)
        if not scenario:
            raise problem("target_gone", target=change.after)
        return site.change(scenario.id, "deleted", True).model_copy(update={"tool": change.tool})
    present, timer = site.present(change), change.replaces
    if change.is_mute and change.asked_at:
        back = change.lasting(present, 0)
        return back.with_end(change.was_until, site.now) if change.was_until and change.was_until > site.now else back
    if not timer:
        return change.lasting(present, change.back_to if change.for_minutes else change.before)
    left = context.services.keeper.time_left(timer)
    if left <= timedelta():
        return change.lasting(present, timer.back_to)
    end = {"for_minutes": math.ceil(left / timedelta(minutes=1)), "until": site.now + left, "back_to": timer.back_to}
    return change.lasting(present, change.before).model_copy(update=end)


def _surprises(made: list[Change], context: Context) -> list[Phrase]:
    site, keeper = context.site, context.services.keeper
    # A mute counts down by itself.
    moved = [c for c in made if c.field != "muted_minutes" and not site.shows(c)]
    changed = [c.label for c in moved if site.present(c) != c.before]
    names = Joined([*changed[:MOST_NAMED], "…" if changed[MOST_NAMED:] else None])
    ends_other = any(not c.for_minutes and keeper.timer_on(c.lasting(site.present(c), None)) for c in made)
    return [Phrase("warning.changed_since", names=names)] * bool(changed) + [Phrase("warning.ends_revert")] * ends_other


@tool("meta")
def get_change_history(context: Context, cameras: Scope = None, since: Since = None, until: Until = None) -> Result:
    """Who changed what, and when."""
    site, services, rows = context.site, context.services, list[list[object]]()
    period = audit_period(moment_of(since, context), moment_of(until, context), site)
    for record in services.audit.finished(services.site.id, *period):
        made = [c for c in record.made if cameras is None or set(site.cameras_of([c.target])).intersection(cameras)]
        rows += [[time_text(site_time(record, site), site), author(record), line] for line in change_lines(made)]
    note = unheeded(context, camera=cameras, area=cameras, period=since or until, clock=since or until)
    title, unlisted = Phrase("history.count", count=len(rows)), len(rows[MOST_LISTED:])
    table = Table(headers("when", "who", "change"), rows[:MOST_LISTED], title=title, unlisted=unlisted)
    return Result(note, blocks=[table])
