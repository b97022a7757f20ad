"""Language, look and emergency contact; and the model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from app.home import ModelServer
from app.ui.session import Session
from app.ui.settings.page import Page, path_in
from app.ui.supervisor import with_pin
from app.ui.theme import TEXT_SIZES, apply_theme
from app.ui.widgets import Translator, button, choice, label, row
lazy from app.connections import Connections


def add_language(page: Page) -> QComboBox:
    """Like the contact, it is kept as soon as it changes."""

    def keep() -> None:
        update = partial(session.home.update, language=box.currentData())
        session.setup_lane.run(update, lambda _: session.language_changed.emit())

    session, languages = page.session, {page.text("as_system"): None, "English": "en", "한국어": "ko"}
    box = page.add("language", choice("", languages, page.settings.language))
    box.currentIndexChanged.connect(keep)
    return box


def add_contact(page: Page) -> QLineEdit:
    def keep(typed: str) -> None:
        page.session.setup_lane.run(partial(page.session.home.update, emergency_contact=typed.strip()))

    field = page.add_entry("emergency_contact", page.settings.emergency_contact, page.text("contact_example"))
    field.textEdited.connect(keep)
    return field


class GeneralPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "general_hint")
        themes = {text("as_system"): None, text("light"): "light", text("dark"): "dark"}
        self.language = add_language(self)
        self.theme = self.add("theme", choice("", themes, self.settings.theme))
        sizes = {text(f"size_{size}"): size for size in TEXT_SIZES}
        self.text_size = self.add("text_size", choice("", sizes, self.settings.text_size))
        self.contact = add_contact(self)
        for box in (self.theme, self.text_size):
            box.currentIndexChanged.connect(self._change_look)

    def _change_look(self) -> None:
        theme, size = self.theme.currentData(), self.text_size.currentData()
        apply_theme(theme, size)
        self.session.setup_lane.run(lambda: self.session.home.update(theme=theme, text_size=size))


def model_actions(session: Session, parent: QWidget) -> dict[str, Callable[[], object]]:
    def with_name(name: str, use: Callable[[str], None]) -> None:
        if name:
            use(name)

    def use_model(setting: str) -> None:
        if session.home.settings.server:  # It is dropped by this.
            with_pin(session, parent, lambda: session.use_model(setting))
        else:
            session.use_model(setting)

    def file(kinds: str) -> str:
        return QFileDialog.getOpenFileName(parent, filter=kinds)[0]

    return {
        "recommended_model": lambda: use_model(""),
        "import_pack": lambda: with_name(file(""), lambda name: session.take_pack(Path(name))),
        "choose_file": lambda: with_name(file("GGUF (*.gguf)"), use_model),
        "choose_folder": lambda: with_name(QFileDialog.getExistingDirectory(parent), use_model),
    }


class ModelPage(Page):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__(session, text, "model_hint")
        server = self.settings.server or ModelServer(url="")
        self.in_use = label(text(session.status[0]), "strong")
        buttons = [button(text(name), act) for name, act in model_actions(session, self).items()]
        for part in (
            row(self.in_use),
            row(*buttons[:2]),
            row(*buttons[2:]),
            row(label(text("server_heading"), "section")),
        ):
            self.form.addRow(part)
        self.url = self.add_entry("address", server.url, "http://192.0.2.20:8080")
        self.name = self.add_entry("server_model", server.model)
        self.key = self.add_entry("secret", is_secret=True)
        self.certificate = self.add_path("certificate", server.certificate)
        self.form.addRow(row(None, button(text("use_server"), self.save, "primary")))
        self._saved = self._typed()
        session.model_status.connect(self._show_model)
        self.guard()

    def done(self, message: object) -> None:
        super().done(message)
        self.key.clear()
        self._saved = self._typed()
        self.session.use_model(None, may_download=False)

    def _show_model(self, status: object, remedy: str) -> None:
        self.in_use.setText(self.text(status))

    def _typed(self) -> list[str]:
        return [field.text().strip() for field in (self.url, self.name, self.key, self.certificate)]

    def has_unsaved(self) -> bool:
        return self._typed() != self._saved and any(self._typed())

    def save(self) -> None:
        def use(setup: Connections) -> None:
            setup.use_server(server, key)

        url, key, before = self.url.text().strip(), self.key.text(), self.session.home.settings.server
        has_key = bool(key or (before and before.url == url and before.has_key))
        server = ModelServer(
            url=url, model=self.name.text().strip(), has_key=has_key, certificate=path_in(self.certificate)
        )
        self.run(use)
