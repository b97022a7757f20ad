"""Decide, where the ranking does most of it: the shortcut, and the starter model's choice from a short list."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from threading import Event

from app.agent.prompts import intent_prompt, short_list_prompt
from app.agent.turn import Turn
from app.models.chat import ChatModel, Request
from knowledge.base.wording import Joined, Phrase
from tools.arguments.cameras import which_camera
from tools.declaration import Call, Question
from tools.language.words import Mention, Words, pattern
from tools.plans.routing import Route, intents_for
from tools.ranking import SEVERAL_STEPS, Ranked, Ranker
from tools.reading import Candidate, read_as

SURE, LIKELY, CLUELESS, DOUBT = 0.8, 0.6, 0.2, 0.1
SHORT_LIST, CLEAR_LEAD = 2, 3
RIVAL_SHARE = 0.8  # of the first's probability: from here on, the ranking has no objection to a tool
CAUTIONS = ("negation", "hypothetical", "how_to", "quoted")
NO_ARGUMENTS = {"type": "object", "additionalProperties": False}


def short_list(turn: Turn) -> list[Candidate]:
    best: dict[str, Ranked] = {}
    for ranked in turn.ranking:
        if ranked.intent.tool in turn.context.services.tools and len(best) < SHORT_LIST:
            best.setdefault(ranked.intent.tool, ranked)
    return [read_as(ranked, turn.context) for ranked in best.values()]


def likely_calls(turn: Turn, ranker: Ranker) -> list[list[Call]]:
    """Each part of the line read by itself, and the whole line's short list."""
    context, tools = turn.context, turn.context.services.tools
    parts = [part for part in context.words.split("request_break") if part.of("setting", "switch", "edit", "status")]
    bests = [(next(r for r in ranker.rank(part) if r.intent.tool in tools), part) for part in parts[: SHORT_LIST + 1]]
    in_turn = [read_as(best, replace(context, words=part)) for best, part in bests]
    whole = short_list(turn)
    cameras = {"cameras": [target for mention in context.words.of("camera")[:1] for target in mention.value]}

    def as_written(candidate: Candidate) -> Call:
        arguments = cameras | candidate.call.arguments
        ordered = {name: arguments[name] for name in candidate.tool.arguments.model_fields if name in arguments}
        return Call(
            candidate.tool.name,
            {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in ordered.items()},
        )

    actions = [as_written(candidate) for candidate in in_turn if candidate.tool.kind == "action"]
    return [actions, *([as_written(candidate)] for candidate in whole)]


def _gives_pause(candidate: Candidate, words: Words) -> bool:
    cues = {
        m.value for m in words.of("cue") if m not in candidate.used and (m.value == "asking" or not words.is_aside(m))
    }
    return bool(cues.intersection(CAUTIONS)) or ("question" in cues and "asking" not in cues)


def is_sure(candidate: Candidate, turn: Turn) -> bool:
    if candidate.tool.kind != "action":
        return turn.likelihood(candidate.tool.name) >= SURE
    return candidate.probability >= SURE and not _gives_pause(candidate, turn.context.words)


def shortcut(candidate: Candidate, turn: Turn) -> Call | None:
    """The call, if it is the one complete reading of the words."""
    is_whole = candidate.is_complete and not turn.has_second_request and not _strange_words(candidate, turn)
    return candidate.call if is_whole and is_sure(candidate, turn) else None


def _strange_words(candidate: Candidate, turn: Turn) -> Sequence[Mention]:
    """Free text, such as a scenario's description, may hold any word."""
    free_text = [value for value in candidate.call.arguments.values() if isinstance(value, str)]
    words = [word for word in turn.strange_words if not any(word.value in text for text in free_text)]
    return words if candidate.tool.kind == "action" else []


def choose_with(model: ChatModel, candidates: list[Candidate], turn: Turn, stop: Event) -> tuple[Candidate, bool]:
    """Let a small model choose, and say whether it and the ranking agree. If not, the ranking's first stands."""
    request = Request(short_list_prompt(turn, candidates), [], {c.tool.name: NO_ARGUMENTS for c in candidates})
    named = [piece.tool for piece in model.respond(request, stop) if isinstance(piece, Call)]
    for candidate in candidates:
        if [candidate.tool.name] == named and candidate.probability >= RIVAL_SHARE * candidates[0].probability:
            return candidate, True
    return candidates[0], False


def _stands_out(candidate: Candidate, turn: Turn) -> bool:
    rival = max(ranked.probability for ranked in turn.ranking[:3] if ranked.probability != candidate.probability)
    is_likely = candidate.probability >= min(LIKELY, max(2 * CLUELESS, CLEAR_LEAD * rival))
    return is_likely and turn.likelihood("take_no_action") < DOUBT and not _gives_pause(candidate, turn.context.words)


def call_or_question(candidate: Candidate, turn: Turn, seconded: bool) -> Call:
    """Where no model can be trusted with the rest of a line, a question is the right outcome."""
    words = turn.context.words
    is_action = candidate.tool.kind == "action"
    is_several = turn.ranking[0].intent.tool == SEVERAL_STEPS or (is_action and turn.has_second_request)
    if is_several and words.of("camera", "area", "alarm", "scenario", "setting"):
        raise Question("one_at_a_time")
    if turn.likelihood(candidate.tool.name) < CLUELESS and candidate.tool.kind != "knowledge":
        raise Question("not_understood")
    if candidate.question:
        raise candidate.question
    # Before part of a name, an unknown word may make it another place's: the "butter" of "butter store".
    for word, place in product(_strange_words(candidate, turn), words.of("camera", "area")):
        is_modifier = place.start == word.end + 1 and not pattern("not_a_modifier").search(word.value)
        if is_modifier and place.partial and place in candidate.used:
            name = words.text[word.start : place.end]
            raise Question("unknown_camera", which_camera(turn.context).choices, name=name)
    if is_action and candidate.unexplained:
        raise Question("unexplained", words=Joined(f"“{words.quote(mention)}”" for mention in candidate.unexplained))
    if is_action and not is_sure(candidate, turn) and not (seconded and _stands_out(candidate, turn)):
        turn.offered = candidate.call
        raise Question("did_you_mean", tool=Phrase(f"tool.{candidate.tool.name}"))
    return candidate.call


def intent_with(model: ChatModel, route: Route, turn: Turn, stop: Event) -> Call:
    """A small model writes the intent under a grammar that admits only those which the words allow."""
    calls = [Call("use_tool", i.model_dump(exclude_defaults=True)) for i in intents_for(turn.context.words, route)]
    if len(calls) == 1:
        return calls[0]
    turn.decided_by = "model"
    allowed = {"use_tool": {"enum": [call.arguments for call in calls]}}
    request = Request(intent_prompt(turn, route, calls), [], allowed)
    return next(
        (piece for piece in model.respond(request, stop) if isinstance(piece, Call) and piece in calls), calls[0]
    )
