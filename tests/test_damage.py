"""A damaged database is set aside and named, what can be read of it is saved, and the rest works."""

import os
import random
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from app.assistant import Options, open_assistant
from app.backup import back_up
from app.documents import open_documents
from app.history import History
from app.restore import restore
from knowledge.base import database as database_module
from knowledge.base.damage import untold_damage
from knowledge.base.database import Database, InterruptedByDamage
from knowledge.base.wording import UserError, say
from tests.support import Chat, add, quietly
from tests.test_library import belt_quotes, manual

PAGE, ROWS = 4096, 2000
NOTES = ["CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL)"]
COMMAND = Path(sys.executable).with_name("shiftmate")


def overwrite(path, pages, filler=bytes):
    with path.open("rb+") as file:
        for page in pages:
            file.seek((page - 1) * PAGE)
            file.write(filler(PAGE))


def pages_holding(path, text):
    data = path.read_bytes()
    return [start // PAGE + 1 for start in range(0, len(data), PAGE) if text.encode() in data[start : start + PAGE]]


def root_page(path, table):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()[0]


def garbage(size):
    return random.Random(1).randbytes(size)


def told(folder):
    return [say(damage, "en") for damage in untold_damage(folder)]


DAMAGES = {
    "zeroed": lambda path: overwrite(path, range(2, 2 + path.stat().st_size // PAGE, 3)),
    "garbage": lambda path: overwrite(path, range(1, 1 + path.stat().st_size // PAGE), garbage),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2 + 100),
    "emptied": lambda path: os.truncate(path, 0),
    "vanished": Path.unlink,
}


@pytest.fixture
def notes(tmp_path):
    with closing(Database(path := tmp_path / "notes.db", NOTES)) as database, database.transaction() as connection:
        connection.executemany("INSERT INTO notes VALUES (NULL, ?)", [[f"<{n}>" + "x" * 90] for n in range(ROWS)])
    return path


@pytest.fixture(params=["at opening", "in use"])
def found(request, monkeypatch):
    if request.param == "in use":
        monkeypatch.setattr(database_module, "LARGEST_CHECKED_AT_OPENING", 0)


def bodies(database):
    return [body for (body,) in database.rows("SELECT body FROM notes ORDER BY id")]


@pytest.mark.parametrize("damage", ["zeroed", "garbage", "cut short"])
def test_every_row_outside_the_damage_is_saved(notes, found, damage):
    if damage == "cut short":
        os.truncate(notes, 30 * PAGE)
    else:
        overwrite(
            notes, [4, 9, 11, *range(15, 30), notes.stat().st_size // PAGE], {"zeroed": bytes}.get(damage, garbage)
        )
    damaged = notes.read_bytes()
    surviving = [body for n in range(ROWS) if (body := f"<{n}>" + "x" * 90).encode() in damaged]
    with closing(Database(notes, NOTES)) as database:
        assert bodies(database) == surviving
        assert database.rows("INSERT INTO notes VALUES (NULL, 'new') RETURNING id")[0][0] == ROWS + 1
    [aside] = notes.parent.glob("damaged/*/notes.db")
    [message] = told(notes.parent)
    assert (aside.read_bytes(), told(notes.parent)) == (damaged, [])
    assert all(words in message for words in ("notes.db was damaged", f"rows: {len(surviving)}", str(aside.parent)))


@pytest.mark.parametrize("filler", [bytes, garbage])
def test_damage_to_the_end_of_a_long_text_is_noticed(tmp_path, found, filler):
    with closing(History(tmp_path)) as history:
        for line in ("before\0", "y" * 6000 + "<end>", "after"):
            history.add("night", line)
    overwrite(tmp_path / "history.db", pages_holding(tmp_path / "history.db", "<end>"), filler)
    with closing(History(tmp_path)) as history:
        assert history.messages("night") == ["before", "after"]


def test_messages_that_lost_their_conversation_are_still_listed(tmp_path, found):
    with closing(History(tmp_path)) as history:
        history.add("night", "hello")
    overwrite(tmp_path / "history.db", [root_page(tmp_path / "history.db", "conversations")])
    with closing(History(tmp_path)) as history:
        assert [(c.title, history.messages(c.id)) for c in history.conversations()] == [("hello", ["hello"])]


@pytest.mark.parametrize("damage", ["emptied", "vanished"])
def test_a_loss_while_the_file_is_open_is_told_and_later_rows_last(notes, damage):
    with closing(Database(notes, NOTES)) as database:
        DAMAGES[damage](notes)
        database.rows("INSERT INTO notes VALUES (NULL, 'new')")
    with closing(Database(notes, NOTES)) as database:
        assert bodies(database)[-1] == "new"
        assert len(bodies(database)) == 1 + (ROWS if damage == "vanished" else 0)
    assert ["emptied or deleted" in message for message in told(notes.parent)] == [True]


def test_a_transaction_that_meets_damage_changes_nothing_and_says_so(notes, monkeypatch):
    monkeypatch.setattr(database_module, "LARGEST_CHECKED_AT_OPENING", 0)
    overwrite(notes, [9])
    with closing(Database(notes, NOTES)) as database:
        with pytest.raises(InterruptedByDamage, match="try again"), database.transaction() as connection:
            connection.execute("INSERT INTO notes VALUES (NULL, 'half')")
            connection.execute("SELECT * FROM notes").fetchall()
        assert "half" not in bodies(database)
        with pytest.raises(UserError, match="malformed JSON"):
            database.rows("SELECT json_extract('{', '$')")
    assert len(told(notes.parent)) == 1


def test_a_file_that_windows_will_not_move_is_left_for_later(notes, monkeypatch):
    def refuse(*_):
        raise PermissionError

    overwrite(notes, [9])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", refuse)
        with pytest.raises(UserError, match="another program has it open"):
            Database(notes, NOTES)
    with closing(Database(notes, NOTES)) as database:
        assert (len(bodies(database)) > ROWS - 50, len(told(notes.parent))) == (True, 1)


def test_an_open_database_follows_when_another_process_replaces_it(notes, monkeypatch):
    monkeypatch.setattr(database_module, "LARGEST_CHECKED_AT_OPENING", 0)
    overwrite(notes, [9])
    script = "import sys, pathlib, knowledge.base.database as d; d.Database(pathlib.Path(sys.argv[1]), None).check()"
    with closing(Database(notes, NOTES)) as first, closing(Database(notes, NOTES)) as second:
        first.rows("INSERT INTO notes VALUES (NULL, 'before')")
        subprocess.run([sys.executable, "-c", script, notes], check=True)
        first.rows("INSERT INTO notes VALUES (NULL, 'after')")
        second.rows("INSERT INTO notes VALUES (NULL, 'last')")
    with closing(Database(notes, NOTES)) as database:
        assert bodies(database)[-3:] == ["before", "after", "last"]
    assert len(told(notes.parent)) == 1


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_product_works_with_its_databases_damaged(start, home, store, tmp_path, damage):
    with open_assistant(home, store, Options(), quietly) as assistant:
        for hours in (500, 250):
            add(assistant.documents, manual(tmp_path / "a.pdf", hours))
        Chat(assistant).do("dock 2 interval 44 seconds")
    names = ["audit.db", "history.db", "library.db", "logbook.db", "site-practice.db"]
    for name in names:
        DAMAGES[damage](home.folder / name)
    chat = start()
    chat.assistant.documents.jobs.wait()
    assert belt_quotes(chat.assistant.documents) == [("a.pdf", "250")]
    assert chat.do("dock 2 interval 55 seconds").outcomes[0].status == "applied"
    assert chat.assistant.history.messages(chat.id)[0] == "dock 2 interval 55 seconds"
    assert sorted(message.split()[0] for message in told(home.folder)) == names


@pytest.mark.parametrize("table", ["pages", "vectors", "documents", "facts"])
def test_the_library_heals_in_use(home, store, tmp_path, monkeypatch, table):
    with open_documents(home, store, quietly) as documents:
        add(documents, manual(tmp_path / "a.pdf"))
        expected = documents.library.pages.indexable_count(), documents.library.fact("id")
    path = home.folder / "library.db"
    pages = pages_holding(path, "drive belt every") if table == "pages" else [root_page(path, table)]
    with open_documents(home, store, quietly) as documents:
        documents.jobs.wait()
        documents.library.database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        overwrite(path, pages)
        documents.library.database.rows("PRAGMA shrink_memory")  # As if its cached pages had made way for others.
        belt_quotes(documents)
        documents.look_around()
        documents.jobs.wait()
        assert belt_quotes(documents) == [("a.pdf", "500")]
        assert (documents.library.pages.indexable_count(), documents.library.fact("id")) == expected
    assert len(told(home.folder)) == 1


def test_a_backup_saves_what_can_be_read_and_the_commands_name_the_damage(home, store, tmp_path):
    def run(*arguments):
        variables = os.environ | {"SHIFTMATE_HOME": str(home.folder)}
        return subprocess.run([COMMAND, *arguments], env=variables, capture_output=True, encoding="utf-8")

    with open_documents(home, store, quietly) as documents, closing(History(home.folder)) as history:
        add(documents, manual(tmp_path / "a.pdf"))
        for number in range(200):
            history.add("night", f"line {number} " + "x" * 90)
    overwrite(home.folder / "history.db", pages_holding(home.folder / "history.db", "line 100 "))
    for name in ("audit.db", "library.db"):
        DAMAGES["emptied"](home.folder / name)
    saved = run("backup", backup := tmp_path / "backup.zip")
    assert (saved.returncode, saved.stderr.count("holds only what could be read")) == (0, 3)
    assert ["emptied or deleted" in run("audit").stderr for _ in range(2)] == [True, False]
    doctor = run("doctor")
    assert (doctor.returncode, "history.db (the conversations) was damaged" in doctor.stdout) == (1, True)
    assert len(told(home.folder)) == 3  # The operator has yet to hear of them.
    restore(home, backup)
    with open_documents(home, store, quietly) as documents, closing(History(home.folder)) as history:
        documents.jobs.wait()
        assert belt_quotes(documents) == [("a.pdf", "500")]
        assert history.messages("night")[-1].startswith("line 199 ")
    lacks = []
    back_up(home, backup, lacks.append)
    with zipfile.ZipFile(backup) as archive:
        assert (lacks, any("damaged" in name for name in archive.namelist())) == ([], False)


def test_the_window_and_the_terminal_tell_of_damage_once(absent_operator, home):
    DAMAGES["emptied"](home.folder / "history.db")
    variables = os.environ | {"SHIFTMATE_HOME": str(home.folder)}
    done = subprocess.run([COMMAND, "chat"], input="thanks", env=variables, capture_output=True, encoding="utf-8")
    assert done.stderr.count("history.db (the conversations) had been emptied") == 1
    DAMAGES["garbage"](home.folder / "audit.db")
    absent_operator.launch()
    absent_operator.until(lambda: "audit.db (the audit record) was damaged" in absent_operator.reads())
    assert "history.db" not in absent_operator.reads()
