"""The site's current documents, each read for its procedures once."""

import threading

from knowledge.library import Document, Library
from knowledge.procedures.handbook import Handbook


class Shelf:
    """For any thread. It needs neither the index nor a model. Shiftmate's own manual is never on it."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._read: dict[int, tuple[object, Handbook]] = {}
        self._lock = threading.Lock()

    def handbooks(self) -> list[Handbook]:
        """The same object for a document, until it changes."""
        with self._lock:
            documents = [d for d in self.library.documents() if d.is_searched and not d.is_manual]
            self._read = {document.id: self._current(document) for document in documents}
            return [handbook for _, handbook in self._read.values()]

    def _current(self, document: Document) -> tuple[object, Handbook]:
        # Its pages are final once they are being embedded. Before, it is read again as each stage ends.
        stage = "ready" if document.state == "embedding" else document.state
        version = document.title, stage, document.pages_done if stage == "reading" else 0
        known = self._read.get(document.id)
        if known and known[0] == version:
            return known
        pages = self.library.pages.of(document.id, 1, document.page_count)
        return version, Handbook(document.title, (stored.page for stored in pages), document)
