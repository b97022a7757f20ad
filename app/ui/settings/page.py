"""What the pages share: a form, and a line that says how the last action went."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QFormLayout, QLayout, QLineEdit, QWidget

from app.ui.session import Session
from app.ui.widgets import Translator, button, column, entry, label, named, restyle, row
from knowledge.base.wording import UserError
lazy from app.connections import Connections


class Page(QWidget):
    def __init__(self, session: Session, text: Translator, hint: str) -> None:
        super().__init__()
        self.session, self.text, self.settings = session, text, session.home.settings
        self.form, self.status = QFormLayout(), label(style="hint")
        self.is_guarded = False
        self._rows: dict[QWidget, int] = {}
        self._next: Callable[[], object] | None = None
        """What waits for the action in hand to succeed."""
        self._pin = entry(text("pin"), is_secret=True)
        self._pin.setPlaceholderText(text("pin"))
        self._column = column(label(text(hint), "hint"), self.form, self._pin, self.status, None, margin=8)
        self.setLayout(self._column)
        self._pin.hide()
        self.status.hide()

    def guard(self) -> None:
        """For a page whose actions are the supervisor's, once there is one."""
        self.is_guarded = True
        self._pin.setVisible(bool(self.session.home.settings.access.pin_hash))

    def add[W: QWidget](self, key: str, widget: W, beside: QLayout | None = None) -> W:
        self._rows[widget] = self.form.rowCount()
        self.form.addRow(caption := label(self.text(key)), beside or row(widget))
        caption.setWordWrap(False)
        return named(widget, self.text(key))

    def fill_with(self, widget: QWidget, main_button: QWidget) -> None:
        """Outside the form, which lets its rows overlap when it is short of room."""
        self._column.takeAt(self._column.count() - 1)
        self._column.insertWidget(self._column.indexOf(self._pin), widget, 1)
        self._column.addLayout(row(None, main_button))

    def add_entry(self, key: str, value: object = "", example: str = "", is_secret: bool = False) -> QLineEdit:
        field = self.add(key, entry("", str(value or ""), is_secret))
        field.setPlaceholderText(example)
        return field

    def add_path(self, key: str, value: Path | None = None, is_folder: bool = False) -> QLineEdit:
        def browse() -> None:
            name = QFileDialog.getExistingDirectory(self) if is_folder else QFileDialog.getOpenFileName(self)[0]
            field.setText(name or field.text())

        field = entry("", str(value or ""))
        return self.add(key, field, row(field, named(button(self.text("browse"), browse), self.text(key))))

    def show_rows(self, visible: bool, *widgets: QWidget) -> None:
        for widget in widgets:
            self.form.setRowVisible(self._rows[widget], visible)

    def has_unsaved(self) -> bool:
        return False

    def save(self) -> None:
        """What the page's main button does. A page that keeps each change at once has none."""

    def save_then(self, go_on: Callable[[], object]) -> None:
        """What cannot be saved stays on the page, with the reason."""
        if not self.isEnabled():
            self._next = lambda: self.save_then(go_on)
        elif self.has_unsaved():
            self._next = go_on
            self.save()
        else:
            go_on()

    def run(self, work: Callable[[Connections], object]) -> None:
        """What the work returns is shown."""

        def with_connections() -> object:
            return work(Connections(self.session.home, pin, self.session.access))

        pin = self._pin.text()
        self.setEnabled(False)
        self._tell(self.text("working"), "hint")
        self.session.setup_lane.run(with_connections, self._succeeded, self.refuse)

    def done(self, message: object) -> None:
        self.setEnabled(True)
        self._tell(self.text(message or "settings_saved"), "success")

    def _succeeded(self, message: object) -> None:
        self.done(message)
        go_on, self._next = self._next, None
        if go_on:
            go_on()

    def refuse(self, error: UserError) -> None:
        self._next = None
        self.setEnabled(True)
        if self.is_guarded:
            self.guard()
        self._tell(self.text(error), "warning")

    def _tell(self, message: str, style: str) -> None:
        self.status.setText(message)
        restyle(self.status, style)
        self.status.show()


def path_in(field: QLineEdit) -> Path | None:
    return Path(field.text().strip()).resolve() if field.text().strip() else None
