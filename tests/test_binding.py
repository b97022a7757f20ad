"""What becomes of the calls that our model writes. The model is scripted; scanner, grammar, site and gate are real."""

import pytest

from app.assistant import Options, open_assistant
from tests.conftest import starter_home
from tests.support import Chat, quietly, site_file


@pytest.fixture(scope="module")
def pinned(tmp_path_factory, store):
    """The bundled site at noon on Friday 1 January 2027, in Korea."""
    folder = tmp_path_factory.mktemp("pinned")
    with open_assistant(starter_home(folder), store, Options(site_file(folder / "site.json")), quietly) as assistant:
        yield assistant


@pytest.fixture
def noon(pinned):
    return Chat(pinned)


def last_reply(chat, conversation):
    """Turns are parted by " | ", and each is a line, " = " and its calls."""
    return [chat.mean(*turn.split(" = ")) for turn in conversation.split(" | ")][-1]


def in_brief(change):
    parts = [
        change.target[-2:] if change.target.startswith("cam") else change.target,
        change.after,
        *(change.types or ()),
    ]
    parts += [f"for {change.for_minutes}"] if change.for_minutes else []
    parts += [f"from {change.starts_at:%d %H:%M}"] if change.starts_at else []
    return " ".join(map(str, [*parts, *["daily"] * change.daily]))


PROPOSED = {
    "silo sens 70 = set_sensitivity c1 to n1": "07 70",
    "silo sens down 15 = set_sensitivity c1 down_by n1": "07 45",
    "silo sens -5 = set_sensitivity c1 down_by n1": "07 55",
    "silo flat out = set_sensitivity c1 to max": "07 100",
    "scale twice as often = set_detection_interval c1 times half": "02 15",
    "scale every 505 = set_detection_interval c1 to e1": "02 505",
    "scale every 2 minuts = set_detection_interval c1 to d1": "02 120",
    "camera 7 off for 2 huors = set_monitoring c1 off for d1": "07 False for 120",
    "cameras 1-3 sens 40 = set_sensitivity a1 to n1": "01 40, 02 40, 03 40",
    "both docks off = set_monitoring g1 each off": "03 False, 04 False",
    "shipping off, not dock 1 = set_monitoring a1 off except c1": "04 False, 05 False",
    "shipping dock 2 off = set_monitoring a1 c1 off": "04 False",
    "services sens 60 but not the dead one = set_sensitivity a1 except offline to n1": "09 60",
    "anything over 72 to 70 = set_sensitivity all sensitivity above n1 to n2": "06 70, 09 70",
    "the paused one back on = set_monitoring on paused": "08 True",
    "fire cameras every 3s = set_detection_interval all detecting fire to d1": "06 3, 09 3",
    "wherever there is smoke now, 2s = set_detection_interval all alarmed smoke to d1": "09 2",
    "dock 2 like dock 1 = set_sensitivity c1 as c2; set_detection_interval c1 as c2": "04 65, 04 12",
    "dock 2 5 above dock 1 = set_sensitivity c1 as c2 up_by n1": "04 70",
    "swap sens of silo and extruder = set_sensitivity c1 as c2; set_sensitivity c2 as c1": "07 75, 06 60",
    "silo to watch what the charger does = change_targets c1 as c2": "07 ['fire', 'smoke']",
    "if the tower is down, silo 5s = only_if c1 offline; set_detection_interval c2 to d1": "07 5",
    "just smoke quiet on extruder 20 min = mute_cameras c1 smoke for d1": "06 20 smoke",
    "silo off till 1330 = set_monitoring c1 off until n1": "07 False for 90",
    "silo off for the rest of the shift = set_monitoring c1 off until shift_end": "07 False for 120",
    "silo off in 20 min for an hour = set_monitoring c1 off from d1 for d2": "07 False for 60 from 01 12:20",
    "22시부터 23시까지 사일로 감시 꺼줘 = set_monitoring c1 off from t1 until t2": "07 False for 60 from 01 22:00",
    "silo off tomorrow at 2 = set_monitoring c1 off from p1 n1": "07 False from 02 14:00",
    "silo off tonight at 2 = set_monitoring c1 off from p1 n1": "07 False from 02 02:00",
    "silo off monday 6am = set_monitoring c1 off from p1 t1": "07 False from 04 06:00",
    "silo 80 nightly from 2200 = set_sensitivity c1 daily to n1 from n2": "07 80 from 01 22:00 daily",
    "ack 505 and 506 = acknowledge_alarms e1 e2": "A-505 acknowledged, A-506 acknowledged",
    "ack the charger one = acknowledge_alarms c1": "A-507 acknowledged",
    "ack the 11:20 one = acknowledge_alarms at t1": "A-506 acknowledged",
    "ack all but the newest = acknowledge_alarms all except latest": "A-506 acknowledged, A-505 acknowledged",
    "reopen today's smoke = reopen_alarms smoke during p1": "A-504 open",
    '507 to Dana Cole = assign_alarm e1 "Dana Cole"': "A-507 Dana Cole",
    "lone climber off = set_scenario_enabled s1 off": "scn-2 False",
    "the silo's rule off = set_scenario_enabled c1 off": "scn-2 False",
    'on silo: door left open = add_scenario c1 "door left open"': "07 door left open",
    "dock sens 70 = set_sensitivity g1 to n1 | 2 = set_sensitivity n1 to N1": "04 70",
    "dock sens 70 = set_sensitivity g1 to n1 | both = set_sensitivity it each to N1": "03 70, 04 70",
    "dock sens 70 = set_sensitivity g1 to n1 | the first = choose first": "03 70",
    "silo sens 70 = set_sensitivity c1 to n1 | yes = choose": "07 70",
    "how is silo = get_cameras c1 | thanks = small_talk thanks | turn it off = set_monitoring it off": "07 False",
    "silo off 2 hours = set_monitoring c1 off for d1 | no, 3 = set_monitoring it off for n1": "07 False for 180",
    "dock 2 off = set_monitoring c1 off | I meant 1 = set_monitoring n1 off": "03 False",
    "what's open = get_alarms open | ack the second = acknowledge_alarms it second": "A-506 acknowledged",
    "is 507 open = get_alarms e1 | mute there 5 min = mute_cameras it for d1": "09 5",
    "how is dock 2 = get_cameras c1 | ack its alarm = acknowledge_alarms it": "A-506 acknowledged",
}


