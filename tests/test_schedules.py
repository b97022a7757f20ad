"""Scheduled changes, extending, ending and mutes, through the gate on a simulated clock."""

import json
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from app.agent.outcomes import outcome_reply
from app.backup import back_up
from app.home import Home
from app.restore import restore
from knowledge.base.wording import UserError, problem, say
from tests.simulation import Killed, Workstation
from tools.access import Access, Policy, hash_pin
from tools.declaration import Question
from tools.describe import change_line
from tools.gate import Gate
from tools.promises import ledger
from tools.schedule import entries

CAMERA, OFF_CAMERA, MINUTE, HOUR = "cam-1", "cam-2", 60, 3600
AT_18 = "2027-03-01T18:00:00+09:00"


@pytest.fixture
def desk(tmp_path):
    """At 17:00."""
    desk = Workstation(Home(tmp_path / "data").folder)
    yield desk
    desk.stop()


def off(desk, starts_at=AT_18, minutes=30, **more):
    return desk.do("set_monitoring", cameras=[CAMERA], on=False, starts_at=starts_at, for_minutes=minutes, **more)


def level(desk, value, **more):
    return desk.do("set_sensitivity", cameras=[CAMERA], level=value, **more)


def mute(desk, minutes, **more):
    return desk.do("mute_cameras", cameras=[CAMERA], minutes=minutes, **more)


def wait(desk, minutes):
    desk.wait(minutes * MINUTE, 30)


def is_on(desk, camera=CAMERA):
    return desk.site.value(camera, "monitoring")


def told(desk, language="en"):
    return outcome_reply(desk.told[-1], language).text


def lines_of(proposal, language="en"):
    return [say(change_line(change), language) for change in proposal.preview.shown]


def listed(desk):
    found = entries(desk.promises.site.snapshot(), desk.promises.keeper)
    return [
        (e.change.starts_at and f"{e.change.starts_at:%d %H:%M}", e.ends_at and f"{e.ends_at:%H:%M}") for e in found
    ]


def test_an_outage_is_announced_starts_and_ends_and_all_of_it_is_on_record(desk):
    off(desk)
    assert "Scheduled:\n• cam-1: monitoring off from 18:00 to 18:30" in told(desk)
    wait(desk, 54)
    assert (len(desk.told), desk.site.written) == (1, [])
    wait(desk, 1)
    assert "weakens detection starts in a few minutes" in told(desk)
    desk.start()
    wait(desk, 5)
    assert (is_on(desk), listed(desk)) == (False, [(None, "18:30")])
    assert "monitoring off for 30 min, until 18:30" in told(desk)
    wait(desk, 30)
    assert (is_on(desk), listed(desk), len(desk.told)) == (True, [], 4)
    finished = [record for record in desk.promises.audit.records() if record.event == "finished"]
    assert [record.outcomes[0].status for record in finished] == ["scheduled", "applied", "applied"]


@pytest.mark.parametrize("how", ["not running", "site away", "clock set forward"])
def test_a_loss_of_detection_that_missed_its_time_is_skipped_and_reported(desk, how):
    off(desk)
    desk.site.is_away = how == "site away"
    if how == "site away":
        wait(desk, 63)
    elif how == "not running":
        desk.clock.sleep(61 * MINUTE)
        desk.start()
    else:
        desk.clock.error += 61 * MINUTE
    desk.site.is_away = False
    wait(desk, 1)
    assert (desk.site.written, listed(desk)) == ([], [])
    assert "skipped, since its time was missed" in told(desk)
    assert outcome_reply(desk.told[-1], "en").failed


@pytest.mark.parametrize("by_us_for_a_while", [False, True])
def test_a_weakening_is_skipped_if_the_value_has_changed_since(desk, by_us_for_a_while):
    level(desk, 30, starts_at=AT_18)
    wait(desk, 1)
    if by_us_for_a_while:
        level(desk, 90, for_minutes=120)
    else:
        desk.site.cameras[CAMERA]["sensitivity"] = 90
    wait(desk, 60)
    assert desk.site.value(CAMERA, "sensitivity") == 90
    assert "the value has been changed since" in told(desk)


def test_what_was_to_raise_a_value_does_not_lower_a_higher_one(desk):
    level(desk, 80, starts_at=AT_18)
    desk.site.cameras[CAMERA]["sensitivity"] = 95
    wait(desk, 61)
    assert (desk.site.value(CAMERA, "sensitivity"), desk.told[-1].record.outcomes[0].status) == (95, "skipped")


