"""Invented sites, so that the model learns the words around a name and never the name."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from knowledge.base.bundled import bundled_table
from tools.sites.alarms import Alarm, Alarms
from tools.sites.site import Area, Camera, Scenario, Snapshot

BLANKS = bundled_table("lines/blanks")
Name = tuple[str, str]
"""In English and in Korean."""


def names_in(key: str) -> list[Name]:
    pairs = (entry.strip().partition("|") for entry in re.split("[;\n]", BLANKS[key]) if entry.strip())
    return [(english, korean) for english, _, korean in pairs]


@dataclass(frozen=True)
class Group:
    stem: Name
    members: dict[str, Name]
    """What tells each camera from the rest, by its id."""


@dataclass(frozen=True)
class InventedSite:
    snapshot: Snapshot
    groups: list[Group]
    elsewhere: list[Name]
    """Places that this site does not have."""


def invent_site(random: Random) -> InventedSite:
    places = random.sample(names_in("places"), 40)
    names, elsewhere = places[: random.randint(6, 20)], places[20:]
    groups = []
    for stem in dict(random.sample(names_in("groups"), 3)).items():
        picks, pick_leads = _picks(random)
        groups.append(Group(stem, {f"cam-{len(names) + place:02}": pick for place, pick in enumerate(picks, 1)}))
        order = slice(None, None, -1 if pick_leads else 1)
        names += [(" ".join([stem[0], en][order]), " ".join([stem[1], ko][order])) for en, ko in picks]
    areas = [Area(name=en, aliases=[ko]) for en, ko in random.sample(names_in("areas"), 4)]
    cameras = [
        Camera(
            id=f"cam-{n:02}",
            name=en,
            aliases=[ko],
            area=random.choice(areas).name,
            detection_interval_s=10,
            sensitivity=50,
        )
        for n, (en, ko) in enumerate(names, 1)
    ]
    scenarios = [
        Scenario(id=f"scn-{n}", name=en, aliases=[ko], camera=random.choice(cameras).id)
        for n, (en, ko) in enumerate(random.sample(names_in("scenarios"), random.randint(3, 7)), 1)
    ]
    now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=random.randrange(365 * 24 * 60))
    first, prefix = (
        random.choice([random.randint(101, 990), *random.choices(range(1000, 9900), k=4)]),
        random.choice("AAE"),
    )
    alarms = Alarms().including(Alarm(f"{prefix}-{first + n}", cameras[0].id, ("person",), now) for n in range(9))
    snapshot = Snapshot(name="", now=now, areas=areas, cameras=cameras, scenarios=scenarios, alarms=alarms)
    return InventedSite(snapshot, groups, elsewhere)


def _picks(random: Random) -> tuple[list[Name], bool]:
    """And whether they come before the stem."""
    count, sort = random.randint(2, 4), random.random()
    if sort < 0.3:
        return random.sample(names_in("sides"), count), True
    return [(pick, pick) for pick in ("1234" if sort < 0.75 else "ABCD")[:count]], False
