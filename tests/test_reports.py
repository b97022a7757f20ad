"""The incident report, and saving any report."""

import io
from datetime import datetime

import openpyxl
import pymupdf
import pytest

from app.agent.reply import Reply
from app.cli.main import parser
from app.cli.report import report as report_command
from app.saving import save_report
from knowledge.base.wording import UserError
from tests.past import Past
from tests.support import add, site_file
from tools.blocks import Chart, Checklist, Facts, Picture, Point, Table, Text
from tools.declaration import Call
from tools.desk.checklists import STEP_DONE, STEP_SKIPPED
from tools.sites.sketch import sketch

RULES = """# Site rules

## Responding to a fire alarm

1. Look at the live picture.
2. Call the fire warden on extension 7311.
3. Send everyone to the muster point.

Report every fire to the plant manager within 2 hours.
"""
HOSTILE = ['=HYPERLINK("http://127.0.0.1/","x")', "+1+1", "@SUM(A1)", "#N/A", "<b>bold</b><img src=x>", "0012"]


def act(chat, tool, **arguments):
    reply = chat.assistant.act(chat.id, Call(tool, arguments), arguments.get("description", "pressed"))
    return chat.confirm(reply) if reply.proposal else reply


def blocks(reply, kind):
    return [block for block in reply.blocks if isinstance(block, kind)]


@pytest.fixture
def fire(start, home, tmp_path):
    """A-1001, ten minutes ago, amid other things."""
    past = Past()
    past.alarm(past.ago(minutes=10), "cam-06", "fire")
    past.alarm(past.ago(minutes=12), "cam-06", "smoke", "false_alarm", "steam", after_minutes=1, who="Joon")
    for minutes in range(2, 9):
        past.alarm(past.ago(minutes=minutes), "cam-07", "person")
    past.alarm(past.ago(minutes=9), "cam-01", "vehicle", "acknowledged", after_minutes=1)
    past.alarm(past.ago(hours=3), "cam-06", "no_helmet")
    past.change(past.ago(minutes=20), "cam-06", "muted_minutes", 0, 15, who="Joon")
    past.change(past.ago(minutes=15), "cam-02", "sensitivity", 40, 50)
    chat = start(site_file=past.plant(home, tmp_path / "site.json"))
    (rules := tmp_path / "rules.md").write_text(RULES)
    add(chat.assistant.documents, rules)
    return chat


def test_an_incident_tells_who_did_what_and_when_and_nothing_from_elsewhere(fire):
    assistant = fire.assistant
    act(fire, "sign_in", name="Mina")
    act(fire, "assign_alarm", alarms=["A-1001"], owner="Hana")
    act(fire, "write_log", text="Flames at the die head", alarms=["A-1001"])
    act(fire, "write_log", text="Barrier stuck", alarms=["A-1010"])
    site, checklists = assistant.lookout.look().site, assistant.checklists
    alarm = site.alarms.by_id["A-1001"]
    checklists.mark(alarm, site, "en", checklists.of(alarm, site).steps[0].key, STEP_DONE)
    act(fire, "report_emergency", cameras=["cam-06"], description="fire in the extruder hall")
    act(fire, "acknowledge_alarms", alarms=["A-1001"])

    reply = act(fire, "get_incident_report")
    assert (reply.title, reply.calls[0].arguments) == ("Incident report: A-1001", {"alarms": ["A-1001"]})
    facts = dict(blocks(reply, Facts)[0].rows)
    assert (facts["Where"], facts["Owner"]) == ("Extruder Hall · Moulding", "Hana")
    assert facts["Had the desk"] == "nobody signed in"
    assert facts["Acknowledged by"].startswith("Mina, after 10 min")
    assert facts["Still in hand"] == "steps left: 2" and "Closed by" not in facts
    [timeline] = blocks(reply, Table)
    expected = [
        ("Joon", "Change", "mute"),
        ("", "Alarm", "A-1002"),
        ("Joon", "Change", "steam"),
        ("", "Alarm", "A-1001"),
        ("", "Alarm", "and 6 more like it"),
        ("Mina", "Signed in", ""),
        ("Mina", "Change", "Hana"),
        ("Mina", "Entry", "Flames at the die head"),
        ("Mina", "Step done", "Look at the live picture."),
        ("Mina", "Emergency reported", "fire in the extruder hall"),
        ("Mina", "Change", "open → acknowledged"),
    ]
    assert [tuple(row[1:3]) for row in timeline.rows] == [row[:2] for row in expected]
    assert all(part in row[3] for row, (*_, part) in zip(timeline.rows, expected, strict=True))
    assert [picture.caption[:6] for picture in blocks(reply, Picture)] == ["A-1001", "A-1002"]
    assert [check.done for check in blocks(reply, Checklist)[0].items] == [True, False, False]
    assert "Extruder Hall was not fully watched at the time: muted" in reply.text
    due = datetime.fromtimestamp(alarm.at.timestamp() + 7200)
    assert f"By {due:%Y-%m-%d %H:%M}: Report every fire to the plant manager within 2 hours." in reply.text


