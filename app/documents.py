"""Wiring the library, its index, its search and its queue together."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from app.home import Home
from app.models.catalogue import catalogued
from app.models.store import ModelStore, OnDownload
from ingest.jobs import Added, Jobs
from ingest.passwords import Passwords
from knowledge import sharing
from knowledge.base.bundled import RESOURCES
from knowledge.base.files import sha256_of
from knowledge.base.wording import Phrase, UserError, explained, problem
from knowledge.embedding import Embedder
from knowledge.index.page_index import SETTINGS, PageIndex, open_engine
from knowledge.library import MANUAL_SOURCES, Library, State
from knowledge.mending import write_register
from knowledge.protection import lock_again, mark_unlocked_copies
from knowledge.reranking import Reranker
from knowledge.search import Search
from tools.keychain import Keychain

log = logging.getLogger(__name__)
OnStatus = Callable[[Phrase], None]
LOOK_EVERY_S = 5


class Documents:
    def __init__(self, home: Home, search: Search, embedder: Embedder, jobs: Jobs) -> None:
        self._home, self.library, self.search, self.embedder, self.jobs = home, search.library, search, embedder, jobs
        self.on_change: Callable[[Added], None] = lambda added: None
        """Of the library, by a watched folder or by the workstation that publishes it."""
        self._shared = home.settings.shared
        self.is_read_only = bool(self._shared and self._shared.role == "read")
        self._is_published = self._is_registered = False
        self._closing, self._looking = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._keep_looking, name="folders", daemon=True)
        jobs.on_settled = self._note_change

    def wait_for_manual(self, *states: State) -> None:
        self.jobs.wait(until=lambda: all(d.state in states for d in self.library.documents() if d.is_manual))

    def look_around(self) -> Added:
        """Catch up with the watched folders, and with the shared one."""
        with self._looking:
            if self._shared and self.is_read_only:
                if sharing.catch_up(self.library, self._shared.folder):
                    self.on_change({})
                return {}
            if self.library.is_damaged:
                self.jobs.resume().result()
            added: Added = {}
            if (watched := self._home.settings.watched) or self.jobs.folder_troubles:
                before = self._overview()
                added = self.jobs.follow_folders(watched).result()
                if added or self._overview() != before:
                    self.on_change(added)
            self._register()
            self._publish()
            return added

    def start(self) -> None:
        if not self.is_read_only:
            self._keep_manual_current()
            if any("no_ocr" in document.unread_pages.values() for document in self.library.documents()):
                self.jobs.retry_scans()
            self.wait_for_manual("embedding", "ready")
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self.jobs.close()
        self._register()
        self._publish()

    def _note_change(self) -> None:
        self._is_published = self._is_registered = False

    def _overview(self) -> tuple[int, dict[Path, str]]:
        troubles = {folder: trouble.key for folder, trouble in self.jobs.folder_troubles.items()}
        return len(self.library.documents()), troubles

    def _register(self) -> None:
        if not self.is_read_only and not self._is_registered:
            self._is_registered = True
            try:
                write_register(self.library.database, self.library.originals)
            except OSError, UserError:  # On a full disk the last one stands.
                self._is_registered = False

    def _publish(self) -> None:
        if self._shared and not self.is_read_only and not self._is_published:
            self._is_published = True
            try:
                sharing.publish(self.library, self._shared.folder)
            except UserError:
                self._is_published = False
                raise

    def _keep_looking(self) -> None:
        trouble, took = "", 0.0
        # A large folder or library is looked at less often, so that looking never takes much of the time.
        while not self._closing.wait(max(LOOK_EVERY_S, 10 * took)):
            start = time.monotonic()
            try:
                self.look_around()
                trouble = ""
            except Exception as error:
                log.debug("Looking at the folders failed", exc_info=True)
                if trouble != (trouble := str(error)):
                    self.jobs.on_error(explained(error))
            took = min(time.monotonic() - start, LOOK_EVERY_S * 2)

    def _keep_manual_current(self) -> None:
        """The operator manual is a document like any other, which an upgrade revises."""
        for language, source in MANUAL_SOURCES.items():
            [manual] = (RESOURCES / "manual" / language).glob("*.md")
            if not any(d.original.name == sha256_of(manual) for d in self.library.documents() if d.source == source):
                self.jobs.add([manual], source, replaces=True).result()


@contextmanager
def open_documents(
    home: Home, store: ModelStore, on_download: OnDownload, on_status: OnStatus = lambda status: None
) -> Iterator[Documents]:
    with ExitStack() as stack:
        stack.enter_context(home.exclusive())
        embedding, reranking = catalogued("embedder"), catalogued("reranker")
        embedder = Embedder(store.fetch(embedding, on_download), embedding.context_tokens)
        reranker = Reranker(store.fetch(reranking, on_download), reranking.context_tokens)
        shared, location = home.settings.shared, home.settings.qdrant
        read_from = shared.folder if shared and shared.role == "read" else None
        library = stack.enter_context(closing(open_library(home)))
        if read_from:
            _join(library, read_from, embedder)
        else:
            for document in mark_unlocked_copies(library):
                lock_again(document)
        engine = open_engine(location, home.folder, library, embedder, shared.role if shared else None)
        index = stack.enter_context(closing(PageIndex(engine, library)))
        if not read_from:
            index.repair(embedder, location, on_status)
        repair = partial(index.repair, embedder, location, lambda status: None)
        jobs = Jobs(library, index, embedder, Passwords(Keychain(home.folder)), repair, may_write=not read_from)
        documents = stack.enter_context(
            closing(Documents(home, Search(library, index, embedder, reranker), embedder, jobs))
        )
        documents.start()
        yield documents


def open_library(home: Home) -> Library:
    """A reader's copy lies beside its own library, which is there again when it stops sharing."""
    shared = home.settings.shared
    if shared and shared.role == "read":
        return Library(home.folder / "shared-library.db", shared.folder / sharing.ORIGINALS, is_readers_copy=True)
    return Library(home.folder / "library.db", home.folder / "originals")


def _join(library: Library, folder: Path, embedder: Embedder) -> None:
    try:
        sharing.catch_up(library, folder)
    except UserError:
        if not library.fact("copy of"):  # Otherwise the last copy serves, and the next look reports the trouble.
            raise
    if (library.fact("embedder"), library.fact("settings")) != (embedder.name, SETTINGS):
        raise problem("other_version", path=folder)
