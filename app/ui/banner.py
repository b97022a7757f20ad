"""The header: which site this is and whether it answers, who has the desk, and the site's clock."""

from PySide6.QtWidgets import QFrame, QWidget

from app.ui.session import Session
from app.ui.widgets import ElidedLabel, Translator, line, named, restyle, row, styled
from tools.sites.lookout import Sight


class Banner(QFrame):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self.site, self.name, self.note = line(), ElidedLabel(style="site_name"), ElidedLabel(style="site_note")
        self.date, self.clock = line(style="site_note"), named(line(style="clock"), text("site_clock"))
        self.desk_place = row()
        """For who has the desk. Labels and buttons in it take the header's colours."""
        desk = styled(QWidget(), "desk_place")
        desk.setLayout(self.desk_place)
        layout = row(self.site, self.name, self.note, desk, self.date, self.clock)
        layout.setStretch(2, 1)
        layout.setSpacing(12)
        layout.setContentsMargins(12, 4, 14, 8)
        self.setLayout(layout)
        session.sighted.connect(self._show_site)
        session.site_changed.connect(self._show_connecting)
        self._show_connecting()

    def _show_connecting(self) -> None:
        self.name.setText("")
        self._show_state("practice" if self._session.is_practice else "connecting", "")

    def _show_site(self, sight: Sight) -> None:
        state = "away" if sight.trouble else "practice" if self._session.assistant.site.is_practice else "connected"
        reaches_out = state == "practice" and self._session.home.settings.imports
        self._show_state(state, self._text("note_imports" if reaches_out else f"note_{state}"))
        self.name.setText(sight.site.name)
        self.date.setText(f"{sight.site.now:%Y-%m-%d}")
        self.clock.setText(f"{sight.site.now:%H:%M}")

    def _show_state(self, state: str, note: str) -> None:
        self.site.setText(self._text(f"label_{state}"))
        self.note.setText(note)
        restyle(self.site, "away" if state == "connecting" else state)
        restyle(self, "banner_away" if state == "away" else "banner")
