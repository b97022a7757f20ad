"""Approval, roles, read-back, undo, temporary changes and the audit record."""

import csv
import sqlite3
from datetime import datetime, timedelta

import pytest

from knowledge.base.wording import UserError, problem
from tests.support import Chat
from tools.access import LOCKED_S, MOST_WRONG_PINS, Access, Policy, hash_pin
from tools.promises.clock import Clock

SILO_70 = "set the resin silo sensitivity to 70"
SHIPPING_40 = "set sensitivity to 40 on all shipping cameras"
SCALE_OFF = "turn off monitoring on the truck scale for 20 minutes"


def meddle(chat, target, field, value):
    site = chat.assistant.site
    site.write(site.snapshot().change(target, field, value))


@pytest.fixture
def pass_minutes(monkeypatch):
    return lambda minutes: monkeypatch.setattr(
        Clock, "wall", lambda self: datetime.now().astimezone() + timedelta(minutes=minutes)
    )


def test_an_approval_counts_once_and_only_in_its_conversation(chat):
    proposal = chat.say("raise the resin silo sensitivity by 5")
    assert Chat(chat.assistant).confirm(proposal).failed
    assert chat.value("cam-07", "sensitivity") == 60
    assert not chat.confirm(proposal).failed
    assert chat.confirm(proposal).failed
    assert chat.value("cam-07", "sensitivity") == 65


@pytest.mark.parametrize("line", ["yes", "confirm", "확인"])
def test_new_text_declines_a_proposal_whatever_it_says(chat, line):
    proposal = chat.say(SILO_70)
    chat.say(line)
    assert chat.confirm(proposal).failed
    assert chat.value("cam-07", "sensitivity") == 60


def test_a_site_that_changed_meanwhile_is_asked_about_again(chat):
    proposal = chat.say(SILO_70)
    meddle(chat, "cam-07", "sensitivity", 90)
    again = chat.confirm(proposal)
    assert (chat.value("cam-07", "sensitivity"), again.changes[0].before) == (90, 90)
    chat.confirm(again)
    assert chat.value("cam-07", "sensitivity") == 70


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("mute the extruder hall for 5 minutes", "fire, smoke"),
        ("remove fall detection from the resin silo", "fall"),
        ("set the battery charger sensitivity to 0", "fire, smoke"),
        ("delete the trailer gap scenario", "deletes"),
        (SHIPPING_40, "3 things"),
        ("mute the truck scale for 5 minutes", ""),
    ],
)
def test_stronger_warnings(talk, line, warning):
    reply = talk.say(line)
    assert reply.proposal
    assert [warning in shown for shown in reply.warnings] == [True] * bool(warning)


def test_each_way_of_failing_is_reported_as_what_it_is_and_never_retried(chat, monkeypatch):
    site, tried = chat.assistant.site, []
    write, errors = site.write, {"cam-03": problem("viewer"), "cam-04": TimeoutError()}

    def unreliable(change):
        tried.append(change.target)
        if change.target == "cam-01":
            write(change)
        if error := errors.get(change.target):
            raise error

    monkeypatch.setattr(site, "write", unreliable)
    reply = chat.do("set cameras 1, 2, 3 and 4 sensitivity to 41")
    assert [outcome.status for outcome in reply.outcomes] == ["applied", "ignored", "refused", "timed_out"]
    assert tried == ["cam-01", "cam-02", "cam-03", "cam-04"]
    assert reply.text.startswith("Only 1 of 4")


def test_a_write_that_cannot_be_read_back_is_not_called_done(chat, monkeypatch):
    site = chat.assistant.site
    monkeypatch.setattr(site, "write", lambda _: monkeypatch.setattr(site, "snapshot", lambda *_, **__: 1 / 0))
    reply = chat.do(SILO_70)
    assert (reply.failed, reply.outcomes[0].status) == (True, "unverified")


def test_undo_needs_approval_and_goes_back_step_by_step(chat):
    before = chat.assistant.site.snapshot()
    for line in (SHIPPING_40, "add a scenario to the resin silo: the hatch is open", "delete the trailer gap scenario"):
        assert not chat.do(line).failed
    proposal = chat.say("undo")
    assert chat.value("scn-1", "deleted") is True
    chat.confirm(proposal)
    chat.do("undo that")
    chat.do("되돌려줘")
    after = chat.assistant.site.snapshot()
    assert (after.cameras, after.live_scenarios) == (before.cameras, before.live_scenarios)
    assert chat.say("undo").text == "There is no change to undo."