def test_a_report_leads_with_the_account_and_leaves_out_routine_work_nearby(fire):
    assistant = fire.assistant
    act(fire, "acknowledge_alarms", alarms=["A-1001", "A-1003", "A-1004"])
    act(fire, "write_log", text="Cooling Tower: technician at three", for_next_shift=True)
    act(fire, "write_log", text="Keep Extruder Hall shut", for_next_shift=True)
    act(fire, "write_log", text="Brigade has arrived")
    assistant.add_account({"alarms": ["A-1001"]}, "I saw flames.")
    site, checklists = assistant.lookout.look().site, assistant.checklists
    alarm = site.alarms.by_id["A-1001"]
    checklists.mark(alarm, site, "en", checklists.of(alarm, site).steps[0].key, STEP_SKIPPED)
    text = act(fire, "get_incident_report").text
    assert text.index("I saw flames.") < text.index("Timeline")
    assert text.count("open → acknowledged") == 1 and "technician" not in text
    assert "Hall shut" in text and "Brigade" in text
    assert "0 done, 1 not applicable, 2 left" in text and "– Look at the live" in text and "☑" not in text
    assistant.queue.state(10)
    assistant.queue.close(["A-1001"], "It was a drill")
    facts = dict(blocks(act(fire, "get_incident_report"), Facts)[0].rows)
    assert "Closed by" in facts and "Still in hand" not in facts


def test_what_is_not_named_is_the_gravest_unfinished_alarm(fire):
    def asked_about():
        return act(fire, "get_alarm_procedure", topic="contact").text[:6]

    assert asked_about() == "A-1001"
    act(fire, "acknowledge_alarms", alarms=["A-1001"])
    act(fire, "get_alarms", status="open")
    assert asked_about() == "A-1001"
    act(fire, "get_alarm_procedure", alarms=["A-1003"])
    assert asked_about() == "A-1003"
    [smoke] = fire.assistant.site.add_alarms([("cam-09", "smoke", datetime.now().astimezone())])
    act(fire, "write_log", text="radios charged")
    assert asked_about() == smoke.id
    act(fire, "get_alarm_procedure", alarms=["A-1003"])
    assert act(fire, "get_incident_report").title == "Incident report: A-1001"


def test_what_is_grave_and_unfinished_leads_the_handover_and_is_named_at_the_change_of_desk(fire):
    act(fire, "sign_in", name="Mina")
    act(fire, "acknowledge_alarms", alarms=["A-1001"])
    act(fire, "report_emergency", cameras=["cam-04"], description="a pallet is on fire")
    fire.assistant.add_account({"alarms": ["A-1001"]}, "I saw flames.")
    handover = act(fire, "get_handover")
    emergency, alarm = blocks(handover, Table)[0].rows
    assert "a pallet is on fire" in emergency[0] and "plant manager within 2 hours" in emergency[2]
    assert "A-1001" in alarm[0] and alarm[1].count("☐") == 3 and "(1 h 50 min left)" in alarm[2]
    assert "I saw flames." in handover.text and "false alarm: steam" in handover.text
    for tool in ("accept_handover", "sign_off"):
        text = act(fire, tool).text
        assert all(part in text for part in ("Not finished: A-1001", "steps left: 3", "Due ", "a pallet is on fire"))
    assert "Unfinished emergencies and grave alarms: 2" in act(fire, "search_log").text


def test_accounts_are_added_to_the_logbook_and_to_their_own_incident(fire):
    assistant = fire.assistant
    act(fire, "sign_in", name="Mina")
    for text in ("I saw flames.\nI called 7311.", "Correction: 7312."):
        assistant.add_account({"alarms": ["A-1001"]}, text)
    with pytest.raises(UserError, match="nothing to write"):
        assistant.add_account({"alarms": ["A-1001"]}, " \n")
    text = act(fire, "get_incident_report", alarms=["A-1001"]).text
    assert text.index("I saw flames.\nI called 7311.") < text.index("Correction: 7312.")
    assert "7312" not in act(fire, "get_incident_report", alarms=["A-1002"]).text
    assert "Correction: 7312." in act(fire, "search_log", query="correction").text


def test_an_emergency_that_raised_no_alarm_has_a_report_of_its_own(fire):
    act(fire, "report_emergency", cameras=["cam-04"], description="hand caught in the dock leveller")
    reply = act(fire, "get_incident_report")
    assert "Emergency reported: hand caught in the dock leveller" in reply.text and "A-1001" not in reply.text
    act(fire, "report_emergency", description="someone fainted in the canteen")
    fire.assistant.add_account(reply.calls[0].arguments, "First aid came at once.")
    assert "First aid came" in act(fire, "get_incident_report", **reply.calls[0].arguments).text
    latest = act(fire, "get_incident_report").text
    assert "fainted" in latest and "First aid came" not in latest
    assert act(fire, "get_incident_report", types=["fire"]).title == "Incident report: A-1001"


