"""From the calls that our model wrote to calls with values, each of which a mark, the conversation or the site gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.base.wording import Joined, Phrase
from tools.arguments.cameras import ConditionUnmet, cameras_meant
from tools.context import Context
from tools.declaration import Call, Question
from tools.language.drafts import Draft
from tools.language.marks import is_free
from tools.language.times import DAY
from tools.syntax import ONLY_IF


@dataclass
class Bound:
    calls: list[Call] = field(default_factory=list)
    unmet: list[Phrase] = field(default_factory=list)
    """Why other calls are not made."""


def bind(drafts: Sequence[Draft], context: Context) -> Bound:
    """Raises Question where something is missing, unknown or ambiguous."""
    bound, holds = Bound(), True
    for draft in drafts:
        try:
            if draft.tool == ONLY_IF:
                holds = False
                holds = bool(cameras_meant(draft, context))
            elif holds:
                bound.calls.append(_call(draft, context))
        except ConditionUnmet as unmet:
            bound.unmet.append(unmet.phrase)
    return bound


def _call(draft: Draft, context: Context) -> Call:
    tool, arguments = context.services.tools[draft.tool], {}
    if context.trouble and tool.needs_site:
        raise context.trouble
    for name, slot in tool.slots.items():
        try:
            value = slot.bind(draft, context)
            if value is None and name in tool.required and slot.ask:
                raise slot.ask(context)
        except Question as question:
            question.about = question.about or slot.about
            raise
        if value is not None:
            arguments[name] = value
    return Call(tool.name, arguments)


def unused_words(context: Context) -> Joined | None:
    """The places, amounts and times of the line that no call points at or quotes."""
    used = [mark for draft in context.drafts for mark in draft.all_marks]
    quotes = [mark for mark in used if mark.kind == "quote" and context.line.text[mark.start : mark.end] == mark.value]
    said_again = {(mark.kind, mark.value) for mark in used}
    terms = {term for draft in context.drafts for clause in draft.clauses.values() for term in clause}
    said_again |= {("duration", DAY.total_seconds())} if "daily" in terms else set()
    said_again |= {("period", context.site.shifts.at(context.typed_at))} if "shift_end" in terms else set()
    unused = [
        f"“{mark.words}”"
        for mark in context.line.marks
        if (mark.kind, mark.value) not in said_again
        and mark.kind != "system"
        and (mark.kind in ("camera", "area") or not mark.is_partial)
        and is_free(mark.start, mark.end, quotes)
    ]
    return Joined(dict.fromkeys(unused)) if unused else None
