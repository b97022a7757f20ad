"""Closing the window. While a change is to end or to start, Shiftmate stays in the tray, and ends after the last."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QSystemTrayIcon

from app.announcing import schedule_notice
from app.ui.questions import ask_choice
from app.ui.session import Session
from app.ui.widgets import Translator
from knowledge.base.wording import Phrase, lines
from tools.describe import bullets, change_line

LOOK_EVERY_MS = 500


class Leaving(QObject):
    def __init__(self, window: QMainWindow, tray: QSystemTrayIcon, session: Session, text: Translator) -> None:
        super().__init__(window)
        self._window, self._tray, self._session, self._text = window, tray, session, text
        self.has_left = self._is_leaving = False
        self.ask_first: Callable[[Callable[[], object]], object] = lambda go_on: go_on()
        self._waits_for_schedule = True
        self._waiting = QTimer(self, interval=LOOK_EVERY_MS)
        self._waiting.timeout.connect(self._leave_once_free)

    def on_close(self, event: QCloseEvent) -> None:
        application = QGuiApplication.instance()
        is_logging_off = isinstance(application, QGuiApplication) and application.isSavingSession()
        if self.has_left or is_logging_off or not (self._session.is_started or self._must_stay):
            return
        event.ignore()
        self.ask_first(lambda: self._session.after_work_in_hand(self._leave_or_wait))

    def quit(self) -> None:
        self.ask_first(lambda: self._session.after_work_in_hand(self._offer_reverts))

    def stay(self) -> None:
        """The operator is back, or there is bad news that they must see."""
        self._is_leaving, self._waits_for_schedule = False, True
        self._waiting.stop()

    @property
    def _must_stay(self) -> bool:
        promises = self._session.promises
        return bool(promises and (promises.must_stay or (promises.coming() and self._waits_for_schedule)))

    def _offer_reverts(self) -> None:
        promises, text = self._session.promises, self._text
        running, coming = (promises.running(), promises.coming()) if promises else ([], [])
        if not (running or coming):
            return self._leave_or_wait()
        question = lines(
            bullets(Phrase("reply.outstanding"), [change_line(r.change) for r in running]) if running else None,
            schedule_notice(promises) if promises else None,
        )
        choices = {
            text("revert_and_quit" if running else "quit_anyway"): self._revert,
            text("stay_for_schedule" if coming else "quit_when_kept"): self._leave_or_wait,
        }
        return ask_choice(self._window, text(question), choices, text("cancel"))

    def _revert(self) -> None:
        """What is scheduled stays on the list, and starts if Shiftmate is running again by then."""
        self._is_leaving, self._waits_for_schedule = True, False
        self._session.revert_now(lambda: self._session.after_work_in_hand(self._go_on_leaving))

    def _go_on_leaving(self) -> None:
        if self._is_leaving:
            self._leave_or_wait()

    def _leave_or_wait(self) -> None:
        if not self._must_stay:
            return self._leave()
        if self._session.promises and self._session.promises.overdue():
            text = self._text
            return ask_choice(
                self._window, text("overdue_question"), {text("quit_when_kept"): self._wait}, text("cancel")
            )
        return self._wait()

    def _wait(self) -> None:
        self._is_leaving = True
        self._waiting.start()
        if self._tray.isVisible():
            self._window.hide()
            self._tray.showMessage("Shiftmate", self._text("in_tray"))
        else:
            self._window.showMinimized()

    def _leave_once_free(self) -> None:
        if not (self._window.isHidden() or self._window.isMinimized()):
            self.stay()
        elif not self._must_stay:
            self._session.after_work_in_hand(self._go_on_leaving)

    def _leave(self) -> None:
        self.stay()
        self.has_left = True
        self._window.close()
        QGuiApplication.quit()  # Closing a window that is hidden does not end the program.
