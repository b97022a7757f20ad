"""Drawing a chart, for the window and for paper."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.ui.theme import colour
from tools.blocks import Chart, caption_of

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
BAR_LINES, COLUMNS_LINES, LEGEND_LINES = 1.45, 9, 1.6
"""Heights, in lines of text."""
GAP, PRINT_DENSITY = 8, 3


class ChartView(QWidget):
    def __init__(self, chart: Chart) -> None:
        """The chart is worded."""
        super().__init__()
        self._chart = chart
        self.setObjectName("small")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        self.ensurePolished()
        return QSize(0, _height(self._chart, self.fontMetrics()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _Drawing(painter, self._chart, None).draw(self.rect().toRectF())


def chart_image(chart: Chart, width: int, font: QFont) -> QImage:
    """For paper. Any thread may call it."""
    place = QRectF(0, 0, width, _height(chart, QFontMetrics(font)))
    image = QImage(place.size().toSize() * PRINT_DENSITY, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(PRINT_DENSITY)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        painter.setFont(font)
        _Drawing(painter, chart, "light").draw(place)
    return image


def _height(chart: Chart, metrics: QFontMetrics) -> int:
    lines = len(chart.points) * BAR_LINES if chart.shape == "bars" else COLUMNS_LINES
    return round((lines + (LEGEND_LINES if chart.legend else 0)) * metrics.height())


class _Drawing:
    def __init__(self, painter: QPainter, chart: Chart, theme: str | None) -> None:
        self._painter, self._chart, self._theme = painter, chart, theme
        self._metrics = painter.fontMetrics()
        self._line = self._metrics.height()
        self._labels = [str(point.label) for point in chart.points]
        self._captions = [str(caption_of(point)) for point in chart.points]
        self._most = max([chart.top, *(point.value for point in chart.points)]) or 1

    def draw(self, place: QRectF) -> None:
        self._painter.setPen(colour("text", self._theme))
        if self._chart.legend:
            self._legend(place)
            place = place.adjusted(0, self._line * LEGEND_LINES, 0, 0)
        if self._chart.points:
            (self._bars if self._chart.shape == "bars" else self._columns)(place)

    def _legend(self, place: QRectF) -> None:
        left, line = place.left(), self._line
        for name, shade in zip(map(str, self._chart.legend), ("accent", "warn_line"), strict=False):
            self._fill(QRectF(left, place.top() + line * 0.15, line * 0.7, line * 0.7), shade)
            self._painter.drawText(QRectF(left + line, place.top(), place.width(), line), LEFT, name)
            left += 2 * line + self._metrics.horizontalAdvance(name)

    def _bars(self, place: QRectF) -> None:
        names, captions = (min(self._widest(texts), place.width() * 0.36) for texts in (self._labels, self._captions))
        start, room, step = (
            place.left() + names + GAP,
            place.width() - names - captions - 2 * GAP,
            self._line * BAR_LINES,
        )
        for number, point in enumerate(self._chart.points):
            top = place.top() + number * step
            self._write(QRectF(place.left(), top, names, step), self._labels[number])
            for value, shade in ((point.value, "accent"), (point.part, "warn_line")):
                self._fill(QRectF(start, top + step * 0.2, room * value / self._most, step * 0.6), shade)
            end = start + room * point.value / self._most
            self._write(QRectF(end + GAP, top, place.right() - end - GAP, step), self._captions[number])

    def _columns(self, place: QRectF) -> None:
        line, step = self._line, place.width() / len(self._chart.points)
        ground, room = place.bottom() - line * 1.3, place.height() - line * 2.5
        every = int((self._widest(self._labels) + GAP) // step) + 1  # Labels that would collide are left out.
        has_room = self._widest(self._captions) <= step
        tallest = max(self._chart.points, key=lambda point: point.value)
        for number, point in enumerate(self._chart.points):
            left = place.left() + number * step
            for value, shade in ((point.value, "accent"), (point.part, "warn_line")):
                self._fill(
                    QRectF(left + step * 0.15, ground, step * 0.7, -room * value / self._most).normalized(), shade
                )
            if point.value and (has_room or point is tallest):
                top = ground - room * point.value / self._most - line
                self._centre(self._captions[number], left + step / 2, top, place)
            if not number % every:
                self._centre(self._labels[number], left + step / 2, ground + line * 0.2, place)
        self._fill(QRectF(place.left(), ground, place.width(), 1), "faint")

    def _centre(self, text: str, middle: float, top: float, within: QRectF) -> None:
        width = self._widest([text])
        left = max(within.left(), min(middle - width / 2, within.right() - width))
        self._painter.drawText(QRectF(left, top, width, self._line), CENTRE, text)

    def _write(self, place: QRectF, text: str) -> None:
        fitted = self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(place.width()))
        self._painter.drawText(place, LEFT, fitted)

    def _fill(self, place: QRectF, shade: str) -> None:
        self._painter.fillRect(place, colour(shade, self._theme))

    def _widest(self, texts: list[str]) -> int:
        return max(map(self._metrics.horizontalAdvance, texts)) + 2
