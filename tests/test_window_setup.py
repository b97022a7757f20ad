"""Setting Shiftmate up without editing a file."""

import os
import subprocess
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from app.connections import Connections
from app.documents import open_documents
from app.home import ModelServer
from app.models.catalogue import ESSENTIAL_PROFILES, catalogued
from app.ui.settings.dialogs import Guide, SettingsDialog
from tests.fake_systems import REST_ORDERS, FakeFrigate, Stores, spec_file
from tests.support import add, make_pdf, quietly
from tests.test_locked_documents import PASSWORD, locked_pdf, unlocked


def settings_page(operator, name):
    operator.choose("settings")
    dialog = operator.find(SettingsDialog)
    dialog.tabs.setCurrentWidget(dialog.pages[name])
    return dialog, dialog.pages[name]


def press(operator, page, button):
    operator.click(button, page)
    operator.until(page.isEnabled)
    return page.status.text()


def test_the_guide_comes_once_and_changes_language_and_look(absent_operator):
    operator = absent_operator
    operator.home.update(guided=False)
    operator.launch()
    english = operator.window
    operator.find(Guide).pages["name"].language.setCurrentText("한국어")
    operator.until(lambda: operator.window is not english and operator.window.banner.clock.text())
    guide = operator.find(Guide)
    for _ in guide.pages:
        guide.next.click()
    dialog, general = settings_page(operator, "general")
    general.theme.setCurrentText("어둡게")
    operator.until(lambda: QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 60)
    dialog.reject()
    operator.say("냉각탑 간격 알려줘")
    assert (english.isVisible(), "연습 현장" in operator.window.banner.site.text()) == (False, True)
    operator.launch()
    assert not operator.window.findChild(Guide)


def test_the_guide_saves_what_was_typed_or_says_why_it_cannot(absent_operator, tmp_path, monkeypatch):
    def turn(button):
        page = guide.steps.currentWidget()
        button.click()
        operator.until(page.isEnabled)
        return None if guide.steps.currentWidget() is not page else page.status.text()

    operator = absent_operator
    operator.home.update(guided=False)
    operator.launch()
    guide = operator.find(Guide)
    guide.pages["name"].name.setText("???")
    assert "A name needs" in turn(guide.next)
    guide.pages["name"].name.setText("Ada")
    turn(guide.next)
    guide.pages["shifts"].starts.setText("07:00")
    assert "different times" in turn(guide.next)
    operator.click("07:00, 19:00", guide)
    turn(guide.next)
    operator.qtbot.keyClicks(guide.pages["contact"].contact, "Gatehouse 4444")
    turn(guide.next)
    guide.pages["site"].kind.setCurrentText("Frigate")
    guide.pages["site"].url.setText("not an address")
    assert "http" in turn(guide.next)
    with FakeFrigate().served() as frigate:
        guide.pages["site"].url.setText(frigate.url)
        assert (turn(guide.next), operator.home.settings.site.url) == (None, frigate.url)
        rules = make_pdf(tmp_path / "rules.pdf", "Keep the yard clear.")
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(rules)], ""))
        operator.click("Add documents", guide)
        assert "being read" in guide.pages["documents"].status.text()
        guide.next.click()
        operator.until(lambda: operator.window.duty.person.text() == "Ada" and "rules" in operator.library)
    settings = operator.home.settings
    assert (settings.guided, str(settings.shifts), settings.emergency_contact) == (
        True,
        "07:00, 19:00",
        "Gatehouse 4444",
    )


def answer(operator, prompt, text):
    operator.until(
        lambda: any(d.isVisible() and prompt in operator.reads(d) for d in operator.window.findChildren(QDialog))
    )
    dialog = operator.find(QDialog)
    dialog.findChild(QLineEdit).setText(text)
    operator.click("OK", dialog)


def test_dropping_the_model_server_needs_the_pin(operator, store, monkeypatch):
    operator.home.update(server=(server := ModelServer(url="http://127.0.0.1:9", model="any")))
    Connections(operator.home).set_policy(None, {}, "8642")
    starter = str(store.path_of(catalogued("starter")))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (starter, ""))
    operator.choose("choose_file")
    answer(operator, "PIN", "1111")
    operator.until(lambda: "not the supervisor's PIN" in operator.reads(operator.window))
    assert operator.home.settings.server == server
    answer(operator, "not the supervisor's PIN", "8642")
    operator.until(lambda: not operator.home.settings.server)


def test_a_locked_page_asks_for_its_password_and_a_release_for_the_pin(absent_operator, store, tmp_path, secrets):
    operator = absent_operator
    with open_documents(operator.home, store, quietly) as documents:
        unlocked(documents, *add(documents, locked_pdf(tmp_path / "vault.pdf")))
    secrets.clear()
    operator.home.update(watched={tmp_path / "unplugged": "site"})
    Connections(operator.home).set_policy(None, {}, "8642")
    operator.launch()
    operator.until(lambda: "unplugged\nthe watched folder is missing" in operator.library)
    operator.say("what is the vault heater set to?")
    operator.click("vault.pdf, page 1")
    page, listed = operator.window.page, operator.window.library.documents
    operator.until(page.unlock.isVisible)
    page.unlock.click()
    answer(operator, "Password for vault.pdf", PASSWORD)
    operator.until(lambda: not page.picture.pixmap().isNull())
    page.hide()
    listed.setCurrentItem(listed.findItems("vault.pdf", Qt.MatchFlag.MatchStartsWith)[0])
    operator.choose("release")
    operator.click("Release", operator.find(QMessageBox))
    answer(operator, "PIN", "8642")
    operator.until(lambda: "text released" in operator.library)


