"""The cards, in an order that stands still while the pointer is on them."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QSizePolicy, QWidget

from app.ui.alarm_card import AlarmCard
from app.ui.emergency_card import EmergencyCard
from app.ui.session import Session
from app.ui.steps_card import StepsCard
from app.ui.theme import scaled
from app.ui.widgets import Translator, button, column, label, styled
from knowledge.base.wording import Phrase
from tools.desk.queue import Card, QueueState

MADE_AT_ONCE = 3  # cards, between two rounds of the window's events
LEAST_ROOM, AMPLE_ROOM = 110, 320  # pixels, for a checklist
STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class AlarmList(QScrollArea):
    asked = Signal(object, str)
    """With the card, and what is wanted of it."""
    cited = Signal(object)
    more_wanted = Signal()
    close_wanted = Signal(object)
    """With an emergency's card."""

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(text("alarms"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session, self._text = session, text
        self._state: QueueState | None = None
        self._by_key: dict[str, AlarmCard] = {}
        self.emergencies: dict[str, EmergencyCard] = {}
        self._chosen: str | None = None
        """The id of the alarm or emergency whose steps the operator wants open; empty for none, None if unsaid."""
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
    def _all(self) -> list[StepsCard]:
        return sorted([*self._by_key.values(), *self.emergencies.values()], key=self._column.indexOf)

    @property
    def is_held(self) -> bool:
        return not self._is_released and (self.underMouse() or bool(QApplication.activePopupWidget()))

    def card_of(self, alarm: str) -> AlarmCard | None:
        live = (card for card in self.cards if not card.is_settled)
        return next((card for card in live if any(each.id == alarm for each in card.group.alarms)), None)

    def clear(self) -> None:
        self._state = self._chosen = None
        self.undoable.clear()
        while self.emergencies:
            self._discard(self.emergencies.popitem()[1])
        for key in list(self._by_key):
            self._remove(key)
        self._empty.hide()
        self.more.hide()

    def show_state(self, state: QueueState) -> None:
        self._state, has_grave_news = state, any(alarm.is_grave for alarm in state.news)
        if has_grave_news and not self._chosen:
            self._chosen = None
        self._arrange()
        if has_grave_news and not self.is_held:
            self.verticalScrollBar().setValue(0)

    def go_to_top(self) -> None:
        """At the operator's word the cards do move."""
        self._is_released = True
        for card in self._all:
            card.clearFocus()
        self._arrange()
        self.verticalScrollBar().setValue(0)
        for card in self._all[:1]:
            card.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self._go_on.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._go_on.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cards, step = self._all, STEPS.get(Qt.Key(event.key()))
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
        for key, card in wanted.items():
            if widget := self._by_key.get(key):
                widget.show_card(card, state.site, not is_held or key in missing)
        self._show_emergencies(state, is_held)
        if not is_held:
            live = [self._by_key[key] for key in wanted if key in self._by_key]
            new = sum(card.card.is_new for card in live)
            self._put_in_order([*live[:new], *(self.emergencies[e.id] for e in state.emergencies), *live[new:]])
            self._share_room()
        self._empty.setVisible(not self._all and not state.site.alarms.trouble)
        self.more.setText(self._text(Phrase("window.more_cards", count=state.unlisted)))
        self.more.setVisible(bool(state.unlisted))
        if missing[MADE_AT_ONCE:]:
            self._go_on.start()
        else:
            self._is_released = False

    def _show_emergencies(self, state: QueueState, is_held: bool) -> None:
        wanted = {entry.id: entry for entry in state.emergencies}
        for key in self.emergencies.keys() - wanted.keys():
            if is_held:
                self.emergencies[key].setEnabled(False)
            else:
                self._discard(self.emergencies.pop(key))
        for key in () if is_held else wanted.keys() - self.emergencies.keys():
            card = self.emergencies[key] = EmergencyCard(self._session, self._text, wanted[key])
            card.close_wanted.connect(partial(self.close_wanted.emit, card))
            self._join(card)
            self._chosen = None
            self.verticalScrollBar().setValue(0)
        for card in self.emergencies.values():
            card.show_time(state.site)

    def _share_room(self) -> None:
        """One checklist is open, in the room that the heads of all grave cards leave."""
        cards, gap = self._all, self._column.spacing()
        grave = [card for card in cards if not isinstance(card, AlarmCard) or card.group.first.is_grave]
        room = self.viewport().height() - sum(card.head_height + gap for card in grave)
        if routine := next((card for card in cards if card not in grave), None):
            room = max(room - routine.head_height, min(room, scaled(AMPLE_ROOM)))
        opened = next((card for card in grave if card.subject.id == self._chosen), None)
        if not opened and self._chosen != "" and room >= LEAST_ROOM:
            opened = next((card for card in grave if not card.is_settled), None)
        for card in grave:
            card.show_steps(max(room, LEAST_ROOM) if card is opened else 0)

    def _toggle_steps(self, card: StepsCard) -> None:
        self._chosen = "" if card.shows_steps else card.subject.id
        self._share_room()

    def _keep_open(self, card: StepsCard) -> None:
        self._chosen = card.subject.id

    def _put_in_order(self, live: list[StepsCard]) -> None:
        """A settled card that has the keyboard stays where it is."""
        for place, card in enumerate(self._all):
            if card.is_settled:
                live.insert(place, card)
        for place, card in enumerate(live):
            if self._column.indexOf(card) != place:
                self._column.removeWidget(card)
                self._column.insertWidget(place, card)

    def _add(self, card: Card) -> None:
        widget = self._by_key[card.group.key] = AlarmCard(self._session, self._text, card)
        widget.asked.connect(partial(self.asked.emit, widget))
        self._join(widget)

    def _join(self, card: StepsCard) -> None:
        card.cited.connect(self.cited)
        card.steps_toggled.connect(partial(self._toggle_steps, card))
        card.worked_on.connect(partial(self._keep_open, card))
        self._column.addWidget(card)

    def _remove(self, key: str) -> None:
        self.undoable.discard(key)
        self._discard(self._by_key.pop(key))

    def _discard(self, card: StepsCard) -> None:
        self._column.removeWidget(card)
        card.hide()
        card.deleteLater()


def _has_focus(card: StepsCard) -> bool:
    focused = QApplication.focusWidget()
    return bool(focused and (focused is card or card.isAncestorOf(focused)))
