"""What a site is made of, and what the built-in tools ask of one."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal, Protocol, Self, get_args

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, model_validator

from knowledge.base.wording import HANGUL, Bilingual, problem

DetectionType = Literal["fall", "fire", "forklift", "no_helmet", "no_vest", "person", "smoke", "vehicle"]
AlarmStatus = Literal["open", "acknowledged", "false_alarm"]
Setting = Literal["detection_interval_s", "sensitivity", "monitoring", "targets", "muted_minutes"]
SiteField = Literal[Setting, "new_scenario", "enabled", "deleted", "status"]
SENT = ("request", "lookup")
"""Not fields of the site, but calls of an imported tool: one that changes something, and one that claims not to."""
Value = bool | int | str | list[str] | None
SETTINGS: tuple[Setting, ...] = get_args(Setting)
RANGES: dict[SiteField, tuple[int, int]] = {
    "detection_interval_s": (1, 3600),
    "sensitivity": (0, 100),
    "muted_minutes": (0, 1440),
}


def _ranged(field: SiteField) -> object:
    return Field(ge=RANGES[field][0], le=RANGES[field][1])


class Named(BaseModel):
    name: str
    aliases: list[str] = []

    @property
    def label(self) -> Bilingual:
        names = [self.name, *self.aliases]
        return Bilingual(
            next((name for name in names if not HANGUL.search(name)), self.name),
            next((name for name in names if HANGUL.search(name)), self.name),
        )


class Area(Named):
    @property
    def id(self) -> str:
        return self.name


class Camera(Named):
    id: str
    area: str = ""
    online: bool = True
    monitoring: bool = True
    detection_interval_s: Annotated[int, Field(ge=0)]
    """0 is every frame, which a real system may be set to."""
    sensitivity: Annotated[int, _ranged("sensitivity")]
    targets: Annotated[list[str], AfterValidator(sorted)] = []
    muted_minutes: Annotated[int, _ranged("muted_minutes")] = 0


STATES: dict[str, Callable[[Camera], bool]] = {
    "offline": lambda camera: not camera.online,
    "online": lambda camera: camera.online,
    "paused": lambda camera: not camera.monitoring,
    "running": lambda camera: camera.monitoring,
    "muted": lambda camera: camera.muted_minutes > 0,
}
UNWATCHED = ("offline", "paused", "muted")


class Scenario(Named):
    id: str
    camera: str
    description: str = ""
    enabled: bool = True
    deleted: bool = False


class Alarm(BaseModel):
    id: str
    camera: str
    type: str
    at: AwareDatetime
    status: AlarmStatus = "open"
    reason: str = ""


def number_in(identifier: str) -> int | None:
    """The number by which operators call a camera or an alarm: 3 for cam-03."""
    digits = re.search(r"\d+$", identifier)
    return int(digits[0]) if digits else None


class Change(BaseModel, frozen=True):
    target: str
    field: Literal[SiteField, "request", "lookup"]
    before: Value
    after: Value
    reason: str = ""
    for_minutes: int | None = None
    """A temporary change is reverted after this long."""
    back_to: Value = None
    label: Bilingual = Bilingual("", "")
    """The target's name when the change was proposed."""
    tool: str = ""

    @property
    def is_sent(self) -> bool:
        return self.field in SENT


class Snapshot(BaseModel):
    """A site at one moment."""

    name: str
    now: AwareDatetime = Field(default_factory=lambda: datetime.now().astimezone())
    areas: list[Area] = []
    cameras: list[Camera]
    scenarios: list[Scenario] = []
    alarms: list[Alarm] = []
    settings: tuple[Setting, ...] = SETTINGS
    """Those that this system has at all."""
    detectable: list[str] | None = None
    """The types that its detector knows; None for any."""

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        if len(self.by_id) != len(self.cameras) + len(self.scenarios) + len(self.alarms):
            raise ValueError("an id is used twice")
        for owner in {thing.camera for thing in self.scenarios} | {thing.camera for thing in self.alarms}:
            if not isinstance(self.by_id.get(owner), Camera):
                raise ValueError(f"there is no camera {owner}")
        return self

    @cached_property
    def by_id(self) -> dict[str, Camera | Scenario | Alarm]:
        return {thing.id: thing for things in (self.cameras, self.scenarios, self.alarms) for thing in things}

    @property
    def live_scenarios(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if not scenario.deleted]

    def thing(self, target: str) -> Camera | Scenario | Alarm:
        if target not in self.by_id:
            raise problem("target_gone", target=target)
        return self.by_id[target]

    def camera_of(self, target: str) -> Camera:
        thing = self.thing(target)
        return thing if isinstance(thing, Camera) else self.camera_of(thing.camera)

    def value(self, target: str, field: str) -> Value:
        value: Value = getattr(self.thing(target), field, None)
        return value

    def change(
        self, target: str, field: SiteField, after: Value, *, for_minutes: int | None = None, reason: str = ""
    ) -> Change:
        before = self.value(target, field)
        return Change(target=target, field=field, before=before, after=after, for_minutes=for_minutes, reason=reason)

    def scenario_added_by(self, change: Change) -> Scenario | None:
        return next(
            (s for s in self.live_scenarios if (s.camera, s.description) == (change.target, change.after)), None
        )

    def shows(self, change: Change) -> bool:
        if change.field == "new_scenario":
            return self.scenario_added_by(change) is not None
        return change.target in self.by_id and self.value(change.target, change.field) == change.after

    def supposing(self, changes: Iterable[Change]) -> "Snapshot":
        """The site as it would be with these values in place."""
        supposed = Snapshot.model_validate(self.model_dump())
        for change in changes:
            if change.field != "new_scenario":
                setattr(supposed.thing(change.target), change.field, change.after)
        return supposed


class Site(Protocol):
    id: str
    is_practice: bool

    @property
    def writable(self) -> frozenset[SiteField]: ...

    def snapshot(self) -> Snapshot: ...

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        """A JPEG of what the camera sees, or saw when the alarm went off."""

    def write(self, change: Change) -> None:
        """Raise UserError if the site refuses, TimeoutError if it does not answer. Returning proves nothing."""

    def close(self) -> None: ...