@pytest.mark.parametrize(("conversation", "changes"), PROPOSED.items())
def test_calls_become_these_changes(noon, conversation, changes):
    reply = last_reply(noon, conversation)
    assert ", ".join(map(in_brief, reply.changes)) == changes, reply.text
    assert not any("Not used" in warning for warning in reply.warnings)


ASKED = {
    "dock off = set_monitoring g1 off": "Which camera",
    "dock 9 off = set_monitoring u1 off": "no camera called “dock 9”",
    "canteen off = set_monitoring unknown off": "do not know that place",
    "all off but the canteen = set_monitoring all off except unknown": "left out",
    "delete every rule in the lab = delete_scenario unknown each": "Which scenario",
    "off = set_monitoring off": "Which camera",
    "turn it off = set_monitoring it off": "Which camera",
    "list cameras = get_cameras | turn it off = set_monitoring it off": "Which camera",
    "silo a bit lower = set_sensitivity c1 down_by unsaid": "What should the sensitivity be",
    "silo off while they weld = set_monitoring c1 off for unsaid": "For how long",
    "silo off tomorrow = set_monitoring c1 off from p1": "?",
    "silo off until 15:00 BST = set_monitoring c1 off until t1": "time zone",
    "ack it = acknowledge_alarms it": "Which alarm",
    "ack 999 = acknowledge_alarms n1": "no alarm 999",
    "ack the open one = acknowledge_alarms open": "Which alarm",
    "assign 507 = assign_alarm e1": "Whom",
}


