"""Systems that cannot run here, played on loopback; and descriptions of APIs, written for these tests."""

import itertools
import json
import math
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socket import IPPROTO_TCP, TCP_NODELAY
from urllib.parse import parse_qsl, urlsplit

from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, CloseConnection, TextMessage

from tests.support import serving

JPEG = b"\xff\xd8 a picture"
DAY = 86400


@dataclass
class Received:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Fake:
    """`answer` gives a body, or a status and a body, and perhaps headers; or a function that answers on a websocket."""

    def __init__(self):
        self.received = []

    @property
    def writes(self):
        return [request for request in self.received if request.method not in ("GET", "OPTIONS")]

    @contextmanager
    def served(self):
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                url, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                body = json.loads(content) if content[:1] in (b"{", b"[") else content.decode()
                request = Received(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), body)
                fake.received.append(request)
                answer = "" if self.command == "OPTIONS" else fake.answer(request)
                if answer is None:
                    return  # The line goes dead.
                if callable(answer):
                    self.converse(answer)
                    return
                status, reply, *headers = answer if isinstance(answer, tuple) else (200, answer)
                self.send_response(status)
                for header in (headers or [{}])[0].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            def converse(self, hear):
                socket = WSConnection(ConnectionType.SERVER)
                socket.initiate_upgrade_connection(
                    [(k.encode(), v.encode()) for k, v in self.headers.items()], self.path
                )
                self.connection.setsockopt(IPPROTO_TCP, TCP_NODELAY, True)
                self.wfile.write(socket.send(AcceptConnection()))
                while data := self.rfile.read1():
                    socket.receive_data(data)
                    for event in socket.events():
                        if isinstance(event, CloseConnection):
                            self.wfile.write(socket.send(event.response()))
                            return
                        if isinstance(event, TextMessage):
                            self.wfile.write(b"".join(socket.send(TextMessage(text)) for text in hear(event.data)))

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = handle_any

            def log_message(self, *_):
                pass

        with serving(Handler) as self.url:
            yield self