def test_detection_is_brought_back_however_late_and_whatever_it_takes(desk):
    desk.do("set_monitoring", cameras=[OFF_CAMERA], on=True, starts_at=AT_18)
    desk.site.is_away = True
    wait(desk, 90)
    assert (len(desk.told), len(desk.promises.overdue())) == (2, 1)
    desk.site.is_away, desk.site.fate = False, lambda change: (problem("http_status", status=503, cause=""), None)
    wait(desk, 2)
    assert (len(desk.told), len(desk.site.written) > 1) == (2, True)
    desk.site.fate = lambda change: (None, 0)
    wait(desk, 1)
    assert (is_on(desk, OFF_CAMERA), desk.promises.overdue(), listed(desk)) == (True, [], [])


def test_the_tries_at_a_start_can_be_given_up(desk):
    desk.do("set_monitoring", cameras=[OFF_CAMERA], on=True, starts_at=AT_18)
    desk.site.is_away = True
    wait(desk, 61)
    desk.promises.give_up(Access(Policy))
    desk.site.is_away = False
    wait(desk, 1)
    assert (is_on(desk, OFF_CAMERA), listed(desk), "given up" in told(desk)) == (False, [], True)


def test_an_outage_that_was_killed_as_it_started_still_ends_and_starts_once(desk):
    off(desk)
    desk.site.fate = lambda change: (Killed(), 0)
    with pytest.raises(Killed):
        wait(desk, 61)
    desk.site.fate = lambda change: (None, 0)
    desk.start()
    wait(desk, 31)
    assert [change.after for change in desk.site.written] == [False, True]


def test_a_start_goes_by_the_wall_clock_and_is_not_repeated_when_that_is_set_back(desk):
    off(desk, daily=True)
    wait(desk, 70)
    desk.clock.error -= HOUR
    wait(desk, 21)
    assert is_on(desk)
    wait(desk, 60)
    assert ([change.after for change in desk.site.written], listed(desk)) == ([False, True], [("02 18:00", "18:30")])


def test_two_daily_changes_take_turns(desk):
    level(desk, 40, starts_at=AT_18, daily=True)
    level(desk, 70, starts_at="2027-03-02T06:00:00+09:00", daily=True)
    desk.wait(48 * HOUR, 60)
    assert [change.after for change in desk.site.written] == [40, 70, 40, 70]


@pytest.mark.parametrize(("first", "value", "hours"), [("03-26", 40, 7), ("10-29", 40, 8), ("10-29", 90, 9)])
def test_a_nightly_change_keeps_its_time_of_day_but_weakens_no_longer_when_the_clocks_change(desk, first, value, hours):
    desk.clock.zone = ZoneInfo("Europe/Berlin")
    level(desk, value, starts_at=f"2027-{first}T22:00:00+01:00", for_minutes=480, daily=True)
    starts = []
    for _ in range(3):
        [coming] = desk.promises.coming()
        starts.append((f"{coming.starts_at:%H:%M}", coming.change.minutes / 60))
        desk.clock.sleep((coming.due - desk.clock.wall()).total_seconds() - MINUTE)
        wait(desk, 2)
        assert desk.site.value(CAMERA, "sensitivity") == value
    assert starts == [("22:00", 8), ("22:00", hours), ("22:00", 8)]


def test_after_days_away_a_daily_change_is_reported_and_goes_on(desk):
    off(desk, daily=True)
    desk.clock.sleep(5 * 24 * HOUR)
    wait(desk, 2)
    assert (desk.site.written, listed(desk), len(desk.told)) == ([], [("06 18:00", "18:30")], 3)


def test_one_outage_may_follow_another_without_staying_off(desk):
    off(desk, None, 60)
    off(desk)
    wait(desk, 65)
    assert not is_on(desk)
    wait(desk, 26)
    assert is_on(desk)


def test_a_scheduled_outage_never_shortens_a_longer_one(desk):
    off(desk)
    off(desk, None, 180)
    wait(desk, 100)
    assert (is_on(desk), "for at least as long" in told(desk)) == (False, True)


