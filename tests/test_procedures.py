"""From an alarm or an emergency to the site's procedure, and a supervisor's choice of it."""

import os
import subprocess
import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest

from app.backup import back_up
from app.connections import Connections
from app.home import Home
from app.restore import restore
from knowledge.base.wording import UserError, problem
from tests.procedure_documents import KOREAN_RULES, RULES, SHEET, shelve
from tests.support import site_file
from tools.access import PinError
from tools.declaration import Call
from tools.desk.checklists import STEP_DONE, STEP_REOPENED, STEP_SKIPPED
from tools.desk.kept_procedures import Use
from tools.desk.procedure_choices import Supervision, sections_in

SMOKE, FORKLIFT = "A-507", "A-506"


@pytest.fixture
def bare(start, tmp_path):
    """The clock stands at 12:00, seven minutes after a smoke alarm."""
    return start(site_file=site_file(tmp_path / "site.json"))


@pytest.fixture
def works(bare, tmp_path):
    shelve(bare, tmp_path)
    return bare


def ask(chat, words="asked", **arguments):
    return chat.assistant.act(chat.id, Call("get_alarm_procedure", arguments), words)


def report(chat, description, **arguments):
    return chat.assistant.act(chat.id, Call("report_emergency", {"description": description, **arguments}), description)


def keep(chat, use, words, pin=""):
    assistant = chat.assistant
    found = sections_in(assistant.procedures, "orders.md", words)[0]
    Supervision(assistant.procedures, assistant.access, assistant.site.snapshot(), "en", pin).keep(use, found)


def test_a_procedure_is_printed_once_with_only_its_own_warning(works):
    reply = ask(works, alarms=[SMOKE])
    assert [reply.text.count(words) for words in ("Sound the siren", "form F4", "roller doors", "edge")] == [1, 1, 1, 0]
    assert all(words in reply.text for words in ("Storekeeper: 6012", "Due 01-01 13:23 (1 h 23 min left)"))
    [page] = works.assistant.documents.library.pages.of(reply.citations[0].document, reply.citations[0].page)
    assert "Sound the siren" in reply.citations[0].quote in page.page.text


def test_a_fall_gets_its_own_steps_and_duties_from_other_sections(works):
    text = ask(works, types=["fall"]).text
    assert all(words in text for words in ("Call the nurse", "Nurse: 6020", "within 5 hours"))
    assert "soil" not in text
    assert "Due" not in text


def test_without_a_section_there_is_none_and_the_manual_never_answers(bare):
    for kind in ("fire", "fall", "forklift"):
        reply = ask(bare, types=[kind])
        assert ("I found no section" in reply.text, reply.citations) == (True, [])


def test_only_the_bundled_practice_site_has_practice_procedures(chat, tmp_path):
    assert "Practice procedure" in ask(chat, types=["fire"]).text
    assert "내선 0001" in ask(chat, "화재", types=["fire"]).text
    assert "0001" not in report(chat, "the silo is on fire").text
    shelve(chat, tmp_path)
    assert "Practice procedure" not in ask(chat, types=["fire"]).text


def test_who_and_by_when_stay_with_the_alarm(works):
    keep(works, Use("forklift"), "code seven")
    ask(works, alarms=[FORKLIFT])
    works.say("thanks")
    assert ask(works, topic="contact").text.startswith(FORKLIFT)
    assert "no reporting deadline" in ask(works, topic="deadline").text
    ask(works, alarms=[SMOKE])
    assert "6001" in works.say("who do I tell?").text[:200]
    assert "13:23" in works.say("by when?").text[:200]


def test_the_reply_takes_the_document_in_its_language(works, tmp_path):
    shelve(works, tmp_path, "지침.md", KOREAN_RULES)
    assert "Sound the siren" in ask(works, alarms=[SMOKE]).text
    assert "사이렌을 울린다" in ask(works, "절차", alarms=[SMOKE]).text
    assert "13:23까지" in works.say("언제까지 보고해?").text


def test_a_section_for_one_place_is_proposed_only_there(bare, tmp_path):
    shelve(bare, tmp_path, text=f"{RULES}\n## 9. Fire in the Extruder Hall\n1. Call the setter on 6090.\n")
    assert "6090" in ask(bare, types=["fire"], cameras=["cam-06"]).text
    assert "6090" not in ask(bare, types=["fire"], cameras=["cam-09"]).text


