"""The red bar that stays while a temporary change is overdue."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame

from app.announcing import overdue_notice
from app.ui.questions import ask_choice
from app.ui.session import Session
from app.ui.widgets import Translator, button, label, row

LOOK_EVERY_MS = 500


class OverdueBar(QFrame):
    appeared = Signal(str)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("overdue")
        self._session, self._text = session, text
        self.notice = label(style="overdue_text")
        layout = row(self.notice, button(text("give_up"), self._ask), margin=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        self.timer = QTimer(self, interval=LOOK_EVERY_MS)
        self.timer.timeout.connect(self._look)
        self.timer.start()

    def _look(self) -> None:
        notice = self._session.promises and overdue_notice(self._session.promises)
        is_new = bool(notice) and self.isHidden()
        self.notice.setText(self._text(notice) if notice else "")
        self.setVisible(bool(notice))
        if is_new:
            self.appeared.emit(self.notice.text())

    def _ask(self) -> None:
        text = self._text
        ask_choice(self, text("give_up_question"), {text("give_up_yes"): self._session.give_up}, text("keep_trying"))
