"""From training lines to prompts and answers: filled in, scanned, and put after earlier turns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from carrying_on import ON_ALARMS, ON_SCENARIOS, TIMED, asked_after, can_take, lacking, merged, tools_taking
from filling import Filler, Typed
from rows import Row
from sites import InventedSite, invent_site

from tools.language.drafts import BARE, PLACES, Draft, Term, read_drafts, sort_of
from tools.language.marks import NAMES, Line, Mark, is_free
from tools.language.request import Exchange, Request
from tools.language.scan import marked, scan

CONVERSATIONS_A_SITE = 40
LABEL = re.compile(r"([a-z]+)\d")
KINDS_OF = {
    **dict.fromkeys(("cam", "area", "group", "pick", "scn"), (*NAMES, "number")),
    **dict.fromkeys(("alarm", "num"), ("alarm", "number")),
    **dict.fromkeys(("sec", "dur"), ("duration",)),
    **dict.fromkeys(("past", "day"), ("period",)),
    "clock": ("clock", "number", "alarm"),
}
"""The marks that may stand for each blank."""


class Unusable(Exception):
    """The scanner's marks do not bear the label out, or no earlier turn fits the row."""


@dataclass(frozen=True)
class Example:
    prompt: str
    answer: str
    row: Row


class ExampleMaker:
    def __init__(self, rows: Sequence[Row], seed: int) -> None:
        self._random = Random(seed)
        self._openers = [row for row in rows if not row.before and row.tool not in ("again", "answer", "choose")]
        self._by_tool = defaultdict(list)
        for row in self._openers:
            self._by_tool[row.tool].append(row)
        self._site: InventedSite
        self._recent: list[Exchange] = []

    def examples(self, last_rows: Sequence[Row]) -> Iterator[Example]:
        """Of each of the conversations that end in these rows."""
        for number, row in enumerate(last_rows):
            if number % CONVERSATIONS_A_SITE == 0:
                self._site = invent_site(self._random)
            with suppress(Unusable):
                yield from self._turns_of(row.conversation)

    def _turns_of(self, rows: Sequence[Row]) -> Iterator[Example]:
        filler, known = Filler(self._site, rows[0].language, self._random), dict[str, Term]()
        earlier = self._random.sample(self._recent, min(len(self._recent), self._random.choice([0, 1, 2, 2, 2])))
        for row in rows:
            line, drafts = self._labelled(row, filler, known)
            if row.tool in ("again", "answer"):
                before, drafts = self._carried_on(drafts[0], earlier.pop() if row.before else None, filler)
                earlier.append(before)
            elif not row.before:
                earlier += self._leading_up_to(drafts[0])
            drafts = [_pointing_back(draft, line, earlier) for draft in drafts]
            request = Request(line, self._site.snapshot, tuple(earlier))
            if all(mark in request.labels or _is_in(mark, line) for draft in drafts for mark in draft.all_marks):
                yield Example(request.prompt, request.write(drafts), row)
            earlier.append(Exchange(drafts, asked_after(drafts)))
            self._recent = [*self._recent[-300:], earlier[-1]]

    def _labelled(self, row: Row, filler: Filler, known: dict[str, Term]) -> tuple[Line, list[Draft]]:
        typed = filler.type_out(row.text)
        is_at_hand = "{pick" in row.text or self._random.random() < 0.3
        line = scan(typed.text, self._site.snapshot, list(filler.group.members) if is_at_hand else ())
        if line.text != typed.text:
            raise Unusable
        line = self._with_things(line, typed)
        quotes = [Mark("quote", line.text[start:end], start, end, line.text[start:end]) for start, end in typed.quotes]

        def term_for(word: str) -> Term:
            if word == "text" and quotes:
                known[word] = quotes.pop(0)
            elif word in typed.spans:
                known[word] = _term_for(word, typed.spans[word], line, filler)
            elif (word == "text" or LABEL.fullmatch(word)) and word not in known:
                raise Unusable
            return known.get(word, word)

        return line, _fewest(read_drafts(row.calls, term_for))

    def _with_things(self, line: Line, typed: Typed) -> Line:
        """Another system's words turn up in lines about the site as well, and must not capture them."""
        words = [word.span() for word in re.finditer(r"[A-Za-z]{4,}|[가-힣]{2,}", line.text)]
        strays = self._random.sample(words, 1) if words and self._random.random() < 0.05 else []
        spans = [span for span in typed.things or strays if is_free(*span, line.marks)]
        return marked(line.text, [*line.marks, *(Mark("system", "", *span) for span in spans)])

    def _some_turn(self, tools: Sequence[str]) -> Exchange:
        row = self._random.choice(self._by_tool[self._random.choice(tools)] or self._openers)
        drafts = self._labelled(row, Filler(self._site, row.language, self._random), {})[1]
        return Exchange(drafts, asked_after(drafts))

    def _leading_up_to(self, draft: Draft) -> list[Exchange]:
        """A turn for "it" to point at. Nothing is added for a line that stands by itself."""
        if draft.tool == "choose":
            turn = self._some_turn([*TIMED, *ON_ALARMS, "use_tool", "get_alarms", "search_documents"])
            return [replace(turn, asked=self._random.choice(["choice", "choice", ""]))]
        if "it" not in draft.terms():
            return []
        on_alarms = [*ON_ALARMS, "get_alarms", "get_alarms", "get_alarm_procedure"]
        tools = {
            **dict.fromkeys([*ON_ALARMS, "get_incident_report", "get_alarms", "write_log"], on_alarms),
            **dict.fromkeys([*ON_SCENARIOS, "get_scenarios"], (*ON_SCENARIOS, "get_scenarios")),
            "get_alarm_procedure": [*on_alarms, "report_emergency", "report_emergency"],
            "search_documents": ["search_documents"] * 4 + ["report_emergency", "get_alarm_procedure", "get_cameras"],
            "extend_change": ["set_monitoring", "mute_cameras", "get_schedule", *TIMED],
            "use_tool": ["use_tool"],
        }.get(draft.tool, [draft.tool, *TIMED[:-1], "get_cameras", "get_cameras", "get_alarms", "get_snapshot"])
        return [replace(self._some_turn(tools), asked="")]

    def _carried_on(self, change: Draft, before: Exchange | None, filler: Filler) -> tuple[Exchange, list[Draft]]:
        """The turn that an `again` or an `answer` follows, and the calls that the two make."""
        if before:
            return before, [merged(draft, change) for draft in before.drafts]
        tools = tools_taking(change)
        for _ in range(30 * bool(tools)):
            turn = self._some_turn(tools)
            first, *others = turn.drafts
            if others or turn.asked or not can_take(first, change):
                continue
            if change.tool == "again":
                return turn, [merged(first, change)]
            unfinished = lacking(first, change, list(filler.group.members), self._random)
            if asked := asked_after([unfinished]):
                return Exchange([unfinished], asked), [merged(unfinished, change)]
        raise Unusable


