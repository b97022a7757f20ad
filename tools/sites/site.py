"""What a site is made of, and what the built-in tools ask of one."""

import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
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
ALL_TYPES = ""
"""In place of a type: the camera as a whole."""
MINUTE = timedelta(minutes=1)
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
    """Of the camera as a whole."""
    mutes: dict[str, AwareDatetime] = {}
    """When each running mute ends: by type, and under `ALL_TYPES` that of the whole camera."""
    type_sensitivity: dict[str, Annotated[int, _ranged("sensitivity")]] = {}
    """For the types that have one of their own."""

    def silences(self, alarm: Alarm) -> bool:
        """Whether it is recorded without being announced. An alarm of two types is heard unless both are muted."""
        return self.muted_minutes > 0 or self.mutes.keys() >= set(alarm.types)


STATES: dict[str, Callable[[Camera], bool]] = {
    "offline": lambda camera: not camera.online,
    "online": lambda camera: camera.online,
    "paused": lambda camera: not camera.monitoring,
    "running": lambda camera: camera.monitoring,
    "muted": lambda camera: camera.muted_minutes > 0 or bool(camera.mutes),
}
UNWATCHED = ("offline", "paused", "muted")


def unwatched_states(camera: Camera) -> list[str]:
    return [state for state in UNWATCHED if STATES[state](camera)]


class Scenario(Named):
    id: str
    camera: str
    description: str = ""
    enabled: bool = True
    deleted: bool = False


def setting_of(target: str, field: str, kind: str = ALL_TYPES) -> str:
    return f"{field} for {kind} of {target}" if kind else f"{field} of {target}"


def minutes_until(end: datetime, now: datetime) -> int:
    return max(0, math.ceil((end - now) / MINUTE))


class Timer(BaseModel, frozen=True):
    back_to: Value
    due: datetime
    """In the steady time of promises."""


class Asked(BaseModel, frozen=True):
    who: str
    """Empty if nobody was signed in."""
    words: str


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
    starts_at: datetime | None = None
    """It is scheduled. When its time comes, a change without this is made."""
    daily: bool = False
    types: list[str] | None = None
    """All that a mute or a sensitivity covers, sorted. A change is made for one type, and may be shown for several."""
    asked_at: datetime | None = None
    """By the site's clock."""
    was_until: datetime | None = None
    """The end of the same value that it moves."""
    instead_of: Change | None = None
    """The scheduled change whose place it takes."""
    first_asked: Asked | None = Field(default=None, exclude_if=lambda asked: asked is None)
    """The request that began it, where this one only moves its end."""
    cancels: bool = False
    """It takes this scheduled change off the list."""
    of_motion: bool = False
    """It is the camera's own sensitivity, on a system where that is the one to motion."""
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
        if not self.starts_at:
            return self.site_setting
        return f"{self.site_setting} {'daily from' if self.daily else 'at'} {self.starts_at.timestamp():.0f}"

    def was_scheduled_as(self, setting: str) -> bool:
        """Whether that could have been its `setting` before it started."""
        return setting.rpartition(" ")[0] in (f"{self.site_setting} at", f"{self.site_setting} daily from")

    @property
    def site_setting(self) -> str:
        """Whenever it is made."""
        field = f"{self.field} {self.after}" if self.field == "new_scenario" else self.field
        return setting_of(self.target, field, self.type)

    @property
    def type(self) -> str:
        return ", ".join(self.types or ())

    @property
    def is_mute(self) -> bool:
        return self.field == "muted_minutes"

    @property
    def minutes(self) -> int | None:
        """How long it lasts. A mute's value is its length."""
        return int(str(self.after)) or None if self.is_mute else self.for_minutes

    @property
    def ends_at(self) -> datetime | None:
        start = self.starts_at or self.asked_at
        return self.until or (start + self.minutes * MINUTE if start and self.minutes else None)

    def with_end(self, end: datetime, now: datetime) -> Change:
        """Its minutes count from its start, or from now."""
        minutes = minutes_until(end, self.starts_at or now)
        return self.model_copy(update={"until": end, "after" if self.is_mute else "for_minutes": minutes})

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
            types=self.types,
            of_motion=self.of_motion,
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
    sensitivity_by_type: Literal["none", "overrides", "apart"] = "none"
    """Whether a type can have its own. "Apart", every type has one, and the camera's own is that to motion."""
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

    def mutes_of(self, camera: Camera) -> dict[str, datetime]:
        """Also where a site gives only the minutes that are left."""
        return ({ALL_TYPES: self.now + camera.muted_minutes * MINUTE} if camera.muted_minutes else {}) | camera.mutes

    def value(self, target: str, field: str, kind: str = ALL_TYPES) -> Value:
        thing = self.thing(target)
        if kind and isinstance(thing, Camera):
            if field == "muted_minutes":
                return minutes_until(thing.mutes.get(kind, self.now), self.now)
            return thing.type_sensitivity.get(kind, None if self.sensitivity_by_type == "apart" else thing.sensitivity)
        value: Value = getattr(thing, field, None)
        return value

    def present(self, change: Change) -> Value:
        """The value that it would overwrite."""
        return self.value(change.target, change.field, change.type)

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
        thing = self.by_id.get(change.target)
        if isinstance(thing, Camera) and change.is_mute and change.until:  # Its minutes count down meanwhile.
            end = self.mutes_of(thing).get(change.type)
            return bool(end and abs(end - change.until) < MINUTE / 2)
        return thing is not None and self.present(change) == change.after

    def supposing(self, changes: Iterable[Change]) -> Snapshot:
        """The site as it would be with these values in place."""
        changed: dict[str, dict[str, Any]] = defaultdict(dict)
        for change in changes:
            if change.starts_at or change.field == "new_scenario":
                continue
            values = changed[change.target]
            if change.is_mute:
                mutes = values.setdefault("mutes", dict(self.camera_of(change.target).mutes))
                mutes.pop(change.type, None)
                mutes |= {change.type: change.until or self.now + change.minutes * MINUTE} if change.minutes else {}
            elif change.types:
                own = values.setdefault("type_sensitivity", dict(self.camera_of(change.target).type_sensitivity))
                own[change.type] = change.after
            if not change.types:
                values[change.field] = change.after
        alarms = [replace(self.alarms.by_id[key], **changed[key]) for key in changed if key in self.alarms.by_id]
        things: dict[str, Any] = {
            "cameras": [camera.model_copy(update=changed.get(camera.id)) for camera in self.cameras],
            "scenarios": [scenario.model_copy(update=changed.get(scenario.id)) for scenario in self.scenarios],
            "alarms": self.alarms.including(alarms),
        }
        return self.having(**things)

    def having(self, **parts: Any) -> Snapshot:
        """Unlike a copy, it keeps nothing that was worked out from the old parts."""
        return Snapshot(**{name: getattr(self, name) for name in Snapshot.model_fields} | parts)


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
