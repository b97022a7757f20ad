"""The switch for the sound of grave alarms, and the sounding of it."""

import time

from PySide6.QtWidgets import QApplication, QWidget

from app import siren
from app.ui.icons import icon
from app.ui.session import Session
from app.ui.widgets import Translator, button, label, restyle, row

REPEAT_AFTER_S = 5


class SoundSwitch(QWidget):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self._is_on, self._rung_at = session.home.settings.alarm_sound, float("-inf")
        self.switch, self.note = button("", self._toggle), label(style="small")
        layout = row(self.switch, self.note)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._show_switch()
        session.sound_lane.run(siren.has_speaker, self._show_speaker)

    def ring(self, at_once: bool = False) -> None:
        if self._is_on and (at_once or time.monotonic() - self._rung_at >= REPEAT_AFTER_S):
            self._rung_at = time.monotonic()
            self._session.sound_lane.run(siren.sound, self._rung)

    def _rung(self, was_played: bool) -> None:
        self._show_speaker(was_played)
        if not was_played:
            QApplication.beep()

    def _toggle(self) -> None:
        self._is_on = is_on = not self._is_on
        self._show_switch()
        self._session.sound_lane.run(lambda: self._session.home.update(alarm_sound=is_on))
        self.ring(at_once=True)  # So the operator knows what to listen for.

    def _show_switch(self) -> None:
        self.switch.setText(self._text("sound_on" if self._is_on else "sound_off"))
        self.switch.setIcon(icon("volume-2") if self._is_on else icon("volume-x", "warn_text"))
        restyle(self.switch, "card_button" if self._is_on else "sound_off")

    def _show_speaker(self, has_one: bool) -> None:
        self.note.setText("" if has_one else self._text("no_speaker"))
