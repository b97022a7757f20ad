"""One report on the screen."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget

from app.agent.reply import Reply
from app.ui.block_view import block_widgets
from app.ui.widgets import column, selectable, styled
from tools.blocks import Heading

MOST_ROWS = 50
MARGIN, SECTION_GAP = 16, 8


class ReportPage(QScrollArea):
    """It is filled a little at each turn of the event loop, so that a long report never holds the window up."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("report_page")
        # Were it to appear halfway, every table would be laid out again for the narrower page.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(lambda: next(self._filling, None))
        self.show_report(Reply())

    @property
    def is_complete(self) -> bool:
        return not self._timer.isActive()

    def show_report(self, report: Reply) -> None:
        self.report = report
        sheet, layout = (
            styled(QWidget(), "clear"),
            column(*([selectable(report.title, "heading")] if report.title else [])),
        )
        sheet.setLayout(column(layout, None, margin=MARGIN))
        self.setWidget(sheet)
        self._filling = self._fill(sheet, layout)
        self._timer.start()

    def _fill(self, sheet: QWidget, layout: QBoxLayout) -> Iterator[None]:
        for block in self.report.blocks:
            if isinstance(block, Heading) or getattr(block, "title", None):
                layout.addSpacing(SECTION_GAP)
            parts = block_widgets(block, self.report.language, MOST_ROWS)
            for part in parts:
                part.setParent(sheet)
                # The layout will ask for both. A table is slow to measure, and remembers the answer.
                for width in (part.sizeHint().width(), sheet.width() - 2 * MARGIN) if part.hasHeightForWidth() else ():
                    part.heightForWidth(width)
                    yield
            for part in parts:
                layout.addWidget(part)
                part.show()
            yield
        self._timer.stop()
