"""`shiftmate practice`: alarms to practise on. A window or a chat that is open gets them within seconds."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

from app.cli.console import printable
from app.connections import open_site
from app.home import Home
from knowledge.base.wording import Joined, Phrase, problem
from tools.describe import alarm_line, bullets
from tools.sites.alarms import Alarm, open_and_grave_first
from tools.sites.drills import practice_site_of, raise_alarm, raise_flood
from tools.sites.practice import PracticeSite
from tools.sites.site import Snapshot


def alarm(options: Namespace) -> int:
    def drill(site: PracticeSite) -> list[Alarm]:
        camera = options.camera and _camera_called(options.camera, site.snapshot(with_alarms=False))
        return [raise_alarm(site, camera, options.type)]

    return _run(options, drill)


def flood(options: Namespace) -> int:
    return _run(options, raise_flood)


def _run(options: Namespace, drill: Callable[[PracticeSite], list[Alarm]]) -> int:
    with closing(open_site(Home(), options.site)) as site:
        raised, now = drill(practice_site_of(site)), site.snapshot()
    rows = [alarm_line(each, now) for each in open_and_grave_first(raised)]
    print(printable(bullets(Phrase("terminal.practice_alarms", count=len(rows)), rows)))
    return 0


def _camera_called(name: str, site: Snapshot) -> str:
    for camera in site.cameras:
        if name.casefold() in (each.casefold() for each in (camera.id, camera.name, *camera.aliases)):
            return camera.id
    raise problem("no_camera_called", name=name, names=Joined(camera.name for camera in site.cameras))
