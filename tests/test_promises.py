"""Whatever the site, the clock or the disk does, a temporary change ends."""

import shutil
import zipfile
from pathlib import Path

import pytest

from app.agent.outcomes import outcome_reply
from app.announcing import overdue_notice
from app.backup import MARK, back_up
from app.connections import Connections
from app.home import Home
from app.restore import restore
from knowledge.base.wording import UserError, problem, say
from tests.fake_systems import FakeFrigate
from tests.simulation import Workstation
from tests.support import site_file
from tools.access import Access, Policy
from tools.promises.clock import Clock
from tools.promises.ledger import COPIES, read_ledger
from tools.sites.connector import Connection

BUSY = problem("http_status", status=503, cause="locked")
DAY_S = 86400


@pytest.fixture
def desk(tmp_path):
    workstation = Workstation(Home(tmp_path / "data").folder)
    yield workstation
    workstation.stop()


def is_on(desk, camera="cam-1"):
    return desk.site.value(camera, "monitoring")


def statuses(desk):
    return [outcome.status for report in desk.told for outcome in report.record.outcomes]


def last_told(desk):
    return outcome_reply(desk.told[-1], "en").text


def ends_after(desk, seconds):
    desk.wait(seconds - 2)
    was_on = is_on(desk)
    desk.wait(4)
    return (was_on, is_on(desk)) == (False, True)


@pytest.mark.parametrize(
    ("fate", "cache_s", "told"),
    [
        ((None, 0.5), 0, ["applied"]),
        ((None, 0), 5, ["ignored", "applied"]),
        ((problem("http_status", status=504, cause=""), 2), 0, ["refused", "applied"]),
        ((TimeoutError(), 20), 0, ["timed_out", "applied"]),
    ],
)
def test_a_write_that_shows_late_is_reported_can_be_undone_and_ends_on_time(desk, fate, cache_s, told):
    desk.site.fate, desk.site.cache_s = lambda change: fate, cache_s
    desk.switch("cam-1", False, 1)
    desk.site.fate, desk.site.cache_s = lambda change: (None, 0), 0
    desk.wait(30)
    assert statuses(desk) == told
    assert desk.propose("undo", "undo").preview.changes[0].after is True
    assert ends_after(desk, 29)


def test_a_write_that_lands_after_its_time_is_put_back_at_once(desk):
    desk.site.fate = lambda change: (None, 0) if change.after else (TimeoutError(), 300)
    desk.switch("cam-1", False, 1)
    assert desk.promises.must_stay
    desk.wait(302)
    assert (is_on(desk), statuses(desk)) == (True, ["timed_out", "applied", "applied"])


@pytest.mark.parametrize("take_back", [lambda desk: desk.switch("cam-1", True), Workstation.undo])
def test_a_write_that_lands_after_it_was_taken_back_is_put_right(desk, take_back):
    desk.site.fate = lambda change: (None, 0) if change.after else (TimeoutError(), 30)
    desk.switch("cam-1", False)
    assert take_back(desk).record.applied
    desk.wait(35)
    assert (is_on(desk), [report.occasion for report in desk.told]) == (True, ["", "", "stray", ""])


def test_a_revert_is_tried_until_it_holds_and_is_loud_meanwhile(desk):
    desk.switch("cam-1", False, 1)
    desk.site.fate = lambda change: (BUSY, None)
    desk.wait(200)
    assert (statuses(desk), len(desk.site.written) > 5) == (["applied", "refused"], True)
    assert all("keep trying" in text for text in (last_told(desk), say(overdue_notice(desk.promises), "en")))
    desk.site.fate = lambda change: (None, 0)
    desk.wait(16)
    assert (is_on(desk), statuses(desk)[2:], overdue_notice(desk.promises)) == (True, ["applied"], None)


def test_a_site_that_is_away_makes_it_overdue_until_the_operator_gives_up(desk):
    desk.switch("cam-1", False, 1)
    desk.site.is_away = True
    desk.wait(90)
    assert statuses(desk) == ["applied", "overdue"]
    with pytest.raises(UserError, match="viewing only"):
        desk.promises.give_up(Access(lambda: Policy(role="viewer")))
    desk.promises.give_up(Access(Policy))
    assert (desk.promises.running(), list(desk.promises.audit.records())[-1].outcomes[0].status) == ([], "abandoned")


def test_a_site_that_vanishes_with_the_write_is_overdue_too_and_does_not_hold_shiftmate_for_ever(desk):
    def vanish(change):
        desk.site.is_away = True
        return None, 0

    desk.site.fate = vanish
    desk.switch("cam-1", False, 30)
    desk.wait(29 * 60, step=30)
    assert (desk.promises.must_stay, statuses(desk)) == (True, ["unverified"])
    desk.wait(90, step=30)
    assert "OVERDUE" in say(overdue_notice(desk.promises), "en")
    desk.promises.give_up(Access(Policy))
    desk.wait(5)
    assert not desk.promises.must_stay


