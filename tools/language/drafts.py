"""Calls as our model writes them: a tool, key words, and marks of the line. resources/lines/README.md has more."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from tools.language.marks import NAMES, Mark
from tools.sites.site import STATES, DetectionType

Term = str | Mark
TYPES: tuple[str, ...] = get_args(DetectionType)
STATUSES = ("open", "acknowledged", "false_alarm")
PLACES = (*NAMES, "number", "unknown")
AMOUNTS = ("number", "duration", "alarm")  # Any number over 100 may happen to be an alarm's too.
TIMES = ("period", "clock", *AMOUNTS)
BARE = ""
CLAUSES: dict[str, tuple[str, ...]] = {
    "detecting": TYPES,
    "lacking": TYPES,
    "alarmed": (*TYPES, "any"),
    **dict.fromkeys(("above", "below", "at_least", "at_most"), AMOUNTS),
    "except": (*PLACES, "it", *TYPES, *STATES, *STATUSES, "latest", "oldest"),
    "as": (*PLACES, "it"),
    "to": (*AMOUNTS, "max", "min"),
    **dict.fromkeys(("up_by", "down_by"), (*AMOUNTS, "unsaid")),
    "times": ("number", "double", "half"),
    "during": TIMES,
    **dict.fromkeys(("at", "from", "until"), (*TIMES, "shift_end", "unsaid")),
    "for": (*AMOUNTS, "unsaid"),
}
"""The key words and kinds of mark that may follow each clause's own word, in the order that clauses are written."""
WORD = re.compile(r'"[^"]*"|;|[^\s;]+')


def sort_of(term: Term) -> str:
    return term.kind if isinstance(term, Mark) else term


@dataclass(frozen=True)
class Draft:
    tool: str
    clauses: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)

    def terms(self, clause: str = BARE) -> tuple[Term, ...]:
        return self.clauses.get(clause, ())

    def words(self, among: Iterable[str], clause: str = BARE) -> list[str]:
        return [word for word in among if word in self.terms(clause)]

    def marks(self, *kinds: str, clause: str = BARE) -> list[Mark]:
        return [term for term in self.terms(clause) if isinstance(term, Mark) and term.kind in kinds]

    @property
    def all_marks(self) -> list[Mark]:
        return [term for terms in self.clauses.values() for term in terms if isinstance(term, Mark)]


def drafted(tool: str, terms: Iterable[Term]) -> Draft:
    """A term belongs to the clause before it if that can hold it, and is otherwise bare."""
    clauses: dict[str, tuple[Term, ...]] = {}
    clause = BARE
    for term in terms:
        if isinstance(term, str) and term in CLAUSES:
            clause = term
            continue
        clause = clause if sort_of(term) in CLAUSES.get(clause, ()) else BARE
        if term not in clauses.get(clause, ()):
            clauses[clause] = (*clauses.get(clause, ()), term)
    return Draft(tool, clauses)


def read_drafts(written: str, term_for: Callable[[str], Term]) -> list[Draft]:
    calls: list[list[str]] = [[]]
    for word in WORD.findall(written):
        if word == ";":
            calls.append([])
        else:
            calls[-1].append(word)
    return [drafted(tool, map(term_for, words)) for tool, *words in calls]


def write_drafts(drafts: Sequence[Draft], label_of: Callable[[Mark], str]) -> str:
    return "; ".join(" ".join(_words(draft, label_of)) for draft in drafts)


def _words(draft: Draft, label_of: Callable[[Mark], str]) -> Iterable[str]:
    """One order for each meaning, so that the model's probability is not split among several."""

    def place(term: Term) -> tuple[int, int, str]:
        if isinstance(term, Mark):
            return {"period": 0, "quote": 4}.get(term.kind, 1), term.start, ""
        return 0 if term in ("it", "all", "unknown") else 3 if term in TYPES else 2, 0, term

    yield draft.tool
    for clause in (BARE, *CLAUSES):
        if clause and draft.terms(clause):
            yield clause
        yield from (label_of(t) if isinstance(t, Mark) else t for t in sorted(draft.terms(clause), key=place))
