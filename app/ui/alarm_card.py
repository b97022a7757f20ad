"""One card of the queue: an alarm with its repeats."""

from datetime import datetime, timedelta

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QImage, QKeyEvent, QMouseEvent, QPixmap
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from app.ui.icons import Glyph, icon_of_type
from app.ui.session import Session
from app.ui.steps_card import StepsCard
from app.ui.widgets import ElidedLabel, Translator, button, column, decoded, line, named, restyle, row, styled
from knowledge.base.wording import Joined, Phrase
from tools.describe import time_text, types_of
from tools.desk.alarm_groups import Group
from tools.desk.people import person
from tools.desk.queue import Card
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

THUMBNAIL = QSize(88, 50)
PICTURE_TRIES = 4  # A system may have the picture a little later than the alarm.
TALLEST = 16_777_215  # Qt's own limit


def age_text(since: datetime, now: datetime) -> Phrase:
    minutes = max(0, (now - since) // timedelta(minutes=1))
    if minutes < 60:
        return Phrase("value.minutes", minutes=minutes) if minutes else Phrase("window.just_now")
    if minutes < 24 * 60:
        return Phrase("value.hours_minutes", hours=minutes // 60, minutes=minutes % 60)
    return Phrase("window.age_days", days=minutes // (24 * 60))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def ids_text(alarms: tuple[Alarm, ...]) -> object:
    return Joined([alarms[0].id, f"+{len(alarms) - 1}" if alarms[1:] else None], " ")


class _Thumbnail(QLabel):
    clicked = Signal()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()


class AlarmCard(StepsCard):
    asked = Signal(str)
    """With the name of what the operator wants: acknowledge, false, close, picture, menu or undo."""

    def __init__(self, session: Session, text: Translator, card: Card) -> None:
        super().__init__(session, text)
        self.card = card
        self._pictured, self._picture_tries = "", 0
        self.thumbnail = styled(
            named(
                _Thumbnail(textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignCenter), text("snapshot")
            ),
            "thumbnail",
        )
        self.thumbnail.setFixedSize(THUMBNAIL)
        self.thumbnail.setCursor(Qt.CursorShape.PointingHandCursor)
        self.thumbnail.clicked.connect(lambda: self.asked.emit("picture"))
        self._title, self._age = ElidedLabel(style="alarm_title"), line(style="alarm_age")
        self._count = line(style="alarm_title")
        self._place, self._marks = ElidedLabel(style="alarm_place"), line(style="alarm_marks")
        self._details, self._owner = ElidedLabel(style="small"), ElidedLabel(style="alarm_owner")
        self._note, self._outcome = ElidedLabel(style="alarm_note"), ElidedLabel(style="alarm_outcome")
        self.buttons |= {name: self._button(name) for name in ("acknowledge", "close", "false", "undo", "menu")}
        self._lay_out()

    @property
    def group(self) -> Group:
        return self.card.group

    @property
    def subject(self) -> Alarm:
        return self.group.first

    def show_card(self, card: Card, site: Snapshot, may_resize: bool) -> None:
        self.card, self.is_settled = card, False
        text, group = self._text, card.group
        first, count = group.first, len(group.alarms)
        restyle(self, "alarm" if not first.is_grave else "grave_alarm" if group.open else "alarm_in_hand")
        self._title.setText(capitalised(text(types_of(first))))
        self._count.setText(f"×{count}" if count > 1 else "")
        self._age.setText(text(age_text(first.at, site.now)))
        self._place.setText(text(site.camera_of(first.id).label))
        states = {"new": card.is_new, "muted": card.is_muted, "chatter": card.is_chatter, "stale": card.is_stale}
        marks = [text(f"mark_{name}") for name, is_so in (states | {"in_hand": not group.open}).items() if is_so]
        self._marks.setText(" · ".join(marks))
        self._marks.setVisible(bool(marks))
        self._details.setText(text(Joined([ids_text(group.alarms), _times(group, site)], " · ")))
        self._owner.setText(text("owned_by", name=Joined(group.owners)) if group.owners else "")
        self._show_note()
        self._offer(
            acknowledge=bool(group.open),
            close=card.can_be_closed,
            false=True,
            steps=first.is_grave,
            menu=True,
        )
        spoken = (part.text() for part in (self._title, self._count, self._place, self._age, self._marks))
        self.setAccessibleName(", ".join(filter(None, spoken)))
        for name in ("acknowledge", "close", "false", "menu"):
            self.buttons[name].setAccessibleName(text(f"{name}_words", alarm=ids_text(group.open or group.alarms)))
        if may_resize:
            self.setMinimumHeight(0)
            self.setMaximumHeight(TALLEST)
            self._note.setVisible(bool(card.notes))
        self._fetch_picture()

    def settle(self, site: Snapshot, can_undo: bool) -> None:
        present = site.alarms.by_id.get(self.group.first.id)
        if not present or (present.status, self.group.open) == ("acknowledged", ()):
            outcome: object = Phrase("window.settled_closed")
        elif present.status == "open":
            outcome = Phrase("window.settled_moved", types=types_of(present))
        else:
            outcome = Phrase(f"window.settled_{present.status}")
        self.is_settled = True
        self.setFixedHeight(self.height())
        self._outcome.setText(self._text(outcome))
        self.setAccessibleName(self._text(Joined([self.group.first.id, outcome])))
        self._offer(undo=can_undo)
        restyle(self, "alarm_settled")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focused = self.focusWidget()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or event.isAutoRepeat():
            super().keyPressEvent(event)
        elif isinstance(focused, QPushButton) and not self.hasFocus():
            focused.click()
        elif self.hasFocus() and self.group.open and not self.is_settled:
            self.asked.emit("acknowledge")

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.is_settled:
            self.asked.emit("menu")

    def _button(self, name: str) -> QPushButton:
        is_menu = name == "menu"
        style = "card_main" if name in ("acknowledge", "close") else "card_button"
        words = "" if is_menu else self._text(f"card_{name}")
        return button(words, lambda: self.asked.emit(name), style, "ellipsis" if is_menu else "")

    def _lay_out(self) -> None:
        buttons = self.buttons
        rows = (
            row(Glyph(icon_of_type(self.group.first.types[0])), self._title, self._count, None, self._age),
            row(self._place, self._marks),
            row(self._details, self._owner),
        )
        for each in rows:
            each.setSpacing(4)
        for each in rows[1:]:
            each.setStretch(0, 1)
        summary, stacked = styled(QWidget(), "alarm_summary"), column(*rows)
        stacked.setSpacing(0)
        summary.setLayout(stacked)
        # Undo lies far from Acknowledge, so that a double click does not take itself back.
        order = (buttons["acknowledge"], buttons["close"], buttons["false"], self._outcome, None, buttons["steps"])
        decisions = row(*order, buttons["undo"], buttons["menu"])
        decisions.setSpacing(4)
        self._head.addLayout(row(self.thumbnail, summary))
        self._head.addWidget(self._note)
        self._head.addLayout(decisions)
        for widget in buttons.values():
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keyboard where it was.

    def _offer(self, **offered: bool) -> None:
        """Left to Qt, a hidden button would pass the focus to the next card."""
        for name, widget in self.buttons.items():
            if widget.hasFocus() and not offered.get(name):
                self.setFocus()
            widget.setVisible(offered.get(name, False))
        self._outcome.setVisible(self.is_settled)
        # False alarm must never slide into the place of Acknowledge.
        acknowledge, policy = self.buttons["acknowledge"], self.buttons["acknowledge"].sizePolicy()
        policy.setRetainSizeWhenHidden(not (offered.get("close") or self.is_settled))
        acknowledge.setSizePolicy(policy)
        if offered.get("close"):
            self.buttons["close"].setMinimumWidth(acknowledge.sizeHint().width())

    def _show_note(self) -> None:
        notes = self.card.notes
        latest = Joined([person(notes[0].who), " ".join(notes[0].text.split())], ": ") if notes else ""
        self._note.setText(self._text("card_note", count=len(notes), note=latest) if notes else "")

    def _fetch_picture(self) -> None:
        alarm, site = self.group.latest, self._session.assistant.site

        def fetch() -> QImage:
            image = decoded(site.picture(alarm) or b"")
            fitting = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            return image if image.isNull() else image.scaled(THUMBNAIL * 2, *fitting)

        if alarm.id != self._pictured:
            self._pictured = alarm.id
            self._session.thumbnails_lane.run(fetch, self._show_picture, self._lack_picture)

    def _show_picture(self, image: QImage) -> None:
        if image.isNull():
            self._lack_picture(None)
        else:
            image.setDevicePixelRatio(2)
            self.thumbnail.setPixmap(QPixmap.fromImage(image))

    def _lack_picture(self, cause: object) -> None:
        self.thumbnail.setText(self._text("no_picture"))
        self._picture_tries += 1
        if self._picture_tries < PICTURE_TRIES:
            self._pictured = ""


def _times(group: Group, site: Snapshot) -> str:
    today = f"{site.now:%m-%d} "
    return "–".join(dict.fromkeys(time_text(a.at, site).removeprefix(today) for a in (group.first, group.latest)))
