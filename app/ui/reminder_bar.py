"""The bar that stays across the window from a reminder's time until someone answers it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame

from app.ui.desk_watch import DeskState, DeskWatch
from app.ui.icons import Glyph
from app.ui.questions import ask_choice
from app.ui.widgets import Translator, button, label, line, row
from knowledge.base.wording import Phrase
from tools.describe import bullets
from tools.desk.reminders import SNOOZE, Bell, Reminder, Reminders

MOST_NAMED = 5


class ReminderBar(QFrame):
    """It shows the earliest, and counts the rest."""

    went_off = Signal(str)

    def __init__(self, watch: DeskWatch, text: Translator) -> None:
        super().__init__()
        self.setObjectName("reminder_bar")
        self._watch, self._text = watch, text
        self._shown: Reminder | None = None
        self._bell = Bell()
        self.notice, self.others = label(style="reminder_text"), line(style="reminder_text")
        snooze = button(text("snooze", minutes=SNOOZE.seconds // 60), partial(self._answer, Reminders.snooze))
        dismiss = button(text("dismiss"), partial(self._answer, Reminders.end), "primary")
        layout = row(Glyph("bell", "warn_text", 1.3), self.notice, self.others, snooze, dismiss)
        layout.setContentsMargins(14, 8, 12, 8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        watch.seen.connect(self._show)

    def before_leaving(self, leave: Callable[[], object]) -> None:
        """No reminder can go off once Shiftmate has ended."""
        state, text = self._watch.state, self._text
        coming = [reminder.line(state.now) for reminder in state.reminders if reminder.due > state.now] if state else []
        if coming:
            question = text(bullets(Phrase("window.reminders_left"), coming, MOST_NAMED))
            ask_choice(self.window(), question, {text("quit_anyway"): leave}, text("cancel"))
        else:
            leave()

    def _answer(self, how: Callable[[Reminders, Reminder], None]) -> None:
        reminder, self._shown = self._shown, None
        if reminder:
            self._watch.write(lambda logbook: how(Reminders(logbook), reminder))

    def _show(self, state: DeskState) -> None:
        due = [reminder for reminder in state.reminders if reminder.due <= state.now]
        self._shown = due[0] if due else None
        self.notice.setText(self._text(due[0].line(state.now)) if due else "")
        self.others.setText(self._text("more_reminders", count=len(due) - 1) if due[1:] else "")
        self.setVisible(bool(due))
        if news := self._bell.news(due, state.now):
            QApplication.beep()
            self.went_off.emit("\n".join(self._text(reminder.line(state.now)) for reminder in news[:MOST_NAMED]))
