"""The site's current documents, each read for its procedures once."""

import threading
from functools import lru_cache

from knowledge.library import Document, Library
from knowledge.procedures.handbook import Handbook

MOST_KEPT_WHOLE = 16


class Shelf:
    """For any thread. It needs neither the index nor a model. Shiftmate's own manual is never on it."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._abridged: dict[object, Handbook] = {}
        self._lock = threading.Lock()
        self.whole = lru_cache(MOST_KEPT_WHOLE)(lambda book: self._read(book.document))
        """One of `handbooks`, with every section."""

    def handbooks(self, stop: threading.Event | None = None) -> list[Handbook]:
        """Abridged. A document's is the same object until the document changes."""
        with self._lock:
            current = {_version(d): d for d in self.library.documents() if d.is_searched and not d.is_manual}
            for version, document in current.items():
                if version not in self._abridged and not (stop and stop.is_set()):
                    self._abridged[version] = self._read(document).abridged()
            self._abridged = {version: self._abridged[version] for version in current if version in self._abridged}
            return list(self._abridged.values())

    def _read(self, document: Document) -> Handbook:
        pages = self.library.pages.of(document.id, 1, document.page_count)
        return Handbook(document.title, (stored.page for stored in pages), document)


def _version(document: Document) -> object:
    """It is read again as each stage of its reading ends. Embedding changes no text."""
    return document.id, document.title, document.state.replace("embedding", "ready")