def test_the_narrowest_choice_holds(works):
    for use, words in {Use("fire", "Moulding"): "Person down", Use("fire", camera="cam-07"): "code seven"}.items():
        keep(works, use, words)
    headings = {"cam-07": "Yard code seven", "cam-06": "Person down", "cam-09": "Fire alarm"}
    assert all(heading in ask(works, types=["fire"], cameras=[camera]).text for camera, heading in headings.items())


def test_what_is_kept_follows_revisions_and_says_what_became_of_it(works, tmp_path):
    keep(works, Use("forklift"), "code seven")

    def revised(text):
        shelve(works, tmp_path, text=text, replaces=True)
        return ask(works, alarms=[FORKLIFT]).text

    renumbered = revised(RULES.replace("## 6.", "## 6. Snow\n1. Call the gritter.\n\n## 9."))
    assert ("Lower the barrier" in renumbered, "revised" in renumbered) == (True, False)
    assert all(words in revised(RULES.replace("the shunter", "the banksman")) for words in ("banksman", "revised"))
    assert "Lower the barrier" in revised(RULES.replace("Yard code seven", "Yard code"))
    gone = revised(RULES.replace("Yard code seven\n1. Lower the barrier.\n2. Radio the shunter.", "Snow\n1. Call Al."))
    assert ("no longer in the library" in gone, "Call Al" in gone) == (True, False)


def test_keeping_needs_the_pin_and_is_logged_and_backed_up(works, home, tmp_path):
    Connections(home).set_policy(None, {}, "4321")
    for pin in ("", "1111"):
        with pytest.raises(PinError):
            keep(works, Use("forklift"), "code seven", pin)
    works.assistant.logbook.sign_in("Ada")
    keep(works, Use("forklift"), "code seven", "4321")
    [entry] = works.assistant.logbook.entries("procedure_kept")
    assert (entry.who, entry.text) == ("Ada", "forklift: “6. Yard code seven” in orders.md")
    back_up(home, tmp_path / "backup.zip")
    restore(other := Home(tmp_path / "other"), tmp_path / "backup.zip")
    listed = command(other, "--site", tmp_path / "site.json", "procedures").stdout
    assert "forklift | Kept · Ada · 01-01 12:00 | “6. Yard code seven” in orders.md" in listed


def test_a_viewer_keeps_nothing(works, home):
    Connections(home).set_policy("viewer", {}, None)
    with pytest.raises(UserError, match=r"(?i)view"):
        keep(works, Use("forklift"), "code seven")


def command(home, *arguments, typed=""):
    return subprocess.run(
        [sys.executable, "-c", "import sys; from app.cli.main import main; sys.exit(main())", *map(str, arguments)],
        env=os.environ | {"SHIFTMATE_HOME": str(home.folder)},
        input=typed,
        capture_output=True,
        encoding="utf-8",
    )


def test_the_command_line_keeps_while_the_assistant_runs(works, home, tmp_path):
    def run(*arguments, pin="4321"):
        done = command(home, "--site", tmp_path / "site.json", "procedures", *arguments, typed=pin)
        return done.stdout + done.stderr

    Connections(home).set_policy(None, {}, "4321")
    picking = ("keep", "forklift", "--place", "물류동", "--document", "orders.md", "--section")
    assert "6. Yard code seven · p. 1" in run("sections", "orders.md", "barrier")
    assert "No section with steps" in run(*picking, "code eight")
    assert "PIN" in run(*picking, "code seven", pin="1111")
    assert "forklift · Shipping | Kept" in run(*picking, "code seven")
    assert "Lower the barrier" in ask(works, alarms=[FORKLIFT]).text
    assert "None applies" in run("none", "smoke")
    assert "no section of the site's documents applies" in ask(works, alarms=[SMOKE]).text
    assert "Proposed" in run("release", "smoke")
    assert "fire crew on 6001" in run("show", "smoke")
    assert "not the name of exactly one" in run("show", "fire", "--place", "canteen")


