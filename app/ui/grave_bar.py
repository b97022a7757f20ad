"""The red bar that names every grave alarm which is not acknowledged."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from app.ui.alarm_card import capitalised
from app.ui.icons import Glyph
from app.ui.widgets import Translator, button, label, line, restyle, row
from knowledge.base.visible import displayable
from knowledge.base.wording import Joined, Phrase
from tools.describe import types_of
from tools.desk.queue import QueueState
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

MOST_NAMED = 6


def places_text(alarms: Sequence[Alarm], site: Snapshot, text: Translator, most: int) -> str:
    """What is where, for so many of them, and how many more there are."""
    alike = list({(alarm.camera, alarm.types): alarm for alarm in alarms}.values())
    places = (text("grave_at", types=types_of(a), camera=site.camera_of(a.id).label) for a in alike[:most])
    others = Phrase("window.grave_others", count=len(alike) - most) if alike[most:] else None
    return text(Joined([Joined(map(capitalised, places), " · "), others], " "))


class GraveBar(QFrame):
    shown_wanted = Signal()
    silenced = Signal()

    def __init__(self, text: Translator) -> None:
        super().__init__()
        self.setObjectName("grave_bar")
        self._text = text
        self.heading, self._time = label(style="grave_heading"), line(style="grave_time")
        self.silence = button(text("silence"), self.silenced.emit, "choice", "volume-x")
        show = button(text("show_alarm"), self.shown_wanted.emit, "choice")
        layout = row(Glyph("siren", "on_colour", 1.6), self.heading, self._time, self.silence, show, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def show_state(self, state: QueueState, is_practice: bool) -> None:
        alarms = [group.open[-1] for group in state.grave if group.open]
        if alarms:
            alarm, practice = alarms[0], Phrase("window.only_practice") if is_practice else None
            places = places_text(alarms, state.site, self._text, MOST_NAMED)
            self.heading.setText(displayable(self._text(Joined([practice, places], " · "))))
            restyle(self.heading, "grave_headings" if alarms[1:] else "grave_heading")
            self._time.setText(f"{alarm.id} · {alarm.at.astimezone(state.site.now.tzinfo):%H:%M}")
            self._time.setVisible(not alarms[1:])
            self.silence.setEnabled(state.is_ringing)
        self.setVisible(bool(alarms))
