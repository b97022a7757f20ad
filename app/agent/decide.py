"""Decide: which reading is acted on. Each decider in the list is asked until one knows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from app.agent.prompts import choice_prompt
from app.agent.turn import Reading, Turn
from app.models.chat import ChatModel
from knowledge.base.wording import Joined, Phrase, UserError, say
from tools.binding import bind
from tools.context import Context
from tools.declaration import Call, Question
from tools.describe import change_line
from tools.preview import preview_of
from tools.syntax import ONLY_IF, USE_TOOL

# Chosen on held-out conversations; docs/own-model.md has the figures.
SURE = 0.6
SURE_BESIDE_A_LARGER_MODEL = 0.75
WORTH_A_SECOND_OPINION = 0.45
MOST_CHANGES_IN_A_CHOICE = 2
Decider = Callable[[Turn, Sequence[Reading], ChatModel | None], Reading | None]


def our_model(turn: Turn, readings: Sequence[Reading], larger: ChatModel | None) -> Reading | None:
    """Looking something up costs less than a question would, however unsure."""
    best, tools = readings[0], turn.context.services.tools
    is_harmless = not any(tools[d.tool].kind in ("action", "desk") for d in best.drafts if d.tool in tools)
    return best if is_harmless or best.probability >= (SURE_BESIDE_A_LARGER_MODEL if larger else SURE) else None


def larger_model(turn: Turn, readings: Sequence[Reading], larger: ChatModel | None) -> Reading | None:
    """It picks among the readings, so it can bring in no target or value of its own."""
    if not larger or not (choices := _worded(readings, turn)):
        return None
    with turn.trace.step("larger model") as details, suppress(UserError):  # If it fails, the operator is asked.
        answers = larger.respond(choice_prompt(turn, list(choices)), turn.stop)
        numbers = [answer.arguments.get("number") for answer in answers if isinstance(answer, Call)]
        details["chose"] = numbers
        for number, reading in enumerate(choices.values(), 1):
            if numbers == [number] and reading.probability >= WORTH_A_SECOND_OPINION:
                return reading
    return None


def operator(turn: Turn, readings: Sequence[Reading], larger: ChatModel | None) -> Reading | None:
    turn.offered = _worded(readings, turn)
    if readings[0] not in turn.offered.values():
        turn.offered = {}
        return readings[0]  # It leads to a question or a refusal of its own.
    raise Question("did_you_mean", turn.offered, about="choice")


DECIDERS: tuple[Decider, ...] = (our_model, larger_model, operator)


def decide(turn: Turn, readings: Sequence[Reading], larger: ChatModel | None) -> Reading:
    return next(reading for decider in DECIDERS if (reading := decider(turn, readings, larger)))


def _worded(readings: Sequence[Reading], turn: Turn) -> dict[str, Reading]:
    """Those that could be carried out as they stand."""
    choices: dict[str, Reading] = {}
    for reading in readings:
        with suppress(Question, UserError):
            if words := _in_words(reading, replace(turn.context, drafts=reading.drafts)):
                choices.setdefault(say(Joined(words, "; "), turn.language), reading)
    return choices


def _in_words(reading: Reading, context: Context) -> list[object]:
    tools = context.services.tools
    if reading.calls(USE_TOOL) or not all(draft.tool in (*tools, ONLY_IF) for draft in reading.drafts):
        return []
    calls = bind(reading.drafts, context).calls
    actions = [call for call in calls if tools[call.tool].kind == "action"]
    changes = preview_of(actions, context).shown if actions else []
    words: list[object] = [change_line(change) for change in changes[:MOST_CHANGES_IN_A_CHOICE]]
    words += [Phrase("value.more", count=len(rest))] if (rest := changes[MOST_CHANGES_IN_A_CHOICE:]) else []
    return words + [Phrase(f"tool.{call.tool}") for call in calls if call not in actions]
