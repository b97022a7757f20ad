"""Frigate's versions, roles, logins and certificates, against the stand-in."""

import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from knowledge.base.wording import UserError
from tests.fake_systems import JPEG, FakeFrigate
from tools.sites import frigate_api
from tools.sites.connector import Connection
from tools.sites.frigate import Frigate

VERSIONS = ["0.16.4", "0.17.2", "0.18.0"]


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:

        def connected(version="0.18.0", role="admin", password=lambda: "pw"):
            fake = stack.enter_context(FakeFrigate(version, "pw", role).served())
            connection = Connection(kind="frigate", url=fake.url, user="shift")
            return fake, stack.enter_context(closing(Frigate(tmp_path, connection, password)))

        yield connected


@pytest.fixture
def clock(monkeypatch):
    """The time by which logins are spaced."""

    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(frigate_api, "time", clock := Clock())
    return clock


def made(site, target, field, value, **details):
    """Twice, as a write that is retried would be."""
    change = site.snapshot().change(target, field, value).model_copy(update=details)
    site.write(change)
    site.write(change)
    return site.snapshot().shows(change)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_pause_is_read_back_at_once_though_nginx_caches_and_config_drifts(connect, version):
    fake, site = connect(version)
    fake.write("/config/set", {"config_data": {"cameras": {}}})  # Somebody saves a mask in Frigate's own page.
    assert made(site, "boiler_room", "monitoring", False)
    assert fake.cameras["boiler_room"]["detect"]["enabled"] is False
    assert made(site, "boiler_room", "monitoring", True)


def test_settings_are_read_past_the_cache(connect):
    fake, site = connect()
    assert made(site, "scrap_yard", "sensitivity", 40)
    fake.cameras["scrap_yard"]["motion"]["threshold"] = 51
    cached = httpx.get(f"{fake.url}/api/config", headers={"Authorization": "Bearer t1"}, trust_env=False).json()
    assert cached["cameras"]["scrap_yard"]["motion"]["threshold"] == 61
    assert site.snapshot().value("scrap_yard", "sensitivity") == 50


@pytest.mark.parametrize(
    ("version", "role", "offered"),
    [
        ("0.16.4", "admin", {"monitoring"}),
        ("0.17.2", "admin", {"monitoring", "sensitivity", "targets"}),
        ("0.18.0", "admin", {"monitoring", "sensitivity", "targets"}),
        *((version, "viewer", set()) for version in VERSIONS),
        ("0.17.2", "yard", set()),
        ("0.18.0", "yard", set()),
    ],
)
def test_all_that_is_offered_works_and_nothing_else_is_sent(connect, version, role, offered):
    fake, site = connect(version, role)
    assert site.writable == offered | {"status", "owner"}
    assert all(made(site, "A-1001", "status", status) for status in ("false_alarm", "acknowledged", "open"))
    for field, value in {"monitoring": False, "sensitivity": 40, "targets": ["vehicle"]}.items():
        if field in offered:
            assert made(site, "scrap_yard", field, value)
        else:
            sent = len(fake.writes)
            with pytest.raises(UserError, match="does not allow"):
                made(site, "scrap_yard", field, value)
            assert len(fake.writes) == sent


def test_what_is_offered_needs_no_request_and_follows_an_upgrade_and_a_new_role(connect, clock):
    fake, site = connect("0.16.4", "viewer")
    site.snapshot(False)
    requests = len(fake.received)
    assert (site.writable, len(fake.received)) == ({"status", "owner"}, requests)
    fake.role = "admin"
    clock.sleep(frigate_api.RENEWED_AFTER_S)
    site.snapshot(False)
    assert site.writable == {"status", "owner", "monitoring"}
    fake.version = "0.17.2"
    site.snapshot(False)
    assert "targets" in site.writable


def test_an_older_version_is_told_to_upgrade(connect):
    with pytest.raises(UserError, match=r"Frigate 0\.15\. Shiftmate needs 0\.16 or newer"):
        connect("0.15.2")[1].snapshot()


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_limited_role_sees_just_its_cameras_and_their_alarms(connect, version):
    fake, site = connect(version)
    fake.add_review("fire", camera="boiler_room")
    assert len(site.snapshot().alarms) == 2
    fake.role, fake.token = "yard", "t2"
    snapshot = site.snapshot()
    assert [(camera.id, camera.online) for camera in snapshot.cameras] == [("scrap_yard", True)]
    assert [alarm.camera for alarm in snapshot.alarms] == ["scrap_yard"]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("was_detecting", [True, False])
def test_a_camera_that_is_switched_off_is_resumed_and_put_back_as_it_was(connect, version, was_detecting):
    fake, site = connect(version)
    camera = fake.cameras["boiler_room"]
    camera |= {"enabled": False, "detect": {"enabled": was_detecting}}
    assert made(site, "boiler_room", "monitoring", True)
    assert made(site, "boiler_room", "monitoring", False, for_minutes=1)
    assert camera["enabled"], "a pause must not stop the recording"
    assert made(site, "boiler_room", "monitoring", True, puts_back=True)
    assert made(site, "boiler_room", "monitoring", False, puts_back=True)
    assert (camera["enabled"], camera["detect"]["enabled"]) == (False, was_detecting)
    assert made(site, "boiler_room", "monitoring", True)
    assert made(site, "boiler_room", "monitoring", False)
    assert camera["enabled"], "nor must turning the detection off"


