"""A shift in the window: alarms, procedures, the handover, and the conversation's conveniences."""

import pymupdf
import pytest
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QInputMethodEvent
from PySide6.QtWidgets import (
    QAbstractSlider,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from app.agent.reply import Reply
from app.connections import Connections
from app.ui.audit_view import AuditView
from app.ui.chat_pane import SUGGESTIONS
from app.ui.practice_menu import PracticeMenu
from app.ui.widgets import Translator
from tests import fake_systems
from tests.fake_systems import FakeFrigate
from tests.support import make_pdf
from tools.sites.connector import Connection


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "저장.pdf"), ""))
    return tmp_path / "저장.pdf"


def test_a_real_sites_alarm_brings_its_snapshot_and_a_lost_connection_shows(absent_operator, monkeypatch):
    operator, jpeg = absent_operator, QBuffer()
    QImage(64, 48, QImage.Format.Format_RGB32).save(jpeg, "JPEG")
    monkeypatch.setattr(fake_systems, "JPEG", bytes(jpeg.data().data()))
    with FakeFrigate().served() as frigate:
        Connections(operator.home).use_site(Connection(kind="frigate", url=frigate.url))
        operator.launch()
        window = operator.window
        frigate.add_review("fire")
        operator.until(lambda: window.queue.list.card_of("A-1002"))
        operator.until(lambda: not window.queue.list.card_of("A-1002").thumbnail.pixmap().isNull())
        assert window.banner.site.text().startswith("LIVE SITE")
        assert not window.findChild(PracticeMenu).menuAction().isVisible()
        frigate.is_away = True
        operator.until(lambda: window.banner.site.text().startswith("NO CONNECTION"))
        assert "may be out of date" in operator.reads(window.queue)


def test_what_do_i_do_gives_steps_and_reporting_with_pages(operator, tmp_path):
    operator.choose_on_card("A-507", "card_procedure")
    assert "Practice procedure" in operator.reads()
    steps = "<h2>Smoke or fire alarm</h2><p>When a smoke alarm sounds, take these steps.</p>"
    steps += "<p>1. Isolate the chargers.</p><p>2. Clear the bay.</p>"
    duty = "<h2>Reporting</h2><p>Every smoke or fire alarm must be reported to the duty engineer within 15 minutes.</p>"
    korean = "<p>연기나 화재 경보가 발생한 경우 즉시 충전기를 차단하고 대피하는 조치를 한다."
    korean += " 당직 기사에게 15분 안에 보고해야 한다.</p>"
    operator.drop(
        make_pdf(tmp_path / "rules.pdf", steps, "Sweep the yard weekly.", duty), make_pdf(tmp_path / "규정.pdf", korean)
    )
    operator.until(lambda: operator.library.count("ready") == 4)
    operator.choose_on_card("A-507", "card_procedure")
    assert all(words in operator.reads() for words in ("Isolate the chargers", "duty engineer"))
    operator.click("rules.pdf, page 3", operator.window.chat)
    operator.until(operator.window.page.isVisible)
    operator.say("마지막 알람 관련 규정 알려줘")
    assert "당직 기사" in operator.reads()


def test_the_handover_covers_the_shift_and_saves_as_pdf(operator, saved):
    operator.say("truck scale off for 20 minutes")
    operator.click("Confirm", operator.dialog)
    operator.choose("handover")
    operator.settle()
    operator.click("Save as PDF")
    operator.until(saved.exists)
    with pymupdf.open(saved, filetype="pdf") as pdf:
        text = " ".join(word for page in pdf for word in page.get_text().split())
    for words in (
        "practice site",
        "A-507",
        "monitoring off",
        "coming changes: 1",
        "Open notes: 0",
    ):
        assert words in text


def test_undo_takes_back_its_own_change_and_the_audit_view_filters(operator):
    for text, decision in (
        ("dock 2 interval 44 seconds", "Confirm"),
        ("silo sensitivity 33", "Confirm"),
        ("silo sensitivity 12", "Cancel"),
    ):
        operator.say(text)
        operator.click(decision, operator.dialog)
    operator.click("Undo", operator.window.findChildren(QWidget, "done")[0])
    operator.click("Confirm", operator.dialog)
    assert (operator.value(), operator.value("cam-07", "sensitivity")) == (15, 33)
    operator.choose("audit")
    view = operator.find(AuditView)
    operator.until(lambda: view.table.rowCount() == 4)
    view.search.setText("resin")
    operator.until(lambda: view.table.rowCount() == 2)
    for sort, count in (("declined", 1), ("failed", 0), ("done", 1)):
        view.sort.setCurrentIndex(view.sort.findData(sort))
        operator.until(lambda count=count: view.table.rowCount() == count)
    assert view.table.item(0, 4).text() == "silo sensitivity 33"


@pytest.mark.parametrize("language", ["en", "ko"])
def test_each_suggestion_does_what_it_says(talk, language):
    tools = [talk.say(Translator(language)(key)).calls[0].tool for key in SUGGESTIONS]
    assert tools == ["get_system_status", "get_alarms", "get_alarm_procedure", "get_handover", "list_capabilities"]


