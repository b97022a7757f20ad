"""The window's frame, the conversation's cards, the wall of cameras and the text size."""

import json
import threading
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFrame, QLabel, QLineEdit, QPushButton

from app.agent.reply import Reply
from app.ui import camera_pictures
from app.ui.block_view import blocks_view
from app.ui.settings.dialogs import SettingsDialog
from app.ui.theme import apply_theme, colour
from knowledge.base.bundled import RESOURCES
from knowledge.base.wording import problem
from tools.blocks import Table

SCREEN = (1366, 728)  # What a task bar leaves of 1366x768.
WAITING = "Waiting for your confirmation"


@pytest.fixture
def wall(operator):
    operator.choose("view_wall")
    return operator.window.wall


def tiles(wall):
    model = wall.cameras
    return [model.index(n).data(Qt.ItemDataRole.AccessibleTextRole) for n in range(model.rowCount())]


def choose_tile(operator, name):
    wall = operator.window.wall
    place = next(n for n, tile in enumerate(tiles(wall)) if tile.startswith(name))
    middle = wall.tiles.visualRect(wall.cameras.index(place)).center()
    operator.qtbot.mouseClick(wall.tiles.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def pinned_site(tmp_path, **values):
    site = json.loads((RESOURCES / "practice-site.json").read_text(encoding="utf-8"))
    (path := tmp_path / "site.json").write_text(json.dumps(site | {"now": "2027-03-09T14:30:00+09:00"} | values))
    return path


def test_a_proposal_turns_into_its_outcome_and_stays_so(operator):
    operator.say("dock 2 interval 44 seconds")
    assert WAITING in operator.reads()
    operator.click("Confirm", operator.dialog)
    operator.say("dock 2 interval 55 seconds")
    operator.click("Cancel", operator.dialog)
    said = operator.reads()
    assert (WAITING in said, said.count("15 s → 44 s"), said.count("44 s → 55 s")) == (False, 1, 1)
    assert said.index("Done") < said.index("→ 44 s") < said.index("Not confirmed:") < said.index("→ 55 s")
    assistant, conversation = operator.window.session.assistant, operator.window.chat.conversation
    for seconds in (66, 77):  # As from the terminal, where no dialog stands in the way.
        assistant.send(conversation, f"dock 2 interval {seconds} seconds")
    operator.launch()
    operator.until(lambda: operator.reads().startswith(said))
    later = operator.reads().removeprefix(said)
    assert WAITING not in later
    assert later.index("another request followed") < later.index("→ 66 s") < later.index("no longer open")


def test_the_header_and_every_message_go_by_the_sites_clock(absent_operator, tmp_path):
    operator, site_file = absent_operator, pinned_site(tmp_path)
    operator.launch(site_file=site_file)
    operator.say("thanks")

    def times():
        return [label.text() for label in operator.window.chat.findChildren(QLabel, "time") if label.isVisible()]

    assert (operator.window.banner.clock.text(), times()) == ("14:30", ["14:30", "14:30"])
    operator.launch(site_file=site_file)
    operator.until(lambda: times() == ["14:30", "14:30"])


def test_opening_a_conversation_twice_shows_it_once(operator):
    operator.say("thanks")
    chat, said, loading = operator.window.chat, operator.reads(), threading.Event()
    operator.window.session.chat_lane.run(loading.wait)
    for _ in range(2):
        chat.open(chat.conversation)
    done = []
    operator.window.session.chat_lane.run(lambda: None, done.append)
    loading.set()
    operator.until(lambda: done)
    assert operator.reads() == said


def test_changing_the_look_or_the_language_keeps_the_conversation_and_the_view(operator):
    operator.say("thanks")
    first = operator.window.chat.conversation
    operator.click("New conversation")
    operator.say("hello")
    operator.window.open_conversation(first)
    operator.choose("view_wall")
    operator.choose("settings")
    english, page = operator.window, operator.find(SettingsDialog).pages["general"]
    page.theme.setCurrentText("Dark")
    page.language.setCurrentText("한국어")
    operator.until(lambda: operator.window is not english and operator.window.sidebar.conversations.count() == 2)
    operator.until(lambda: operator.window.chat.transcript.messages[:1] == ["thanks"])
    assert (operator.window.chat.conversation, operator.window.navigation.current) == (first, "wall")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_at_the_largest_text_every_view_fits_beside_the_alarms_and_the_message_box(absent_operator, language):
    operator = absent_operator
    operator.home.update(language=language)
    operator.launch()
    window, usual = operator.window, operator.window.chat.composer.font().pixelSize()
    operator.choose("settings")
    operator.find(SettingsDialog).pages["general"].text_size.setCurrentIndex(2)
    operator.find(SettingsDialog).reject()
    operator.until(lambda: operator.home.settings.text_size == "largest")
    assert window.chat.composer.font().pixelSize() == round(usual * 1.3)
    window.resize(*SCREEN)
    for name in window.navigation.names:
        operator.choose(f"view_{name}")
        operator.qtbot.wait(100)
        assert (window.navigation.current, window.size().toTuple()) == (name, SCREEN)
        assert (window.queue.isVisible(), window.chat.composer.isVisible()) == (True, True)
        assert name == "chat" or not window.navigation.stack.currentWidget().horizontalScrollBar().maximum(), name


def test_under_another_view_a_reply_opens_in_a_drawer_and_an_emergency_takes_the_window(operator, wall):
    window = operator.window
    assert not window.chat.transcript.isVisible()
    operator.say("thanks")
    assert (wall.isVisible(), "You're welcome" in operator.reads()) == (True, True)
    operator.click("Hide", window.chat)
    assert not window.chat.transcript.isVisible()
    operator.say("a worker is trapped in the baler, help")
    assert window.navigation.current == "chat"
    block = window.chat.findChildren(QFrame, "tone_emergency")[-1]
    assert block.grab().toImage().pixelColor(block.width() // 2, 3) == colour("danger")


def test_an_announcement_is_seen_from_another_view_and_moves_nothing(operator, wall):
    window, news = operator.window, operator.window.chat.news
    operator.qtbot.wait(50)
    before = wall.size(), window.chat.send_button.geometry()
    window.session.failed.emit(problem("nothing_to_end"))
    window.session.announced.emit(Reply.saying("All is well.\n" * 20, "en"))
    operator.qtbot.wait(50)
    assert (window.navigation.current, wall.size(), window.chat.send_button.geometry()) == ("wall", *before)
    assert news.isVisible()
    assert news.gist.text().startswith("Nothing is running")
    operator.click("Read (2)", news)
    assert (news.isVisible(), window.chat.transcript.isVisible()) == (False, True)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_larger_text_enlarges_icons_and_cuts_off_no_button_or_row_of_the_log(absent_operator, language):
    (operator := absent_operator).home.update(language=language)
    operator.launch()
    window, usual = operator.window, operator.window.chat.send_button.iconSize().height()
    window.session.assistant.logbook.write("entry", "The belt at the baler was stopped and made safe. " * 2)
    operator.say("resin silo sensitivity 70")
    operator.dialog.accept()
    operator.settle()
    operator.say("shift handover")
    apply_theme("light", "largest")
    window.resize(*SCREEN)
    operator.qtbot.wait(300)
    assert window.chat.send_button.iconSize().height() > usual
    buttons = window.chat.transcript.findChildren(QPushButton, "quiet")
    assert len(buttons) > 3
    for button in filter(QPushButton.isVisible, buttons):
        assert button.width() >= button.sizeHint().width()
        assert button.parentWidget().rect().contains(button.geometry())
    operator.choose("view_logbook")
    operator.until(lambda: window.logbook.model.rows)
    operator.qtbot.wait(100)
    table = window.logbook.table
    assert table.columnWidth(3) > table.width() * 0.4
    assert all(table.rowHeight(row) >= table.sizeHintForRow(row) > table.fontMetrics().height() * 1.5 for row in (0, 1))


def test_the_dialogs_of_qt_follow_the_language(operator):
    for language, cancel in (("ko", "취소"), ("en", "Cancel")):
        operator.home.update(language=language)
        operator.window.session.language_changed.emit()
        dialog = QFileDialog(operator.window, options=QFileDialog.Option.DontUseNativeDialog)
        assert cancel in [button.text().replace("&", "") for button in dialog.findChildren(QPushButton)]


def test_a_report_opens_whole(operator):
    rows = [[f"row {number}."] for number in range(30)]
    operator.window.chat.transcript.add(Reply(title="Night").add(Table(["Rows"], rows)))
    assert ("row 29." in operator.reads(), "18 more" in operator.reads()) == (False, True)
    operator.click("Open", operator.window.chat.transcript)
    operator.until(lambda: "row 29." in operator.reads(operator.window.reports))


def test_a_camera_is_paused_from_the_wall_and_its_tile_says_since_when_why_and_until_when(absent_operator, tmp_path):
    operator = absent_operator
    operator.launch(site_file=pinned_site(tmp_path))
    operator.choose("view_wall")
    wall = operator.window.wall
    operator.until(lambda: wall.cameras.dangers)
    assert [tile.splitlines()[1] for tile in tiles(wall)[:4]] == ["Smoke", "Monitoring off", "Offline", "Watching"]
    choose_tile(operator, "Loading Dock 2")
    wall.controls["pause"].menu().actions()[1].trigger()
    operator.find(QDialog).findChild(QLineEdit).setText("lens cleaning")
    operator.click("OK", operator.find(QDialog))
    assert operator.value("cam-04", "monitoring")
    operator.click("Confirm", operator.dialog)
    operator.until(lambda: tiles(wall)[1].startswith("Loading Dock 2\nMonitoring off"))
    assert all(words in tiles(wall)[1] for words in ("since 14:30", "back on at 15:00", "lens cleaning"))
    assert (wall.chosen.id, wall.summary.text()) == ("cam-04", "7 of 10 watching")
    operator.click("Resume", wall)
    operator.click("Confirm", operator.dialog)
    operator.until(lambda: wall.summary.text() == "8 of 10 watching")


def test_the_wall_finds_cameras_by_any_of_their_names(operator, wall):
    wall.search.setText("하역장")
    operator.until(lambda: [tile.splitlines()[0] for tile in tiles(wall)] == ["Loading Dock 1", "Loading Dock 2"])
    wall.search.setText("canteen")
    operator.until(lambda: "No camera matches" in operator.reads(wall))


def test_a_picture_that_can_no_longer_be_had_is_taken_down(operator, wall, monkeypatch):
    def refuse(*_):
        raise problem("no_live_picture", name="it")

    operator.until(lambda: wall.pictures.of("cam-01"))
    monkeypatch.setattr(operator.window.session.assistant.site, "picture", refuse)
    monkeypatch.setattr(camera_pictures, "FRESH_FOR_S", 1)
    operator.until(lambda: not wall.pictures.of("cam-01"))


def test_a_wall_of_thousands_is_quick_and_fetches_only_the_pictures_in_view(absent_operator, tmp_path, monkeypatch):
    operator, asked = absent_operator, []
    cameras = [{"id": f"c{n}", "name": f"Bay {n}", "detection_interval_s": 5, "sensitivity": 50} for n in range(5000)]
    operator.launch(site_file=pinned_site(tmp_path, cameras=cameras, scenarios=[], alarms=[]))
    wall, site = operator.window.wall, operator.window.session.assistant.site
    monkeypatch.setattr(site, "picture", lambda camera: asked.append((camera.id, threading.current_thread())))
    monkeypatch.setattr(camera_pictures, "FRESH_FOR_S", 3600)
    operator.window.resize(*SCREEN)
    start = time.thread_time()
    operator.choose("view_wall")
    wall.grab()
    assert time.thread_time() - start < 0.1
    operator.until(lambda: len(asked) >= 12)
    wall.tiles.scrollToBottom()
    operator.until(lambda: "c4999" in dict(asked))
    assert len(asked) == len(dict(asked)) < 50
    assert threading.main_thread() not in dict(asked).values()


def test_a_table_that_is_too_wide_keeps_its_last_column(qtbot):
    def drawn(last):
        view = blocks_view([Table(["A", "B", "C"], [["W" * 30, "W" * 30, last]])], "en")
        qtbot.addWidget(view)
        view.setFixedSize(300, 100)
        return view.grab().toImage()

    assert drawn("111") != drawn("888")
