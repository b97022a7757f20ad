"""The real motion daemon: its intervals, and the files that stand for its events."""

import os
import re
import time
from contextlib import ExitStack, closing

import pytest

from knowledge.base.database import Database
from tests import daemons
from tests.daemons import eventually
from tests.test_frigate import made
from tools.sites.connector import Connection
from tools.sites.motion import Motion
from tools.sites.store import MIGRATIONS

MOVIES = "picture_output off\nmovie_output on\nmovie_max_time 1\nmovie_filename %v-%Y%m%d%H%M%S"


@pytest.fixture
def connect(tmp_path):
    """The first call starts the daemon; each call opens the site anew."""
    with ExitStack() as daemon, ExitStack() as sites:
        urls = []

        def connected(more="", names=("Scrap Yard", "Boiler Room"), pictures=tmp_path / "pictures"):
            urls[:] = urls or [daemon.enter_context(daemons.motion(tmp_path, names, more))]
            sites.close()
            connection = Connection(kind="motion", url=urls[0], pictures=pictures)
            return sites.enter_context(closing(Motion(tmp_path, connection, str)))

        yield connected


def save(folder, name, ago):
    (path := folder / "pictures" / name).parent.mkdir(exist_ok=True)
    path.write_bytes(b"a picture")
    os.utime(path, (time.time() - ago,) * 2)
    return path


def alarms_of(site, count):
    eventually(lambda: len(site.snapshot().alarms) >= count and not site.snapshot().alarms.trouble)
    return site.snapshot().alarms


def test_a_shorter_interval_takes_effect_at_once(connect, tmp_path):
    def frames():
        return len(list((tmp_path / "pictures").iterdir()))

    site = connect("emulate_motion on\npicture_output on\npicture_filename %v-%Y%m%d%H%M%S-%q", ["Gatehouse"])
    camera = site.snapshot().cameras[0].id
    eventually(frames)
    assert made(site, camera, "detection_interval_s", 600)
    time.sleep(2)
    before = frames()
    assert made(site, camera, "detection_interval_s", 1)
    assert eventually(lambda: frames() >= before + 3, 15)


def test_with_its_default_of_no_pictures_the_movies_of_an_event_are_one_alarm(connect, tmp_path):
    site = connect(f"{MOVIES}\nemulate_motion on", ["Gatehouse"])
    eventually(lambda: len(list((tmp_path / "pictures").glob("*.mkv"))) >= 3 and site.snapshot())
    [alarm] = alarms_of(site, 1)
    assert site.picture(alarm) is None
    assert list(alarms_of(connect(), 1)) == [alarm]


@pytest.mark.parametrize(
    ("more", "folder", "remedy"),
    [
        ("picture_output off", "pictures", "Scrap Yard, Boiler Room cannot be seen.*picture_output first"),
        (f"{MOVIES}\nemulate_motion on", "pictures", "Put %t in"),
        ("", None, "--pictures"),
        ("", "empty", "holds no file of motion's"),
        ("", "unmounted", "no folder"),
    ],
)
def test_where_its_events_cannot_be_seen_it_says_why(connect, tmp_path, more, folder, remedy):
    (tmp_path / "empty").mkdir()
    site = connect(more, pictures=folder and tmp_path / folder)
    eventually(lambda: site.snapshot().alarms.trouble and "still being" not in str(site.snapshot().alarms.trouble))
    assert re.search(remedy, str(site.snapshot().alarms.trouble))
    assert len(site.snapshot().cameras) == 2


def test_alarms_have_no_cap_and_outlive_their_pictures(connect, tmp_path):
    site = connect("pause on")
    files = [save(tmp_path, f"old/1-{n:02}-2020010100000{k}.jpg", n * 3600 - k) for n in range(1, 1501) for k in (0, 1)]
    alarms = alarms_of(site, 1500)
    assert (len(alarms), site.snapshot().alarms is alarms) == (1500, True)
    assert abs(alarms.since.timestamp() - files[-2].stat().st_mtime) < 1
    newest = alarms.open[0]
    assert site.picture(newest) == b"a picture"
    for file in files[:1] + files[2:]:
        file.unlink()
    save(tmp_path, "2-01-20200101000000.jpg", 5)
    site = connect()
    assert len(alarms_of(site, 1501)) == 1501
    assert site.picture(newest) is None
    assert made(site, newest.id, "status", "acknowledged")


def test_numbers_marks_and_reasons_of_version_0_2_survive(connect, tmp_path):
    site, file = connect("pause on"), save(tmp_path, "2-01-20200101000000.jpg", 500)
    with closing(Database(tmp_path / f"site-{site.id}.db", MIGRATIONS[:1])) as old:
        old.rows("INSERT INTO alarms VALUES (1042, ?, 'false_alarm', 'a cat')", file.name)
    [alarm] = alarms_of(site, 1)
    assert (alarm.id, alarm.camera, alarm.status, alarm.reason) == ("A-1042", "cam-2", "false_alarm", "a cat")