def test_a_refused_write_on_a_site_that_then_stays_away_lets_shiftmate_end(desk):
    desk.site.fate = lambda change: (BUSY, None)
    desk.switch("cam-1", False, 5)
    desk.site.is_away = True
    assert desk.promises.must_stay
    desk.wait(16 * 60, step=30)
    assert not desk.promises.must_stay


def test_someone_elses_value_is_left_but_does_not_keep_a_removed_type_off(desk):
    desk.set_level("cam-1", 30, 1)
    words = "remove fire from cam-1 for 1 minute"
    desk.confirm(desk.propose(words, "change_targets", cameras=["cam-1"], mode="remove", types=["fire"], for_minutes=1))
    desk.site.cameras["cam-1"] |= {"sensitivity": 45, "targets": ["person", "smoke"]}
    desk.wait(62)
    assert desk.site.cameras["cam-1"] == {"monitoring": True, "sensitivity": 45, "targets": ["fire", "person", "smoke"]}


@pytest.mark.parametrize(("on", "minutes"), [(False, 2), (True, None)])
def test_undo_brings_the_earlier_timer_back(desk, on, minutes):
    desk.switch("cam-1", False, 1)
    desk.switch("cam-1", on, minutes)
    desk.clock.error -= 3600
    desk.wait(20)
    desk.undo()
    assert ends_after(desk, 40)


def test_undo_does_not_bring_back_a_value_whose_time_is_over(desk):
    desk.switch("cam-1", False, 1)
    desk.switch("cam-1", False, 60)
    desk.wait(90)
    desk.undo()
    assert (is_on(desk), desk.promises.running()) == (True, [])


def test_undo_says_that_someone_else_has_changed_it_since(desk):
    desk.set_level("cam-1", 70)
    desk.site.cameras["cam-1"]["sensitivity"] = 45
    assert "Someone has changed this since" in say(desk.propose("undo", "undo").warnings[0], "en")


def test_off_for_a_while_is_never_off_for_good(desk):
    desk.switch("cam-2", True, 20)
    assert desk.switch("cam-2", False, 1).record.applied[0].back_to is True


@pytest.mark.parametrize("is_running", [True, False])
def test_a_clock_that_is_set_back_lengthens_nothing(desk, is_running):
    desk.switch("cam-1", False, 1)
    desk.clock.error -= 3600
    if not is_running:
        desk.start()
    assert ends_after(desk, 60)


def test_a_time_of_day_holds_however_late_it_is_confirmed(desk):
    def propose():
        return desk.propose("cam-1 off until 18:10", "set_monitoring", cameras=["cam-1"], on=False, for_minutes=70)

    proposal = propose()
    desk.clock.sleep(40 * 60)
    assert desk.gate.confirm("c", proposal.id).record.applied[0].for_minutes == 30
    assert ends_after(desk, 30 * 60)
    desk.clock.error -= desk.clock.passed
    proposal = propose()
    desk.clock.sleep(71 * 60)
    with pytest.raises(UserError, match="18:10 has passed"):
        desk.confirm(proposal)
    assert is_on(desk)


def restored(desk, backup):
    desk.stop()
    restore(Home(desk.folder), backup)
    desk.start()


def test_a_promise_and_its_audit_rows_survive_a_restore(desk, tmp_path):
    back_up(Home(desk.folder), backup := tmp_path / "backup.zip")
    desk.switch("cam-1", False, 20)
    restored(desk, backup)
    assert [record.event for record in desk.promises.audit.records()] == ["approved", "finished"]
    assert ends_after(desk, 20 * 60)


@pytest.mark.parametrize("on_new_pc", [False, True])
def test_a_spent_promise_never_runs(desk, tmp_path, on_new_pc):
    desk.switch("cam-2", True, 20)
    back_up(Home(desk.folder), backup := tmp_path / "backup.zip")
    desk.switch("cam-2", True)
    if on_new_pc:
        desk.folder = Home(tmp_path / "new").folder
    restored(desk, backup)
    desk.clock.sleep(30 * DAY_S)
    desk.wait(5)
    assert (is_on(desk, "cam-2"), desk.promises.running()) == (True, [])
    assert ("left to you" in last_told(desk)) == on_new_pc


def test_a_new_pc_brings_detection_back_for_the_old_one(desk, tmp_path):
    desk.switch("cam-1", False, 20)
    back_up(Home(desk.folder), backup := tmp_path / "backup.zip")
    desk.folder = Home(tmp_path / "new").folder
    restored(desk, backup)
    desk.clock.sleep(365 * DAY_S)
    desk.wait(2)
    assert is_on(desk)


