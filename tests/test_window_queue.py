"""The alarm queue in the real window."""

import time
from datetime import datetime, timedelta

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QWidget

from app import siren
from app.connections import Connections
from app.ui.alarm_dialogs import FalseAlarmDialog, NotesDialog
from app.ui.practice_menu import PracticeDialog
from tests.at_the_window import LEFT
from tests.support import make_pdf, site_file
from tools.declaration import Call
from tools.sites.drills import raise_alarm

NOON = datetime.fromisoformat("2027-01-01T12:00+09:00")


@pytest.fixture(autouse=True)
def sounds(monkeypatch):
    """Each that was played."""
    played = []
    monkeypatch.setattr(siren, "has_speaker", lambda: True)
    monkeypatch.setattr(siren, "sound", lambda: not played.append(1))
    return played


@pytest.fixture
def operator(operator):
    point_at(operator, operator.window.chat.composer)
    operator.until(lambda: operator.cards == ["A-507", "A-505", "A-506"])
    return operator


def point_at(operator, widget):
    window = operator.window
    for nudge in (QPoint(1, 1), QPoint()):
        operator.qtbot.mouseMove(window, widget.mapTo(window, widget.rect().center()) + nudge)
    operator.until(widget.underMouse)


def arrives(operator, camera, kind):
    alarm = raise_alarm(operator.window.session.assistant.site, camera, kind)
    operator.window.session.look()
    operator.until(lambda: alarm.id in operator.window.queue.state.site.alarms.by_id)
    return alarm.id


def press(operator, alarm, name):
    operator.qtbot.mouseClick(operator.card(alarm).buttons[name], LEFT)
    operator.settle()


def events(operator):
    return [(record.event, record.words) for record in operator.window.session.assistant.audit.records()]


def test_one_click_acknowledges_a_card_with_its_repeats_and_undo_brings_it_back(operator):
    repeat, queue = arrives(operator, "cam-05", "no_helmet"), operator.window.queue
    assert all(words in operator.reads(operator.card(repeat)) for words in ("No helmet", "×2", "A-505 +1", "2 h 2 min"))
    for _ in range(2):
        press(operator, "A-505", "acknowledge")
    operator.until(lambda: operator.cards == ["A-507", "A-506"])
    assert [operator.value(alarm, "status") for alarm in ("A-505", repeat)] == ["acknowledged"] * 2
    assert events(operator) == [(event, "Acknowledge A-505 +1") for event in ("approved", "finished")]
    assert (operator.dialog, queue.outcome.text()) == (None, "A-505 and 1 more acknowledged.")
    operator.qtbot.mouseClick(queue.undo, LEFT)
    operator.until(lambda: operator.cards == ["A-507", "A-505", "A-506"])
    assert (operator.value(repeat, "status"), queue.undo.isVisible()) == ("open", False)
    assert (queue.outcome.text(), queue.fading.isActive()) == ("Back in the queue: A-505 and 1 more.", True)
    queue.fading.start(0)
    operator.until(queue.outcome.isHidden)


def test_one_click_asks_for_the_pin_where_the_policy_wants_it(operator):
    Connections(operator.home).set_policy(None, {"acknowledge_alarms": "supervisor"}, "4821")
    for pin, outcome, status in (("1111", "PIN", "open"), ("4821", "acknowledged.", "acknowledged")):
        press(operator, "A-506", "acknowledge")
        operator.find(QDialog).findChild(QLineEdit).setText(pin)
        operator.click("OK", operator.find(QDialog))
        operator.until(lambda outcome=outcome: outcome in operator.window.queue.outcome.text())
        assert operator.value("A-506", "status") == status
    assert [event for event, _ in events(operator)] == ["approved", "finished"]


