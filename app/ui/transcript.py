"""The messages of one conversation. Only those near the view are widgets, so its length costs nothing."""

from collections.abc import Callable, Sequence
from datetime import datetime

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from app.agent.reply import Reply
from app.agent.settling import LOOK_BACK, Message, settle
from app.ui.reply_card import TimeLabel
from app.ui.widgets import column, row, selectable, styled
from tools.describe import clock_text

AT_FIRST, AT_A_TIME, MOST = 20, 2, 40
NEAR_EDGE = 500  # pixels


class Transcript(QScrollArea):
    def __init__(self, welcome: QWidget, card_for: Callable[[Reply, str], QWidget]) -> None:
        """A card is made from a reply and the line that it answers."""
        super().__init__(widgetResizable=True)
        self._welcome, self._card_for = welcome, card_for
        self._now = datetime.now().astimezone()
        self.messages: list[Message] = []
        self._cards: list[QWidget] = []
        self._first = 0
        self._draft: QWidget | None = None
        self._follows, self._is_sliding = True, False
        self._column = column()
        page = styled(QWidget(), "transcript")
        page.setLayout(column(welcome, self._column, None, margin=18))
        self.setWidget(page)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._bar = self.verticalScrollBar()
        self._bar.rangeChanged.connect(self._follow)
        self._bar.actionTriggered.connect(self._note_position)
        self._bar.valueChanged.connect(self._slide)

    def show_messages(self, messages: Sequence[Message]) -> None:
        self._drop(slice(None))
        self.messages, self._follows = list(messages), True
        self._first = max(0, len(messages) - AT_FIRST)
        self._welcome.setVisible(not messages)
        self._extend(AT_FIRST)

    def add(self, message: Message) -> None:
        is_at_end = self._first + len(self._cards) == len(self.messages)
        changed = settle(self.messages, message)
        self._welcome.hide()
        self._follows |= isinstance(message, str)
        self._drop(slice(max(0, changed - self._first), None))
        self._first = min(self._first, changed)
        if is_at_end:
            self._extend(len(self.messages))
            self._first += self._drop(slice(-MOST)) if self._follows else 0
        elif self._follows:
            self.show_messages(self.messages)

    def show_draft(self, reply: Reply | None) -> None:
        """The reply that is being written, in place of its last version."""
        if self._draft:
            self._discard(self._draft)
        self._draft = self._card_for(reply, "") if reply else None
        if self._draft:
            self._column.addWidget(self._draft)

    def note_time(self, now: datetime) -> None:
        """A time is shown with its date once the site's day has changed."""
        before, self._now = self._now, now
        if (before.date(), before.utcoffset()) != (now.date(), now.utcoffset()):
            self._tell_times(self)

    def _tell_times(self, within: QWidget) -> None:
        for time in within.findChildren(TimeLabel):
            time.setText(clock_text(time.at, self._now) if time.at else "")

    def _follow(self) -> None:
        """To the newest message: its end, or the start of one that is taller than the view."""
        if self._follows and self._cards:
            self._bar.setValue(self._bar.maximum())
            if not self._draft and self._cards[-1].height() > self.viewport().height():
                self._bar.setValue(self._cards[-1].y() - 8)

    def _note_position(self) -> None:
        is_last_shown = self._first + len(self._cards) == len(self.messages)
        self._follows = is_last_shown and self._bar.sliderPosition() == self._bar.maximum()

    def _slide(self, position: int) -> None:
        goes_up = position < NEAR_EDGE and self._first > 0
        goes_down = position > self._bar.maximum() - NEAR_EDGE and self._first + len(self._cards) < len(self.messages)
        if self._is_sliding or self._follows or not (goes_up or goes_down):
            return
        self._is_sliding, anchor = True, self._cards[0 if goes_up else -1]
        offset = position - anchor.y()
        if goes_up:
            for _ in range(min(AT_A_TIME, self._first)):
                self._first -= 1
                self._insert(0)
            self._drop(slice(MOST, None))
        else:
            self._extend(AT_A_TIME)
            self._first += self._drop(slice(-MOST))
        for _ in range(2):  # Once for the page, and once for the area around it.
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._bar.setValue(anchor.y() + offset)
        self._is_sliding = False

    def _extend(self, count: int) -> None:
        for _ in range(min(count, len(self.messages) - self._first - len(self._cards))):
            self._insert(len(self._cards))

    def _insert(self, place: int) -> None:
        index = self._first + place
        message = self.messages[index]
        card = self._typed(message) if isinstance(message, str) else self._card_for(message, self._line_before(index))
        self._tell_times(card)
        self._cards.insert(place, card)
        self._column.insertWidget(place, card)
        card.show()

    def _line_before(self, index: int) -> str:
        """The line that a reply answers. A report or a notice, which has no trace, may have come between them."""
        reply = self.messages[index]
        for earlier in reversed(self.messages[max(0, index - LOOK_BACK) : index]):
            if isinstance(earlier, str):
                return earlier
            if earlier.trace or not (isinstance(reply, Reply) and reply.trace):
                break
        return ""

    def _drop(self, which: slice) -> int:
        dropped, self._cards[which] = self._cards[which], []
        for card in dropped:
            self._discard(card)
        return len(dropped)

    def _discard(self, card: QWidget) -> None:
        card.hide()
        self._column.removeWidget(card)
        card.deleteLater()

    def _typed(self, text: str) -> QWidget:
        whole, bubble = QWidget(), selectable(text, "typed")
        bubble.setWordWrap("\n" in text or bubble.fontMetrics().horizontalAdvance(text) > self.minimumWidth() * 0.7)
        layout = row(None)
        layout.addWidget(TimeLabel(getattr(text, "at", None)), 0, Qt.AlignmentFlag.AlignBottom)
        layout.addWidget(bubble, 4 if bubble.wordWrap() else 0)
        whole.setLayout(layout)
        return whole