def test_a_scheduled_change_of_targets_starts_from_those_that_it_will_find(desk):
    desk.do("change_targets", cameras=[CAMERA], mode="remove", types=["fire"], for_minutes=10)
    desk.do("change_targets", cameras=[CAMERA], mode="add", types=["smoke"], starts_at=AT_18)
    wait(desk, 20)
    desk.site.cameras[CAMERA]["targets"] = ["fall", "fire", "person"]
    wait(desk, 41)
    assert desk.site.value(CAMERA, "targets") == ["fall", "fire", "person", "smoke"]


@pytest.mark.parametrize(
    ("how", "minutes", "end"), [("up_by", 75, "18:15"), ("down_by", 15, "17:15"), ("to", 30, "17:30")]
)
def test_extending_moves_the_end_and_undo_moves_it_back(desk, how, minutes, end):
    off(desk, None, 45)
    proposal = desk.ask("extend_change", minutes=30, how=how)
    assert proposal.preview.changes[0].for_minutes == minutes
    assert lines_of(proposal) == [f"cam-1: monitoring stays off until {end} instead of 17:45"]
    desk.confirm(proposal)
    assert listed(desk) == [(None, end)]
    desk.undo()
    assert listed(desk) == [(None, "17:45")]
    wait(desk, 46)
    assert is_on(desk)


def test_ending_early_puts_the_value_back_and_leaves_the_next_day(desk):
    off(desk, daily=True)
    wait(desk, 70)
    desk.do("end_change", cameras=[CAMERA])
    assert (is_on(desk), listed(desk)) == (True, [("02 18:00", "18:30")])


def test_undo_takes_back_cancelling_extending_and_scheduling_in_turn(desk):
    off(desk)
    proposal = desk.ask("extend_change", minutes=15)
    assert lines_of(proposal) == ["cam-1: monitoring off from 18:00 to 18:45, instead of to 18:30"]
    desk.confirm(proposal)
    desk.do("end_change")
    for expected in ([], [("01 18:00", "18:45")], [("01 18:00", "18:30")]):
        assert listed(desk) == expected
        desk.undo()
    wait(desk, 70)
    assert (listed(desk), desk.site.written) == ([], [])


def test_undoing_a_daily_change_that_is_running_also_cancels_it(desk):
    off(desk, daily=True)
    wait(desk, 70)
    desk.undo()
    assert (is_on(desk), listed(desk)) == (True, [])


def test_which_of_several_is_asked_and_a_button_picks_one(desk):
    off(desk)
    level(desk, 80, starts_at=AT_18)
    desk.do("set_monitoring", cameras=[OFF_CAMERA], on=True, starts_at=AT_18)
    with pytest.raises(Question):
        desk.ask("end_change")
    proposal = desk.ask("end_change", picked=[desk.promises.coming()[2].change.setting])
    assert lines_of(proposal) == ["cam-2: no longer scheduled: monitoring on from 18:00"]
    assert [warning.key for warning in proposal.warnings] == ["warning.cancels_strengthening"]


def test_scheduling_extending_and_ending_answer_to_the_policy_of_the_change(desk):
    off(desk)
    policy = Policy(rules={"set_monitoring": "supervisor"}, pin_hash=hash_pin("1234"))
    desk.gate = Gate(desk.services, Access(lambda: policy))
    assert desk.ask("extend_change", minutes=5).needs_pin
    assert desk.ask("end_change").needs_pin
    assert desk.ask("set_monitoring", cameras=["cam-3"], on=False, starts_at=AT_18).needs_pin


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"starts_at": "2027-03-01T16:00:00+09:00"}, "16:00 has passed"),
        ({"starts_at": "teatime"}, "“teatime” is not a date"),
        ({"starts_at": "9999-12-31T23:59:59-12:00"}, "is not a date|a year ahead"),
        ({"starts_at": "2029-01-01T00:00:00+09:00"}, "a year ahead"),
        ({"daily": True, "minutes": 1440}, "less than 24 hours"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(desk, arguments, cause):
    with pytest.raises(UserError, match=cause):
        off(desk, **arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"minutes": 40, "how": "down_by"}, "End or cancel it instead"),
        ({"minutes": 1440}, "more than 24 hours"),
        ({"minutes": 5, "cameras": ["cam-3"]}, "nothing to extend"),
    ],
)
def test_a_bad_extension_is_refused_with_its_cause(desk, arguments, cause):
    mute(desk, 30)
    with pytest.raises(UserError, match=cause):
        desk.ask("extend_change", **arguments)


