"""What a site is made of, and what the built-in tools ask of one."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol, get_args

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, InstanceOf

from knowledge.base.wording import HANGUL, Bilingual, problem
from tools.shifts import Shifts
from tools.sites.alarms import Alarm, Alarms

DetectionType = Literal["fall", "fire", "forklift", "no_helmet", "no_vest", "person", "smoke", "vehicle"]
Setting = Literal["detection_interval_s", "sensitivity", "monitoring", "targets", "muted_minutes"]
SiteField = Literal[Setting, "new_scenario", "enabled", "deleted", "status", "owner"]
ALARM_FIELDS: tuple[SiteField, ...] = ("status", "owner")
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


def setting_of(target: str, field: str) -> str:
    return f"{field} of {target}"


class Timer(BaseModel, frozen=True):
    back_to: Value
    due: datetime
    """In the steady time of promises."""


class Change(BaseModel, frozen=True):
    target: str
    field: Literal[SiteField, "request", "lookup"]
    before: Value
    after: Value
    reason: str = ""
    for_minutes: int | None = None
    """A temporary change is reverted after this long."""
    until: datetime | None = None
    """Its end, where the operator named a time of day: that holds however late it is confirmed."""
    back_to: Value = None
    replaces: Timer | None = None
    """Of the temporary value that was in place, so that an undo can bring it back."""
    puts_back: bool = False
    """It is a revert or an undo, so a site may restore more than our one value says."""
    label: Bilingual = Bilingual("", "")
    """The target's name when the change was proposed."""
    tool: str = ""

    @property
    def is_sent(self) -> bool:
        return self.field in SENT

    @property
    def setting(self) -> str:
        """The same for all changes that would overwrite each other."""
        return setting_of(self.target, f"{self.field} {self.after}" if self.field == "new_scenario" else self.field)

    @property
    def cancels_revert(self) -> bool:
        """Whether the value that an earlier temporary change was to go back to is now never reached."""
        return bool(self.replaces and self.replaces.back_to != (self.back_to if self.for_minutes else self.after))

    def lasting(self, before: Value, after: Value) -> Change:
        """A change that puts the same setting back."""
        return Change(
            puts_back=True,
            target=self.target,
            field=self.field,
            before=before,
            after=after,
            label=self.label,
            tool=self.tool,
        )


class Snapshot(BaseModel):
    """A site at one moment."""

    name: str
    now: AwareDatetime = Field(default_factory=lambda: datetime.now().astimezone())
    areas: list[Area] = []
    cameras: list[Camera]
    scenarios: list[Scenario] = []
    alarms: InstanceOf[Alarms] = Field(default_factory=Alarms)
    settings: tuple[Setting, ...] = SETTINGS
    """Those that this system has at all."""
    detectable: list[str] | None = None
    """The types that its detector knows; None for any."""
    shifts: Shifts = Shifts()
    """No site knows them: the Lookout adds them from the settings."""

    @cached_property
    def by_id(self) -> Mapping[str, Camera | Scenario | Alarm]:
        return ChainMap(self._settable, self.alarms.by_id)  # type: ignore[arg-type]  # It is only read.

    @cached_property
    def _settable(self) -> dict[str, Camera | Scenario]:
        return {thing.id: thing for things in (self.cameras, self.scenarios) for thing in things}

    @cached_property
    def cameras_by_name(self) -> Counter[str]:
        return Counter(camera.name for camera in self.cameras)

    @property
    def live_scenarios(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if not scenario.deleted]

    def thing(self, target: str) -> Camera | Scenario | Alarm:
        try:
            return self.by_id[target]
        except KeyError:
            raise problem("target_gone", target=target) from None

    def camera_of(self, target: str) -> Camera:
        thing = self.thing(target)
        if isinstance(thing, Camera):
            return thing
        if isinstance(camera := self.by_id.get(thing.camera), Camera):
            return camera
        # An alarm outlives its camera.
        return Camera(id=thing.camera, name=thing.camera, online=False, detection_interval_s=0, sensitivity=0)

    def cameras_of(self, targets: Iterable[str]) -> list[str]:
        """Each once, and none for a thing that is gone."""
        alarms, settable = self.alarms.by_id, self._settable
        things = (alarms.get(target) or settable.get(target) for target in targets)
        return list(dict.fromkeys(t.id if isinstance(t, Camera) else t.camera for t in things if t))

    def value(self, target: str, field: str) -> Value:
        value: Value = getattr(self.thing(target), field, None)
        return value

    def change(
        self, target: str, field: SiteField, after: Value, *, for_minutes: int | None = None, reason: str = ""
    ) -> Change:
        before = self.value(target, field)
        return Change(target=target, field=field, before=before, after=after, for_minutes=for_minutes, reason=reason)

    def scenario_added_by(self, change: Change) -> Scenario | None:
        return self._scenarios_by_description.get((change.target, str(change.after)))

    @cached_property
    def _scenarios_by_description(self) -> dict[tuple[str, str], Scenario]:
        return {(scenario.camera, scenario.description): scenario for scenario in reversed(self.live_scenarios)}

    def shows(self, change: Change) -> bool:
        if change.field == "new_scenario":
            return self.scenario_added_by(change) is not None
        return change.target in self.by_id and self.value(change.target, change.field) == change.after

    def supposing(self, changes: Iterable[Change]) -> Snapshot:
        """The site as it would be with these values in place."""
        changed: dict[str, dict[str, Any]] = defaultdict(dict)
        for change in changes:
            if change.field != "new_scenario":
                changed[change.target][change.field] = change.after
        alarms = [replace(self.alarms.by_id[key], **changed[key]) for key in changed if key in self.alarms.by_id]
        things: dict[str, Any] = {
            "cameras": [camera.model_copy(update=changed.get(camera.id)) for camera in self.cameras],
            "scenarios": [scenario.model_copy(update=changed.get(scenario.id)) for scenario in self.scenarios],
            "alarms": self.alarms.including(alarms),
        }
        return Snapshot(**{name: getattr(self, name) for name in Snapshot.model_fields} | things)


class Site(Protocol):
    id: str
    is_practice: bool

    @property
    def writable(self) -> frozenset[SiteField]: ...

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        """As it is now, past any cache. Without alarms it is quick, whatever their number or their troubles."""

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        """A JPEG or PNG of what the camera sees, or saw when the alarm went off."""

    def write(self, change: Change, *alike: Change) -> None:
        """Raise UserError if the site refuses, TimeoutError if it does not answer. Returning proves nothing.

        `alike` give more alarms the same status or owner, for the same reason.
        """

    def close(self) -> None: ...
