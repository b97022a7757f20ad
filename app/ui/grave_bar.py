"""The red bar that stays for as long as a grave alarm that was announced is not acknowledged."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from app.ui.alarm_card import capitalised
from app.ui.icons import Glyph
from app.ui.widgets import ElidedLabel, Translator, button, line, row
from knowledge.base.wording import Joined, Phrase
from tools.describe import types_of
from tools.desk.queue import QueueState


def urgent_text(state: QueueState, text: Translator) -> str:
    alarm, others = state.urgent[0], len(state.urgent) - 1
    place = Phrase("window.grave_at", types=types_of(alarm), camera=state.site.camera_of(alarm.id).label)
    return capitalised(text(Joined([place, Phrase("window.grave_others", count=others) if others else None], " ")))


class GraveBar(QFrame):
    shown_wanted = Signal()
    silenced = Signal()

    def __init__(self, text: Translator) -> None:
        super().__init__()
        self.setObjectName("grave_bar")
        self._text = text
        self.heading, self._time = ElidedLabel(style="grave_heading"), line(style="grave_time")
        self.silence = button(text("silence"), self.silenced.emit, "choice", "volume-x")
        show = button(text("show_alarm"), self.shown_wanted.emit, "choice")
        layout = row(Glyph("siren", "on_colour", 1.6), self.heading, self._time, self.silence, show, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def show_state(self, state: QueueState, is_practice: bool) -> None:
        if state.urgent:
            alarm, practice = state.urgent[0], Phrase("window.only_practice") if is_practice else None
            self.heading.setText(self._text(Joined([practice, urgent_text(state, self._text)], " · ")))
            self._time.setText(f"{alarm.id} · {alarm.at.astimezone(state.site.now.tzinfo):%H:%M}")
            self.silence.setEnabled(state.is_ringing)
        self.setVisible(bool(state.urgent))