def test_a_start_that_passes_while_the_dialog_is_open_changes_nothing(desk):
    proposal = desk.ask("set_monitoring", cameras=[CAMERA], on=False, starts_at=AT_18)
    desk.clock.sleep(2 * HOUR)
    with pytest.raises(UserError, match="has passed"):
        desk.confirm(proposal)


def test_a_restored_backup_brings_no_cancelled_schedule_or_lifted_mute_back(desk, tmp_path):
    off(desk)
    mute(desk, 30)
    back_up(home := Home(desk.folder), tmp_path / "backup.zip")
    desk.undo()
    desk.undo()
    desk.stop()
    restore(home, tmp_path / "backup.zip")
    desk.start()
    assert listed(desk) == []


def test_of_another_pcs_schedules_only_those_that_weaken_nothing_are_taken_over(desk, tmp_path):
    off(desk)
    desk.do("set_monitoring", cameras=[OFF_CAMERA], on=True, starts_at=AT_18)
    back_up(Home(desk.folder), tmp_path / "backup.zip")
    restore(home := Home(tmp_path / "other"), tmp_path / "backup.zip")
    stored = ledger.read_ledger(home.folder)
    assert [coming.change.target for coming in stored.books["unreliable"].coming.values()] == [OFF_CAMERA]
    assert "another PC's backup" in outcome_reply(stored.untold[0], "en").text


def test_a_ledger_of_the_first_format_still_ends_its_changes(desk):
    off(desk, None, 10)
    desk.stop()
    contents = json.loads(ledger.read_ledger(desk.folder).model_dump_json(exclude_defaults=True))
    del contents["books"]["unreliable"]["reverts"]["monitoring of cam-1"][0]["change"]["asked_at"]
    body = json.dumps(contents).encode()
    for name in ledger.COPIES:
        (desk.folder / name).write_bytes(b"\n".join([b"1", ledger._checksum(b"1", body), body]))
    desk.start()
    assert listed(desk) == [(None, "17:10")]
    wait(desk, 11)
    assert is_on(desk)


def test_shiftmate_keeps_the_mute_of_a_system_without_one_and_no_clock_lengthens_it(desk):
    assert lines_of(desk.ask("mute_cameras", cameras=[CAMERA], minutes=10)) == ["cam-1: muted for 10 min, until 17:10"]
    mute(desk, 10)
    proposal = desk.ask("extend_change", minutes=20)
    assert lines_of(proposal, "ko") == ["cam-1: 17:30까지 음소거 유지 (원래 17:10까지)"]
    desk.confirm(proposal)
    desk.start()
    desk.clock.error -= HOUR
    wait(desk, 29)
    assert (desk.promises.site.snapshot().value(CAMERA, "muted_minutes"), desk.site.written) == (1, [])
    wait(desk, 1)
    assert listed(desk) == []


def test_cancelling_an_outage_that_has_started_meanwhile_ends_it(desk):
    off(desk)
    warned_of = desk.promises.coming()[0].change.setting
    wait(desk, 61)
    assert lines_of(desk.ask("end_change", picked=[warned_of])) == ["cam-1: monitoring back on"]


def test_mutes_of_types_stand_apart_and_unmuting_lifts_all_until_it_is_undone(desk):
    proposal = desk.ask("mute_cameras", cameras=[CAMERA], minutes=20, types=["vehicle", "person"])
    assert ([change.types for change in proposal.preview.shown], proposal.warnings) == ([["person", "vehicle"]], [])
    desk.confirm(proposal)
    mute(desk, 40, types=["no_vest"])
    proposal = desk.ask("mute_cameras", cameras=[CAMERA], minutes=0)
    assert lines_of(proposal) == ["cam-1: unmuted"]
    desk.confirm(proposal)
    assert listed(desk) == []
    desk.undo()
    site = desk.promises.site.snapshot()
    left = {kind: end - site.now for kind, end in site.cameras[0].mutes.items()}
    assert left == {kind: timedelta(minutes=n) for kind, n in {"no_vest": 40, "person": 20, "vehicle": 20}.items()}


def test_a_scheduled_mute_runs_from_one_time_to_another(desk):
    mute(desk, 30, starts_at=AT_18, types=["fire"])
    assert "fire alarms muted from 18:00 to 18:30" in told(desk)
    wait(desk, 61)
    assert listed(desk) == [(None, "18:30")]
    assert [report.occasion for report in desk.told] == ["", "soon", "started"]
