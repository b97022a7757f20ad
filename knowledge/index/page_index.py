"""Keeps a Qdrant engine in step with the library: keywords for each page, meaning for each passage."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from knowledge.base.wording import Phrase
from knowledge.embedding import Embedder
from knowledge.index.engine import Engine, Point, Vector
from knowledge.index.split import SplitEngine
from knowledge.library import UNFINISHED, Document, Library
from knowledge.page_store import MOST_EMBEDDED, StoredPage
lazy from knowledge.index.client import ClientEngine  # qdrant-client takes a second to import.
lazy from knowledge.index.edge import EdgeEngine

REBUILD_BATCH = 64
POINTS_A_PAGE = MOST_EMBEDDED + 1
SETTINGS = "terms 1, passages 1"
"""Raise a number when the cutting of text into those changes: every library then indexes itself again."""


def open_engine(location: str, folder: Path, library: Library, embedder: Embedder, role: str | None) -> Engine:
    """The role is that in a shared library: "publish", "read" or none."""

    def embedded(name: str) -> Engine:
        return EdgeEngine(folder / name, embedder.size)

    if not location:
        return embedded("index")
    engine = ClientEngine(location, f"shiftmate-{library.fact('id')}", embedder.size, may_create=role != "read")
    if role == "publish" or (not role and "://" in location):
        return SplitEngine(engine, lambda: embedded("index-withheld"), library.withheld_ids)
    return engine


class PageIndex:
    def __init__(self, engine: Engine, library: Library) -> None:
        self._engine, self._library = engine, library
        self._lock = threading.RLock()

    def add(self, pages: Sequence[StoredPage]) -> None:
        by_id = {page.id: page for page in pages}
        vectors: dict[tuple[int, int], Vector] = {(page.id, 0): page.keywords for page in pages}
        vectors |= {(page, n + 1): vector.tolist() for (page, n), vector in self._library.pages.vectors(pages).items()}
        points = [
            Point(page * POINTS_A_PAGE + place, vector, by_id[page].document, by_id[page].source, page)
            for (page, place), vector in vectors.items()
        ]
        if points:
            with self._lock:
                self._engine.upsert(points)

    def follow(self, *documents: Document, after: Callable[[], object] = lambda: None) -> None:
        """Index these as the library has them `after` a change, which no search sees half made."""
        with self._lock:
            after()
            current = {document.id for document in self._library.documents() if document.is_searched}
            for document in documents:
                self._engine.delete_document(document.id)
                if document.id in current:
                    self._add_whole(document)

    def best_pages(self, vector: Vector, sources: Sequence[str], limit: int) -> dict[int, float]:
        """The score of each page's best point."""
        with self._lock:
            return dict(reversed(self._engine.nearest(vector, sources, limit)))

    def repair(self, embedder: Embedder, location: str, on_progress: Callable[[Phrase], None]) -> None:
        """Catch up with a crash, a deleted index, a damaged library, or a change of embedder, settings or engine."""
        library, built_with = self._library, {"embedder": embedder.name, "settings": SETTINGS, "location": location}
        outdated = {name for name, value in built_with.items() if library.fact(name) != value}
        with self._lock:
            if "embedder" in outdated:
                library.pages.forget_vectors()
                library.do_again("embedding")
            if "settings" in outdated:
                library.do_again("reading")
            if library.is_damaged:
                library.queue_what_was_lost()
                library.set_fact("location", "none")  # So that a crash in the rebuild is followed by another.
                library.set_fact("damaged", "")
                outdated.add("location")
            documents = [document for document in library.documents() if document.is_searched]
            if not outdated:
                self.follow(*(document for document in documents if document.state in UNFINISHED))
            if outdated or self._engine.count() != library.pages.indexable_count():
                self._engine.clear()
                for number, document in enumerate(documents, 1):
                    on_progress(Phrase("ingest.rebuilding", number=number, count=len(documents)))
                    self._add_whole(document)
            for name in outdated:
                library.set_fact(name, built_with[name])

    def close(self) -> None:
        with self._lock:
            self._engine.close()

    def _add_whole(self, document: Document) -> None:
        for first in range(1, self._library.document(document.id).page_count + 1, REBUILD_BATCH):
            self.add(self._library.pages.of(document.id, first, REBUILD_BATCH))
