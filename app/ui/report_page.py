"""One report on the screen."""

from collections import deque

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QWidget

from app.agent.reply import Reply
from app.ui.block_view import block_widgets
from app.ui.widgets import column, selectable, styled
from tools.blocks import Block, Heading

MOST_ROWS = 50
MARGIN, SECTION_GAP = 16, 8


class ReportPage(QScrollArea):
    """It adds one block at each turn of the event loop, so that a long report never holds the window up."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("report_page")
        # Were it to appear halfway, every table would be laid out again for the narrower page.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.report = Reply()
        self._waiting = deque[Block]()
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._add_block)
        self.show_report(self.report)

    @property
    def is_complete(self) -> bool:
        return not self._waiting

    def show_report(self, report: Reply) -> None:
        self.report, self._waiting = report, deque(report.blocks)
        self._layout = column(*([selectable(report.title, "heading")] if report.title else []))
        sheet = styled(QWidget(), "clear")
        sheet.setLayout(column(self._layout, None, margin=MARGIN))
        self.setWidget(sheet)
        self._timer.start()

    def _add_block(self) -> None:
        if not self._waiting:
            return self._timer.stop()
        block = self._waiting.popleft()
        if isinstance(block, Heading) or getattr(block, "title", None):
            self._layout.addSpacing(SECTION_GAP)
        for part in block_widgets(block, self.report.language, MOST_ROWS):
            self._layout.addWidget(part)
        return None
