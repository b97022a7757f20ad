"""The pages as tabs, and as the steps of a first run."""

from PySide6.QtWidgets import QDialog, QStackedWidget, QTabWidget, QWidget

from app.ui.session import Session
from app.ui.settings.general import GeneralPage, ModelPage
from app.ui.settings.imports import ImportsPage
from app.ui.settings.site import RolesPage, SitePage
from app.ui.widgets import Translator, button, column, label, named, row

SIZE = (700, 560)
PAGES = {"general": GeneralPage, "model": ModelPage, "site": SitePage, "tools": ImportsPage, "roles": RolesPage}


class SettingsDialog(QDialog):
    def __init__(self, session: Session, text: Translator, parent: QWidget) -> None:
        super().__init__(parent)
        self.pages = {name: page(session, text) for name, page in PAGES.items()}
        self.tabs = named(QTabWidget(), text("settings"))
        named(self.tabs.tabBar(), text("settings"))
        for name, page in self.pages.items():
            self.tabs.addTab(page, text(name))
        self.tabs.currentChanged.connect(self._guard)
        self.setLayout(column(self.tabs, row(None, button(text("close"), self.reject)), margin=14))
        self.resize(*SIZE)

    def _guard(self, place: int) -> None:
        if place:  # A PIN may just have been set.
            list(self.pages.values())[place].guard()


class Guide(QDialog):
    def __init__(self, session: Session, text: Translator, parent: QWidget) -> None:
        super().__init__(parent)
        self._text = text
        self.pages = {name: page(session, text) for name, page in PAGES.items()}
        self.steps, self.heading = QStackedWidget(), label(style="heading")
        for page in self.pages.values():
            self.steps.addWidget(page)
        self.back, self.next = (
            button(text("back"), lambda: self._turn(-1)),
            button("", lambda: self._turn(1), "primary"),
        )
        buttons = row(button(text("skip"), self.reject, "link"), None, self.back, self.next)
        self.setLayout(column(self.heading, label(text("guide_hint")), self.steps, buttons, margin=18))
        self.resize(*SIZE)
        self.finished.connect(lambda: session.setup_lane.run(lambda: session.home.update(guided=True)))
        self._go_to(0)

    def _turn(self, steps: int) -> None:
        place = self.steps.currentIndex()
        list(self.pages.values())[place].save_then(lambda: self._go_to(place + steps))

    def _go_to(self, place: int) -> None:
        if place == len(PAGES):
            return self.accept()
        if place:  # A PIN may just have been set.
            list(self.pages.values())[place].guard()
        self.steps.setCurrentIndex(place)
        self.heading.setText(
            self._text("guide_step", step=place + 1, count=len(PAGES), name=self._text(list(PAGES)[place]))
        )
        self.back.setEnabled(place > 0)
        return self.next.setText(self._text("finish" if place == len(PAGES) - 1 else "next"))
