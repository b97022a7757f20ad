"""Taking the desk, the logbook, reminders and the handover, in the window."""

from datetime import timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QPushButton, QScrollArea

from app.connections import Connections
from app.ui.audit_view import AuditView
from app.ui.duty import SignInDialog
from app.ui.reminder_dialog import ReminderDialog
from tests.test_window_setup import press, settings_page
from tools.desk.reminders import Reminders
from tools.sites.practice import PracticeSite


def sign_in(operator, name):
    duty = operator.window.duty
    operator.until(duty.isVisible)
    duty.person.click()
    dialog = operator.find(SignInDialog)
    if recent := [button for button in dialog.findChildren(QPushButton) if button.text() == name]:
        recent[0].click()
    else:
        dialog.name.setText(name)
        operator.qtbot.keyClick(dialog.name, Qt.Key.Key_Return)
    operator.settle()
    operator.until(lambda: duty.person.text() == name)
    return bool(recent)


def logbook_view(operator):
    operator.choose("view_logbook")
    operator.until(lambda: operator.window.logbook.model.rows)
    return operator.window.logbook


def texts(view):
    return [row.cells[-1] for row in view.model.rows]


def set_clock_ahead(monkeypatch, minutes):
    usual = PracticeSite.now
    monkeypatch.setattr(PracticeSite, "now", lambda site: usual(site) + timedelta(minutes=minutes))


@pytest.mark.parametrize(
    ("language", "note", "leave", "accept", "close"),
    [
        ("en", "Note for next shift", "Sign off", "Accept the handover", "Close note"),
        ("ko", "인계 메모로 남기기", "근무 종료", "인수 확인", "메모 종결"),
    ],
)
def test_a_note_reaches_the_next_person_who_accepts_and_closes_it(
    absent_operator, language, note, leave, accept, close
):
    operator, written = absent_operator, "<b>hatch</b> & 사다리는 통제"
    operator.home.update(language=language)
    operator.launch()
    sign_in(operator, "Ada")
    view = logbook_view(operator)
    view.draft.setText(written)
    operator.click(note, view)
    operator.until(lambda: written in operator.reads(view) and written in texts(view) and not view.draft.text())
    operator.click(leave, operator.window.duty)
    operator.until(operator.window.duty.leave.isHidden)
    operator.launch()
    sign_in(operator, "박지원")
    assert written in operator.reads()
    operator.click(accept, operator.window.duty)
    operator.until(operator.window.duty.accept.isHidden)
    view = logbook_view(operator)
    operator.until(view.open_items.isVisible)
    operator.click(close, view.open_items)
    operator.until(view.open_items.isHidden)
    view.search.setText("사다리를")
    operator.until(lambda: [row.cells[1] for row in view.model.rows] == ["박지원", "Ada"])
    assert sign_in(operator, "Ada")


def test_the_log_shows_changes_by_name_and_is_filtered(operator):
    sign_in(operator, "Ada")
    operator.launch()
    operator.until(lambda: operator.window.duty.person.text() == "Ada")
    operator.say("resin silo sensitivity 70")
    operator.click("Confirm", operator.dialog)
    view = logbook_view(operator)
    assert {"Change", "Signed in", "Alarm"} <= {row.cells[2] for row in view.model.rows}
    view.sort.setCurrentText("Changes")
    operator.until(
        lambda: (
            [r.cells[1:] for r in view.model.rows]
            == [("Ada", "Change", "Resin Silo: sensitivity 60 → 70 · “resin silo sensitivity 70”")]
        )
    )
    view.period.setCurrentText("Last shift")
    operator.until(lambda: not view.model.rows)
    operator.choose("audit")
    table = operator.find(AuditView).table
    operator.until(table.rowCount)
    assert table.item(0, 1).text() == "Ada (operator)"


def test_an_entry_that_is_refused_stays_in_its_field(operator):
    Connections(operator.home).set_policy(None, {"write_log": "forbidden"}, None)
    view = logbook_view(operator)
    view.draft.setText("gate oiled")
    operator.click("Add entry", view)
    operator.until(view.trouble.isVisible)
    assert (view.draft.text(), operator.window.session.assistant.logbook.entries()) == ("gate oiled", [])


def test_a_reminder_goes_off_is_put_off_and_is_missed_over_a_restart(operator, monkeypatch):
    operator.click("Set a reminder", logbook_view(operator))
    dialog = operator.find(ReminderDialog)
    dialog.what.setText("ring the fitter")
    dialog.when.setText("soon")
    operator.click("OK", dialog)
    operator.until(lambda: "not a time of day" in dialog.trouble.text())
    operator.click("in 10 min", dialog)
    operator.click("OK", dialog)
    operator.until(lambda: "ring the fitter" in operator.reads(operator.window.logbook))
    bar = operator.window.reminders
    assert bar.isHidden()
    operator.window.showMinimized()
    set_clock_ahead(monkeypatch, 11)
    operator.until(lambda: bar.notice.text().startswith("Reminder for") and not operator.window.isMinimized())
    operator.click("Again in 10 min", bar)
    operator.until(bar.isHidden)
    operator.choose("quit")
    question = operator.find(QMessageBox)
    assert "ring the fitter" in question.text()
    operator.quit()
    set_clock_ahead(monkeypatch, 60)
    operator.launch()
    bar = operator.window.reminders
    operator.until(lambda: bar.isVisible() and bar.notice.text().startswith("Missed reminder"))
    operator.click("Dismiss", bar)
    operator.until(bar.isHidden)
    assert Reminders(operator.window.session.assistant.logbook).open() == []


def test_a_coming_reminder_is_cancelled(operator):
    operator.say("remind me in 30 minutes to test the radio")
    view = logbook_view(operator)
    operator.until(view.open_items.isVisible)
    operator.click("Cancel reminder", view.open_items)
    operator.until(lambda: view.open_items.isHidden() and view.model.rows[0].cells[2] == "Reminder cancelled")


def test_shift_times_are_set_or_refused(operator):
    _, page = settings_page(operator, "shifts")
    page.starts.setText("7, 25")
    assert "“25”" in press(operator, page, "Save")
    page.starts.setText("7, 16:30, 23")
    assert "16:30 – 23:00   (6.5 h)" in page.preview.text()
    press(operator, page, "Save")
    assert str(operator.window.session.assistant.lookout.look().site.shifts) == "07:00, 16:30, 23:00"


def test_save_never_covers_the_permissions(operator):
    Connections(operator.home).set_policy(None, {}, "8642")
    dialog, page = settings_page(operator, "roles")
    operator.until(lambda: page.rules)
    assert "PIN" in press(operator, page, "Save")
    dialog.resize(1, 1)
    operator.qtbot.wait(50)
    save = next(button for button in page.findChildren(QPushButton) if button.text() == "Save")
    assert not save.geometry().intersects(page.findChild(QScrollArea).geometry())