def _fewest(drafts: list[Draft]) -> list[Draft]:
    """The same change of two things is one call."""

    def all_but_names(draft: Draft) -> tuple[object, ...]:
        others = {clause: terms for clause, terms in draft.clauses.items() if clause}
        return draft.tool, others, {term for term in draft.terms() if sort_of(term) not in NAMES}

    kept = drafts[:1]
    for draft in drafts[1:]:
        last = kept[-1]
        if draft.tool in TIMED and all_but_names(draft) == all_but_names(last):
            kept[-1] = Draft(last.tool, {**last.clauses, BARE: tuple(dict.fromkeys(last.terms() + draft.terms()))})
        else:
            kept.append(draft)
    return kept


def _is_in(mark: Mark, line: Line) -> bool:
    return mark in line.marks or (mark.kind == "quote" and line.text[mark.start : mark.end] == mark.value)


def _term_for(blank: str, span: tuple[int, int], line: Line, filler: Filler) -> Term:
    sort, meant = blank[:-1], filler.filled[blank].meant
    if sort == "type":
        return meant
    marks = [mark for mark in line.marks if mark.overlaps(*span) and mark.kind in KINDS_OF.get(sort, ())]
    if sort in ("cam", "area", "group", "scn", "pick"):
        is_numbered = sort == "pick" or re.search(r"cam|캠|카메라|^\d+번$", filler.filled[blank].words, re.IGNORECASE)
        fitting = [m for m in marks if (is_numbered if m.kind == "number" else meant in (*m.value, *m.scenarios))]
        fitting.sort(key=lambda mark: mark.kind == "number")
        return next(iter(fitting or [mark for mark in marks if mark.value == ()]), "unknown")
    if len(marks) != 1:
        raise Unusable
    return marks[0]


def _pointing_back(draft: Draft, line: Line, earlier: Sequence[Exchange]) -> Draft:
    """A name from an earlier turn is "it", unless that turn's call is being completed or asked for once more."""
    last = earlier[-1] if earlier else Exchange([])
    last_names = [mark for other in last.drafts for mark in other.marks(*PLACES)]
    earlier_names = [mark for mark in draft.marks(*PLACES) if mark not in line.marks]
    is_same_read = draft.tool.startswith(("get_", "count_")) and draft.tool in [other.tool for other in last.drafts]
    is_in_last = set(earlier_names) <= set(last_names)
    has_moved_on = last_names and not set(earlier_names) & set(last_names)
    if not earlier_names or "all" in draft.terms() or has_moved_on or (is_in_last and (last.asked or is_same_read)):
        return draft
    kept = tuple(term for term in draft.terms() if term not in (*earlier_names, "it", "each"))
    return Draft(draft.tool, {**draft.clauses, BARE: ("it", *kept)})