def test_ticks_are_logged_and_close_the_checklist_for_good(works, tmp_path):
    assistant = works.assistant
    site, checklists = assistant.site.snapshot(), assistant.checklists
    alarm = site.alarms.by_id[SMOKE]
    assistant.logbook.sign_in("Ada")
    first, *rest = (step.key for step in checklists.of(alarm, site).steps)
    for key, kind in [(first, STEP_DONE), (first, STEP_DONE), (first, STEP_REOPENED), *((k, STEP_DONE) for k in rest)]:
        checklists.mark(alarm, site, "en", key, kind)
    assert checklists.still_open(list(site.alarms.open), site) == {SMOKE}
    checklist = checklists.mark(alarm, site, "en", first, STEP_SKIPPED)
    assert (checklist.is_closed, checklist.deadlines[0][1]) == (True, alarm.at + timedelta(minutes=90))
    assert [entry.who for entry in assistant.logbook.entries(alarm=SMOKE)] == ["Ada"] * 6
    shelve(works, tmp_path, text=RULES.replace("Sound the siren", "Sound the horn"), replaces=True)
    assert (checklists.still_open([alarm], site), len(checklists.of(alarm, site).ticks)) == (set(), 3)
    with pytest.raises(UserError, match="no longer in the procedure"):
        checklists.mark(alarm, site, "en", first, STEP_DONE)


def test_an_emergency_calls_for_help_first_and_then_gives_its_steps(works, home):
    home.update(emergency_contact="ext. 6000")
    drafts = []
    reply = works.assistant.send(works.id, "fire at the resin silo, flames everywhere", drafts.append)
    assert (drafts[0].blocks[0], drafts[0].citations) == (reply.blocks[0], [])
    assert reply.blocks[0].tone == "emergency"
    assert reply.text.startswith("EMERGENCY at Resin Silo. Call ext. 6000 now.")
    assert reply.text.count("Sound the siren") == 1
    [entry] = works.assistant.logbook.entries("emergency")
    assert (entry.text, entry.camera) == ("fire at the resin silo, flames everywhere", "cam-07")


def test_who_and_by_when_stay_with_the_emergency(works):
    ask(works, alarms=[SMOKE])
    assert "6055" in report(works, "a fitter got an electric shock and collapsed", cameras=["cam-08"]).text
    assert "6055" in ask(works, topic="contact").text
    assert "Due 01-01 17:00" in ask(works, topic="deadline").text


def test_first_aid_comes_from_the_substances_own_sheet(works, tmp_path):
    shelve(works, tmp_path, "a.md", SHEET.format(name="Ethanol 96 %", aid="Rinse for 11 minutes."))
    shelve(works, tmp_path, "b.md", SHEET.format(name="Methanol", aid="Rinse for 22 minutes."))
    text = report(works, "methanol splashed in his eyes").text
    assert text.index("22 minutes") < text.index("spill team")
    assert "11 minutes" not in text
    assert "11 minutes" in report(works, "에탄올 누출").text
    assert "Rinse" not in report(works, "butanol is leaking").text
    assert "5550" not in report(works, "fire in the store").text


def test_an_emergency_of_no_known_kind_guesses_no_steps(works):
    text = report(works, "help, quick").text
    assert ("1. Fire alarm" in text, "Sound the siren" in text, "“help, quick”" in text) == (True, False, True)


def test_an_emergency_adds_nothing_where_the_documents_are_silent(bare, tmp_path):
    shelve(bare, tmp_path, text="# Canteen\nLunch is at noon.")
    assert len(bare.say("a worker collapsed, what do I do?").blocks) == 2


def test_an_emergency_is_answered_without_site_library_or_logbook(works, monkeypatch):
    def fail(*_, **__):
        raise problem("disk_full")

    assistant = works.assistant
    assistant.lookout.look()
    monkeypatch.setattr(assistant.lookout, "_site", SimpleNamespace(snapshot=fail))
    monkeypatch.setattr(assistant.logbook, "append", fail)
    text = works.say("fire at the resin silo, flames everywhere").text
    assert all(words in text for words in ("EMERGENCY at Resin Silo", "Sound the siren", "could not be written"))
    assert "6001" in ask(works, topic="contact").text
    with monkeypatch.context() as patch:
        patch.setattr(assistant.documents.library.database, "rows", fail)
        reply = works.say("a worker has collapsed")
    assert (reply.blocks[0].tone, "could not be read" in reply.text) == ("emergency", True)
