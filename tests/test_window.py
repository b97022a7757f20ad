"""The operator's flows, through the real widgets and the real starter model."""

import pymupdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QMessageBox

from app.models.catalogue import catalogued
from app.models.chat import Stopped
from app.ui.confirm import ENTER_DELAY_MS, ConfirmDialog
from tests.support import Chat, make_pdf
from tools.access import hash_pin


@pytest.mark.parametrize(
    ("request_text", "shown", "button"),
    [
        ("set dock 2 to check every 30 sec", "15 s → 30 s", "Confirm"),
        ("하역장 2 AI 추론 간격을 30초로 변경해줘", "15초 → 30초", "확인"),
    ],
)
def test_a_confirmed_change_and_its_conversation_survive_a_restart(operator, request_text, shown, button):
    operator.say(request_text)
    assert "Loading Dock 2" in operator.reads(operator.dialog)
    assert shown in operator.reads(operator.dialog)
    assert operator.value() == 15
    operator.click(button, operator.dialog)
    said = operator.reads()
    operator.launch()
    operator.until(lambda: operator.reads() == said)
    assert operator.window.sidebar.conversations.item(0).text() == request_text
    operator.say("what's the interval on dock 2?")
    assert operator.reads().endswith("Loading Dock 2: interval 30 s")


def test_cancel_escape_and_closing_change_nothing(operator):
    escape = lambda dialog: operator.qtbot.keyClick(dialog, Qt.Key.Key_Escape)  # noqa: E731
    for dismiss in (lambda dialog: operator.click("Cancel", dialog), escape, ConfirmDialog.close):
        operator.say("dock 2 interval 44 seconds")
        dismiss(operator.dialog)
        operator.settle()
        assert operator.reads().endswith("Cancelled. Nothing was changed.")
    assert operator.value() == 15


def test_with_no_camera_named_it_asks_and_a_click_answers(operator):
    operator.say("AI 추론 간격을 30초로 변경해줘")
    assert not operator.dialog
    operator.click("계근대")
    assert "Truck Scale" in operator.reads(operator.dialog)


def test_enter_approves_only_a_mild_change_and_not_at_once(operator):
    for text, is_mild in (("turn off monitoring on the battery charger", False), ("dock 2 interval 44 seconds", True)):
        operator.say(text)
        dialog = operator.dialog
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            operator.qtbot.keyClick(dialog.focusWidget() or dialog, key)
        assert operator.dialog
        operator.qtbot.wait(ENTER_DELAY_MS + 50)
        dialog.confirm.setFocus()
        operator.qtbot.keyClick(dialog.confirm, Qt.Key.Key_Return)
        assert bool(operator.dialog) != is_mild
        if not is_mild:
            assert "fire, smoke" in operator.reads(dialog)
            operator.click("Cancel", dialog)
        operator.settle()
    assert (operator.value("cam-09", "monitoring"), operator.value()) == (True, 44)


def test_the_dialog_asks_for_a_supervisors_pin(operator):
    operator.home.update(access={"rules": {"set_detection_interval": "supervisor"}, "pin_hash": hash_pin("8642")})
    operator.say("dock 2 interval 44 seconds")
    for pin, interval in (("1111", 15), ("8642", 44)):
        operator.qtbot.keyClicks(operator.dialog.pin, pin)
        operator.click("Confirm", operator.dialog)
        assert operator.value() == interval


def test_the_manual_answers_with_a_page(operator):
    operator.say("what does the interval do?")
    assert "seconds between two AI inferences" in operator.reads()
    operator.click("Shiftmate manual.md, page 1")
    operator.until(lambda: not operator.window.page.picture.pixmap().isNull())


def test_dropped_files_are_read_while_chatting_and_cited(operator, tmp_path):
    filler = [f"Routine {number}: wipe the guards and sweep the floor. " * 20 for number in range(40)]
    pdf = make_pdf(tmp_path / "dryer.pdf", *filler, "Replace the desiccant cartridge after 4200 hours.")
    (tmp_path / "notes.md").write_text("# Gate code\n\nThe weighbridge printer takes 80 mm paper rolls.")
    (tmp_path / "photo.png").write_text("x")
    operator.drop(pdf, tmp_path / "notes.md", tmp_path / "photo.png")
    operator.until(lambda: operator.window.library.progress.isVisible() and "/41" in operator.library)
    operator.say("what's the interval on dock 2?")
    assert operator.reads().endswith("15 s")
    assert "ready, pages: 41" not in operator.library
    operator.until(lambda: operator.library.count("ready") == 4)
    assert "photo.png\nnot added" in operator.library

    operator.say("what paper does the weighbridge printer take?")
    assert "80 mm" in operator.reads()
    operator.say("when is the desiccant cartridge replaced?")
    assert "4200 hours" in operator.reads()
    operator.click("dryer.pdf, page 41")
    page = operator.window.page
    operator.until(lambda: not page.picture.pixmap().isNull())
    assert (page.title.text(), page.back.isEnabled(), page.forward.isEnabled()) == ("dryer.pdf, page 41", True, False)


