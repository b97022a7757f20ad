"""What an operator is asked: their name, the shifts, the emergency contact and the documents."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from app.ui.library_panel import LibraryPanel
from app.ui.session import Session
from app.ui.settings.general import add_contact, add_language
from app.ui.settings.page import Page
from app.ui.widgets import Translator, button, label, row
from knowledge.base.wording import Phrase, UserError, lines
from tools.desk.logbook import LONGEST_NAME, checked_name
from tools.shifts import Shifts

USUAL_SHIFTS = ("06:00, 14:00, 22:00", "07:00, 15:00, 23:00", "06:00, 18:00", "07:00, 19:00")


class NamePage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "guide_name_hint")
        self.language = add_language(self)
        self.name = self.add_entry("your_name")
        self.name.setMaxLength(LONGEST_NAME)
        self.setFocusProxy(self.name)
        self.given = ""

    def save_then(self, go_on: Callable[[], object]) -> None:
        try:
            self.given = self.name.text().strip() and checked_name(self.name.text())
        except UserError as error:
            return self.refuse(error)
        self.status.hide()
        return super().save_then(go_on)


class ShiftsPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "shifts_hint")
        self.starts = self.add_entry("shift_starts", self.settings.shifts, USUAL_SHIFTS[0])
        self.preview, self.save_button = label(style="strong"), button(text("save"), self.save, "primary")
        usual = (button(times, partial(self.starts.setText, times), "choice") for times in USUAL_SHIFTS)
        self.form.addRow("", row(*usual, None))
        self.form.addRow("", self.preview)
        self.form.addRow(row(None, self.save_button))
        self.setFocusProxy(self.starts)
        self.starts.textChanged.connect(self._preview)
        self._saved = self.starts.text()
        self._preview()

    def has_unsaved(self) -> bool:
        return self.starts.text() != self._saved

    def save(self) -> None:
        typed, home = self.starts.text(), self.session.home
        self.run(lambda _: home.update(shifts=Shifts.parse(typed)))

    def done(self, message: object) -> None:
        super().done(message)
        self._saved = self.starts.text()

    def _preview(self) -> None:
        try:
            shifts = Shifts.parse(self.starts.text())
        except UserError:
            return self.preview.clear()
        day = (shifts.at(datetime.combine(datetime.now(), start)) for start in shifts.starts)
        rows = (
            Phrase(
                "window.shift_span",
                start=f"{start:%H:%M}",
                end=f"{end:%H:%M}",
                hours=f"{(end - start) / timedelta(hours=1):.4g}",
            )
            for start, end in day
        )
        return self.preview.setText(self.text(lines(*rows)))


class ContactPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "guide_contact_hint")
        self.contact = add_contact(self)
        self.setFocusProxy(self.contact)


class DocumentsPage(Page):
    def __init__(self, session: Session, text: Translator, library: LibraryPanel) -> None:
        super().__init__(session, text, "guide_documents_hint")
        self.form.addRow(row(button(text("add_documents"), library.choose_files, icon_name="plus"), None))
        library.adding.connect(self._acknowledge)

    def _acknowledge(self) -> None:
        self.done(Phrase("window.guide_documents_added"))
