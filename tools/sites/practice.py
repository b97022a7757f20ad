"""The practice site: invented cameras whose state is kept in SQLite."""

import json
import math
import random
import sqlite3
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from knowledge.base.bundled import RESOURCES
from knowledge.base.database import Database
from knowledge.base.files import fingerprint
from knowledge.base.wording import problem
from tools.sites.site import Alarm, Camera, Change, Scenario, SiteField, Snapshot, number_in

BUNDLED_SEED = RESOURCES / "practice-site.json"
MAX_SEED_MEGABYTES = 50
LONGEST_SCENARIO_NAME = 40
KINDS = ("areas", "cameras", "scenarios", "alarms")
MIGRATIONS = [
    """
    CREATE TABLE site (name TEXT NOT NULL, pinned_now TEXT);
    CREATE TABLE things (
        kind TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, muted_until TEXT, PRIMARY KEY (id, kind)
    )
    """
]


class PracticeSite:
    is_practice = True
    writable = frozenset[SiteField](get_args(SiteField))

    def __init__(self, folder: Path, seed_file: Path | None = None) -> None:
        seed, pinned = _read_seed(seed_file or BUNDLED_SEED)
        # A site is known by its seed's content, so an edited file starts afresh and a moved one carries on.
        identity = seed.model_dump_json(exclude_unset=True)
        self.id = f"practice-{fingerprint(identity)}" if seed_file else "practice"
        self._database = Database(folder / f"site-{self.id}.db", MIGRATIONS)
        with self._database.transaction() as connection:
            if not connection.execute("SELECT 1 FROM site").fetchone():
                _plant(connection, seed if seed_file else _moved_to_now(seed), pinned and seed_file is not None)

    def close(self) -> None:
        self._database.close()

    def snapshot(self) -> Snapshot:
        now = self._now()
        things: dict[str, Any] = {kind: [] for kind in KINDS}
        for kind, body, muted_until in self._database.rows("SELECT kind, body, muted_until FROM things ORDER BY rowid"):
            things[kind].append(json.loads(body))
            if muted_until:
                minutes_left = (datetime.fromisoformat(muted_until) - now) / timedelta(minutes=1)
                things[kind][-1]["muted_minutes"] = min(
                    max(0, math.ceil(minutes_left)), things[kind][-1]["muted_minutes"]
                )
        return Snapshot(name=self._database.rows("SELECT name FROM site")[0][0], now=now, **things)

    def write(self, change: Change) -> None:
        if change.field == "new_scenario":
            return self._add_scenario(change.target, str(change.after))
        patch: dict[str, object] = {change.field: change.after}
        if change.field == "status":
            patch["reason"] = change.reason
        muted_until = _after(self._now(), change.after) if change.field == "muted_minutes" else None
        statement = """
            UPDATE things SET body = json_patch(body, ?), muted_until = coalesce(?, muted_until)
            WHERE id = ? AND kind != 'areas' RETURNING id"""
        if not self._database.rows(statement, json.dumps(patch), muted_until, change.target):
            raise problem("target_gone", target=change.target)
        return None

    def picture(self, thing: Camera | Alarm) -> None:
        """Invented cameras see nothing."""

    def raise_alarm(self) -> None:
        """On any camera that would announce one."""
        site = self.snapshot()
        watching = [c for c in site.cameras if c.online and c.monitoring and c.targets and not c.muted_minutes]
        if not watching:
            raise problem("nothing_watching")
        camera, number = random.choice(watching), max([1000, *(number_in(name) or 0 for name in site.by_id)]) + 1
        alarm = Alarm(id=f"A-{number}", camera=camera.id, type=random.choice(camera.targets), at=site.now)
        self._database.rows("INSERT INTO things VALUES ('alarms', ?, ?, NULL)", alarm.id, alarm.model_dump_json())

    def _now(self) -> datetime:
        pinned = self._database.rows("SELECT pinned_now FROM site")[0][0]
        return datetime.fromisoformat(pinned) if pinned else datetime.now().astimezone()

    def _add_scenario(self, camera: str, description: str) -> None:
        taken = self.snapshot().by_id
        free_id = next(f"scn-{n}" for n in range(1, len(taken) + 2) if f"scn-{n}" not in taken)
        name = description if len(description) <= LONGEST_SCENARIO_NAME else description[:LONGEST_SCENARIO_NAME] + "…"
        scenario = Scenario(id=free_id, camera=camera, name=name, description=description)
        self._database.rows("INSERT INTO things VALUES ('scenarios', ?, ?, NULL)", free_id, scenario.model_dump_json())


def _read_seed(path: Path) -> tuple[Snapshot, bool]:
    """The site, and whether its clock is pinned."""
    try:
        if path.stat().st_size > MAX_SEED_MEGABYTES * 1_000_000:
            raise problem("file_too_large", limit=MAX_SEED_MEGABYTES)
        seed = Snapshot.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        raise problem("site_file", path=path, cause=f"{'.'.join(map(str, first['loc']))} {first['msg']}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise problem("site_file", path=path, cause=error) from error
    return seed, "now" in seed.model_fields_set


def _moved_to_now(seed: Snapshot) -> Snapshot:
    """The bundled site's alarms should be recent whenever it is first opened."""
    now = datetime.now().astimezone()
    alarms = [alarm.model_copy(update={"at": now - (seed.now - alarm.at)}) for alarm in seed.alarms]
    return seed.model_copy(update={"now": now, "alarms": alarms})


def _after(now: datetime, minutes: Any) -> str:
    return (now + timedelta(minutes=minutes)).isoformat()


def _plant(connection: sqlite3.Connection, seed: Snapshot, pinned: bool) -> None:
    connection.execute("INSERT INTO site VALUES (?, ?)", [seed.name, seed.now.isoformat() if pinned else None])
    for kind in KINDS:
        for thing in getattr(seed, kind):
            muted_until = _after(seed.now, thing.muted_minutes) if kind == "cameras" else None
            row = [kind, thing.id, thing.model_dump_json(), muted_until]
            connection.execute("INSERT OR REPLACE INTO things VALUES (?, ?, ?, ?)", row)
