"""Since when, and why, a camera is not watched; and the settings of single types, on the whole assistant."""

from contextlib import closing
from datetime import datetime, timedelta

import pytest

from app.connections import Connections
from tests.fake_systems import FakeFrigate
from tests.support import site_file
from tools.audit import Audit
from tools.declaration import Call
from tools.downtime import Downtime
from tools.sites.alarms import Alarm
from tools.sites.connector import Connection
from tools.sites.site import ALL_TYPES, MINUTE, Camera, Snapshot

EXTRUDER, DOCK_2 = "cam-06", "cam-04"
NOON = datetime.fromisoformat("2027-01-01T12:00:00+09:00")


@pytest.fixture
def noon(start, tmp_path):
    return start(site_file=site_file(tmp_path / "site.json"))


def press(chat, tool, words="a button", **arguments):
    return chat.assistant.act(chat.id, Call(tool, arguments), words)


def do(chat, tool, words="a button", **arguments):
    return chat.confirm(press(chat, tool, words, **arguments))


def test_a_camera_says_since_when_and_why_it_is_off_and_when_it_is_back(noon, start, tmp_path):
    do(noon, "set_monitoring", "lamp change", cameras=[DOCK_2], on=False, for_minutes=45)
    do(noon, "extend_change", minutes=30)
    noon = start(site_file=tmp_path / "site.json")
    for reply in (press(noon, "get_cameras", cameras=[DOCK_2]), press(noon, "get_system_status")):
        assert "monitoring off since 12:00 · back on at 13:15" in reply.text
        assert "“lamp change”" in reply.text
    assert "offline since 12:00 or earlier" in reply.text
    assert "monitoring off until 13:15 | ends in 75 min" in press(noon, "get_schedule").text


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("set_monitoring", {"on": False, "for_minutes": 15}),
        ("set_monitoring", {"on": False, "for_minutes": 15, "starts_at": "2027-01-01T13:00:00+09:00"}),
        ("mute_cameras", {"minutes": 15}),
    ],
)
def test_the_first_words_outlast_an_extension_which_has_its_own_author(noon, start, tmp_path, tool, arguments):
    chat = noon
    chat.assistant.logbook.sign_in("Dana")
    do(chat, tool, "lens cleaning", cameras=[DOCK_2], **arguments)
    chat.assistant.logbook.sign_in("Maria")
    do(chat, "extend_change", "not dry yet", minutes=10, cameras=[DOCK_2])
    press(chat, "get_cameras")
    chat = start(site_file=tmp_path / "site.json")
    both = "Dana: “lens cleaning” · end changed later (Maria): “not dry yet”"
    assert both in press(chat, "get_schedule").text
    assert (both in press(chat, "get_cameras", cameras=[DOCK_2]).text) == ("starts_at" not in arguments)
    for report in ("get_handover", "search_log"):
        changes = [line for line in press(chat, report).text.splitlines() if "| Dana |" in line]
        assert any(line.endswith("“lens cleaning”") for line in changes)


def test_spans_follow_what_is_seen_and_a_mute_that_ran_out_unseen_ends_on_time(tmp_path):
    def see(downtime, minutes, **state):
        camera = Camera(id="c", name="c", detection_interval_s=1, sensitivity=1, **state)
        now = NOON + minutes * MINUTE
        downtime.observe(Snapshot(name="", now=now, cameras=[camera]), now)

    with closing(Audit(tmp_path)) as audit:
        downtime = Downtime(tmp_path, "site", audit)
        see(downtime, 0, monitoring=False)
        see(downtime, 0.5, online=False, mutes={ALL_TYPES: NOON + 10 * MINUTE})
        see(downtime, 0.25, monitoring=False)  # A slower thread's look.
        see(downtime := Downtime(tmp_path, "site", audit), 60, online=False)
        spans = downtime.spans(NOON, NOON + 60 * MINUTE)
    assert {(s.state, s.is_start_known, s.length_within(NOON, NOON + 60 * MINUTE) / MINUTE) for s in spans} == {
        ("paused", False, 0.5),
        ("muted", True, 9.5),
        ("offline", True, 59.5),
    }


def test_a_mute_of_one_type_silences_no_other(noon):
    do(noon, "mute_cameras", cameras=[EXTRUDER], minutes=20, types=["no_helmet"])
    camera = noon.assistant.site.snapshot().camera_of(EXTRUDER)
    kinds = [("no_helmet",), ("fire",), ("fire", "no_helmet")]
    assert [camera.silences(Alarm("A", EXTRUDER, types, NOON)) for types in kinds] == [True, False, False]
    assert "no helmet alarms muted since 12:00 · until 12:20" in press(noon, "get_cameras", cameras=[EXTRUDER]).text
    [lifted] = press(noon, "mute_cameras", cameras=[EXTRUDER], minutes=0).model_dump(mode="json")["changes"]
    assert [lifted[key] for key in ("after", "types", "daily", "starts_at", "for_minutes")] == [
        0,
        None,
        False,
        None,
        None,
    ]


def test_a_type_has_its_own_sensitivity_until_that_is_put_back(noon):
    reply = do(noon, "set_sensitivity", cameras=[EXTRUDER], level=10, how="down_by", types=["smoke"], for_minutes=30)
    assert "smoke sensitivity 75 → 65 for 30 min, until 12:30, then back to 75" in reply.text
    assert "Sensitivity: 75 (smoke 65)" in press(noon, "get_cameras", cameras=[EXTRUDER]).text
    noon.assistant.revert(early=True)
    assert noon.assistant.site.snapshot().camera_of(EXTRUDER).type_sensitivity == {}
    assert (
        "does not detect vehicle" in press(noon, "set_sensitivity", cameras=[EXTRUDER], level=5, types=["vehicle"]).text
    )


def test_frigate_is_muted_by_shiftmate_and_its_own_sensitivity_is_to_motion(home, start):
    with FakeFrigate().served() as fake:
        Connections(home).use_site(Connection(kind="frigate", url=fake.url))
        chat = start()
        assert not do(chat, "mute_cameras", cameras=["scrap_yard"], minutes=15).failed
        assert (fake.writes, start().value("scrap_yard", "muted_minutes")) == ([], 15)
        chat = start()
        assert "motion sensitivity 71 → 50" in press(chat, "set_sensitivity", cameras=["scrap_yard"], level=50).text
        do(chat, "set_sensitivity", cameras=["scrap_yard"], level=50, types=["person"])
        assert "Motion sensitivity: 71 (person 50)" in press(chat, "get_cameras", cameras=["scrap_yard"]).text
        start.close()


@pytest.mark.parametrize(
    ("line", "minutes_ahead", "minutes", "daily"),
    [
        ("turn off the silo from 19:00 to 20:00", 420, 60, False),
        ("22시부터 23시까지 사일로 감시 꺼줘", 600, 60, False),
        ("mute the silo for 30 minutes tomorrow at 14:00", 1560, 30, False),
        ("set the silo sensitivity to 80 every day at 22:00", 600, None, True),
    ],
)
def test_plain_phrasings_schedule(noon, line, minutes_ahead, minutes, daily):
    reply = noon.say(line)
    start = NOON + timedelta(minutes=minutes_ahead)
    assert [(change.starts_at, change.minutes, change.daily) for change in reply.changes] == [(start, minutes, daily)]
    assert "Not used" not in reply.text
    noon.confirm(reply)
    assert f"{start:%H:%M}" in noon.say("what is scheduled?").text
    assert [change.cancels for change in noon.say("사일로 예약 취소해줘").changes] == [True]
