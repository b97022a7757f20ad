"""The alarm queue, which is in sight from every view."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from app.ui.alarm_actions import AlarmActions
from app.ui.alarm_card import AlarmCard
from app.ui.alarm_list import AlarmList
from app.ui.grave_bar import GraveBar, places_text
from app.ui.questions import ask_text
from app.ui.session import Session
from app.ui.sound_switch import SoundSwitch
from app.ui.widgets import ElidedLabel, Translator, button, column, label, line, restyle, row
from knowledge.base.wording import Joined, Phrase, UserError, lines
from tools.describe import alarm_line, gap_note
from tools.desk.queue import QueueState
from tools.sites.lookout import Sight

CARDS_A_PAGE = 20
MOST_ANNOUNCED = 3
OUTCOME_STAYS_MS = 60_000


class QueuePanel(QFrame):
    """Nothing above the cards ever changes its height, so that they stay where they are."""

    acted = Signal(object, str)
    """With a call for the chat, and the words that say it."""
    cited = Signal(object)
    seen = Signal(object)
    """With each state."""
    alarmed = Signal(str, str, bool)
    """With a title, lines for the gravest of the new alarms, and whether any is grave."""

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("queue")
        self._session, self._text = session, text
        self.state: QueueState | None = None
        self._most, self._era, self._last_changed = CARDS_A_PAGE, 0, ""
        self._is_reviewing = False
        self.bar = GraveBar(text)
        """For the window to place."""
        self.heading, self._in_hand = line(text("alarms"), "subheading"), ElidedLabel(style="small")
        self.strip = button("", self.go_to_top, "strip_calm")
        self.strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.list, self.sound = AlarmList(session, text), SoundSwitch(session, text)
        self._actions = AlarmActions(session, text, self)
        self.trouble, self.outcome = label(style="warning"), label(style="queue_outcome")
        self.undo = button(text("undo"), lambda: self._actions.undo(self._last_changed), "card_button", "undo-2")
        self.close_old = button("", self._ask_to_close_old, "link")
        self.fading = QTimer(self, singleShot=True, interval=OUTCOME_STAYS_MS)
        self._lay_out()
        self._connect_parts()

    def go_to_top(self) -> None:
        self.list.go_to_top()
        if not (self.list.cards or self.list.emergencies):
            self.sound.switch.setFocus()

    def _lay_out(self) -> None:
        last = row(self.outcome, self.undo)
        last.setStretch(0, 1)
        policy = self.undo.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # Or it would appear where the last card was clicked.
        self.undo.setSizePolicy(policy)
        head = row(self.heading, None, self._in_hand)
        layout = column(head, self.strip, self.list, self.trouble, self.close_old, last, self.sound)
        layout.setContentsMargins(10, 8, 6, 6)
        layout.setSpacing(5)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        for widget in (self.trouble, self.close_old, self.outcome, self.undo):
            widget.hide()

    def _connect_parts(self) -> None:
        self.list.asked.connect(self._do)
        self.list.cited.connect(self.cited)
        self.list.more_wanted.connect(self._show_more)
        self.list.close_wanted.connect(self._actions.close_emergency)
        self.fading.timeout.connect(self._fade)
        self._actions.acted.connect(self.acted)
        self._actions.finished.connect(self._tell)
        self._actions.undoable.connect(self._offer_undo)
        self.bar.silenced.connect(self._silence)
        self.bar.shown_wanted.connect(self._silence)
        self.bar.shown_wanted.connect(self.go_to_top)
        self._session.sighted.connect(self._see)
        self._session.site_changed.connect(self._forget)

    def _forget(self) -> None:
        self.state, self._most, self._era = None, CARDS_A_PAGE, self._era + 1
        self.list.clear()
        self._actions.forget()
        for widget in (self.bar, self.close_old, self.outcome, self.undo):
            widget.hide()

    def _see(self, sight: Sight) -> None:
        """While the site is away, what was last seen stays, and goes on ageing and ringing."""
        trouble = Phrase("window.stale", cause=sight.trouble) if sight.trouble else gap_note(sight.site)
        self.trouble.setText(self._text(lines(trouble)))
        self.trouble.setVisible(bool(trouble))
        self._refresh()

    def _refresh(self) -> None:
        work = partial(self._session.assistant.queue.state, self._most)
        self._session.queue_lane.run(work, partial(self._show, self._era))

    def _reviewed(self, has_changed: bool) -> None:
        self._is_reviewing = False
        if has_changed:
            self._refresh()

    def _show(self, era: int, state: QueueState | None) -> None:
        if not state or era != self._era:  # It may be of the site before.
            return
        self.state, text, alarms = state, self._text, state.site.alarms
        is_unknown = alarms.trouble and not alarms
        self.heading.setText(text("alarms") if is_unknown else text("open_count", count=len(alarms.open)))
        self._in_hand.setText(text("in_hand_count", count=state.in_hand) if state.in_hand else "")
        self.close_old.setText(text("close_old", count=len(state.long_in_hand)))
        self.close_old.setVisible(bool(state.long_in_hand))
        self._show_strip(state)
        self.list.show_state(state)
        self._announce(state)
        self.seen.emit(state)
        if state.in_hand and not self._is_reviewing:
            self._is_reviewing = True
            review = self._session.assistant.queue.review_steps
            # The checklist tells of a failure.
            self._session.procedures_lane.run(review, self._reviewed, lambda _: self._reviewed(False))

    def _show_strip(self, state: QueueState) -> None:
        flood, site = state.flood, state.site
        if flood:
            since = f"{flood.start.astimezone(site.now.tzinfo):%H:%M}"
            load = Phrase("window.flood", count=flood.count, since=since)
        else:
            load = Phrase("window.calm", count=state.lately)
        if state.urgent:
            parts = [
                f"▲ {places_text(state.urgent, site, self._text, 1)}",
                Phrase("window.flood_short") if flood else None,
            ]
            self.strip.setText(self._text(Joined(parts, " · ")).replace("&", "&&"))
        else:
            self.strip.setText(self._text(load))
        restyle(self.strip, "strip_grave" if state.urgent else "strip_flood" if flood else "strip_calm")

    def _announce(self, state: QueueState) -> None:
        is_practice, is_grave = self._session.assistant.site.is_practice, any(a.is_grave for a in state.news)
        self.bar.show_state(state, is_practice)
        if state.is_ringing:
            self.sound.ring(at_once=is_grave)
        # In a flood, routine alarms must not cover the notice of a grave one, or be a nuisance of their own.
        if is_grave or (state.news and not (state.flood or state.is_ringing)):
            practice = Phrase("window.only_practice") if is_practice else None
            title = Joined([practice, Phrase("window.new_alarms", count=len(state.news))], " · ")
            gravest = lines(*(alarm_line(alarm, state.site) for alarm in state.news[:MOST_ANNOUNCED]))
            self.alarmed.emit(self._text(title), self._text(gravest), is_grave)

    def _silence(self) -> None:
        self._session.queue_lane.run(self._session.assistant.queue.silence, lambda _: self._refresh())

    def _show_more(self) -> None:
        self._most += CARDS_A_PAGE
        self._refresh()

    def _do(self, card: AlarmCard, name: str) -> None:
        if self.state:
            self._actions.do(card, name, self.state.site)

    def _ask_to_close_old(self) -> None:
        if state := self.state:
            prompt = self._text("close_old_prompt", count=len(state.long_in_hand))
            ask_text(self, self._text, prompt, partial(self._actions.close, state.long_in_hand))

    def _tell(self, outcome: object) -> None:
        self.outcome.setText(self._text(outcome))
        restyle(self.outcome, "queue_failure" if isinstance(outcome, UserError) else "queue_outcome")
        self.outcome.show()
        self.undo.hide()
        self.fading.start()

    def _fade(self) -> None:
        self.outcome.hide()
        self.undo.hide()

    def _offer_undo(self, key: str) -> None:
        self._last_changed = key
        self.list.undoable.add(key)
        self.undo.show()
