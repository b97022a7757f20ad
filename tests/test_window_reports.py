"""The Reports view, on the real widgets."""

import openpyxl
import pymupdf
import pytest
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QFileDialog, QLabel

from app.ui.charts import ChartView
from tests.support import site_file
from tools.declaration import Call


@pytest.fixture
def view(absent_operator, tmp_path):
    """With the site's clock at noon."""
    absent_operator.launch(site_file=site_file(tmp_path / "site.json"))
    return absent_operator.window.reports


@pytest.fixture
def operator(absent_operator, view):
    return absent_operator


def shows(operator, words):
    view = operator.window.reports
    operator.until(lambda: view.isVisible() and view.page.is_complete and words in operator.reads(view))


def pick(box, text):
    box.setCurrentIndex(place := box.findText(text, Qt.MatchFlag.MatchContains))
    box.activated.emit(place)


def save_to(path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))


def test_an_incident_opens_takes_an_account_and_is_saved(operator, view, tmp_path, monkeypatch):
    for call in (Call("sign_in", {"name": "Mina"}), Call("get_incident_report", {"alarms": ["A-506"]})):
        operator.window.chat.act(call, "pressed")
        operator.settle()
    shows(operator, "None has been written yet.")
    assert view.page.report.title == "Incident report: A-506" and not view.keep_button.isEnabled()
    operator.qtbot.keyClicks(view.account, "<b>I called</b> the yard")

    operator.until(view.incident.recent.count)
    pick(view.incident.recent, "A-507")
    shows(operator, "Incident report: A-507")
    assert view.account.toPlainText() == ""
    operator.qtbot.keyClicks(view.incident.number, "506\r")
    shows(operator, "Incident report: A-506")
    operator.click("Keep in the logbook", view)
    shows(operator, "Mina · 2027-01-01 12:00\n<b>I called</b> the yard")
    assert view.account.toPlainText() == ""

    save_to(tmp_path / "report", monkeypatch)
    operator.click("Save as PDF", view)
    shows(operator, "Saved as")
    with pymupdf.open(tmp_path / "report.pdf") as pdf:
        assert "<b>I called</b> the yard" in " ".join(word for page in pdf for word in page.get_text().split())
        assert pdf[0].get_images()


def test_an_account_that_cannot_be_kept_is_not_lost(operator, view):
    operator.choose("view_reports")
    view.tabs.setCurrentIndex(1)
    shows(operator, "Incident report: A-507")
    view.account.setPlainText("x" * 10_001)
    operator.click("Keep in the logbook", view)
    shows(operator, "characters at most")
    assert len(view.account.toPlainText()) == 10_001 and view.keep_button.isEnabled()


def test_a_period_is_picked_and_saved_for_excel_without_touching_the_conversation(
    operator, view, tmp_path, monkeypatch
):
    operator.choose("view_reports")
    shows(operator, "Shift handover")
    view.tabs.setCurrentIndex(2)
    shows(operator, "2026-12-25 12:00 to 2027-01-01 12:00")
    assert len(view.page.findChildren(ChartView)) == 3
    tables = [part for part in view.page.findChildren(QLabel) if part.textFormat() == Qt.TextFormat.RichText]
    operator.until(lambda: tables and all(part.height() >= part.heightForWidth(part.width()) for part in tables))
    pick(view.period.period, "Last shift")
    shows(operator, "2026-12-31 22:00 to 2027-01-01 06:00")
    view.period.since.setDate(QDate(2027, 1, 9))
    shows(operator, "must start before it ends")
    assert view.period.period.currentText() == "Other period" and not view.save_buttons[".pdf"].isEnabled()
    pick(view.period.period, "Today")
    pick(view.period.cameras, "Extruder Hall")
    shows(operator, "2027-01-01 00:00 to 2027-01-01 12:00 · Extruder Hall")

    save_to(tmp_path / "today.xlsx", monkeypatch)
    operator.click("Save for Excel", view)
    shows(operator, "Saved as")
    assert list(openpyxl.load_workbook(tmp_path / "today.xlsx")["By camera"].values)[1][:2] == ("Extruder Hall", 1)
    assert operator.window.chat.transcript.messages == []


def test_a_review_from_the_chat_sets_the_controls_to_what_was_asked(operator, view):
    arguments = {"cameras": ["cam-03", "cam-06"], "since": "2026-12-31T01:00+00:00"}
    operator.window.chat.act(Call("get_review", arguments), "pressed")
    shows(operator, "2026-12-31 10:00 to 2027-01-01 12:00 · Loading Dock 1 · Extruder Hall")
    assert (view.period.since.text(), view.period.cameras.currentText()) == (
        "2026-12-31 10:00",
        "Loading Dock 1, Extruder Hall",
    )
    pick(view.period.types, "smoke")
    shows(operator, "2026-12-31 10:00 to 2027-01-01 12:00 · Loading Dock 1 · Extruder Hall · smoke")
