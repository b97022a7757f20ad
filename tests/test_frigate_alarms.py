"""The stored copy of alarms, filled from the stand-in for Frigate."""

import sqlite3
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from knowledge.base.database import Database
from knowledge.base.wording import problem
from tests.daemons import eventually
from tests.fake_systems import DAY, JPEG, FakeFrigate
from tests.test_frigate import VERSIONS, made
from tools.sites import frigate_reviews
from tools.sites.connector import Connection
from tools.sites.frigate import Frigate
from tools.sites.store import MIGRATIONS, SiteStore


@pytest.fixture
def fake():
    with FakeFrigate().served() as served:
        served.reviews.clear()
        yield served


@pytest.fixture
def file(fake, tmp_path):
    return tmp_path / f"site-{Connection(kind='frigate', url=fake.url).id}.db"


@pytest.fixture
def reopen(fake, tmp_path):
    with ExitStack() as stack:

        def reopened():
            stack.close()
            return stack.enter_context(closing(Frigate(tmp_path, Connection(kind="frigate", url=fake.url), str)))

        yield reopened


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(frigate_reviews, "COMPARED_EVERY_S", 0)


def ago(seconds):
    return time.time() - seconds


def complete(site):
    eventually(lambda: not site.snapshot().alarms.trouble)
    return site.snapshot().alarms


def pages(fake):
    return [request for request in fake.received if request.path == "/api/review"]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_fire_under_2500_newer_detections_and_an_old_smoke_are_found(fake, reopen, version):
    fake.version = version
    fake.add_review("fire", at=ago(4000))
    fake.add_review("smoke", at=ago(8 * DAY))
    for number in range(2500):
        fake.add_review(at=ago(100 + number))["has_been_reviewed"] = number % 2 == 0
    alarms = complete(reopen())
    assert [alarm.types for alarm in alarms.open if alarm.is_grave] == [("fire",), ("smoke",)]
    assert (len(alarms), len(alarms.open)) == (2502, 1252)


def test_a_burst_between_two_snapshots_hides_nothing(fake, reopen):
    complete(site := reopen())
    fake.add_review("fire", at=ago(30))
    for number in range(2500):
        fake.add_review(at=ago(number / 100))
    assert len(complete(site)) == 2501


def test_nothing_is_lost_at_equal_times_or_the_edges_of_pages_and_days(fake, reopen):
    midnight = ago(DAY) // DAY * DAY
    for at, count in {midnight + 9.25: 99, midnight + 7.1: 2300, midnight: 1000, midnight - 1e-6: 101}.items():
        for _ in range(count):
            fake.add_review(at=at)
    assert len(complete(reopen())) == 3500


def test_all_labels_are_types_and_the_picture_is_of_the_gravest(fake, reopen):
    fake.add_review("person-verified", "truck", "fire", "dog", at=ago(500))
    fake.add_review("person", audio=["smoke_detector"], at=ago(300))
    fake.add_review("NO-Hardhat", "fire hydrant", audio=["fire_alarm"], at=ago(100))
    alarms = list(complete(site := reopen()))
    assert [alarm.types for alarm in alarms] == [
        ("fire", "fire hydrant", "no_helmet"),
        ("smoke", "person"),
        ("fire", "dog", "person", "vehicle"),
    ]
    for alarm, label in zip(alarms, ["fire_alarm", "smoke_detector", "fire"], strict=True):
        assert site.picture(alarm) == JPEG
        assert fake.events[fake.received[-1].path.split("/")[3]]["label"] == label


@pytest.mark.parametrize("has_ended", [False, True])
@pytest.mark.parametrize("was_closed", [False, True])
def test_an_item_that_began_long_ago_gains_a_label(fake, reopen, has_ended, was_closed):
    item = fake.add_review(at=ago(3 * DAY), is_ongoing=True)
    complete(site := reopen())
    site = reopen() if was_closed else site
    fake.add_label(item, "fire")
    item["end_time"] = ago(600) if has_ended else None
    assert site.snapshot().value("A-1001", "types") == ("fire", "person")


