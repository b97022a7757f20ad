"""The motion daemon, over its plain-text web control."""

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import httpx

from knowledge.base.wording import problem
from tools.sites.alarm_copy import AlarmCopy
from tools.sites.alarms import Alarm, Alarms
from tools.sites.connector import TIMEOUT_S, Connection, Scale
from tools.sites.motion_events import Events
from tools.sites.site import ALARM_FIELDS, Camera, Change, SiteField, Snapshot
from tools.sites.store import SiteStore
from tools.web import Web

# Changed pixels: motion's default of 1,500 is sensitivity 50, and every ten points halve it.
THRESHOLDS = [round(1500 * 2 ** ((50 - level) / 10)) for level in range(101)]
CAMERA_STATUS = re.compile(r"^Camera (\d+) Detection status (.+?) *$", re.MULTILINE)
SETTING = re.compile(r"^ *(\w+) = (.*?) *$", re.MULTILINE)
NEXT_SECOND_WITHIN_S = 1.7  # A second, one frame at motion's lowest rate, and a little.


class Motion:
    """For any thread."""

    is_practice = False
    writable = frozenset[SiteField]({"detection_interval_s", "sensitivity", "monitoring", *ALARM_FIELDS})

    def __init__(self, folder: Path, connection: Connection, password: Callable[[], str]) -> None:
        self.id, self._connection, self._password = connection.id, connection, password
        self._web = Web(connection.url, connection.certificate, timeout_s=TIMEOUT_S)
        self._store = SiteStore(folder, connection.id)
        self._scale, self._copy = Scale(self._store, THRESHOLDS), AlarmCopy(self._store)
        self._events = Events(connection.pictures, self._copy)
        self._intervals_being_left: dict[str, int] = {}

    def close(self) -> None:
        self._events.close()
        self._web.close()
        self._store.close()

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        statuses = dict(CAMERA_STATUS.findall(self._get("/0/detection/status")))
        if not statuses:
            raise problem("motion_setup")
        connections = self._get("/0/detection/connection")
        being_left = dict(self._intervals_being_left)
        configs = {number: self._config(number) for number in statuses}
        being_left |= self._intervals_being_left
        cameras = [
            Camera(
                id=f"cam-{number}",
                name=config["camera_name"],
                online=bool(re.search(rf"^Camera {number}\b.*Connection OK *$", connections, re.MULTILINE)),
                monitoring=statuses[number] == "ACTIVE",
                detection_interval_s=int(config["minimum_frame_time"]) or being_left.get(number, 0),
                sensitivity=self._scale.sensitivity(int(config["threshold"])),
            )
            for number, config in configs.items()
        ]
        return Snapshot(
            name=f"motion ({self._web.base.host})",
            cameras=cameras,
            alarms=self._events.alarms({f"cam-{n}": configs[n] for n in configs}) if with_alarms else Alarms(),
            settings=("detection_interval_s", "sensitivity", "monitoring"),
        )

    def write(self, change: Change, *alike: Change) -> None:
        number = change.target.removeprefix("cam-")
        match change.field, change.after:
            case "monitoring", is_on:
                self._get(f"/{number}/detection/{'start' if is_on else 'pause'}")
            case "detection_interval_s", int(seconds):
                self._set_interval(number, seconds)
            case "sensitivity", int(level):
                threshold = self._scale.threshold(change.target, level, int(self._config(number)["threshold"]))
                self._get(f"/{number}/config/set?threshold={threshold}")
            case "status", status:
                own_ids = [self._copy.named(each.target).own_id for each in (change, *alike)]
                self._copy.amend(*own_ids, is_closed=status != "open", mark=status, reason=change.reason)
            case "owner", _:
                self._copy.assign(change, *alike)

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        if isinstance(thing, Alarm):
            folder, file = self._connection.pictures, self._copy.named(thing.id).own_id
            with suppress(FileNotFoundError):  # An alarm outlives its picture.
                return (folder / file).read_bytes() if folder and file.endswith(".jpg") else None
            return None
        if not thing.online:
            raise problem("no_live_picture", name=thing.label)
        number = thing.id.removeprefix("cam-")
        own, shared = (self._config(camera).get("stream_port", "0") for camera in (number, "0"))
        if own == shared == "0":
            return None
        port, path = (own, "/current") if own not in ("0", shared) else (shared, f"/{number}/current")
        with closing(Web(str(self._web.base.copy_with(port=int(port), path="")), self._connection.certificate)) as web:
            return web.fetch("GET", path).content

    def _set_interval(self, number: str, seconds: int) -> None:
        """motion counts the old interval down to its end, unless a new second finds the interval at 0."""
        present = int(self._config(number)["minimum_frame_time"])
        try:
            if 0 < seconds < present:
                self._intervals_being_left[number] = present  # A snapshot must not take the 0 for somebody's change.
                self._get(f"/{number}/config/set?minimum_frame_time=0")
                time.sleep(NEXT_SECOND_WITHIN_S)
        finally:
            try:
                self._get(f"/{number}/config/set?minimum_frame_time={seconds}")
            finally:
                self._intervals_being_left.pop(number, None)

    def _config(self, number: str) -> dict[str, str]:
        config = dict(SETTING.findall(self._get(f"/{number}/config/list")))
        if number != "0" and "threshold" not in config:
            raise problem("motion_setup")
        return config | {"camera_name": config.get("camera_name", "").replace("(null)", "") or f"Camera {number}"}

    def _get(self, path: str) -> str:
        user, url = self._connection.user, self._web.address(path)
        answer = self._web.send("GET", url, auth=httpx.DigestAuth(user, self._password()) if user else None)
        if answer.status == 401 and user and answer.headers.get("www-authenticate", "").lower().startswith("basic"):
            answer = self._web.send("GET", url, auth=(user, self._password()))
        return self._web.checked(answer).text
