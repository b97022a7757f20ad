"""A bar across the window with a notice and one button, which looks for itself whether it has something to say."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QPushButton

from app.ui.widgets import label, row


class NoticeBar(QFrame):
    appeared = Signal(str)

    def __init__(self, style: str, action: QPushButton, margin: int, look_every_ms: int) -> None:
        super().__init__()
        self.setObjectName(style)
        self.notice = label(style=f"{style}_text")
        layout = row(self.notice, action, margin=margin)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        self.timer = QTimer(self, interval=look_every_ms)
        self.timer.timeout.connect(self._look)
        self.timer.start()

    def _look(self) -> None:
        raise NotImplementedError
