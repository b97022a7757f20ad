"""The installed command, as scripts and people use it."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from app.connections import Connections
from app.history import Flag, History
from app.home import ModelServer
from app.models.choice import choose
from tests.fake_systems import FakeFrigate
from tests.support import make_pdf, quietly
from tools.sites.connector import Connection

COMMAND = Path(sys.executable).with_name("shiftmate")
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


@pytest.fixture
def process_options(home, store, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in DISPLAYS}
    environment |= {"SHIFTMATE_HOME": str(home.folder), "HF_ENDPOINT": "unreachable"}
    return {"env": environment, "cwd": tmp_path, "encoding": "utf-8"}


@pytest.fixture
def run(process_options):
    def run(*arguments, lines=(), status=0):
        typed = "".join(f"{line}\n" for line in lines)
        done = subprocess.run([COMMAND, *arguments], input=typed, capture_output=True, timeout=180, **process_options)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_json_chat_proposes_confirms_and_outlives_bad_lines(process_options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "chat", "--json"], **pipes, **process_options) as process:

        def send(line):
            print(line if isinstance(line, str) else json.dumps(line), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        assert json.loads(process.stdout.readline()) == {"ready": True}
        reply = send({"conversation": "c", "text": "resin silo interval 40 seconds"})
        assert reply["changes"][0].items() >= {"target": "cam-07", "before": 25, "after": 40}.items()
        approval = {"conversation": "c", "proposal": reply["proposal"]}
        for bad in ("{", "[" * 5000, "x" * 200_000, approval, approval | {"confirm": "no"}):
            assert send(bad)["error"]
        assert send(approval | {"confirm": True})["outcomes"][0]["status"] == "applied"


def test_without_a_display_it_chats_in_the_terminal(run):
    lines = [
        "turn off the extruder hall for 5 minutes",
        "y",
        "turn off the truck scale for 5 minutes",
        "y",
        "/quit",
        "y",
    ]
    done = run(lines=lines)
    assert "no display" in done.stderr
    assert all(words in done.stdout for words in ("Cancelled.", "Done, and read back", "the value is back"))
    assert [row.split(",")[6] for row in run("audit").stdout.splitlines()[1:4]] == ["declined", "approved", "finished"]
    assert "set_monitoring" in run("trace").stdout
    assert "> turn off the truck scale" in run("chat", "--resume").stdout


def test_ingest_does_the_rest_after_a_failure_and_search_finds_it(run, tmp_path):
    (tmp_path / "broken.pdf").write_text("no")
    make_pdf(tmp_path / "chiller.pdf", "Contents", "Top up the glycol when the sight glass is half empty.")
    assert "broken.pdf: not added" in run("ingest", "broken.pdf", "chiller.pdf", status=1).stderr
    answer = run("search", "--json", lines=[json.dumps({"text": "glycol top up"})]).stdout.splitlines()[1]
    assert json.loads(answer)["pages"][0] == {"file": "chiller.pdf", "page": 2}


def test_eval_scores_a_sites_own_requests(run, tmp_path):
    change = {"target": "cam-07", "field": "sensitivity", "after": 70}
    cases = [
        {"turns": ["resin silo sensitivity to 70"], "expect": "change", "changes": [change]},
        {"turns": ["resin silo sensitivity to 71"], "expect": "no_change"},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    assert json.loads(run("eval", "cases.jsonl").stdout).items() >= {"right": 0.5, "wrong_proposals": 0.5}.items()
    assert len(run("audit").stdout.splitlines()) == 1


def test_eval_plays_a_shift_with_its_rules_and_leaves_the_data_folder_alone(run, home, tmp_path):
    def files():
        return {path: path.read_bytes() for path in home.folder.rglob("*") if path.is_file()}

    (tmp_path / "rules-en.md").write_text("# Chiller\n\nTop up the chiller's glycol from drum GX-41.\n")
    change = {"target": "cam-07", "field": "sensitivity", "after": 70}
    lines = [
        {"text": "resin silo sensitivity to 70", "expect": "change", "changes": [change]},
        {"text": "how do I top up the glycol of the chiller?", "expect": "answer", "mentions": ["GX-41"]},
    ]
    (tmp_path / "shifts.jsonl").write_text(json.dumps({"lang": "en", "lines": lines}))
    before = files()
    assert json.loads(run("eval", "shifts.jsonl").stdout).items() >= {"cases": 2, "right_en": 1}.items()
    assert files() == before
    assert "gone.pdf could not be added" in run("eval", "shifts.jsonl", "--documents", "gone.pdf", status=1).stderr


def test_flags_export_as_lines_that_eval_reads(run, home, tmp_path):
    assert "No reply is flagged" in run("flags", status=1).stderr
    said = [("a", "hello")] * 6 + [("b", "system status"), ("a", "resin silo sensitivity to 70")]
    run("chat", "--json", lines=[json.dumps({"conversation": name, "text": text}) for name, text in said])
    with closing(History(home.folder)) as history:
        history.set_flag(history.messages("a")[-2], Flag("change", "I meant the other silo"))
        history.set_flag(history.messages("b")[0], Flag("clarify"))
    run("flags", "flagged.jsonl")
    exported = run("flags").stdout
    assert exported == (tmp_path / "flagged.jsonl").read_text(encoding="utf-8")
    turns = [json.loads(line)["turns"] for line in exported.splitlines()]
    assert turns == [["system status"], [*["hello"] * 5, "resin silo sensitivity to 70"]]
    done = run("eval", "flagged.jsonl")
    assert json.loads(done.stdout).items() >= {"cases": 2, "right": 0, "still_wrong": 1, "to_review": 0}.items()
    assert "I meant the other silo" in done.stderr


def test_once_there_is_a_pin_the_policy_needs_it(run, home):
    run("access", "--set-pin", "--supervise", "delete_scenario", lines=["4321", "4321"])
    run("access", "--allow", "delete_scenario", lines=["1234"], status=1)
    assert home.settings.access.rules == {"delete_scenario": "supervisor"}


def test_a_bad_site_file_is_named(run, tmp_path):
    (tmp_path / "site.json").write_text('{"name": "x", "cameras": [{"id": "c"}]}')
    assert "site.json is not a usable site file: cameras.0" in run("chat", "--site", "site.json", status=1).stderr


def test_the_model_server_and_a_restore_need_the_pin(run, home, store):
    run("backup", "backup.zip")
    home.update(server=(server := ModelServer(url="http://127.0.0.1:9", model="any")))
    Connections(home).set_policy(None, {}, "8642")
    for command in (("model", "starter"), ("model", "http://127.0.0.1:9/other"), ("restore", "backup.zip")):
        assert "not the supervisor's PIN" in run(*command, lines=["1111"], status=1).stderr
    choose(home, None, store, quietly).chat.close()  # As the download button does.
    assert home.settings.server == server
    run("model", "starter", lines=["8642"])
    assert home.settings.server is None
    assert "Restored" in run("restore", "backup.zip", lines=["8642"]).stdout


def test_library_names_a_watched_folder_that_is_missing(run, home, tmp_path):
    home.update(watched={tmp_path / "unplugged": "site"})
    assert "the watched folder is missing" in run("library").stdout


def test_the_log_is_written_read_and_closed_by_commands(run):
    run("log", "sign-in", "Mina", "Oh")
    run("log", "add", "--for-next-shift", "사다리는 통제 중")
    assert "nothing to write" in run("log", "add", " ", status=1).stderr
    duty, note = run("log", "open").stdout.splitlines()
    assert duty == "Mina Oh has the desk."
    run("log", "close", code := note.split()[0])
    assert code in run("log", "close", code, status=1).stderr
    found = [json.loads(line) for line in run("log", "search", "사다리를", "--json").stdout.splitlines()]
    assert [(line["kind"], line["who"]) for line in found] == [("note", "Mina Oh"), ("note_closed", "Mina Oh")]
    assert " · Alarm · A-" in run("log", "--kind", "alarms", "--last", "1").stdout
    assert "noon" in run("log", "--since", "noon", status=1).stderr


def test_shift_times_are_set_by_a_command(run, home):
    run("set", "shifts", "19:00, 7")
    assert "different times" in run("set", "shifts", "7", status=1).stderr
    assert str(home.settings.shifts) == "07:00, 19:00"


def test_the_terminal_rings_a_reminder_and_records_who_has_the_desk(process_options, run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "chat"], **pipes, **process_options) as process:
        print("sign in as Ada\nremind me in 2 seconds to stretch", file=process.stdin, flush=True)
        assert "stretch" in next(line for line in process.stdout if "⏰" in line)
        rest, _ = process.communicate("/dismiss\nresin silo sensitivity 70\nyes\n", timeout=60)
    assert "Closed: stretch" in rest
    assert ",Ada,operator," in run("audit").stdout


def test_the_log_command_reads_a_real_sites_stored_alarms_while_it_is_away(run, home, start):
    with FakeFrigate().served() as frigate:
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url))
        alarms = [alarm.id for alarm in start().assistant.site.snapshot().alarms]
    done = run("log", "--kind", "alarms")
    assert alarms
    assert done.stderr
    assert all(alarm in done.stdout for alarm in alarms)


def test_a_practice_fire_from_another_command_is_announced_in_the_terminal(run, process_options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "chat"], **pipes, **process_options) as terminal:
        (deadline := threading.Timer(120, terminal.kill)).start()
        print("system status", file=terminal.stdin, flush=True)
        assert any("Open alarms" in line for line in terminal.stdout)
        assert (
            "A-1001 · Battery Charger · fire"
            in run("practice", "alarm", "--type=fire", "--camera=배터리 충전소").stdout
        )
        assert any("GRAVE ALARM (practice)" in line for line in terminal.stdout)
        assert "A-1001" in terminal.stdout.readline()
        terminal.communicate("/quit\n")
        deadline.cancel()
    assert "Practice alarms raised: 24" in run("practice", "flood").stdout
    assert "no camera called “canteen”" in run("practice", "alarm", "--camera=canteen", status=1).stderr
