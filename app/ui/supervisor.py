"""Asking for the supervisor's PIN before an action of a menu or a button."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from app.ui.questions import ask_text
from app.ui.session import Session
from app.ui.widgets import Translator
from knowledge.base.wording import Phrase, UserError, lines


def with_pin(session: Session, parent: QWidget, then: Callable[[], object]) -> None:
    """At once where no PIN is set. Otherwise it is asked for until it is right or the dialog is cancelled."""
    text = Translator(session.home.settings.language)

    def ask(trouble: UserError | None = None) -> None:
        ask_text(parent, text, text(lines(trouble, Phrase("window.pin"))), check, echo=QLineEdit.EchoMode.Password)

    def check(pin: str) -> None:
        session.setup_lane.run(lambda: session.access.check_pin(pin), lambda _: then(), ask)

    if session.home.settings.access.pin_hash:
        ask()
    else:
        then()