def test_a_camera_that_is_disabled_in_the_file_says_so(connect):
    fake, site = connect()
    fake.cameras["boiler_room"] |= {"enabled": False, "enabled_in_config": False}
    with pytest.raises(UserError, match="configuration file"):
        made(site, "boiler_room", "monitoring", True)


def test_an_old_frame_is_never_shown_as_live(connect):
    fake, site = connect()
    camera = site.snapshot().cameras[0]
    assert site.picture(camera) == JPEG
    fake.offline.add(camera.id)
    with pytest.raises(UserError, match="no live picture"):
        site.picture(camera)
    fake.version = "0.17.2"  # It sends no header.
    with pytest.raises(UserError, match="no live picture"):
        site.picture(site.snapshot().cameras[0])


def test_a_stale_password_stays_far_below_the_rate_limit_and_a_new_one_is_tried_at_once(connect, clock):
    stored = ["old"]
    fake, site = connect(password=lambda: stored[0])

    def look(_):
        with pytest.raises(UserError, match="login as shift was refused"):
            site.snapshot(False)

    with ThreadPoolExecutor(4) as threads:
        for _ in range(60):
            list(threads.map(look, range(4)))
            clock.sleep(60)
    assert len(fake.logins) == 5
    stored[0] = "pw"
    assert site.snapshot(False).cameras


def test_a_login_just_after_another_waits_its_turn(connect):
    fake, site = connect()
    fake.login_limits, fake.logins = [(1, 1)], [time.monotonic()]
    with ThreadPoolExecutor(4) as threads:
        assert all(snapshot.cameras for snapshot in threads.map(site.snapshot, [False] * 4))
    assert len(fake.logins) == 3


def test_a_rate_limit_that_others_have_tripped_is_named_and_waited_out(connect, clock):
    fake, site = connect()
    fake.login_limits = [(0, 60)]
    for _ in range(5):
        with pytest.raises(UserError, match="too many logins"):
            site.snapshot(False)
    assert len(fake.logins) == 2
    fake.login_limits = []
    clock.sleep(60)
    assert site.snapshot(False).cameras


def test_a_proxy_that_does_not_pass_the_websocket_is_named(connect):
    fake, site = connect()
    answer = fake.answer
    fake.answer = lambda request: (400, {}) if request.path == "/ws" else answer(request)
    with pytest.raises(UserError, match="must pass on /ws"):
        site.snapshot(False)


def test_a_switch_that_is_never_confirmed_is_no_answer(connect, monkeypatch):
    monkeypatch.setattr(frigate_api, "TIMEOUT_S", 1)
    fake, site = connect("0.17.2")
    change = site.snapshot(False).change("boiler_room", "monitoring", False)
    fake._hear = lambda _: []
    with pytest.raises(TimeoutError):
        site.write(change)


def certificate(path, days_left):
    """Self-signed and always of the same name, as Frigate's is. The file holds the key too."""
    key, end = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC) + timedelta(days=days_left)
    name = x509.Name.from_rfc4514_string("CN=*")
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
    builder = builder.not_valid_before(end - timedelta(days=365)).not_valid_after(end)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


@pytest.mark.parametrize(
    ("shown", "trusted", "message"),
    [
        ("new", "old", "container is made anew"),
        ("new", "expired", "container is made anew"),
        ("expired", "expired", "has expired"),
        ("new", None, "does not trust"),
    ],
)
def test_a_new_or_expired_certificate_is_named_and_not_trusted(tmp_path, shown, trusted, message):
    files = {name: certificate(tmp_path / name, days) for name, days in {"old": 9, "new": 364, "expired": -1}.items()}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files[shown])
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        connection = Connection(kind="frigate", url=url, certificate=files.get(trusted))
        with closing(Frigate(tmp_path, connection, str)) as site, pytest.raises(UserError, match=message):
            site.snapshot()


def test_the_sensitivity_to_a_type_is_the_threshold_of_each_of_its_labels_and_goes_back_exactly(connect):
    fake, site = connect()
    objects = {"track": ["person", "car", "truck"], "filters": {"truck": {"threshold": 0.6123, "min_score": 0.4}}}
    fake.cameras["scrap_yard"]["objects"] = objects
    assert site.snapshot().camera_of("scrap_yard").type_sensitivity == {"person": 60, "vehicle": 60}
    assert made(site, "scrap_yard", "sensitivity", 30, types=["vehicle"])
    camera = fake.cameras["scrap_yard"]
    assert camera["objects"]["filters"] == {"car": {"threshold": 0.85}, "truck": {"threshold": 0.85, "min_score": 0.4}}
    assert (camera["motion"]["threshold"], fake.writes[-1].body["update_topic"]) == (
        30,
        "config/cameras/scrap_yard/objects",
    )
    assert made(site, "scrap_yard", "sensitivity", 60, types=["vehicle"], puts_back=True)
    assert [camera["objects"]["filters"][label]["threshold"] for label in ("car", "truck")] == [0.7, 0.6123]
