"""Light and dark, and the size of the text."""

import re
from dataclasses import dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from knowledge.base.bundled import RESOURCES, bundled_table

ROLES = {
    "paper": ("Window", "Base", "Button"),
    "panel": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "HighlightedText"),
    "dim": ("PlaceholderText",),
    "chosen": ("Highlight",),
    "link": ("Link",),
}
TEXT_SIZES = {"normal": 1.0, "large": 1.15, "largest": 1.3}
STYLES = RESOURCES / "styles"
TROUBLE = QColor("#e0483e")
"""Legible on either."""


@dataclass
class _Look:
    theme: str = "light"
    scale: float = 1.0


_look = _Look()


def colour(name: str, theme: str | None = None) -> QColor:
    """One of resources/themes.toml. Ask at each painting, since the theme can change."""
    return QColor(bundled_table("themes")[theme or _look.theme][name])


def scaled(pixels: float) -> int:
    """A length that grows with the text."""
    return round(pixels * _look.scale)


def apply_theme(name: str | None, text_size: str = "normal") -> None:
    """None follows the system."""
    is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _look.theme, _look.scale = name or ("dark" if is_dark else "light"), TEXT_SIZES[text_size]
    palette = QPalette(colour("panel"))
    for shade, roles in ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(shade))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    application.setStyleSheet(_style_sheet())


def lacks_hangul() -> bool:
    return not QFontDatabase.families(QFontDatabase.WritingSystem.Korean)


def add_font(application: QGuiApplication, font: bytes) -> None:
    """For the letters that the usual one lacks."""
    families = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(font))
    usual = application.font()
    usual.setFamilies([usual.family(), *families])
    application.setFont(usual)


def _style_sheet() -> str:
    sheets = (path.read_text(encoding="utf-8") for path in [RESOURCES / "window.qss", *sorted(STYLES.glob("*.qss"))])
    sheet = Template("\n".join(sheets)).substitute(bundled_table("themes")[_look.theme], pictures=STYLES.as_posix())
    return re.sub(r"font-size: *(\d+)px", lambda size: f"font-size: {scaled(int(size[1]))}px", sheet)
