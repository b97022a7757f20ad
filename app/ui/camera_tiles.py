"""The cameras as a model, and the drawing of one as a tile. Only tiles in view are ever worded or drawn."""

from collections import Counter
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from app.ui.camera_pictures import CameraPictures
from app.ui.icons import draw_icon
from app.ui.theme import colour, scaled
from app.ui.widgets import Translator
from knowledge.base.wording import Phrase, say
from tools.describe import area_label, clock_text
from tools.sites.site import Camera, Snapshot, unwatched_states

type Index = QModelIndex | QPersistentModelIndex

MARKS = {
    "watching": ("eye", "good", "good_text"),
    "offline": ("wifi-off", "danger", "on_colour"),
    "paused": ("pause", "danger", "on_colour"),
    "muted": ("bell-off", "warn", "warn_text"),
    "unknown": ("circle-question-mark", "panel", "text"),
}
"""Each state's icon, ground and ink."""
ALARM_MARK, TIME_MARK = ("bell", "warn", "warn_text"), ("clock", "frame", "frame_text")
GAP, PADDING, RADIUS, BADGE_HEIGHT = 5, 7, 7, 21
VEIL = 215  # of 255
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Danger(NamedTuple):
    words: str
    is_in_hand: bool


class Cameras(QAbstractListModel):
    def __init__(self, text: Translator, notes_of: Callable[[Camera, Snapshot], list[object]], parent: QObject) -> None:
        super().__init__(parent)
        self.text, self._notes_of = text, notes_of
        self.site = Snapshot(name="", cameras=[])
        self.listed: Sequence[Camera] = []
        self.open_alarms = Counter[str]()
        self.dangers: dict[str, Danger] = {}
        """By camera, the most pressing first."""
        self.is_stale = False
        """The site does not answer, so no state is known."""

    def show(self, cameras: Sequence[Camera]) -> None:
        """Where the same cameras are listed, the view need not be laid out again."""
        if [camera.id for camera in cameras] == [camera.id for camera in self.listed]:
            self.listed = cameras
        else:
            self.beginResetModel()
            self.listed = cameras
            self.endResetModel()

    def state(self, camera: Camera) -> str:
        return "unknown" if self.is_stale else next(iter(unwatched_states(camera)), "watching")

    def state_name(self, camera: Camera) -> str:
        return self.text(Phrase(f"tile.{self.state(camera)}"))

    def notes(self, camera: Camera) -> list[str]:
        """Since when and why it is not watched, and until when."""
        return [] if self.is_stale else [self.text(note) for note in self._notes_of(camera, self.site)]

    def described(self, camera: Camera) -> list[str]:
        count = self.open_alarms[camera.id]
        alarms = [self.text(Phrase("system.open_alarms", count=count))] if count else []
        danger = [self.dangers[camera.id].words] if camera.id in self.dangers else []
        return [self.text(camera.label), *danger, self.state_name(camera), *self.notes(camera), *alarms]

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.listed)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        camera = self.listed[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return self.text(camera.label)
            case Qt.ItemDataRole.AccessibleTextRole:
                return "\n".join(self.described(camera))
            case Qt.ItemDataRole.ToolTipRole:  # Qt takes a tip for markup.
                return f"<p>{'<br>'.join(map(escape, self.described(camera)))}</p>"
        return None


class Tiles(QStyledItemDelegate):
    def __init__(self, view: QListView, cameras: Cameras, pictures: CameraPictures) -> None:
        super().__init__(view)
        self._view, self._cameras, self._pictures = view, cameras, pictures

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        camera, tile = self._cameras.listed[index.row()], option.rect.adjusted(GAP, GAP, -GAP, -GAP)
        screen = tile.adjusted(0, 0, 0, -caption_height())
        outline = QPainterPath()
        outline.addRoundedRect(tile.toRectF(), RADIUS, RADIUS)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(outline, colour("panel"))
        painter.save()
        painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
        self._screen(painter, camera, screen)
        painter.restore()
        self._caption(painter, camera, tile.adjusted(PADDING, screen.height(), -PADDING, 0))
        is_chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        ink = "link" if is_chosen else "danger" if camera.id in self._cameras.dangers else "line"
        painter.strokePath(outline, QPen(colour(ink), 1 if ink == "line" else 3))
        painter.restore()

    def _screen(self, painter: QPainter, camera: Camera, screen: QRect) -> None:
        cameras, inside = self._cameras, screen.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        state, notes = cameras.state(camera), cameras.notes(camera)
        still = None if state in ("offline", "unknown") else self._pictures.of(camera.id)
        painter.fillRect(screen, colour("frame"))
        if still:
            fitted = QRect(
                screen.topLeft(), still.image.size().scaled(screen.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            fitted.moveCenter(screen.center())
            painter.drawImage(fitted, still.image)
        elif not notes:
            middle = QRect(0, 0, scaled(36), scaled(36))
            middle.moveCenter(screen.center())
            draw_icon(painter, "cctv", colour("faint"), middle)
        if notes:
            (veil := colour("frame")).setAlpha(VEIL)
            painter.fillRect(screen, veil)
        if danger := cameras.dangers.get(camera.id):
            inside.setTop(_band(painter, screen, danger).bottom() + GAP)
        if notes:
            _set_font(painter, 12, "frame_text")
            above = inside.adjusted(0, -2, 0, -scaled(BADGE_HEIGHT))
            painter.drawText(above, Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap, "\n".join(notes))
        if not danger or state != "watching":  # Green would say that all is well.
            _badge(painter, inside, Qt.Corner.BottomLeftCorner, cameras.state_name(camera), MARKS[state])
        if still and not notes:
            _badge(painter, inside, Qt.Corner.BottomRightCorner, clock_text(still.at, cameras.site.now), TIME_MARK)
        if count := cameras.open_alarms[camera.id]:
            corner = Qt.Corner.BottomRightCorner if notes else Qt.Corner.TopRightCorner
            _badge(painter, inside, corner, str(count), ALARM_MARK)

    def _caption(self, painter: QPainter, camera: Camera, place: QRect) -> None:
        text = self._cameras.text
        _set_font(painter, 13, "text", is_bold=True)
        name = painter.fontMetrics().elidedText(text(camera.label), Qt.TextElideMode.ElideRight, place.width())
        painter.drawText(place, LEFT | Qt.TextFlag.TextSingleLine, name)
        room = place.width() - painter.fontMetrics().horizontalAdvance(name) - PADDING
        _set_font(painter, 11, "dim")
        area = say(area_label(camera, self._cameras.site), text.language)
        if painter.fontMetrics().horizontalAdvance(area) <= room:
            painter.drawText(place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, area)


def caption_height() -> int:
    return scaled(28)


def _set_font(painter: QPainter, pixels: int, ink: str, is_bold: bool = False) -> None:
    font = QFont(painter.font())
    font.setPixelSize(scaled(pixels))
    font.setBold(is_bold)
    painter.setFont(font)
    painter.setPen(colour(ink))


def _band(painter: QPainter, screen: QRect, danger: Danger) -> QRect:
    ground, ink = ("bad", "bad_text") if danger.is_in_hand else ("danger", "on_colour")
    band, side = QRect(screen.left(), screen.top(), screen.width(), caption_height()), scaled(16)
    painter.fillRect(band, colour(ground))
    draw_icon(painter, "siren", colour(ink), QRect(band.left() + PADDING, band.center().y() - side // 2, side, side))
    _set_font(painter, 14, ink, is_bold=True)
    painter.drawText(band.adjusted(side + 2 * PADDING, 0, 0, 0), LEFT | Qt.TextFlag.TextSingleLine, danger.words)
    return band


def _badge(painter: QPainter, within: QRect, corner: Qt.Corner, words: str, mark: tuple[str, str, str]) -> None:
    name, ground, ink = mark
    _set_font(painter, 11, ink, is_bold=True)
    side, edge = scaled(13), scaled(5)
    badge = QRect(0, 0, painter.fontMetrics().horizontalAdvance(words) + side + 3 * edge, scaled(BADGE_HEIGHT))
    badge.moveTopLeft(within.topLeft())
    if corner != Qt.Corner.BottomLeftCorner:
        badge.moveRight(within.right())
    if corner != Qt.Corner.TopRightCorner:
        badge.moveBottom(within.bottom())
    shape = QPainterPath()
    shape.addRoundedRect(badge.toRectF(), 4, 4)
    painter.fillPath(shape, colour(ground))
    draw_icon(painter, name, colour(ink), QRect(badge.left() + edge, badge.center().y() - side // 2, side, side))
    painter.drawText(badge.adjusted(side + 2 * edge - 1, 0, 0, 0), LEFT, words)
