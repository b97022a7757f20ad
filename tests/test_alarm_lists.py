"""No count, card or handover hides an alarm."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from knowledge.base.wording import problem
from tests.support import site_file
from tools.sites.alarms import Alarm, Alarms

NOON = datetime.fromisoformat("2027-01-01T12:00+09:00")


def with_a_fire_under_a_flood(site):
    def alarm(number, types, age):
        return {"id": f"A-{number}", "camera": "cam-06", "type": types, "at": (NOON - age).isoformat()}

    site["alarms"] = [alarm(1000, ["person", "fire"], timedelta(days=8))]
    site["alarms"] += [alarm(1001 + n, "person", timedelta(minutes=2500 - n)) for n in range(2500)]


def showing(chat, monkeypatch, edit):
    site, read = chat.assistant.site, chat.assistant.site.snapshot
    seen = read().model_copy(update={"alarms": edit(read().alarms)})
    monkeypatch.setattr(site, "snapshot", lambda with_alarms=True: seen)


def test_an_old_fire_under_a_flood_is_counted_listed_first_and_handed_over(start, tmp_path):
    chat = start(site_file=site_file(tmp_path / "site.json", with_a_fire_under_a_flood))
    for line, count in {
        "any open fire alarms?": 1,
        "fire alarms in the last 30 days": 1,
        "show open alarms": 2501,
    }.items():
        heading, _, first, *_ = chat.say(line).text.splitlines()
        assert (heading.endswith(f": {count}"), first.startswith("• A-1000 | Extruder Hall | fire, person")) == (
            True,
            True,
        )
    assert chat.say("how many person alarms are there?").text.splitlines()[0].endswith(": 2501")
    assert "A-1000" in chat.say("show alarms except person").text
    assert re.search(r"Open alarms \| 2501 \| .*fire", chat.say("system status").text)
    assert "Open alarms: 2501\n" in (handover := chat.say("shift handover").text)
    assert "Owner\n• A-1000 | Extruder Hall | fire, person" in handover
    assert "• 2500 alarms | Extruder Hall | person" in handover
    assert ("A-1000", "status") not in {
        (change.target, change.field) for change in chat.say("acknowledge all alarms except fire").changes
    }


def test_a_reply_states_no_wider_window_than_the_records_cover(start, tmp_path, monkeypatch):
    chat = start(site_file=site_file(tmp_path / "site.json"))
    showing(chat, monkeypatch, lambda alarms: replace(alarms, since=NOON - timedelta(days=3)))
    assert (
        "2026-12-29 12:00 to 01-01 12:00; the records go no further back"
        in chat.say("smoke alarms in the last 30 days").text
    )
    assert "Alarms since 2026-12-29 12:00" in chat.say("handover for the last 5 days").text


def test_alarms_that_cannot_be_read_are_not_none(chat, monkeypatch):
    showing(chat, monkeypatch, lambda alarms: Alarms(trouble=problem("disk_full")))
    for line in ("how many open alarms are there?", "system status", "shift handover"):
        text = chat.say(line).text
        assert "disk is full" in text
        assert "alarms: 0" not in text.lower()


def test_only_what_is_new_or_graver_is_news():
    old = Alarm("A-1", "cam-01", ("person",), NOON - timedelta(days=2))
    before = Alarms().including([old, smoke := replace(old, id="A-2", types=("smoke",))])
    fetched_late, new = replace(old, id="A-3"), replace(old, id="A-4", at=NOON)
    graver = replace(smoke, types=("fire", "smoke"))
    after = before.including([replace(old, types=("person", "vehicle")), graver, fetched_late, new])
    assert after.news_since(before, NOON - timedelta(hours=1)) == [graver, new]


def test_an_alarm_that_becomes_graver_is_announced_again_and_its_card_says_so(operator, monkeypatch):
    notices = []
    operator.window.tray.showMessage = lambda *notice: notices.append(notice[1])
    assert "Fire" not in operator.reads(operator.card("A-505"))

    def with_fire(alarms):
        return alarms.including([replace(alarms.by_id["A-505"], types=("fire", "no_helmet"))])

    showing(operator.window.session, monkeypatch, with_fire)
    operator.until(lambda: notices)
    assert notices[0].startswith("A-505 · Pallet Stacker · fire, no helmet")
    assert "Fire, no helmet" in operator.reads(operator.card("A-505"))
    operator.until(lambda: operator.cards == ["A-505", "A-507", "A-506"])
