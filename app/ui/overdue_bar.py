"""The red bar that stays while a temporary change is overdue."""

from app.announcing import overdue_notice
from app.ui.notice_bar import NoticeBar
from app.ui.questions import ask_choice
from app.ui.session import Session
from app.ui.widgets import Translator, button

LOOK_EVERY_MS = 500


class OverdueBar(NoticeBar):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(
            "overdue", button(text("give_up"), lambda: self._ask()), margin=12, look_every_ms=LOOK_EVERY_MS
        )
        self._session, self._text = session, text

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
