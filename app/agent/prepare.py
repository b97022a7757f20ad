"""Prepare: the site's state, what the words mention, and the ranking of the tools."""

import re
from dataclasses import replace

from app.agent.decide import SURE
from app.agent.follow_up import whole_question, whole_request
from app.agent.turn import Memory, Turn
from knowledge.base.wording import HANGUL, Language, language_of
from knowledge.terms import STOP_WORDS
from tools.context import Context, Services
from tools.declaration import Call
from tools.imported.terms import stems_of
from tools.language.scan import scan
from tools.language.words import NAMES, Words
from tools.plans.errand import Asked, Errand
from tools.plans.routing import asks_for_change, route_for
from tools.ranking import FOLLOW_UP, SEVERAL_STEPS, Ranked, Ranker
from tools.reading import SEARCH, reweighed
from tools.sites.lookout import Sight

WANTS_CHANGE = ("action", "ask_what_to_change", FOLLOW_UP, SEVERAL_STEPS)
NOT_A_COMMAND = ("negation", "hypothetical", "report", "how_to", "question")
PLAINLY_NO_CHANGE, PLAUSIBLE, MARGIN = 0.05, 0.5, 0.15
FEWEST_ENGLISH_WORDS = 2
POSSIBLE_EMERGENCY = 0.3


def prepare(text: str, memory: Memory, services: Services, sight: Sight, ranker: Ranker, source: str | None) -> Turn:
    typed = words = scan(text, site := sight.site)
    ranking = ranker.rank(words)
    language = _language(typed, memory.language)
    context = Context(
        services, site, text, words, memory.focus, source, True, sight.trouble, memory.errand.next(), language=language
    )
    if turn := _for_imported_system(Turn(context, language, ranking), memory):
        return turn
    # Someone in danger is never the rest of an earlier request.
    is_only_a_name = not words.rewritten(dict.fromkeys(words.of(*NAMES), "")).strip(" .")
    danger = sum(ranked.probability for ranked in ranking if ranked.intent.tool == "report_emergency")
    if danger > POSSIBLE_EMERGENCY and not is_only_a_name:
        memory = replace(memory, words=None, question="")
    if request := whole_question(words, ranking[0], memory):
        words = scan(request, site)
        ranking = [Ranked(next(r.intent for r in ranking if r.intent.tool == SEARCH), 1), Ranked(ranking[0].intent, 0)]
    elif request := whole_request(words, ranking[0], memory, site):
        words = scan(request, site)
        ranking = ranker.rank(words)
    context = replace(context, words=words)
    turn = Turn(context, language, reweighed(ranking, context))
    if turn.likelihood("action") > PLAINLY_NO_CHANGE:
        turn.has_second_request = _has_second_request(turn, ranker)
        turn.strange_words = [word for word in ranker.strange_words(words) if not words.is_aside(word)]
    # Two independent signs must agree before the gate overrules a model: the ranking, and a telling word.
    if (
        turn.likelihood(*WANTS_CHANGE) < PLAINLY_NO_CHANGE
        and words.has(*NOT_A_COMMAND)
        and not words.has("condition", "yes")
    ):
        turn.context = replace(turn.context, may_change=False)
    return turn


def _for_imported_system(turn: Turn, memory: Memory) -> Turn | None:
    context, errand = turn.context, memory.errand
    if errand.asked and errand.intent and memory.words and (answer := _answer_to(errand.asked, turn)):
        call = Call("use_tool", errand.intent.model_dump(exclude_defaults=True))
        errand = Errand(errand.focus, answers=errand.answers | {errand.asked.key: answer}, approved=errand.approved)
        context = replace(context, words=memory.words, errand=errand, may_change=asks_for_change(memory.words))
        return replace(turn, context=context, language=memory.language, settled=call)
    if memory.asked and memory.asked.wants_free_text:  # A scenario's description may speak of anything.
        return None
    route = route_for(context.words, context.services.toolbox.systems(), next(reversed(errand.found), ""))
    context = replace(context, may_change=asks_for_change(context.words))
    return replace(turn, context=context, route=route) if route else None


def _answer_to(asked: Asked, turn: Turn) -> str | None:
    """None if the line is rather a request of its own."""
    words, options = turn.context.words, list(asked.options)
    if turn.context.typed in options:
        return asked.options[turn.context.typed]
    if words.has("question") or turn.likelihood("take_no_action", "report_emergency") > SURE or words.of("setting"):
        return None
    if not options:
        return turn.context.typed
    places = [int(place) for place in words.values("position") if int(place) < len(options)]
    said = set(stems_of(words.text))
    fitting = [options[place] for place in places] or [line for line in options if said and said <= set(stems_of(line))]
    by_id = [value for value in asked.options.values() if value == words.text]
    return by_id[0] if by_id else asked.options[fitting[0]] if len(fitting) == 1 else None


def _has_second_request(turn: Turn, ranker: Ranker) -> bool:
    """Whether one part of the line, ranked alone, asks for another action than the whole does."""
    tools, parts = turn.context.services.tools, turn.context.words.split("request_break")
    telling = [part for part in parts if part.of("setting", "switch", "edit") and part.of("setting", *NAMES)]
    bests = [ranker.rank(part)[0] for part in telling if len(parts) > 1]
    bar = max(PLAUSIBLE, turn.ranking[0].probability - MARGIN)
    names = {best.intent.tool for best in bests if best.probability > bar} & set(tools)
    return any(tools[name].kind == "action" for name in names - {turn.ranking[0].intent.tool})


def _language(words: Words, so_far: Language) -> Language:
    """A name counts for little: "how is 하역장 2 doing?" is English, and the answer "Dock 2" changes nothing."""
    rest = words.rewritten(dict.fromkeys(words.of(*NAMES), " "))
    if HANGUL.search(words.text):
        english, korean = re.findall("[A-Za-z]{2,}", rest.lower()), re.findall("[가-힣]+", rest)
        # A Korean term may stand in an English sentence, but a Korean sentence ends in Korean.
        is_english = STOP_WORDS.intersection(english) and not re.search(r"[가-힣]\W*$", rest)
        return "en" if is_english and len(english) >= max(FEWEST_ENGLISH_WORDS, len(korean)) else "ko"
    return language_of(words.rewritten(dict.fromkeys(words.of(*NAMES, "duration"), " ")), so_far)
