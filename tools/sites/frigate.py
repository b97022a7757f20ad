"""Frigate NVR, over its HTTP API."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from knowledge.base.wording import UserError, problem
from tools.sites.alarms import Alarm, Alarms, AlarmStatus, gravest_first
from tools.sites.connector import ALARM_DAYS, MOST_ALARMS, TIMEOUT_S, Connection, Marks
from tools.sites.site import Area, Camera, Change, SiteField, Snapshot
from tools.web import Answer, Web

# Of motion.threshold. Useful values are low, so the scale is steep only where a camera is as good as off.
THRESHOLDS = [round(255 - 8.7 * level) if level < 20 else 101 - level for level in range(101)]
TYPE_OF_LABEL = {"car": "vehicle"}
LABEL_OF_TYPE = {kind: label for label, kind in TYPE_OF_LABEL.items()}
FIRST_WITH_SWITCHES = (0, 18)


class Frigate:
    is_practice = False

    def __init__(self, folder: Path, connection: Connection, password: Callable[[], str]) -> None:
        self.id, self._user, self._password = connection.id, connection.user, password
        self._web = Web(f"{connection.url.rstrip('/').removesuffix('/api')}/api", connection.certificate, (), TIMEOUT_S)
        self._marks = Marks(folder, connection, THRESHOLDS)
        self._token = ""

    def close(self) -> None:
        self._web.close()
        self._marks.close()

    @cached_property
    def writable(self) -> frozenset[SiteField]:
        version = tuple(map(int, re.findall(r"\d+", self._call("GET", "/version").text)[:2]))
        always = frozenset[SiteField]({"sensitivity", "targets", "status"})
        return always | {"monitoring"} if version >= FIRST_WITH_SWITCHES else always

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        config, stats = self._call("GET", "/config").json(), self._call("GET", "/stats").json()
        groups = {name: group["cameras"] for name, group in config.get("camera_groups", {}).items()}
        cameras = [
            Camera(
                id=name,
                name=camera.get("friendly_name") or name.replace("_", " "),
                area=next((group for group, members in groups.items() if name in members), ""),
                online=stats["cameras"].get(name, {}).get("camera_fps", 0) > 0,
                monitoring=camera.get("enabled", True) and camera["detect"]["enabled"],
                detection_interval_s=0,
                sensitivity=self._marks.sensitivity(camera["motion"]["threshold"]),
                targets=[TYPE_OF_LABEL.get(label, label) for label in camera["objects"]["track"]],
            )
            for name, camera in config["cameras"].items()
        ]
        # Frigate accepts any label, even one that its model will never report.
        models = [detector.get("model") or {} for detector in config.get("detectors", {}).values()]
        labels = {label for model in models for label in model.get("labelmap", {}).values()}
        return Snapshot(
            name=f"Frigate ({self._web.base.host})",
            areas=[Area(name=name) for name in groups],
            cameras=cameras,
            alarms=Alarms().including(self._alarms(set(config["cameras"])) if with_alarms else ()),
            settings=("sensitivity", "monitoring", "targets"),
            detectable=sorted(
                {TYPE_OF_LABEL.get(label, label) for label in labels}.union(*(c.targets for c in cameras))
            ),
        )

    def write(self, change: Change) -> None:
        camera = change.target
        match change.field, change.after:
            case "monitoring", on:
                self._call("PUT", f"/camera/{quote(camera, '')}/set/detect", json={"value": "ON" if on else "OFF"})
            case "sensitivity", level:
                present = self._call("GET", "/config").json()["cameras"][camera]["motion"]["threshold"]
                self._configure(camera, "motion", threshold=self._marks.threshold(camera, level, present))
            case "targets", list(types):
                self._configure(camera, "objects", track=[LABEL_OF_TYPE.get(kind, kind) for kind in types])
            case "status", status:
                viewed = {"ids": [self._marks.own_id(change.target)], "reviewed": status != "open"}
                self._call("POST", "/reviews/viewed", json=viewed)
                # Frigate's own false_positive call would upload the picture to a cloud service.
                self._marks.mark(change.target, status, change.reason)

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        if isinstance(thing, Camera):
            return self._call("GET", f"/{quote(thing.id, '')}/latest.jpg").content
        item = self._call("GET", f"/review/{quote(self._marks.own_id(thing.id), '')}").json()
        for event in item["data"]["detections"][:1]:
            for size in ("snapshot", "thumbnail"):  # Snapshots can be switched off.
                with suppress(UserError):
                    return self._call("GET", f"/events/{quote(event, '')}/{size}.jpg").content
        return None

    def _alarms(self, cameras: set[str]) -> list[Alarm]:
        query = {"after": (datetime.now(UTC) - timedelta(days=ALARM_DAYS)).timestamp(), "limit": MOST_ALARMS}
        items = {
            item["id"]: item
            for reviewed in (0, 1)
            for item in self._call("GET", "/review", params=query | {"reviewed": reviewed}).json()
            if item["camera"] in cameras
        }
        alarms = []
        for own_id, (name, mark, reason) in self._marks.alarms(
            sorted(items, key=lambda i: items[i]["start_time"])
        ).items():
            item = items[own_id]
            labels = [label.removesuffix("-verified") for label in item["data"]["objects"] + item["data"]["audio"]]
            closed: AlarmStatus = "false_alarm" if mark == "false_alarm" else "acknowledged"
            status = closed if item["has_been_reviewed"] else "open"
            alarms.append(
                Alarm(
                    id=name,
                    camera=item["camera"],
                    types=gravest_first(TYPE_OF_LABEL.get(label, label) for label in labels or ["motion"]),
                    at=datetime.fromtimestamp(item["start_time"], UTC).astimezone(),
                    status=status,
                    reason=reason if status == "false_alarm" else "",
                )
            )
        return alarms

    def _configure(self, camera: str, section: str, **values: object) -> None:
        """Without the topic, the running workers would keep the old value."""
        change = {"cameras": {camera: {section: values}}}
        body = {"requires_restart": 0, "update_topic": f"config/cameras/{camera}/{section}", "config_data": change}
        self._call("PUT", "/config/set", json=body)

    def _call(self, method: str, path: str, **options: Any) -> Answer:
        def send() -> Answer:
            headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
            return self._web.send(method, self._web.address(path), headers=headers, **options)

        answer = send()
        if answer.status == 401 and self._user:  # Nothing was done, so even a write may be sent again.
            self._log_in()
            answer = send()
        return self._web.checked(answer)

    def _log_in(self) -> None:
        answer = self._web.send(
            "POST", self._web.address("/login"), json={"user": self._user, "password": self._password()}
        )
        # The cookie's name can be configured, and one marked secure is not sent back over plain HTTP.
        tokens = [cookie.value for cookie in self._web.client.cookies.jar if cookie.value]
        self._web.client.cookies.clear()
        if answer.status != 200 or not tokens:
            raise problem("login_refused", user=self._user, status=answer.status)
        self._token = tokens[0]
