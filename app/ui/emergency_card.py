"""The card of an emergency that was reported in words. It stays until someone closes it."""

from PySide6.QtCore import Qt, Signal

from app.ui.alarm_card import age_text
from app.ui.icons import Glyph
from app.ui.session import Session
from app.ui.steps_card import StepsCard
from app.ui.widgets import ElidedLabel, Translator, button, line, row
from knowledge.base.wording import Joined
from tools.describe import camera_label
from tools.desk import procedure_wording as worded
from tools.desk.logbook import Entry
from tools.sites.site import Snapshot


class EmergencyCard(StepsCard):
    close_wanted = Signal()

    def __init__(self, session: Session, text: Translator, entry: Entry) -> None:
        super().__init__(session, text)
        self.setObjectName("emergency_card")
        self.entry = entry
        self._title, self._age = line(text("emergency_title"), "alarm_title"), line(style="alarm_age")
        self._report, self._due = ElidedLabel(style="alarm_place"), ElidedLabel(style="alarm_age")
        self.buttons["close"] = button(text("close_emergency"), self.close_wanted.emit, "card_main")
        self._head.addLayout(row(Glyph("siren"), self._title, None, self._age))
        self._head.addWidget(self._report)
        self._head.addWidget(self._due)
        self._head.addLayout(row(self.buttons["close"], None, self.buttons["steps"]))
        for widget in self.buttons.values():
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._steps = self._load_steps()  # Folded too, it shows their deadline.
        session.library_changed.connect(self._steps.refresh)

    @property
    def subject(self) -> Entry:
        return self.entry

    @property
    def has_steps_left(self) -> bool:
        return not (self._steps.checklist and self._steps.checklist.is_closed)

    def show_time(self, site: Snapshot) -> None:
        text, entry, checklist = self._text, self.entry, self._steps.checklist
        place = camera_label(entry.camera, site) if entry.camera else None
        self._report.setText(text(Joined([place, " ".join(entry.text.split()) or None], " · ")))
        self._age.setText(text(age_text(entry.at, site.now)))
        due = checklist.deadlines[0][1] if checklist and checklist.deadlines else None
        self._due.setText(text(worded.countdown(due, site)) if due else text("reported_at", time=f"{entry.at:%H:%M}"))
        self.setAccessibleName(", ".join([self._title.text(), self._report.text(), self._due.text()]))
