"""The file from which a practice site starts."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import AwareDatetime, BaseModel, Field, ValidationError, model_validator

from knowledge.base.bundled import RESOURCES
from knowledge.base.files import fingerprint
from knowledge.base.wording import problem
from tools.sites.alarms import Alarm, AlarmStatus, gravest_first
from tools.sites.site import SETTINGS, Area, Camera, Scenario, Setting

BUNDLED_SEED = RESOURCES / "practice-site.json"
MAX_SEED_MEGABYTES = 50


class SeedAlarm(BaseModel):
    id: str
    camera: str
    type: str | Annotated[list[str], Field(min_length=1)]
    at: AwareDatetime
    status: AlarmStatus = "open"
    reason: str = ""
    owner: str = ""

    @property
    def alarm(self) -> Alarm:
        types = (self.type,) if isinstance(self.type, str) else gravest_first(self.type)
        return Alarm(self.id, self.camera, types, self.at, self.status, self.reason, self.owner)


class Seed(BaseModel):
    name: str
    now: AwareDatetime | None = None
    """Pins the site's clock."""
    areas: list[Area] = []
    cameras: list[Camera]
    scenarios: list[Scenario] = []
    alarms: list[SeedAlarm] = []
    settings: tuple[Setting, ...] = SETTINGS
    detectable: list[str] | None = None

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        ids = [thing.id for things in (self.cameras, self.scenarios, self.alarms) for thing in things]
        if len(set(ids)) != len(ids):
            raise ValueError("an id is used twice")
        owners = {thing.camera for things in (self.scenarios, self.alarms) for thing in things}
        for owner in owners - {camera.id for camera in self.cameras}:
            raise ValueError(f"there is no camera {owner}")
        return self

    @property
    def id(self) -> str:
        """A site is known by its seed's content, so an edited file starts afresh and a moved one carries on."""
        return f"practice-{fingerprint(self.model_dump_json(exclude_unset=True))}"


def read_seed(path: Path | None) -> Seed:
    """None is the bundled site, whose clock runs and whose alarms are recent whenever it is first opened."""
    if path:
        return _read(path)
    seed = _read(BUNDLED_SEED)
    assert seed.now
    age = datetime.now().astimezone() - seed.now
    alarms = [alarm.model_copy(update={"at": alarm.at + age}) for alarm in seed.alarms]
    return seed.model_copy(update={"now": None, "alarms": alarms})


def _read(path: Path) -> Seed:
    try:
        if path.stat().st_size > MAX_SEED_MEGABYTES * 1_000_000:
            raise problem("file_too_large", limit=MAX_SEED_MEGABYTES)
        return Seed.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        raise problem("site_file", path=path, cause=f"{'.'.join(map(str, first['loc']))} {first['msg']}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise problem("site_file", path=path, cause=error) from error
