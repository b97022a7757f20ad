"""Reading the words as a call of one tool, and finding what that leaves unexplained."""

from dataclasses import dataclass

from tools.arguments.documents import known_sources
from tools.context import Context, Reading
from tools.declaration import Call, Question, Tool
from tools.language.words import NAMES, Mention
from tools.ranking import FOLLOW_UP, SEVERAL_STEPS, Ranked

BEYOND_ONE_CALL = ("condition", "copy", "future")
LEADERS, UNEXPLAINED_ODDS, NEEDLESS_ODDS = 4, 0.15, 0.1
SEARCH, DOCUMENT_ODDS = "search_documents", 3.5
REMARK_ROLES = ("count", "from", "ago", "recent", "since")


@dataclass(frozen=True)
class Candidate:
    tool: Tool
    probability: float
    call: Call
    question: Question | None
    """Set where a name is unknown or ambiguous, or the words contradict the reading."""
    is_contradicted: bool
    used: set[Mention]
    unexplained: list[Mention]

    @property
    def is_complete(self) -> bool:
        return not self.question and not self.unexplained and set(self.tool.required) <= set(self.call.arguments)


def read_as(ranked: Ranked, context: Context) -> Candidate:
    tool, implied = context.services.tools[ranked.intent.tool], ranked.intent.examples.arguments
    reading, arguments, question = Reading(context), dict(implied), None
    is_contradicted = False
    for name, slot in sorted(tool.slots.items(), key=lambda item: item[1].read_last):
        try:
            value = slot.read(reading)
            if value is not None and arguments.setdefault(name, value) != value and slot.ask:
                is_contradicted = True
                raise slot.ask(context)
        except Question as raised:
            question = question or raised
    unexplained = [
        mention
        for mention in reading.words.mentions
        if mention not in reading.used and _matters(mention, reading, tool)
    ]
    cares = tool.kind in ("action", "meta")
    return Candidate(
        tool,
        ranked.probability,
        Call(tool.name, arguments),
        question,
        is_contradicted,
        reading.used,
        unexplained if cares else [],
    )


def reweighed(ranking: list[Ranked], context: Context) -> list[Ranked]:
    """The ranking, given how well the leading tools can account for the names and values in the words."""
    priors = _priors(context)
    odds = [r.probability * priors.get(r.intent.tool, 1) for r in ranking]
    leaders = {
        n: read_as(r, context) for n, r in enumerate(ranking[:LEADERS]) if r.intent.tool in context.services.tools
    }
    for place, candidate in leaders.items():
        odds[place] *= UNEXPLAINED_ODDS if candidate.unexplained or candidate.is_contradicted else 1
    if any(candidate.is_complete and candidate.tool.kind == "action" for candidate in leaders.values()):
        odds = [
            share * (NEEDLESS_ODDS if r.intent.tool == SEVERAL_STEPS else 1)
            for share, r in zip(odds, ranking, strict=True)
        ]
    elif leaders.get(0) and leaders[0].unexplained and leaders[0].tool.kind == "action":
        return ranking  # It is still a request for a change, only not a simple one.
    total = sum(odds)
    return sorted(
        (Ranked(r.intent, share / total) for share, r in zip(odds, ranking, strict=True)), key=lambda r: -r.probability
    )


def _priors(context: Context) -> dict[str, float]:
    words, nouns = context.words, set(context.words.values("noun"))
    names_action = words.of("switch") or {"remove", "add"} & set(words.values("edit"))
    priors = {FOLLOW_UP: UNEXPLAINED_ODDS**2 if names_action else 1}
    if words.of("setting") and (words.of(*NAMES) or words.has("whole_site")):
        wants_text = words.has("how_to", "hypothetical") or "document" in nouns
        return priors | {SEARCH: 1 if wants_text else NEEDLESS_ODDS / 2}
    is_about_site = any(not name.partial for name in words.of(*NAMES)) or nouns & {"camera", "alarm", "scenario"}
    # A site's own documents may be about anything, which no examples can foresee. An emergency keeps its lead.
    if not is_about_site and known_sources(context):
        return priors | dict.fromkeys((SEARCH, "report_emergency"), DOCUMENT_ODDS)
    return priors


def _matters(mention: Mention, reading: Reading, tool: Tool) -> bool:
    words = reading.words
    is_remark = words.is_aside(mention) and not any(words.in_one_clause(mention, used) for used in reading.used)
    if (mention.kind == "number" or mention.value == "future") and is_remark:
        return False
    if mention.value == "equipment":  # "Stop the pump at Dock 2" is not about the camera there.
        clause = words.clause_of(mention)
        is_about_detection = clause.of("setting", "type", "scenario", "alarm") or len(clause.values("noun")) > 1
        return (
            tool.kind == "action"
            and bool(clause.of("switch") or clause.of(*NAMES))
            and not (is_about_detection or words.of("setting"))
        )
    if mention.kind == "switch":  # Beside two settings, it is a request of its own.
        return tool.kind == "action" and len(words.clause_of(mention).values("setting")) > 1
    if mention.kind == "cue":
        return mention.value in BEYOND_ONE_CALL
    if mention.kind in NAMES:
        return not mention.partial
    return mention.kind in ("number", "duration", "clock") and mention.role not in REMARK_ROLES
