"""What goes wrong on a plant's PC gives a clear message, loses nothing, and passes."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from app.assistant import Options, open_assistant
from app.backup import back_up
from app.connections import Connections, open_promises
from app.doctor import examine, write_bundle
from app.home import Home
from app.models.catalogue import ESSENTIAL_PROFILES, catalogued
from app.models.store import ModelStore
from app.restore import restore
from knowledge.base.wording import UserError
from tests.fake_systems import REST_ORDERS, FakeFrigate, Stores, spec_file
from tests.support import Chat, add, import_api, make_pdf, quietly
from tools.promises.clock import Clock
from tools.sites.connector import Connection
from tools.sites.drills import raise_alarm

FACT, QUESTION = "Replace the desiccant cartridge after 4200 hours.", "when is the desiccant cartridge replaced?"
TURNS = int(os.environ.get("SHIFTMATE_TURNS", "200"))


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("a small disk can be mounted only by root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def test_a_full_disk(small_disk, home, store, tmp_path):
    home = Home(shutil.copytree(home.folder, small_disk / "data"))
    with open_assistant(home, store, Options(), quietly) as assistant:
        chat, pdf = Chat(assistant), make_pdf(tmp_path / "dryer.pdf", FACT)
        chat.say("what does the interval do?")
        proposal = chat.say("dock 2 interval 44 seconds")
        fill(small_disk)
        assert "disk is full" in chat.confirm(proposal).text
        assert chat.value("cam-04", "detection_interval_s") == 15
        reply = chat.say("someone is trapped in the stacker!")
        assert all(words in reply.text for words in ("emergency stop", "could not be saved"))
        assert "space" in str(add(assistant.documents, pdf)[0])
        (small_disk / "filler").unlink()
        assert chat.do("dock 2 interval 44 seconds").outcomes[0].status == "applied"
        add(assistant.documents, pdf)
        assert "4200" in chat.say(QUESTION).text
        assert assistant.history.messages(chat.id)[0] == "what does the interval do?"


@pytest.mark.parametrize("restarts", [False, True])
def test_detection_comes_back_on_a_full_disk(small_disk, home, store, monkeypatch, restarts):
    home = Home(shutil.copytree(home.folder, small_disk / "data"))
    with ExitStack() as stack:
        assistant = stack.enter_context(open_assistant(home, store, Options(), quietly))
        (chat := Chat(assistant)).do("turn off monitoring on the truck scale for 20 minutes")
        if restarts:
            stack.close()
        fill(small_disk)
        promises = stack.enter_context(open_promises(home)) if restarts else assistant.promises
        if not restarts:
            assert chat.do("turn on monitoring on the regrind mill").outcomes[0].status == "applied"
        monkeypatch.setattr(Clock, "uptime", lambda self, usual=Clock.uptime: usual(self) + 3600)
        promises.keep()
        assert (promises.site.snapshot().value("cam-02", "monitoring"), promises.running()) == (True, [])


@pytest.mark.parametrize("damage", ["deleted", "cut short", "overwritten"])
def test_a_lost_index_is_rebuilt(home, store, tmp_path, damage):
    with open_assistant(home, store, Options(), quietly) as assistant:
        add(assistant.documents, make_pdf(tmp_path / "dryer.pdf", FACT))
    for path in [path for path in (home.folder / "index").rglob("*") if path.is_file()]:
        if damage == "deleted":
            path.unlink()
        else:
            with path.open("rb+") as file:
                file.truncate(path.stat().st_size // 7) if damage == "cut short" else file.write(
                    b"\xa5" * min(4096, path.stat().st_size)
                )
    told = []
    with open_assistant(home, store, Options(), quietly, told.append) as assistant:
        assert "4200" in Chat(assistant).say(QUESTION).text
    assert told[0].key == "ingest.rebuilding"


def test_a_damaged_model_is_named_and_a_pack_mends_it(home, store, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "unreachable")
    store.make_pack(pack := tmp_path / "pack.zip", list(map(catalogued, ESSENTIAL_PROFILES)))
    (offline := ModelStore(tmp_path / "models")).take_pack(pack)
    with offline.path_of(catalogued("starter")).open("rb+") as file:
        file.seek(50_000_000)
        file.write(b"rot")
    with pytest.raises(UserError, match="SmolLM2 135M is damaged"), open_assistant(home, offline, Options(), quietly):
        pass
    (cut := tmp_path / "cut.zip").write_bytes(pack.read_bytes()[:1_000_000])
    with pytest.raises(UserError, match="not a usable model pack"):
        offline.take_pack(cut)
    offline.take_pack(pack)
    with open_assistant(home, offline, Options(use_shortcut=False), quietly) as assistant:
        assert Chat(assistant).say("dock 2 interval 44 seconds").proposal


@pytest.mark.parametrize("end", [signal.SIGSEGV, signal.SIGKILL], ids=["native crash", "out of memory"])
def test_the_model_may_die(start, end):
    chat = start(use_shortcut=False)
    model = psutil.Process(chat.assistant.running.chat._running[0].pid)
    model.suspend()
    threading.Timer(0.5, lambda: (model.send_signal(end), os.kill(model.pid, signal.SIGCONT))).start()
    assert "crashed or ran out of memory" in chat.say("dock 2 interval 44 seconds").text
    assert chat.say("dock 2 interval 44 seconds").proposal


def test_of_two_launches_at_once_one_runs_and_the_other_says_why(tmp_path, first_home):
    (folder := tmp_path / "new").mkdir(mode=0o755)
    shutil.copy(first_home.folder / "settings.json", folder)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command, variables = [f"{sys.prefix}/bin/shiftmate", "chat", "--json"], os.environ | {"SHIFTMATE_HOME": str(folder)}
    launches = [subprocess.Popen(command, env=variables, text=True, **pipes) for _ in range(2)]
    assert sorted(launch.stdout.readline().strip() for launch in launches) == ["", '{"ready":true}']
    assert sum("already running" in launch.communicate()[1] for launch in launches) == 1
    assert folder.stat().st_mode & 0o777 == 0o700


def test_nothing_connects_but_where_it_was_pointed(home, tmp_path):
    if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True).returncode:
        pytest.skip("strace does not work here")
    with FakeFrigate().served() as frigate, Stores().served() as stores:
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url))
        import_api(
            home,
            "stores",
            spec_file(tmp_path / "a.json", REST_ORDERS, servers=[{"url": "http://x.invalid"}]),
            stores.url,
        )
        variables = os.environ | {"SHIFTMATE_HOME": str(home.folder), "http_proxy": "http://127.0.0.1:9"}
        typed = "\n".join([QUESTION, "list the orders", "scrap yard sensitivity 40", "y", "/quit"])
        traced = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-A",
            "-o",
            tmp_path / "calls",
            "-e",
            "trace=connect,sendto,sendmsg,sendmmsg,bind",
        ]
        for arguments in (["ingest", make_pdf(tmp_path / "dryer.pdf", FACT)], ["doctor"], ["chat"]):
            done = subprocess.run(
                [*traced, f"{sys.prefix}/bin/shiftmate", *arguments],
                input=typed,
                env=variables,
                text=True,
                capture_output=True,
            )
    assert all(words in done.stdout for words in ("4200", "drive belt", "Done"))
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert all('"127.0.0.1"' in line for line in calls)
    assert {line.partition("htons(")[2].partition(")")[0] for line in calls} == {
        f.url.rpartition(":")[2] for f in (frigate, stores)
    }


def test_a_backup_made_while_running_restores_and_the_newer_data_is_kept(home, store, tmp_path):
    with open_assistant(home, store, Options(), quietly) as assistant:
        add(assistant.documents, make_pdf(tmp_path / "dryer.pdf", FACT))
        (chat := Chat(assistant)).do("dock 2 interval 44 seconds")
        back_up(home, backup := tmp_path / "백업.zip")
        chat.do("dock 2 interval 55 seconds")
        with pytest.raises(UserError, match="already running"):
            restore(home, backup)
    (cut := tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-500])
    with pytest.raises(UserError, match="Nothing was changed"):
        restore(home, cut)
    assert backup.stat().st_mode & 0o777 == 0o600
    for folder, has_later_change in ((restore(home, backup), True), (home.folder, False)):
        with open_assistant(Home(folder), store, Options(), quietly) as assistant:
            assert ("dock 2 interval 55 seconds" in assistant.history.messages(chat.id)) == has_later_change
            assert "4200" in Chat(assistant).say(QUESTION).text


@pytest.mark.parametrize("fixture", sorted(Path(__file__).with_name("data").glob("*.zip")), ids=lambda path: path.stem)
def test_a_data_folder_of_each_version_opens_whole(fixture, store, tmp_path):
    shutil.unpack_archive(fixture, tmp_path)
    with open_assistant(Home(tmp_path), store, Options(), quietly) as assistant:
        chat, messages = Chat(assistant), assistant.history.messages("night")
        assert (messages[0], messages[-1].citations[0].file) == ("dock 2 interval 44 seconds", "dryer.pdf")
        assert assistant.home.settings.emergency_contact == "extension 4400"
        assert assistant.revert()[0].outcomes[0].change.after is True  # A temporary change was left running.
        assert "4200" in chat.say(QUESTION).text
        assistant.access.sign_in("8642")
        assert chat.do("undo").outcomes[0].change.after == 15
        assert [system.name for system in assistant.toolbox.systems()] == list(assistant.home.settings.imports)


def test_the_doctor_finds_what_is_wrong_and_its_bundle_tells_no_secret(home, store, start, tmp_path):
    add(start().assistant.documents, make_pdf(tmp_path / "dryer.pdf", FACT))
    home.update(emergency_contact="extension 4400")
    with FakeFrigate(password="s3cret!").served() as frigate:
        Connections(home).use_site(Connection(kind="frigate", url=frigate.url, user="shift"), "s3cret!")
        frigate.answer = lambda request: (500, FACT + "s3cret!")
        (home.folder / "site-old.db").write_bytes(b"rot" * 4000)
        findings = list(examine(home, store))
    assert {f.subject.key for f in findings if not f.is_well} - {"doctor.memory", "doctor.disk"} == {
        "doctor.site",
        "doctor.data",
    }
    write_bundle(tmp_path / "bundle.zip", home, findings)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        text = "".join(bundle.read(name).decode() for name in bundle.namelist())
    assert "http_status" in text
    assert not any(words in text for words in ("s3cret", "desiccant", "dryer", "extension 4400"))


def test_a_shift_holds_steady_memory(operator, tmp_path):
    """SHIFTMATE_TURNS=2000 is the twelve hours."""
    lines = [
        "show the open alarms",
        "silo sensitivity {}",
        "냉각탑 상태 알려줘",
        "acknowledge the latest alarm",
        "system status",
    ]
    sizes, process = [], psutil.Process()
    for turn in range(TURNS):
        if turn % 5 == 0:
            raise_alarm(operator.window.session.assistant.site)
        if turn % 50 == 0:
            operator.drop(make_pdf(tmp_path / f"{turn}.pdf", *(f"Notice {turn}.{page}: {FACT}" for page in range(5))))
        operator.say(
            QUESTION
            if turn % 25 == 0
            else "shift handover"
            if turn % 99 == 0
            else lines[turn % 5].format(30 + turn % 59)
        )
        if operator.dialog:
            operator.click("Confirm", operator.dialog)
        if (turn + 1) % (TURNS // 4) == 0:
            sizes.append(process.memory_info().rss // 10**6)
    print(f"MB after each quarter: {sizes}")
    assert sizes[-1] - sizes[1] < 50