def test_a_closed_alarm_that_becomes_graver_is_open_again(fake, reopen):
    item, site = fake.add_review(is_ongoing=True), reopen()
    assert made(site, "A-1001", "status", "false_alarm", reason="a coat")
    fake.add_label(item, "dog")
    assert site.snapshot().value("A-1001", "status") == "false_alarm"
    fake.add_label(item, "fire")
    assert site.snapshot().value("A-1001", "status") == "open"
    assert (site := reopen()).snapshot().value("A-1001", "status") == "open"
    assert made(site, "A-1001", "status", "acknowledged")


def test_what_is_reviewed_or_reopened_in_frigate_shows_however_old(fake, reopen, often, monkeypatch):
    first, second = (fake.add_review(at=ago(90 * DAY) // DAY * DAY + number) for number in (1, 2))
    complete(site := reopen())

    def comes_to_be_open(*names):
        return eventually(lambda: {alarm.id for alarm in site.snapshot().alarms.open} == set(names), 10)

    first["has_been_reviewed"] = True
    assert comes_to_be_open("A-1002")
    first["has_been_reviewed"], second["has_been_reviewed"] = False, True  # The day's counts stay the same.
    monkeypatch.setattr(frigate_reviews, "SWEPT_EVERY_S", 0)
    assert comes_to_be_open("A-1001")


def test_catching_up_reads_only_the_days_that_changed(fake, reopen):
    for number in range(4000):
        fake.add_review(at=ago(DAY + number * 600))
    before = complete(reopen())
    site = reopen()
    fake.add_review("fire", at=ago(5 * DAY))
    fake.received.clear()
    after = site.snapshot().alarms
    assert (len(after), after.trouble, after.since) == (4001, None, before.since)
    assert len(pages(fake)) <= 3
    assert all(after.by_id[alarm.id] == alarm for alarm in before)


@pytest.mark.parametrize("deleted", ["item", "camera"])
def test_an_open_alarm_outlives_what_frigate_deletes_and_can_be_closed(fake, reopen, deleted):
    fake.add_review("fire", at=ago(9 * DAY))
    complete(reopen())
    fake.reviews.clear() if deleted == "item" else fake.cameras.pop("scrap_yard")
    [alarm] = complete(site := reopen()).open
    assert site.picture(alarm) is None
    assert all(made(site, alarm.id, "status", status, reason="steam") for status in ("acknowledged", "open"))
    assert made(site, alarm.id, "status", "false_alarm", reason="steam")
    assert [(alarm.status, alarm.reason) for alarm in complete(reopen())] == [("false_alarm", "steam")]


def test_the_status_that_is_read_back_is_frigates(fake, reopen):
    item, site = fake.add_review(at=ago(3 * DAY)), reopen()
    fake.is_deaf = True
    assert not made(site, "A-1001", "status", "false_alarm")
    item["has_been_reviewed"] = True  # It lands late.
    assert site.snapshot().value("A-1001", "status") == "false_alarm"
    assert not made(site, "A-1001", "status", "open")
    assert site.snapshot().value("A-1001", "status") == "false_alarm"


def test_numbers_marks_and_reasons_of_version_0_2_survive(fake, reopen, file):
    marked, unmarked, _ = (fake.add_review(at=ago(seconds)) for seconds in (900, 800, 700))
    marked["has_been_reviewed"] = True
    rows = [(1007, marked["id"], "false_alarm", "steam"), (1008, unmarked["id"], "open", ""), (1009, "x", "open", "")]
    with closing(Database(file, MIGRATIONS[:1])) as old, old.transaction() as connection:
        connection.executemany("INSERT INTO alarms VALUES (?, ?, ?, ?)", rows)
        connection.execute("INSERT INTO thresholds VALUES ('scrap_yard', 5, 210)")
    site = reopen()
    assert [(alarm.id, alarm.status, alarm.reason) for alarm in complete(site)] == [
        ("A-1010", "open", ""),
        ("A-1008", "open", ""),
        ("A-1007", "false_alarm", "steam"),
    ]
    assert made(site, "scrap_yard", "sensitivity", 5)
    assert fake.cameras["scrap_yard"]["motion"]["threshold"] == 210


def test_a_slow_first_fill_says_so_and_holds_nothing_up(fake, reopen):
    fake.add_review("smoke", at=ago(5 * DAY))
    for number in range(100):
        fake.add_review(at=ago(3 * DAY + number))
    fake.add_review("fire")
    answer, may_go_on = fake.answer, threading.Event()

    def slowly(request):
        if float(request.query.get("before", "inf")) < ago(DAY):
            may_go_on.wait(7)
        return answer(request)

    fake.answer, site, start = slowly, reopen(), time.monotonic()
    early = [site.snapshot().alarms for _ in range(3)][-1]
    assert time.monotonic() - start < 4
    assert "still being read" in str(early.trouble)
    assert [alarm.types for alarm in early if alarm.is_grave] == [("fire",)]
    assert early.since > datetime.now(UTC) - timedelta(days=2)
    may_go_on.set()
    assert len(alarms := complete(site)) == 102
    assert abs(alarms.since.timestamp() - ago(10 * DAY)) < 60


def test_being_closed_for_longer_than_frigate_keeps_items_moves_since(fake, reopen, file):
    def since_after(days_closed):
        site = reopen()
        with closing(SiteStore(file.parent, site.id)) as store:
            store.note("coverage", [ago(100 * DAY), ago(days_closed * DAY)])
        return round((time.time() - complete(site).since.timestamp()) / DAY)

    assert (since_after(9), since_after(11)) == (100, 10)


def test_with_nothing_new_the_same_alarms_are_handed_out_for_one_small_request(fake, reopen, monkeypatch):
    monkeypatch.setattr(frigate_reviews, "COMPARED_EVERY_S", 600)
    for number in range(3000):
        fake.add_review(at=ago(200 + number))
    alarms = complete(site := reopen())
    fake.received.clear()
    assert site.snapshot().alarms is alarms
    [page] = pages(fake)
    assert fake.answer(page) == b"[]"


def test_closing_many_takes_one_request_each_and_a_few_pages_to_read_back(fake, reopen):
    for number in range(300):
        fake.add_review(at=ago(200 + number))
    complete(site := reopen())
    snapshot = site.snapshot()
    fake.received.clear()
    for alarm in snapshot.alarms:
        site.write(snapshot.change(alarm.id, "status", "acknowledged"))
    assert len(fake.received) == 300
    assert not site.snapshot().alarms.open
    assert len(pages(fake)) < 8


@pytest.mark.parametrize("failure", [(500, b"no"), b"[1]"])
def test_alarms_that_cannot_be_read_leave_the_cameras_and_the_known_alarms(fake, reopen, failure):
    fake.add_review("fire")
    complete(site := reopen())
    answer = fake.answer
    fake.answer = lambda request: failure if "/review" in request.path else answer(request)
    snapshot = site.snapshot()
    assert (len(snapshot.cameras), len(snapshot.alarms)) == (2, 1)
    assert "could not be read" in str(snapshot.alarms.trouble)
    fake.answer = answer
    assert len(complete(site)) == 1


def test_a_snapshot_without_alarms_touches_neither_them_nor_the_disk(fake, reopen, tmp_path):
    fake.add_review()
    assert not reopen().snapshot(with_alarms=False).alarms
    reopen()
    assert not [request for request in fake.received if "review" in request.path]
    assert not list(tmp_path.iterdir())


def test_on_a_full_disk_all_goes_on_and_is_saved_later(fake, reopen, often, file, monkeypatch):
    @contextmanager
    def full(_):
        raise problem("disk_full")
        yield

    complete(site := reopen())
    with monkeypatch.context() as patch:
        patch.setattr(Database, "transaction", full)
        fake.add_review("fire")
        assert made(site, "A-1001", "status", "false_alarm", reason="steam")
        assert made(site, "scrap_yard", "sensitivity", 5)
    with closing(sqlite3.connect(file)) as connection:
        saved = eventually(lambda: site.snapshot() and connection.execute("SELECT reason FROM alarms").fetchall())
    assert saved == [("steam",)]


def test_while_the_file_cannot_be_opened_no_stored_number_is_given_to_another_alarm(fake, reopen, often, monkeypatch):
    def full(*_, **__):
        raise problem("disk_full")

    fake.add_review(at=ago(DAY))
    complete(reopen())
    fake.reviews.clear()
    fake.add_review("fire")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "__init__", full)
        alarms = (site := reopen()).snapshot().alarms
        assert ([alarm.id for alarm in alarms], "disk is full" in str(alarms.trouble)) == (["T-1001"], True)
        assert made(site, "T-1001", "status", "false_alarm")
    assert [(alarm.id, alarm.status) for alarm in complete(site)] == [("A-1002", "false_alarm"), ("A-1001", "open")]
