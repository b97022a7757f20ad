"""The line at the foot of the window: which model is in use, and how its download goes."""

from PySide6.QtWidgets import QFrame, QProgressBar

from app.ui.session import Session
from app.ui.widgets import Translator, button, label, named, row


class ModelBar(QFrame):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("model_bar")
        self._text = text
        self.model = label(style="small")
        self.progress = named(QProgressBar(textVisible=False), text("download"))
        self.progress.setFixedWidth(200)
        self.retry = button(text("retry"), session.start, "choice")
        self.download = button(text("download"), lambda: session.use_model(None), "choice")
        layout = row(self.model, self.progress, self.retry, self.download)
        layout.setStretch(0, 1)
        layout.setContentsMargins(12, 3, 12, 3)
        self.setLayout(layout)
        session.model_status.connect(self._show_model)
        session.download_progress.connect(self._show_progress)

    def _show_model(self, status: object, remedy: str) -> None:
        self.model.setText(self._text(status))
        self.retry.setVisible(remedy == "retry")
        self.download.setVisible(remedy == "download")
        self.progress.hide()

    def _show_progress(self, percent: int) -> None:
        self.progress.setValue(percent)
        self.progress.show()