def test_repeats_are_one_incident_and_what_is_not_there_is_said_so(fire):
    reply = act(fire, "get_incident_report", alarms=[f"A-{number}" for number in range(1003, 1010)])
    assert reply.title == "Incident report: A-1009 and 6 more"
    assert [dict(facts.rows)["Its repeats"] for facts in blocks(reply, Facts)] == ["open 6"]
    nothing = act(fire, "get_incident_report", types=["fall"])
    assert not nothing.title and "no incident to write up" in nothing.text
    assert act(fire, "get_incident_report", alarms=["A-7"]).text == "There is no alarm A-7."


@pytest.mark.parametrize("line", ["write the incident report for A-507", "A-507 사고 보고서 만들어줘"])
def test_it_is_asked_for_in_plain_words(talk, line):
    assert talk.say(line).title.endswith(": A-507")


@pytest.fixture
def long_report():
    rows = [[f"압출실 {n}", n, n / 4, "2027-01-01 06:20:07"] for n in range(150)] + [[t, 0, "", ""] for t in HOSTILE]
    return Reply(language="ko", title="사고 보고서").add(
        Text(HOSTILE[0]),
        Picture.of(sketch("cam-06"), "연기"),
        Chart([Point("월요일", 5, part=2), Point(HOSTILE[0], 7)], title="일별", legend=["알람", "오탐"]),
        Table(["카메라", "건수", "분", "시각"], rows, title="표: [a/b]?", figures=[1, 2]),
        Table(["이름"], [["x"]], title="표: [a/b]?"),
    )


def test_a_pdf_has_every_row_under_its_headers_with_pictures_and_page_numbers(long_report, tmp_path):
    save_report(long_report, tmp_path / "보고서.pdf")
    with pymupdf.open(tmp_path / "보고서.pdf") as pdf:
        pages = ["".join(page.get_text().split()) for page in pdf]
        assert len(pdf[0].get_images()) == 2 and not any(page.get_links() for page in pdf)
    assert len(pages) > 2
    for number, page in enumerate(pages, 1):
        assert page.endswith(f"사고보고서{number}/{len(pages)}")
        assert "카메라건수분시각" in page or "압출실" not in page
    rows = [f"압출실{n}{n}{n / 4}2027-01-0106:20:07" for n in range(150)]
    assert [sum(page.count(row) for page in pages) for row in rows] == [1] * 150
    assert "<b>bold</b><imgsrc=x>" in "".join(pages)


def test_what_is_taller_than_a_page_is_broken_between_its_lines(tmp_path):
    long = "\n".join(f"line{n}." for n in range(200))
    save_report(Reply(title="Long").add(Table(["Head"], [[long], ["last."]]), Text(long)), tmp_path / "a.pdf")
    with pymupdf.open(tmp_path / "a.pdf") as pdf:
        words = [word for page in pdf for word in page.get_text().split() if word.endswith(".")]
    assert words == [*long.split(), "last.", *long.split()]


def test_a_workbook_has_real_numbers_dates_and_charts_and_no_formula(long_report, tmp_path):
    save_report(long_report, tmp_path / "report.XLSX")
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "report.XLSX").read_bytes()))
    assert book.sheetnames == ["요약", "표 a b", "표 a b1", "차트"]
    header, *rows = book["표 a b"].values
    assert header == ("카메라", "건수", "분", "시각")
    assert rows[5] == ("압출실 5", 5, 1.25, datetime(2027, 1, 1, 6, 20, 7))
    assert [row[0] for row in rows[150:]] == HOSTILE
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n", "d"}
    [chart] = book["차트"]._charts
    assert [[cell.value for [cell] in book["차트"][s.val.numRef.f.split("!")[1]]] for s in chart.series] == [
        [5, 7],
        [2, 0],
    ]


def test_what_cannot_be_saved_is_explained_and_leaves_no_file(tmp_path):
    report = Reply(title="Note").add(Text("No table here."))
    (tmp_path / "taken.pdf").mkdir()
    for name, cause in {
        "a.doc": "is neither",
        "a.xlsx": "no table",
        "taken.pdf": "taken.pdf could not be saved",
    }.items():
        with pytest.raises(UserError, match=cause):
            save_report(report, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["taken.pdf"]


def test_the_command_prints_and_saves(home, store, tmp_path, monkeypatch, capsys):
    def run(*words):
        return report_command(parser().parse_args(["report", *map(str, words), "--site", str(site)]))

    site = site_file(tmp_path / "site.json")
    monkeypatch.setenv("SHIFTMATE_HOME", str(home.folder))
    assert run("incident", "--cameras", "cam-09") == 0
    assert capsys.readouterr().out.startswith("Incident report: A-507")
    assert run("incident", "--alarms", "A-9") == 1
    assert "There is no alarm A-9." in capsys.readouterr().err
    files = [tmp_path / "a.pdf", tmp_path / "a.xlsx"]
    assert run("review", "--since", "2027-01-01", "--language", "ko", "--save", *files) == 0
    assert list(openpyxl.load_workbook(files[1])["주요 지표"].values)[1] == ("알람", 4, 1, 3)
    assert run("handover", "--save", files[0]) == 0
    with pymupdf.open(files[0]) as pdf:
        assert "A-507" in pdf[0].get_text()