def test_a_backup_made_by_0_2_0_hands_its_revert_over_once(tmp_path):
    shutil.copy(Path(__file__).with_name("data") / "0.2.0.zip", backup := tmp_path / "backup.zip")
    with zipfile.ZipFile(backup, "a") as archive:
        archive.comment = MARK
    restore(home := Home(tmp_path / "data"), backup)
    [book] = read_ledger(home.folder).books.values()
    assert [owed[0].change.back_to for owed in book.reverts.values()] == [True]
    for name in COPIES:  # As if it had been kept.
        (home.folder / name).unlink()
    restore(home, backup, "8642")
    assert read_ledger(home.folder).books == {}


@pytest.mark.parametrize("name", ["audit.db", *COPIES])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:100] + bytes(len(data) - 100)])
def test_a_damaged_file_costs_no_promise(desk, name, damage):
    desk.switch("cam-1", False, 1)
    desk.stop()
    (path := desk.folder / name).write_bytes(damage(path.read_bytes()))
    desk.start()
    assert ends_after(desk, 60)


def test_the_loss_of_both_copies_is_noticed(desk):
    for name in COPIES:
        (desk.folder / name).write_bytes(bytes(4096))
    desk.start()
    assert desk.promises.were_lost


def test_detection_comes_back_even_where_that_cannot_be_recorded(desk, monkeypatch):
    def full(*records):
        raise problem("disk_full")

    desk.switch("cam-1", False, 1)
    with monkeypatch.context() as patch:
        patch.setattr(desk.promises.audit, "append", full)
        with pytest.raises(UserError, match="disk is full"):
            desk.switch("cam-3", False)
        assert ends_after(desk, 60)
        assert "could not be written to the audit record" in last_told(desk)
        assert not desk.switch("cam-2", True).is_recorded
    desk.start()
    assert [is_on(desk, camera) for camera in desk.site.cameras] == [True] * 3
    assert [len(record.applied) for record in desk.promises.audit.records()] == [0, 1] * 3


def test_a_site_that_has_stopped_answering_is_not_sent_the_rest(tmp_path):
    desk = Workstation(tmp_path, cameras=50)
    desk.site.fate = lambda change: (TimeoutError(), None)
    desk.switch("all", False, 5)
    assert (len(desk.site.written), statuses(desk).count("interrupted")) == (3, 46)
    desk.stop()


def test_another_site_is_owed_its_revert_while_a_practice_file_is_in_use(home, start, tmp_path, monkeypatch):
    with FakeFrigate().served() as frigate:
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url))
        start().do("turn off monitoring on the boiler room for 1 minute")
        monkeypatch.setattr(Clock, "uptime", lambda self, usual=Clock.uptime: usual(self) + 120)
        told = []
        start(site_file=site_file(tmp_path / "site.json")).assistant.watch_reverts(told.append)
        assert frigate.cameras["boiler_room"]["detect"]["enabled"]
    assert "which is not the site in use" in told[0].text


def test_the_window_stays_until_the_last_promise_is_kept(operator, monkeypatch):
    def pass_minutes(minutes):
        monkeypatch.setattr(Clock, "uptime", lambda self, usual=Clock.uptime: usual(self) + 60 * minutes)

    def refuse(change):
        raise BUSY

    operator.say("turn off monitoring on the truck scale for 20 minutes")
    operator.click("Confirm", operator.dialog)
    window, site = operator.window, operator.window.session.assistant.site
    window.close()
    operator.until(window.isMinimized)
    write, site.write = site.write, refuse
    pass_minutes(21)
    operator.until(lambda: window.overdue.isVisible() and not window.isMinimized())
    assert all(words in operator.reads(window.overdue) for words in ("OVERDUE", "Truck Scale", "503"))
    window.close()
    operator.until(lambda: "may not be watching" in operator.reads(window))
    operator.click("Quit once they have ended")
    site.write = write
    assert not window.leaving.has_left
    operator.until(lambda: window.leaving.has_left)
    assert operator.value("cam-02", "monitoring") is True


def test_promises_are_kept_where_the_assistant_cannot_start(absent_operator, start, home, tmp_path, monkeypatch):
    chat = start()
    chat.do("turn off monitoring on the truck scale for 20 minutes")
    start.close()
    monkeypatch.setenv("HF_ENDPOINT", "unreachable")
    monkeypatch.setattr(Clock, "uptime", lambda self, usual=Clock.uptime: usual(self) + 3600)
    absent_operator.launch(wait=False, models_folder=tmp_path / "no models")
    absent_operator.until(lambda: "temporary change has ended" in absent_operator.reads())
    assert not absent_operator.window.session.is_started
