"""The logbook: writing in it, what is still open, and the whole log to search."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from app.ui.desk_watch import DeskState, DeskWatch
from app.ui.icons import icon
from app.ui.open_items import OpenItems
from app.ui.reminder_dialog import ask_reminder
from app.ui.session import Session
from app.ui.theme import colour
from app.ui.widgets import VIEW_MARGIN, Translator, button, choice, column, entry, label, named, row, view_head
from app.ui.wrapping import WrappingTable
from knowledge.base.wording import Joined, Phrase, UserError
from tools.declaration import Call
from tools.describe import gap_note, time_text
from tools.desk.changes import Period
from tools.desk.journal import SORTS, Journal, Line, Wanted
from tools.desk.logbook import ENTRY, LONGEST_ENTRY, NOTE, Logbook
from tools.sites.lookout import Sight
from tools.sites.site import Snapshot

PAGE, SEARCH_AFTER_MS = 300, 150
WIDTHS_IN_LETTERS = {"when": 11.5, "who": 10, "kind": 13.5, "what": 0}
PERIODS: dict[str, Callable[[Snapshot], Period]] = {
    "any_time": lambda site: (None, None),
    "log_this_shift": lambda site: site.shifts.at(site.now),
    "log_last_shift": lambda site: site.shifts.before(site.now),
    "log_last_night": lambda site: site.shifts.last_night(site.now),
    "log_last_day": lambda site: (site.now - timedelta(days=1), None),
    "last_week": lambda site: (site.now - timedelta(days=7), None),
    "log_last_month": lambda site: (site.now - timedelta(days=30), None),
}
ICONS = {
    "alarm": "bell",
    "change": "settings",
    "entry": "pencil",
    "note": "notebook-pen",
    "note_closed": "check",
    "signed_in": "user",
    "signed_off": "log-out",
    "handover_accepted": "circle-check",
    "emergency": "siren",
    "reminder": "clock",
    "reminder_dismissed": "clock",
    "reminder_cancelled": "clock",
}
KIND_COLUMN = list(WIDTHS_IN_LETTERS).index("kind")
TOP = QModelIndex()
type Index = QModelIndex | QPersistentModelIndex


class Row(NamedTuple):
    cells: tuple[str, ...]
    icon: str
    is_grave: bool


class LogModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self._headers, self.rows = headers, list[Row]()

    def show(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        is_title = (orientation, role) == (Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
        return self._headers[section] if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        shown = self.rows[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shown.cells[index.column()]
            case Qt.ItemDataRole.DecorationRole if index.column() == KIND_COLUMN:
                return icon("siren", "bad_text") if shown.is_grave else icon(shown.icon, "dim")
            case Qt.ItemDataRole.ForegroundRole if shown.is_grave:
                return colour("bad_text")
        return None


class LogbookView(QWidget):
    acted = Signal(object, str)

    def __init__(self, session: Session, watch: DeskWatch, text: Translator) -> None:
        super().__init__()
        self._session, self._watch, self._text = session, watch, text
        self._most, self._is_writing = PAGE, False
        self._seen: dict[str, object] = {}
        self.draft, self.search = entry(text("log_draft")), entry(text("log_search"))
        self.draft.setMaxLength(LONGEST_ENTRY)
        for field in (self.draft, self.search):
            field.setPlaceholderText(field.accessibleName())
        self.sort = choice(text(Phrase("log.kind")), {text(f"log_sort_{sort}"): sort for sort in SORTS})
        self.period = choice(text("when"), {text(name): name for name in PERIODS})
        self.trouble, self.count = label(style="warning"), label(style="hint")
        self.open_items, self.more = OpenItems(text), button(text("log_more"), self._show_more, "link")
        self.model = LogModel([text(Phrase(f"log.{name}")) for name in WIDTHS_IN_LETTERS], self)
        self.table = self._table()
        self._pause = QTimer(self, singleShot=True, interval=SEARCH_AFTER_MS)
        self._lay_out()
        self._pause.timeout.connect(self._load)
        self.draft.returnPressed.connect(partial(self._add, ENTRY))
        self.open_items.ended.connect(self._write)
        for signal in (self.search.textChanged, self.sort.currentIndexChanged, self.period.currentIndexChanged):
            signal.connect(self._filter)
        watch.seen.connect(self._follow_log)
        session.sighted.connect(self._follow_site)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

    def showEvent(self, event: QShowEvent) -> None:
        self._fit_columns()
        self._watch.look()
        self._load()

    def _fit_columns(self) -> None:
        letter = self.table.fontMetrics().horizontalAdvance("0")
        for place, letters in enumerate(WIDTHS_IN_LETTERS.values()):
            self.table.setColumnWidth(place, round(letters * letter))
        self.table.verticalHeader().setDefaultSectionSize(round(self.fontMetrics().height() * 1.6))

    def _table(self) -> WrappingTable:
        table = named(WrappingTable(), self._text(Phrase("log.title")))
        table.setModel(self.model)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setSectionResizeMode(len(WIDTHS_IN_LETTERS) - 1, QHeaderView.ResizeMode.Stretch)
        return table

    def _lay_out(self) -> None:
        text = self._text
        remind = button(text("set_reminder"), lambda: ask_reminder(self, self._watch, text), icon_name="clock")
        handover = partial(self.acted.emit, Call("get_handover"), text("suggest_handover"))
        head = view_head(text(Phrase("log.title")), remind, button(text("handover"), handover, icon_name="file-text"))
        writing = row(
            self.draft,
            button(text("add_entry"), partial(self._add, ENTRY), "primary", "pencil"),
            button(text("add_note"), partial(self._add, NOTE), icon_name="notebook-pen"),
        )
        filters, footer = row(self.search, self.sort, self.period), row(self.count, self.more)
        layout = column(head, writing, self.trouble, self.open_items, filters, self.table, footer, margin=VIEW_MARGIN)
        layout.setStretchFactor(self.table, 1)
        footer.setStretch(0, 1)
        self.setLayout(layout)
        self.trouble.hide()
        self.more.hide()

    def _add(self, kind: str) -> None:
        def clear() -> None:
            self.draft.setText(self.draft.text().removeprefix(typed))

        typed = self.draft.text()
        self._write(lambda logbook: logbook.write(kind, typed), clear)

    def _write(self, work: Callable[[Logbook], object], then: Callable[[], None] = lambda: None) -> None:
        """What could not be written stays in its field."""

        def permitted(logbook: Logbook) -> None:
            self._watch.require("write_log")
            work(logbook)

        def finish(error: UserError | None = None) -> None:
            self._is_writing = False
            self.trouble.setText(self._text(error) if error else "")
            self.trouble.setVisible(bool(error))
            if not error:
                then()

        if not self._is_writing:
            self._is_writing = True
            self._watch.write(permitted, finish, finish)

    def _follow_log(self, state: DeskState) -> None:
        if self.isVisible():
            self.open_items.show_state(state)
        self._note_change("log", state.log_length)

    def _follow_site(self, sight: Sight) -> None:
        site = sight.site
        self._note_change(
            "site", (site.alarms, site.cameras, site.scenarios, site.shifts.at(site.now), str(sight.trouble))
        )

    def _note_change(self, what: str, value: object) -> None:
        if self._seen.get(what) != value and self.isVisible() and not self._pause.isActive():
            self._pause.start()
        self._seen[what] = value

    def _filter(self) -> None:
        self._most = PAGE
        self.table.clearSelection()
        self.table.scrollToTop()
        self._pause.start()

    def _show_more(self) -> None:
        self._most *= 2
        self._load()

    def _load(self) -> None:
        words, sort, period, most = self.search.text(), self.sort.currentData(), self.period.currentData(), self._most

        def load() -> tuple[list[Row], object]:
            assistant = self._session.assistant
            assistant.access.require("search_log")
            last = assistant.lookout.last
            sight = last if last.site.cameras or last.trouble else assistant.lookout.look()
            journal = Journal(assistant.logbook, assistant.audit, assistant.site.id, sight.site)
            found = journal.lines(Wanted(words, sort, *PERIODS[period](sight.site)), most + 1)
            count = Phrase("window.log_newest" if found[most:] else "window.audit_count", count=len(found[:most]))
            summary = Joined([count, sight.trouble or gap_note(sight.site)], " · ")
            return [self._row_of(line, sight.site) for line in found], summary

        self._session.records_lane.run(
            load, lambda found: self._show(*found, most), lambda error: self._show([], error, most)
        )

    def _row_of(self, line: Line, site: Snapshot) -> Row:
        cells = tuple(
            self._text(Joined([cell])) for cell in (time_text(line.at, site), line.who, line.title, line.text)
        )
        return Row(cells, ICONS.get(line.kind, "list-checks"), line.is_grave)

    def _show(self, rows: list[Row], summary: object, most: int) -> None:
        self.count.setText(self._text(summary))
        self.more.setVisible(len(rows) > most)
        if (rows := rows[:most]) == (before := self.model.rows):
            return
        # New lines must not move what is being read.
        table, top = self.table, self.table.rowAt(0)
        chosen = [before[index.row()] for index in table.selectionModel().selectedRows()]
        self.model.show(rows)
        if chosen and chosen[0] in rows:
            table.selectRow(rows.index(chosen[0]))
        if top > 0 and before[top] in rows:
            table.scrollTo(self.model.index(rows.index(before[top]), 0), QTableView.ScrollHint.PositionAtTop)
        table.fit_rows()
