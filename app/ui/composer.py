"""The box that the operator types in, and the names that it offers to complete."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

from app.ui.widgets import ROOM_FOR_HANGUL, button, row

MOST_LINES = 4
MOST_OFFERS, FEWEST_LETTERS, LONGEST_NAME = 4, 2, 4  # names, letters, words


class Composer(QPlainTextEdit):
    entered = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(placeholder)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAcceptDrops(False)  # A dropped file is for the library.
        self.names: Sequence[str] = ()
        self._composing = self._taken = ""
        self._offered: list[tuple[str, int]] = []
        # Buttons and not a pop-up, which would break off the composing of Hangul.
        self._buttons = [button("", partial(self._complete, place), "choice") for place in range(MOST_OFFERS)]
        self.offers = QWidget()
        self.offers.hide()
        self.offers.setLayout(row(*self._buttons, None))
        for offer in self._buttons:
            offer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            offer.setMinimumWidth(1)
            offer.hide()
        self.cursorPositionChanged.connect(self._offer)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        """It grows with what is typed."""
        self.ensurePolished()
        lines = min(max(1, round(self.document().size().height())), MOST_LINES)
        margins = self.contentsMargins().top() + self.contentsMargins().bottom() + 2 * self.document().documentMargin()
        return QSize(0, round(lines * self.fontMetrics().lineSpacing() * ROOM_FOR_HANGUL + margins) + 1)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def take_text(self) -> str:
        """With the Hangul syllable that is still being composed, whether or not the input method hands it over."""
        QGuiApplication.inputMethod().commit()
        self._taken, self._composing = self._composing, ""
        self.insertPlainText(self._taken)
        text = self.toPlainText().strip()
        super().inputMethodEvent(QInputMethodEvent())
        self.clear()
        self._offer()
        return text

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        taken, self._taken, self._composing = self._taken, "", event.preeditString()
        if not taken or event.commitString() != taken:  # Otherwise it comes late, and has been sent already.
            super().inputMethodEvent(event)
        self._offer()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Tab and self._offered:
            self._complete(0)
        else:
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return not (forwards and self._offered) and super().focusNextPrevChild(forwards)

    def _offer(self) -> None:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        typed = cursor.selectedText()[-100:] + self._composing
        tails = [typed[word.start() :].lower() for word in re.finditer(r"\S+", typed)][-LONGEST_NAME:]
        self._offered = []
        for tail in (tail for tail in tails if len(tail) >= FEWEST_LETTERS):
            if fitting := [name for name in self.names if f" {tail}" in f" {name.lower()}"]:
                self._offered = [(name, len(tail)) for name in fitting if name.lower() != tail][:MOST_OFFERS]
                break
        self.offers.setVisible(bool(self._offered))
        for place, offer in enumerate(self._buttons):
            offer.setVisible(place < len(self._offered))
            name = self._offered[place][0] if place < len(self._offered) else ""
            offer.setText(name.replace("&", "&&") + "  (Tab)" * (not place))

    def _complete(self, place: int) -> None:
        name, length = self._offered[place]
        QGuiApplication.inputMethod().commit()
        cursor = self.textCursor()
        cursor.movePosition(
            QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, length - len(self._composing)
        )
        cursor.insertText(f"{name} ")