def test_a_grave_alarm_is_announced_every_way_until_it_is_acknowledged_and_then_stays(operator, sounds):
    window, notices = operator.window, []
    window.tray.showMessage = lambda *notice: notices.append(notice[:2])
    window.showMinimized()
    operator.choose("practice_alarm")
    dialog = operator.find(PracticeDialog)
    dialog.camera.setCurrentIndex(dialog.camera.findData("cam-09"))
    operator.click("Raise the alarm", dialog)
    operator.until(lambda: sounds and notices)
    assert (notices[0][0], window.isMinimized()) == ("PRACTICE · New alarms: 1", False)
    assert "PRACTICE · Fire at Battery Charger · Smoke at Battery Charger" in operator.reads(window.queue.bar)
    assert operator.cards[0] == "A-1001"
    operator.click("Silence", window.queue.bar)
    operator.until(lambda: not window.queue.state.is_ringing)
    assert window.queue.bar.isVisible()
    press(operator, "A-1001", "acknowledge")
    assert operator.value("A-1001", "status") == "open"
    assert ("stays in the queue" in operator.reads(operator.dialog), operator.dialog.confirm.text()) == (
        True,
        "Confirm",
    )
    false = operator.card("A-1001").buttons["false"]
    place = false.x()
    operator.click("Confirm", operator.dialog)
    operator.until(lambda: "In hand" in operator.reads(operator.card("A-1001")))
    operator.qtbot.wait(50)
    assert (operator.cards[:2], false.x()) == (["A-1001", "A-507"], place)
    assert window.queue.bar.heading.text() == "PRACTICE · Smoke at Battery Charger"
    operator.choose("view_wall")
    assert window.wall.cameras.described(window.wall.cameras.listed[0])[:2] == ["Battery Charger", "Smoke"]
    press(operator, "A-507", "acknowledge")
    operator.click("Confirm", operator.dialog)
    operator.until(window.queue.bar.isHidden)
    assert window.wall.cameras.described(window.wall.cameras.listed[0])[1] == "Fire · In hand"


def test_an_open_checklist_leaves_every_grave_card_in_view(operator):
    operator.window.resize(1366, 700)
    alarms = [arrives(operator, "cam-06", "fire"), arrives(operator, "cam-05", "fall"), "A-507"]
    view, cards = operator.window.queue.list.viewport(), [operator.card(alarm) for alarm in alarms]
    for opened in cards:
        if not opened.shows_steps:
            press(operator, opened.group.first.id, "steps")
        operator.until(lambda opened=opened: opened.checklist.steps and opened.pane.verticalScrollBar().maximum())
        operator.qtbot.wait(50)
        assert [card for card in cards if card.shows_steps] == [opened]
        assert all(view.rect().contains(card.mapTo(view, card.rect().bottomLeft())) for card in cards)


def test_a_reported_emergency_has_a_card_with_its_steps_until_it_is_closed(operator, tmp_path):
    rules = tmp_path / "rules.md"
    rules.write_text("# Rules\n\n## Injury response\n\n1. Call the nurse on 2911.\n2. File a report within 4 hours.\n")
    operator.drop(rules)
    call = Call("report_emergency", {"cameras": ["cam-04"], "description": "a driver is injured"})
    for _ in range(2):
        operator.window.chat.act(call, "a driver is injured")
        operator.settle()

    def only_card():
        operator.until(lambda: operator.window.queue.list.emergencies)
        [card] = operator.window.queue.list.emergencies.values()
        operator.until(lambda: "min left" in card.accessibleName())
        return card

    card = only_card()
    assert all(words in operator.reads(card) for words in ("Emergency", "Loading Dock 2 · a driver", "0 of 2"))
    next(iter(card.checklist.steps.values())).box.click()
    operator.until(lambda: card.checklist.checklist.ticks)
    operator.launch()
    point_at(operator, operator.window.chat.composer)
    card, queue = only_card(), operator.window.queue
    assert "1 of 2" in operator.reads(card)
    for account, outcome in (("", "Steps are still open"), ("only a graze", "Emergency closed")):
        operator.click("Close emergency", card)
        operator.find(QDialog).findChild(QLineEdit).setText(account)
        operator.click("OK", operator.find(QDialog))
        operator.until(lambda outcome=outcome: outcome in queue.outcome.text())
    operator.until(lambda: not queue.list.emergencies)
    operator.window.chat.act(Call("get_incident_report", {"cameras": ["cam-04"]}), "report")
    operator.settle()
    assert all(words in operator.window.chat.transcript.messages[-1].text for words in ("only a graze", "Step done"))


def test_a_grave_alarm_without_steps_is_closed_by_hand_and_old_ones_together(absent_operator, tmp_path):
    operator, old = absent_operator, {"id": "A-9", "camera": "cam-05", "type": "fall", "at": str(NOON - timedelta(3))}
    operator.launch(site_file=site_file(tmp_path / "site.json", lambda site: site["alarms"].append(old)))
    point_at(operator, operator.window.chat.composer)
    for alarm in ("A-507", "A-9"):
        press(operator, alarm, "acknowledge")
        operator.click("Confirm", operator.dialog)
        operator.until(operator.card(alarm).buttons["close"].isVisible)
    press(operator, "A-507", "close")
    operator.click("Close those in hand for over a day (1)")
    operator.find(QDialog).findChild(QLineEdit).setText("handled on Tuesday")
    operator.click("OK", operator.find(QDialog))
    operator.until(lambda: operator.cards == ["A-505", "A-506"])
    closings = operator.window.session.assistant.logbook.entries("alarm_closed")
    assert [(entry.alarm, entry.text) for entry in closings] == [("A-9", "handled on Tuesday"), ("A-507", "")]