def test_a_locked_pdf_asks_for_its_password_until_it_is_right(operator, tmp_path):
    options = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": "열쇠"}
    operator.drop(make_pdf(tmp_path / "locked.pdf", "The vault heater is set to 19 degrees.", **options))
    for password, prompt in (("no", "Password for locked.pdf"), ("열쇠", "not its password")):
        operator.until(lambda prompt=prompt: prompt in operator.reads(operator.window.library))
        operator.window.library.findChildren(QLineEdit)[-1].setText(password)
        operator.click("OK", operator.window.library)
    operator.until(lambda: "locked.pdf\nready" in operator.library)


def test_a_namesake_replaces_only_when_the_operator_says_so_and_old_citations_still_open(operator, tmp_path):
    for folder, hours in (("old", 4200), ("new", 3100)):
        (tmp_path / folder).mkdir()
        make_pdf(tmp_path / folder / "dryer.pdf", f"Replace the desiccant cartridge after {hours} hours.")
    operator.drop(tmp_path / "old")
    operator.until(lambda: "dryer.pdf\nready" in operator.library)
    operator.say("when is the desiccant cartridge replaced?")
    operator.drop(tmp_path / "new")
    operator.until(lambda: operator.window.findChild(QMessageBox))
    assert "dryer.pdf (2)" in operator.library
    operator.click("Yes, replace it")
    operator.until(lambda: "replaces the earlier" in operator.library)
    operator.click("dryer.pdf, page 1")
    operator.until(lambda: operator.window.page.outdated.isVisible())
    operator.say("when is the desiccant cartridge replaced?")
    assert (operator.reads().count("4200"), operator.reads().count("3100")) == (1, 1)


def test_typing_before_the_start_is_answered_and_markup_stays_text(absent_operator):
    operator = absent_operator
    operator.launch(wait=False)
    operator.say("<b>hello</b> <img src='x.png'>")
    assert "<b>hello</b>" in operator.reads()
    assert {label.textFormat() for label in operator.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_stop_ends_a_turn(operator):
    def slow(request, stop):
        stop.wait(30)
        raise Stopped

    model = Chat(operator.window.session.assistant).script()
    model.respond = slow
    operator.type("if the truck scale is off then turn it on")
    operator.click("Stop")
    assert operator.reads().endswith("Stopped. Nothing was changed.")


def test_quitting_offers_to_revert(operator):
    operator.say("turn off monitoring on the truck scale for 20 minutes")
    assert "monitoring off for 20 min, until" in operator.reads(operator.dialog)
    operator.click("Confirm", operator.dialog)
    operator.choose("quit")
    operator.until(lambda: operator.window.findChild(QMessageBox))
    assert operator.value("cam-02", "monitoring") is False
    operator.click("Revert now")
    operator.until(lambda: not operator.window.isVisible())
    assert operator.value("cam-02", "monitoring") is True


def test_without_the_better_model_it_says_so_and_takes_a_file(absent_operator, store, tmp_path, monkeypatch):
    operator, models = absent_operator, tmp_path / "models"
    models.mkdir()
    for path in [
        *map(store.path_of, map(catalogued, ("starter", "embedder", "reranker"))),
        *store.folder.glob("ranker-*"),
    ]:
        (models / path.name).symlink_to(path)
    monkeypatch.setenv("HF_ENDPOINT", "unreachable")
    operator.home.update(model="standard")
    operator.launch(models_folder=models)
    banner = operator.window.model_bar
    operator.until(lambda: "could not be downloaded" in banner.model.text())
    assert all(words in banner.model.text() for words in ("SmolLM2 135M, the starter", "Qwen3 4B"))
    assert banner.download.isVisible()

    (own := tmp_path / "own.gguf").symlink_to(store.path_of(catalogued("starter")))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(own), ""))
    operator.window.findChild(QAction, "choose_file").trigger()
    operator.until(lambda: banner.model.text() == "Model: own.gguf.")
    assert operator.home.settings.model == str(own)
