"""The list of what is running and coming, with its countdowns."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView, QWidget

from app.ui.icons import icon
from app.ui.questions import ask_text
from app.ui.session import Session
from app.ui.theme import colour, scaled
from app.ui.widgets import Translator, button, column, label, named, styled, view_head
from app.ui.wrapping import WrappingTable
from knowledge.base.wording import Phrase, lines, problem
from tools.declaration import Call
from tools.describe import length_text
from tools.describe_schedule import asked_text, countdown, entry_text, first_and_more
from tools.downtime import Downtime
from tools.schedule import Entry, entries
from tools.sites.lookout import Sight
from tools.sites.site import MINUTE, Snapshot

STATE, WHERE, WHAT, WHEN = range(4)
WIDTHS = {"state": 105, "where": 160, "what": 0, "when": 180}
USUAL_MINUTES = (10, 30, 60)
TICK_MS, ROW_HEIGHT = 1000, 44
type Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class _Row:
    entry: Entry
    asked: object
    now: datetime
    """The site's time when it was read."""
    read_at: float | None
    """None for a mute on a site whose clock stands still: it does not count down."""

    @property
    def left(self) -> timedelta:
        return self.entry.left - timedelta(seconds=0 if self.read_at is None else time.monotonic() - self.read_at)


def _rows_of(found: list[Entry], site: Snapshot, downtime: Downtime) -> list[_Row]:
    stands_still, read_at = abs(site.now - datetime.now().astimezone()) > MINUTE, time.monotonic()
    return [
        _Row(
            e,
            asked_text(e, downtime),
            site.now,
            None if stands_still and e.is_running and e.change.is_mute else read_at,
        )
        for e in found
    ]


