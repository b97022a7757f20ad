"""Raising alarms to practise on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QDialog, QMenu, QWidget

from app.ui.questions import open_dialog
from app.ui.session import Session
from app.ui.widgets import Translator, button, choice, column, label, row
from knowledge.base.wording import Joined, problem
from tools.describe import type_name
from tools.sites.alarms import gravest_first
from tools.sites.drills import practice_site_of, raise_alarm, raise_flood, sources
from tools.sites.lookout import Sight
from tools.sites.practice import PracticeSite
from tools.sites.site import Snapshot


class PracticeMenu(QMenu):
    """It is there only while the site is a practice site."""

    def __init__(self, session: Session, text: Translator, parent: QWidget) -> None:
        super().__init__(text("practice_menu"), parent)
        self._session, self._text, self._window = session, text, parent
        self._site = Snapshot(name="", cameras=[])
        self.addAction(text("practice_alarm"), self._ask_which).setObjectName("practice_alarm")
        self.addAction(text("practice_flood"), lambda: self._raise(raise_flood)).setObjectName("practice_flood")
        self.menuAction().setVisible(False)
        session.sighted.connect(self._see)

    def _see(self, sight: Sight) -> None:
        self._site = sight.site
        self.menuAction().setVisible(self._session.assistant.site.is_practice)

    def _ask_which(self) -> None:
        if not sources(self._site):
            self._session.failed.emit(problem("nothing_watching"))
            return
        dialog = PracticeDialog(self._text, self._site, self._window)
        dialog.accepted.connect(
            lambda: self._raise(
                partial(raise_alarm, camera=dialog.camera.currentData(), kind=dialog.kind.currentData())
            )
        )
        open_dialog(dialog, self._text("practice_short"))

    def _raise(self, drill: Callable[[PracticeSite], object]) -> None:
        session = self._session
        session.site_lane.run(lambda: drill(practice_site_of(session.assistant.site)), lambda _: session.look())


class PracticeDialog(QDialog):
    def __init__(self, text: Translator, site: Snapshot, parent: QWidget) -> None:
        super().__init__(parent)
        self._text, self._sources = text, sources(site)
        kinds = gravest_first(kind for _, kind in self._sources)
        self.kind = choice(text("practice_type"), {text(Joined([type_name(kind)])): kind for kind in kinds})
        self.camera = choice(text("practice_camera"), {})
        accept = button(text("practice_raise"), self.accept, "primary")
        accept.setDefault(True)
        self.setLayout(
            column(
                label(text("practice_hint"), "caution"),
                label(text("practice_type"), "hint"),
                self.kind,
                label(text("practice_camera"), "hint"),
                self.camera,
                row(None, button(text("cancel"), self.reject), accept),
                margin=18,
            )
        )
        self.kind.currentIndexChanged.connect(self._offer_cameras)
        self._offer_cameras()

    def _offer_cameras(self) -> None:
        self.camera.clear()
        for camera, kind in self._sources:
            if kind == self.kind.currentData():
                self.camera.addItem(self._text(camera.label), camera.id)
