"""Small pieces that the window's parts share."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QLocale, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QImage, QPainter, QPaintEvent, QPalette, QPixmap, QTextDocument, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from app.ui.icons import icon
from app.ui.theme import scaled
from knowledge.base.visible import displayable
from knowledge.base.wording import Language, Phrase, say

VIEW_MARGIN, ICON_SIZE, ICON_GAP = 16, 15, 3
RICH_WIDTH, ROOM_FOR_HANGUL = 300, 1.15
ICON_SHADES = {"primary": "on_colour", "danger": "on_colour", "link": "link", "quiet": "dim"}


class Translator:
    """Words things in one language. A string is a key of the [window] section."""

    def __init__(self, language: Language | None) -> None:
        self.language: Language = language or ("ko" if QLocale().language() == QLocale.Language.Korean else "en")

    def __call__(self, thing: object, **values: object) -> str:
        return say(Phrase(f"window.{thing}", **values) if isinstance(thing, str) else thing, self.language)


def styled[W: QWidget](widget: W, style: str) -> W:
    """The style is a #name of resources/window.qss or resources/styles."""
    widget.setObjectName(style)
    return widget


def label(text: str = "", style: str = "") -> QLabel:
    """Always plain text: much of what is shown comes from people, documents and servers."""
    return styled(QLabel(displayable(text), textFormat=Qt.TextFormat.PlainText, wordWrap=True), style)


def line(text: str = "", style: str = "") -> QLabel:
    """A label that is never broken over lines."""
    widget = label(text, style)
    widget.setWordWrap(False)
    return widget


class ElidedLabel(QLabel):
    """One line, which ends in dots where there is no room for it."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__(displayable(text), textFormat=Qt.TextFormat.PlainText)
        self.setObjectName(style)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        place = self.contentsRect()
        fitted = self.fontMetrics().elidedText(displayable(self.text()), Qt.TextElideMode.ElideRight, place.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(place, self.alignment() | Qt.TextFlag.TextSingleLine, fitted)


def selectable(text: str, style: str = "") -> QLabel:
    widget = label(text, style)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


class _Rich(QLabel):
    """Laying out a table is slow, and a layout asks for its height again whenever any neighbour changes."""

    def __init__(self, html: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setText(html)
        self._heights: dict[tuple[int, str], int] = {}

    def sizeHint(self) -> QSize:
        return QSize(RICH_WIDTH, 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def heightForWidth(self, width: int) -> int:
        self.ensurePolished()
        if (key := (width, self.font().toString())) not in self._heights:
            self._heights[key] = super().heightForWidth(width)
        return self._heights[key]

    def paintEvent(self, event: QPaintEvent) -> None:
        """A table that cannot be made narrow enough is drawn smaller, so that no column is lost."""
        document = self.findChild(QTextDocument)
        if document and document.textWidth() != self.width():
            document.setTextWidth(self.width())
        if not document or document.size().width() <= self.width() + 1:
            return super().paintEvent(event)
        ink = document.documentLayout().PaintContext()
        ink.palette.setColor(QPalette.ColorRole.Text, self.palette().color(self.foregroundRole()))
        with QPainter(self) as painter:
            painter.scale(share := self.width() / document.size().width(), share)
            return document.documentLayout().draw(painter, ink)


def rich(html: str) -> QLabel:
    """Only for what app.ui.rich_text has made."""
    return _Rich(html)


def restyle(widget: QWidget, style: str) -> None:
    if widget.objectName() != style:
        widget.setObjectName(style)
        for part in (widget, *widget.findChildren(QWidget)):
            part.style().polish(part)
        widget.update()


def named[W: QWidget](widget: W, name: str) -> W:
    widget.setAccessibleName(name)
    return widget


def entry(name: str, text: str = "", is_secret: bool = False) -> QLineEdit:
    return named(
        QLineEdit(text, echoMode=QLineEdit.EchoMode.Password if is_secret else QLineEdit.EchoMode.Normal), name
    )


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a form must not change what is chosen in it.


def choice(name: str, options: Mapping[str, object], chosen: object = None) -> QComboBox:
    box = named(_Choice(), name)
    for text, value in options.items():
        box.addItem(displayable(text), value)
    box.setCurrentIndex(max(0, box.findData(chosen)))
    return box


def decoded(data: bytes) -> QImage:
    """Null if it is no JPEG or PNG. Any thread may call it."""
    return QImage.fromData(data) if data.startswith((b"\xff\xd8", b"\x89PNG")) else QImage()


def picture(data: bytes, width: int, height: int) -> QPixmap:
    """It is made for screens of twice the usual density too."""
    image = decoded(data)
    if image.isNull():
        return QPixmap()
    fitted = QPixmap.fromImage(
        image.scaled(
            2 * width, 2 * height, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
    )
    fitted.setDevicePixelRatio(2)
    return fitted


def add_actions(widget: QWidget, text: Translator, actions: Mapping[str, tuple[Callable[[], object], str]]) -> None:
    """A context menu. Each key of the wording has what it does, and its shortcut."""
    for name, (act, keys) in actions.items():
        action = QAction(text(name), widget)
        action.setObjectName(name)
        action.setShortcut(keys)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda _=False, act=act: act())
        widget.addAction(action)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


class _Roomy(QStyledItemDelegate):
    """Hangul often comes from a taller font than the one that Qt measures, and its line would be left out."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        size = super().sizeHint(option, index)
        return QSize(size.width(), round(size.height() * ROOM_FOR_HANGUL))


def plain_list(name: str) -> QListWidget:
    widget = named(QListWidget(), name)
    widget.setItemDelegate(_Roomy(widget))
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


class Button(QPushButton):
    """Its icon follows the size of the text."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, autoDefault=False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._size_icon()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._size_icon()
        super().changeEvent(event)

    def _size_icon(self) -> None:
        self.setIconSize(QSize(scaled(ICON_SIZE) + (ICON_GAP if self.text() else 0), scaled(ICON_SIZE)))


def button(text: str, on_click: Callable[[], object], style: str = "", icon_name: str = "") -> QPushButton:
    widget = styled(Button(displayable(text).replace("&", "&&")), style)
    if icon_name:
        widget.setIcon(icon(icon_name, ICON_SHADES.get(style, "text")))
    widget.clicked.connect(lambda: on_click())
    return widget


def view_head(title: str, *controls: QWidget | QLayout) -> QBoxLayout:
    """The first line of a view: its title, and its main controls at the right."""
    return row(line(title, "heading"), None, *controls)


def row(*parts: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    """None is a stretch."""
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(8)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout
