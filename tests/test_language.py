"""Finding names, amounts and times in a line."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.language.quantities import number_from
from tools.language.scan import scan
from tools.language.times import window_in

NOON = datetime.fromisoformat("2027-03-10T12:00+09:00")
SINO_DIGITS = ["", *"일이삼사오육칠팔구"]
PIECES = (
    "dock 2 하역장 번 cam-04 A-505 30 초 sec until 15:00 all except , and 빼고 어제 - 1e9 9999999999 half 2월 31일 ’ {"
)


def values(text, site, kind):
    return [mention.value for mention in scan(text, site).of(kind)]


@pytest.mark.parametrize(
    ("text", "cameras"),
    [
        ("the resin silo", [("cam-07",)]),
        ("extruedr hall", [("cam-06",)]),
        ("camera 9", [("cam-09",)]),
        ("5번 카메라", [("cam-05",)]),
        ("2번 하역장에서", [("cam-04",)]),
        ("냉각탑이랑 분쇄기는", [("cam-10",), ("cam-08",)]),
        ("dock 1 and 2", [("cam-03",), ("cam-04",)]),
        ("the dock", [("cam-03", "cam-04")]),
        ("dock 7", [()]),
        ("camera 77", [()]),
        ("all the canteen cameras", [()]),
    ],
)
def test_names(site, text, cameras):
    assert values(text, site, "camera") == cameras


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("forty-five seconds", 45),
        ("1 min 20 s", 80),
        ("an hour and a half", 5400),
        ("두 시간 반", 9000),
        ("이십오 초", 25),
    ],
)
def test_durations(site, text, seconds):
    assert values(text, site, "duration") == [seconds]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("yesterday", -36, -12),
        ("in the last 3 hours", -3, 0),
        ("오전 9시부터", -3, 0),
        ("between 7:00 and 10:00", -5, -2),
    ],
)
def test_time_windows(site, text, start, end):
    words = scan(text, site.model_copy(update={"now": NOON}))
    assert window_in(words, NOON)[:2] == (NOON + timedelta(hours=start), NOON + timedelta(hours=end))


def test_a_camera_may_be_named_after_a_machine(site):
    renamed = site.model_copy(update={"cameras": [site.cameras[0].model_copy(update={"name": "Crane Bay"})]})
    assert values("everything except the crane", renamed, "camera") == [("cam-01",)]


@given(st.integers(1, 999))
def test_every_korean_numeral(number):
    places = zip((number // 100, number // 10 % 10), "백십", strict=True)
    spelt = "".join(SINO_DIGITS[digit] * (digit > 1) + unit for digit, unit in places if digit)
    assert number_from(spelt + SINO_DIGITS[number % 10]) == number


@given(st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=4), max_size=12), st.sampled_from(["", " "]))
def test_any_line_scans_to_mentions_of_this_site(site, pieces, gap):
    words = scan(gap.join(pieces), site)
    window_in(words, site.now)
    assert all(0 <= mention.start < mention.end <= len(words.text) for mention in words.mentions)
    assert {target for mention in words.of("camera", "alarm") for target in mention.value} <= set(site.by_id)
