"""The practice site: invented cameras whose state is kept in SQLite."""

import json
import sqlite3
import threading
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, get_args

from knowledge.base.database import Database
from knowledge.base.wording import problem
from tools.sites.alarms import Alarm, Alarms, number_in
from tools.sites.seed import Seed, SeedAlarm, read_seed
from tools.sites.site import ALL_TYPES, Camera, Change, Scenario, SiteField, Snapshot, minutes_until
from tools.sites.sketch import SPOTS, sketch

FIRST_NUMBER = 1001
LONGEST_SCENARIO_NAME = 40
KINDS = ("areas", "cameras", "scenarios")
MIGRATIONS = [
    """
    CREATE TABLE site (name TEXT NOT NULL, pinned_now TEXT);
    CREATE TABLE things (
        kind TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, muted_until TEXT, PRIMARY KEY (id, kind)
    )
    """,
    "CREATE INDEX things_by_kind ON things (kind)",
]


class PracticeSite:
    """Any thread may use it. Each alarm is read once, so other processes may add alarms but not change them."""

    is_practice = True
    writable = frozenset[SiteField](get_args(SiteField))

    def __init__(self, folder: Path, site_id: str, seed: Seed | None = None) -> None:
        self.id = site_id
        self._database = Database(
            folder / f"site-{site_id}.db", MIGRATIONS, mend=partial(_plant, seed=seed) if seed else None
        )
        self._alarms, self._last_read = Alarms(), ""
        self._changed: list[str] = []
        self._lock = threading.RLock()

    @classmethod
    def seeded(cls, folder: Path, seed_file: Path | None = None) -> PracticeSite:
        seed = read_seed(seed_file)
        site = cls(folder, seed.id if seed_file else "practice", seed)
        with site._database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM site").fetchone():
                _plant(connection, seed)
        return site

    def close(self) -> None:
        self._database.close()

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        now = self.now()
        things: dict[str, Any] = {kind: [] for kind in KINDS}
        for kind in KINDS:
            statement = "SELECT body, muted_until FROM things WHERE kind = ? ORDER BY rowid"
            for body, muted_until in self._database.rows(statement, kind):
                things[kind].append(thing := json.loads(body))
                if muted_until:
                    ends = thing.get("mutes", {}) | {ALL_TYPES: muted_until}
                    ends = {key: datetime.fromisoformat(end) for key, end in ends.items()}
                    thing["mutes"] = {key: end for key, end in ends.items() if end > now}
                    thing["muted_minutes"] = min(minutes_until(ends[ALL_TYPES], now), thing["muted_minutes"])
                    if not thing["muted_minutes"]:
                        thing["mutes"].pop(ALL_TYPES, None)
        name = self._database.rows("SELECT name FROM site")[0][0]
        return Snapshot(
            name=name,
            now=now,
            alarms=self._all_alarms() if with_alarms else Alarms(),
            sensitivity_by_type="overrides",
            **things,
        )

    def write(self, change: Change, *alike: Change) -> None:
        if change.field == "new_scenario":
            return self._add_scenario(change.target, str(change.after))
        patch: dict[str, object] = {change.field: change.after}
        if change.field == "status":
            patch["reason"] = change.reason
        muted_until = None
        if change.is_mute:
            muted_until = change.until.isoformat() if change.until else _after(self.now(), change.after)
        if change.types:
            patch, muted_until = self._for_type(change, muted_until), None
        statement = """
            UPDATE things SET body = json_patch(body, ?), muted_until = coalesce(?, muted_until)
            WHERE id IN (SELECT value FROM json_each(?)) AND kind != 'areas' RETURNING kind, body"""
        targets = json.dumps([each.target for each in (change, *alike)])
        with self._lock:
            rows = self._database.rows(statement, json.dumps(patch), muted_until, targets)
            self._changed += [body for kind, body in rows if kind == "alarms"]
        if not rows:
            raise problem("target_gone", target=change.target)
        return None

    def _for_type(self, change: Change, muted_until: str | None) -> dict[str, object]:
        if change.is_mute:
            return {"mutes": {change.type: muted_until if change.after else None}}
        # A type that is put back to the camera's value follows the camera again.
        follows = change.puts_back and change.after == self.snapshot(False).value(change.target, change.field)
        return {"type_sensitivity": {change.type: None if follows else change.after}}

    def picture(self, thing: Camera | Alarm) -> bytes:
        if isinstance(thing, Alarm):
            return sketch(thing.camera, thing.types, (number_in(thing.id) or 0) % len(SPOTS))
        if not thing.online:
            raise problem("no_live_picture", name=thing.label)
        return sketch(thing.id)

    def add_alarms(self, wanted: Iterable[tuple[str, str, datetime]]) -> list[Alarm]:
        """Each by its camera, type and time."""

        def add(connection: sqlite3.Connection) -> list[SeedAlarm]:
            connection.execute("UPDATE site SET name = name")  # From here on no other process can take a number.
            taken = (number_in(name) or 0 for (name,) in connection.execute("SELECT id FROM things"))
            alarms = [
                SeedAlarm(id=f"A-{number}", camera=camera, type=kind, at=at)
                for number, (camera, kind, at) in enumerate(in_order, max(FIRST_NUMBER - 1, *taken) + 1)
            ]
            rows = [(alarm.id, alarm.model_dump_json()) for alarm in alarms]
            connection.executemany("INSERT INTO things VALUES ('alarms', ?, ?, NULL)", rows)
            return alarms

        in_order = sorted(wanted, key=itemgetter(2))
        return [added.alarm for added in self._database.atomically(add)]

    def _all_alarms(self) -> Alarms:
        # By the last one's id, since rows are numbered anew when a damaged file is replaced.
        statement = """
            SELECT id, body FROM things WHERE kind = 'alarms'
            AND rowid > coalesce((SELECT rowid FROM things WHERE id = ? AND kind = 'alarms'), 0) ORDER BY rowid"""
        with self._lock:
            added = self._database.rows(statement, self._last_read)
            self._last_read = added[-1][0] if added else self._last_read
            changed, self._changed = [*self._changed, *(body for _, body in added)], []
            self._alarms = self._alarms.including(SeedAlarm.model_validate_json(body).alarm for body in changed)
            return self._alarms

    def now(self) -> datetime:
        pinned = self._database.rows("SELECT pinned_now FROM site")[0][0]
        return datetime.fromisoformat(pinned) if pinned else datetime.now().astimezone()

    def _add_scenario(self, camera: str, description: str) -> None:
        statement = """
            WITH RECURSIVE tried(n) AS (
                SELECT 1 UNION ALL SELECT n + 1 FROM tried WHERE EXISTS (SELECT 1 FROM things WHERE id = 'scn-' || n)
            ) SELECT 'scn-' || max(n) FROM tried"""
        free_id = self._database.rows(statement)[0][0]
        name = description if len(description) <= LONGEST_SCENARIO_NAME else description[:LONGEST_SCENARIO_NAME] + "…"
        scenario = Scenario(id=free_id, camera=camera, name=name, description=description)
        self._database.rows("INSERT INTO things VALUES ('scenarios', ?, ?, NULL)", free_id, scenario.model_dump_json())


def _after(now: datetime, minutes: Any) -> str:
    return (now + timedelta(minutes=minutes)).isoformat()


def _plant(connection: sqlite3.Connection, seed: Seed) -> None:
    connection.execute(
        "INSERT INTO site SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM site)",
        [seed.name, seed.now.isoformat() if seed.now else None],
    )
    now = seed.now or datetime.now().astimezone()
    for kind in (*KINDS, "alarms"):
        for thing in getattr(seed, kind):
            muted_until = _after(now, thing.muted_minutes) if kind == "cameras" else None
            row = [kind, thing.id, thing.model_dump_json(), muted_until]
            connection.execute("INSERT OR IGNORE INTO things VALUES (?, ?, ?, ?)", row)