@pytest.mark.parametrize(("conversation", "question"), ASKED.items())
def test_what_is_missing_unknown_or_ambiguous_is_asked(noon, conversation, question):
    reply = last_reply(noon, conversation)
    assert (reply.asks, reply.changes) == (True, [])
    assert question in reply.text


@pytest.mark.parametrize(
    ("conversation", "cause"),
    [
        (
            "if silo is over 90 drop it to 50 = set_sensitivity c1 sensitivity above n1 to n2",
            "does not hold for Resin Silo",
        ),
        ("if silo is down, scale 5s = only_if c1 offline; set_detection_interval c2 to d1", "does not hold"),
        ("silo sens 120 = set_sensitivity c1 to n1", "120"),
        ("silo off today at 9am = set_monitoring c1 off from p1 t1", "today 9am"),
        ("silo off from 2575 = set_monitoring c1 off from n1", "2575"),
    ],
)
def test_what_cannot_be_done_says_why(noon, conversation, cause):
    reply = last_reply(noon, conversation)
    assert not reply.changes
    assert cause in reply.text


def test_a_place_amount_or_time_that_no_call_uses_is_shown(noon):
    reply = noon.mean("all off at 3pm for 10 min except dock 2", "set_monitoring all off")
    assert "“3pm”, “10 min”, “dock 2”" in reply.warnings[0]
    assert "yesterday" in noon.mean("alarms yesterday", "get_alarms").text.splitlines()[-1]


@pytest.mark.parametrize(
    "calls", ["set_sensitivity c2 to n1", "set_sensitivity c1 to 80", 'write_log "not typed"', "rm -rf"]
)
def test_the_model_can_write_no_target_value_or_text_of_its_own(noon, calls):
    reply = noon.mean("silo $c2 sens 70", calls)
    assert "cannot be written" in reply.text


@pytest.mark.parametrize(
    ("conversation", "ids"),
    [
        ("smoke alarms yesterday = get_alarms smoke during p1", ["A-501"]),
        ("alarms but no smoke today = get_alarms except smoke during p1", ["A-506", "A-505"]),
        ("alarms in the last hour = get_alarms during p1", ["A-507", "A-506"]),
        ("alarms yesterday from 10 to 11 = get_alarms during p1 from n1 until n2", ["A-502"]),
        ("alarms since 11:30 = get_alarms from t1", ["A-507"]),
        ("extruder alarms today = get_alarms c1 during p1 | and yesterday = get_alarms C1 during p1", ["A-501"]),
    ],
)
def test_lists_are_narrowed(noon, conversation, ids):
    reply = last_reply(noon, conversation)
    assert [word for word in reply.text.split() if word.startswith("A-5")] == ids, reply.text


UNSURE = "silo down to 40", ("set_sensitivity c1 to n1", 0.5), ("set_detection_interval c1 to n1", 0.4)


def test_when_unsure_the_readings_are_offered_and_a_choice_still_needs_confirming(noon):
    reply = noon.mean(*UNSURE)
    assert (reply.asks, reply.proposal, len(reply.choices)) == (True, None, 2)
    chosen = noon.say(reply.choices[1])
    assert (chosen.changes[0].field, chosen.decided_by) == ("detection_interval_s", "shortcut")
    noon.mean(*UNSURE)
    assert noon.mean("yeah", "choose").changes[0].field == "sensitivity"


def test_readings_that_come_to_the_same_change_add_up(noon):
    assert noon.mean("silo 60 to 70", ("set_sensitivity c1 to n2", 0.5), ("set_sensitivity it c1 to n2", 0.4)).asks
    noon.mean("how is silo", "get_cameras c1")
    assert noon.mean("silo to 70", ("set_sensitivity c1 to n1", 0.5), ("set_sensitivity it to n1", 0.4)).proposal


def test_a_modest_chance_of_an_emergency_leads_with_the_call_for_help(noon):
    reply = noon.mean("flames at silo, off 5 min", ("set_monitoring c1 off for d1", 0.8), ("report_emergency c1", 0.2))
    assert [call.tool for call in reply.calls] == ["report_emergency", "set_monitoring"]
    assert reply.proposal
