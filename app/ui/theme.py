"""Light and dark."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from knowledge.base.bundled import RESOURCES, bundled_table

ROLES = {
    "paper": ("Window", "Base", "Button"),
    "panel": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "HighlightedText"),
    "dim": ("PlaceholderText",),
    "chosen": ("Highlight",),
}
TROUBLE = QColor("#e0483e")
"""Legible on either."""


def apply_theme(name: str | None) -> None:
    """None follows the system."""
    is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colours = bundled_table("themes")[name or ("dark" if is_dark else "light")]
    palette = QPalette(QColor(colours["panel"]))
    for colour, roles in ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[colour]))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    application.setStyleSheet(Template((RESOURCES / "window.qss").read_text(encoding="utf-8")).substitute(colours))
