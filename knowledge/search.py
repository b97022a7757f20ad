"""Finding the passages that may answer a question: Qdrant finds pages, and a cross-encoder reads the best passages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from knowledge.base.wording import Joined, language_of, problem
from knowledge.embedding import Embedder, Vectors
from knowledge.index.page_index import PageIndex
from knowledge.library import MANUAL, MANUAL_SOURCES, Library
from knowledge.page_store import StoredPage
from knowledge.pages import Passage
from knowledge.query import Query
from knowledge.reranking import Reranker
from knowledge.terms import terms_of

KEYWORD_PAGES, NEAREST_PASSAGES, PAGES_OPENED, PASSAGES_READ = 50, 120, 36, 16
MEANING_WEIGHT = 0.7  # beside keywords, in choosing the pages to open
# What each sign counts for, before and after the cross-encoder has read the passage.
SHORT_LISTING = {"keywords": 3.0, "coverage": 4.0, "context": 9.0, "meaning": 1.4, "article": 8.0}
RANKING = {"keywords": 0.8, "coverage": 0.6, "context": 3.0, "meaning": 0.3, "article": 8.0, "reading": 1.2}


@dataclass
class Hit:
    stored: StoredPage
    passage: Passage
    signs: dict[str, float] = field(default_factory=dict)

    def score(self, weights: dict[str, float] = RANKING) -> float:
        return sum(weight * self.signs[sign] for sign, weight in weights.items())


@dataclass(frozen=True)
class Findings:
    query: Query
    hits: list[Hit]
    """Those that the cross-encoder has read, best first."""
    runners_up: list[Hit]


class Search:
    def __init__(self, library: Library, index: PageIndex, embedder: Embedder, reranker: Reranker) -> None:
        self.library, self._index, self._embedder, self._reranker = library, index, embedder, reranker

    def pages(self, question: str, source: str | None = None, limit: int = 10) -> list[StoredPage]:
        found = self.find(question, source)
        return list({hit.stored.id: hit.stored for hit in [*found.hits, *found.runners_up]}.values())[:limit]

    def find(self, question: str, source: str | None = None, with_manual: bool = True) -> Findings:
        query, meaning, pages = self.first_stage(question, source, with_manual)
        hits = self._passages(query, meaning, pages)
        hits.sort(key=lambda hit: (-hit.score(SHORT_LISTING), *_place(hit.stored)))
        read = hits[:PASSAGES_READ]
        for hit, score in zip(read, self._reranker.scores(question, [_as_read(hit) for hit in read]), strict=True):
            hit.signs["reading"] = score
        return Findings(query, sorted(read, key=lambda hit: -hit.score()), hits[PASSAGES_READ:])

    def first_stage(
        self, question: str, source: str | None, with_manual: bool = True
    ) -> tuple[Query, Vectors, list[tuple[StoredPage, float]]]:
        """The likeliest pages, each with its keyword score as a share of the best."""
        known = {name: name for name in self.library.sources()} | {MANUAL: MANUAL_SOURCES[language_of(question)]}
        if source and source not in known:
            raise problem("no_such_source", name=source, sources=Joined(known))
        sources = [known[source]] if source else [own for name, own in known.items() if with_manual or name != MANUAL]
        query, meaning = Query(question, self.library.pages.rarity()), self._embedder.embed([question])[0]
        by_keywords = self._index.best_pages(query.vector, sources, KEYWORD_PAGES)
        by_meaning = self._index.best_pages(meaning.tolist(), sources, NEAREST_PASSAGES)
        keyword_lead, meaning_lead = _leads(by_keywords), _leads(by_meaning)
        scores = {
            page: keyword_lead.get(page, 0) + MEANING_WEIGHT * meaning_lead.get(page, 0)
            for page in by_keywords | by_meaning
        }
        # Going through the library drops whatever has been removed from it.
        pages = self.library.pages.searched(sorted(scores, key=lambda page: -scores[page])[:PAGES_OPENED])
        best = max(by_keywords.values(), default=0) or 1
        return query, meaning, [(page, by_keywords.get(page.id, 0) / best) for page in pages]

    def _passages(self, query: Query, meaning: Vectors, pages: Sequence[tuple[StoredPage, float]]) -> list[Hit]:
        vectors, hits = self.library.pages.vectors([stored for stored, _ in pages]), []
        closeness = {key: float(vector @ meaning) for key, vector in vectors.items()}
        values = np.array(sorted(closeness.values()) or [0])
        for stored, keywords in pages:
            subject = set(terms_of(stored.subject))
            for number, passage in enumerate(stored.page.passages):
                own = set(terms_of(passage.in_context))
                signs = {
                    "keywords": keywords,
                    "article": float(query.names_article_in(stored.page.pieces[passage.start : passage.end])),
                    "coverage": query.coverage(own),
                    "context": query.coverage(own | subject),
                    # In standard deviations, so that no embedder's scale matters
                    "meaning": float(
                        (closeness.get((stored.id, number), values.mean()) - values.mean()) / (values.std() or 1)
                    ),
                }
                hits.append(Hit(stored, passage, signs))
        return hits


def _as_read(hit: Hit) -> str:
    """With what the page is about, which a safety data sheet says only in its header."""
    return f"{Path(hit.stored.name).stem[:40]}: {hit.passage.in_context}"


def _place(stored: StoredPage) -> tuple[str, int]:
    return stored.name, stored.number


def _leads(scores: dict[int, float]) -> dict[int, float]:
    """Each score's lead over the worst, in standard deviations."""
    values = np.array(sorted(scores.values()))
    if not values.size or not values.std():
        return dict.fromkeys(scores, 1.0)
    return {page: float((score - values[0]) / values.std()) for page, score in scores.items()}
