"""One contract for the practice site, a stand-in for Frigate and the real motion daemon; then each one's own ways."""

import time
from contextlib import ExitStack, closing

import httpx
import pytest

from app.connections import Connections, open_site
from app.home import Home
from knowledge.base.wording import UserError
from tests import daemons
from tests.daemons import eventually
from tests.fake_systems import JPEG, FakeFrigate
from tools.sites.connector import Connection
from tools.sites.site import SETTINGS

NEW_VALUES = {
    "detection_interval_s": 7,
    "sensitivity": 35,
    "monitoring": False,
    "targets": ["vehicle"],
    "muted_minutes": 9,
}


@pytest.fixture
def frigate(home):
    with FakeFrigate(password="s3cret!").served() as fake:
        Connections(home).use_site(Connection(kind="frigate", url=fake.url, user="shift"), "s3cret!")
        yield fake


@pytest.fixture
def motion(home, tmp_path):
    with daemons.motion(tmp_path) as url:
        Connections(home).use_site(Connection(kind="motion", url=url, pictures=tmp_path / "pictures"))
        yield url


@pytest.fixture(params=["practice", "frigate", "motion"])
def any_site(request, home):
    if request.param != "practice":
        request.getfixturevalue(request.param)
    with closing(open_site(home)) as site:
        yield site


def test_what_a_site_says_it_can_write_reads_back_and_touches_nothing_else(any_site):
    first = any_site.snapshot()
    camera, alarm = (
        first.cameras[0].id,
        eventually(lambda: [a for a in any_site.snapshot().alarms if a.status == "open"])[0],
    )
    wanted = [(camera, field, NEW_VALUES[field]) for field in SETTINGS if field in any_site.writable]
    for target, field, value in [*wanted, (alarm.id, "status", "false_alarm"), (alarm.id, "status", "acknowledged")]:
        before = any_site.snapshot().value(target, field)
        for after in (value, before):
            change = any_site.snapshot().change(target, field, after)
            any_site.write(change)
            assert any_site.snapshot().shows(change)
    assert len(wanted) >= 3
    assert [c.model_dump(exclude={"online"}) for c in any_site.snapshot().cameras] == [
        c.model_dump(exclude={"online"}) for c in first.cameras
    ]


def test_check_every_30_seconds_changes_a_real_detector(motion, start):
    chat = start()
    assert chat.do("set the scrap yard to check every 30 seconds").outcomes[0].status == "applied"
    assert "= 30" in httpx.get(f"{motion}/1/config/get?query=minimum_frame_time", trust_env=False).text
    assert "every frame" in chat.say("what's the interval on the boiler room?").text
    assert chat.say("mute the boiler room for 5 minutes").proposal  # Shiftmate keeps that itself.
    assert eventually(lambda: chat.say("show me a picture from the boiler room").picture).startswith("/9j/")


@pytest.mark.parametrize("method", [1, 2])
def test_motion_with_one_camera_and_a_password(tmp_path, method):
    login = f"webcontrol_auth_method {method}\nwebcontrol_authentication shift:pw"
    home = Home(tmp_path / "home")
    with daemons.motion(tmp_path, ["Gatehouse"], login, is_open=False) as url:
        connection = Connection(kind="motion", url=url, user="shift")
        with pytest.raises(UserError, match="login or key"):
            Connections(home).use_site(connection, "wrong")
        Connections(home).use_site(connection, "pw")
        with closing(open_site(home)) as site:
            [camera] = site.snapshot().cameras
            site.write(change := site.snapshot().change(camera.id, "sensitivity", 80))
            assert (camera.name, site.snapshot().shows(change)) == ("Gatehouse", True)


def test_frigate_thresholds_run_the_other_way_and_no_picture_goes_to_the_cloud(frigate, start, home):
    chat = start()
    chat.do("raise the scrap yard sensitivity by 10")
    assert frigate.cameras["scrap_yard"]["motion"]["threshold"] == 20
    frigate.token = "t2"  # The login has run out.
    assert chat.do("A-1001 is a false alarm because of a shadow").outcomes[0].status == "applied"
    assert "shadow" in start().say("list the false alarms").text
    assert not any("false_positive" in request.path for request in frigate.received)
    assert not any(b"s3cret" in path.read_bytes() for path in home.folder.glob("*.*"))


def test_frigate_says_what_it_cannot_do_and_is_not_taken_at_its_word(frigate, chat):
    assert chat.say("scrap yard interval 20 seconds").text == "This system cannot change the interval."
    assert "cannot detect: smoke" in chat.say("add smoke detection to the scrap yard").text
    assert chat.assistant.site.picture(chat.assistant.site.snapshot().alarms.open[0]) == JPEG
    frigate.is_deaf = True
    assert chat.do("turn off monitoring on the boiler room").outcomes[0].status == "ignored"


def test_only_a_connection_that_answers_is_kept(tmp_path, secrets):
    home = Home(tmp_path)
    with ExitStack() as stack:
        url = stack.enter_context(FakeFrigate("0.17.2", "right").served()).url
        for connection, cause in (
            (Connection(kind="frigate", url=url, user="shift"), "login as shift was refused"),
            (Connection(kind="motion", url=url), "login or key"),
            (Connection(kind="frigate", url="http://a:b@127.0.0.1"), "no user name"),
            (Connection(kind="frigate", url=f"http://127.0.0.1:{daemons.free_port()}"), "cannot be reached"),
        ):
            with pytest.raises(UserError, match=cause):
                Connections(home).use_site(connection, "wrong")
        assert (home.settings.site, secrets) == (None, {})
        summary = Connections(home).use_site(Connection(kind="frigate", url=url, user="shift"), "right")
        assert str(UserError(summary)).endswith("It can change: sensitivity, monitoring, targets.")
    Connections(home).use_site(None)
    assert (home.settings.site, secrets) == (None, {})


def test_while_the_site_is_away_nothing_stale_is_shown_and_the_documents_still_answer(frigate, chat):
    proposal = chat.say("scrap yard sensitivity 40")
    frigate.is_away = True
    assert chat.confirm(proposal).text.startswith("Nothing was sent to the site.")
    assert "did not answer" in chat.say("what's the sensitivity on the scrap yard?").text
    assert chat.say("what does the interval do?").citations
    frigate.is_away = False
    assert "71" in chat.say("what's the sensitivity on the scrap yard?").text


def test_a_site_that_goes_away_in_the_middle_is_reconciled_when_it_is_back(frigate, chat):
    write, told = frigate.write, []
    frigate.write = lambda *request: (write(*request), setattr(frigate, "is_away", True))
    chat.assistant.watch_reverts(told.append)
    assert chat.do("scrap yard sensitivity 40").outcomes[0].status == "unverified"
    time.sleep(1.2)
    assert not told
    frigate.is_away = False
    assert eventually(lambda: told)[0].outcomes[0].status == "applied"
    assert len([request for request in frigate.writes if "config" in request.path]) == 1


def test_a_site_is_not_left_with_a_temporary_change_running(frigate, chat, home):
    chat.do("turn off monitoring on the boiler room for 20 minutes")
    with pytest.raises(UserError, match="still running"):
        Connections(home).use_site(None)
