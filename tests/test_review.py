"""The review's figures, against pasts whose right answers are known."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.past import Past
from tests.support import site_file
from tools.blocks import Chart, Table
from tools.declaration import Call
from tools.desk.adjustments import Side, verdict
from tools.desk.figures import time_covered
from tools.downtime import Span
from tools.sites.alarms import Alarm

START, HOUR, DAY = datetime(2027, 1, 1, tzinfo=UTC), timedelta(hours=1), timedelta(days=1)


def review(chat, words="review", **arguments):
    return chat.assistant.act(chat.id, Call("get_review", arguments), words)


def table(reply, title):
    """Each row by its first cell."""
    [found] = [block for block in reply.blocks if isinstance(block, Table) and block.title == title]
    return {row[0]: list(row[1:]) for row in found.rows}


def chart(reply, title):
    [found] = [block for block in reply.blocks if isinstance(block, Chart) and block.title == title]
    return found.points


@pytest.fixture
def fortnight(start, home, tmp_path):
    past = Past()
    for day in range(1, 7):  # The extruder cries wolf, and the dock does not.
        past.alarm(past.ago(days=day), "cam-06", "smoke", "false_alarm", "steam", after_minutes=day)
        past.alarm(past.ago(days=day, hours=3), "cam-03", "no_vest", "acknowledged", after_minutes=10 + day)
    for second in range(0, 120, 10):
        past.alarm(past.ago(hours=5, seconds=second), "cam-05", "no_helmet")
    past.alarm(past.ago(hours=2), "cam-06", "fire", "acknowledged")
    for day in (8, 9, 10):
        past.alarm(past.ago(days=day), "cam-01", "person", "acknowledged", after_minutes=30)
    past.change(past.ago(days=7, hours=1), "cam-04", "monitoring", True, False)
    past.change(past.ago(days=6, hours=21), "cam-04", "monitoring", False, True)
    past.change(past.ago(days=2), "cam-02", "muted_minutes", 0, 90)
    return start(site_file=past.plant(home, tmp_path / "site.json"))


def test_the_figures_of_a_week_and_the_change_on_the_week_before(fortnight):
    reply = review(fortnight)
    assert table(reply, "Key figures") == {
        "Alarms": [25, 3, 22],
        "Fire, smoke and fall alarms": [7, 0, 7],
        "Still open": [12, 0, 12],
        "False alarms": [6, 0, 6],
        "False-alarm rate (% of closed alarms)": [46, 0, 46],
        "Time to acknowledge, median (min)": [8.5, 30, -21.5],
        "Time to acknowledge, 9 in 10 within (min)": [15, 30, -15],
        "Time unwatched: off or offline (camera hours)": [3, 1, 2],
        "Time muted (camera hours)": [1.5, 0, 1.5],
        "Floods": [1, 0, 1],
        "Bursts of chatter": [1, 0, 1],
    }
    assert "known for the 12 of 13 closed alarms" in reply.text
    cameras = table(reply, "By camera")
    assert cameras["Extruder Hall"] == [7, 0, 6, 86, 3.5, 0, 0]
    assert cameras["Loading Dock 2"] == [0, 0, 0, "", "", 3, 0]
    assert cameras["Visitor Entrance"][:2] == [0, 3]
    assert table(reply, "By type")["no helmet"] == [12, 0, 0, "", ""]
    assert table(reply, "Chatter")["Pallet Stacker"][:3] == ["no helmet", 1, 12]
    assert table(reply, "Cameras that cry wolf") == {"Extruder Hall": [6, 86, "smoke", "“steam” × 6"]}
    assert "None through Shiftmate" in table(reply, "Did the last adjustment help?")["Extruder Hall"][1]
    for title in ("Alarms by day", "Alarms by hour of the day", "The busiest cameras"):
        assert [sum(getattr(point, name) for point in chart(reply, title)) for name in ("value", "part")] == [25, 6]


def test_it_is_narrowed_down_and_says_how(fortnight):
    reply = review(fortnight, "분석", cameras=["cam-06"], types=["smoke"])
    assert table(reply, "주요 지표")["알람"] == [6, 0, 6]
    assert list(table(reply, "카메라별")) == ["압출실"]
    assert "압출실 · 연기" in reply.text
    since = (datetime.now().astimezone() - 3 * HOUR).isoformat()
    assert table(review(fortnight, since=since), "Key figures")["Alarms"] == [1, 12, -11]


def test_hours_are_the_sites_and_an_alarm_of_this_very_moment_counts(start, tmp_path):
    def with_one_more(site):
        site["alarms"].append({"id": "A-508", "camera": "cam-09", "type": "fire", "at": site["now"]})

    reply = review(start(site_file=site_file(tmp_path / "site.json", with_one_more)), since="2027-01-01 00:00")
    hours = {point.label: point.value for point in chart(reply, "Alarms by hour of the day") if point.value}
    assert hours == {"07": 1, "09": 1, "11": 2, "12": 1}
    assert "Too few alarms were closed" in reply.text


def test_an_impossible_period_is_refused_with_its_cause(talk):
    for arguments, cause in (
        ({"since": "2020-02-01 00:00", "until": "2020-01-01 00:00"}, "must start before it ends"),
        ({"since": "2999-01-01 00:00"}, "must start before it ends"),
        ({"since": "0001-01-02 00:00"}, "10 years at most"),
        ({"until": "0001-01-02 00:00"}, "10 years at most"),
        ({"since": "2027-13-01 00:00"}, "2027-13-01"),
        ({"cameras": ["cam-99"]}, "cam-99"),
    ):
        reply = review(talk, **arguments)
        assert not reply.title and cause in reply.text, reply.text


def test_it_says_whether_each_adjustment_helped(start, home, tmp_path):
    past = Past()
    for hours in range(6, 20 * 24, 8):
        at, is_before = past.ago(hours=hours), hours > 6 * 24
        past.alarm(at, "cam-03", "person", "false_alarm")
        if is_before or hours == 6:
            past.alarm(at, "cam-06", "smoke", "false_alarm")
            past.alarm(at, "cam-07", "person", "false_alarm")
        if is_before:
            past.alarm(at + HOUR, "cam-07", "fall", "acknowledged")
    for camera in ("cam-03", "cam-06", "cam-07", "cam-09"):
        past.change(past.ago(days=6), camera, "sensitivity", 75, 60)
    past.change(past.ago(days=1), "cam-06", "sensitivity", 60, 10, for_minutes=5, back_to=60)
    past.change(past.ago(hours=2), "cam-01", "sensitivity", 45, 40)
    found = table(review(start(site_file=past.plant(home, tmp_path / "site.json"))), "Did the last adjustment help?")
    assert found["Extruder Hall"][1:] == [
        "sensitivity 75 → 60",
        3,
        0.2,
        "Helped: fewer false alarms than chance explains.",
    ]
    assert "real alarms fell too, from 3.0 to 0.0" in found["Resin Silo"][-1]
    assert found["Loading Dock 1"][-1].startswith("No clear change")
    assert found["Battery Charger"][-1] == "Too few false alarms to tell."
    assert found["Visitor Entrance"][-1].startswith("Too soon")


def judged(false_at, open_at=(), spans=()):
    """Of an adjustment at START, with a week on each side."""
    alarms = [Alarm("A", "c", ("smoke",), at, "false_alarm") for at in false_at]
    alarms += [Alarm("A", "c", ("smoke",), at) for at in open_at]
    return verdict(Side.of(alarms, spans, START - 7 * DAY, START), Side.of(alarms, spans, START, START + 7 * DAY))


def test_nothing_but_fewer_false_alarms_is_taken_for_an_improvement():
    before, after = ([START + sign * 8 * n * HOUR for n in range(1, 21)] for sign in (-1, 1))
    assert judged(before) == "helped"
    assert judged(after) == "worse"
    assert judged(before, open_at=after) == "unjudged"
    assert judged([START - DAY + timedelta(seconds=20 * n) for n in range(50)]) == "too_few"
    assert judged(before, spans=[Span("c", "paused", "", START + HOUR)]) == "too_soon"
    assert judged([*before, *after[:5]], spans=[Span("c", "offline", "", START + 2 * DAY)]) == "unclear"


def test_an_adjustment_that_did_nothing_is_seldom_credited():
    chance = random.Random(1)
    verdicts = [judged([START + chance.uniform(-7, 7) * DAY for _ in range(40)]) for _ in range(400)]
    assert verdicts.count("unclear") >= 0.94 * len(verdicts)


def test_time_that_is_lost_twice_over_counts_once():
    spans = [
        Span("a", "paused", "", START - HOUR, START + 3 * HOUR),
        Span("a", "offline", "", START + HOUR, START + 2 * HOUR),
        Span("a", "offline", "", START + 9 * HOUR),
        Span("b", "offline", "", START - DAY, START),
    ]
    assert time_covered(spans, START, START + 10 * HOUR) == {"a": 4 * HOUR}


@pytest.mark.parametrize(
    "line", ["false alarm rate and response times for the last 3 days", "최근 3일 오탐률 분석해줘"]
)
def test_it_is_asked_for_in_plain_words(talk, line):
    [call] = talk.say(line).calls
    assert call.tool == "get_review" and call.arguments["since"]


def test_alarms_closed_singly_and_at_one_stroke_are_all_timed(chat):
    assistant = chat.assistant
    raised = assistant.site.add_alarms([("cam-07", "person", assistant.logbook.now())] * 3)
    names = [alarm.id for alarm in raised]
    for alarms in (names[:1], names[1:]):
        chat.confirm(assistant.act(chat.id, Call("acknowledge_alarms", {"alarms": alarms}), "pressed"))
    assert assistant.audit.closings(assistant.site.id, None).keys() == set(names)
