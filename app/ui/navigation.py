"""The views of the window, and the rail that chooses among them."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QStackedWidget, QToolButton, QWidget

from app.ui.icons import icon
from app.ui.theme import scaled
from app.ui.widgets import Translator, column, named

VIEWS = {
    "chat": "message-square",
    "wall": "cctv",
    "schedules": "calendar-clock",
    "logbook": "notebook-pen",
    "reports": "chart-column",
    "procedures": "list-checks",
    "documents": "library",
}
"""In their order, with their icons."""
ICON_SIZE = 22


class Navigation(QFrame):
    chosen = Signal(str)

    def __init__(self, text: Translator) -> None:
        super().__init__()
        self.setObjectName("navigation")
        self.current = "chat"
        self.stack = QStackedWidget()
        """Every view but the chat, which is always there."""
        self._pages: dict[str, QWidget] = {}
        self.buttons = {name: self._button(name, text(f"view_{name}")) for name in VIEWS}
        layout = column(*self.buttons.values(), None)
        layout.setSpacing(0)
        self.setLayout(layout)
        for name, choice in self.buttons.items():
            choice.setVisible(name == "chat")

    @property
    def names(self) -> list[str]:
        return [name for name in VIEWS if name == "chat" or name in self._pages]

    def add(self, name: str, view: QWidget) -> None:
        """A view that is left too little room scrolls, rather than push the alarms off the screen."""
        self._pages[name] = page = named(QScrollArea(widgetResizable=True), self.buttons[name].text())
        page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        page.setWidget(view)
        self.stack.addWidget(page)
        self.buttons[name].show()

    def go_to(self, name: str) -> None:
        self.current = name
        self.buttons[name].setChecked(True)
        if name != "chat":
            self.stack.setCurrentWidget(self._pages[name])
        self.stack.setVisible(name != "chat")
        self.chosen.emit(name)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            for choice in self.findChildren(QToolButton):
                choice.setIconSize(QSize(scaled(ICON_SIZE), scaled(ICON_SIZE)))
        super().changeEvent(event)

    def _button(self, name: str, title: str) -> QToolButton:
        choice = QToolButton(self)
        choice.setCheckable(True)
        choice.setAutoExclusive(True)
        choice.setText(title)
        choice.setIcon(icon(VIEWS[name], "frame_text"))
        choice.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        choice.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        choice.setMinimumWidth(72)
        choice.setCursor(Qt.CursorShape.PointingHandCursor)
        choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        choice.setToolTip(f"Ctrl+{list(VIEWS).index(name) + 1}")
        choice.clicked.connect(lambda: self.go_to(name))
        return choice
