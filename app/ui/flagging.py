"""Flagging a wrong reply: the button under it, and the question of what should have happened."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QButtonGroup, QDialog, QRadioButton, QWidget

from app.history import Flag, Typed, Wanted
from app.ui.icons import icon
from app.ui.questions import open_dialog
from app.ui.session import Session
from app.ui.widgets import Button, ElidedLabel, Translator, button, column, entry, label, restyle, row

WANTED: tuple[Wanted, ...] = get_args(Wanted)
LONGEST_REMARK = 300  # characters


class FlagDialog(QDialog):
    decided = Signal(object)
    """The flag, or None to take it back."""

    def __init__(self, parent: QWidget, line: Typed, text: Translator) -> None:
        super().__init__(parent)
        self.remark = entry(text("flag_remark"), line.flag.remark if line.flag else "")
        self.remark.setMaxLength(LONGEST_REMARK)
        save = button(text("save"), self._save, "primary")
        save.setDefault(True)
        save.setEnabled(False)
        self._wanted = QButtonGroup(self)
        self._wanted.buttonToggled.connect(lambda: save.setEnabled(True))
        options = [QRadioButton(text(f"wanted_{wanted}")) for wanted in WANTED]
        for number, option in enumerate(options):
            self._wanted.addButton(option, number)
        take_back = [button(text("unflag"), partial(self._decide, None))] if line.flag else []
        self.setLayout(
            column(
                label(text("flag_question"), "heading"),
                ElidedLabel(f"“{' '.join(line.split())}”", "hint"),
                *options,
                label(text("flag_remark")),
                self.remark,
                label(text("flag_hint"), "hint"),
                row(*take_back, None, button(text("cancel"), self.reject), save),
                margin=18,
            )
        )
        first = options[WANTED.index(line.flag.wanted) if line.flag else 0]
        first.setChecked(bool(line.flag))
        first.setFocus()

    def _save(self) -> None:
        self._decide(Flag(WANTED[self._wanted.checkedId()], self.remark.text().strip()))

    def _decide(self, flag: Flag | None) -> None:
        self.decided.emit(flag)
        self.accept()


class Flagging(QObject):
    """It outlasts the buttons, which come and go with their cards."""

    changed = Signal()

    def __init__(self, pane: QWidget, session: Session, text: Translator) -> None:
        super().__init__(pane)
        self._pane, self._session, self.text = pane, session, text

    def ask(self, line: Typed) -> None:
        dialog = FlagDialog(self._pane, line, self.text)
        dialog.decided.connect(partial(self._keep, line))
        open_dialog(dialog, self.text("flag_title"))

    def _keep(self, line: Typed, flag: Flag | None) -> None:
        self._session.records_lane.run(
            partial(self._session.history.set_flag, line, flag), partial(self._show, line, flag)
        )

    def _show(self, line: Typed, flag: Flag | None, _: None) -> None:
        line.flag = flag
        self.changed.emit()


class FlagButton(Button):
    def __init__(self, flagging: Flagging, line: Typed) -> None:
        super().__init__(flagging.text("flag"))
        self._line, self._text = line, flagging.text
        self.setToolTip(self._text("flag_title"))
        self.clicked.connect(lambda: flagging.ask(line))
        flagging.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        is_flagged = bool(self._line.flag)
        self.setText(self._text("flagged" if is_flagged else "flag"))
        self.setIcon(icon("flag", "bad_text" if is_flagged else "dim"))
        restyle(self, "flagged" if is_flagged else "quiet")
