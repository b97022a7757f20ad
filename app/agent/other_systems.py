"""A line for an imported system: the intent that its words give, or the answer to that system's question."""

from collections.abc import Sequence
from dataclasses import replace

from app.agent.prompts import intent_prompt
from app.agent.turn import Reading, Turn
from app.models.chat import ChatModel
from tools.arguments.places import in_position
from tools.builtin.gateway import found_in
from tools.declaration import Call, Question
from tools.imported.terms import stems_of
from tools.language.drafts import Draft
from tools.plans.errand import Asked, Errand
from tools.plans.routing import intent_for, route_for
from tools.syntax import CHOOSE, USE_TOOL

NO_REQUEST_OF_ITS_OWN = (CHOOSE, USE_TOOL, "small_talk", "decline_request", "ask_what_to_change")
PLAINLY_ANOTHER_REQUEST = 0.9


def call_for(draft: Draft, turn: Turn, larger: ChatModel | None) -> Call:
    context = turn.context = replace(turn.context, may_change="read" not in draft.terms())
    route = route_for(context.line, context.services.toolbox.systems(), next(reversed(turn.memory.errand.found), ""))
    if not route:
        raise Question("not_understood")
    if larger:
        with turn.trace.step("larger model") as details:
            found = details["found"] = found_in(route.system, f"{context.line.text} {route.thing}")
            answers = larger.respond(intent_prompt(context, found), turn.stop)
            for call in (answer for answer in answers if isinstance(answer, Call) and answer.tool == USE_TOOL):
                return call
    return Call(USE_TOOL, intent_for(context.line, route, draft).model_dump(exclude_defaults=True))


def resumed(turn: Turn, readings: Sequence[Reading]) -> Call | None:
    """The call that was held up by a question, if the line answers it."""
    memory, errand = turn.memory, turn.memory.errand
    if not (errand.asked and errand.intent and (answer := _answer_to(errand.asked, turn, readings))):
        return None
    answered = Errand(errand.focus, answers=errand.answers | {errand.asked.key: answer}, approved=errand.approved)
    drafts = memory.earlier[-1].drafts
    may_change = not any("read" in draft.terms() for draft in drafts)
    turn.context = replace(turn.context, line=memory.line, errand=answered, may_change=may_change, drafts=drafts)
    turn.language = memory.language
    return Call(USE_TOOL, errand.intent.model_dump(exclude_defaults=True))


def _answer_to(asked: Asked, turn: Turn, readings: Sequence[Reading]) -> str | None:
    typed, best = turn.context.typed, readings[0]
    if typed in asked.options or typed in asked.options.values():
        return asked.options.get(typed, typed)
    if best.calls("report_emergency"):
        return None
    if not asked.options:
        is_own = best.probability >= PLAINLY_ANOTHER_REQUEST and best.drafts[0].tool not in NO_REQUEST_OF_ITS_OWN
        return None if is_own and "report" not in best.drafts[0].terms() else typed
    said = set(stems_of(typed))
    fitting = in_position(best.drafts[0], list(asked.options))
    fitting = fitting or [option for option in asked.options if said and said <= set(stems_of(option))]
    return asked.options[fitting[0]] if len(fitting) == 1 else None
