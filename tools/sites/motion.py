"""The motion daemon, over its plain-text web control."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from knowledge.base.wording import problem
from tools.sites.alarms import Alarm, Alarms
from tools.sites.connector import ALARM_DAYS, MOST_ALARMS, TIMEOUT_S, Connection, Marks
from tools.sites.site import Camera, Change, SiteField, Snapshot
from tools.web import Web

# Changed pixels: motion's default of 1,500 is sensitivity 50, and every ten points halve it.
THRESHOLDS = [round(1500 * 2 ** ((50 - level) / 10)) for level in range(101)]
CAMERA_STATUS = re.compile(r"^Camera (\d+) Detection status (.+?) *$", re.MULTILINE)
SETTING = re.compile(r"^ *(\w+) = (.*?) *$", re.MULTILINE)
# What picture_filename's specifiers stand for: the camera's id, and the event's number.
SPECIFIERS = {"t": r"(?P<camera>\d+)", "v": r"(?P<event>\d+)"}


class Motion:
    is_practice = False
    writable = frozenset[SiteField]({"detection_interval_s", "sensitivity", "monitoring", "status"})

    def __init__(self, folder: Path, connection: Connection, password: Callable[[], str]) -> None:
        self.id, self._connection, self._password = connection.id, connection, password
        self._web = Web(connection.url, connection.certificate, timeout_s=TIMEOUT_S)
        self._marks = Marks(folder, connection, THRESHOLDS)

    def close(self) -> None:
        self._web.close()
        self._marks.close()

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        statuses = dict(CAMERA_STATUS.findall(self._get("/0/detection/status")))
        if not statuses:
            raise problem("motion_setup")
        connections = self._get("/0/detection/connection")
        configs = {number: self._config(number) for number in statuses}
        cameras = [
            Camera(
                id=f"cam-{number}",
                name=config["camera_name"].replace("(null)", "") or f"Camera {number}",
                online=bool(re.search(rf"^Camera {number}\b.*Connection OK *$", connections, re.MULTILINE)),
                monitoring=statuses[number] == "ACTIVE",
                detection_interval_s=int(config["minimum_frame_time"]),
                sensitivity=self._marks.sensitivity(int(config["threshold"])),
            )
            for number, config in configs.items()
        ]
        return Snapshot(
            name=f"motion ({self._web.base.host})",
            cameras=cameras,
            alarms=Alarms().including(self._alarms(configs) if with_alarms else ()),
            settings=("detection_interval_s", "sensitivity", "monitoring"),
        )

    def write(self, change: Change) -> None:
        number = change.target.removeprefix("cam-")
        match change.field:
            case "monitoring":
                self._get(f"/{number}/detection/{'start' if change.after else 'pause'}")
            case "detection_interval_s":
                self._get(f"/{number}/config/set?minimum_frame_time={change.after}")
            case "sensitivity":
                threshold = self._marks.threshold(change.target, change.after, int(self._config(number)["threshold"]))
                self._get(f"/{number}/config/set?threshold={threshold}")
            case "status":
                self._marks.mark(change.target, change.after, change.reason)

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        if isinstance(thing, Alarm):
            folder = self._connection.pictures
            return (folder / self._marks.own_id(thing.id)).read_bytes() if folder else None
        number = thing.id.removeprefix("cam-")
        own, shared = (self._config(camera).get("stream_port", "0") for camera in (number, "0"))
        if own == shared == "0":
            return None
        port, path = (own, "/current") if own not in ("0", shared) else (shared, f"/{number}/current")
        with closing(Web(str(self._web.base.copy_with(port=int(port), path="")), self._connection.certificate)) as web:
            return web.fetch("GET", path).content

    def _config(self, number: str) -> dict[str, str]:
        config = dict(SETTING.findall(self._get(f"/{number}/config/list")))
        if number != "0" and "threshold" not in config:
            raise problem("motion_setup")
        return config

    def _get(self, path: str) -> str:
        user, url = self._connection.user, self._web.address(path)
        answer = self._web.send("GET", url, auth=httpx.DigestAuth(user, self._password()) if user else None)
        if answer.status == 401 and user and answer.challenge.lower().startswith("basic"):
            answer = self._web.send("GET", url, auth=(user, self._password()))
        return self._web.checked(answer).text

    def _alarms(self, configs: dict[str, dict[str, str]]) -> list[Alarm]:
        """motion tells of an event only by saving pictures. The first of each event is its alarm."""
        folder = self._connection.pictures
        if not folder:
            return []
        if not folder.is_dir():
            raise problem("no_such_folder", path=folder)
        since = (datetime.now(UTC) - timedelta(days=ALARM_DAYS)).timestamp()
        shapes = {number: _shape(config) for number, config in configs.items()}
        folders = {number: Path(config["target_dir"]).name for number, config in configs.items()}
        events: dict[tuple[str, str], float] = {}
        firsts: dict[str, tuple[str, float]] = {}
        for at, path in sorted(picture for picture in _pictures_in(folder) if picture[0] >= since):
            fits = {n: found for n, shape in shapes.items() if (found := shape.search(path.as_posix()))}
            owners = [n for n, found in fits.items() if found.groupdict().get("camera") in (None, n)]
            owners = owners if len(owners) < 2 else [n for n in owners if folders[n] in path.parts]
            if fits and len(owners) != 1:
                raise problem("motion_pictures")
            for number in owners:
                event = (number, fits[number].groupdict().get("event", ""))
                # Event numbers start again with the daemon, so a gap also begins a new one.
                if at - events.get(event, 0) > max(1, int(configs[number]["event_gap"])):
                    firsts[path.relative_to(folder).as_posix()] = (number, at)
                events[event] = at
        return [
            Alarm(
                id=name,
                camera=f"cam-{firsts[file][0]}",
                types=("motion",),
                at=datetime.fromtimestamp(firsts[file][1], UTC).astimezone(),
                status=status,
                reason=reason,
            )
            for file, (name, status, reason) in self._marks.alarms(list(firsts)[-MOST_ALARMS:]).items()
        ]


def _pictures_in(folder: Path) -> list[tuple[float, Path]]:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names if name.endswith(".jpg"))
    return [(path.stat().st_mtime, path) for path in paths if not path.is_symlink()]


def _shape(config: dict[str, str]) -> re.Pattern[str]:
    unused = SPECIFIERS | {"$": re.escape(config["camera_name"])}
    pieces = re.split(r"%(\{\w+\}|.)", config["picture_filename"])
    parts = (
        unused.pop(piece, r"[^/]+?" if piece in "C$" else r"\d+") if n % 2 else re.escape(piece)
        for n, piece in enumerate(pieces)
    )
    return re.compile(rf"/{''.join(parts)}\.jpg$")
