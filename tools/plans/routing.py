"""Whether a line is meant for an imported system, and the intents that its words allow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.base.wording import HANGUL
from tools.imported.terms import Term, effect_of, stems_of, terms_in, wanted_effects, word_list
from tools.imported.toolbox import System
from tools.language.words import NAMES, Words, pattern
from tools.plans.binding import spoken_values
from tools.plans.errand import Intent, Which

CLOSE, MOST_OPTIONS = 0.35, 3


@dataclass(frozen=True)
class Route:
    system: System
    is_doubtful: bool
    """It may as well be a question for the documents."""
    thing: str = ""
    """What "it" stands for."""


def route_for(words: Words, systems: Sequence[System], about: str) -> Route | None:
    """The line must name the system, or one of its things and none of the site's, or point back at one."""
    for system in systems:
        if _name_in(system).search(words.text):
            return Route(system, is_doubtful=False)
    if (
        any(m.value and not m.partial for m in words.of(*NAMES))
        or words.has("how_to")
        or "document" in words.values("noun")
    ):
        return None
    terms = terms_in(words.text)
    ours = [term for term in terms if _senses(term) & word_list("built_in")]
    counts = {system: len(_things_said(terms, system, ours)) for system in systems}
    best = max(counts, key=counts.__getitem__, default=None)
    if not best or counts[best] <= len(ours):
        name, _, thing = about.partition("/")
        points_back = words.has("pronoun") and not ours and any(map(_is_verb, terms))
        return next((Route(system, False, thing) for system in systems if points_back and system.name == name), None)
    is_question = wanted_effects(words.text, terms) in ([], ["read"])
    return Route(best, is_question and not all(map(best.retrieval.keywords.likenesses, terms)))


def _name_in(system: System) -> re.Pattern[str]:
    name = re.escape(system.name)
    return re.compile(rf"^{name}[:,]|\b(?:in|on|from|via|ask) {name}\b|(?<![a-z]){name}(?:에서|에|로)(?![가-힣])", re.I)


def _senses(term: Term) -> frozenset[str]:
    """An English word stands for itself; a Korean one for its translations."""
    return frozenset({term.own}) if term.own.isascii() else term.stems


def _things_said(terms: Sequence[Term], system: System, ours: Sequence[Term]) -> list[Term]:
    things = {node.thing for node in system.nodes} - word_list("general") - word_list("read") - word_list("update")
    return [term for term in terms if _senses(term) & things and term not in ours]


def asks_for_change(words: Words) -> bool:
    is_remark = words.has("hypothetical", "how_to") or (words.has("negation", "report") and not words.has("condition"))
    return not is_remark and (words.has("asking") or not words.has("question"))


def intents_for(words: Words, route: Route) -> list[Intent]:
    """The best operation and its near rivals, each with what the words say of its target and values."""
    system, text = route.system, f"{_name_in(route.system).sub(' ', words.text)} {route.thing}".strip()
    matches = system.retrieval.matches(_with_verb_as_thing(text, system))
    # "Find it and cancel it" is about cancelling; the finding follows from the graph.
    changes = [effect for effect in wanted_effects(text, terms_in(text)) if effect != "read"]
    is_change = bool(changes) or _with_verb_as_thing(text, system) != text
    fitting = [m for m in matches if (system.nodes[m.number].effect != "read") == is_change] or matches
    close = [match.number for match in fitting[:MOST_OPTIONS] if match.score > fitting[0].score - CLOSE]
    return [_intent(words, system, number) for number in close]


def _with_verb_as_thing(text: str, system: System) -> str:
    """Where an API has reservations, to reserve is to create one."""
    made = {node.thing for node in system.nodes if node.effect == "create"}
    terms = terms_in(text)
    verbs = [term for term in terms if any(map(effect_of, _senses(term)))]
    opening = terms[0] if terms and not HANGUL.search(text) else verbs[-1] if verbs else None
    is_order = wanted_effects(text, terms) != ["read"] and all(term is opening for term in verbs)
    is_verb = opening and not opening.spelling.endswith("s") and _senses(opening) & made
    return f"create {min(_senses(opening) & made)}" if opening and is_verb and is_order else text


def _intent(words: Words, system: System, number: int) -> Intent:
    operation, node = system.operations[number], system.nodes[number]
    values = spoken_values(operation, words)
    text = words.rewritten(dict.fromkeys(words.of("duration", "clock"), " "))
    text = pattern("reason").sub(" ", _name_in(system).sub(" ", text))
    text = re.sub(r"\b(?:if|unless|provided)\b.*|\S*(?:으면|하면|되면|다면)(?![가-힣])", " ", text)
    related = [number, *(edge.other for edge in node.edges)]
    own = {word for other in related for word in system.retrieval.keywords.headings[other]} | word_list("general")
    own |= {word for name, value in values.items() for word in stems_of(f"{name} {value}")}
    tokens = [t for t in text.split() if any(not (term.stems & own or _is_verb(term)) for term in terms_in(t))]
    return Intent(
        action=system.full_name(number), target=" ".join(tokens).strip("?.!, "), which=_which(words), values=values
    )


def _is_verb(term: Term) -> bool:
    return not term.spelling.endswith(("ed", "ing")) and any(map(effect_of, _senses(term)))


def _which(words: Words) -> Which | None:
    stems = {word for term in terms_in(words.text) for word in term.stems}
    if "oldest" in words.values("order") or stems & {"oldest", "earliest"}:
        return "oldest"
    return "latest" if "latest" in stems else "that_one" if words.has("pronoun") else None
