"""Icons, by their names in resources/icons. They are Lucide's, and take the theme's colours as they are drawn."""

from functools import cache, lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLabel

from app.ui.theme import colour
from knowledge.base.bundled import RESOURCES

OF_TYPES = {
    "fall": "person-standing",
    "fire": "flame",
    "forklift": "forklift",
    "motion": "activity",
    "no_helmet": "hard-hat",
    "no_vest": "shirt",
    "person": "user",
    "smoke": "cloud-fog",
    "vehicle": "car",
}
DRAWINGS = {path.stem: path.read_text(encoding="utf-8") for path in (RESOURCES / "icons").glob("*.svg")}


@cache
def icon(name: str, shade: str = "text") -> QIcon:
    """The shade is a colour of resources/themes.toml."""
    if name not in DRAWINGS:
        raise LookupError(f"No icon is called {name}")
    return QIcon(_Themed(name, shade))


def icon_of_type(detection_type: str) -> str:
    return OF_TYPES.get(detection_type, "bell")


def draw_icon(painter: QPainter, name: str, ink: QColor, place: QRect) -> None:
    _renderer(name, ink.name()).render(painter, place.toRectF())


@lru_cache(256)
def _renderer(name: str, ink: str) -> QSvgRenderer:
    return QSvgRenderer(DRAWINGS[name].replace("currentColor", ink).encode())


class _Themed(QIconEngine):
    def __init__(self, name: str, shade: str) -> None:
        super().__init__()
        self._name, self._shade = name, shade

    def paint(self, painter: QPainter, place: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        draw_icon(painter, self._name, colour("faint" if mode == QIcon.Mode.Disabled else self._shade), place)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        """Any width beyond a square is left empty, as a gap before a button's text."""
        drawn, side = QPixmap(size), min(size.width(), size.height())
        drawn.fill(Qt.GlobalColor.transparent)
        with QPainter(drawn) as painter:
            self.paint(painter, QRect(0, (size.height() - side) // 2, side, side), mode, state)
        return drawn

    def clone(self) -> QIconEngine:
        return _Themed(self._name, self._shade)


class Glyph(QLabel):
    """An icon beside a label. It is as tall as a line of its text, and has that text's colour unless given a shade."""

    def __init__(self, name: str, shade: str = "", times: float = 1) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._name, self._shade, self._times = name, shade, times

    def set_icon(self, name: str, shade: str = "") -> None:
        self._name, self._shade = name, shade
        self.update()

    def sizeHint(self) -> QSize:
        self.ensurePolished()
        side = round(self.fontMetrics().height() * self._times)
        return QSize(side, side)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        place = QRect(self.rect().topLeft(), self.sizeHint())
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            ink = colour(self._shade) if self._shade else self.palette().color(self.foregroundRole())
            draw_icon(painter, self._name, ink, place)
