"""The bars across the top: which site this is and whether it answers, and which model is in use."""

from PySide6.QtWidgets import QFrame, QProgressBar

from app.ui.session import Session
from app.ui.widgets import Translator, button, column, label, named, restyle, row
from tools.sites.lookout import Sight


class Banner(QFrame):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._session, self._text = session, text
        self.site, self.model = label(style="practice"), label(style="hint")
        self.progress = named(QProgressBar(textVisible=False), text("download"))
        self.progress.setFixedWidth(200)
        self.retry = button(text("retry"), session.start, "choice")
        self.download = button(text("download"), lambda: session.use_model(None), "choice")
        status = row(self.model, self.progress, self.retry, self.download)
        status.setStretch(0, 1)
        status.setContentsMargins(12, 0, 12, 6)
        self.setLayout(column(self.site, status))
        session.sighted.connect(self._show_site)
        session.site_changed.connect(self._show_connecting)
        session.model_status.connect(self._show_model)
        session.download_progress.connect(self._show_progress)
        self._show_connecting()

    def _show_connecting(self) -> None:
        is_practice = self._session.is_practice
        self.site.setText(self._text("practice_short" if is_practice else "connecting"))
        restyle(self.site, "practice" if is_practice else "away")

    def _show_site(self, sight: Sight) -> None:
        state = "away" if sight.trouble else "practice" if self._session.assistant.site.is_practice else "connected"
        reaches_out = state == "practice" and self._session.home.settings.imports
        self.site.setText(self._text("practice_with_imports" if reaches_out else state, name=sight.site.name))
        restyle(self.site, state)

    def _show_model(self, status: object, remedy: str) -> None:
        self.model.setText(self._text(status))
        self.retry.setVisible(remedy == "retry")
        self.download.setVisible(remedy == "download")
        self.progress.hide()

    def _show_progress(self, percent: int) -> None:
        self.progress.setValue(percent)
        self.progress.show()
