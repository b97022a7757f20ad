"""What our model may write for a request, as a grammar that follows from the tools' declarations."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from knowledge.base.files import fingerprint
from tools.arguments.cameras import CAMERAS
from tools.arguments.places import POSITIONS
from tools.declaration import Slot, Tool
from tools.language.drafts import CLAUSES
from tools.language.request import LETTERS, Request

ONLY_IF, CHOOSE, USE_TOOL = "only_if", "choose", "use_tool"
MOST_CALLS, MOST_TERMS = 6, 24


@dataclass(frozen=True)
class Syntax:
    words: tuple[str, ...]
    """Key words and kinds of mark that may stand bare."""
    clauses: tuple[str, ...] = ()


def _syntax_of(slots: Iterable[Slot]) -> Syntax:
    slots = list(slots)
    words, clauses = {w for slot in slots for w in slot.words}, {c for slot in slots for c in slot.clauses}
    return Syntax(tuple(sorted(words)), tuple(clause for clause in CLAUSES if clause in clauses))


def syntax_of(tools: Mapping[str, Tool]) -> dict[str, Syntax]:
    """Besides the tools: a condition on the calls after it, the answer to a choice, and a line for another system."""
    return {name: _syntax_of(tool.slots.values()) for name, tool in tools.items()} | {
        ONLY_IF: _syntax_of([CAMERAS]),
        CHOOSE: Syntax(POSITIONS),
        USE_TOOL: Syntax(("read", "change", "it", "latest", "oldest")),
    }


def syntax_fingerprint(tools: Mapping[str, Tool]) -> str:
    """Weights that were trained for another cannot be trusted to write these calls."""
    arguments = {name: sorted(tool.arguments.model_fields) for name, tool in sorted(tools.items())}
    return fingerprint(sorted(syntax_of(tools).items()), arguments, CLAUSES)


def grammar_for(request: Request, syntax: Mapping[str, Syntax]) -> str:
    """In llguidance's form. It admits no label that the request lacks, and no quotation that is not from its line."""

    def any_of(sorts: Iterable[str]) -> str:
        labels = [label for mark, label in request.labels.items() if mark.kind in sorts]
        choices = [json.dumps(f" {word}") for word in (*labels, *(sort for sort in sorts if sort not in LETTERS))]
        return " | ".join([*choices, *(["QUOTE"] if "quote" in sorts and request.quotable else [])])

    clauses = {clause: terms for clause in CLAUSES if (terms := any_of(CLAUSES[clause]))}
    calls = []
    for name, allowed in syntax.items():
        parts = [json.dumps(f" {name}"), *([f"({bare}){{0,{MOST_TERMS}}}"] if (bare := any_of(allowed.words)) else [])]
        calls.append(" ".join([*parts, *(f"{clause.upper()}?" for clause in allowed.clauses if clause in clauses)]))
    rules = [
        "start: CALLS",
        f'CALLS: CALL (";" CALL){{0,{MOST_CALLS - 1}}}',
        f"CALL: {' | '.join(calls)}",
        *(f'{clause.upper()}: " {clause}" ({terms}){{1,{MOST_TERMS}}}' for clause, terms in clauses.items()),
        'QUOTE: " \\"" WORDS "\\""',
        f"WORDS: %regex {json.dumps({'substring_chars': request.quotable})}",
    ]
    return "\n".join(rules)
