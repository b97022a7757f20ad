"""The controls that say which incident, or which period, a report is to be about."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

from PySide6.QtCore import QDate, QDateTime, QTime, QTimer, QTimeZone, Signal
from PySide6.QtWidgets import QComboBox, QDateTimeEdit, QWidget

from app.ui.widgets import Translator, choice, column, entry, line, named, row
from knowledge.base.wording import Joined, Phrase
from tools.describe import type_name
from tools.desk.periods import PERIODS, USUAL
from tools.sites.alarms import number_in
from tools.sites.site import DetectionType, Snapshot

type Arguments = dict[str, Any]

OWN_PERIOD = "own"
SETTLES_MS = 500
NARROWEST = 10  # characters


class IncidentChooser(QWidget):
    changed = Signal()

    def __init__(self, text: Translator) -> None:
        super().__init__()
        self._text = text
        self.arguments: Arguments = {}
        """Having none asks for the latest incident."""
        self.site: Snapshot | None = None
        self._offered: list[Arguments] = []
        self.recent = _narrow(choice(text("recent_incidents"), {}))
        self.recent.setPlaceholderText(text("recent_incidents"))
        self.number = entry(text("alarm_number"))
        self.number.setPlaceholderText(text("alarm_number"))
        layout = row(self.recent, self.number)
        layout.setStretch(0, 2)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.recent.activated.connect(lambda place: self._choose(self._offered[place]))
        self.number.returnPressed.connect(self._look_up)

    def offer(self, incidents: Sequence[tuple[object, Arguments]]) -> None:
        self._offered = [arguments for _, arguments in incidents]
        self.recent.clear()
        self.recent.addItems([self._text(name) for name, _ in incidents])
        self.adopt(self.arguments)

    def adopt(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.recent.setCurrentIndex(self._offered.index(arguments) if arguments in self._offered else -1)

    def _look_up(self) -> None:
        if names := self.number.text().replace(",", " ").upper().split():
            self._choose({"alarms": [self._alarm_called(name) for name in names]})

    def _alarm_called(self, name: str) -> str:
        number = number_in(name)
        if not self.site or name in self.site.alarms.by_id or number is None:
            return name
        return next(iter(self.site.alarms.numbered(number)), name)

    def _choose(self, arguments: Arguments) -> None:
        self.adopt(arguments)
        self.changed.emit()


class PeriodChooser(QWidget):
    changed = Signal()

    def __init__(self, text: Translator) -> None:
        super().__init__()
        self._text = text
        self.site: Snapshot | None = None
        periods = {text(Phrase(f"period.{name}")): name for name in (*PERIODS, OWN_PERIOD)}
        self.period = choice(text("period"), periods, USUAL)
        self.since, self.until = (named(_time_entry(), text(name)) for name in ("period_from", "period_to"))
        self.cameras, self.types = (_narrow(choice(text(name), {})) for name in ("every_camera", "every_type"))
        self._filters: Arguments = {}
        self._offered: dict[str, list[list[str]]] = {}
        self.setLayout(column(row(self.period, self.since, line("–"), self.until, None), row(self.cameras, self.types)))
        # A date is typed digit by digit, and each would otherwise be reviewed.
        self._settling = QTimer(self, singleShot=True, interval=SETTLES_MS)
        self._settling.timeout.connect(self.changed)
        self.period.activated.connect(lambda: self.changed.emit())
        for field in (self.since, self.until):
            field.dateTimeChanged.connect(self._typed)
        self.cameras.activated.connect(lambda place: self._filter("cameras", place))
        self.types.activated.connect(lambda place: self._filter("types", place))

    def arguments(self) -> Arguments:
        """A named period is worked out afresh, so "today" stays today."""
        if self.site and (name := self.period.currentData()) != OWN_PERIOD:
            start, end = PERIODS[name](self.site.now, self.site.shifts)
            self._show(start, end)
            return self._filters | {"since": start.isoformat(), "until": end and end.isoformat()}
        since, until = (field.dateTime().toString("yyyy-MM-dd HH:mm") for field in (self.since, self.until))
        return self._filters | ({"since": since, "until": until} if self.site else {})

    def adopt(self, arguments: Arguments, start: datetime | None, end: datetime | None) -> None:
        """Those of a review that was asked for in words."""
        self._filters = {name: arguments[name] for name in ("cameras", "types") if arguments.get(name)}
        self.period.setCurrentIndex(self.period.findData(OWN_PERIOD if start or end else USUAL))
        if self.site:
            self._show(start or PERIODS[USUAL](end or self.site.now, self.site.shifts)[0], end)

    def _show(self, start: datetime, end: datetime | None) -> None:
        assert self.site
        for field, moment in ((self.since, start), (self.until, end or self.site.now)):
            there = moment.astimezone(self.site.now.tzinfo)
            field.blockSignals(True)
            day, time = QDate(there.year, there.month, there.day), QTime(there.hour, there.minute)
            field.setDateTime(QDateTime(day, time, field.timeZone()))
            field.blockSignals(False)
        self._fill(self.cameras, "cameras", {camera.id: camera.label for camera in self.site.cameras})
        self._fill(self.types, "types", {kind: type_name(kind) for kind in get_args(DetectionType)})

    def _fill(self, box: QComboBox, name: str, labels: Mapping[str, object]) -> None:
        chosen: list[str] = self._filters.get(name, [])
        options = [[], *([key] for key in labels)]
        self._offered[name] = options = options if chosen in options else [*options, chosen]
        everything = self._text("every_camera" if name == "cameras" else "every_type")
        box.clear()
        box.addItems([self._text(Joined(labels.get(key, key) for key in keys)) or everything for keys in options])
        box.setCurrentIndex(options.index(chosen))

    def _filter(self, name: str, place: int) -> None:
        self._filters = {key: ids for key, ids in (self._filters | {name: self._offered[name][place]}).items() if ids}
        self.changed.emit()

    def _typed(self) -> None:
        self.period.setCurrentIndex(self.period.findData(OWN_PERIOD))
        self._settling.start()


def _time_entry() -> QDateTimeEdit:
    field = QDateTimeEdit(calendarPopup=True, displayFormat="yyyy-MM-dd HH:mm")
    field.setTimeZone(QTimeZone.utc())  # It holds the site's wall time, in which this PC's summer time has no say.
    return field


def _narrow(box: QComboBox) -> QComboBox:
    """A long name must not widen the view."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(NARROWEST)
    return box
