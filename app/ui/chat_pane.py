"""One conversation at a time: typing, waiting, stopping and confirming."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from app.agent.compose import plain_reply
from app.agent.reply import Reply
from app.agent.settling import LOOK_BACK, Message, closed, settled
from app.history import Typed
from app.ui.composer import Composer
from app.ui.confirm import ConfirmDialog
from app.ui.flagging import FlagButton, Flagging
from app.ui.news import News
from app.ui.questions import show_text
from app.ui.reply_card import reply_card
from app.ui.session import Session
from app.ui.transcript import Transcript
from app.ui.widgets import Translator, button, column, label, named, restyle, row, styled
from knowledge.base.wording import Phrase, UserError
from tools.blocks import Text
from tools.declaration import Call
from tools.describe_schedule import first_and_more
from tools.sites.lookout import Sight

NARROWEST, DRAWER_HEIGHT, ANTICIPATE_EVERY_MS = 380, 190, 300
DRAWER_LINES = 6
OPENED_AT_ONCE = ("get_incident_report", "get_review")
SUGGESTIONS = ("suggest_status", "suggest_alarms", "suggest_procedure", "suggest_handover", "suggest_help")


class ChatPane(QFrame):
    """Under another view it is docked: only the message box shows, and replies open in a drawer above that."""

    wants_room = Signal()
    """A reply is too much for the drawer."""
    history_changed = Signal()
    busy_changed = Signal(bool)
    cited = Signal(object)
    report_opened, report_saved = Signal(object), Signal(object)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text, self._lane = session, text, session.chat_lane
        self.conversation = uuid.uuid4().hex
        self.is_busy, self._openings = False, 0
        self._waiting: Callable[[], None] | None = None
        self._flagging = Flagging(self, session, text)
        self.transcript = named(Transcript(self._welcome(), self._card), text("conversation"))
        self.composer = Composer(text("placeholder"))
        self.send_button = button(text("send"), self._send_typed, "primary", "send-horizontal")
        self.stop_button = button(text("stop"), session.stop)
        self.stop_button.setShortcut("Esc")
        self.transcript.setMinimumWidth(NARROWEST)
        self.source = named(QComboBox(), text("search_in"))
        self._is_docked = False
        self._drawer_head = self._head()
        self.news = News(text, lambda: self._open_drawer(True))
        boxes = row(self.composer, self.news, self.source, self.send_button, self.stop_button)
        boxes.setStretch(0, 1)
        boxes.setStretch(1, 1)
        typing = column(self.composer.offers, boxes)
        typing.setContentsMargins(12, 8, 12, 10)
        layout = column(self._drawer_head, self.transcript, typing)
        layout.setSpacing(0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.composer.entered.connect(self._send_typed)
        pause = QTimer(self, singleShot=True, interval=ANTICIPATE_EVERY_MS)
        pause.timeout.connect(self._anticipate)
        self.composer.textChanged.connect(lambda: pause.isActive() or pause.start())
        session.announced.connect(self._announce)
        session.sighted.connect(self._learn_names)
        session.sighted.connect(lambda sight: self.transcript.note_time(sight.site.now))
        session.failed.connect(lambda error: self._announce(self._saying(error)))
        self.source.hide()
        self.stop_button.hide()

    @property
    def is_untouched(self) -> bool:
        return not (self._openings or self.is_busy or any(isinstance(m, str) for m in self.transcript.messages))

    def dock(self, is_docked: bool) -> None:
        self._is_docked = is_docked
        restyle(self, "chat_docked" if is_docked else "chat")
        self._open_drawer(False)

    def _open_drawer(self, is_open: bool) -> None:
        self._drawer_head.setVisible(self._is_docked and is_open)
        self.transcript.setVisible(is_open or not self._is_docked)
        self.transcript.setMinimumHeight(DRAWER_HEIGHT if self._is_docked else 0)
        self.transcript.setMaximumHeight(DRAWER_HEIGHT if self._is_docked else self.maximumHeight())
        if not self.transcript.isHidden():
            self.news.clear()

    def _head(self) -> QWidget:
        text, head = self._text, styled(QFrame(), "drawer_head")
        enlarge = button(text("open_chat"), self.wants_room.emit, "quiet", "maximize-2")
        hide = button(text("hide_replies"), lambda: self._open_drawer(False), "quiet", "chevron-down")
        layout = row(label(text("conversation"), "small"), None, enlarge, hide)
        layout.setContentsMargins(14, 3, 12, 3)
        head.setLayout(layout)
        return head

    def _announce(self, reply: Reply) -> None:
        """Nobody asked for it just now, so it takes no room from the view that is in use."""
        reply.at = reply.at or self._session.now()
        self.transcript.add(reply)
        if self.transcript.isHidden():
            self.news.add(reply)

    def _add(self, message: Typed | Reply) -> None:
        if isinstance(message, Reply):
            message.at = message.at or self._session.now()
        self._open_drawer(True)
        self.transcript.add(message)
        if self._is_docked and isinstance(message, Reply) and _needs_room(message):
            self.wants_room.emit()

    def open(self, conversation: str | None) -> None:
        """None starts a new one."""

        def show(stored: list[Message]) -> None:
            if opening == self._openings:  # Whatever was said while it was loading follows.
                last = stored[-LOOK_BACK:]
                self.transcript.show_messages(stored + [m for m in self.transcript.messages if not _is_among(m, last)])

        self.conversation = opened = conversation or uuid.uuid4().hex
        self._openings = opening = self._openings + 1
        self.transcript.show_messages([])
        self._lane.run(lambda: list(map(closed, settled(self._session.history.messages(opened)))), show)
        self.composer.setFocus()

    def offer_sources(self, sources: list[str]) -> None:
        chosen = self.source.currentData()
        self.source.clear()
        self.source.addItem(self._text("all_sources"))
        for source in sources:
            self.source.addItem(source, source)
        self.source.setCurrentIndex(max(0, self.source.findData(chosen)))
        self.source.setVisible(len(sources) > 1)

    def tell(self, thing: object) -> None:
        self._add(self._saying(thing))

    def _saying(self, thing: object) -> Reply:
        return Reply.saying(self._text(thing), self._text.language, failed=isinstance(thing, UserError))

    def send(self, text: str) -> None:
        def answer() -> Reply:
            reply = self._session.assistant.send(conversation, text, on_draft, stop, source)
            with suppress(UserError):  # The reply matters more than being able to flag it.
                line.id = self._session.history.id_of_last(conversation, text)
            return reply

        if text and not self.is_busy:
            conversation, on_draft = self.conversation, self._lane.on_ui(self._show_draft)
            stop, source = self._session.stoppable(), self.source.currentData()
            self._add(line := Typed(text, self._session.now()))
            self._await(answer)

    def act(self, call: Call, words: str, undo_of: str = "", picked: Sequence[str] = ()) -> None:
        """A button does not wait for a reply that is still being written."""
        if self.is_busy:
            self._waiting = partial(self.act, call, words, undo_of, picked)
            return self._session.stop()
        conversation = self.conversation
        self._add(Typed(words, self._session.now()))
        return self._await(lambda: self._session.assistant.act(conversation, call, words, undo_of, picked))

    def _welcome(self) -> QWidget:
        text, page = self._text, QWidget()
        suggestions = (row(button(text(key), partial(self.send, text(key))), None) for key in SUGGESTIONS)
        page.setLayout(
            column(label(text("welcome_heading"), "heading"), label(text("welcome"), "hint"), *suggestions, margin=24)
        )
        return page

    def _card(self, reply: Reply, typed: str) -> QWidget:
        undo_words, actions = Translator(reply.language)("undo_words"), list[QWidget]()

        def offer(key: str | Phrase, icon_name: str, act: Callable[[], object]) -> None:
            actions.append(button(self._text(key), act, "quiet", icon_name))

        if reply.undo:
            offer("undo", "undo-2", partial(self.act, Call("undo"), undo_words, reply.undo))
        elif coming := [outcome.change for outcome in reply.outcomes if outcome.status == "scheduled"]:
            words = self._text(Phrase("schedule.cancel_words", what=first_and_more([c.label for c in coming])))
            settings = [change.setting for change in coming]
            offer(Phrase("schedule.cancel"), "x", partial(self.act, Call("end_change"), words, "", settings))
        if reply.title:
            offer("open_report", "maximize-2", lambda: self.report_opened.emit(reply))
            offer("save_pdf", "file-down", lambda: self.report_saved.emit(reply))
        if reply.trace or reply.outcomes:
            offer("copy", "copy", lambda: QGuiApplication.clipboard().setText(reply.text))
        has_acted = reply.outcomes or any(call.kind == "desk" for call in reply.calls)
        if typed and typed != undo_words and not has_acted:
            offer("again", "rotate-ccw", partial(self.send, typed))
        if reply.trace:
            offer("why", "circle-question-mark", partial(self._explain, reply))
        is_answer = reply.trace or (reply.failed and not reply.outcomes)
        if isinstance(typed, Typed) and typed.id and is_answer:
            actions.append(FlagButton(self._flagging, typed))
        return reply_card(reply, self.send, self.cited.emit, actions)

    def _explain(self, reply: Reply) -> None:
        tools = ", ".join(self._text(Phrase(f"tool.{call.tool}")) for call in reply.calls) or "–"
        summary = self._text(f"decided_by_{reply.decided_by}", tools=tools)
        show_text(self, self._text, self._text("why"), summary, "\n\n".join(map(str, reply.trace)))

    def _learn_names(self, sight: Sight) -> None:
        self.composer.names = [name for c in [*sight.site.cameras, *sight.site.areas] for name in (c.name, *c.aliases)]

    def _anticipate(self) -> None:
        if self._session.is_started and not self.is_busy:
            self._session.assistant.anticipate(self.conversation, self.composer.toPlainText().rpartition(" ")[0])

    def _send_typed(self) -> None:
        if not self.is_busy:
            self.send(self.composer.take_text())

    def _await(self, work: Callable[[], Reply]) -> None:
        self._set_busy(True)
        self.transcript.show_draft(Reply.saying(self._text("working"), self._text.language))
        self._lane.run(work, self._show, lambda error: self._show(plain_reply(error, self._text.language)))

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self.composer.setFocus()
        self.send_button.setVisible(not is_busy)
        self.stop_button.setVisible(is_busy)
        self.busy_changed.emit(is_busy)

    def _show_draft(self, reply: Reply) -> None:
        self.transcript.show_draft(reply)
        if self._is_docked and _needs_room(reply):
            self.wants_room.emit()

    def _show(self, reply: Reply) -> None:
        self._set_busy(False)
        self.transcript.show_draft(None)
        self._add(reply)
        self.history_changed.emit()
        if reply.title and not reply.summary and all(call.tool in OPENED_AT_ONCE for call in reply.calls):
            self.report_opened.emit(reply)
        waiting, self._waiting = self._waiting, None
        if reply.outcomes:
            self._session.look()
        if waiting:
            waiting()
        elif reply.proposal:
            self._confirm(reply, reply.proposal)

    def _confirm(self, reply: Reply, proposal: str) -> None:
        conversation = self.conversation
        is_practice = self._session.assistant.site.is_practice and not reply.changes[0].is_sent
        dialog = ConfirmDialog(reply, Translator(reply.language)("practice_short") if is_practice else "", self)

        def decide(result: int) -> None:
            confirmed, pin = result == ConfirmDialog.DialogCode.Accepted, dialog.pin.text()
            reason = dialog.reason.text()
            self._await(lambda: self._session.assistant.decide(conversation, proposal, confirmed, pin, reason))

        dialog.finished.connect(decide)
        dialog.open()


def _needs_room(reply: Reply) -> bool:
    is_urgent = any(isinstance(block, Text) and block.tone == "emergency" for block in reply.blocks)
    is_long = reply.message.count("\n") > DRAWER_LINES and not (reply.proposal or reply.outcomes)
    return bool(is_urgent or is_long or reply.title or reply.citations or reply.picture)


def _is_among(message: Message, stored: list[Message]) -> bool:
    """A report may have been both stored and announced while the conversation was loading."""
    return isinstance(message, Reply) and any(
        isinstance(m, Reply) and m.at == message.at and m.text == message.text for m in stored
    )
