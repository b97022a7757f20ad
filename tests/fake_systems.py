"""Systems that cannot run here, played on loopback; and descriptions of APIs, written for these tests."""

import json
import re
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.support import serving

JPEG = b"\xff\xd8 a picture"


@dataclass
class Received:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Fake:
    """`answer` gives a body, or a status and a body, and perhaps headers."""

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
                fake.received.append(
                    Received(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), body)
                )
                answer = "" if self.command == "OPTIONS" else fake.answer(fake.received[-1])
                if answer is None:
                    return  # The line goes dead.
                status, reply, *headers = answer if isinstance(answer, tuple) else (200, answer)
                self.send_response(status)
                for header in (headers or [{}])[0].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = handle_any

            def log_message(self, *_):
                pass

        with serving(Handler) as self.url:
            yield self


class FakeFrigate(Fake):
    """As its source has it, down to answering success for what it ignores."""

    def __init__(self, version="0.18.0", password=None):
        super().__init__()
        self.version, self.password, self.token, self.is_deaf, self.is_away = version, password, "t1", False, False
        self.cameras = {
            name: {"detect": {"enabled": True}, "motion": {"threshold": 30}, "objects": {"track": ["person"]}}
            for name in ("scrap_yard", "boiler_room")
        }
        self.reviews = []
        self.add_review()

    def add_review(self, label="person"):
        data = {"objects": [label], "audio": [], "detections": ["e1"], "zones": []}
        item = {"id": f"{time.time()}-x", "camera": "scrap_yard", "start_time": time.time() - 5, "data": data}
        self.reviews.append(item | {"has_been_reviewed": False})

    def answer(self, request):
        path, body = request.path.removeprefix("/api"), request.body
        if self.is_away:
            return None
        if path == "/login":
            return (
                (200, b"", {"Set-Cookie": f"frigate_token={self.token}; Secure"})
                if body["password"] == self.password
                else (401, {})
            )
        if path == "/version":
            return self.version.encode()
        if self.password and request.headers.get("Authorization") != f"Bearer {self.token}":
            return 401, {}
        if request.method != "GET":
            if not self.is_deaf:
                self.write(path, body)
            return {"success": True}
        if path == "/config":
            return {"cameras": self.cameras, "detectors": {"cpu": {"model": {"labelmap": {0: "person", 2: "car"}}}}}
        if path == "/stats":
            return {"cameras": {name: {"camera_fps": 5.0} for name in self.cameras}}
        if path == "/review":
            return [item for item in self.reviews if item["has_been_reviewed"] == int(request.query["reviewed"])]
        return JPEG if path.endswith(".jpg") else next(item for item in self.reviews if path.endswith(item["id"]))

    def write(self, path, body):
        if (switch := re.fullmatch(r"/camera/(\w+)/set/detect", path)) and body["value"] in ("ON", "OFF"):
            self.cameras[switch[1]]["detect"]["enabled"] = body["value"] == "ON"
        if path == "/config/set" and body.get("update_topic"):
            for name, sections in body["config_data"]["cameras"].items():
                for section, values in sections.items():
                    self.cameras[name][section] |= values
        for item in self.reviews if path == "/reviews/viewed" else ():
            item["has_been_reviewed"] = body["reviewed"] if item["id"] in body["ids"] else item["has_been_reviewed"]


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
