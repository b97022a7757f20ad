"""The queue without a window: order, floods, owners, one click, and alarms to practise on."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import pytest

from app.connections import Connections
from app.one_click import Click
from knowledge.base.wording import UserError
from tests.fake_systems import FakeFrigate
from tests.support import site_file
from tools.declaration import Call
from tools.desk.alarm_groups import grouped
from tools.desk.alarm_load import chatter, floods, is_stale
from tools.sites.alarms import Alarm
from tools.sites.connector import Connection
from tools.sites.drills import raise_alarm, raise_flood
from tools.sites.practice import PracticeSite

NOON = datetime.fromisoformat("2027-01-01T12:00+09:00")


def at(*minutes, camera="cam-01", kind="person"):
    return [Alarm(f"{kind}@{camera}@{m}", camera, (kind,), NOON + timedelta(minutes=m)) for m in minutes]


@pytest.fixture
def pinned(start, tmp_path):
    return start(site_file=site_file(tmp_path / "site.json"))


def state_of(chat, most=20):
    chat.assistant.lookout.look()
    return chat.assistant.queue.state(most)


def firsts(chat):
    return [card.group.first.id for card in state_of(chat).cards]


def act(chat, tool, **arguments):
    return chat.assistant.act(chat.id, Call(tool, arguments), "pressed")


def acknowledging(chat, *ids):
    alarms = chat.assistant.site.snapshot().alarms.by_id
    return Click(Call("acknowledge_alarms", {"alarms": list(ids)}), "Acknowledge", [alarms[name] for name in ids])


def test_a_flood_starts_above_ten_in_ten_minutes_and_ends_below_five():
    assert floods(at(*range(10))) == floods(at(*range(0, 60))) == []
    eleven = [n / 2 for n in range(11)]
    [flood] = floods(at(*eleven, 12, 13, 40))
    assert (flood.start, flood.count, flood.end) == (NOON, 13, NOON + timedelta(minutes=14))
    assert [each.count for each in floods(at(*eleven, *(60 + m for m in eleven)))] == [11, 11]


def test_chatter_is_over_five_of_one_type_on_one_camera_in_five_minutes():
    assert chatter(at(0, 1, 2, 3, 4) + at(2, camera="cam-02") + at(2, kind="vehicle")) == []
    [burst] = chatter(at(0, 1, 2, 3, 4, 4.5, 30))
    assert (burst.camera, burst.type, burst.count) == ("cam-01", "person", 6)


def test_only_an_open_alarm_of_a_day_ago_is_stale():
    [alarm], later = at(0), NOON + timedelta(hours=24)
    assert is_stale(alarm, later)
    assert not is_stale(alarm, later - timedelta(minutes=1))
    assert not is_stale(replace(alarm, status="acknowledged"), later)


def test_the_grave_come_first_and_a_long_silence_makes_a_new_incident():
    alarms = at(1, 500) + at(0, kind="vehicle") + at(5, 20, 90, kind="smoke") + at(2, kind="fire")
    groups = grouped(sorted(alarms, key=lambda alarm: alarm.at))
    assert [(group.first.types[0], len(group.alarms)) for group in groups] == [
        ("fire", 1),
        ("smoke", 1),
        ("smoke", 2),
        ("vehicle", 1),
        ("person", 2),
    ]


def test_a_practice_flood_is_named_and_its_fire_leads(pinned):
    assert state_of(pinned).flood is None
    raised = raise_flood(pinned.assistant.site)
    state = state_of(pinned)
    assert state.flood.count >= len(raised)
    assert [alarm.types for alarm in state.urgent] == [state.cards[0].group.first.types] == [("fire",)]
    assert (state.news[0].types, len(state.news), state.is_ringing) == (("fire",), len(raised), True)
    assert any(card.is_chatter and len(card.group.alarms) >= 8 for card in state.cards)
    pinned.assistant.queue.silence()
    state = state_of(pinned)
    assert (state.news, len(state.urgent), state.is_ringing) == ([], 1, False)


def test_a_muted_type_is_recorded_and_marked_but_not_announced(pinned):
    state_of(pinned)
    pinned.confirm(act(pinned, "mute_cameras", cameras=["cam-06"], minutes=30, types=["smoke"]))
    smoke, fire = (raise_alarm(pinned.assistant.site, "cam-06", kind) for kind in ("smoke", "fire"))
    state = state_of(pinned)
    assert state.news == state.urgent == [fire]
    assert [card.group.first for card in state.cards if card.is_muted] == [smoke]


def test_an_acknowledged_grave_alarm_stays_over_a_restart_until_it_is_closed(start, tmp_path):
    start = partial(start, site_file=site_file(tmp_path / "site.json"))
    chat = start()
    chat.confirm(act(chat, "acknowledge_alarms", alarms=["A-507", "A-505"]))
    chat = start()
    assert (firsts(chat), state_of(chat).in_hand) == (["A-507", "A-506"], 1)
    with pytest.raises(UserError, match="has changed"):
        chat.assistant.queue.close(["A-506"])
    chat.assistant.queue.close(["A-507"])
    assert [entry.alarm for entry in chat.assistant.logbook.entries("alarm_closed")] == ["A-507"]
    chat = start()
    assert firsts(chat) == ["A-506"]
    chat.confirm(act(chat, "reopen_alarms", alarms=["A-507"]))
    assert firsts(chat) == ["A-507", "A-506"]


def test_one_with_steps_left_is_closed_by_hand_only_with_an_account(chat):
    chat.confirm(act(chat, "acknowledge_alarms", alarms=["A-507"]))
    assert not state_of(chat).cards[0].can_be_closed
    with pytest.raises(UserError, match="Steps are still open"):
        chat.assistant.queue.close(["A-507"])
    chat.assistant.queue.close(["A-507"], "dealt with on paper")
    assert "A-507" not in firsts(chat)


def test_closing_the_steps_closes_the_repeats_for_the_handover_too(chat):
    assistant, repeat = chat.assistant, raise_alarm(chat.assistant.site, "cam-09", "smoke")
    chat.confirm(act(chat, "acknowledge_alarms", alarms=["A-507", repeat.id]))
    state = state_of(chat)
    first = state.cards[0].group.first
    for step in assistant.checklists.of(first, state.site).steps:
        assistant.checklists.mark(first, state.site, "en", step.key, "step_done")
    assert assistant.queue.review_steps()
    assert firsts(chat) == ["A-505", "A-506"]
    assert {entry.alarm for entry in assistant.logbook.entries("alarm_closed")} == {"A-507", repeat.id}


def test_one_click_leaves_the_chats_proposal_and_alarms_that_were_not_shown(pinned):
    waiting, click = act(pinned, "set_sensitivity", cameras=["cam-01"], level=60), acknowledging(pinned, "A-505")
    repeat = raise_alarm(pinned.assistant.site, "cam-05", "no_helmet")
    assert pinned.assistant.click(click, "en").undo
    assert (pinned.value("A-505", "status"), pinned.value(repeat.id, "status")) == ("acknowledged", "open")
    assert pinned.confirm(waiting).outcomes[0].status == "applied"


@pytest.mark.parametrize("becomes_grave_at_read", [1, 2])
def test_one_click_never_takes_an_alarm_that_has_become_grave(pinned, monkeypatch, becomes_grave_at_read):
    site, click, reads = pinned.assistant.site, acknowledging(pinned, "A-505"), []
    read = site.snapshot

    def snapshot(with_alarms=True):
        reads.extend([None] * with_alarms)
        seen, graver = read(with_alarms), replace(click.shown[0], types=("fire", "no_helmet"))
        is_grave = len(reads) >= becomes_grave_at_read
        return seen.model_copy(update={"alarms": seen.alarms.including([graver] * is_grave)})

    monkeypatch.setattr(site, "snapshot", snapshot)
    with pytest.raises(UserError, match="has changed"):
        pinned.assistant.click(click, "en")
    assert (read().value("A-505", "status"), list(pinned.assistant.audit.records())) == ("open", [])


def test_one_click_is_not_for_a_grave_alarm_or_a_viewer(pinned):
    with pytest.raises(UserError, match="not acknowledged by one click"):
        pinned.assistant.click(acknowledging(pinned, "A-507"), "en")
    Connections(pinned.assistant.home).set_policy("viewer", {}, None)
    with pytest.raises(UserError, match="viewing only"):
        pinned.assistant.click(acknowledging(pinned, "A-505"), "en")
    assert len(pinned.assistant.site.snapshot().alarms.open) == 3


def test_an_alarm_is_assigned_listed_with_its_owner_and_given_back_by_undo(pinned):
    assert "Nobody is signed in" in act(pinned, "assign_alarm", alarms=["A-505"]).text
    assert act(pinned, "assign_alarm", alarms=["A-505"], owner=" ").failed
    pinned.assistant.logbook.sign_in("Noor")
    assert "owner nobody → Noor" in pinned.confirm(act(pinned, "assign_alarm", alarms=["A-505"])).text
    [table] = act(pinned, "get_alarms", alarms=["A-505"]).blocks
    assert (table.headers[-1], table.rows[0][0], table.rows[0][-1]) == ("Owner", "A-505", "Noor")
    pinned.do("undo")
    assert pinned.value("A-505", "owner") == ""


@pytest.mark.parametrize(
    ("line", "owner"), [("assign A-506 to Maria Lopez", "Maria Lopez"), ("506번 알람 김 대리한테 배정해줘", "김 대리")]
)
def test_assigning_in_plain_words(talk, line, owner):
    reply = talk.say(line)
    assert [(change.target, change.field, change.after) for change in reply.changes] == [("A-506", "owner", owner)]
    assert not reply.warnings


def test_shiftmate_keeps_the_owner_for_a_real_site(start, home):
    with FakeFrigate().served() as frigate:
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url))
        chat = start()
        assert not chat.confirm(act(chat, "assign_alarm", alarms=["A-1001"], owner="Noor")).failed
        chat.confirm(act(chat, "acknowledge_alarms", alarms=["A-1001"]))
        assert start().value("A-1001", "owner") == "Noor"
        start.close()


def test_the_practice_site_draws_alarms_and_cameras_that_are_online(pinned):
    shown = [act(pinned, "get_snapshot", **what) for what in ({"alarms": ["A-507"]}, {"cameras": ["cam-09"]})]
    assert len({reply.picture for reply in shown} - {""}) == 2
    assert act(pinned, "get_snapshot", cameras=["cam-10"]).failed


@pytest.mark.parametrize(
    ("camera", "kind", "cause"),
    [("cam-08", None, "not watching"), ("cam-01", "fire", "only for: person, vehicle"), (None, "bear", "bear")],
)
def test_a_practice_alarm_needs_a_camera_that_watches_for_it(tmp_path, camera, kind, cause):
    with closing(PracticeSite.seeded(tmp_path)) as site, pytest.raises(UserError, match=cause):
        raise_alarm(site, camera, kind)
