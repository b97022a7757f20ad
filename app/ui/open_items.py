"""The notes and reminders that are open, each with the button that ends it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from app.ui.desk_watch import DeskState
from app.ui.icons import Glyph
from app.ui.widgets import Translator, button, column, label, line, named, row, selectable, styled
from knowledge.base.wording import Joined
from tools.describe import clock_text
from tools.desk.logbook import Entry, Logbook
from tools.desk.people import person
from tools.desk.reminders import Reminder, Reminders

MOST_SHOWN, TALLEST_IN_LINES = 30, 7


class OpenItems(QScrollArea):
    ended = Signal(object)
    """With what to do to the logbook."""

    def __init__(self, text: Translator) -> None:
        super().__init__(widgetResizable=True)
        named(self, text("open_items"))
        self._text = text
        self._shown: object = None
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def sizeHint(self) -> QSize:
        content = self.widget()
        wanted = content.heightForWidth(self.width()) if content else 0
        return QSize(0, min(wanted, TALLEST_IN_LINES * self.fontMetrics().height()))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def show_state(self, state: DeskState) -> None:
        shown = state.notes, [self._text(reminder.line(state.now)) for reminder in state.reminders], state.reminders
        if shown == self._shown:
            return
        self._shown = shown
        items: list[Entry | Reminder] = [*state.reminders, *state.notes]
        rows = [self._row_for(item, state) for item in items[:MOST_SHOWN]]
        rows += [label(self._text("more_open", count=len(items) - MOST_SHOWN), "hint")] if items[MOST_SHOWN:] else []
        content, layout = styled(QWidget(), "clear"), column(*rows, None)
        layout.setSpacing(4)
        content.setLayout(layout)
        self.setWidget(content)
        self.setVisible(bool(items))
        self.updateGeometry()

    def _row_for(self, item: Entry | Reminder, state: DeskState) -> QWidget:
        text = self._text
        if isinstance(item, Reminder):
            end = "dismiss" if item.due <= state.now else "cancel_reminder"
            said = text(item.line(state.now))
            return self._row("bell", said, person(item.who), end, lambda logbook: Reminders(logbook).end(item))
        origin = Joined([person(item.who), clock_text(item.at, state.now)], " · ")
        said = text(Joined([item.alarm, item.text], " · "))
        return self._row("notebook-pen", said, origin, "close_note", lambda logbook: logbook.close_note(item.id))

    def _row(self, icon: str, said: str, origin: object, action: str, end: Callable[[Logbook], object]) -> QWidget:
        frame, title = styled(QFrame(), "open_item"), self._text(action)
        ending = named(button(title, partial(self.ended.emit, end), "choice"), f"{title}: {said}")
        words = selectable(said)
        words.setMinimumWidth(1)  # One long word must not push the button out of sight.
        layout = row(Glyph(icon, "dim"), words, line(self._text(Joined([origin])), "small"), ending)
        layout.setContentsMargins(10, 3, 4, 3)
        layout.setStretch(1, 1)
        frame.setLayout(layout)
        return frame