def test_a_grave_card_leaves_when_its_steps_are_ticked(operator, tmp_path):
    steps = "<h2>Smoke alarm</h2><p>When a smoke alarm sounds, take these steps.</p>"
    operator.drop(make_pdf(tmp_path / "rules.pdf", f"{steps}<p>1. Isolate the chargers.</p><p>2. Clear the bay.</p>"))
    card = operator.card("A-507")
    operator.until(lambda: len(card.checklist.steps) == 2)
    press(operator, "A-507", "acknowledge")
    operator.click("Confirm", operator.dialog)
    operator.until(lambda: "In hand" in operator.reads(card))
    assert not card.buttons["close"].isVisible()
    first, second = card.checklist.steps.values()
    first.box.click()
    operator.until(lambda: card.checklist.checklist.ticks)
    assert "A-507" in operator.cards
    second.box.click()
    operator.until(lambda: "A-507" not in operator.cards)


def test_no_card_moves_under_the_pointer_and_a_fire_is_still_seen(operator):
    queue = operator.window.queue
    cards = queue.list.cards
    press(operator, "A-507", "steps")
    operator.qtbot.wait(50)
    point_at(operator, cards[1].buttons["acknowledge"])
    places = [card.mapToGlobal(QPoint()) for card in cards]
    fire, routine = arrives(operator, "cam-06", "fire"), arrives(operator, "cam-01", "person")
    press(operator, "A-505", "acknowledge")
    operator.until(lambda: "✓ Acknowledged" in operator.reads(cards[1]))
    operator.qtbot.wait(50)
    assert [card.mapToGlobal(QPoint()) for card in cards] == places
    assert (queue.bar.isVisible(), queue.strip.text()) == (True, "▲ Fire at Extruder Hall")
    assert cards[1].buttons["undo"].isVisible()
    point_at(operator, queue.strip)
    operator.until(lambda: operator.cards == [fire, "A-507", "A-506", routine])


def test_the_sound_is_switched_off_for_good_and_the_bell_stands_in_for_a_missing_device(operator, sounds, monkeypatch):
    operator.click("Sound on", operator.window.queue)
    operator.until(lambda: not operator.home.settings.alarm_sound)
    monkeypatch.setattr(siren, "has_speaker", lambda: False)
    operator.launch()
    operator.until(lambda: operator.cards and "No audio device" in operator.reads(operator.window.queue.sound))
    arrives(operator, "cam-05", "fall")
    assert (sounds, operator.window.queue.bar.isVisible()) == ([], True)
    monkeypatch.setattr(siren, "sound", lambda: False)
    monkeypatch.setattr(QApplication, "beep", lambda: sounds.append("bell"))
    operator.click("Sound off", operator.window.queue)
    operator.until(lambda: "bell" in sounds)


def test_false_alarm_asks_why(operator):
    for alarm, reason in (("A-507", "Steam or fog"), ("A-506", "a parked <b>trolley</b>")):
        press(operator, alarm, "false")
        dialog = operator.find(FalseAlarmDialog)
        operator.click("Mark as false", dialog)
        assert dialog.isVisible()
        operator.click(reason, dialog) if alarm == "A-507" else operator.qtbot.keyClicks(dialog.reason, reason)
        operator.click("Mark as false", dialog)
        operator.until(lambda alarm=alarm: alarm not in operator.cards)
        assert (operator.value(alarm, "status"), operator.value(alarm, "reason")) == ("false_alarm", reason)


