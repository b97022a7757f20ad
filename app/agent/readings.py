"""What our own model makes of a line."""

from collections.abc import Sequence
from dataclasses import replace

from app.agent.turn import Reading, Turn
from app.models.isolated import IsolatedOwnModel
from app.models.own import Task
from knowledge.base.wording import UserError
from tools.binding import bind
from tools.context import Context
from tools.declaration import Question
from tools.syntax import USE_TOOL, grammar_for, syntax_of


def readings_of(turn: Turn, model: IsolatedOwnModel) -> list[Reading]:
    """The likeliest first. Those that come to the same calls are one."""
    context = turn.context
    request, syntax = context.request, syntax_of(context.services.tools)
    if not (context.line.of("system") or context.errand.focus or turn.memory.errand.intent):
        del syntax[USE_TOOL]
    with turn.trace.step("model") as details:
        guesses = list(model.guesses(Task(request.prompt, grammar_for(request, syntax), request.quotable), turn.stop))
        details["prompt"] = request.prompt
        details["readings"] = [[guess.text.strip(), round(guess.probability, 3)] for guess in guesses]
    return _merged([Reading(request.read(guess.text), guess.probability) for guess in guesses], context)


def _merged(readings: Sequence[Reading], context: Context) -> list[Reading]:
    by_meaning: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.probability):
        meaning = _meaning(reading, context) if len(readings) > 1 else ""
        same = by_meaning.get(meaning)
        by_meaning[meaning] = replace(same, probability=same.probability + reading.probability) if same else reading
    return sorted(by_meaning.values(), key=lambda reading: -reading.probability)


def _meaning(reading: Reading, context: Context) -> str:
    if not all(draft.tool in context.services.tools and draft.tool != USE_TOOL for draft in reading.drafts):
        return repr(reading.drafts)
    try:
        calls = bind(reading.drafts, replace(context, drafts=reading.drafts)).calls
    except Question, UserError:
        return repr(reading.drafts)
    # Whether a reason is given, and where its words begin, does not make it another change.
    return repr([(call.tool, {k: v for k, v in call.arguments.items() if k != "reason"}) for call in calls])
