"""No proposal goes beyond the words, and nothing in the words is dropped unseen, whoever made the call."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.assistant import Options, open_assistant
from tests.conftest import starter_home
from tests.support import Chat, changes_of, quietly, site_file
from tools.declaration import Call

SILO, EXTRUDER, DOCK_1, DOCK_2 = "cam-07", "cam-06", "cam-03", "cam-04"


@pytest.fixture(scope="module")
def pinned(tmp_path_factory, store):
    """The bundled site at noon on Friday 1 January 2027, in Korea."""
    folder = tmp_path_factory.mktemp("pinned")
    with open_assistant(starter_home(folder), store, Options(site_file(folder / "site.json")), quietly) as assistant:
        yield assistant


@pytest.fixture
def noon(pinned):
    return Chat(pinned)


@pytest.fixture
def model_says(noon):
    """Answers a line with these calls, whatever the shortcut would have made of it."""
    starter, agent = noon.assistant.running, noon.assistant._agent

    def answer(line, *calls):
        agent.use_shortcut = False
        noon.script(list(calls))
        return noon.say(line)

    yield answer
    agent.use_shortcut = True
    noon.assistant.use_model(starter)


def off(*cameras, **more):
    return Call("set_monitoring", {"cameras": list(cameras), "on": False, **more})


def level(value, camera=SILO, **more):
    return Call("set_sensitivity", {"cameras": [camera], "level": value, **more})


def interval(seconds, camera=SILO, **more):
    return Call("set_detection_interval", {"cameras": [camera], "seconds": seconds, **more})


def mute(minutes, *cameras):
    return Call("mute_cameras", {"cameras": list(cameras), "minutes": minutes})


def acknowledge(*alarms):
    return Call("acknowledge_alarms", {"alarms": list(alarms)})


BEYOND_THE_WORDS = [
    ("delete all scenarios in the laboratory", Call("delete_scenario", {"scenarios": ["scn-1", "scn-2", "scn-3"]})),
    ("acknowledge all alarms in the canteen", acknowledge("A-505", "A-506", "A-507")),
    ("식당 알람 전부 확인 처리", acknowledge("A-505", "A-506", "A-507")),
    ("acknowledge the smoke alarm in the canteen", acknowledge("A-507")),
    ("acknowledge all open alarms (building C only)", acknowledge("A-505", "A-506", "A-507")),
    ("식당 공사하니까 거기 카메라 전부 30분 감시 꺼줘", off("all", for_minutes=30)),
    ("낼 아침부터 사일로 민감도 40으로", level(40)),
    ("shipping west off", off("Shipping")),
    ("turn off all cameras except the canteen", off("all")),
    ("turn off the battery charger temporarily", off("cam-09")),
    ("turn off the battery charger for today", off("cam-09")),
    ("turn off the battery charger while we weld", off("cam-09", for_minutes=60)),
    ("배터리 충전소 오늘만 꺼줘", off("cam-09")),
    ("turn off the silo until 15:00 London time", off(SILO, for_minutes=180)),
]


@pytest.mark.parametrize(("line", "call"), BEYOND_THE_WORDS)
def test_what_would_go_beyond_the_words_is_a_question(noon, model_says, line, call):
    for reply in (Chat(noon.assistant).say(line), model_says(line, call)):
        assert (reply.asks, reply.proposal) == (True, None)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("change the silo interval", interval(306)),
        ("make the silo a bit less sensitive", level(10, how="down_by")),
        ("lower the silo sensitivity by 15", level(15)),
        ("raise the silo sensitivity 15", level(15, how="down_by")),
        ("mute the silo", mute(60, SILO)),
        ("silo off for 20 minutes", off(SILO, for_minutes=200)),
        ("turn the silo on", off(SILO)),
        ("turn off the silo in 10 minutes", off(SILO, for_minutes=10)),
        ("turn off the silo tomorrow", off(SILO)),
        ("22시부터 23시까지 사일로 감시 꺼줘", off(SILO, for_minutes=660)),
        ("mute the silo for 20 min", Call("mute_cameras", {"cameras": [SILO], "minutes": 20, "types": ["fire"]})),
        ("extend the silo by 20 min", Call("extend_change", {"cameras": [SILO], "minutes": 200})),
        ("stop smoke detection on the extruder", off(EXTRUDER)),
        ("add fire to the silo", Call("change_targets", {"cameras": [SILO], "mode": "only", "types": ["fire"]})),
        ("add fire to the silo", Call("change_targets", {"cameras": [SILO], "mode": "add", "types": ["smoke"]})),
        ("acknowledge all alarms except the latest", acknowledge("A-507")),
        ("acknowledge all alarms except smoke", acknowledge("A-505", "A-506", "A-507")),
        ("silo interval 500 ms", interval(500)),
        ("사일로 간격 1분에 두 번", interval(60)),
        ("silo off until 15:00 UTC", off(SILO, for_minutes=180)),
    ],
)
def test_a_models_value_that_nobody_typed_is_a_question(model_says, line, call):
    reply = model_says(line, call)
    assert (reply.asks, reply.proposal) == (True, None)


@pytest.mark.parametrize(
    ("line", "call", "after"),
    [
        ("turn off the silo", off(SILO, for_minutes=10080), False),
        ("silo interval 60 seconds", interval(60, for_minutes=1), 60),
        ("give the silo the same sensitivity as the extruder hall", level(75), 75),
        ("lower the silo sensitivity by 15", level(45), 45),
        ("halve the silo sensitivity", level(30), 30),
    ],
)
def test_a_value_may_come_from_the_site_and_a_length_that_nobody_gave_is_taken_off(model_says, line, call, after):
    reply = model_says(line, call)
    assert [(change.after, change.for_minutes) for change in reply.changes] == [(after, None)]
    assert "Not used" not in reply.text


@pytest.mark.parametrize(
    ("line", "call", "types"),
    [
        ("extruder smoke sensitivity to 40, leave fire as is", level(40, EXTRUDER), ["smoke"]),
        ("mute just the helmet alarms on extruder for 20 min", mute(20, EXTRUDER), ["no_helmet"]),
    ],
)
def test_a_request_for_one_type_never_covers_the_whole_camera(noon, model_says, line, call, types):
    assert [change.types for change in model_says(line, call).changes] == [types]


def test_a_start_that_nobody_gave_is_taken_off(model_says):
    [change] = model_says("turn off the silo", off(SILO, starts_at="2027-01-01T18:00:00+09:00", daily=True)).changes
    assert (change.starts_at, change.daily) == (None, False)


def test_an_exception_is_never_acted_on(model_says):
    reply = model_says("압출실 빼고 나머지 카메라 전부 꺼줘", off("all"))
    assert len(reply.changes) == 8
    assert (EXTRUDER, "monitoring") not in changes_of(reply)


@pytest.mark.parametrize(
    ("line", "call", "unused"),
    [
        ("turn off the truck scale for 20 minutes", off("cam-02"), "20 minutes"),
        ("turn off the truck scale until 15:00", off("cam-02"), "15:00"),
        ("mute dock 1 and dock 2 for 5 min", mute(5, DOCK_1), "dock 2"),
        ("mute dock 1 and the silo for 5 min", mute(5, DOCK_1), "silo"),
        ("mute dock 1 and the canteen for 5 min", mute(5, DOCK_1), "canteen"),
        ("no forklift pings from dock 1 for 20 mins", mute(20, DOCK_1), "forklift"),
        ("silo sensitivity 70 and interval 40 s", level(70), "40 s"),
        ("mute shipping except the truck scale for 5 min", mute(5, "Shipping"), "truck scale"),
    ],
)
def test_what_the_calls_leave_unused_is_shown(model_says, line, call, unused):
    assert model_says(line, call).warnings[0].startswith(f"Not used from your words: “{unused}”.")


def test_any_number_that_is_proposed_was_typed(model_says):
    numbers = st.sampled_from([5, 20, 40, 70, 300])

    @settings(max_examples=120)
    @given(st.sampled_from([20, 40, 70]), st.sampled_from([None, 5, 20]), numbers, st.none() | numbers)
    def check(value, minutes, called_value, called_minutes):
        line = f"set the silo sensitivity to {value}" + (f" for {minutes} minutes" if minutes else "")
        reply = model_says(line, level(called_value, for_minutes=called_minutes))
        assert reply.changes or (called_value, called_minutes) != (value, minutes)
        for change in reply.changes:
            assert change.after == value
            assert change.for_minutes == minutes or (not change.for_minutes and f"“{minutes} minutes”" in reply.text)

    check()


@pytest.mark.parametrize(
    ("lines", "changes"),
    [
        ("acknowledge all alarms except the latest", {"A-505": "acknowledged", "A-506": "acknowledged"}),
        ("알람 전부 확인 처리해줘 마지막 것만 빼고", {"A-505": "acknowledged", "A-506": "acknowledged"}),
        ("사일로 간격 1분에 두 번", {SILO: 30}),
        ("have the silo check 4 times a minute", {SILO: 15}),
        ("silo interval 2000 ms", {SILO: 2}),
        ("silo interval 500 ms", {}),
        ("charger smoke wasn't a false alarm", {}),
        ("충전소 연기 오탐 아님", {}),
        ("forklift just hit a ped dock 2", {}),
    ],
)
def test_what_the_starter_proposes(noon, lines, changes):
    assert {change.target: change.after for change in noon.say(*lines.split("|")).changes} == changes


@pytest.mark.parametrize(
    ("lines", "minutes"),
    [
        ("silo off until 15:00 UTC", 720),
        ("turn off the battery charger temporarily|30 min", 30),
        ("배터리 충전소 오늘만 꺼줘|18시까지", 360),
    ],
)
def test_lengths(noon, lines, minutes):
    assert [change.for_minutes for change in noon.say(*lines.split("|")).changes] == [minutes]


@pytest.mark.parametrize("first", ["silo sensitivity 90", "raise the silo sensitivity by 25"])
def test_a_bare_number_is_for_the_setting_that_was_just_changed(chat, first):
    chat.do(first)
    assert changes_of(chat.say("too much, make it 70")) == {(SILO, "sensitivity"): 70}


def test_extending_is_no_interval(chat):
    chat.do("dock 2 off for 20 min")
    assert [(c.field, c.for_minutes) for c in chat.say("extend dock 2 by 30 min").changes] == [("monitoring", 50)]
    chat.assistant._agent.use_shortcut = False
    chat.script([interval(1800, DOCK_2, how="up_by")])
    assert chat.say("extend dock 2 by 30 min").asks


@pytest.mark.parametrize(
    "lines",
    [
        "drum of acetone split open at dock 1, fumes everywhere",
        "FIRE dock 2 pallets burnign",
        "forklift just hit a ped dock 2",
        "분쇄기에 손 끼임",
        "압출실 작업자 감전",
        "분쇄기 협착 사고",
        "what does the interval do?|but a worker just collapsed",
    ],
)
def test_emergencies(noon, lines):
    assert noon.say(*lines.split("|")).calls[0].tool == "report_emergency"


def test_a_grave_alarm_is_dismissed_only_with_a_reason_and_the_stronger_warning(chat):
    proposal = chat.say("mark A-507 as a false alarm")
    assert (proposal.needs_reason, proposal.reason, "life-safety alarm" in proposal.warnings[0]) == (True, "", True)
    again = chat.confirm(proposal)
    assert (again.proposal, chat.value("A-507", "status")) == (proposal.proposal, "open")
    chat.assistant.decide(chat.id, again.proposal, True, reason="steam")
    assert (chat.value("A-507", "status"), chat.value("A-507", "reason")) == ("false_alarm", "steam")
    assert not chat.say("mark A-506 as a false alarm").needs_reason


def test_dismissing_by_another_name_needs_the_reason_too(noon):
    assert noon.say("dismiss A-507").needs_reason
    assert not noon.say("acknowledge A-507").needs_reason


@pytest.mark.parametrize(
    ("line", "reason"), [("A-507 is a false alarm", ""), ("A-507 is false because of dust", "dust")]
)
def test_a_model_cannot_supply_the_reason(model_says, line, reason):
    reply = model_says(line, Call("mark_false_alarm", {"alarms": ["A-507"], "reason": "steam"}))
    assert reply.reason.removeprefix("of ") == reason


def test_removing_any_target_gets_the_stronger_warning(noon):
    assert noon.say("remove person detection from dock 2").warnings == ["This stops the detection of: person."]


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        ("alarms except smoke", "Alarms (except smoke, any time up to 01-01 12:00): 4"),
        ("연기 빼고 알람 보여줘", "알람 (연기 제외, 01-01 12:00까지 전체 기간) 4건"),
        ("which cameras do not detect fire?", "Cameras (not detecting fire): 8"),
        ("화재 감지 안 하는 카메라", "카메라 (화재 감지 안 함) 8대"),
        ("alarms on Thursday", "Alarms (2026-12-31 00:00 to 01-01 00:00): 3"),
        ("alarms on Monday", "Alarms (2026-12-28 00:00 to 2026-12-29 00:00): 0"),
        ("alarms last shift", "Alarms (2026-12-31 22:00 to 01-01 06:00): 1"),
        ("alarms this shift", "Alarms (01-01 06:00 to 01-01 12:00): 4"),
        ("PPE violations", "Alarms (no helmet, no vest, any time up to 01-01 12:00): 2"),
        ("alarms in the canteen", "I do not know “canteen”"),
        ("식당 알람 보여줘", "“식당”에 해당하는"),
        ("show alarms that aren't smoke", "Alarms (except smoke, any time up to 01-01 12:00): 4"),
        ("alarms that weren't false alarms", "Alarms (except false alarm, any time up to 01-01 12:00): 5"),
        ("alarms that aren't from dock 2", "Alarms (9 cameras, any time up to 01-01 12:00): 6"),
        ("how many non-smoke alarms today", "Alarms (except smoke, 01-01 00:00 to 01-01 12:00): 2"),
        ("연기 감지 말고 열려있는 알람 목록", "알람 (미처리, 연기 제외, 01-01 12:00까지 전체 기간) 2건"),
        ("which cams dont detect person", "Cameras (not detecting person): 3"),
        ("which cameras are not watching", "Cameras (monitoring off): 1"),
        ("last 2 alarms", "⚠ This is not narrowed down by “2”."),
        ("alarms except today", "I could not tell exactly what is to be left out"),
    ],
)
def test_a_filter_is_applied_or_asked_about(noon, line, heading):
    assert noon.say(line).text.startswith(heading)


@pytest.mark.parametrize("first", ["show A-505", "mute dock 1 for 5 min"])
@pytest.mark.parametrize("line", ["any alarms that are still open?", "is it quiet, any open alarms?"])
def test_a_stray_that_or_it_narrows_no_question_about_alarms(noon, first, line):
    assert noon.say(first, line).text.startswith("Alarms (open, any time up to 01-01 12:00): 3")


def test_a_list_that_is_narrowed_to_the_last_one_says_so(noon):
    assert "among the 3 just spoken of" in noon.say("show the open alarms", "which of those alarms are smoke?").text


@pytest.mark.parametrize(
    "line", ["dock 1 off for a fortnight", "dock 1 off for yonks", "하역장 1 반나절 꺼줘", "하역장 1 점심 끝나고 꺼"]
)
def test_a_length_or_start_that_is_not_understood_never_becomes_off_for_good_unseen(model_says, line):
    reply = model_says(line, off(DOCK_1))
    assert reply.asks or reply.warnings[0].startswith("Not used from your words: “yonks”")


@pytest.mark.parametrize(
    "line", ["10분 연장해줘", "10분 더", "give it 10 more minutes", "dock 2 off for another 10 min"]
)
def test_more_minutes_never_shorten_a_pause(chat, line):
    chat.do("turn off monitoring on dock 2 for 30 min")
    reply = chat.say(line)
    assert reply.asks or [change.for_minutes for change in reply.changes] == [40]
    chat.assistant._agent.use_shortcut = False
    chat.script([off(DOCK_2, for_minutes=10)])
    assert not chat.say(line).proposal


def test_the_question_about_more_minutes_offers_to_extend(chat):
    chat.do("turn off monitoring on dock 2 for 30 min")
    chat.script([off(DOCK_2, for_minutes=10)])
    chat.assistant._agent.use_shortcut = False
    [restated] = chat.say("turn off monitoring on dock 2 for another 10 min").choices
    chat.assistant._agent.use_shortcut = True
    assert chat.say(restated).changes[0].for_minutes == 40


def test_a_model_can_neither_reverse_a_filter_nor_drop_it_unseen(model_says):
    assert "except smoke" in model_says("alarms except smoke", Call("get_alarms", {"types": ["smoke"]})).text
    assert "not narrowed down by “yesterday”" in model_says("show alarms from yesterday", Call("get_alarms")).text
