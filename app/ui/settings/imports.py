"""Importing the tools of other systems, and reviewing them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidgetItem

from app.ui.questions import ask_choice, open_dialog
from app.ui.session import Session
from app.ui.settings.page import Page, path_in
from app.ui.widgets import Translator, button, choice, column, label, plain_list, row
from knowledge.base.wording import Joined, Phrase
lazy from app.connections import Connections, import_summary, source_of
lazy from tools.imported.toolbox import System

DATA = Qt.ItemDataRole.UserRole
LIST_HEIGHT, REVIEW_SIZE = 70, (760, 520)
EXAMPLES = {"openapi": "http://192.0.2.30:9093", "mcp": "http://192.0.2.30:8000/mcp", "plugin": ""}


class ImportsPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "tools_hint")
        self.imports = plain_list(text("tools"))
        self.imports.setFixedHeight(LIST_HEIGHT)
        self.form.addRow(
            row(
                self.imports,
                column(
                    button(text("review"), self._review, "choice"),
                    button(text("remove_import"), self._remove, "choice"),
                ),
            )
        )
        self.kind = self.add("system", choice("", {"OpenAPI": "openapi", "MCP": "mcp", text("plugin"): "plugin"}))
        self.name, self.spec = self.add_entry("import_name"), self.add_path("spec")
        self.address = self.add_entry("import_address")
        self.user, self.secret = self.add_entry("user"), self.add_entry("secret", is_secret=True)
        self.secret_in, self.envelope = self.add_entry("secret_in"), self.add_entry("envelope")
        self.certificate = self.add_path("certificate")
        self.more = button(text("more_options"), self._show_fields, "link")
        self.more.setCheckable(True)
        self.form.addRow(row(self.more, None, button(text("import"), self.save, "primary")))
        self.kind.currentIndexChanged.connect(self._show_fields)
        self._show_fields()
        self._list()
        self.guard()

    def done(self, message: object) -> None:
        super().done(message)
        self.secret.clear()
        self._list()
        if self.session.is_started:
            self.session.assistant.prepare_imports()

    def _show_fields(self) -> None:
        self.show_rows(self.kind.currentData() == "openapi", self.spec)
        self.show_rows(self.more.isChecked(), self.user, self.secret_in, self.envelope, self.certificate)
        self.address.setPlaceholderText(EXAMPLES[self.kind.currentData()])

    def _list(self) -> None:
        self.imports.clear()
        for name, source in self.session.home.settings.imports.items():
            item = QListWidgetItem(self.text(Joined([name, source.address, source.review], " · ")), self.imports)
            item.setData(DATA, name)
            self.imports.setCurrentItem(item)

    def has_unsaved(self) -> bool:
        return any(field.text().strip() for field in (self.name, self.spec, self.address))

    def _clear(self) -> None:
        for field in (self.name, self.spec, self.address):
            field.clear()

    def save(self) -> None:
        def add(setup: Connections) -> Phrase:
            source = source_of(kind, address, secret_in, has_secret=bool(secret), **details)
            summary = import_summary(setup.add_import(name, source, spec, secret))
            clear()
            return summary

        kind, secret, spec = self.kind.currentData(), self.secret.text(), path_in(self.spec)
        name, address, secret_in = (field.text().strip() for field in (self.name, self.address, self.secret_in))
        details = {
            "user": self.user.text().strip(),
            "envelope": self.envelope.text().strip(),
            "certificate": path_in(self.certificate),
        }
        clear = self.session.setup_lane.on_ui(self._clear)
        self.run(add)

    def _remove(self) -> None:
        if item := self.imports.currentItem():
            name = item.data(DATA)
            choices = {self.text("remove_import"): lambda: self.run(lambda setup: setup.remove_import(name))}
            ask_choice(self, self.text("remove_import_question", name=name), choices, self.text("cancel"))

    def _review(self) -> None:
        def load() -> System:
            return Connections(self.session.home).imported(name)

        if item := self.imports.currentItem():
            name = item.data(DATA)
            self.session.setup_lane.run(load, self._offer_review, self.refuse)

    def _offer_review(self, system: System) -> None:
        def approve() -> None:
            names = [item.data(DATA) for item in items if item.checkState() == Qt.CheckState.Checked]
            self.run(lambda setup: setup.review(system.name, names))

        dialog, claims, trusted = QDialog(self), plain_list(self.text("review")), system.source.read_only
        items = []
        for operation in (operation for operation in system.operations if operation.claims_read_only):
            items.append(item := QListWidgetItem(self.text(Joined([operation.label, operation.title], " — ")), claims))
            item.setData(DATA, operation.name)
            item.setCheckState(
                Qt.CheckState.Checked if trusted is None or operation.name in trusted else Qt.CheckState.Unchecked
            )
        buttons = row(
            None, button(self.text("cancel"), dialog.reject), button(self.text("approve"), dialog.accept, "primary")
        )
        dialog.setLayout(column(label(self.text("review_hint")), claims, buttons, margin=18))
        dialog.resize(*REVIEW_SIZE)
        dialog.accepted.connect(approve)
        open_dialog(dialog, system.name)