def test_a_card_has_a_picture_an_owner_notes_a_mute_and_a_report(operator):
    card, logbook = operator.card("A-506"), operator.window.session.assistant.logbook
    operator.until(lambda: not card.thumbnail.pixmap().isNull())
    logbook.sign_in("Noor")
    operator.choose_on_card("A-506", "card_take")
    operator.until(lambda: "→ Noor" in operator.reads(card))
    operator.choose_on_card("A-506", "card_assign")
    operator.qtbot.keyClicks(operator.find(QDialog).findChild(QLineEdit), "Ivo")
    operator.click("OK", operator.find(QDialog))
    operator.until(lambda: "→ Ivo" in operator.reads(card))
    operator.choose_on_card("A-506", "card_notes")
    operator.qtbot.keyClicks(operator.find(NotesDialog).note, "driver warned")
    operator.click("Add the note", operator.find(NotesDialog))
    operator.until(lambda: "Noor: driver warned" in operator.reads(card))
    assert [entry.text for entry in logbook.entries(alarm="A-506")] == ["driver warned"]
    operator.choose_on_card("A-506", "card_mute_30")
    operator.find(QDialog).findChild(QLineEdit).setText("stocktaking")
    operator.click("OK", operator.find(QDialog))
    operator.click("Confirm", operator.dialog)
    operator.until(lambda: "Muted" in operator.reads(card))
    assert list(operator.value("cam-04", "mutes")) == ["forklift"]
    assert events(operator)[-1][1].startswith("stocktaking (Mute")
    operator.choose_on_card("A-506", "card_report")
    assert "driver warned" in operator.window.chat.transcript.messages[-1].text


def test_the_keyboard_works_the_queue_and_a_second_enter_takes_no_other_card(operator):
    operator.window.activateWindow()
    operator.until(operator.window.isActiveWindow)

    def key(name):
        operator.qtbot.keyClick(QApplication.focusWidget(), Qt.Key[f"Key_{name}"])

    for name in ("F6", "Down", "Return"):
        key(name)
    operator.until(lambda: operator.window.queue.list.cards[1].is_settled)
    key("Return")
    key("Down")
    assert QApplication.focusWidget() is operator.card("A-506")
    key("Tab")
    key("Tab")
    key("Space")
    assert "A-506" in operator.reads(operator.find(FalseAlarmDialog))
    assert [operator.value(alarm, "status") for alarm in ("A-505", "A-506")] == ["acknowledged", "open"]


@pytest.mark.parametrize(("language", "flood"), [("en", "Alarm flood"), ("ko", "알람 폭주")])
def test_a_flood_is_named_and_five_cards_fit_a_small_screen(absent_operator, language, flood):
    operator = absent_operator
    operator.home.update(language=language)
    operator.launch()
    window = operator.window
    window.resize(1366, 700)
    point_at(operator, window.chat.composer)
    operator.until(lambda: window.queue.state)
    operator.choose("practice_flood")
    operator.until(lambda: window.queue.state.urgent and len(operator.cards) == len(window.queue.state.cards))
    for alarm in operator.cards[:2]:
        press(operator, alarm, "false")
        operator.find(FalseAlarmDialog).reason.setText("drill")
        operator.find(FalseAlarmDialog).accept()
        operator.until(lambda alarm=alarm: alarm not in operator.cards)
    assert window.queue.strip.text().startswith(flood)
    assert window.queue.list.widget().minimumSizeHint().width() <= window.queue.list.viewport().width()
    view, fifth = window.queue.list.viewport(), window.queue.list.cards[4]
    operator.until(lambda: view.rect().contains(fifth.mapTo(view, fifth.rect().bottomRight())))


def with_thousands_open(site):
    sources = [(camera["id"], kind) for camera in site["cameras"] for kind in camera["targets"]]
    times = (NOON - timedelta(minutes=10 * (5000 - n)) for n in range(5000))
    site["alarms"] = [
        {"id": f"A-{n}", "camera": sources[n % len(sources)][0], "type": sources[n % len(sources)][1], "at": str(time)}
        for n, time in enumerate(times)
    ]


def test_thousands_of_open_alarms_cost_few_widgets_and_little_time(absent_operator, tmp_path):
    operator = absent_operator
    operator.launch(site_file=site_file(tmp_path / "site.json", with_thousands_open))
    point_at(operator, operator.window.chat.composer)
    queue = operator.window.queue
    operator.until(lambda: len(operator.cards) == 20)
    assert (queue.heading.text(), "Stale" in operator.reads(queue)) == ("Open alarms: 5000", True)
    assert len(queue.findChildren(QWidget)) < 600
    start = time.thread_time()
    queue.list.show_state(queue.state)
    assert time.thread_time() - start < 0.05
    fall = arrives(operator, "cam-05", "fall")
    assert operator.cards[0] == fall
    operator.click("Show more", queue)
    operator.until(lambda: len(operator.cards) == 40)
