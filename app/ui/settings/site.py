"""Which site is used, and who may do what."""

from typing import get_args

from PySide6.QtWidgets import QComboBox, QFormLayout, QScrollArea, QWidget

from app.ui.session import Session
from app.ui.settings.page import Page, path_in
from app.ui.widgets import Translator, button, choice, label, named, row, styled
from knowledge.base.wording import Phrase, problem
from tools.access import Rule
from tools.sites.connector import Connection
lazy from app.connections import Connections
lazy from tools.builtin import governed_tools  # Slow to import, so only lanes use it.

EXAMPLES = {"frigate": "https://192.0.2.10:8971", "motion": "http://192.0.2.10:8080"}
LEAST_RULES_HEIGHT = 110


class SitePage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "site_hint")
        present = self.settings.site or Connection(kind="frigate", url="")
        kinds = {text("practice_short"): None, "Frigate": "frigate", "motion": "motion"}
        self.kind = self.add("system", choice("", kinds, self.settings.site and present.kind))
        self.url, self.user = self.add_entry("address", present.url), self.add_entry("user", present.user)
        self.password = self.add_entry("password", is_secret=True)
        self.certificate = self.add_path("certificate", present.certificate)
        self.pictures = self.add_path("pictures", present.pictures, is_folder=True)
        self._test = button(text("test_connection"), self._try)
        self.form.addRow(row(None, self._test, button(text("use_site"), self.save, "primary")))
        self.kind.currentIndexChanged.connect(self._show_fields)
        self._show_fields()
        self.guard()

    def _show_fields(self) -> None:
        kind = self.kind.currentData()
        self.show_rows(bool(kind), self.url, self.user, self.password, self.certificate)
        self.show_rows(kind == "motion", self.pictures)
        self.url.setPlaceholderText(EXAMPLES.get(kind, ""))
        self._test.setVisible(bool(kind))

    def _connection(self) -> Connection | None:
        kind, url, user = self.kind.currentData(), self.url.text().strip(), self.user.text().strip()
        pictures = path_in(self.pictures) if kind == "motion" else None
        return (
            Connection(kind=kind, url=url, user=user, certificate=path_in(self.certificate), pictures=pictures)
            if kind
            else None
        )

    def _try(self) -> None:
        if connection := self._connection():
            password = self.password.text()
            self.run(lambda setup: setup.test_site(connection, password))

    def has_unsaved(self) -> bool:
        connection = self._connection()
        return connection != self.session.home.settings.site or bool(connection and self.password.text())

    def save(self) -> None:
        def use(setup: Connections) -> object:
            summary = setup.use_site(connection, password)
            switch()
            clear_password()
            return summary

        connection, password = self._connection(), self.password.text()
        switch = self.session.setup_lane.on_ui(self.session.follow_site_setting)
        clear_password = self.session.setup_lane.on_ui(self.password.clear)
        self.run(use)


class RolesPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "roles_hint")
        roles = {text(f"role_{role}"): role for role in ("operator", "viewer")}
        self.role = self.add("workstation_role", choice("", roles, self.settings.access.role))
        self.new_pin, self.repeated = (self.add_entry(key, is_secret=True) for key in ("new_pin", "repeat_pin"))
        self.rules: dict[str, QComboBox] = {}
        self._area = named(QScrollArea(widgetResizable=True), text("roles"))
        self._area.setMinimumHeight(LEAST_RULES_HEIGHT)
        self.fill_with(self._area, button(text("save"), self.save, "primary"))
        session.setup_lane.run(_governed_tools, self._show_rules)
        self.guard()

    def done(self, message: object) -> None:
        super().done(message)
        self.new_pin.clear()
        self.repeated.clear()
        self.guard()

    def _show_rules(self, tools: list[str]) -> None:
        table, options = styled(QWidget(), "changes"), {self.text(f"rule_{rule}"): rule for rule in get_args(Rule)}
        form = QFormLayout(table)
        for tool in tools:
            title = self.text(Phrase(f"tool.{tool}"))
            self.rules[tool] = choice(title, options, self.settings.access.rules.get(tool))
            form.addRow(caption := label(title), self.rules[tool])
            caption.setWordWrap(False)
        self._area.setWidget(table)

    def has_unsaved(self) -> bool:
        policy = self.session.home.settings.access
        has_new_rule = any(box.currentData() != policy.rules.get(tool, "allowed") for tool, box in self.rules.items())
        return (
            has_new_rule or self.role.currentData() != policy.role or bool(self.new_pin.text() + self.repeated.text())
        )

    def save(self) -> None:
        def save(setup: Connections) -> None:
            if pin != repeated:
                raise problem("pins_differ")
            setup.set_policy(role, rules, pin or None)

        role, pin, repeated = self.role.currentData(), self.new_pin.text(), self.repeated.text()
        rules = {tool: box.currentData() for tool, box in self.rules.items()}
        self.run(save)


def _governed_tools() -> list[str]:
    return governed_tools()
