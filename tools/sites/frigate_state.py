"""What Frigate says of itself, its cameras and our user at one moment."""

import json
import re
from dataclasses import dataclass
from typing import Any

from knowledge.base.wording import problem
from tools.sites.frigate_api import FrigateApi

OLDEST_SUPPORTED = (0, 16)
DAY_S = 86400


@dataclass(frozen=True)
class FrigateState:
    version: tuple[int, ...]
    is_admin: bool
    config: dict[str, Any]
    stats: dict[str, Any]
    cameras: dict[str, Any]
    """The configuration of those that our user's role may see."""
    switches: dict[str, dict[str, bool]]
    """For each of these, `enabled` and then `detect`."""

    @property
    def now(self) -> float:
        """By Frigate's own clock, and up to 15 seconds ago."""
        return float(self.stats["service"]["last_updated"])

    @property
    def hidden(self) -> frozenset[str]:
        return frozenset(self.config["cameras"].keys() - self.cameras.keys())

    @property
    def kept_from(self) -> float:
        """Review items before this may have been deleted."""
        records = [camera["record"] for camera in self.cameras.values()]
        days = (record[severity]["retain"]["days"] for record in records for severity in ("alerts", "detections"))
        return max(1.0, self.now - DAY_S * float(min(days, default=0)))


def read_state(api: FrigateApi) -> FrigateState:
    stats = api.get("/stats")
    version = tuple(map(int, re.findall(r"\d+", stats["service"]["version"])[:2]))
    if version < OLDEST_SUPPORTED:
        raise problem("frigate_too_old", version=".".join(map(str, version)), oldest="{}.{}".format(*OLDEST_SUPPORTED))
    config, profile = api.get("/config"), api.get("/profile")
    allowed = set(profile.get("allowed_cameras", config["cameras"]))
    cameras = {name: camera for name, camera in config["cameras"].items() if name in allowed}
    # Once anybody has saved a setting, /config may show the file's switches for good, and not those in force.
    activity = json.loads(api.ask("onConnect", "", "camera_activity"))
    switches = {}
    for name, camera in cameras.items():
        in_force = activity.get(name, {}).get("config", {})
        switches[name] = {
            "enabled": in_force.get("enabled", camera["enabled"]),
            "detect": in_force.get("detect", camera["detect"]["enabled"]),
        }
    return FrigateState(version, profile["role"] == "admin", config, stats, cameras, switches)
