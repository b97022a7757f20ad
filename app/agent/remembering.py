"""Finalize: what the next line may refer to."""

from collections.abc import Collection
from dataclasses import replace

from app.agent.turn import Memory, Turn
from knowledge.base.wording import Phrase, say
from knowledge.query import FOLLOWS
from tools.context import Focus
from tools.declaration import Question
from tools.describe import type_name
from tools.desk.emergencies import Emergency
from tools.language.drafts import BARE, Draft
from tools.language.request import EXCHANGES_SHOWN, Exchange
from tools.sites.alarms import Alarm
from tools.sites.site import STATES, UNWATCHED, Camera


def remembered(turn: Turn) -> Memory:
    context, focus = turn.context, _focus(turn)
    asked = (turn.obstacle.about or "") if isinstance(turn.obstacle, Question) else ""
    calls = [*(call for call, _ in turn.reads), *turn.actions]
    # A button's call was never written, and is recalled as one on what it put in focus.
    drafts = context.drafts or [Draft(call.tool, {BARE: ("it",)} if call.arguments else {}) for call in calls]
    exchange = Exchange(drafts, "choice" if context.errand.asked else asked)
    return Memory(
        language=turn.language,
        line=context.line,
        earlier=[*context.earlier, exchange][-EXCHANGES_SHOWN:] if drafts else context.earlier,
        offered=turn.offered,
        focus=replace(
            focus, subject=_subject(focus, turn), incident=_incident(focus, turn), grave_then=_grave_then(focus, turn)
        ),
        errand=context.errand,
    )


def _focus(turn: Turn) -> Focus:
    """A remark, a note or a question to the documents leaves it where it was."""
    before, preview = turn.memory.focus, turn.proposal.preview if turn.proposal else None
    changes = [change for change in (*preview.changes, *preview.already_so) if not change.is_sent] if preview else []
    looked_at = [target for _, result in turn.reads for target in result.about]
    offered = turn.obstacle.ids if isinstance(turn.obstacle, Question) else []
    marks = [mark for draft in turn.context.drafts for mark in draft.marks("camera", "alarm", "scenario")]
    named = [mark.value[0] for mark in marks if len(mark.value) == 1]
    if changes:
        return Focus(ids=list(dict.fromkeys(change.target for change in changes)), changes=changes)
    if offered:
        return Focus(ids=offered, was_looking=True, was_offered=True, changes=before.changes)
    is_remark = all(turn.context.services.tools[call.tool].kind == "conversation" for call, _ in turn.reads)
    if turn.offered or not (looked_at or named) or (is_remark and not named):
        return replace(before, left_unconfirmed=bool(turn.offered) and before.left_unconfirmed)
    return Focus(ids=list(dict.fromkeys(looked_at or named)), was_looking=bool(looked_at), changes=before.changes)


def _incident(focus: Focus, turn: Turn) -> str | Emergency | None:
    if emergency := next((result.emergency for _, result in turn.reads if result.emergency), None):
        return emergency
    is_new = focus.ids is not turn.memory.focus.ids
    alarms = [target for target in focus.ids if is_new and target in turn.context.site.alarms.by_id]
    return alarms[0] if len(alarms) == 1 else None if alarms else turn.memory.focus.incident


def _grave_then(focus: Focus, turn: Turn) -> Collection[str]:
    alarms, before = turn.context.site.alarms, turn.memory.focus
    if focus.ids is not before.ids and any(target in alarms.by_id for target in focus.ids):
        return {alarm.id for alarm in alarms.open if alarm.is_grave}.union(turn.context.services.unclosed())
    return before.grave_then


def _subject(focus: Focus, turn: Turn) -> str:
    context, calls = turn.context, {call.tool: call for call, _ in turn.reads}
    if search := calls.get("search_documents"):
        return str(search.arguments["query"].partition(FOLLOWS)[0])
    if "report_emergency" in calls:
        return context.line.text
    if focus.ids is turn.memory.focus.ids and turn.memory.focus.subject:
        return turn.memory.focus.subject
    match context.site.by_id.get(focus.ids[0]) if len(focus.ids) == 1 else None:
        case Alarm() as alarm:
            return say(Phrase("subject.alarm", type=type_name(alarm.types[0])), turn.language)
        case Camera() as camera if states := [state for state in UNWATCHED if STATES[state](camera)]:
            return say(Phrase("subject.camera", state=Phrase(f"state.{states[0]}")), turn.language)
    return context.line.text