class FakeFrigate(Fake):
    """As 0.16.4, 0.17.2 and 0.18 behave behind their nginx, down to answering success for what they ignore.

    `cameras` holds what is in force. `role` is admin, viewer, or one that sees just the scrap yard.
    """

    def __init__(self, version="0.18.0", password=None, role="admin"):
        super().__init__()
        self.version, self.password, self.role, self.token = version, password, role, "t1"
        self.is_deaf = self.is_away = False
        self.cameras = {
            name: {"detect": {"enabled": True}, "motion": {"threshold": 30}, "objects": {"track": ["person"]}}
            for name in ("scrap_yard", "boiler_room")
        }
        self.offline = set()
        self.login_limits, self.logins = [], []  # A limit is so many in so many seconds.
        self.reviews, self.events = [], {}
        self._cache, self._role_of_token, self._is_config_adrift = {}, None, False
        self._numbers = itertools.count()
        self.add_review()

    def add_review(self, *labels, camera="scrap_yard", at=None, audio=(), is_ongoing=False):
        at = at or time.time() - 5
        item = {"id": f"{at}-{next(self._numbers)}", "camera": camera, "start_time": at, "has_been_reviewed": False}
        item |= {"end_time": None if is_ongoing else at + 1, "severity": "detection"}
        item["data"] = {"objects": [], "audio": list(audio), "detections": [], "zones": []}
        for sound in audio:
            self._add_event(item, sound)
        for label in labels or (() if audio else ["person"]):
            self.add_label(item, label)
        self.reviews.append(item)
        return item

    def add_label(self, item, label):
        item["data"]["objects"].append(label)
        item["data"]["detections"].append(self._add_event(item, label.removesuffix("-verified")))
        item["severity"] = "alert" if label in ("person", "car") else item["severity"]

    def _add_event(self, item, label):
        name = f"e{next(self._numbers)}"
        self.events[name] = {"id": name, "label": label, "camera": item["camera"], "start_time": item["start_time"]}
        return name

    @property
    def _minor(self):
        return int(self.version.split(".")[1])

    @property
    def _role(self):
        return self._role_of_token or self.role

    @property
    def _allowed(self):
        return [name for name in self.cameras if self._role in ("admin", "viewer") or name == "scrap_yard"]

    def answer(self, request):
        path = request.path.removeprefix("/api")
        if self.is_away:
            return None
        if path == "/login":
            return self._log_in(request.body)
        if self.password and request.headers.get("Authorization") != f"Bearer {self.token}":
            return 401, b"<html>401 Authorization Required</html>"
        if path == "/ws":
            return self._hear
        if request.method != "GET":
            return self._take(path, request.body)
        if path.endswith(".jpg"):
            return self._picture(path.split("/"))
        key = (path, str(request.query))
        if path == "/stats" or "X-Cache-Bypass" in request.headers or self._cache.get(key, [0])[0] < time.time():
            self._cache[key] = (time.time() + 5, self._read(path, request.query))
        return self._cache[key][1]

    def _log_in(self, body):
        self.logins.append(time.monotonic())  # Those that succeed count too.
        if any(sum(at > time.monotonic() - span for at in self.logins) > most for most, span in self.login_limits):
            return 429, {"error": "Rate limit exceeded"}
        if body["password"] != self.password:
            return 401, {"message": "Login failed"}
        self._role_of_token = self.role
        return 200, b"", {"Set-Cookie": f"frigate_token={self.token}; Secure"}

    def _read(self, path, query):
        # Cameras that were deleted, or that the role may not see, hide their items from 0.17 on.
        allowed = set(self._allowed)
        items = (item for item in self.reviews if self._minor < 17 or item["camera"] in allowed)
        match path.split("/")[1:]:
            case ["config"]:
                model = {"labelmap": {0: "person", 2: "car"}}
                cameras = {name: self._configured(camera) for name, camera in self.cameras.items()}
                found = {"cameras": cameras, "detectors": {"cpu": {"model": model}}}
            case ["stats"]:
                names = self._allowed if self._minor >= 18 else self.cameras
                found = {"cameras": {name: {"camera_fps": 0 if name in self.offline else 5.0} for name in names}}
                found["service"] = {"version": f"{self.version}-1a2b3c", "last_updated": int(time.time())}
            case ["profile"]:
                found = {"role": self._role} | ({"allowed_cameras": self._allowed} if self._minor >= 17 else {})
            case ["review"]:
                found = self._listed(items, query)
            case ["review", "summary"]:
                found = self._summary(items)
            case ["review", name]:
                found = next((item | {"has_been_reviewed": None} for item in items if item["id"] == name), None)
            case ["event_ids"]:
                found = [self.events[name] for name in query["ids"].split(",") if name in self.events]
            case ["events"]:
                found = [e for e in self.events.values() if e["label"] in query["labels"].split(",")]
                found = [
                    e for e in found if float(query["after"]) < e["start_time"] < float(query.get("before", "inf"))
                ]
            case _:
                found = None
        return (404, {}) if found is None else json.dumps(found).encode()

    def _configured(self, camera):
        kept = {"retain": {"days": 10.0}}
        shown = {"enabled": True, "enabled_in_config": True, "record": {"alerts": kept, "detections": kept}} | camera
        # Each tracked label has a filter, and one that is no longer tracked keeps its own.
        labels = [*camera["objects"]["track"], *camera["objects"].get("filters", ())]
        defaults = {"filters": {label: {"threshold": 0.7, "min_score": 0.5} for label in labels}}
        shown["objects"] = _merged(defaults, camera["objects"])
        return shown | ({"enabled": True, "detect": {"enabled": True}} if self._is_config_adrift else {})

    def _listed(self, items, query):
        before, after = float(query.get("before", 0)) or time.time(), float(query.get("after", 0)) or time.time() - DAY
        if self._minor < 17:
            wanted = (False, True) if query.get("reviewed") == "1" else (False,)
        else:
            wanted = {"0": (False,), "1": (True,)}.get(query.get("reviewed"), (False, True))
        items = [i for i in items if i["start_time"] < before and (i["end_time"] or math.inf) > after]
        items = sorted((i for i in items if i["has_been_reviewed"] in wanted), key=lambda i: -i["start_time"])
        return items[: int(query.get("limit", len(items)))]

    def _summary(self, items):
        days = {"last24Hours": {}}
        for item in items:
            day = time.strftime("%Y-%m-%d", time.gmtime(item["start_time"]))
            if day not in days:
                days[day] = {"day": day} | {
                    f"{a}_{b}": 0 for a in ("total", "reviewed") for b in ("alert", "detection")
                }
            days[day][f"total_{item['severity']}"] += 1
            days[day][f"reviewed_{item['severity']}"] += item["has_been_reviewed"]
        return days

    def _picture(self, parts):
        if parts[1] == "events":
            is_kept = parts[2] in self.events and parts[3] == "thumbnail.jpg"  # Snapshots are off by default.
            return JPEG if is_kept else (404, {})
        if parts[1] not in self._allowed:
            return 403, {}
        return 200, JPEG, {"X-Frigate-Offline": "true"} if parts[1] in self.offline and self._minor >= 18 else {}

    def _take(self, path, body):
        if path.startswith("/camera/") and self._minor < 18:
            return 404, {}
        if not path.startswith("/review") and self._role != "admin":
            return 403, {"detail": "Access denied."}
        if path.startswith("/review/") and not any(item["id"] == path.split("/")[2] for item in self.reviews):
            return 404, {"success": False}
        if not self.is_deaf:
            self.write(path, body)
        return {"success": True}

    def _hear(self, text):
        """A message on the websocket, and what Frigate then tells everybody."""
        message = json.loads(text)
        yield json.dumps({"topic": "stats", "payload": "{}"})
        if message["topic"] == "onConnect":
            switches = {
                name: {"config": {"enabled": camera.get("enabled", True), "detect": camera["detect"]["enabled"]}}
                for name, camera in self.cameras.items()
            }
            yield json.dumps({"topic": "camera_activity", "payload": json.dumps(switches)})
            return
        self.received.append(Received("SEND", "/ws", {}, {}, message))
        camera, switch, _ = message["topic"].split("/")
        if self._role == "admin" or self._minor < 17:
            if not self.is_deaf:
                self.write(f"/camera/{camera}/set/{switch}", {"value": message["payload"]})
            yield json.dumps({"topic": f"{camera}/{switch}/state", "payload": message["payload"]})

    def write(self, path, body):
        match path.split("/")[1:]:
            case ["camera", name, "set", "detect"] if body["value"] in ("ON", "OFF"):
                self.cameras[name]["detect"]["enabled"] = body["value"] == "ON"
            case ["camera", name, "set", "enabled"] if self.cameras[name].get("enabled_in_config", True):
                self.cameras[name]["enabled"] = body["value"] == "ON"
            case ["config", "set"]:
                self._is_config_adrift = self._minor < 18
                is_heeded = self._minor >= 17 and body.get("update_topic")
                for name, sections in body["config_data"]["cameras"].items() if is_heeded else ():
                    for section, values in sections.items():
                        self.cameras[name][section] = _merged(self.cameras[name][section], values)
            case ["reviews", "viewed"]:
                for item in (item for item in self.reviews if item["id"] in body["ids"]):
                    item["has_been_reviewed"] = body.get("reviewed", True) or self._minor < 17
            case ["review", name, "viewed"]:
                next(item for item in self.reviews if item["id"] == name)["has_been_reviewed"] = False


