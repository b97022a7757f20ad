"""Going back to a backup. Conversations, library and preferences go back; guards and records of the site do not."""

import heapq
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path

from app.backup import MARK
from app.connections import Connections
from app.home import Home, Settings
from knowledge.base.database import Database
from knowledge.base.files import matching
from knowledge.base.wording import UserError, problem
from tools import audit
from tools.access import Policy, Rule
from tools.desk import logbook
from tools.promises.restoring import take_over_promises

ROLLED_BACK = ("history.db*", "library.db*", "shared-library.db*", "originals", "imports", "index*")
RULES_BY_STRICTNESS: tuple[Rule, ...] = ("allowed", "supervisor", "forbidden")
RECORDS = {"audit.db": ("records", audit.MIGRATIONS), "logbook.db": ("entries", logbook.MIGRATIONS)}
"""The append-only tables, which are merged. The first column of each numbers its rows, and the second is a time."""


def restore(home: Home, path: Path, pin: str = "") -> Path:
    """Nothing is touched until all of it has been read. Returns where the data that was there now lies."""
    with (
        home.exclusive("window"),
        home.exclusive("promises"),
        home.exclusive(),
        tempfile.TemporaryDirectory(dir=home.folder) as scratch,
    ):
        staging, present = Path(scratch), present_settings(home)
        if present.access.pin_hash:
            Connections(home, pin).authorise()
        settings = _merged_settings(present, _unpack(path, staging))
        (staging / "settings.json").write_text(settings.model_dump_json(indent=2), encoding="utf-8")
        take_over_promises(staging, home.folder)
        for name, (table, migrations) in RECORDS.items():
            _merge_records(staging / name, home.folder / name, table, migrations)
        aside = Path(tempfile.mkdtemp(prefix=f"before-restore-{datetime.now():%Y%m%d-%H%M}-", dir=home.folder))
        for file in matching(home.folder, "settings.json"):  # Copied, so that a crash never leaves it without a PIN.
            shutil.copy(file, aside)
        for entry in matching(home.folder, *ROLLED_BACK):
            entry.rename(aside / entry.name)
        new_sites = [site for site in matching(staging, "site-*.db") if not (home.folder / site.name).exists()]
        for entry in [*matching(staging, "settings.json", *ROLLED_BACK), *new_sites]:
            entry.replace(home.folder / entry.name)
    return aside


def present_settings(home: Home) -> Settings:
    """Settings that cannot be read are one reason to restore."""
    try:
        return home.settings
    except UserError:
        return Settings()


def _unpack(path: Path, staging: Path) -> Settings:
    try:
        with zipfile.ZipFile(path) as backup:
            if backup.comment != MARK:
                raise problem("bad_backup", path=path)
            if sum(entry.file_size for entry in backup.infolist()) > shutil.disk_usage(staging).free:
                raise problem("disk_full")
            backup.extractall(staging)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise problem("bad_backup", path=path) from error
    return Home(staging).settings


def _merged_settings(present: Settings, saved: Settings) -> Settings:
    """The connected site stays, since temporary changes may be running on it. So does a later review of an import."""
    reviewed = {
        name: source
        for name, source in present.imports.items()
        if name in saved.imports and saved.imports[name].version == source.version
    }
    kept = {"access": _merged_policy(present.access, saved.access), "site": present.site or saved.site}
    return saved.model_copy(update=kept | {"imports": saved.imports | reviewed})


def _merged_policy(present: Policy, saved: Policy) -> Policy:
    """A supervisor's policy stands. Without one, as on a new PC, the stricter of the two holds in each point."""
    if present.pin_hash:
        return present
    rules = {
        tool: max(rule, saved.rules.get(tool, rule), key=RULES_BY_STRICTNESS.index)
        for tool, rule in (saved.rules | present.rules).items()
    }
    return Policy(role="viewer" if present.role == "viewer" else saved.role, rules=rules, pin_hash=saved.pin_hash)


def _merge_records(saved: Path, present: Path, table: str, migrations: list[str]) -> None:
    """Each side keeps its own order, even where its clock was set back."""
    if not saved.exists():
        return
    select = f"SELECT * FROM {table} ORDER BY rowid"
    with closing(sqlite3.connect(saved)) as source:
        has_table = source.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone()
        theirs = [row[1:] for row in source.execute(select)] if has_table else []
    with closing(Database(present, migrations)) as database:
        database.check()
        ours = [tuple(row)[1:] for row in database.rows(select)]
        if missing := list((Counter(theirs) - Counter(ours)).elements()):
            _rewrite_records(database, table, list(heapq.merge(missing, ours, key=lambda row: row[0])))


def _rewrite_records(database: Database, table: str, rows: list[tuple[str, ...]]) -> None:
    """Records are read in the order of their numbers, so older ones cannot simply be appended."""
    triggers = database.rows("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?", table)
    with database.transaction() as connection:
        connection.execute("BEGIN IMMEDIATE")
        for name, _ in triggers:
            connection.execute(f"DROP TRIGGER {name}")
        connection.execute(f"DELETE FROM {table}")
        connection.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * len(rows[0])})", rows)
        for _, definition in triggers:
            connection.execute(definition)
