"""What a request's actions would change, taken together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from knowledge.base.wording import Phrase, problem
from tools.accounting.scope import check_scope, start_words
from tools.accounting.unused import unused_by
from tools.accounting.values import Evidence, traced
from tools.arguments.amounts import end_named
from tools.audit import Outcome
from tools.context import Context
from tools.declaration import Call, Question
from tools.describe import full_label
from tools.language.words import QUANTITIES, Mention, Words
from tools.promises.book import on_top_of
from tools.schedule import joined_by_type
from tools.sites.site import Change, Snapshot

FROM_THE_RECORD = ("undo", "extend_change", "end_change")
"""Tools whose values are those of earlier changes, and are not in the words."""


@dataclass
class Preview:
    changes: list[Change] = field(default_factory=list)
    shown: list[Change] = field(default_factory=list)
    """The same, with those joined that differ only in their type."""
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
            return replace(preview, changes=list(result.changes), shown=list(result.changes), send=result.send)
        for change in result.changes:
            if not (call.tool in FROM_THE_RECORD or context.by_button):
                change, evidence[change.setting] = traced(change, supposed)
                change = _timed(change, context)
            merged[change.setting] = _completed(change, call, context)
    changes, used = list(merged.values()), {mention for mentions in evidence.values() for mention in mentions}
    used |= _free_text_in(changes, context.words)
    used |= start_words(context.words) if any(change.starts_at for change in changes) else set()
    if not (context.by_button or any(call.tool in FROM_THE_RECORD for call in calls)):
        check_scope(changes, context, used)
    if any(call.tool == "extend_change" for call in calls):
        used |= set(context.words.of(*QUANTITIES, "clock"))  # The gate has checked its minutes against them.
    preview.unused = unused_by(changes, context, used) if changes else []
    for change in merged.values():
        (preview.changes if _is_new(change, context) else preview.already_so).append(change)
    is_ending = any(call.tool == "end_change" for call in calls)
    preview.shown = joined_by_type(preview.changes, context.site, names_types=is_ending)
    return preview


def _free_text_in(changes: Sequence[Change], words: Words) -> set[Mention]:
    """A description or a reason may speak of anything. A whole line that stands for the reason is still a request."""
    texts = {str(change.after) if change.field == "new_scenario" else change.reason for change in changes}
    starts = {text: words.text.find(text) for text in texts if text and len(text) < len(words.text) - 1}
    return {Mention("text", text, start, start + len(text)) for text, start in starts.items() if start >= 0}


def _timed(change: Change, context: Context) -> Change:
    """With its minutes counted from now, if the operator named the time at which it ends."""
    end = end_named(change.minutes, context, change.starts_at)
    if not end:
        return change
    if end.at <= context.site.now:
        raise problem("time_passed", time=f"{end.at:%H:%M}")
    return change.with_end(end.at, context.site.now)


def _completed(change: Change, call: Call, context: Context) -> Change:
    if change.cancels:
        return change
    site, keeper = context.site, context.services.keeper
    details: dict[str, object] = {"before": _site_before(change, context).present(change), "was_until": None}
    details |= {"label": full_label(change.target, site), "tool": change.tool or call.tool, "asked_at": site.now}
    change = change.model_copy(update=details)
    if change.starts_at:
        details = {"instead_of": keeper.scheduled_like(change)} | ({"before": 0} if change.is_mute else {})
    elif change.is_mute:
        details = {"was_until": site.mutes_of(site.camera_of(change.target)).get(change.type)}
    elif change.before == change.after and (running := keeper.running_on(change)):
        details = {"was_until": running.ends_at(site.now)}
    change = change.model_copy(update=details)
    return on_top_of(change.model_copy(update={"first_asked": keeper.first_asked(change)}), keeper.timer_on(change))


def _site_before(change: Change, context: Context) -> Snapshot:
    return context.foreseen(change.starts_at) if change.starts_at else context.site


def _is_new(change: Change, context: Context) -> bool:
    """Asking again for a temporary value prolongs it, or makes it last."""
    if change.cancels or (change.starts_at and change.is_mute):
        return True
    return not _site_before(change, context).shows(change) or context.services.keeper.is_unsettled(change)
