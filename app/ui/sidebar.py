"""The list of conversations."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QFrame, QListWidgetItem

from app.history import Conversation
from app.ui.questions import ask_choice, ask_text
from app.ui.session import Session
from app.ui.widgets import Translator, add_actions, button, column, entry, plain_list
from knowledge.base.visible import displayable
from knowledge.base.wording import Phrase

DATA = Qt.ItemDataRole.UserRole
MOST_LISTED, SEARCH_AFTER_MS = 200, 150


class Sidebar(QFrame):
    conversation_chosen = Signal(object)
    told = Signal(object)

    def __init__(self, session: Session, text: Translator, current: Callable[[], str]) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self._session, self._text, self._current = session, text, current
        self.new_button = button(text("new_conversation"), lambda: self.conversation_chosen.emit(None), "", "plus")
        self.search = entry(text("search_conversations"))
        self.search.setPlaceholderText(text("search_hint"))
        self.conversations = plain_list(text("conversations"))
        self.setLayout(column(self.new_button, self.search, self.conversations, margin=10))
        for signal in (self.conversations.itemClicked, self.conversations.itemActivated):
            signal.connect(lambda item: self.conversation_chosen.emit(item.data(DATA).id))
        actions = {"rename": (self._rename, "F2"), "export": (self._export, ""), "delete": (self._delete, "Del")}
        add_actions(
            self.conversations,
            text,
            {name: (partial(self._with_current, act), keys) for name, (act, keys) in actions.items()},
        )
        pause = QTimer(self, singleShot=True, interval=SEARCH_AFTER_MS)
        pause.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: pause.start())

    def refresh(self) -> None:
        words = self.search.text().strip()
        self._session.records_lane.run(lambda: self._session.history.conversations(words)[:MOST_LISTED], self._show)

    def allow_switching(self, allowed: bool) -> None:
        self.new_button.setEnabled(allowed)
        self.conversations.setEnabled(allowed)

    def _show(self, conversations: Sequence[Conversation]) -> None:
        self.conversations.clear()
        for conversation in conversations:
            item = QListWidgetItem(displayable(conversation.title), self.conversations)
            item.setData(DATA, conversation)
            if conversation.id == self._current():
                self.conversations.setCurrentItem(item)

    def _with_current(self, act: Callable[[Conversation], None]) -> None:
        if item := self.conversations.currentItem():
            act(item.data(DATA))

    def _rename(self, conversation: Conversation) -> None:
        def rename(title: str) -> None:
            self._session.records_lane.run(lambda: self._session.history.rename(conversation.id, title))
            self.refresh()

        ask_text(self, self._text, self._text("rename_prompt"), rename, present=conversation.title)

    def _export(self, conversation: Conversation) -> None:
        if name := QFileDialog.getSaveFileName(self, dir="conversation.txt", filter="*.txt")[0]:
            export = partial(self._session.history.export, conversation.id, Path(name))
            self._session.records_lane.run(export, lambda _: self.told.emit(Phrase("window.saved", path=name)))

    def _delete(self, conversation: Conversation) -> None:
        def delete() -> None:
            self._session.records_lane.run(lambda: self._session.history.delete(conversation.id))
            if conversation.id == self._current():
                self.conversation_chosen.emit(None)
            self.refresh()

        question = self._text("delete_question", title=conversation.title)
        ask_choice(self, question, {self._text("delete"): delete}, self._text("cancel"))
