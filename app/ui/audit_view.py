"""The audit record, to read and to filter."""

from collections.abc import Callable
from datetime import datetime, timedelta

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QTableWidget, QTableWidgetItem, QWidget

from app.ui.session import Session
from app.ui.widgets import Translator, button, choice, column, entry, label, named, row
from knowledge.base.visible import displayable
from knowledge.base.wording import Joined, Phrase
from tools.audit import SORTS, Record
from tools.describe import change_line
from tools.desk.changes import site_time
from tools.desk.people import person
from tools.sites.site import Snapshot

SIZE, MOST_ROWS, SEARCH_AFTER_MS = (1100, 560), 500, 150
COLUMNS = {"when": 130, "who": 190, "change": 370, "result": 150, "words": 200}
PERIODS = {"last_12_hours": 12, "last_week": 7 * 24}


class AuditView(QDialog):
    def __init__(self, session: Session, text: Translator, export: Callable[[], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._text = session, text
        self.search = entry(text("audit_search"))
        self.search.setPlaceholderText(text("audit_search"))
        self.period = choice(text("when"), {text("any_time"): 0} | {text(key): hours for key, hours in PERIODS.items()})
        self.sort = choice(text("result"), {text(f"audit_{sort}"): sort for sort in SORTS})
        self.table, self.note = named(QTableWidget(0, len(COLUMNS)), text("audit")), label(style="hint")
        self.table.setHorizontalHeaderLabels([text(name) for name in COLUMNS])
        for place, width in enumerate(COLUMNS.values()):
            self.table.setColumnWidth(place, width)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.currentCellChanged.connect(self.table.resizeRowToContents)
        footer = row(self.note, button(text("export_audit"), export), button(text("close"), self.reject))
        footer.setStretch(0, 1)
        self.setLayout(column(row(self.search, self.period, self.sort), self.table, footer, margin=14))
        self.resize(*SIZE)
        pause = QTimer(self, singleShot=True, interval=SEARCH_AFTER_MS)
        pause.timeout.connect(self._load)
        for signal in (self.search.textChanged, self.period.currentIndexChanged, self.sort.currentIndexChanged):
            signal.connect(lambda: pause.start())
        self._load()

    def _load(self) -> None:
        words, hours, sort = self.search.text().strip(), self.period.currentData(), self.sort.currentData()
        start = datetime.now().astimezone() - timedelta(hours=hours) if hours else None

        def load() -> list[list[str]]:
            assistant = self._session.assistant
            records = assistant.audit.latest(MOST_ROWS + 1, words, start, sort)
            clock = Snapshot(name="", cameras=[], now=assistant.logbook.now())
            return [cells for record in records for cells in self._rows_of(record, clock)]

        self._session.records_lane.run(load, self._show)

    def _rows_of(self, record: Record, clock: Snapshot) -> list[list[str]]:
        text = self._text
        who = f"{text(Joined([person(record.who)]))} ({text(f'role_{record.role}')})"
        words = text("by_revert") if record.is_revert else record.words
        return [
            [
                f"{site_time(record, clock):%Y-%m-%d %H:%M}",
                who,
                text(change_line(o.change)),
                text(Phrase(f"outcome.{o.status}", detail=o.detail) if o.status else "audit_declined"),
                words,
            ]
            for o in record.outcomes
        ]

    def _show(self, rows: list[list[str]]) -> None:
        self.table.setRowCount(len(rows[:MOST_ROWS]))
        for line, cells in enumerate(rows[:MOST_ROWS]):
            for place, cell in enumerate(cells):
                self.table.setItem(line, place, QTableWidgetItem(displayable(cell)))
        self.note.setText(self._text("audit_more" if rows[MOST_ROWS:] else "audit_count", count=self.table.rowCount()))
