"""The header's control for who has the desk: signing in, accepting the handover, and signing off."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from app.ui.desk_watch import DeskState, DeskWatch
from app.ui.icons import icon
from app.ui.questions import open_dialog
from app.ui.widgets import Translator, button, column, entry, label, restyle, row
from knowledge.base.visible import displayable
from knowledge.base.wording import language_of
from tools.declaration import Call
from tools.desk.logbook import LONGEST_NAME

NAME_WIDTH_IN_LETTERS = 18


class SignInDialog(QDialog):
    """No name is filled in, so that a hurried Enter cannot sign in the last person again."""

    def __init__(self, text: Translator, names: Sequence[str], sign_in: Callable[[str], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._sign_in = sign_in
        self.name = entry(text("your_name"))
        self.name.setPlaceholderText(text("your_name"))
        self.name.setMaxLength(LONGEST_NAME)
        accept = button(text("take_desk"), lambda: self._choose(self.name.text()), "primary")
        accept.setDefault(True)
        accept.setEnabled(False)
        self.name.textChanged.connect(lambda typed: accept.setEnabled(bool(typed.strip())))
        recent = QGridLayout()
        for place, name in enumerate(names):
            recent.addWidget(button(name, partial(self._choose, name), icon_name="user"), *divmod(place, 2))
        footer = row(None, button(text("cancel"), self.reject), accept)
        heading, hint = label(text("who_is_at_desk"), "heading"), label(text("name_hint"), "hint")
        self.setLayout(column(heading, hint, recent, self.name, footer, margin=18))
        self.name.setFocus()

    def _choose(self, name: str) -> None:
        self.accept()
        self._sign_in(name)


class DutyControl(QWidget):
    acted = Signal(object, str)

    def __init__(self, watch: DeskWatch, text: Translator) -> None:
        super().__init__()
        self._watch, self._text = watch, text
        self._awaiting_start = ""
        self.person = button(text("take_desk"), self.ask_name)
        self.person.setToolTip(text("who_is_at_desk"))
        self.accept = button(text("accept_handover"), partial(self._act, "accept_handover"), "desk_due")
        self.leave = button(text("leave_desk"), partial(self._act, "sign_off", "leave_desk"))
        self.setLayout(row(self.accept, self.person, self.leave))
        self.hide()
        watch.seen.connect(self._show)

    def ask_name(self) -> None:
        state = self._watch.state
        names = [name for name in state.recent_names if name != state.on_duty] if state else []
        open_dialog(SignInDialog(self._text, names, self.sign_in, self.window()), self._text("take_desk"))

    def sign_in(self, name: str) -> None:
        """During the start it waits, so that the message box is not held up."""
        self._awaiting_start = "" if self._watch.state else name
        if self._watch.state:
            words = self._text("take_desk_words", name=name)
            # The reply follows the language of the words, which a name must not change.
            is_same_language = language_of(words) == self._text.language
            self.acted.emit(Call("sign_in", {"name": name}), words if is_same_language else self._text("take_desk"))

    def _act(self, tool: str, words: str = "") -> None:
        self.acted.emit(Call(tool), self._text(words or tool))

    def _show(self, state: DeskState) -> None:
        name = state.on_duty
        shown = name if len(name) <= NAME_WIDTH_IN_LETTERS else f"{name[: NAME_WIDTH_IN_LETTERS - 1]}…"
        self.person.setText(displayable(shown).replace("&", "&&") or self._text("desk_free"))
        self.person.setAccessibleName(self._text("has_desk", name=name) if name else self._text("desk_free"))
        self.person.setIcon(icon("user", "frame_text"))
        restyle(self.person, "desk_taken" if name else "desk_free")
        self.accept.setVisible(bool(name) and not state.has_accepted)
        self.leave.setVisible(bool(name))
        self.show()
        if self._awaiting_start:
            self.sign_in(self._awaiting_start)
