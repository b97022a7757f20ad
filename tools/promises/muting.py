"""Mutes for a system that has none. Shiftmate does the announcing, so it keeps them itself, with its promises."""

from datetime import timedelta

from tools.promises.ledger import Ledger
from tools.sites.alarms import Alarm
from tools.sites.site import ALL_TYPES, MINUTE, RANGES, Camera, Change, Site, SiteField, Snapshot, minutes_until


class Muting:
    """A site, with mutes added. For any thread."""

    def __init__(self, site: Site, ledger: Ledger) -> None:
        self.id, self.is_practice = site.id, site.is_practice
        self.connector, self._ledger = site, ledger

    @property
    def writable(self) -> frozenset[SiteField]:
        return self.connector.writable | {"muted_minutes"}

    def snapshot(self, with_alarms: bool = True) -> Snapshot:
        site = self.connector.snapshot(with_alarms)
        mutes, cameras = self._ledger.mutes(self.id), []
        for camera in site.cameras:
            ends = {kind: due - self._ledger.set_back for kind, due in mutes.get(camera.id, {}).items()}
            minutes = min(minutes_until(ends.get(ALL_TYPES, site.now), site.now), RANGES["muted_minutes"][1])
            cameras.append(camera.model_copy(update={"mutes": ends, "muted_minutes": minutes}) if ends else camera)
        return site.having(cameras=cameras, settings=tuple(dict.fromkeys([*site.settings, "muted_minutes"])))

    def write(self, change: Change, *alike: Change) -> None:
        if not change.is_mute:
            return self.connector.write(change, *alike)
        wall = self._ledger.clock.wall()
        length = change.until - wall if change.until else (change.minutes or 0) * MINUTE
        return self._ledger.mute(self.id, change.target, change.type, max(length, timedelta()))

    def picture(self, thing: Camera | Alarm) -> bytes | None:
        return self.connector.picture(thing)

    def close(self) -> None:
        self.connector.close()
