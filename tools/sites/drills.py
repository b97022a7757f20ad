"""Alarms to practise on. Only a practice site can have them."""

import random
from datetime import timedelta

from knowledge.base.wording import Joined, problem
from tools.describe import type_name
from tools.sites.alarms import LIFE_SAFETY, Alarm
from tools.sites.practice import PracticeSite
from tools.sites.site import Camera, Site, Snapshot

FLOOD_SIZE, FLOOD_LENGTH = 24, timedelta(minutes=4)
CHATTERING = 8  # of the flood's alarms


def practice_site_of(site: Site) -> PracticeSite:
    if not isinstance(site, PracticeSite):
        raise problem("not_practice")
    return site


def raise_alarm(site: PracticeSite, camera: str | None = None, kind: str | None = None) -> Alarm:
    """What is left out is picked at random. As on a real site, a camera raises only what it is watching for."""
    now = site.snapshot(with_alarms=False)
    named = next((each for each in now.cameras if each.id == camera), None)
    if camera and not named:
        raise problem("target_gone", target=camera)
    if named and not (named.online and named.monitoring and named.targets):
        raise problem("camera_not_watching", camera=named.label)
    if named and kind and kind not in named.targets:
        raise problem("watches_only_for", camera=named.label, types=Joined(map(type_name, named.targets)))
    fitting = [(c, k) for c, k in sources(now) if camera in (None, c.id) and kind in (None, k)]
    if not fitting:
        raise problem("nothing_watching_for", type=type_name(kind)) if kind else problem("nothing_watching")
    chosen, kind = random.choice([(c, k) for c, k in fitting if not c.muted_minutes] or fitting)
    return site.add_alarms([(chosen.id, kind, now.now)])[0]


def raise_flood(site: PracticeSite) -> list[Alarm]:
    """The last minutes' worth of routine alarms, of which one chatters, with a fire among the latest."""
    now = site.snapshot(with_alarms=False)
    routine = [(camera.id, kind) for camera, kind in sources(now) if kind not in LIFE_SAFETY]
    fires = [(camera.id, kind) for camera, kind in sources(now) if kind == "fire"]
    if not fires:
        raise problem("nothing_watching_for", type=type_name("fire"))
    if not routine:
        raise problem("nothing_watching")
    flood = [random.choice(routine)] * CHATTERING + random.choices(routine, k=FLOOD_SIZE - CHATTERING - 1)
    random.shuffle(flood)
    flood.insert(2, fires[0])
    return site.add_alarms((*source, now.now - FLOOD_LENGTH * age / FLOOD_SIZE) for age, source in enumerate(flood))


def sources(site: Snapshot) -> list[tuple[Camera, str]]:
    """Each camera that is watching, with each type that it watches for."""
    return [(c, kind) for c in site.cameras if c.online and c.monitoring for kind in c.targets]
