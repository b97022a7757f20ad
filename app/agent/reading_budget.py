"""How much of the documents a model is given: what it can read while the operator is willing to wait."""

from pathlib import Path

from knowledge.library import Library
from knowledge.pages import size_of
from tools.declaration import Result

READING_S = 2
CHARACTERS_A_TOKEN, MOST_TOKENS = 3.5, 3000


def affordable(result: Result, library: Library, tokens_a_second: float) -> list[str]:
    """The whole pages if there is time; otherwise the passages, and never less than the first answer."""
    citations = result.citations
    budget = min(READING_S * tokens_a_second, MOST_TOKENS) * CHARACTERS_A_TOKEN
    places = dict.fromkeys((citation.document, citation.page) for citation in citations)
    pages = [f"[{s.title}]\n{s.page.text}" for document, number in places for s in library.pages.of(document, number)]
    if sum(map(size_of, pages)) <= budget:
        return pages
    passages: list[str] = []
    for citation in citations:
        section = "" if citation.section in citation.quote else citation.section
        text = "\n".join(
            filter(None, [f"[{Path(citation.title).stem[:40]}]", section, citation.table_header, citation.quote])
        )
        if passages and sum(map(size_of, [*passages, text])) > (
            MOST_TOKENS if citation.continues or result.disagrees else budget
        ):
            break
        passages.append(text[:MOST_TOKENS])
    return passages
