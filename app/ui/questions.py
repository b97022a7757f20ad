"""Small dialogs that block nothing else, and show their text as text."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QMessageBox, QPlainTextEdit, QWidget

from app.ui.widgets import Translator, button, column, label, named, row
from knowledge.base.visible import displayable
from knowledge.base.wording import Phrase, UserError, lines

WIDTH, READING_SIZE = 420, (720, 520)
LONGEST_REASON = 200  # characters


def ask_choice(parent: QWidget, question: str, choices: Mapping[str, Callable[[], object]], way_out: str) -> None:
    """Enter and Esc both take the way out."""
    box = QMessageBox(
        QMessageBox.Icon.Question, "Shiftmate", question, parent=parent, textFormat=Qt.TextFormat.PlainText
    )
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, act in choices.items():
        box.addButton(displayable(text).replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole).clicked.connect(
            lambda _=False, act=act: act()
        )
    box.setDefaultButton(box.addButton(way_out, QMessageBox.ButtonRole.RejectRole))
    box.open()


def ask_text(
    parent: QWidget,
    text: Translator,
    prompt: str,
    then: Callable[[str], object],
    echo: QLineEdit.EchoMode = QLineEdit.EchoMode.Normal,
    suggestions: Sequence[str] = (),
    present: str = "",
) -> None:
    dialog, entry = QDialog(parent), QLineEdit(present, echoMode=echo)
    field: QWidget = entry
    if suggestions:
        field = box = QComboBox(editable=True)
        box.setLineEdit(entry)
        box.addItems(list(dict.fromkeys(suggestions)))
    entry.selectAll()
    field.setAccessibleName(prompt)
    accept = button(text("ok"), dialog.accept, "primary")
    accept.setDefault(True)
    dialog.setLayout(column(label(prompt), field, row(None, button(text("cancel"), dialog.reject), accept), margin=18))
    dialog.accepted.connect(lambda: then(entry.text()))
    open_dialog(dialog, "Shiftmate")


def ask_reason(parent: QWidget, text: Translator, words: str, then: Callable[[str], object]) -> None:
    """Goes on with the words of a button, behind the operator's reason for it, if they give one."""

    def answered(reason: str) -> None:
        reason = " ".join(reason.split())[:LONGEST_REASON]
        then(f"{reason} ({words})" if reason else words)

    ask_text(parent, text, text("why_prompt", words=words), answered)


def ask_password(
    parent: QWidget, text: Translator, title: str, then: Callable[[str], object], trouble: UserError | None = None
) -> None:
    prompt = text(lines(trouble, Phrase("window.password_prompt", file=title)))
    ask_text(parent, text, prompt, then, echo=QLineEdit.EchoMode.Password)


def show_text(parent: QWidget, text: Translator, title: str, summary: str, body: str) -> None:
    dialog, shown = (
        QDialog(parent),
        named(QPlainTextEdit(displayable(body), readOnly=True, tabChangesFocus=True), title),
    )
    dialog.setLayout(column(label(summary), shown, row(None, button(text("close"), dialog.reject)), margin=18))
    dialog.resize(*READING_SIZE)
    open_dialog(dialog, title)


def open_dialog(dialog: QDialog, title: str) -> None:
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(WIDTH)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
