"""The dialog in which a change is approved."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import QElapsedTimer, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QPlainTextEdit, QScrollArea, QWidget

from app.agent.reply import Reply
from app.ui.theme import scaled
from app.ui.widgets import Translator, button, column, entry, label, named, row, styled
from knowledge.base.visible import displayable
from tools.arguments.free_text import LONGEST_TEXT
from tools.describe import change_text
from tools.sites.site import Change

ENTER_DELAY_MS = 700  # so that a second tap of the Enter that sent the request approves nothing
WIDTH, TALLEST_LIST, CHARACTERS_A_ROW = 640, 300, 70
ROWS_AT_ONCE = 40


class ConfirmDialog(QDialog):
    def __init__(self, reply: Reply, practice_note: str, parent: QWidget) -> None:
        super().__init__(parent)
        text = Translator(reply.language)
        self._enter_approves = not reply.warnings
        self._shown = QElapsedTimer()
        self._shown.start()
        self.setWindowTitle(text("confirm_title"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(scaled(WIDTH))
        self.pin = entry(text("pin"), is_secret=True)
        self.pin.setPlaceholderText(text("pin"))
        self.cancel = button(text("cancel"), self.reject)
        # To acknowledge a grave alarm is deliberate, but it is what the operator ought to do.
        acknowledges = all((change.field, change.after) == ("status", "acknowledged") for change in reply.changes)
        is_risky = bool(reply.warnings) and not acknowledges
        self.confirm = button(
            text("confirm_risky" if is_risky else "confirm"), self.accept, "danger" if is_risky else "primary"
        )
        self.reason = entry(text("reason"), reply.reason)
        self.reason.setMaxLength(LONGEST_TEXT)
        self.reason.setCursorPosition(0)
        if reply.needs_reason:
            self.reason.textChanged.connect(lambda reason: self.confirm.setEnabled(bool(reason.strip())))
            self.confirm.setEnabled(bool(reply.reason))
        notes = [label(f"⚠ {w}", "warning") if is_risky else label(w, "confirm_note") for w in reply.warnings]
        if reply.notice:
            notes.insert(0, label(reply.notice, "warning"))
        self.setLayout(
            column(
                label(text("confirm_heading"), "heading"),
                *notes,
                *(_request(reply.changes[0], text) if reply.changes[0].is_sent else [_Changes(reply.changes, text)]),
                *([label(text("reason"), "hint"), self.reason] if reply.needs_reason else []),
                *([self.pin] if reply.needs_pin else []),
                row(label(practice_note, "hint"), self.cancel, self.confirm),
                margin=18,
            )
        )
        for widget in (self.cancel, self.confirm):
            widget.setFixedWidth(widget.sizeHint().width() + 24)
        self.resize(scaled(WIDTH), self.heightForWidth(scaled(WIDTH)))  # Left to Qt, a tall one would be cut short.
        # No button has the focus, so a space that was meant for the next message presses none.
        (self.reason if not self.confirm.isEnabled() else self.pin if reply.needs_pin else self).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.cancel.hasFocus():
            self.reject()
        elif self._enter_approves and not event.isAutoRepeat() and self._shown.hasExpired(ENTER_DELAY_MS):
            self.accept()


def _request(change: Change, text: Translator) -> list[QWidget]:
    shown = named(QPlainTextEdit(displayable(str(change.after)), readOnly=True, tabChangesFocus=True), text("request"))
    shown.ensurePolished()
    rows = sum(1 + len(line) // CHARACTERS_A_ROW for line in str(change.after).splitlines())
    shown.setFixedHeight(min(TALLEST_LIST, (rows + 3) * shown.fontMetrics().lineSpacing()))
    about = [label(str(change.before))] if change.before else []
    return [label(text(change.label), "strong"), *about, label(text("request"), "hint"), shown]


class _Changes(QScrollArea):
    """Rows are made as they are scrolled to, so that thousands do not stall the window."""

    def __init__(self, changes: Sequence[Change], text: Translator) -> None:
        super().__init__(widgetResizable=True)
        self._waiting, self._text = iter(changes), text
        table = styled(QWidget(), "changes")
        self._grid = QGridLayout(table)
        for place, (heading, share) in enumerate([("target", 2), ("change", 3)]):
            self._grid.addWidget(label(text(heading), "hint"), 0, place)
            self._grid.setColumnStretch(place, share)
        self._add_rows()
        self.setAccessibleName(text("change"))
        self.setWidget(table)
        self.setFixedHeight(min(TALLEST_LIST, table.heightForWidth(scaled(WIDTH) - 60) + 8))
        self.verticalScrollBar().valueChanged.connect(self._scrolled_to)

    def _scrolled_to(self, place: int) -> None:
        if place > self.verticalScrollBar().maximum() - self.verticalScrollBar().pageStep():
            self._add_rows()

    def _add_rows(self) -> None:
        for line, change in enumerate(islice(self._waiting, ROWS_AT_ONCE), self._grid.rowCount()):
            for place, cell in enumerate([change.label, change_text(change)]):
                self._grid.addWidget(label(self._text(cell), "strong"), line, place)
