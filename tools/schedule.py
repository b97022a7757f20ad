"""The one list of what is running and what is coming on a site."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from tools.audit import Outcome
from tools.describe import full_label
from tools.promises.keeper import Keeper
from tools.sites.site import Asked, Change, Snapshot


@dataclass(frozen=True)
class Entry:
    change: Change
    """With `starts_at` while it is coming."""
    ends_at: datetime | None
    left: timedelta
    """Until it starts, or if it is running, until it ends. Negative once that is due."""
    failure: Outcome | None = None
    """Why it is overdue, if it is."""
    asked: Asked | None = None
    """The latest request. That of a running mute is in the record of downtime."""

    @property
    def is_running(self) -> bool:
        return not self.change.starts_at


def entries(site: Snapshot, keeper: Keeper) -> list[Entry]:
    """What is running, and then what is coming, each the soonest first. It reads no disk."""
    found = [Entry(r.change, r.ends_at(site.now), r.left, r.failure, r.asked) for r in keeper.running(site)]
    found += _mutes(site)
    found += [
        Entry(c.change, c.change.ends_at, keeper.time_to(c), c.failure, c.approval.asked) for c in keeper.coming()
    ]
    return sorted(found, key=lambda entry: (not entry.is_running, entry.left))


def _mutes(site: Snapshot) -> Iterator[Entry]:
    for camera in site.cameras:
        for kind, end in site.mutes_of(camera).items():
            change = Change(
                target=camera.id,
                field="muted_minutes",
                before=0,
                after=0,
                types=[kind] if kind else None,
                label=full_label(camera.id, site),
                asked_at=site.now,
                tool="mute_cameras",
            )
            yield Entry(change.with_end(end, site.now), end, end - site.now)


def foreseen(site: Snapshot, keeper: Keeper, at: datetime) -> Snapshot:
    """The site as it is promised to be just before a change that starts then."""
    steps = [
        (running.ends_at(site.now), running.change.lasting(running.change.after, running.change.back_to))
        for running in keeper.running(site)
    ]
    lasting = (c for c in keeper.coming() if not c.change.minutes and c.starts_at < at)
    steps += [(c.starts_at, c.change.model_copy(update={"starts_at": None})) for c in lasting]
    return site.supposing(change for time, change in sorted(steps, key=lambda step: step[0]) if time <= at)


def joined_by_type(changes: Iterable[Change], site: Snapshot, names_types: bool = False) -> list[Change]:
    """As they are shown: one for all the types that change alike, and one for a camera that loses all its mutes."""
    changes = list(changes)
    lifted = {(change.target, change.type) for change in changes if _is_unmuting(change) and not names_types}
    joined: dict[object, Change] = {}
    for place, change in enumerate(changes):
        key: object = place
        if _is_unmuting(change) and all((change.target, k) in lifted for k in site.camera_of(change.target).mutes):
            key, change = change.target, change.model_copy(update={"types": None})
        elif change.types:
            key = change.model_dump_json(exclude={"types", "replaces", "instead_of"})
            types = sorted([*(joined[key].types or ()), *change.types]) if key in joined else change.types
            change = change.model_copy(update={"types": types})
        joined[key] = change
    return list(joined.values())


def _is_unmuting(change: Change) -> bool:
    return change.is_mute and not change.after and not change.starts_at
