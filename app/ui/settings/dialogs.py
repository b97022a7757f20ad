"""The pages as tabs, and as the steps of a first run."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QStackedWidget, QTabWidget, QWidget

from app.ui.library_panel import LibraryPanel
from app.ui.session import Session
from app.ui.settings.desk import ContactPage, DocumentsPage, NamePage, ShiftsPage
from app.ui.settings.general import GeneralPage, ModelPage
from app.ui.settings.imports import ImportsPage
from app.ui.settings.page import Page
from app.ui.settings.site import RolesPage, SitePage
from app.ui.widgets import Translator, button, column, label, named, row

SIZE, GUIDE_SIZE = (700, 560), (700, 500)
PAGES = {
    "general": GeneralPage,
    "shifts": ShiftsPage,
    "model": ModelPage,
    "site": SitePage,
    "tools": ImportsPage,
    "roles": RolesPage,
}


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
        if (page := list(self.pages.values())[place]).is_guarded:  # A PIN may just have been set.
            page.guard()


class Guide(QDialog):
    def __init__(
        self, session: Session, text: Translator, library: LibraryPanel, sign_in: Callable[[str], None], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._text = text
        name, shifts = NamePage(session, text), ShiftsPage(session, text)
        shifts.save_button.hide()  # Next does it.
        self.pages: dict[str, Page] = {
            "name": name,
            "shifts": shifts,
            "contact": ContactPage(session, text),
            "site": SitePage(session, text),
            "documents": DocumentsPage(session, text, library),
        }
        self.steps, self.step, self.heading = QStackedWidget(), label(style="small"), label(style="heading")
        for page in self.pages.values():
            self.steps.addWidget(page)
        self.back, self.next = (
            button(text("back"), lambda: self._turn(-1)),
            button("", lambda: self._turn(1), "primary"),
        )
        self.next.setDefault(True)
        buttons = row(button(text("skip"), self.reject, "link"), None, self.back, self.next)
        self.setLayout(
            column(self.step, self.heading, self.steps, label(text("guide_optional"), "small"), buttons, margin=18)
        )
        self.resize(*GUIDE_SIZE)
        self.finished.connect(lambda: session.setup_lane.run(lambda: session.home.update(guided=True)))
        # Only now, so that the handover which follows is that of the chosen site.
        self.finished.connect(lambda: sign_in(name.given) if name.given else None)
        self._go_to(0)

    def _turn(self, steps: int) -> None:
        place = self.steps.currentIndex()
        list(self.pages.values())[place].save_then(lambda: self._go_to(place + steps))

    def _go_to(self, place: int) -> None:
        text, count = self._text, len(self.pages)
        if place == count:
            return self.accept()
        name, page = list(self.pages.items())[place]
        self.steps.setCurrentWidget(page)
        page.setFocus()
        self.step.setText(text("guide_step", step=place + 1, count=count))
        self.heading.setText(text(f"guide_{name}"))
        self.back.setEnabled(place > 0)
        return self.next.setText(text("finish" if place == count - 1 else "next"))
