"""What the documents say to a question, and how sure that is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.library import MANUAL_SOURCES
from knowledge.markers import mark
from knowledge.pages import Citation
from knowledge.quoting import Quote, quotes_for
from knowledge.search import Findings, Hit, Search
from knowledge.terms import terms_of

MOST_ANSWERS = 3
# Fitted to the catalogue's cross-encoder: its score, plus half the lead over the first passage that is not shown.
SURE, UNRELATED, DOUBTFUL, MOST_LEAD = 5.0, -7.3, -4.5, 6.0
SURE_OF_MANUAL = 3.6  # Shiftmate's own has one short section for each subject, so near misses are rare.
SOME_OF_THE_WORDS, HARDLY_ANY = 0.25, 0.15
RIVAL, FAR_BEHIND = 2.5, 4.0  # in the ranking's scores
QUANTITY = re.compile(r"(?<![\w.])(\d+(?:[.,]\d+)?) ?(%|°[CF]?|℃|[A-Za-z]{1,8}\b|[가-힣]{1,2})")


@dataclass(frozen=True)
class Evidence:
    citations: list[Citation]
    sure: bool = False
    disagrees: bool = False


def evidence_for(question: str, search: Search, source: str | None = None, with_manual: bool = True) -> Evidence:
    if not with_manual and not search.library.sources():
        return Evidence([])
    found = search.find(question, source, with_manual)
    if not found.hits or _is_unrelated(found.hits[0]):
        return Evidence([])
    best = found.hits[0]
    # Another document's answer is shown before more of the same one.
    rival = next((hit for hit in found.hits if _contradicts(hit, best, found)), None)
    wants_steps, answers = bool(mark("procedure").search(question)), list[list[Quote]]()
    for hit in [best, *filter(None, [rival]), *found.hits[1:]]:
        is_quoted = any(quote.holds(hit.stored, hit.passage) for answer in answers for quote in answer)
        if len(answers) < MOST_ANSWERS and not is_quoted and hit.score() > best.score() - FAR_BEHIND:
            answers.append(
                quotes_for(hit.stored, hit.passage, found.query, wants_steps and not answers, search.library.pages)
            )
    citations = _with_each_warning_once([quote.citation() for answer in answers for quote in answer])
    is_sure = _is_sure(found.hits)
    return Evidence(citations, is_sure, disagrees=is_sure and bool(rival))


def _is_unrelated(best: Hit) -> bool:
    bar = DOUBTFUL if best.signs["context"] < HARDLY_ANY else UNRELATED
    return best.signs["reading"] < bar and not best.signs["article"]


def _is_sure(hits: Sequence[Hit]) -> bool:
    best = hits[0]
    lead = min([MOST_LEAD, *(best.score() - hit.score() for hit in hits[MOST_ANSWERS:])])
    bar = SURE_OF_MANUAL if best.stored.source in MANUAL_SOURCES.values() else SURE
    return best.signs["reading"] + lead / 2 > bar and best.signs["context"] >= SOME_OF_THE_WORDS


def _contradicts(hit: Hit, best: Hit, found: Findings) -> bool:
    """It answers about as well, on the same subject, but with another figure in the same unit."""
    if (
        hit.stored.id == best.stored.id
        or hit.score() < best.score() - RIVAL
        or hit.signs["context"] < 0.9 * best.signs["context"]
    ):
        return False
    ours, theirs = _figures(best, found), _figures(hit, found)
    return any(not ours[unit] & theirs[unit] for unit in ours.keys() & theirs.keys())


def _figures(hit: Hit, found: Findings) -> dict[str, set[str]]:
    """By unit, in the sentence that comes closest to the question."""
    pieces = [p.text for p in hit.stored.page.pieces[hit.passage.start : hit.passage.end] if QUANTITY.search(p.text)]
    sentence = max(pieces, key=lambda text: found.query.coverage(set(terms_of(text))), default="")
    figures: dict[str, set[str]] = {}
    for number, unit in QUANTITY.findall(sentence):
        figures.setdefault(unit.lower().removesuffix("s"), set()).add(number)
    return figures


def _with_each_warning_once(citations: Sequence[Citation]) -> list[Citation]:
    shown: set[tuple[int, int]] = set()
    for citation in citations:
        citation.warnings = [] if (citation.document, citation.page) in shown else citation.warnings
        shown.add((citation.document, citation.page))
    return list(citations)
