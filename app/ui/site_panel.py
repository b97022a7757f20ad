"""The site at a glance: its open alarms as cards, and its cameras."""

from datetime import datetime, timedelta
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QListWidgetItem, QPushButton, QScrollArea, QWidget

from app.ui.session import Session
from app.ui.theme import TROUBLE
from app.ui.widgets import Translator, button, column, label, named, picture, plain_list, row, styled
from knowledge.base.wording import Joined, Phrase
from tools.declaration import Call
from tools.describe import alarm_line, gap_note, time_text, types_of
from tools.sites.alarms import Alarm, Alarms, open_and_grave_first
from tools.sites.lookout import Sight
from tools.sites.site import STATES, UNWATCHED, Snapshot

WIDTH, MOST_CARDS, PICTURE_SIZE = 300, 12, (230, 100)
MOST_ANNOUNCED = 3
RECENT = timedelta(minutes=10)  # Older routine alarms that turn up are being fetched from the past.


class SitePanel(QFrame):
    acted = Signal(object, str)
    """With the call, and the words that say it."""
    alarmed = Signal(list, int)
    """With lines for the gravest of the alarms that are to be announced, and their number."""

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("site")
        self._session, self._text = session, text
        self.cards: dict[str, QWidget] = {}
        self._seen: Alarms | None = None
        self._first_seen_at: datetime | None = None
        self.gap = label(style="warning")
        self._camera_rows: list[tuple[str, str, bool]] = []
        self.trouble, self.alarm_heading, self._more = (
            label(style="warning"),
            label(style="section"),
            label(style="hint"),
        )
        self._camera_heading, self.cameras = label(style="section"), plain_list(text("cameras"))
        self.practise = button(text("practice_alarm"), session.raise_practice_alarm, "choice")
        self._cards, page = column(), styled(QWidget(), "alarms")
        page.setLayout(column(self._cards, self._more, None))
        page.setContentsMargins(0, 0, 4, 0)
        self.alarms = named(QScrollArea(widgetResizable=True), text("alarms"))
        self.alarms.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.alarms.setWidget(page)
        layout = column(
            column(self.trouble, self.gap),
            self.alarm_heading,
            self.alarms,
            self.practise,
            self._camera_heading,
            self.cameras,
            margin=12,
        )
        layout.setStretch(2, 3)
        layout.setStretch(5, 2)
        self.setLayout(layout)
        self.setFixedWidth(WIDTH)
        self.trouble.hide()
        self.gap.hide()
        self.practise.hide()
        self.cameras.itemActivated.connect(self._ask_about)
        session.sighted.connect(self._show)
        session.site_changed.connect(self._forget)

    def focus_newest(self) -> None:
        first = self._cards.itemAt(0)
        card = first.widget() if first else None
        ((card and card.findChild(QPushButton)) or self.cameras).setFocus()

    def _forget(self) -> None:
        self._seen = self._first_seen_at = None
        self._keep_only(set())

    def _show(self, sight: Sight) -> None:
        self.trouble.setVisible(bool(sight.trouble))
        self.trouble.setText(self._text("stale", cause=sight.trouble))
        self.practise.setVisible(self._session.assistant.site.is_practice)
        for widget in (self.alarms, self.cameras):
            widget.setEnabled(not sight.trouble)
        if not sight.trouble:
            self._show_alarms(sight.site)
            self._show_cameras(sight.site)

    def _show_alarms(self, site: Snapshot) -> None:
        before, self._seen = self._seen, site.alarms
        self._first_seen_at = self._first_seen_at or site.now
        self.gap.setVisible(bool(site.alarms.trouble))
        self.gap.setText(self._text(gap_note(site) or Joined([])))
        if before is not None and before.by_id is site.alarms.by_id:
            return
        alarms = site.alarms.open
        shown = open_and_grave_first(alarms)[:MOST_CARDS]
        self._keep_only({alarm.id for alarm in shown if before and before.by_id.get(alarm.id) == alarm})
        for place, alarm in enumerate(shown):
            self.cards[alarm.id] = self.cards.get(alarm.id) or self._card(alarm, site)
            if self._cards.indexOf(self.cards[alarm.id]) != place:
                self._cards.insertWidget(place, self.cards[alarm.id])
        is_unknown = site.alarms.trouble and not site.alarms
        heading = Phrase("window.alarms") if is_unknown else Phrase("handover.open_alarms", count=len(alarms))
        self.alarm_heading.setText(self._text(heading))
        self._more.setText(
            self._text(Phrase("value.more", count=len(alarms) - len(shown))) if alarms[len(shown) :] else ""
        )
        news = [] if before is None else site.alarms.news_since(before, self._first_seen_at - RECENT)
        if heard := [alarm for alarm in news if not site.camera_of(alarm.id).muted_minutes]:
            self.alarmed.emit([self._text(alarm_line(alarm, site)) for alarm in heard[:MOST_ANNOUNCED]], len(heard))

    def _keep_only(self, ids: set[str]) -> None:
        for gone in self.cards.keys() - ids:
            self._cards.removeWidget(self.cards[gone])
            self.cards.pop(gone).deleteLater()

    def _card(self, alarm: Alarm, site: Snapshot) -> QWidget:
        text, card = self._text, styled(QFrame(), "grave_alarm" if alarm.is_grave else "alarm")

        def action(key: str, tool: str, style: str) -> QWidget:
            words = text(f"{key}_words", alarm=alarm.id)
            return named(
                button(text(key), partial(self.acted.emit, Call(tool, {"alarms": [alarm.id]}), words), style), words
            )

        title = label(text(Joined([types_of(alarm), site.camera_of(alarm.id).label], " · ")), "strong")
        when, snapshot = label(f"{time_text(alarm.at, site)} · {alarm.id}", "small"), named(label(), text("snapshot"))
        decisions = row(
            action("acknowledge", "acknowledge_alarms", "choice"), action("false", "mark_false_alarm", "choice")
        )
        layout = column(
            title, row(when, action("procedure", "get_alarm_procedure", "link")), snapshot, decisions, margin=8
        )
        layout.setSpacing(4)
        card.setLayout(layout)
        when.setWordWrap(False)
        snapshot.hide()
        source = self._session.assistant.site
        self._session.site_lane.run(
            lambda: source.picture(alarm), partial(self._show_picture, alarm.id, card, snapshot), lambda _: None
        )
        return card

    def _show_picture(self, alarm: str, card: QWidget, snapshot: QLabel, data: bytes | None) -> None:
        if data and self.cards.get(alarm) is card:
            snapshot.setPixmap(picture(data, *PICTURE_SIZE))
            snapshot.show()

    def _show_cameras(self, site: Snapshot) -> None:
        rows = []
        for camera in site.cameras:
            states = [Phrase(f"state.{state}") for state in UNWATCHED if STATES[state](camera)]
            rows.append((camera.id, self._text(Joined([camera.label, *states], " · ")), bool(states)))
        rows.sort(key=lambda row: not row[2])
        if rows != self._camera_rows:
            self._camera_rows, watching = rows, sum(not is_unwatched for _, _, is_unwatched in rows)
            self._camera_heading.setText(self._text("cameras_watching", watching=watching, count=len(rows)))
            self.cameras.clear()
            for camera_id, line, is_unwatched in rows:
                item = QListWidgetItem(f"{'○' if is_unwatched else '●'} {line}", self.cameras)
                item.setData(Qt.ItemDataRole.UserRole, camera_id)
                item.setData(Qt.ItemDataRole.ForegroundRole, TROUBLE if is_unwatched else None)
            self.cameras.setMaximumHeight((len(rows) + 1) * max(0, self.cameras.sizeHintForRow(0)))

    def _ask_about(self, item: QListWidgetItem) -> None:
        camera = item.data(Qt.ItemDataRole.UserRole)
        self.acted.emit(Call("get_cameras", {"cameras": [camera]}), self._text("camera_words", camera=camera))
