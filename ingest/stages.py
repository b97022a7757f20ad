"""The stages through which a document passes, each in steps small enough to stop between."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from ingest.passwords import Passwords
from ingest.revisions import is_revision
from ingest.worker import Worker
from knowledge.base.wording import UserError, problem
from knowledge.embedding import Embedder
from knowledge.index.page_index import PageIndex
from knowledge.library import Document, Library, failure_column
from knowledge.pages import Outline, Page

PAGES_READ_AT_ONCE = 32
STEP_S, READING_STEP_S = 0.1, 0.5
MOST_FAILED_PAGES = 3  # in a row, each of which may have cost a time-out


class Stages:
    def __init__(
        self,
        library: Library,
        index: PageIndex,
        embedder: Embedder,
        passwords: Passwords,
        is_closing: Callable[[], bool],
    ) -> None:
        self._library, self._index, self._embedder, self._is_closing = library, index, embedder, is_closing
        self._passwords, self.worker = passwords, Worker()

    def step(self, document: Document) -> None:
        """Raises only what is not the file's fault."""
        try:
            {"reading": self._read, "refining": self._refine, "embedding": self._embed}[document.state](document)
        except _BadFile as bad:
            if bad.is_locked:  # Pages that were read earlier go on answering.
                failure = failure_column(bad.error)
                self._library.update(document, state="locked", is_protected=True, pages_done=0, failure=failure)
            elif not self._is_closing():  # Closing kills the worker.
                self._index.follow(document, after=partial(self._library.fail, document, bad.error))

    def replace(self, old: Document, new: Document) -> None:
        self._index.follow(old, new, after=lambda: self._library.replace(old, new))

    def _read(self, document: Document) -> None:
        """The worker reads the next pages while these are being indexed."""
        total, deadline = self._call("page_count", document), time.monotonic() + READING_STEP_S

        def read(done: int, outline: Outline) -> list[Page]:
            numbers = range(done + 1, min(total, done + PAGES_READ_AT_ONCE) + 1)
            return list(self._call("read_quickly", document, numbers, outline))

        done = document.pages_done
        with ThreadPoolExecutor(1) as reader:
            coming: Future[list[Page]] | None = reader.submit(read, done, self._outline(document))
            while coming:
                pages = coming.result()
                done += len(pages)
                goes_on = done < total and time.monotonic() < deadline
                coming = reader.submit(read, done, pages[-1].last_outline) if goes_on else None
                self._keep(document, pages, done, total)
        if done == total:
            self._library.update(document, state="refining", pages_done=0)

    def _refine(self, document: Document) -> None:
        deadline, outline, done, changed = time.monotonic() + STEP_S, self._outline(document), document.pages_done, []
        while done < document.page_count and time.monotonic() < deadline:
            done += 1
            [quick] = self._library.pages.of(document.id, done)
            page = self._thoroughly(document, quick.page, outline)
            changed += [page] if page != quick.page else []
            outline = page.last_outline
        self._keep(document, changed, done, document.page_count)
        if done == document.page_count:
            self._finish_reading(self._library.document(document.id))

    def _thoroughly(self, document: Document, quick: Page, outline: Outline) -> Page:
        """A page that crashes or hangs the search for tables keeps its plain text."""
        try:
            page: Page = self._call("read_thoroughly", document, quick.number, outline)
        except _BadFile as bad:
            if bad.is_locked:
                raise
            before = range(quick.number - MOST_FAILED_PAGES + 1, quick.number)
            if self._is_closing() or all(document.unread_pages.get(number) == "failed" for number in before):
                raise
            return quick.model_copy(update={"unread": "failed"}) if quick.unread else quick
        return page

    def _finish_reading(self, document: Document) -> None:
        reasons = set(document.unread_pages.values())
        if len(document.unread_pages) == document.page_count and "no_ocr" not in reasons:
            raise _BadFile(problem("no_text"))
        if document.standing == "held":
            old = self._library.document(document.namesake) if document.namesake else None
            is_readable = len(document.unread_pages) < document.page_count
            if (
                old
                and old.is_searched
                and is_readable
                and (document.replaces or is_revision(self._library, old, document))
            ):
                self.replace(old, document)
            else:
                self._index.follow(
                    document, after=lambda: self._library.update(document, standing="current", replaces=False)
                )
        self._library.update(document, state="embedding", pages_done=0)

    def _embed(self, document: Document) -> None:
        deadline, done = time.monotonic() + STEP_S, document.pages_done
        while done < document.page_count and time.monotonic() < deadline:
            done += 1
            [stored] = self._library.pages.of(document.id, done)
            had = len(self._library.pages.vectors([stored]))
            self._library.pages.embed(stored, self._embedder)
            if had > len(stored.page.passages):
                self._index.follow(document)  # It was cut differently before, and points are left over.
            self._index.add([stored])
        self._library.update(document, pages_done=done, state="ready" if done == document.page_count else "embedding")

    def _keep(self, document: Document, pages: list[Page], done: int, total: int) -> None:
        with self._library.database.transaction():
            stored = self._library.pages.put(document.id, pages) if pages else []
            self._library.update(document, pages_done=done, page_count=total)
        self._index.add(stored if document.is_searched else [])

    def _outline(self, document: Document) -> Outline:
        before = self._library.pages.of(document.id, document.pages_done)
        return before[0].page.last_outline if before else Outline()

    def _call(self, function: str, document: Document, *arguments: object) -> Any:
        try:
            return self._passwords.call(self.worker, f"ingest.reading:{function}", document, *arguments)
        except UserError as error:
            raise _BadFile(error) from error


class _BadFile(Exception):
    def __init__(self, error: UserError) -> None:
        self.error, self.is_locked = error, error.phrase.key == "error.locked_pdf"
