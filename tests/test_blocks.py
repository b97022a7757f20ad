"""Replies as blocks: their wording, their storage, and the terminal's and JSON's renderings."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from app.agent.reply import Reply
from app.agent.settling import closed, settled
from app.cli.layout import laid_out
from app.history import History
from knowledge.base.wording import Bilingual, Phrase, lines
from tools.blocks import Chart, Check, Checklist, Facts, Heading, Items, Picture, Point, Proposed, Table, Text
from tools.declaration import Call
from tools.describe import bullets

DOCK = Bilingual("Dock", "하역장")
TABLE = Table([Phrase("caption.camera"), Phrase("caption.count")], [[DOCK, 7], ["a · b: c", 120]], figures=[1])


def stored(folder, *messages):
    with closing(History(folder)) as history:
        for message in messages:
            history.add("night", message)
        return history.messages("night")


def test_every_block_is_worded_and_comes_back_from_the_history_as_it_was(tmp_path):
    reply = Reply(language="ko").add(
        Heading(DOCK),
        Text(DOCK, "emergency"),
        TABLE,
        Facts([(DOCK, None)]),
        Items([DOCK], numbered=True, unlisted=2),
        Checklist([Check(DOCK, True, "Kim")]),
        Picture.of(b"\xff\xd8", DOCK),
        Chart([Point(DOCK, 3, part=1)]),
        Proposed(Items([DOCK]), warnings=[DOCK]),
    )
    (back,) = stored(tmp_path, reply)
    assert back.model_dump_json() == reply.model_dump_json()
    assert "Dock" not in back.model_dump_json()
    assert back.blocks[2].rows == [["하역장", 7], ["a · b: c", 120]]
    assert all(line in back.text for line in ("1. 하역장", "☑ 하역장 — Kim", "• 하역장: 3", "⚠ 하역장"))


def test_a_list_in_running_text_becomes_a_block_and_a_typed_bullet_does_not():
    reply = Reply.saying(lines("• not a list", bullets("Two", ["a", "b", "c"], most=2), "The end"), "en")
    assert reply.blocks == [Text("• not a list"), Items(["a", "b"], title="Two", unlisted=1), Text("The end")]


def test_the_terminal_lines_up_columns_unless_they_do_not_fit(monkeypatch):
    reply = Reply(language="ko").add(TABLE)
    monkeypatch.setenv("COLUMNS", "80")
    assert reply.written(laid_out).splitlines() == ["카메라     수", "--------  ---", "하역장      7", "a · b: c  120"]
    monkeypatch.setenv("COLUMNS", "10")
    assert reply.written(laid_out) == reply.text == "카메라 | 수\n• 하역장 | 7\n• a · b: c | 120"


def test_what_version_0_2_stored_is_still_shown(tmp_path):
    old = [
        {"message": "Handover\n• A-1 · Dock", "chart": [], "picture": "/9j/"},
        {"message": "A note\n\nWaiting for your confirmation:\n• Dock: interval 15 s → 30 s", "proposal": "p-1"},
        {"message": "Cancelled. Nothing was changed.", "chart": None},
    ]
    stored(tmp_path, "hello")
    with closing(sqlite3.connect(tmp_path / "history.db")) as database, database:
        statement = "INSERT INTO messages (conversation, reply, at) VALUES ('night', ?, '2026-12-01 03:00:00')"
        database.executemany(statement, [[json.dumps(reply)] for reply in old])
    _, report, proposal, answer = map(closed, settled(stored(tmp_path)))
    assert (report.title, report.picture, report.text) == ("Handover", "/9j/", old[0]["message"])
    assert proposal.text == "A note\n\nProposed, and no longer open:\n• Dock: interval 15 s → 30 s"
    assert (answer.text, answer.at) == (old[2]["message"], datetime(2026, 12, 1, 3, tzinfo=UTC))


def test_a_report_of_another_change_does_not_part_a_proposal_from_its_answer():
    proposal = Reply(proposal="p-1").add(Proposed(Items(["Dock off"])))
    other, answer = Reply.saying("Silo is back", "en"), Reply.saying("Cancelled.", "en", answers="p-1")
    shown = settled([proposal, other, answer])
    assert [reply.text for reply in shown] == ["Silo is back", "Not confirmed:\n• Dock off\n\nCancelled."]


@pytest.mark.parametrize("tool", ["get_cameras", "get_scenarios", "get_system_status", "get_change_history"])
def test_lists_are_tables_with_headers_and_their_text_is_short(chat, tool):
    reply = chat.assistant.act(chat.id, Call("set_sensitivity", {"cameras": ["cam-04"], "level": 71}), "set it")
    chat.assistant.decide(chat.id, reply.proposal, True)
    shown = json.loads(chat.assistant.act(chat.id, Call(tool), "show it").model_dump_json())
    table = next(block for block in shown["blocks"] if block["type"] == "table")
    assert {len(row) for row in table["rows"]} == {len(table["headers"])}
    assert all(str(cell) in shown["text"] for row in table["rows"] for cell in row)
    assert len(shown["text"]) < 900


def test_korean_replies_name_areas_in_korean(talk):
    for arguments in ({"cameras": ["cam-04"]}, {}):
        text = talk.assistant.act(talk.id, Call("get_cameras", arguments), "보여줘").text
        area = next(area for area in talk.assistant.site.snapshot().areas if area.name == "Shipping")
        assert (area.label.ko in text, "Shipping" in text, "cam-" in text) == (True, False, False)


def test_the_count_of_further_choices_follows_the_list(talk):
    rows = talk.say("set the interval to 30 seconds").text.splitlines()
    assert rows[0] == "Which camera do you mean?"
    assert (rows[-2][0], rows[-1]) == ("•", "Besides these there are 2 more.")
