"""Widgets that take more lines where they are short of width, so that nothing is cut off."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QItemSelection, QPoint, QRect, QSize, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QTableView, QWidget

from app.ui.widgets import ROOM_FOR_HANGUL

GAP, MOST_LINES = 8, 6


class WrappingRow(QWidget):
    """The last part keeps to the right."""

    def __init__(self, parts: Sequence[QWidget]) -> None:
        super().__init__()
        self.setObjectName("clear")
        self._parts = parts
        for part in parts:
            part.setParent(self)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def heightForWidth(self, width: int) -> int:
        return max(place.bottom() for place in self._places(width)) + 1

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # A part has a new text or font.
            self.updateGeometry()
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            for part, place in zip(self._parts, self._places(self.width()), strict=True):
                part.setGeometry(place)
        return super().event(event)

    def _places(self, width: int) -> list[QRect]:
        sizes = [part.sizeHint() for part in self._parts]
        places, x, y, height = [], 0, 0, max(size.height() for size in sizes)
        for size in sizes:
            if x and x + size.width() > width:
                x, y = 0, y + height
            places.append(QRect(QPoint(x, y), QSize(size.width(), height)))
            x += size.width() + GAP
        places[-1].moveRight(width - 1)
        return places


class WrappingTable(QTableView):
    """Only the rows in view are measured. One of very many lines shows them all once it is chosen."""

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=True)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.fit_rows)
        for signal in (self.verticalScrollBar().valueChanged, self.horizontalHeader().sectionResized):
            signal.connect(lambda: self._soon.start())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._soon.start()

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self._soon.start()

    def fit_rows(self) -> None:
        line, place = self.fontMetrics().height(), max(0, self.rowAt(0))
        while place < self.model().rowCount() and self.rowViewportPosition(place) < self.viewport().height():
            needed = self.sizeHintForRow(place)
            shown = needed if self.selectionModel().isRowSelected(place) else min(needed, MOST_LINES * line)
            self.setRowHeight(place, round(shown * ROOM_FOR_HANGUL + line / 3))
            place += 1
