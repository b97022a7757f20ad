"""The words of a line that belong to an imported system, and the intent that they give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.base.wording import HANGUL
from tools.imported.terms import Term, effect_of, stems_of, terms_in, wanted_effects, word_list
from tools.imported.toolbox import System
from tools.language.drafts import Draft
from tools.language.marks import Line, Mark, is_free
from tools.language.scan import marked
from tools.plans.binding import api_pattern, spoken_values
from tools.plans.errand import Intent, Which

WHICH: dict[str, Which] = {"oldest": "oldest", "latest": "latest", "it": "that_one"}


@dataclass(frozen=True)
class Route:
    system: System
    thing: str = ""
    """What "it" stands for."""


def with_system_marks(line: Line, systems: Sequence[System]) -> Line:
    """Each system's name, and the things that it has. Whether the line is meant for it is the model's to say."""
    marks = [mark for mark in line.marks if not (mark.is_partial and mark.kind == "scenario")] if systems else []
    for system in systems:
        for word in (system.name, *(term.spelling for term in _things_said(terms_in(line.text), system))):
            found = re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", line.text, re.IGNORECASE)
            if found and is_free(*found.span(), marks):
                marks.append(Mark("system", system.name, *found.span()))
    others = [mark for mark in line.marks if is_free(mark.start, mark.end, marks)]
    return marked(line.text, [*marks, *others])


def route_for(line: Line, systems: Sequence[System], about: str) -> Route | None:
    """The system that is named; or else the one with the most things in the line; or else the one last spoken of."""
    name, _, thing = about.partition("/")
    terms = terms_in(line.text)

    def claim(system: System) -> tuple[bool, int, bool]:
        return bool(_name_in(system).search(line.text)), len(_things_said(terms, system)), system.name == name

    best = max(systems, key=claim, default=None)
    return Route(best, thing if claim(best) == (False, 0, True) else "") if best else None


def _name_in(system: System) -> re.Pattern[str]:
    name = re.escape(system.name)
    return re.compile(rf"^{name}[:,]|\b(?:in|on|from|via|ask) {name}\b|(?<![a-z]){name}(?:에서|에|로)(?![가-힣])", re.I)


def _senses(term: Term) -> frozenset[str]:
    """An English word stands for itself; a Korean one for its translations."""
    return frozenset({term.own}) if term.own.isascii() else term.stems


def _things_said(terms: Sequence[Term], system: System) -> list[Term]:
    things = {node.thing for node in system.nodes} - word_list("general") - word_list("read") - word_list("update")
    return [term for term in terms if _senses(term) & things]


def intent_for(line: Line, route: Route, draft: Draft) -> Intent:
    """The best operation, with what the words say of its target and values."""
    system, text = route.system, f"{_name_in(route.system).sub(' ', line.text)} {route.thing}".strip()
    matches = system.retrieval.matches(_with_verb_as_thing(text, system))
    # "Find it and cancel it" is about cancelling; the finding follows from the graph.
    is_change = "read" not in draft.terms()
    fitting = [match for match in matches if (system.nodes[match.number].effect != "read") == is_change] or matches
    return _intent(line, system, fitting[0].number, next((WHICH[word] for word in draft.words(WHICH)), None))


def _with_verb_as_thing(text: str, system: System) -> str:
    """Where an API has reservations, to reserve is to create one."""
    made = {node.thing for node in system.nodes if node.effect == "create"}
    terms = terms_in(text)
    verbs = [term for term in terms if any(map(effect_of, _senses(term)))]
    opening = terms[0] if terms and not HANGUL.search(text) else verbs[-1] if verbs else None
    is_order = wanted_effects(text, terms) != ["read"] and all(term is opening for term in verbs)
    is_verb = opening and not opening.spelling.endswith("s") and _senses(opening) & made
    return f"create {min(_senses(opening) & made)}" if opening and is_verb and is_order else text


def _intent(line: Line, system: System, number: int, which: Which | None) -> Intent:
    operation, node = system.operations[number], system.nodes[number]
    values = spoken_values(operation, line)
    text = line.without("duration", "clock")
    text = api_pattern("reason").sub(" ", _name_in(system).sub(" ", text))
    text = re.sub(r"\b(?:if|unless|provided)\b.*|\S*(?:으면|하면|되면|다면)(?![가-힣])", " ", text)
    related = [number, *(edge.other for edge in node.edges)]
    own = {word for other in related for word in system.retrieval.keywords.headings[other]} | word_list("general")
    own |= {word for name, value in values.items() for word in stems_of(f"{name} {value}")}
    tokens = [t for t in text.split() if any(not (term.stems & own or _is_verb(term)) for term in terms_in(t))]
    return Intent(action=system.full_name(number), target=" ".join(tokens).strip("?.!, "), which=which, values=values)


def _is_verb(term: Term) -> bool:
    return not term.spelling.endswith(("ed", "ing")) and any(map(effect_of, _senses(term)))
