"""The window: its parts, its menus, dropping files on it, and closing it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMainWindow, QSplitter, QSystemTrayIcon, QWidget

from app.agent.reply import Reply
from app.backup import back_up
from app.evaluation.flagged import flagged_lines, save_lines
from app.history import Conversation
from app.ui.audit_view import AuditView
from app.ui.banner import Banner
from app.ui.chat_pane import ChatPane
from app.ui.desk_watch import DeskWatch
from app.ui.duty import DutyControl
from app.ui.leaving import Leaving
from app.ui.library_panel import LibraryPanel
from app.ui.logbook_view import LogbookView
from app.ui.model_bar import ModelBar
from app.ui.navigation import VIEWS, Navigation
from app.ui.overdue_bar import OverdueBar
from app.ui.page_view import PageView
from app.ui.practice_menu import PracticeMenu
from app.ui.procedures_view import ProceduresView
from app.ui.questions import ask_text, open_dialog, show_text
from app.ui.queue_panel import QueuePanel
from app.ui.reminder_bar import ReminderBar
from app.ui.reports_view import ReportsView
from app.ui.schedule_view import ScheduleView
from app.ui.session import Session
from app.ui.settings.dialogs import Guide, SettingsDialog
from app.ui.settings.general import model_actions
from app.ui.sidebar import Sidebar
from app.ui.starting_bar import StartingBar
from app.ui.wall import Wall
from app.ui.widgets import Translator, column, row
from knowledge.base.wording import Phrase, lines
from knowledge.library import MANUAL_SOURCES, Document
from knowledge.pages import Citation
from tools.declaration import Call
lazy from app.doctor import examine
lazy from app.models.store import ModelStore

SIZE, ROOM_FOR_ALL = (1366, 728), 1600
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
} | {f"view_{name}": f"Ctrl+{number}" for number, name in enumerate(VIEWS, 1)}


class MainWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._wants_sidebar = session, True
        self._text = text = Translator(session.home.settings.language)
        self.banner, self.sidebar = Banner(session, text), Sidebar(session, text, lambda: self.chat.conversation)
        self.chat, self.page, self.queue = ChatPane(session, text), PageView(session, text), QueuePanel(session, text)
        self.navigation, self.model_bar = Navigation(text), ModelBar(session, text)
        self.wall = self.add_view("wall", Wall(session, text))
        self.schedule = self.add_view("schedules", ScheduleView(session, text))
        self.starting = StartingBar(session, text)
        self.library = self.add_view("documents", LibraryPanel(session, text))
        self.reports = self.add_view("reports", ReportsView(session, text))
        self.procedures = self.add_view("procedures", ProceduresView(session, text))
        self.procedures.cited.connect(self.page.show_citation)
        self.tray = QSystemTrayIcon(QApplication.windowIcon(), self)
        self.tray.setVisible(QSystemTrayIcon.isSystemTrayAvailable())
        self.overdue, self.leaving = OverdueBar(session, text), Leaving(self, self.tray, session, text)
        self._lay_out()
        self._add_logbook()
        self._add_menus()
        self._connect_parts()
        self.show_view("chat")
        session.chat_lane.run(session.history.conversations, self._resume)
        self.chat.composer.setFocus()
        session.greet()

    def add_view[V: QWidget](self, name: str, view: V) -> V:
        """The name is one of `VIEWS`."""
        self.navigation.add(name, view)
        return view

    def show_view(self, name: str) -> None:
        self.navigation.go_to(name)

    def come_forward(self) -> None:
        self.leaving.stay()
        self.show()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        QApplication.alert(self)

    def open_report(self, report: Reply) -> None:
        self.reports.open(report)
        self.show_view("reports")

    def _save_report(self, report: Reply) -> None:
        self.open_report(report)
        self.reports.save(report, ".pdf")

    def open_settings(self) -> None:
        open_dialog(SettingsDialog(self.session, self._text, self), self._text("settings"))

    def open_guide(self) -> None:
        open_dialog(Guide(self.session, self._text, self.library, self.duty.sign_in, self), self._text("guide"))

    def _lay_out(self) -> None:
        middle, stacked = QWidget(), column(self.navigation.stack, self.chat)
        middle.setLayout(stacked)
        panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        panes.addWidget(middle)
        panes.addWidget(self.page)
        panes.setSizes([1000, 1000])
        self.page.hide()
        self.bars = column(self.queue.bar, self.overdue, self.starting)
        """For what must be seen from every view. They stop short of the queue, whose cards must not move."""
        work = row(self.sidebar, panes)
        desk = column(self.bars, work, self.model_bar)
        body = row(self.navigation, desk, self.queue)
        whole = column(self.banner, body)
        for layout, stretched in ((stacked, 0), (work, 1), (desk, 1), (body, 1), (whole, 1)):
            layout.setSpacing(0)
            layout.setStretch(stretched, 1)
        self.bars.setSpacing(0)
        centre = QWidget()
        centre.setLayout(whole)
        self.setCentralWidget(centre)
        self.setWindowTitle("Shiftmate")
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(min(SIZE[0], room.width()), min(SIZE[1], room.height() - 40))

    def _add_logbook(self) -> None:
        text, watch = self._text, DeskWatch(self.session, self)
        self.duty, self.reminders = DutyControl(watch, text), ReminderBar(watch, text)
        self.logbook = self.add_view("logbook", LogbookView(self.session, watch, text))
        self.banner.desk_place.addWidget(self.duty)
        self.bars.addWidget(self.reminders)
        self.duty.acted.connect(self.chat.act)
        self.logbook.acted.connect(self.chat.act)
        self.chat.history_changed.connect(watch.look)
        self.reminders.went_off.connect(self._raise_the_alarm)
        self.leaving.ask_first = self.reminders.before_leaving

    def _connect_parts(self) -> None:
        self.chat.cited.connect(self.page.show_citation)
        self.chat.history_changed.connect(self.sidebar.refresh)
        self.chat.busy_changed.connect(lambda is_busy: self.sidebar.allow_switching(not is_busy))
        self.sidebar.conversation_chosen.connect(self.open_conversation)
        self.sidebar.new_button.clicked.connect(lambda: self.show_view("chat"))
        self.sidebar.told.connect(self.chat.tell)
        self.library.sources_changed.connect(self.chat.offer_sources)
        self.library.adding.connect(lambda: self.show_view("documents"))
        self.library.document_chosen.connect(self._show_document)
        self.page.shown.connect(self._place_sidebar)
        self.navigation.chosen.connect(self._arrange)
        self.chat.report_opened.connect(self.open_report)
        self.chat.report_saved.connect(self._save_report)
        self.chat.wants_room.connect(lambda: self.show_view("chat"))
        self.wall.acted.connect(self.chat.act)
        self.schedule.acted.connect(self.chat.act)
        self.starting.acted.connect(self.chat.act)
        self.starting.appeared.connect(partial(self._notify, "Shiftmate"))
        self.queue.acted.connect(self.chat.act)
        self.queue.cited.connect(self.page.show_citation)
        self.queue.seen.connect(self.wall.mark_dangers)
        self.queue.alarmed.connect(self._announce)
        self.overdue.appeared.connect(self._raise_the_alarm)
        self.session.announced.connect(self._report)
        self.tray.activated.connect(self.come_forward)
        self.tray.messageClicked.connect(self.come_forward)

    def _arrange(self, view: str) -> None:
        self.chat.dock(view != "chat")
        self.page.hide()

    def _place_sidebar(self, is_page_shown: bool) -> None:
        """On a small screen the page takes the sidebar's room, and never that of the alarms."""
        has_room = not is_page_shown or self.width() >= ROOM_FOR_ALL
        self.sidebar.setVisible(self._wants_sidebar and has_room and self.navigation.current == "chat")

    def _toggle_sidebar(self) -> None:
        self._wants_sidebar = self.sidebar.isHidden()
        self.show_view("chat")

    def _add_menus(self) -> None:
        text, library = self._text, self.library
        menus: dict[str, dict[str, Callable[[], object]]] = {
            "file_menu": {
                "new_conversation": self.sidebar.new_button.click,
                "add_documents": library.choose_files,
                "watch_folder": library.watch_folder,
                "unwatch_folder": library.unwatch_folder,
                "export_audit": self._export_audit,
                "export_flags": self._export_flags,
                "back_up": self._back_up,
                "settings": self.open_settings,
                "quit": self.leaving.quit,
            },
            "shift_menu": {
                "take_desk": self.duty.ask_name,
                "handover": lambda: self.chat.act(Call("get_handover"), text("suggest_handover")),
                "audit": lambda: open_dialog(AuditView(self.session, text, self._export_audit, self), text("audit")),
            },
            "view_menu": {
                **{f"view_{name}": self.navigation.buttons[name].click for name in self.navigation.names},
                "to_message": self.chat.composer.setFocus,
                "to_alarms": self.queue.go_to_top,
                "search_conversations": self._search,
                "toggle_sidebar": self._toggle_sidebar,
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
        self.menuBar().insertMenu(self.menuBar().actions()[-1], PracticeMenu(self.session, text, self))

    def _resume(self, conversations: Sequence[Conversation]) -> None:
        if conversations and self.chat.is_untouched:
            self.open_conversation(conversations[0].id)
        else:
            self.sidebar.refresh()

    def open_conversation(self, conversation: str | None) -> None:
        self.chat.open(conversation)
        self.sidebar.refresh()

    def _search(self) -> None:
        self._wants_sidebar = True
        self.show_view("chat")
        self.sidebar.search.setFocus()

    def _show_document(self, document: Document) -> None:
        self.page.show_citation(Citation(document=document.id, file=document.name, title=document.title, page=1))

    def _show_manual(self) -> None:
        def find() -> Document:
            documents = self.session.assistant.documents.library.documents()
            return next(d for d in documents if d.source == MANUAL_SOURCES[self._text.language])

        self.session.files_lane.run(find, self._show_document)

    def _announce(self, title: str, gravest: str, is_grave: bool) -> None:
        if is_grave:
            self._raise_the_alarm(gravest, title)
        else:
            self._notify(title, gravest)

    def _report(self, reply: Reply) -> None:
        self.session.look()
        if reply.failed:
            self._raise_the_alarm(reply.message)

    def _raise_the_alarm(self, text: str, title: str = "Shiftmate") -> None:
        self.leaving.stay()
        if self.isHidden() or self.isMinimized():
            self.come_forward()
        self._notify(title, text)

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

    def _export_flags(self) -> None:
        self.session.records_lane.run(partial(flagged_lines, self.session.history), self._save_flags)

    def _save_flags(self, flagged: str) -> None:
        self._save_as("flagged.jsonl", partial(save_lines, flagged))

    def _back_up(self) -> None:
        tell = self.session.setup_lane.on_ui(self.chat.tell)
        self._save_as("shiftmate-backup.zip", partial(back_up, self.session.home, on_lack=tell))

    def _examine(self) -> None:
        def examine_all() -> object:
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
        self.library.add_files([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])
        event.setDropAction(Qt.DropAction.CopyAction)  # Accepting a move would have the file manager delete the file.
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.leaving.on_close(event)