def _merged(old, new):
    """As Frigate merges a write into its file: key by key, but a list as a whole."""
    return old | {key: _merged(old.get(key, {}), own) if isinstance(own, dict) else own for key, own in new.items()}


class Stores(Fake):
    """Orders for spare parts, by REST in pages of two, and by JSON-RPC."""

    def __init__(self):
        super().__init__()
        rows = [(7, "gasket set", "03", "shipped"), (3, "bearing 6204", "09", "open"), (9, "drive belt", "05", "open")]
        self.orders = {
            n: {"id": n, "part": part, "created_at": f"2026-11-{day}T08:00:00Z", "status": status}
            for n, part, day, status in rows
        }

    def answer(self, request):
        if request.path == "/rpc":
            action, number = request.body["method"].partition(".")[2], request.body.get("params", {}).get("order_id")
            result = self.do(action, number)
            return {"jsonrpc": "2.0", "id": 1} | (result if "error" in result else {"result": result})
        if request.path == "/orders":
            page, orders = int(request.query.get("page", 1)), list(self.orders.values())
            return {"data": orders[2 * page - 2 : 2 * page], "meta": {"page": page, "total": len(orders)}}
        _, _, number, *action = request.path.split("/")
        return self.do({"cancellable": "can_cancel"}.get(action[0], action[0]) if action else "get", int(number))

    def do(self, action, number):
        if action == "list":
            return {"items": list(self.orders.values())}
        order = self.orders[number]
        if action == "can_cancel":
            return {"cancellable": order["status"] == "open", "reason": f"it is {order['status']}"}
        if action == "cancel":
            order["status"] = "cancelled"
        return order if action == "get" else {"ok": True}


