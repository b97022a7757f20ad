"""What operators type, answered with the real starter model on the bundled site."""

import pytest

from tests.support import changes_of, site_file, with_500_cameras

INTERVAL, SENSITIVITY = "detection_interval_s", "sensitivity"


@pytest.mark.parametrize(
    ("lines", "targets", "field", "after"),
    [
        ("have the resin silo check every two minutes", "cam-07", INTERVAL, 120),
        ("압출실 sensitivity 팔십으로 해줘", "cam-06", SENSITIVITY, 80),
        ("lower the truck scale sensitivity by 15", "cam-02", SENSITIVITY, 35),
        ("double the interval on the pallet stacker", "cam-05", INTERVAL, 16),
        ("분쇄기 감시 다시 켜줘", "cam-08", "monitoring", True),
        ("add fire detection to the resin silo", "cam-07", "targets", ["fall", "fire", "person"]),
        ("계근대 한 시간 음소거", "cam-02", "muted_minutes", 60),
        ("mute all of shipping except dock 1 for 10 min", "cam-04 cam-05", "muted_minutes", 10),
        ("물류동 카메라 하역장 1 빼고 전부 꺼줘", "cam-04 cam-05", "monitoring", False),
        ("the resin silo has sensitivity 60, make it 72", "cam-07", SENSITIVITY, 72),
        ("disable the lone climber scenario", "scn-2", "enabled", False),
        ("비상구 막힘 시나리오 삭제해줘", "scn-3", "deleted", True),
        ("acknowledge all open alarms", "A-505 A-506 A-507", "status", "acknowledged"),
        ("507 오탐 처리해줘", "A-507", "status", "false_alarm"),
        ("set the dock sensitivity to 40|2", "cam-04", SENSITIVITY, 40),
        ("냉각탑 민감도 바꿔줘|44", "cam-10", SENSITIVITY, 44),
        ("resin silo interval 40 seconds|no, 50", "cam-07", INTERVAL, 50),
        ("how sensitive is the truck scale?|make it 62", "cam-02", SENSITIVITY, 62),
        ("how often does the resin silo check?|what about its sensitivity?|raise that by 5", "cam-07", SENSITIVITY, 65),
    ],
)
def test_changes(talk, lines, targets, field, after):
    assert changes_of(talk.say(*lines.split("|"))) == {(target, field): after for target in targets.split()}


@pytest.mark.parametrize(
    "line",
    [
        "do not turn off the extruder hall",
        "계근대 감시 끄지 마",
        "what would happen if we set the resin silo sensitivity to 10?",
        "night shift already muted the truck scale for an hour",
        "how do I turn off monitoring on a camera?",
        "is the resin silo sensitivity 80?",
        "switch off the fan in the extruder hall",
        "make the resin silo interval 5 seconds longer than the dock's",
    ],
)
def test_what_is_no_command_proposes_nothing(talk, line):
    assert not talk.say(line).proposal


@pytest.mark.parametrize(
    ("line", "choice"),
    [
        ("turn off all the canteen cameras", "Truck Scale"),
        ("set dock 7 sensitivity to 30", "Truck Scale"),
        ("식당이랑 계근대 빼고 모든 카메라 민감도 30", "계근대"),
        ("하역장 민감도 30으로 바꿔줘", "하역장 2"),
        ("acknowledge the alarm", "A-507"),
    ],
)
def test_an_unclear_target_is_asked_about_with_real_choices(talk, line, choice):
    reply = talk.say(line)
    assert (reply.asks, reply.proposal) == (True, None)
    assert any(choice in offered for offered in reply.choices)


def test_the_starter_asks_rather_than_do_half_of_two_changes(talk):
    reply = talk.say("set the resin silo sensitivity to 40 and mute the truck scale for 10 minutes")
    assert (reply.asks, reply.proposal) == (True, None)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("which cameras are offline?", "Cooling Tower"),
        ("배터리 충전소 민감도 몇이야?", "민감도 85"),
        ("how many open alarms are there?", "): 3"),
        ("which camera had the most alarms?", "\n• Extruder Hall | 2"),
        ("list the scenarios", "Trailer gap"),
        ("system status", "Open alarms | 3"),
        ("what can you do?", "undo the last change"),
        ("order more gloves for the warehouse", "I cannot do that"),
        ("set the resin silo sensitivity to 140", "from 0 to 100"),
        ("set the resin silo sensitivity to 60", "Already so"),
        ("x" * 1001, "longer than 1000"),
    ],
)
def test_replies_that_change_nothing(talk, line, words):
    reply = talk.say(line)
    assert words in reply.text
    assert not reply.proposal


def test_alarm_replies_state_their_time_window(start, tmp_path):
    reply = start(site_file=site_file(tmp_path / "site.json")).say("show alarms from the last hour")
    assert reply.text.startswith("Alarms (01-01 11:00 to 01-01 12:00): 2")


@pytest.mark.parametrize(("line", "lead"), [("stop the press!", "EMERGENCY"), ("사람이 쓰러졌어", "비상")])
def test_an_emergency_leads_with_the_stop_and_the_contact(talk, line, lead):
    talk.assistant.home.update(emergency_contact="ext. 4400")
    first_line = talk.say(line).text.splitlines()[0]
    assert lead in first_line
    assert "ext. 4400" in first_line


@pytest.mark.parametrize("use_shortcut", [True, False])
def test_the_200th_turn_on_500_cameras_is_as_right_as_the_first(start, tmp_path, use_shortcut):
    chat = start(site_file=site_file(tmp_path / "site.json", with_500_cameras), use_shortcut=use_shortcut)
    for number in range(301, 501, 1 if use_shortcut else 10):
        level = 50 + number % 40
        line = f"set kiln {number} sensitivity to {level}" if number % 2 else f"소성로 {number} 민감도 {level}로 바꿔줘"
        assert changes_of(chat.say(line)) == {(f"cam-{number}", SENSITIVITY): level}
