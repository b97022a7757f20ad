"""Flagging a wrong reply in the window, and exporting the flags."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QRadioButton

from app.agent.reply import Reply, Step
from app.evaluation.cases import read_cases
from app.history import Typed
from app.ui.flagging import FlagButton, FlagDialog
from tools.declaration import Call


@pytest.fixture
def export(operator, tmp_path, monkeypatch):
    def export():
        path.unlink(missing_ok=True)
        operator.choose("export_flags")
        operator.until(path.exists)
        return read_cases(path)

    path = tmp_path / "flagged.jsonl"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))
    return export


def buttons(operator):
    transcript = operator.window.chat.transcript
    return [button for button in transcript.findChildren(FlagButton) if button.isVisibleTo(transcript)]


def states(operator):
    return [button.text() for button in buttons(operator)]


def ask(operator):
    operator.qtbot.keyClick(buttons(operator)[-1], Qt.Key.Key_Space)
    return operator.find(FlagDialog)


def flag(operator, wanted, remark=""):
    dialog = ask(operator)
    option = next(option for option in dialog.findChildren(QRadioButton) if wanted in option.text())
    operator.qtbot.keyClick(option, Qt.Key.Key_Space)
    dialog.remark.setText(remark)
    operator.qtbot.keyClick(dialog.remark, Qt.Key.Key_Return)
    operator.until(lambda: states(operator)[-1] == "Flagged")


def test_a_flag_is_set_by_keyboard_outlasts_a_restart_and_is_taken_back(operator):
    operator.say("system status")
    operator.say("system status")
    assert buttons(operator)[-1].focusPolicy() & Qt.FocusPolicy.TabFocus
    dialog = ask(operator)
    operator.qtbot.keyClick(dialog.remark, Qt.Key.Key_Return)
    assert dialog.isVisible(), "nothing is chosen yet"
    operator.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert operator.window.session.history.flagged() == []
    flag(operator, "documents", "<b>see the binder</b>")
    operator.launch()
    operator.until(lambda: states(operator) == ["Flag", "Flagged"])
    dialog = ask(operator)
    chosen = [option.text() for option in dialog.findChildren(QRadioButton) if option.isChecked()]
    assert (chosen, dialog.remark.text()) == (["An answer from the documents"], "<b>see the binder</b>")
    operator.click("Remove flag", dialog)
    operator.until(lambda: states(operator) == ["Flag", "Flag"])
    assert operator.window.session.history.flagged() == []


def test_the_export_has_the_lead_up_and_what_was_proposed(operator, export):
    turns = ["dock 2 interval 44 seconds", "dock 2 interval 45 seconds", "resin silo sensitivity to 70"]
    for text, answer in zip(turns, ("Confirm", "Cancel", "Confirm"), strict=True):
        operator.say(text)
        operator.click(answer, operator.dialog)
    flag(operator, "A change", "7이라고 했음")
    operator.say("system status")
    [case] = export()
    assert (case.turns, case.confirmed, case.lang) == (turns, [1], "en")
    assert (case.expect, case.changes, case.remark) == ("change", [], "7이라고 했음")
    assert [(change.target, change.after) for change in case.instead.changes] == [("cam-07", 70)]
    assert [call.tool for call in case.instead.calls] == ["set_sensitivity"]


def test_deleting_a_conversation_deletes_its_flags(operator, export):
    operator.say("system status")
    flag(operator, "Nothing")
    assert len(export()) == 1
    operator.window.session.history.delete(operator.window.chat.conversation)
    operator.choose("export_flags")
    operator.until(lambda: "No reply is flagged" in operator.reads())


def test_only_the_reply_to_a_typed_line_that_was_kept_has_a_flag(operator):
    operator.say("system status")
    operator.say("x" * 1001)
    operator.window.chat.act(Call("get_system_status"), "Show the status")
    operator.settle()
    operator.window.chat.tell("working")
    assert states(operator) == ["Flag"]
    operator.launch()
    operator.until(lambda: "Show the status" in operator.reads())
    assert states(operator) == ["Flag"]


def test_a_notice_between_a_line_and_its_reply_does_not_take_the_flag(operator):
    line = Typed("system status", None)
    line.id = 1
    answer = Reply.saying("All is well.", "en", trace=[Step(name="read", milliseconds=1)])
    operator.window.chat.transcript.show_messages([line, Reply.saying("Saved.", "en"), answer])
    assert [operator.reads(button.parentWidget().parentWidget()).strip() for button in buttons(operator)] == [
        "All is well."
    ]
