"""A restore brings data back, and takes away no guard and no record of what happened at the site."""

import sqlite3
import zipfile
from contextlib import closing

import pytest

from app.backup import back_up
from app.connections import Connections
from app.history import History
from app.home import Home
from app.restore import restore
from knowledge.base.wording import UserError
from tools.access import Access, Policy
from tools.audit import Audit
from tools.sites.connector import Connection
from tools.sites.drills import raise_alarm
from tools.sites.practice import PracticeSite

OLD_SITE, NEW_SITE = (Connection(kind="frigate", url=f"http://192.0.2.{n}") for n in (1, 2))


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "data")


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


def record(home, *times):
    Audit(home.folder).close()
    with closing(sqlite3.connect(home.folder / "audit.db")) as connection, connection:
        connection.executemany("INSERT INTO records VALUES (NULL, ?, 'site', 'declined', '{}')", [[t] for t in times])


def recorded(home):
    with closing(sqlite3.connect(home.folder / "audit.db")) as connection:
        return [at for (at,) in connection.execute("SELECT at FROM records ORDER BY id")]


def test_it_needs_the_pin_and_leaves_the_policy(home, backup):
    home.update(emergency_contact="old")
    back_up(home, backup)
    home.update(emergency_contact="new")
    Connections(home).set_policy("viewer", {"set_monitoring": "forbidden"}, "8642")
    policy = home.settings.access
    for wrong in ("", "1111"):
        with pytest.raises(UserError, match="not the supervisor's PIN"):
            restore(home, backup, wrong)
    assert home.settings.emergency_contact == "new"
    restore(home, backup, "8642")
    assert (home.settings.emergency_contact, home.settings.access) == ("old", policy)


def test_without_a_pin_the_stricter_of_each_holds(home, backup):
    Connections(home).set_policy(None, {"a": "supervisor", "b": "allowed", "c": "forbidden"}, "8642")
    back_up(home, backup)
    home.update(access=Policy(role="viewer", rules={"a": "allowed", "b": "forbidden"}))
    restore(home, backup)
    policy = home.settings.access
    assert (policy.role, policy.rules) == ("viewer", {"a": "supervisor", "b": "forbidden", "c": "forbidden"})
    Access(lambda: policy).check_pin("8642")


def test_no_audit_row_is_lost_or_doubled(home, backup, tmp_path):
    record(home, "01", "04", "04", "03")  # The clock was set back.
    back_up(home, backup)
    record(home, "05")
    restore(home, backup)
    assert recorded(home) == ["01", "04", "04", "03", "05"]
    record(other := Home(tmp_path / "other"), "02", "06")
    for _ in range(2):
        restore(other, backup)
        assert recorded(other) == ["01", "02", "04", "04", "03", "06"]
    with (
        closing(sqlite3.connect(other.folder / "audit.db")) as connection,
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
    ):
        connection.execute("DELETE FROM records")


def test_what_records_the_site_stays_and_a_new_pc_takes_the_backups(home, backup, tmp_path):
    def alarms(where, new=0):
        with closing(PracticeSite.seeded(where.folder)) as site:
            for _ in range(new):
                raise_alarm(site)
            return len(site.snapshot().alarms)

    home.update(site=OLD_SITE)
    (home.folder / "promises.json").write_text("[]")
    saved = alarms(home, new=1)
    back_up(home, backup)
    home.update(site=NEW_SITE)
    (home.folder / "promises.json").write_text("[ ]")
    alarms(home, new=1)
    restore(home, backup)
    assert (home.settings.site, alarms(home)) == (NEW_SITE, saved + 1)
    assert (home.folder / "promises.json").read_text() == "[ ]"
    with zipfile.ZipFile(backup) as archive:
        assert archive.read("promises.json") == b"[]"
    restore(new := Home(tmp_path / "new"), backup)
    assert (new.settings.site, alarms(new)) == (OLD_SITE, saved)


def test_it_mends_settings_that_cannot_be_read(home, backup):
    home.update(emergency_contact="4400")
    with closing(History(home.folder)) as history:
        history.add("night", "hello")
    back_up(home, backup)
    (home.folder / "settings.json").write_bytes(b"\xff rot")
    restore(home, backup)
    with closing(History(home.folder)) as history:
        assert (home.settings.emergency_contact, history.messages("night")) == ("4400", ["hello"])
