"""Setting a reminder by hand."""

from datetime import datetime, timedelta
from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from app.ui.desk_watch import DeskWatch
from app.ui.questions import open_dialog
from app.ui.widgets import Translator, button, column, entry, label, row
from knowledge.base.wording import UserError
from tools.desk.logbook import Logbook
from tools.desk.reminders import LONGEST_REMINDER, Reminders
from tools.shifts import time_of_day

QUICK_MINUTES = (10, 30, 60)


class ReminderDialog(QDialog):
    def __init__(self, parent: QWidget, watch: DeskWatch, text: Translator) -> None:
        super().__init__(parent)
        self._watch, self._text = watch, text
        self.what, self.when = entry(text("remind_what")), entry(text("remind_when"))
        self.what.setMaxLength(LONGEST_REMINDER)
        self.when.setPlaceholderText("16:30")
        self.trouble = label(style="warning")
        quick = [button(text("in_minutes", minutes=n), partial(self._pick, n), "choice") for n in QUICK_MINUTES]
        self._accept = button(text("ok"), self._set, "primary")
        self._accept.setDefault(True)
        footer = row(None, button(text("cancel"), self.reject), self._accept)
        fields = label(text("remind_what")), self.what, label(text("remind_when")), row(self.when, *quick)
        self.setLayout(column(*fields, self.trouble, footer, margin=18))
        self.trouble.hide()

    def _pick(self, minutes: int) -> None:
        if state := self._watch.state:
            self.when.setText(f"{state.now + timedelta(minutes=minutes):%H:%M}")

    def _set(self) -> None:
        def add(logbook: Logbook) -> None:
            self._watch.require("set_reminder")
            now = logbook.now().replace(second=0, microsecond=0)
            today = datetime.combine(now.date(), time_of_day(when), now.tzinfo)
            Reminders(logbook).add(what, today if today >= now else today + timedelta(days=1))

        what, when = self.what.text(), self.when.text().strip()
        self.setEnabled(False)
        self._watch.write(add, self._refuse, self.accept)

    def _refuse(self, error: UserError) -> None:
        self.setEnabled(True)
        self.trouble.setText(self._text(error))
        self.trouble.show()


def ask_reminder(parent: QWidget, watch: DeskWatch, text: Translator) -> None:
    open_dialog(ReminderDialog(parent, watch, text), text("set_reminder").rstrip("…"))
