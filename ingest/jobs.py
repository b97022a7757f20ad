"""The background queue that takes files into the library, a small step at a time.

What is left to do follows from the library itself, so the work resumes after a restart or a crash.
"""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ingest.formats import check_file, files_in
from ingest.passwords import Passwords
from ingest.stages import Stages
from ingest.watching import Survey, Watcher
from knowledge.base.wording import Phrase, UserError, explained, problem
from knowledge.embedding import Embedder
from knowledge.index.page_index import PageIndex
from knowledge.library import Document, Library
from knowledge.protection import is_unlocked_copy

log = logging.getLogger(__name__)
PASSING_TROUBLES = ("error.file_unreadable", "error.file_changing", "error.met_damage")
Added = dict[Path, Document | UserError]


class Jobs:
    def __init__(
        self,
        library: Library,
        index: PageIndex,
        embedder: Embedder,
        passwords: Passwords,
        repair: Callable[[], None],
        may_write: bool = True,
    ) -> None:
        """`repair` brings the queue and the index into line with a library that has been salvaged."""
        self._library, self._index, self._may_write = library, index, may_write
        self.passwords, self._repair = passwords, repair
        self.folder_troubles: dict[Path, Phrase] = {}
        """The watched folders that were missing or empty when last looked at."""
        self.on_progress: Callable[[Document], None] = lambda document: None
        self.on_error: Callable[[UserError], None] = lambda error: None
        self.on_settled: Callable[[], None] = lambda: None
        """Called after a request, and when a document leaves a stage."""
        self._stages = Stages(library, index, embedder, passwords, lambda: self._closing)
        self._watcher = Watcher(library)
        self._worker = self._stages.worker
        self._requests: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._changed = threading.Condition()
        self._idle = self._closing = False
        self._pauses = 0
        self._halted_by: UserError | None = None
        self._thread = threading.Thread(target=self._run, name="ingest", daemon=True)
        self._thread.start()

    def add(self, paths: Iterable[Path], source: str | None = None, replaces: bool = False) -> Future[Added]:
        """Resolves once the files are copied or refused; reading them follows."""
        return self._request(lambda: {path: self._copy(path, source, replaces) for path in files_in(paths)})

    def remove(self, document: Document) -> Future[None]:
        """With its earlier revisions."""

        def remove() -> None:
            self._worker.stop()
            for version in [document, *self._library.revisions_before(self._library.document(document.id))]:
                self._index.follow(version, after=partial(self._library.remove, version))
                self.passwords.forget(version)

        return self._request(remove)

    def move(self, document: Document, source: str) -> Future[None]:
        return self._request(
            lambda: self._index.follow(document, after=lambda: self._library.update(document, source=source))
        )

    def settle_namesake(self, document: Document, replaces: bool) -> Future[None]:
        """The operator's word on whether a document is a new revision of the one that shares its name."""

        def settle() -> None:
            new = self._library.document(document.id)
            if new.namesake and not new.replaces:
                if not replaces:
                    self._library.update(new, namesake=None)
                elif new.state in ("embedding", "ready"):
                    self._stages.replace(self._library.document(new.namesake), new)
                else:
                    self._index.follow(new, after=lambda: self._library.update(new, standing="held", replaces=True))

        return self._request(settle)

    def unlock(self, document: Document, password: str) -> Future[None]:
        def unlock() -> None:
            self.passwords.accept(self._worker, document, password)
            self._library.update(document, state="reading", failure=None)

        return self._request(unlock)

    def release(self, document: Document) -> Future[None]:
        """Let the text of a document that needed a password be published. A later revision starts withheld again."""

        def release() -> None:
            if not document.is_protected:
                raise problem("not_protected", title=document.title)
            if is_unlocked_copy(document):
                raise problem("copy_unlocked", title=document.title)
            self._index.follow(document, after=lambda: self._library.update(document, is_released=True))

        return self._request(release)

    def withhold(self, document: Document) -> Future[None]:
        """With its earlier revisions."""

        def withhold() -> None:
            if not document.is_protected:
                raise problem("not_protected", title=document.title)
            for version in [document, *self._library.revisions_before(document)]:
                self._index.follow(version, after=partial(self._library.update, version, is_released=False))

        return self._request(withhold)

    def resume(self) -> Future[None]:
        """Look for work, also after a halt."""
        return self._request(lambda: None)

    def retry_scans(self) -> Future[None]:
        """Read the pages that were waiting for OCR to be installed."""

        def retry() -> None:
            if self._worker.call("ingest.ocr:can_read_pictures"):
                self._library.do_again("refining", only_without_ocr=True)

        return self._request(retry)

    def follow_folders(self, folders: Mapping[Path, str]) -> Future[Added]:
        """Take in what is new in these folders, and stop searching what has left them."""
        survey = self._watcher.survey(folders)
        self.folder_troubles = survey.troubles

        def follow() -> Added:
            added = {path: self._copy(path, source, replaces=False) for path, (source, _) in survey.changed.items()}
            for path, entry in added.items():
                if not (isinstance(entry, UserError) and entry.phrase.key in PASSING_TROUBLES):
                    self._watcher.note(path, survey.changed[path][1])
            for document in self._library.documents():
                if document.origin in survey.gone:
                    self._follow_departure(document, survey)
            for path in survey.gone:
                self._watcher.forget(path)
            return added

        if survey.changed or survey.gone:
            return self._request(follow)
        nothing: Future[Added] = Future()
        nothing.set_result({})
        return nothing

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        """Return when every document is fully indexed or has failed, or as soon as `until` holds."""
        with self._changed:
            self._changed.wait_for(lambda: self._idle or until())
        if self._halted_by:
            raise self._halted_by

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the cores to something that the operator is waiting for."""
        with self._changed:
            self._pauses += 1
        try:
            yield
        finally:
            with self._changed:
                self._pauses -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._worker.stop()
        self._thread.join()

    def _request[T](self, work: Callable[[], T]) -> Future[T]:
        if not self._may_write:
            raise problem("read_only_library")
        future: Future[T] = Future()
        with self._changed:
            self._requests.append((work, future))
            self._idle, self._halted_by = False, None
            self._changed.notify_all()
        return future

    def _run(self) -> None:
        while self._next_turn():
            if self._requests:
                work, future = self._requests.popleft()
                try:
                    result = work()
                    self.on_settled()
                    future.set_result(result)
                except Exception as error:
                    future.set_exception(explained(error))
            elif self._halted_by or not self._may_write or not self._advance():
                self._worker.stop()
                with self._changed:
                    self._idle = not self._requests
        self._worker.stop()

    def _next_turn(self) -> bool:
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closing or self._requests or not (self._idle or self._pauses))
            return not self._closing

    def _advance(self) -> bool:
        """Take one step, if any is left."""
        try:
            if self._library.is_damaged:
                self._repair()
            document = self._library.next_unfinished()
            if document:
                try:
                    self._stages.step(document)
                except Exception:
                    if self._library.is_damaged:  # Its pages went from under it.
                        return True
                    raise
                advanced = self._library.document(document.id)
                if advanced.state != document.state:
                    self.on_settled()
                self.on_progress(advanced)
        except Exception as error:  # Not the file's fault (a full disk, say), so it stays queued.
            log.debug("Ingestion halted", exc_info=True)
            self._halted_by = explained(error)
            self.on_error(self._halted_by)
            return False
        return document is not None

    def _follow_departure(self, document: Document, survey: Survey) -> None:
        """Its file has gone; it stays if another one has the same content."""
        if twin := survey.twin_of(document):
            self._copy(twin, None, replaces=False)
            self._library.update(document, origin=os.fsencode(twin))
        else:
            self._index.follow(document, after=partial(self._library.update, document, standing="retired"))

    def _copy(self, path: Path, source: str | None, replaces: bool) -> Document | UserError:
        try:
            check_file(path)
            document = self._library.add(path, source, replaces)
        except OSError as error:
            return problem("file_unreadable", cause=error.strerror)
        except UserError as error:
            return error
        if document.page_count:  # It was here already, but its name, source or standing may be new.
            self._index.follow(document)
        if replaces and document.namesake and not document.replaces and document.state in ("embedding", "ready"):
            self._stages.replace(self._library.document(document.namesake), document)
        return document
