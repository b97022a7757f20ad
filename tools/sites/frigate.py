"""Frigate NVR as a site."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from knowledge.base.wording import Phrase, problem
from tools.sites.alarm_copy import AlarmCopy
from tools.sites.alarms import Alarm, Alarms
from tools.sites.connector import Connection, Scale
from tools.sites.frigate_api import FrigateApi
from tools.sites.frigate_labels import label_of, target_of
from tools.sites.frigate_pictures import alarm_picture, live_picture
from tools.sites.frigate_reviews import Reviews
from tools.sites.frigate_state import FrigateState, read_state
from tools.sites.frigate_thresholds import level_of, threshold_of, thresholds_by_type
from tools.sites.site import ALARM_FIELDS, Area, Camera, Change, SiteField, Snapshot
from tools.sites.store import SiteStore

# Of motion.threshold. Useful values are low, so the scale is steep only where a camera is as good as off.
THRESHOLDS = [round(255 - 8.7 * level) if level < 20 else 101 - level for level in range(101)]
FIRST_WITH_LIVE_CONFIG = (0, 17)
FIRST_WITH_HTTP_SWITCHES = (0, 18)


class Frigate:
    """For any thread."""

    is_practice = False

    def __init__(self, folder: Path, connection: Connection, password: Callable[[], str]) -> None:
        self.id = connection.id
        self._api, self._store = FrigateApi(connection, password), SiteStore(folder, connection.id)
        self._scale, self._copy = Scale(self._store, THRESHOLDS), AlarmCopy(self._store)
        self._reviews = Reviews(self._api, self._copy)
        self._last_state: FrigateState | None = None

    def close(self) -> None:
        self._reviews.close()
        self._api.close()
        self._store.close()

    @property
    def writable(self) -> frozenset[SiteField]:
        state = self._state()
        if not state.is_admin:
            return frozenset(ALARM_FIELDS)
        if state.version < FIRST_WITH_LIVE_CONFIG:
            return frozenset({*ALARM_FIELDS, "monitoring"})
        return frozenset({*ALARM_FIELDS, "monitoring", "sensitivity", "targets"})

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        self._last_state = state = read_state(self._api)
        groups = state.config.get("camera_groups", {})
        areas = {camera: name for name, group in reversed(groups.items()) for camera in group["cameras"]}
        cameras = [
            Camera(
                id=name,
                name=camera.get("friendly_name") or name.replace("_", " "),
                area=areas.get(name, ""),
                online=state.stats["cameras"].get(name, {}).get("camera_fps", 0) > 0,
                monitoring=all(state.switches[name].values()),
                detection_interval_s=0,
                sensitivity=self._scale.sensitivity(camera["motion"]["threshold"]),
                type_sensitivity={kind: level_of(own) for kind, own in thresholds_by_type(camera).items()},
                targets=[target_of(label) for label in camera["objects"]["track"]],
            )
            for name, camera in state.cameras.items()
        ]
        # Frigate accepts any label, even one that its model will never report.
        models = [detector.get("model") or {} for detector in state.config.get("detectors", {}).values()]
        known = {target_of(label) for model in models for label in model.get("labelmap", {}).values()}
        return Snapshot(
            name=f"Frigate ({self._api.host})",
            areas=[Area(name=name) for name, group in groups.items() if state.cameras.keys() & group["cameras"]],
            cameras=cameras,
            alarms=self._reviews.alarms(state) if with_alarms else Alarms(),
            settings=("sensitivity", "monitoring", "targets"),
            sensitivity_by_type="apart",
            detectable=sorted(known.union(*(camera.targets for camera in cameras))),
        )

    def write(self, change: Change, *alike: Change) -> None:
        if change.field == "status":
            self._reviews.write(change, *alike)
            return
        if change.field == "owner":
            self._copy.assign(change, *alike)
            return
        camera, state = change.target, self._state()
        if camera not in state.cameras:
            raise problem("target_gone", target=camera)
        if change.field not in self.writable:  # 0.16 would let a viewer switch, and all answer success for nothing.
            raise problem("frigate_cannot")
        match change.field, change.after:
            case "monitoring", True:
                self._resume(change, state)
            case "monitoring", False:
                self._pause(change)
            case "sensitivity", int(level) if change.types:
                self._set_object_thresholds(change, level, state)
            case "sensitivity", int(level):
                present = state.cameras[camera]["motion"]["threshold"]
                self._configure(camera, "motion", threshold=self._scale.threshold(camera, level, present))
            case "targets", list(types):
                self._configure(camera, "objects", track=[label_of(kind) for kind in types])

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        if isinstance(thing, Alarm):
            return alarm_picture(self._api, thing, self._copy.named(thing.id).own_id)
        # The statistics of a camera that is switched off may stand still.
        is_enabled = self._state().switches.get(thing.id, {}).get("enabled", False)
        return live_picture(self._api, thing.model_copy(update={"online": thing.online and is_enabled}))

    def _state(self) -> FrigateState:
        """As the last snapshot saw it. To read it for each of many writes would cost the square of their number."""
        self._last_state = self._last_state or read_state(self._api)
        return self._last_state

    def _set_object_thresholds(self, change: Change, level: int, state: FrigateState) -> None:
        """A type may stand for several labels, whose thresholds are noted: putting it back restores each exactly."""
        present = thresholds_by_type(state.cameras[change.target]).get(change.type)
        if not present:
            raise problem("not_a_target", names=change.label, types=Phrase(f"type.{change.type}"))
        note = f"object thresholds {change.target} {change.type}"
        noted = (self._store.noted(f"{note} {level}") if change.puts_back else None) or {}
        if level_of(present) != level:
            self._store.note(f"{note} {level_of(present)}", present)
        thresholds = {label: noted.get(label, threshold_of(level)) for label in present}
        thresholds = thresholds if level_of(thresholds) == level else dict.fromkeys(present, threshold_of(level))
        self._configure(change.target, "objects", filters={label: {"threshold": t} for label, t in thresholds.items()})

    def _resume(self, change: Change, state: FrigateState) -> None:
        camera, switches = change.target, state.switches[change.target]
        if not switches["enabled"]:
            if not state.cameras[camera].get("enabled_in_config", True):
                raise problem("frigate_camera_disabled", name=camera)
            self._store.note(f"were off {camera}", [name for name, is_on in switches.items() if not is_on])
            self._switch(camera, "enabled", "ON")
        elif not (change.puts_back or change.replaces):
            self._store.note(f"were off {camera}", [])
        self._switch(camera, "detect", "ON")

    def _pause(self, change: Change) -> None:
        """Stop just the detection, unless this takes back the resuming of a camera that was off altogether."""
        were_off = self._store.noted(f"were off {change.target}") if change.puts_back and not change.for_minutes else []
        for switch in were_off or ["detect"]:
            self._switch(change.target, switch, "OFF")

    def _switch(self, camera: str, switch: str, value: str) -> None:
        if self._state().version >= FIRST_WITH_HTTP_SWITCHES:
            self._api.call("PUT", f"/camera/{quote(camera, '')}/set/{switch}", json={"value": value})
        else:  # As Frigate's own page does.
            self._api.ask(f"{camera}/{switch}/set", value, f"{camera}/{switch}/state")

    def _configure(self, camera: str, section: str, **values: object) -> None:
        """Without the topic, the running workers would keep the old value."""
        change = {"cameras": {camera: {section: values}}}
        body = {"requires_restart": 0, "update_topic": f"config/cameras/{camera}/{section}", "config_data": change}
        self._api.call("PUT", "/config/set", json=body)