@pytest.mark.parametrize(("meddled", "expected"), [(None, 60), (33, 33)])
def test_a_revert_runs_only_if_the_value_is_still_ours(chat, pass_minutes, meddled, expected):
    chat.do(f"{SILO_70} for 30 minutes")
    if meddled:
        meddle(chat, "cam-07", "sensitivity", meddled)
    pass_minutes(29)
    assert chat.assistant.revert() == []
    pass_minutes(31)
    [announcement] = chat.assistant.revert()
    assert (chat.value("cam-07", "sensitivity"), announcement.failed) == (expected, bool(meddled))
    assert not chat.assistant.promises.running()


def test_an_overdue_revert_is_carried_out_and_announced_at_the_next_start(start, pass_minutes):
    start().do(SCALE_OFF)
    pass_minutes(21)
    chat, announced = start(), []
    chat.assistant.watch_reverts(announced.append)
    assert chat.value("cam-02", "monitoring") is True
    assert "temporary change has ended" in announced[0].text


def test_a_temporary_change_can_be_prolonged(chat, pass_minutes):
    chat.do(SCALE_OFF)
    chat.do("turn off monitoring on the truck scale for 2 hours")
    for minutes, is_on in ((21, False), (121, True)):
        pass_minutes(minutes)
        chat.assistant.revert()
        assert chat.value("cam-02", "monitoring") is is_on


def test_a_viewer_reads_but_changes_only_once_a_supervisor_signs_in(chat):
    chat.assistant.home.update(access={"role": "viewer", "pin_hash": hash_pin("2468")})
    assert "60" in chat.say("what is the resin silo sensitivity?").text
    assert "viewing only" in chat.say(SILO_70).text
    chat.assistant.access.sign_in("2468")
    assert chat.say(SILO_70).proposal
    assert chat.value("cam-07", "sensitivity") == 60


def test_a_policy_holds_for_open_proposals_and_for_undo(chat):
    chat.do(SHIPPING_40)
    proposal = chat.say(SILO_70)
    chat.assistant.home.update(access={"rules": {"set_sensitivity": "forbidden"}})
    assert all("forbids" in reply.text for reply in (chat.confirm(proposal), chat.say("hello", "undo")))
    assert (chat.value("cam-07", "sensitivity"), chat.value("cam-03", "sensitivity")) == (60, 40)


def test_guessing_the_pin_locks_it_for_a_while():
    policy, now = Policy(pin_hash=hash_pin("13579135")), 0
    access = Access(lambda: policy, lambda: now)
    assert "13579135" not in policy.model_dump_json()
    for pin in [*["0000"] * MOST_WRONG_PINS, "13579135"]:
        with pytest.raises(UserError):
            access.sign_in(pin)
    now += LOCKED_S
    access.sign_in("13579135")
    assert access.role == "supervisor"


def test_the_audit_record_precedes_the_write_and_cannot_be_altered(chat, monkeypatch):
    audit, seen = chat.assistant.audit, []
    monkeypatch.setattr(chat.assistant.site, "write", lambda _: seen.extend(r.event for r in audit.records()))
    chat.do(SILO_70)
    assert (seen, [record.event for record in audit.records()]) == (["approved"], ["approved", "finished"])
    for statement in ("DELETE FROM records", "UPDATE records SET body = ''"):
        connection = sqlite3.connect(chat.assistant.home.folder / "audit.db")
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), connection:
            connection.execute(statement)


def test_the_export_says_who_typed_what_and_runs_no_formula(chat, tmp_path):
    chat.do("=원료 사일로 민감도 70으로 바꿔줘")
    assert "Resin Silo: sensitivity 60 → 70" in chat.say("who changed what today?").text
    chat.assistant.audit.save_csv(tmp_path / "audit.csv")
    *_, row = csv.DictReader((tmp_path / "audit.csv").read_text(encoding="utf-8-sig").splitlines())
    wanted = {"who": chat.assistant.access.user, "words": "'=원료 사일로 민감도 70으로 바꿔줘", "outcome": "applied"}
    assert row.items() >= (wanted | {"target": "cam-07", "before": "60", "after": "70"}).items()
