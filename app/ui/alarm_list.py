"""The cards, in an order that stands still while the pointer is on them."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QSizePolicy, QWidget

from app.ui.alarm_card import AlarmCard
from app.ui.session import Session
from app.ui.widgets import Translator, button, column, label, styled
from knowledge.base.wording import Phrase
from tools.desk.queue import Card, QueueState

MADE_AT_ONCE = 3  # cards, between two rounds of the window's events
STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class AlarmList(QScrollArea):
    asked = Signal(object, str)
    """With the card, and what is wanted of it."""
    cited = Signal(object)
    more_wanted = Signal()

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(text("alarms"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session, self._text = session, text
        self._state: QueueState | None = None
        self._by_key: dict[str, AlarmCard] = {}
        self.undoable: set[str] = set()
        """The keys of the cards whose last change can be taken back."""
        self._column, page = column(), styled(QWidget(), "clear")
        self._column.setSpacing(5)
        self._empty, self.more = label(text("queue_empty"), "queue_empty"), button("", self.more_wanted.emit, "choice")
        page.setLayout(column(self._column, self._empty, self.more, None))
        page.setContentsMargins(0, 0, 2, 0)
        page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(page)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Or its coming would move buttons.
        self._go_on = QTimer(self, singleShot=True, interval=0)
        self._go_on.timeout.connect(self._arrange)
        self._is_released = False
        self.clear()

    @property
    def cards(self) -> list[AlarmCard]:
        """From the top."""
        return sorted(self._by_key.values(), key=self._column.indexOf)

    @property
    def is_held(self) -> bool:
        return not self._is_released and (self.underMouse() or bool(QApplication.activePopupWidget()))

    def card_of(self, alarm: str) -> AlarmCard | None:
        live = (card for card in self.cards if not card.is_settled)
        return next((card for card in live if any(each.id == alarm for each in card.group.alarms)), None)

    def clear(self) -> None:
        self._state = None
        self.undoable.clear()
        for key in list(self._by_key):
            self._remove(key)
        self._empty.hide()
        self.more.hide()

    def show_state(self, state: QueueState) -> None:
        self._state = state
        self._arrange()
        if not self.is_held and any(alarm.is_grave for alarm in state.news):
            self.verticalScrollBar().setValue(0)

    def go_to_top(self) -> None:
        """At the operator's word the cards do move."""
        self._is_released = True
        for card in self.cards:
            card.clearFocus()
        self._arrange()
        self.verticalScrollBar().setValue(0)
        for card in self.cards[:1]:
            card.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self._go_on.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cards, step = self.cards, STEPS.get(Qt.Key(event.key()))
        places = [place for place, card in enumerate(cards) if _has_focus(card)]
        if not (step and places):
            return super().keyPressEvent(event)
        card = cards[min(max(0, places[0] + step), len(cards) - 1)]
        card.setFocus()
        return self.ensureWidgetVisible(card, 0, 0)

    def _arrange(self) -> None:
        if not (state := self._state):
            return
        is_held, wanted = self.is_held and bool(self._by_key), {card.group.key: card for card in state.cards}
        for key in self._by_key.keys() - wanted.keys():
            if is_held or _has_focus(self._by_key[key]):
                self._by_key[key].settle(state.site, key in self.undoable)
            else:
                self._remove(key)
        # While they are held, a routine card joins at the end. A grave one waits for its place, and the strip tells.
        missing = [k for k, c in wanted.items() if k not in self._by_key and not (is_held and c.group.first.is_grave)]
        for key in missing[:MADE_AT_ONCE]:
            self._add(wanted[key])
        # There is room for the steps of the first card, and of the first that is being worked on.
        with_steps = [*list(wanted)[:1], *[key for key, card in wanted.items() if not card.group.open][:1]]
        for key, card in wanted.items():
            if widget := self._by_key.get(key):
                widget.show_card(card, state.site, not is_held or key in missing, key in with_steps)
        if not is_held:
            self._put_in_order([self._by_key[key] for key in wanted if key in self._by_key])
        self._empty.setVisible(not self._by_key and not state.site.alarms.trouble)
        self.more.setText(self._text(Phrase("window.more_cards", count=state.unlisted)))
        self.more.setVisible(bool(state.unlisted))
        if missing[MADE_AT_ONCE:]:
            self._go_on.start()
        else:
            self._is_released = False

    def _put_in_order(self, live: list[AlarmCard]) -> None:
        """A settled card that has the keyboard stays where it is."""
        for place, card in enumerate(self.cards):
            if card.is_settled:
                live.insert(place, card)
        for place, card in enumerate(live):
            if self._column.indexOf(card) != place:
                self._column.removeWidget(card)
                self._column.insertWidget(place, card)

    def _add(self, card: Card) -> None:
        widget = self._by_key[card.group.key] = AlarmCard(self._session, self._text, card)
        widget.asked.connect(partial(self.asked.emit, widget))
        widget.cited.connect(self.cited)
        self._column.addWidget(widget)

    def _remove(self, key: str) -> None:
        card = self._by_key.pop(key)
        self.undoable.discard(key)
        self._column.removeWidget(card)
        card.hide()
        card.deleteLater()


def _has_focus(card: AlarmCard) -> bool:
    focused = QApplication.focusWidget()
    return bool(focused and (focused is card or card.isAncestorOf(focused)))
