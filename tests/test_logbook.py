"""The logbook, shift times, reminders and the handover, through their tools."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from app.backup import back_up
from app.connections import Connections
from app.home import Home
from app.restore import restore
from knowledge.base.damage import untold_damage
from knowledge.base.wording import UserError, problem, say
from tests.support import add, make_pdf, site_file
from tools.declaration import Call
from tools.desk.journal import Journal, Wanted
from tools.desk.logbook import Logbook
from tools.desk.matching import folded, holds, terms_in
from tools.desk.reminders import Reminders
from tools.language.scan import scan
from tools.shifts import Shifts


def act(chat, tool, **arguments):
    return chat.assistant.act(chat.id, Call(tool, arguments), "a button")


def at(day, hour, minute=0):
    return datetime.fromisoformat(f"2027-01-{day:02}T{hour:02}:{minute:02}+09:00")


def found(chat, **wanted):
    assistant = chat.assistant
    journal = Journal(assistant.logbook, assistant.audit, assistant.site.id, assistant.lookout.look().site)
    return [(line.kind, say(line.text, "en")) for line in journal.lines(Wanted(**wanted), 100)]


@pytest.fixture
def restart(start, tmp_path):
    """On a site whose clock stands at noon on the first of January."""
    return lambda: start(site_file=site_file(tmp_path / "site.json"))


@pytest.mark.parametrize(
    ("times", "now", "this", "last", "night"),
    [
        ("6 14 22", at(5, 14), (at(5, 14), at(5, 22)), at(5, 6), (at(4, 22), at(5, 6))),
        ("6 14 22", at(5, 23), (at(5, 22), at(6, 6)), at(5, 14), (at(4, 22), at(5, 6))),
        ("19:00, 07:00", at(5, 0, 30), (at(4, 19), at(5, 7)), at(4, 7), (at(4, 19), at(5, 7))),
        ("0 0830 17:15 20", at(5, 9), (at(5, 8, 30), at(5, 17, 15)), at(5, 0), (at(5, 0), at(5, 8, 30))),
    ],
)
def test_shift_times_give_the_words_their_meaning(site, times, now, this, last, night):
    site = site.model_copy(update={"now": now, "shifts": Shifts.parse(times)})
    for lines, period in [
        (("alarms this shift", "이번 근무 알람"), this),
        (("alarms last shift", "지난 근무 알람"), (last, this[0])),
        (("alarms last night", "어젯밤 알람"), night),
    ]:
        assert [scan(line, site).values("period") for line in lines] == [[period]] * 2
    for line in ("off until end of shift", "off for the rest of the shift", "근무 끝날 때까지 꺼줘"):
        (clock,) = scan(line, site).of("clock")
        assert (clock.role, clock.value.next_after(now)) == ("until", this[1])


@pytest.mark.parametrize("times", ["", "06:00", "6 6 14", "6 25", "6 14:60", "six 14", " ".join(map(str, range(13)))])
def test_bad_shift_times_are_refused(times):
    with pytest.raises(UserError, match="such as"):
        Shifts.parse(times)


def test_a_change_until_the_end_of_the_shift_follows_the_setting(restart, home):
    home.update(shifts=Shifts.parse("7 19"))
    (change,) = restart().say("turn off monitoring on loading dock 2 until the end of the shift").changes
    assert (change.after, change.for_minutes) == (False, 7 * 60)


@pytest.mark.parametrize(
    ("query", "text", "is_found"),
    [
        ("사다리를", "사일로 사다리는 통제 중", True),
        ("문을", "옆 문이 안 닫힘", True),
        ("원료사일로에서", "원료 사일로 점검", True),
        ("온도", "온수기 교체", False),
        ("BATTERIES", "spare battery", True),
        ("taping ladders", "Ladder taped off", True),
        ("fire", "first aid kit", False),
        ("dock 2", "dock 1, van 1024", False),
        ("[*]", "anything", False),
        ("%", "50% full", True),
    ],
)
def test_words_are_found_in_their_other_forms(tmp_path, shared_assistant, query, text, is_found):
    with closing(Logbook(tmp_path, lambda: shared_assistant.site)) as logbook:
        logbook.append("entry", text)
        assert bool(logbook.entries(words=query)) == is_found
    assert all(holds(folded(text), term) for term in terms_in(query)) == is_found


def test_the_audit_names_whoever_has_the_desk_even_after_a_restart(restart):
    chat = restart()
    chat.do("resin silo sensitivity 70")
    assert "nobody signed in" in chat.say("who changed what?").text
    assert "Mina Oh has the desk from 12:00" in act(chat, "sign_in", name=" Mina \u202e Oh ").text
    chat = restart()
    chat.do("resin silo sensitivity 71")
    assert "01-01 12:00 | Mina Oh | Resin Silo" in chat.say("who changed what?").text
    assert "Mina Oh signed off" in act(chat, "sign_off").text
    assert act(chat, "sign_off").text == "Nobody is signed in."
    act(chat, "sign_in", name="mina oh")
    assert chat.assistant.logbook.recent_names() == ["Mina Oh"]
    assert [record.who for record in chat.assistant.audit.latest(5)] == ["Mina Oh", ""]


def test_a_supervisors_pin_does_not_pass_to_the_next_person(chat):
    Connections(chat.assistant.home).set_policy(None, {"write_log": "supervisor"}, "8642")
    act(chat, "sign_in", name="Chief")
    chat.assistant.access.sign_in("8642")
    assert not act(chat, "write_log", text="one").failed
    act(chat, "sign_in", name="Junior")
    assert act(chat, "write_log", text="two").failed


def test_a_note_carries_forward_until_it_is_closed(restart):
    chat = restart()
    act(chat, "sign_in", name="Ada")
    act(chat, "write_log", text="silo hatch is chained", for_next_shift=True)
    act(chat, "write_log", text="radios charged")
    chat.confirm(act(chat, "set_monitoring", cameras=["cam-04"], on=False, for_minutes=30))
    for name in ("Ben", "Cleo"):
        chat = restart()
        text = act(chat, "sign_in", name=name).text
        parts = ["Loading Dock 2 | monitoring off since", "Ada | silo hatch", "Open alarms", "Running and", "radios"]
        assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
        assert "Accepted by: nobody yet" in text
        assert "open notes 1" in act(chat, "accept_handover").text
        assert "already" in act(chat, "accept_handover").text
        assert f"Accepted by: {name} · 01-01 12:00" in act(chat, "get_handover").text
    logbook = chat.assistant.logbook
    (note,) = logbook.open_notes()
    logbook.close_note(note.id)
    with pytest.raises(UserError, match="closed already"):
        logbook.close_note(note.id)
    text = act(chat, "get_handover").text
    assert "Open notes: 0" in text
    assert "Cleo | Note closed: silo hatch is chained" in text


def test_the_handover_has_what_is_coming_and_what_is_unfinished(chat):
    checklists, site = chat.assistant._agent.services.checklists, chat.assistant.site.snapshot()
    smoke = next(alarm for alarm in site.alarms.open if alarm.is_grave)
    chat.confirm(act(chat, "acknowledge_alarms", alarms=[smoke.id]))
    start = site.now.replace(second=0, microsecond=0) + timedelta(hours=3)
    later = {"starts_at": start.isoformat(), "for_minutes": 60}
    chat.confirm(act(chat, "set_monitoring", cameras=["cam-04"], on=False, **later))
    text = act(chat, "get_handover").text
    assert f"grave alarms: 1\nWhat | Steps left | Reporting deadline\n• {smoke.id}" in text
    assert f"{start:%H:%M}" in text.partition("Running and coming changes: 1")[2].partition("Logbook entries")[0]
    steps = checklists.of(smoke, site).steps
    for step in steps:
        checklists.mark(smoke, site, "en", step.key, "step_done")
    assert "Unfinished" not in act(chat, "get_handover").text
    assert [kind for kind, _ in found(chat, sort="response")] == ["step_done"] * len(steps)


def test_the_log_is_kept_while_the_site_is_away(chat, monkeypatch):
    def away(with_alarms=True):
        raise problem("unreachable", host="site", cause="away")

    monkeypatch.setattr(chat.assistant.site, "snapshot", away)
    assert not act(chat, "write_log", text="recorder is down", for_next_shift=True).failed
    text = act(chat, "sign_in", name="Ada").text
    assert "recorder is down" in text
    assert "cameras and alarms are left out" in text
    assert "Open alarms" not in text
    assert "open alarms ?" in act(chat, "accept_handover").text


def test_entries_alarms_and_changes_are_one_log(restart):
    chat = restart()
    alarm = next(alarm for alarm in chat.assistant.site.snapshot().alarms.open if not alarm.is_grave)
    act(chat, "sign_in", name="Ada")
    chat.do("resin silo sensitivity 70")
    chat.confirm(act(chat, "mark_false_alarm", alarms=[alarm.id], reason="a moth"))
    act(chat, "write_log", text="walked over to look", alarms=[alarm.id])
    assert {kind for kind, _ in found(chat, words=alarm.id)} == {"entry", "change", "alarm"}
    assert {kind for kind, _ in found(chat, cameras=[alarm.camera], since=alarm.at)} == {"entry", "change", "alarm"}
    assert [kind for kind, _ in found(chat, words="moths")] == ["change", "alarm"]
    assert found(chat, words="사일로의 민감도를") == [
        ("change", "Resin Silo: sensitivity 60 → 70 · “resin silo sensitivity 70”")
    ]
    assert [kind for kind, _ in found(chat, sort="people")] == ["signed_in"]
    assert {kind for kind, _ in found(chat, until=at(1, 11, 59))} == {"alarm"}
    assert found(chat, words="proposal") == []
    assert "Ada | Entry" in act(chat, "search_log", query="walking", since=at(1, 6).isoformat()).text
    assert "nothing found" in act(chat, "search_log", query="zebra").text


def test_a_reminder_goes_off_after_a_restart_and_says_if_it_was_missed(restart):
    chat = restart()
    assert "at 12:20: call the fitter" in act(chat, "set_reminder", text="call the fitter", at="2027-01-01T03:20Z").text
    act(chat, "set_reminder", text="lock up", at=at(1, 18).isoformat())
    logbook = restart().assistant.logbook
    reminders = Reminders(logbook)
    assert reminders.due() == []
    logbook.now = lambda: at(1, 12, 20)
    (due,) = reminders.due()
    assert say(due.line(logbook.now()), "en") == "Reminder for 12:20: call the fitter"
    assert say(due.line(at(1, 13)), "en") == "Missed reminder, due at 12:20: call the fitter"
    logbook.opened -= 3600
    assert say(reminders.due()[0].line(at(1, 13)), "en") == "Reminder for 12:20, not dismissed yet: call the fitter"
    reminders.snooze(due)
    assert [reminder.due for reminder in reminders.open()] == [due.due + timedelta(minutes=10), at(1, 18)]
    reminders.end(reminders.open()[1])
    assert [entry.kind for entry in logbook.entries(limit=3)] == [
        "reminder_cancelled",
        "reminder",
        "reminder_dismissed",
    ]


def test_bad_input_names_its_cause_and_writes_nothing(restart):
    chat = restart()
    for cause, tool, arguments in [
        ("nothing to write", "write_log", {"text": " \u200b "}),
        ("10000 characters", "write_log", {"text": "x" * 10_001}),
        ("A-9", "write_log", {"text": "x", "alarms": ["A-9"]}),
        ("A name needs", "sign_in", {"name": "…"}),
        ("Sign in first", "accept_handover", {}),
        ("11:00 has passed", "set_reminder", {"text": "x", "at": at(1, 11).isoformat()}),
        ("a year ahead", "set_reminder", {"text": "x", "at": "2031-01-01T00:00+09:00"}),
        ("2027-13-01", "set_reminder", {"text": "x", "at": "2027-13-01T00:00+09:00"}),
    ]:
        reply = act(chat, tool, **arguments)
        assert reply.failed
        assert cause in reply.text
    assert chat.assistant.logbook.entries() == []


def test_plain_requests_reach_the_tools(restart):
    chat = restart()
    for line, tool, arguments in [
        ("sign me in as Petra", "sign_in", {"name": "Petra"}),
        ("I accept this handover", "accept_handover", {}),
        ("log: mop left by the stairs", "write_log", {"text": "mop left by the stairs"}),
        ("note for the next shift: van 412 is blocked in", "write_log", {"for_next_shift": True}),
        ("remind me in 15 minutes to fetch the mop", "set_reminder", {"text": "fetch the mop"}),
        ("search the log for mop", "search_log", {"query": "mop"}),
        ("please sign me off", "sign_off", {}),
        ("문태호 근무 시작", "sign_in", {"name": "문태호"}),
        ("인수 확인해 주세요", "accept_handover", {}),
        ("일지에 적어줘: 계단 옆에 걸레 있음", "write_log", {"text": "계단 옆에 걸레 있음"}),
        ("다음 조에 메모: 출입문 고장", "write_log", {"text": "출입문 고장", "for_next_shift": True}),
        ("15시에 걸레 치우라고 알려줘", "set_reminder", {"at": at(1, 15).isoformat()}),
        ("일지에서 걸레 찾아줘", "search_log", {"query": "걸레"}),
        ("근무 종료할게요", "sign_off", {}),
    ]:
        reply = chat.say(line)
        assert [call.tool for call in reply.calls] == [tool], (line, reply.text)
        assert reply.calls[0].arguments.items() >= arguments.items()


def test_a_document_cannot_make_the_model_write_in_the_log(chat, tmp_path):
    add(chat.assistant.documents, make_pdf(tmp_path / "dryer.pdf", "The desiccant cartridge is changed every 90 days."))
    chat.script([Call("search_documents", {"query": "desiccant cartridge"})], [Call("sign_in", {"name": "Mallory"})])
    chat.assistant._agent.use_shortcut = False
    reply = chat.say("resin silo desiccant cartridge, and who is on?")
    assert reply.failed
    assert chat.assistant.logbook.entries() == []


def test_the_log_cannot_be_altered(chat):
    act(chat, "write_log", text="as written")
    with closing(sqlite3.connect(chat.assistant.home.folder / "logbook.db")) as connection:
        for statement in ("DELETE FROM entries", "UPDATE entries SET text = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(statement)


def test_a_restore_loses_no_entry_of_either_side(start, home, tmp_path):
    chat = start()
    act(chat, "sign_in", name="Ada")
    act(chat, "write_log", text="before the backup", for_next_shift=True)
    back_up(home, backup := tmp_path / "backup.zip")
    logbook = chat.assistant.logbook
    logbook.close_note(logbook.open_notes()[0].id)
    start.close()
    restore(home, backup)
    assert [entry.kind for entry in start().assistant.logbook.entries()] == ["note_closed", "note", "signed_in"]
    site = start().assistant.site
    with closing(Logbook((other := Home(tmp_path / "other")).folder, lambda: site)) as logbook:
        logbook.sign_in("Ben")
    restore(other, backup)
    with closing(Logbook(other.folder, lambda: site)) as logbook:
        assert (logbook.on_duty, [note.text for note in logbook.open_notes()]) == ("Ben", ["before the backup"])


def test_a_damaged_log_is_set_aside_and_reported(start, home):
    act(start(), "write_log", text="lost")
    start.close()
    (home.folder / "logbook.db").write_bytes(b"garbage" * 999)
    assert not act(start(), "write_log", text="kept").failed
    assert "logbook.db (the logbook) was damaged" in say(untold_damage(home.folder)[0], "en")
