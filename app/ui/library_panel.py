"""The list of documents, and what can be done with them."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QListWidgetItem, QProgressBar, QSizePolicy, QWidget

from app.ui.icons import icon
from app.ui.questions import ask_choice, ask_password, ask_text
from app.ui.session import Session
from app.ui.supervisor import with_pin
from app.ui.theme import TROUBLE
from app.ui.widgets import (
    VIEW_MARGIN,
    Translator,
    add_actions,
    button,
    column,
    label,
    named,
    plain_list,
    row,
    view_head,
)
from ingest.estimate import Estimate
from ingest.formats import FORMATS
from knowledge.base.wording import Joined, Phrase, UserError, lines
from knowledge.library import SITE_DOCUMENTS, UNFINISHED, Document, checked_source
from knowledge.status import status_of
from tools.describe import bullets
lazy from ingest.jobs import Added, Jobs

DATA = Qt.ItemDataRole.UserRole
MOST_REVISIONS = 5
STATE_ICONS = {"ready": ("file-text", "link"), "failed": ("triangle-alert", "bad_text"), "locked": ("lock", "bad_text")}


class LibraryPanel(QWidget):
    document_chosen = Signal(object)
    adding = Signal()
    sources_changed = Signal(list)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self._items: dict[int, QListWidgetItem] = {}
        self._refusals: dict[Path, UserError] = {}
        self._asked: set[tuple[int, str]] = set()
        self._sources: list[str] = []
        self.documents, self.progress = (
            plain_list(text("library")),
            named(QProgressBar(textVisible=False), text("library")),
        )
        self.documents.setWordWrap(True)
        self.documents.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.documents.setResizeMode(self.documents.ResizeMode.Adjust)
        hint, add = (
            label(text("drop_hint"), "hint"),
            button(text("add_documents"), self.choose_files, "primary", "plus"),
        )
        watch = button(text("watch_folder"), self.watch_folder)
        self.documents.setObjectName("library")
        self._estimate, self._new = Estimate(), set[int]()
        self.time_left, self._cancel_button, self._working = (
            label(style="hint"),
            button(text("cancel"), self._cancel, "link"),
            QWidget(),
        )
        self._working.setLayout(column(self.progress, row(self.time_left, self._cancel_button)))
        self.time_left.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setLayout(
            column(
                view_head(text("view_documents"), watch, add), hint, self.documents, self._working, margin=VIEW_MARGIN
            )
        )
        self._working.hide()
        actions = {
            "set_source": (self._set_source, ""),
            "revisions": (self._revisions, ""),
            "release": (self._release, ""),
            "withhold": (self._withhold, ""),
            "remove": (self._remove, "Del"),
        }
        add_actions(
            self.documents,
            text,
            {name: (partial(self._with_current, act), keys) for name, (act, keys) in actions.items()},
        )
        self.documents.itemActivated.connect(lambda item: self._open(item.data(DATA)) if item.data(DATA) else None)
        self.documents.currentItemChanged.connect(self._offer_actions)
        self._offer_actions()
        session.started.connect(self._refresh)
        session.ingested.connect(self._show_progress)
        session.library_changed.connect(self._added)

    def choose_files(self) -> None:
        kinds = f"{self._text('documents_filter')} ({' '.join(f'*{suffix}' for suffix in FORMATS)})"
        names, _ = QFileDialog.getOpenFileNames(self, self._text("add_documents"), filter=kinds)
        self.add_files([Path(name) for name in names])

    def add_files(self, paths: Sequence[Path]) -> None:
        if paths:
            self.adding.emit()
        self._asked = {asked for asked in self._asked if asked[1] != "locked"}
        self._session.files_lane.run(lambda: self._session.assistant.documents.jobs.add(paths).result(), self._added)

    def watch_folder(self) -> None:
        def watch(source: str) -> None:
            home = self._session.home
            home.update(watched=home.settings.watched | {Path(folder).resolve(): checked_source(source)})
            self._session.assistant.documents.look_around()

        if folder := QFileDialog.getExistingDirectory(self, self._text("watch_folder")):
            self._ask_source(SITE_DOCUMENTS, lambda source: self._session.files_lane.run(lambda: watch(source)))

    def unwatch_folder(self) -> None:
        home = self._session.home

        def without(folder: Path) -> Callable[[], None]:
            rest = {other: source for other, source in home.settings.watched.items() if other != folder}
            return lambda: self._session.files_lane.run(lambda: home.update(watched=rest))

        choices = {str(folder): without(folder) for folder in home.settings.watched}
        ask_choice(self, self._text("unwatch_which" if choices else "none_watched"), choices, self._text("cancel"))

    def _with_current(self, act: Callable[[Document], None]) -> None:
        item = self.documents.currentItem()
        if item and item.data(DATA) and not item.data(DATA).is_manual:
            act(item.data(DATA))

    def _change(
        self, request: Callable[[Jobs], Future[Any]], on_error: Callable[[UserError], None] | None = None
    ) -> None:
        session = self._session
        session.files_lane.run(
            lambda: request(session.assistant.documents.jobs).result(), lambda _: self._refresh(), on_error
        )

    def _open(self, document: Document) -> None:
        if document.state == "locked":
            self._ask_password(document)
        elif document.namesake and not document.replaces:
            self._ask_about_namesake(document)
        elif document.page_count:
            self.document_chosen.emit(document)

    def _remove(self, document: Document) -> None:
        def remove() -> None:
            self._session.page_worker.stop()
            self._change(lambda jobs: jobs.remove(document))

        question = self._text("remove_question", file=document.title)
        ask_choice(self, question, {self._text("remove"): remove}, self._text("cancel"))

    def _cancellable(self) -> list[Document]:
        """Not what is only being indexed again, nor a revision that has already taken the old one's place."""
        return [
            d
            for d in self._listed()
            if d.id in self._new and d.state in UNFINISHED and not (d.replaces and d.is_searched)
        ]

    def _listed(self) -> list[Document]:
        return [item.data(DATA) for item in self._items.values()]

    def _cancel(self) -> None:
        def cancel() -> None:
            for document in self._cancellable():
                self._change(partial(lambda jobs, document: jobs.remove(document), document=document))

        question = bullets(Phrase("window.cancel_question"), [document.title for document in self._cancellable()])
        ask_choice(self, self._text(question), {self._text("stop_adding"): cancel}, self._text("carry_on"))

    def _revisions(self, document: Document) -> None:
        def offer(revisions: list[Document]) -> None:
            choices = {
                self._text("revision", back=back, pages=old.page_count): partial(self.document_chosen.emit, old)
                for back, old in enumerate(revisions[:MOST_REVISIONS], 1)
            }
            ask_choice(self, self._text("open_revision" if choices else "no_revisions"), choices, self._text("close"))

        self._session.files_lane.run(
            lambda: self._session.assistant.documents.library.revisions_before(document), offer
        )

    def _set_source(self, document: Document) -> None:
        self._ask_source(
            document.source, lambda name: self._change(lambda jobs: jobs.move(document, checked_source(name)))
        )

    def _ask_source(self, present: str, then: Callable[[str], None]) -> None:
        ask_text(self, self._text, self._text("source_prompt"), then, suggestions=[present, *self._sources])

    def _ask_password(self, document: Document, trouble: UserError | None = None) -> None:
        def unlock(password: str) -> None:
            self._change(
                lambda jobs: jobs.unlock(document, password), lambda error: self._ask_password(document, error)
            )

        ask_password(self, self._text, document.title, unlock, trouble)

    def _release(self, document: Document) -> None:
        def release() -> None:
            with_pin(self._session, self, lambda: self._change(lambda jobs: jobs.release(document)))

        question = self._text("release_question", file=document.title)
        ask_choice(self, question, {self._text("release_it"): release}, self._text("cancel"))

    def _withhold(self, document: Document) -> None:
        self._change(lambda jobs: jobs.withhold(document))

    def _offer_actions(self) -> None:
        item = self.documents.currentItem()
        document: Document | None = item.data(DATA) if item else None
        actions = {action.objectName(): action for action in self.documents.actions()}
        actions["release"].setVisible(bool(document and document.is_withheld))
        actions["withhold"].setVisible(bool(document and document.is_released))

    def _ask_about_namesake(self, document: Document) -> None:
        choices = {
            self._text("is_revision"): lambda: self._change(lambda jobs: jobs.settle_namesake(document, True)),
            self._text("keep_both"): lambda: self._change(lambda jobs: jobs.settle_namesake(document, False)),
        }
        ask_choice(self, self._text("namesake_question", file=document.name), choices, self._text("later"))

    def _added(self, added: Added) -> None:
        self._refusals = {path: entry for path, entry in added.items() if isinstance(entry, UserError)}
        self._new |= {d.id for d in added.values() if isinstance(d, Document) and not d.page_count}
        self._refresh()
        for document in added.values():
            if isinstance(document, Document) and document.state == "locked":
                self._ask_once(document)

    def _refresh(self) -> None:
        self._session.files_lane.run(
            lambda: self._session.assistant.documents.library.documents(), self._show_documents
        )

    def _show_documents(self, documents: Sequence[Document]) -> None:
        self.documents.clear()
        folders = self._session.assistant.documents.jobs.folder_troubles
        refusals = [(path.name, Phrase("ingest.failed", cause=error)) for path, error in self._refusals.items()]
        for name, trouble in [*folders.items(), *refusals]:
            QListWidgetItem(
                icon(*STATE_ICONS["failed"]), self._text(lines(name, trouble)), self.documents
            ).setForeground(TROUBLE)
        newest_first = sorted(documents, key=lambda document: (document.is_manual, -document.id))
        self._items = {document.id: QListWidgetItem(self.documents) for document in newest_first}
        for document in documents:
            self._describe(document)
        self._show_time_left()
        self._sources = sorted({d.source for d in documents if not d.is_manual and d.state != "failed"})
        self.sources_changed.emit(self._sources)

    def _show_progress(self, document: Document) -> None:
        if document.id in self._items:
            self._describe(document)
        self.progress.setRange(0, document.page_count)
        self.progress.setValue(document.pages_done)
        self._estimate.note(document)
        self._show_time_left()
        if not document.pages_done:  # It has left a stage, and may have replaced another document.
            self._refresh()
            self._ask_once(document)

    def _show_time_left(self) -> None:
        unfinished = [document for document in self._listed() if document.state in UNFINISHED]
        self._working.setVisible(bool(unfinished))
        self._cancel_button.setVisible(bool(self._cancellable()))
        self.time_left.setText(
            self._text("minutes_left", minutes=max(1, math.ceil(self._estimate.seconds_left(unfinished) / 60)))
        )

    def _ask_once(self, document: Document) -> None:
        is_namesake = document.state == "embedding" and document.namesake and not document.replaces
        if (is_namesake or document.state == "locked") and (document.id, document.state) not in self._asked:
            self._asked.add((document.id, document.state))
            self._open(document)

    def _describe(self, document: Document) -> None:
        item, is_plain = self._items[document.id], document.is_manual or document.source == SITE_DOCUMENTS
        heading = Joined([document.title, None if is_plain else document.source], " · ")
        item.setText(self._text(lines(heading, status_of(document))))
        item.setData(DATA, document)
        item.setIcon(icon(*STATE_ICONS.get(document.state, ("clock", "dim"))))
        item.setData(Qt.ItemDataRole.ForegroundRole, TROUBLE if document.state in ("failed", "locked") else None)