class _Model(QAbstractTableModel):
    def __init__(self, text: Translator) -> None:
        super().__init__()
        self.rows: list[_Row] = []
        self._text = text

    @property
    def settings(self) -> list[str]:
        return [row.entry.change.setting for row in self.rows]

    def show(self, rows: list[_Row]) -> None:
        if [row.entry.change.setting for row in rows] == self.settings:
            self.rows = rows
            self.dataChanged.emit(self.index(0, STATE), self.index(len(rows) - 1, WHEN))
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(WIDTHS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._text(Phrase(f"schedule.{list(WIDTHS)[section]}")) if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row, place = self.rows[index.row()], index.column()
        entry = row.entry
        if role == Qt.ItemDataRole.DisplayRole:
            return self._text(_cell(row, place))
        if role == Qt.ItemDataRole.DecorationRole and place == STATE:
            if entry.failure:
                return icon("triangle-alert", "bad_text")
            return icon("play", "warn_text") if entry.is_running else icon("repeat" if entry.change.daily else "clock")
        return colour("bad_text") if role == Qt.ItemDataRole.ForegroundRole and entry.failure else None


def _cell(row: _Row, place: int) -> object:
    entry = row.entry
    if place == STATE:
        return Phrase(f"schedule.{'running' if entry.is_running else 'daily' if entry.change.daily else 'coming'}")
    if place == WHERE:
        return entry.change.label
    return lines(entry_text(entry, row.now), row.asked or None) if place == WHAT else countdown(entry, row.left)


class ScheduleView(QWidget):
    acted = Signal(object, str, str, object)
    """The arguments of `ChatPane.act`."""

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text, self._model = session, text, _Model(text)
        self.table = self._table()
        self.extend_button = button(text(Phrase("schedule.extend")), lambda: None, "", "plus")
        self.extend_button.setMenu(self._lengths())
        self.end_button = button(text(Phrase("schedule.end")), self._end, "", "x")
        self.summary = label(style="hint")
        head = view_head(text("view_schedules"), self.extend_button, self.end_button)
        hint = label(text(Phrase("schedule.hint")), "hint")
        self.setLayout(column(head, self.summary, self.table, hint, margin=16))
        self._tick = QTimer(self, interval=TICK_MS)
        self._tick.timeout.connect(self.table.viewport().update)
        self._tick.start()
        self.table.selectionModel().selectionChanged.connect(self._offer)
        session.sighted.connect(self._read)
        self._show([])

    def showEvent(self, event: QShowEvent) -> None:
        self._session.look()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _table(self) -> WrappingTable:
        table = styled(named(WrappingTable(), self._text("view_schedules")), "schedule")
        table.setModel(self._model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSectionResizeMode(WHAT, QHeaderView.ResizeMode.Stretch)
        return table

    def _lengths(self) -> QMenu:
        menu = QMenu(self)
        for minutes in USUAL_MINUTES:
            title = self._text(Phrase("schedule.by_minutes", length=length_text(minutes)))
            menu.addAction(title, partial(self._extend, minutes)).setObjectName(f"extend_{minutes}")
        menu.addAction(self._text(Phrase("schedule.other_length")), self._ask_length).setObjectName("extend_other")
        return menu

    def _read(self, sight: Sight) -> None:
        def read() -> list[_Row]:
            assistant = self._session.assistant
            return _rows_of(entries(sight.site, assistant.promises.keeper), sight.site, assistant.downtime)

        if self.isVisible():
            self._session.records_lane.run(read, self._show)

    def _show(self, rows: list[_Row]) -> None:
        chosen, before = {row.entry.change.setting for row in self._chosen}, self._model.settings
        self._model.show(rows)
        if self._model.settings != before:
            selection = self.table.selectionModel()
            for place, setting in enumerate(self._model.settings):
                if setting in chosen or not (before or place):
                    flags = selection.SelectionFlag.Select | selection.SelectionFlag.Rows
                    selection.select(self._model.index(place, STATE), flags)
        running = sum(row.entry.is_running for row in rows)
        counts = Phrase("schedule.counts", running=running, coming=len(rows) - running)
        self.summary.setText(self._text(counts if rows else Phrase("schedule.none")))
        self._fit()
        self._offer()

    def _fit(self) -> None:
        self.table.verticalHeader().setMinimumSectionSize(scaled(ROW_HEIGHT))
        for place, width in enumerate(WIDTHS.values()):
            if width:
                self.table.setColumnWidth(place, min(scaled(width), self.width() // 5))
        self.table.fit_rows()

    @property
    def _chosen(self) -> list[_Row]:
        return [self._model.rows[index.row()] for index in self.table.selectionModel().selectedRows()]

    def _offer(self) -> None:
        chosen = [row.entry for row in self._chosen]
        are_coming = bool(chosen) and not any(entry.is_running for entry in chosen)
        self.extend_button.setEnabled(any(entry.ends_at for entry in chosen))
        self.end_button.setEnabled(bool(chosen))
        self.end_button.setText(self._text(Phrase("schedule.cancel" if are_coming else "schedule.end")))

    def _ask_length(self) -> None:
        def extend(typed: str) -> None:
            if typed.strip().isdecimal() and len(typed) < 9:
                self._extend(int(typed), chosen)
            else:
                self._session.failed.emit(problem("not_minutes", text=typed[:20]))

        chosen = self._chosen
        ask_text(self, self._text, self._text(Phrase("schedule.how_many_minutes")), extend)

    def _extend(self, minutes: int, rows: list[_Row] | None = None) -> None:
        self._act(Call("extend_change", {"minutes": minutes}), "extend_words", rows or self._chosen, minutes=minutes)

    def _end(self) -> None:
        is_running = any(row.entry.is_running for row in self._chosen)
        self._act(Call("end_change"), "end_words" if is_running else "cancel_words", self._chosen)

    def _act(self, call: Call, words: str, rows: list[_Row], **values: object) -> None:
        if rows:  # The last may have ended while the menu was open.
            what = first_and_more([row.entry.change.label for row in rows])
            picked = [row.entry.change.setting for row in rows]
            self.acted.emit(call, self._text(Phrase(f"schedule.{words}", what=what, **values)), "", picked)
