"""The window: its parts, its menus, dropping files on it, and closing it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMainWindow, QSplitter, QSystemTrayIcon, QWidget

from app.agent.reply import Reply
from app.backup import back_up
from app.history import Conversation
from app.ui.audit_view import AuditView
from app.ui.banner import Banner
from app.ui.chat_pane import ChatPane
from app.ui.leaving import Leaving
from app.ui.overdue_bar import OverdueBar
from app.ui.page_view import PageView
from app.ui.questions import ask_text, open_dialog, show_text
from app.ui.session import Session
from app.ui.settings.dialogs import Guide, SettingsDialog
from app.ui.settings.general import model_actions
from app.ui.sidebar import Sidebar
from app.ui.site_panel import SitePanel
from app.ui.widgets import Translator, column, row
from knowledge.base.wording import Phrase, lines
from knowledge.library import MANUAL_SOURCES, Document
from knowledge.pages import Citation
from tools.declaration import Call

SIZE, ROOM_FOR_ALL = (1320, 700), 1600
NO_MARKUP = str.maketrans("<>&", "‹›＆")  # Some desktops read a notification as markup.
SHORTCUTS = {
    "new_conversation": "Ctrl+N",
    "add_documents": "Ctrl+O",
    "settings": "Ctrl+,",
    "quit": "Ctrl+Q",
    "handover": "Ctrl+H",
    "audit": "Ctrl+J",
    "to_message": "Ctrl+L",
    "to_alarms": "F6",
    "search_conversations": "Ctrl+F",
    "toggle_sidebar": "Ctrl+B",
    "manual": "F1",
}


class MainWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._text = text = Translator(session.home.settings.language)
        self.banner, self.sidebar = Banner(session, text), Sidebar(session, text, lambda: self.chat.conversation)
        self.chat, self.page, self.site = ChatPane(session, text), PageView(session, text), SitePanel(session, text)
        self.tray = QSystemTrayIcon(QApplication.windowIcon(), self)
        self.tray.setVisible(QSystemTrayIcon.isSystemTrayAvailable())
        self.overdue, self.leaving = OverdueBar(session, text), Leaving(self, self.tray, session, text)
        self._lay_out()
        self._add_menus()
        self._connect_parts()
        session.chat_lane.run(session.history.conversations, self._resume)
        self.chat.composer.setFocus()
        session.greet()

    def come_forward(self) -> None:
        self.leaving.stay()
        self.show()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        QApplication.alert(self)

    def open_settings(self) -> None:
        open_dialog(SettingsDialog(self.session, self._text, self), self._text("settings"))

    def open_guide(self) -> None:
        open_dialog(Guide(self.session, self._text, self), self._text("guide"))

    def _lay_out(self) -> None:
        panes = QSplitter(childrenCollapsible=False)
        panes.addWidget(self.chat)
        panes.addWidget(self.page)
        panes.setSizes([1000, 1000])
        self.page.hide()
        body = row(self.sidebar, panes, self.site)
        whole = column(column(self.banner, self.overdue), body)
        for layout in (body, whole):
            layout.setSpacing(0)
            layout.setStretch(1, 1)
        centre = QWidget()
        centre.setLayout(whole)
        self.setCentralWidget(centre)
        self.setWindowTitle("Shiftmate")
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height() - 40))

    def _connect_parts(self) -> None:
        self.chat.cited.connect(self.page.show_citation)
        self.chat.history_changed.connect(self.sidebar.refresh)
        self.chat.busy_changed.connect(lambda is_busy: self.sidebar.allow_switching(not is_busy))
        self.sidebar.conversation_chosen.connect(self._open)
        self.sidebar.told.connect(self.chat.tell)
        self.sidebar.library.sources_changed.connect(self.chat.offer_sources)
        self.sidebar.library.document_chosen.connect(self._show_document)
        # On a small screen the page takes the sidebar's room, and never that of the alarms.
        self.page.shown.connect(lambda shown: self.sidebar.setVisible(not shown or self.width() >= ROOM_FOR_ALL))
        self.site.acted.connect(self.chat.act)
        self.site.alarmed.connect(self._announce)
        self.overdue.appeared.connect(self._raise_the_alarm)
        self.session.announced.connect(self._report)
        self.tray.activated.connect(self.come_forward)
        self.tray.messageClicked.connect(self.come_forward)

    def _add_menus(self) -> None:
        text, library = self._text, self.sidebar.library
        menus: dict[str, dict[str, Callable[[], object]]] = {
            "file_menu": {
                "new_conversation": self.sidebar.new_button.click,
                "add_documents": library.choose_files,
                "watch_folder": library.watch_folder,
                "unwatch_folder": library.unwatch_folder,
                "export_audit": self._export_audit,
                "back_up": self._back_up,
                "settings": self.open_settings,
                "quit": self.leaving.quit,
            },
            "shift_menu": {
                "handover": lambda: self.chat.act(Call("get_handover"), text("suggest_handover")),
                "audit": lambda: open_dialog(AuditView(self.session, text, self._export_audit, self), text("audit")),
            },
            "view_menu": {
                "to_message": self.chat.composer.setFocus,
                "to_alarms": self.site.focus_newest,
                "search_conversations": self._search,
                "toggle_sidebar": lambda: self.sidebar.setVisible(self.sidebar.isHidden()),
            },
            "model_menu": model_actions(self.session, self),
            "access_menu": {"sign_in": self._sign_in, "sign_out": self._sign_out},
            "help_menu": {"manual": self._show_manual, "guide": self.open_guide, "doctor": self._examine},
        }
        for title, actions in menus.items():
            menu = self.menuBar().addMenu(text(title))
            for name, act in actions.items():
                action = menu.addAction(text(name), act)
                action.setObjectName(name)
                action.setShortcut(SHORTCUTS.get(name, ""))

    def _resume(self, conversations: Sequence[Conversation]) -> None:
        if conversations and not self.chat.is_busy:
            self._open(conversations[0].id)

    def _open(self, conversation: str | None) -> None:
        self.chat.open(conversation)
        self.sidebar.refresh()

    def _search(self) -> None:
        self.sidebar.show()
        self.sidebar.search.setFocus()

    def _show_document(self, document: Document) -> None:
        self.page.show_citation(Citation(document=document.id, file=document.name, title=document.title, page=1))

    def _show_manual(self) -> None:
        def find() -> Document:
            documents = self.session.assistant.documents.library.documents()
            return next(d for d in documents if d.source == MANUAL_SOURCES[self._text.language])

        self.session.files_lane.run(find, self._show_document)

    def _announce(self, gravest: list[str], count: int) -> None:
        self._notify(self._text("new_alarms", count=count), "\n".join(gravest))

    def _report(self, reply: Reply) -> None:
        self.session.look()
        if reply.failed:
            self._raise_the_alarm(reply.message)

    def _raise_the_alarm(self, text: str) -> None:
        self.leaving.stay()
        if self.isHidden() or self.isMinimized():
            self.come_forward()
        self._notify("Shiftmate", text)

    def _notify(self, title: str, body: str) -> None:
        self.tray.showMessage(title, body.translate(NO_MARKUP), QSystemTrayIcon.MessageIcon.Warning)
        QApplication.alert(self)

    def _save_as(self, suggestion: str, write: Callable[[Path], None]) -> None:
        if name := QFileDialog.getSaveFileName(self, dir=suggestion, filter=f"*{Path(suggestion).suffix}")[0]:
            self.session.setup_lane.run(
                partial(write, Path(name)), lambda _: self.chat.tell(Phrase("window.saved", path=name))
            )

    def _export_audit(self) -> None:
        self._save_as("audit.csv", lambda path: self.session.assistant.audit.save_csv(path))

    def _back_up(self) -> None:
        tell = self.session.setup_lane.on_ui(self.chat.tell)
        self._save_as("shiftmate-backup.zip", partial(back_up, self.session.home, on_lack=tell))

    def _examine(self) -> None:
        def examine_all() -> object:
            from app.doctor import examine
            from app.models.store import ModelStore

            return lines(*(finding.line() for finding in examine(self.session.home, ModelStore(), tries_model=False)))

        text = self._text
        self.chat.tell("working")
        self.session.setup_lane.run(
            examine_all, lambda report: show_text(self, text, text("doctor"), text("doctor_hint"), text(report))
        )

    def _sign_in(self) -> None:
        def sign_in(pin: str) -> None:
            signed_in = Phrase("terminal.signed_in")
            self.session.chat_lane.run(
                lambda: self.session.assistant.access.sign_in(pin), lambda _: self.chat.tell(signed_in)
            )

        ask_text(self, self._text, self._text("pin"), sign_in, echo=QLineEdit.EchoMode.Password)

    def _sign_out(self) -> None:
        self.session.chat_lane.run(
            lambda: self.session.assistant.access.sign_out(), lambda _: self.chat.tell("signed_out")
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.sidebar.show()
        self.sidebar.library.add_files(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )
        event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would have the file manager delete the file.
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.leaving.on_close(event)
