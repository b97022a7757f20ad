"""What a request's actions would change, taken together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from knowledge.base.wording import Phrase, problem
from tools.accounting.scope import check_scope
from tools.accounting.unused import unused_by
from tools.accounting.values import Evidence, traced
from tools.arguments.amounts import end_named
from tools.audit import Outcome
from tools.context import Context
from tools.declaration import Call, Question
from tools.describe import full_label
from tools.language.words import Mention, Words
from tools.risk import weakens
from tools.sites.site import Change


@dataclass
class Preview:
    changes: list[Change] = field(default_factory=list)
    already_so: list[Change] = field(default_factory=list)
    undoes: str | None = None
    notes: list[object] = field(default_factory=list)
    warnings: list[Phrase] = field(default_factory=list)
    unused: list[Mention] = field(default_factory=list)
    send: Callable[[Change], Outcome] | None = None


def preview_of(calls: Sequence[Call], context: Context) -> Preview:
    merged: dict[str, Change] = {}
    evidence: dict[str, Evidence] = {}
    preview = Preview()
    for call in calls:
        # Each action sees the site as the ones before it would leave it.
        supposed = replace(context, site=context.site.supposing(merged.values())) if merged else context
        result = context.services.tools[call.tool].handler(supposed, **call.arguments)
        preview.undoes = result.undoes or preview.undoes
        preview.notes.append(result.text)
        preview.warnings += result.warnings
        if result.send:
            if len(calls) > 1:
                raise Question("one_request")
            if result.changes[0].field == "request" and not context.may_change:
                raise problem("no_change_asked")
            return replace(preview, changes=list(result.changes), send=result.send)
        for change in result.changes:
            if not (result.undoes or context.by_button):  # An undo's values are those on record.
                change, evidence[change.setting] = traced(change, supposed)
                change = _timed(change, context)
            merged[change.setting] = _completed(change, call, context)
    changes, used = list(merged.values()), {mention for mentions in evidence.values() for mention in mentions}
    used |= _free_text_in(changes, context.words)
    if not (preview.undoes or context.by_button):
        check_scope(changes, context, used)
    preview.unused = unused_by(changes, context, used) if changes else []
    for change in merged.values():
        # Asking again for a temporary value prolongs it, or makes it last.
        is_new = not context.site.shows(change) or context.services.keeper.is_unsettled(change)
        (preview.changes if is_new else preview.already_so).append(change)
    return preview


def _free_text_in(changes: Sequence[Change], words: Words) -> set[Mention]:
    """A description or a reason may speak of anything. A whole line that stands for the reason is still a request."""
    texts = {str(change.after) if change.field == "new_scenario" else change.reason for change in changes}
    starts = {text: words.text.find(text) for text in texts if text and len(text) < len(words.text) - 1}
    return {Mention("text", text, start, start + len(text)) for text, start in starts.items() if start >= 0}


def _timed(change: Change, context: Context) -> Change:
    """With its minutes counted from now, if the operator named the time at which it ends."""
    counted = "after" if change.field == "muted_minutes" else "for_minutes"
    end = end_named(getattr(change, counted), context)
    if not end:
        return change
    until = end.at
    if until <= context.site.now:
        raise problem("time_passed", time=f"{until:%H:%M}")
    minutes = math.ceil((until - context.site.now) / timedelta(minutes=1))
    return change.model_copy(update={"until": until, counted: minutes})


def _completed(change: Change, call: Call, context: Context) -> Change:
    before = context.site.value(change.target, change.field)
    details = {"before": before, "label": full_label(change.target, context.site), "tool": change.tool or call.tool}
    change = change.model_copy(update=details | {"asked_at": context.site.now})
    timer = context.services.keeper.timer_on(change)
    if not change.for_minutes or change.back_to is not None:
        return change.model_copy(update={"replaces": timer})
    # One temporary change on top of another goes back to what was there before both,
    # unless that would turn "off for a while" into off for good.
    back_to = timer.back_to if timer else before
    if back_to == change.after and weakens(change):
        back_to = before
    end = {"for_minutes": None, "until": None} if back_to == change.after else {"back_to": back_to}
    return change.model_copy(update={"replaces": timer, **end})