def test_a_site_is_tested_and_used_at_once(operator):
    with FakeFrigate(password="pw").served() as frigate:
        dialog, page = settings_page(operator, "site")
        page.kind.setCurrentText("Frigate")
        for field, text in ((page.url, frigate.url), (page.user, "shift"), (page.password, "no")):
            field.setText(text)
        assert "refused" in press(operator, page, "Use this site")
        page.password.setText("pw")
        assert "Cameras: 2" in press(operator, page, "Test the connection")
        assert operator.home.settings.site is None
        press(operator, page, "Use this site")
        operator.click("Close", dialog)
        operator.until(lambda: operator.window.banner.site.text().startswith("LIVE SITE"))
        operator.say("turn off monitoring on the boiler room")
        assert "Practice" not in operator.reads(operator.dialog)
        operator.click("Confirm", operator.dialog)
        assert frigate.cameras["boiler_room"]["detect"]["enabled"] is False
        operator.until(lambda: operator.cards == ["A-1001"])


def test_tools_are_imported_reviewed_and_used(operator, tmp_path):
    with Stores().served() as stores:
        dialog, page = settings_page(operator, "tools")
        for field, text in (
            (page.name, "stores"),
            (page.spec, spec_file(tmp_path / "a.json", REST_ORDERS)),
            (page.address, stores.url),
        ):
            field.setText(str(text))
        assert "4 tools" in press(operator, page, "Test and import")
        operator.click("Review", page)
        operator.until(lambda: page.findChild(QDialog))
        assert page.findChild(QDialog).findChild(QListWidget).count() == 3
        assert press(operator, page, "Approve") == "Saved."
        operator.click("Close", dialog)
        operator.say("cancel the belt order")
        assert operator.dialog.findChild(QPlainTextEdit).toPlainText() == f"POST {stores.url}/orders/9/cancel"
        assert "cannot be undone" in operator.reads(operator.dialog)
        operator.click("Confirm", operator.dialog)
        assert "open → cancelled" in operator.reads()


def test_a_pin_once_set_guards_the_settings(operator):
    _, page = settings_page(operator, "roles")
    operator.until(lambda: page.rules)
    page.rules["delete_scenario"].setCurrentText("supervisor only")
    assert "No supervisor PIN" in press(operator, page, "Save")
    for field in (page.new_pin, page.repeated):
        field.setText("8642")
    assert press(operator, page, "Save") == "Saved."
    page.role.setCurrentText("viewer")
    assert "not the supervisor's PIN" in press(operator, page, "Save")
    policy = operator.home.settings.access
    assert (policy.role, policy.rules["delete_scenario"]) == ("operator", "supervisor")


def test_without_a_network_a_model_pack_gets_it_started(absent_operator, store, tmp_path, monkeypatch):
    operator, pack = absent_operator, tmp_path / "models.zip"
    store.make_pack(pack, list(map(catalogued, ESSENTIAL_PROFILES)))
    monkeypatch.setenv("HF_ENDPOINT", "unreachable")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(pack), ""))
    operator.launch(wait=False, models_folder=tmp_path / "models")
    operator.until(operator.window.model_bar.retry.isVisible)
    operator.click("Import a model pack", settings_page(operator, "model")[1])
    operator.until(lambda: "SmolLM2" in operator.window.model_bar.model.text())


def test_every_control_has_a_name_and_the_window_fits_a_small_screen(operator):
    operator.say("what does the interval do?")
    operator.click("Shiftmate manual.md")
    settings_page(operator, "general")
    operator.choose("audit")
    nameless = [
        widget
        for widget in operator.window.findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not type(widget).__name__.endswith(("ListView", "HeaderView", "Button", "ItemView"))
        and not widget.accessibleName()
        and not widget.objectName().startswith("qt_")  # A part of a date field, which has the name.
    ]
    unworded = [
        b
        for b in operator.window.findChildren(QAbstractButton)
        if b.isVisible() and b.focusPolicy() & Qt.FocusPolicy.TabFocus and not (b.text() or b.accessibleName())
    ]
    assert nameless + unworded == []
    for window in (operator.window, *operator.window.findChildren(QDialog)):
        assert window.minimumSizeHint().width() <= 1366
        assert window.minimumSizeHint().height() <= 690


def test_a_second_launch_calls_the_first_window_forward(operator):
    called = []
    operator.window.come_forward = lambda: called.append(True)
    command, variables = [f"{sys.prefix}/bin/shiftmate"], os.environ | {"SHIFTMATE_HOME": str(operator.home.folder)}
    with operator.home.exclusive("window"):
        assert subprocess.run(command, env=variables, timeout=60).returncode == 0
    operator.until(lambda: called)
    refused = subprocess.run([*command, "chat"], env=variables, capture_output=True, text=True)
    assert "already running" in refused.stderr