def test_suggestion_table_copy_retry_and_why(operator):
    operator.click("Show the open alarms")
    assert any("<table" in label.text() for label in operator.window.chat.transcript.findChildren(QLabel))
    operator.click("Copy")
    assert "• A-507" in QApplication.clipboard().text()
    operator.click("Retry")
    assert operator.reads().count("A-507") == 2
    operator.click("Why this answer?")
    assert "get_alarms" in operator.find(QDialog).findChild(QPlainTextEdit).toPlainText()


def test_no_text_brings_a_link_or_an_image(operator):
    hostile = "<img src='file:///x.png'> ![a](http://x.invalid/a.png) [b](http://x.invalid) <a href='x'>c</a>"
    operator.window.chat.transcript.add(Reply(message=f"List\n• {hostile} · {hostile}", summary=f"**Bold** {hostile}"))
    labels = operator.window.chat.transcript.findChildren(QLabel)
    html = "".join(label.text() for label in labels if label.textFormat() != Qt.TextFormat.PlainText)
    assert "<strong>Bold" in html
    assert "<img" not in html
    assert "<a " not in html
    assert operator.reads().count("[b](http://x.invalid)") == 3


def test_tab_completes_a_camera_name(operator):
    composer = operator.window.chat.composer
    operator.qtbot.keyClicks(composer, "mute battery ch")
    operator.qtbot.keyClick(composer, Qt.Key.Key_Tab)
    assert composer.take_text() == "mute Battery Charger"
    composer.insertPlainText("냉각")
    operator.click("냉각탑", composer.offers)
    assert composer.toPlainText() == "냉각탑 "


def test_enter_while_composing_sends_the_whole_text_once_and_approves_nothing(operator):
    composer, late = operator.window.chat.composer, QInputMethodEvent()
    composer.insertPlainText("하역장 2 간격 30초로 바꿔")
    QApplication.sendEvent(composer, QInputMethodEvent("줘", []))
    operator.qtbot.keyClick(composer, Qt.Key.Key_Return)
    late.setCommitString("줘")
    QApplication.sendEvent(composer, late)
    operator.qtbot.keyClick(composer, Qt.Key.Key_Return)
    operator.settle()
    operator.qtbot.keyClick(operator.dialog, Qt.Key.Key_Return)
    assert [m for m in operator.window.chat.transcript.messages if isinstance(m, str)] == [
        "하역장 2 간격 30초로 바꿔줘"
    ]
    assert (composer.toPlainText(), bool(operator.dialog), operator.value()) == ("", True, 15)


def test_conversations_are_searched_renamed_exported_and_deleted(operator, saved):
    sidebar, listed = operator.window.sidebar, operator.window.sidebar.conversations
    operator.say("what's the interval on dock 2?")
    operator.click("New conversation")
    operator.say("show the open alarms")
    operator.until(lambda: listed.count() == 2)
    sidebar.search.setText("battery CHARGER")
    operator.until(lambda: listed.count() == 1)
    operator.choose("rename")
    operator.find(QDialog).findChild(QLineEdit).setText("Night alarms")
    operator.click("OK")
    operator.until(lambda: listed.item(0).text() == "Night alarms")
    operator.choose("export")
    operator.until(saved.exists)
    assert "> show the open alarms" in saved.read_text(encoding="utf-8")
    sidebar.search.clear()
    operator.choose("delete")
    operator.click("Delete")
    operator.until(lambda: listed.count() == 1 and "dock 2" in listed.item(0).text())
    assert "A-507" not in operator.reads()


def test_a_long_conversation_scrolls_through_with_few_widgets(operator):
    transcript, bar = operator.window.chat.transcript, operator.window.chat.transcript.verticalScrollBar()
    transcript.show_messages([part for n in range(150) for part in (f"line {n}.", Reply(message=f"reply {n}."))])
    operator.until(lambda: bar.value() == bar.maximum() > 0)
    for step, end in (
        (QAbstractSlider.SliderAction.SliderSingleStepSub, "line 0."),
        (QAbstractSlider.SliderAction.SliderSingleStepAdd, "reply 149."),
    ):
        for _ in range(1500):
            bar.triggerAction(step)
        assert end in operator.reads()
        assert operator.reads().count("reply") <= 20


def test_the_page_zooms_and_adding_can_be_cancelled(operator, tmp_path):
    operator.choose("manual")
    page = operator.window.page
    operator.until(lambda: not page.picture.pixmap().isNull())
    width = page.picture.pixmap().width()
    operator.click("Zoom in")
    operator.until(lambda: page.picture.pixmap().width() > 1.3 * width)
    operator.click("Close", page)
    operator.drop(make_pdf(tmp_path / "long.pdf", *(f"Task {n}: oil hinge {n} and log it. " * 60 for n in range(120))))
    operator.until(lambda: "/120" in operator.library and operator.window.library.time_left.isVisible())
    operator.click("Cancel", operator.window.library)
    operator.click("Stop adding")
    operator.until(lambda: "long.pdf" not in operator.library)
