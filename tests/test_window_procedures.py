"""The checklist, and the view of procedures, on the real widgets."""

import pytest
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit

from app.connections import Connections
from app.ui.checklist_view import ChecklistView
from app.ui.procedure_picker import ProcedurePicker
from app.ui.widgets import Translator
from tests.at_the_window import LEFT
from tests.procedure_documents import RULES, shelve
from tests.support import site_file
from tools.desk.kept_procedures import Use


@pytest.fixture
def operator(absent_operator, tmp_path):
    absent_operator.launch(site_file=site_file(tmp_path / "site.json"))
    shelve(absent_operator.window.session, tmp_path, text=RULES.replace("the siren", "the `<b>siren</b>`"))
    return absent_operator


def checklist_of(operator, alarm):
    session = operator.window.session
    view = ChecklistView(session, Translator("en"), session.assistant.site.snapshot().alarms.by_id[alarm])
    view.setParent(operator.window)
    view.setGeometry(100, 100, 320, 600)
    view.show()
    operator.until(lambda: view.checklist and operator.reads(view))
    return view


def test_steps_are_ticked_by_name_and_none_moves(operator, qtbot):
    operator.window.session.assistant.logbook.sign_in("Ada")
    view = checklist_of(operator, "A-507")
    shown = operator.reads(view)
    assert all(words in shown for words in ("<b>siren</b>", "roller doors", "6012", "1 h 23 min left", "0 of 4"))
    qtbot.wait(20)
    first, second, *rest = view.steps.values()
    places = [step.geometry() for step in view.steps.values()]
    qtbot.mouseClick(first.box, LEFT)
    qtbot.mouseClick(second.skip, LEFT)
    for step in rest:
        qtbot.mouseClick(step, LEFT, pos=step.findChild(QLabel).geometry().center())
    operator.until(lambda: view.checklist.is_closed)
    assert (first.note.text(), second.note.text()) == ("Ada · 01-01 12:00", "Does not apply · Ada · 01-01 12:00")
    assert [step.geometry() for step in view.steps.values()] == places
    qtbot.mouseClick(first.box, LEFT)
    operator.until(lambda: not view.checklist.is_closed)
    with qtbot.waitSignal(view.cited) as cited:
        operator.click("orders.md, page 1", view)
    assert "siren" in cited.args[0].quote


def test_a_supervisor_picks_a_section_for_an_area_and_the_card_follows(operator, home):
    Connections(home).set_policy(None, {}, "4321")
    card, view = checklist_of(operator, "A-506"), operator.window.procedures
    assert "I found no section" in operator.reads(card)
    operator.window.show_view("procedures")
    operator.until(lambda: view.guidance)
    assert "Sound the" in operator.reads(view.detail)
    view.events.setCurrentRow([each.use for each in view.guidance].index(Use("forklift")))
    operator.click("Other section", view)
    picker = operator.find(ProcedurePicker)
    operator.until(lambda: picker.document.count() == 2)
    picker.place.setCurrentText("Area: Shipping")
    picker.document.setCurrentIndex(1)
    picker.words.setText("code seven")
    operator.until(lambda: "Lower the barrier" in operator.reads(picker) and "Sound" not in operator.reads(picker))
    operator.click("Keep this section", picker)
    for pin in ("1111", "4321"):
        operator.until(lambda: not isinstance(operator.find(QDialog), ProcedurePicker))
        dialog = operator.find(QDialog)
        assert not view.chosen.kept
        dialog.findChild(QLineEdit).setText(pin)
        dialog.accept()
    operator.until(lambda: view.chosen.use == Use("forklift", "Shipping") and view.chosen.standing == "kept")
    operator.until(lambda: "Lower the barrier" in operator.reads(card))
    operator.click("orders.md, page 1", view)
    operator.until(operator.window.page.isVisible)


def test_all_proposals_are_kept_at_once_and_one_is_taken_back(operator):
    view = operator.window.procedures
    operator.window.show_view("procedures")
    operator.until(lambda: view.guidance)
    operator.click("Keep all proposed", view)
    operator.until(lambda: not view.keep_all.isEnabled())
    assert {"fire", "fall", "spill"} <= {each.use.kind for each in view.guidance if each.standing == "kept"}
    operator.click("No section applies", view)
    operator.until(lambda: "None applies" in view.events.currentItem().text())
    operator.click("Stop keeping", view)
    operator.until(lambda: view.chosen.standing == "proposed")
