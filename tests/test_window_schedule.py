"""The list of what is running and coming, on the real widgets."""

from datetime import datetime, timedelta

import pytest
from PySide6.QtWidgets import QMessageBox

from app.agent.outcomes import outcome_reply
from app.ui.schedule_view import WHEN
from tests.at_the_window import LEFT
from tools.declaration import Call
from tools.promises.reports import Report


def change(operator, tool, words="a button", **arguments):
    operator.window.chat.act(Call(tool, arguments), words)
    confirm(operator)


def confirm(operator):
    operator.until(lambda: operator.dialog)
    operator.qtbot.mouseClick(operator.dialog.confirm, LEFT)
    operator.settle()


def outage(operator, minutes_ahead):
    start = datetime.now().astimezone() + timedelta(minutes=minutes_ahead)
    change(operator, "set_monitoring", cameras=["cam-04"], on=False, for_minutes=30, starts_at=start.isoformat())


def rows(operator):
    model = operator.window.schedule.table.model()
    return [" | ".join(model.index(row, n).data() for n in range(WHEN + 1)) for row in range(model.rowCount())]


@pytest.mark.parametrize(
    ("language", "extended", "cancel"), [("en", "instead of", "Cancel it"), ("ko", "(원래", "예약 취소")]
)
def test_the_list_counts_down_and_its_buttons_extend_end_and_cancel(absent_operator, language, extended, cancel):
    (operator := absent_operator).home.update(language=language)
    operator.launch()
    change(operator, "mute_cameras", cameras=["cam-04"], minutes=20)
    outage(operator, 120)
    operator.choose("view_schedules")
    view = operator.window.schedule
    operator.until(lambda: len(rows(operator)) == 2)
    first = rows(operator)[0]
    operator.until(lambda: rows(operator)[0] != first)

    operator.choose("extend_30")
    operator.until(lambda: operator.dialog)
    assert extended in operator.reads(operator.dialog)
    confirm(operator)
    assert operator.value(field="muted_minutes") in (49, 50)

    view.table.selectRow(1)
    assert view.end_button.text() == cancel
    operator.qtbot.mouseClick(view.end_button, LEFT)
    confirm(operator)
    operator.until(lambda: len(rows(operator)) == 1)
    assert not view.end_button.isEnabled()

    view.table.selectRow(0)
    operator.qtbot.mouseClick(view.end_button, LEFT)
    confirm(operator)
    operator.until(lambda: not rows(operator))
    assert operator.value(field="muted_minutes") == 0


def test_an_outage_is_warned_of_in_a_bar_from_which_it_can_be_cancelled(operator):
    outage(operator, 4)
    bar = operator.window.starting
    operator.until(bar.isVisible)
    assert "weakens detection. Loading Dock 2: monitoring off from" in bar.notice.text()
    operator.click("Cancel it", bar)
    confirm(operator)
    operator.until(bar.isHidden)
    assert operator.window.session.promises.coming() == []


def test_the_warning_in_the_chat_has_the_button_that_it_speaks_of(operator):
    outage(operator, 120)
    session = operator.window.session
    record = next(session.assistant.audit.finished(session.assistant.site.id))
    session.announced.emit(outcome_reply(Report(record=record, occasion="soon"), "en"))
    operator.click("Cancel it", operator.window.chat.transcript)
    confirm(operator)
    assert session.promises.coming() == []


def test_an_extension_that_is_confirmed_too_late_is_shown_as_not_done(operator):
    change(operator, "set_monitoring", cameras=["cam-04"], on=False, for_minutes=30)
    operator.window.chat.act(Call("extend_change", {"minutes": 10}), "longer")
    operator.until(lambda: operator.dialog)
    operator.window.session.promises.keep(early=True)
    confirm(operator)
    last = operator.window.chat.transcript.messages[-1].text
    assert last.startswith("NOT done")
    assert last.endswith("Loading Dock 2: monitoring on")


def test_the_list_says_who_asked_and_ending_a_mute_names_its_type(operator):
    operator.window.session.assistant.logbook.sign_in("Dana")
    change(operator, "mute_cameras", "unloading", cameras=["cam-04"], minutes=20, types=["forklift"])
    operator.choose("view_schedules")
    operator.until(lambda: "Dana: “unloading”" in "".join(rows(operator)))
    operator.click("End now", operator.window.schedule)
    assert "forklift alarms unmuted" in operator.reads(operator.dialog)


def test_a_message_is_stamped_when_it_comes_and_not_when_the_site_was_last_read(operator):
    before = datetime.now().astimezone()
    operator.window.chat.tell("working")
    assert operator.window.chat.transcript.messages[-1].at >= before


def test_closing_the_window_keeps_a_schedule_going_and_quitting_says_what_it_costs(operator):
    outage(operator, 120)
    window = operator.window
    window.close()
    operator.until(window.isMinimized)
    assert not window.leaving.has_left
    window.come_forward()
    operator.choose("quit")
    box = operator.find(QMessageBox)
    assert "start only while Shiftmate runs" in box.text()
    next(button for button in box.buttons() if button.text() == "Quit anyway").click()
    operator.until(lambda: window.leaving.has_left)
    assert len(window.session.promises.coming()) == 1
