"""Starting Qt, and keeping to one window for each data folder."""

import signal
from contextlib import ExitStack, closing
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QLibraryInfo, QObject, Qt, QTimer, QTranslator
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from app.home import Home
from app.ui.main_window import MainWindow
from app.ui.session import Session
from app.ui.settings.dialogs import Guide
from app.ui.theme import add_font, apply_theme, lacks_hangul
from app.ui.widgets import Translator
from knowledge.base.bundled import RESOURCES
from knowledge.base.wording import UserError, explained

BELL = "window.bell"
PLACED_AFTER_MS = 200


def dress(application: QApplication, theme: str | None = None, text_size: str = "normal") -> None:
    application.setApplicationName("Shiftmate")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    apply_theme(theme, text_size)


def ensure_hangul_font(application: QApplication, session: Session) -> None:
    def install(font: bytes) -> None:
        add_font(application, font)
        application.setStyleSheet(application.styleSheet())  # Styled widgets keep their font until restyled.

    if lacks_hangul():
        session.pages_lane.run(lambda: session.page_worker.call("ingest.drawing:hangul_font"), install)


class Desk(QObject):
    """Holds the window, which a change of language replaces and a second launch calls forward."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._windows = session, list[MainWindow]()
        self._qt_words = QTranslator(self)
        (bell := session.home.folder / BELL).touch()
        QFileSystemWatcher([str(bell)], self).fileChanged.connect(lambda: self.window.come_forward())
        self._open()
        if not session.home.settings.guided:
            QTimer.singleShot(PLACED_AFTER_MS, self, self.window.open_guide)  # It is centred on the window.

    @property
    def window(self) -> MainWindow:
        return self._windows[-1]

    def _open(self) -> None:
        self._translate_qt()
        self._windows.append(MainWindow(self._session))
        self._session.language_changed.connect(self._translate)
        self.window.show()

    def _translate_qt(self) -> None:
        """Its file dialogs, standard buttons and context menus. They are English without a translation."""
        QApplication.removeTranslator(self._qt_words)
        language = Translator(self._session.home.settings.language).language
        if self._qt_words.load(f"qtbase_{language}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
            QApplication.installTranslator(self._qt_words)

    def _translate(self) -> None:
        """The old window is kept, unseen and deaf, since work that it began may still report to it."""
        old, is_guiding = self.window, bool(self.window.findChild(Guide))
        self._session.disconnect_all()
        self._open()
        self.window.restoreGeometry(old.saveGeometry())
        self.window.open_conversation(old.chat.conversation)
        self.window.show_view(old.navigation.current)
        self.window.chat.composer.setPlainText(old.chat.composer.toPlainText())
        for part in (*old.findChildren(QDialog), old):
            part.hide()
        old.tray.hide()
        for timer in old.findChildren(QTimer):
            timer.stop()
        (self.window.open_guide if is_guiding else self.window.open_settings)()


def launch(site_file: Path | None) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl-C.
    with ExitStack() as stack:
        application = QApplication(["shiftmate"])
        try:
            stack.enter_context((home := Home()).exclusive("window"))
            dress(application, home.settings.theme, home.settings.text_size)
            session = stack.enter_context(closing(Session(home, site_file)))
        except (UserError, OSError) as error:
            if explained(error).phrase.key == "error.already_running":
                (home.folder / BELL).write_text("ring")
                return 0
            # Started from a menu, there is no terminal to say it in.
            QMessageBox(
                QMessageBox.Icon.Critical,
                "Shiftmate",
                Translator(None)(explained(error)),
                textFormat=Qt.TextFormat.PlainText,
            ).exec()
            raise
        desk = Desk(session)  # noqa: F841 (it lasts as long as this name)
        ensure_hangul_font(application, session)
        return application.exec()