def shape(required=(), **fields):
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": list(required)}


def listed(item):
    return {"type": "array", "items": item}


def operation(name, summary, gives=None, takes=None, parameters=()):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

    details = {"operationId": name, "summary": summary, "parameters": list(parameters)}
    details["responses"] = {"200": content(gives) if gives else {}}
    return details | ({"requestBody": content(takes) | {"required": True}} if takes else {})


def spec_file(path, paths, **more):
    path.write_text(json.dumps({"openapi": "3.0.3", "paths": paths, **more}))
    return path


MOMENT = {"type": "string", "format": "date-time"}
ORDER = shape(id="integer", part="string", created_at=MOMENT, status="string")
PAGE = {"name": "page", "in": "query", "schema": {"type": "integer"}}
REST_ORDERS = {
    "/orders": {"get": operation("listOrders", "List orders", shape(data=listed(ORDER)), parameters=[PAGE])},
    "/orders/{id}": {"get": operation("getOrder", "Get an order", ORDER)},
    "/orders/{id}/cancellable": {
        "get": operation("canCancel", "Whether an order can be cancelled", shape(cancellable="boolean"))
    },
    "/orders/{id}/cancel": {"post": operation("cancelOrder", "Cancel an order")},
}
RPC_METHODS = [
    shape(
        ["method"],
        jsonrpc="string",
        method={"const": f"order.{name}"},
        **({} if name == "list" else {"params": shape(["order_id"], order_id="integer")}),
    )
    for name in ("list", "get", "can_cancel", "cancel")
]
RPC_ORDERS = {"/rpc": {"post": operation("rpc", "", takes={"oneOf": RPC_METHODS})}}

MATCHER = shape(["name", "value", "isRegex"], name="string", value="string", isRegex="boolean")
SILENCE = {
    "matchers": listed(MATCHER),
    "startsAt": MOMENT,
    "endsAt": MOMENT,
    "createdBy": "string",
    "comment": "string",
}
ALERT = shape(labels={"type": "object", "additionalProperties": {"type": "string"}}, fingerprint="string")
ALERTMANAGER = {
    "/alerts": {"get": operation("getAlerts", "List the alerts", listed(ALERT))},
    "/silences": {
        "get": operation("getSilences", "List the silences", listed(shape(id="string", **SILENCE))),
        "post": operation("postSilences", "Make a silence", shape(silenceID="string"), shape(SILENCE, **SILENCE)),
    },
    "/silence/{silenceID}": {
        "get": operation("getSilence", "Show one silence", shape(id="string", **SILENCE)),
        "delete": operation("deleteSilence", "Delete a silence"),
    },
}
