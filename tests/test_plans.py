"""Plans across imported tools, with our model taken to see that a line is for another system."""

import json
import sys

import httpx
import pytest

from app.connections import Connections
from tests import daemons, permit_desk
from tests.fake_systems import ALERTMANAGER, REST_ORDERS, RPC_ORDERS, Stores, spec_file
from tests.support import import_api
from tools.declaration import Call
from tools.imported.source import Source

CANCEL = "find my last order and cancel it if it can still be cancelled"
READ, CHANGE = "use_tool read", "use_tool change"
LATEST, THAT = f"{CHANGE} latest", f"{CHANGE} it"


@pytest.fixture
def stores():
    with Stores().served() as fake:
        yield fake


@pytest.fixture(params=[REST_ORDERS, RPC_ORDERS], ids=["rest", "rpc"])
def either(request, stores, home, tmp_path):
    import_api(home, "stores", spec_file(tmp_path / "api.json", request.param), stores.url)
    return stores


@pytest.fixture
def rest(stores, home, tmp_path):
    import_api(home, "stores", spec_file(tmp_path / "api.json", REST_ORDERS), stores.url)
    return stores


def statuses(stores):
    return [order["status"] for order in stores.orders.values()]


@pytest.mark.parametrize("line", [CANCEL, "마지막 주문 취소할 수 있으면 취소해줘"])
def test_the_last_order_is_found_checked_and_cancelled(either, chat, line):
    reply = chat.mean(line, LATEST)
    assert "bearing 6204" in reply.changes[0].before
    assert reply.changes[0].after.startswith(f"POST {either.url}/")
    assert (len(reply.warnings), reply.calls[0].kind) == (1, "action")
    assert statuses(either) == ["shipped", "open", "open"]
    done = chat.confirm(reply)
    assert (done.outcomes[0].status, done.outcomes[0].detail) == ("applied", "open → cancelled")
    assert statuses(either) == ["shipped", "cancelled", "open"]
    assert "cannot be undone from here" in chat.mean("undo", "undo").text


def test_an_order_that_cannot_be_cancelled_is_left_with_the_reason(either, chat):
    proposal = chat.mean(CANCEL, LATEST)
    either.orders[3]["status"] = "packed"
    for reply in (chat.confirm(proposal), chat.mean(CANCEL, LATEST)):
        assert "not possible (it is packed)" in reply.text
        assert not reply.proposal
    assert statuses(either) == ["shipped", "packed", "open"]


def test_it_asks_where_several_fit_or_none_does(rest, chat):
    asked = chat.mean("cancel the order", CHANGE)
    assert len(asked.choices) == 3
    assert chat.mean(asked.choices[1], "choose").changes[0].after.endswith("/orders/9/cancel")
    assert "impeller" in chat.mean("cancel the impeller order", CHANGE).message
    assert chat.mean("the bearing", "choose").changes[0].after.endswith("/orders/3/cancel")
    assert chat.mean("cancel order 9", CHANGE).changes[0].after.endswith("/orders/9/cancel")
    chat.mean("show the belt order", READ)
    assert chat.mean("cancel it", THAT).changes[0].after.endswith("/orders/9/cancel")


@pytest.mark.parametrize(
    "line", ["don't cancel the belt order", "what if we cancel the belt order?", "who cancelled order 9?"]
)
def test_a_remark_proposes_nothing(rest, chat, line):
    assert not chat.say(line).proposal


def test_the_site_keeps_its_own_requests(rest, chat):
    assert chat.say("dock 2 interval 44 seconds").changes[0].target == "cam-04"
    assert chat.say("show open alarms").calls[0].tool == "get_alarms"


def test_before_a_review_even_a_get_needs_confirmation(stores, home, chat, tmp_path):
    import_api(home, "stores", spec_file(tmp_path / "api.json", REST_ORDERS), stores.url, reviewed=False)
    reply, shown = chat.mean("cancel the gasket order", CHANGE), []
    while reply.proposal:
        assert len(stores.received) == 1 + len(shown)
        shown.append(reply.changes[0].after.removeprefix(f"GET {stores.url}"))
        reply = chat.confirm(reply)
    assert shown == ["/orders", "/orders/7/cancellable"]
    assert "it is shipped" in reply.text


def test_policy_and_roles_hold(rest, home, chat):
    for access, cause in (({"role": "viewer"}, "viewing only"), ({"rules": {"send_request": "forbidden"}}, "forbids")):
        home.update(access=access)
        assert cause in chat.mean(CANCEL, LATEST).text
        assert "drive belt" in chat.mean("list the orders", READ).text


def test_a_larger_model_gives_the_intent_but_no_id_of_its_own(rest, chat):
    intent = {"action": "stores/cancelOrder", "which": "oldest", "conditions": {"status": "open"}, "values": {"id": 9}}
    model = chat.script([Call("use_tool", intent)])
    reply = chat.mean("drop my first order unless it is on its way", f"{CHANGE} oldest")
    assert "condition does not hold (it is shipped)" in reply.text
    request, messages = model.requests[0]
    assert "stores/cancelOrder" in request.callable_now["use_tool"]["properties"]["action"]["enum"]
    assert "Cancel an order" in messages[-1].text


def test_a_line_that_only_asks_changes_nothing_whatever_a_larger_model_calls(rest, chat):
    pause = Call("set_monitoring", {"cameras": ["cam-04"], "on": False})
    cancel = Call("use_tool", {"action": "stores/cancelOrder", "target": "belt"})
    model = chat.script([pause, Call("use_tool", {"action": "stores/listOrders"}), cancel], [cancel])
    reply = chat.mean("are the orders for dock 2 on their way?", READ)
    assert ("drive belt" in reply.text, reply.proposal) == (True, None)
    assert not chat.mean("who cancelled the belt order?", READ).proposal
    assert [list(request.callable_now) for request, _ in model.requests] == [["use_tool"]] * 2
    assert not rest.writes


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (None, "unverified"),
        ((503, "busy"), "refused"),
        ({"error": {"message": "no"}}, "refused"),
        ({"ok": True}, "accepted"),
    ],
)
def test_a_change_is_sent_once_and_only_a_read_back_makes_it_done(rest, chat, answer, status):
    usual = rest.answer
    rest.answer = lambda request: answer if request.method == "POST" else usual(request)
    reply = chat.do(CANCEL, LATEST)
    assert (reply.outcomes[0].status, len(rest.writes)) == (status, 1)
    assert not reply.text.startswith("Done")


def test_a_long_list_keeps_every_id_within_its_budget(either, chat):
    either.orders = {n: {"id": n, "part": "shim " * 30, "status": "open"} for n in range(100, 138)}
    text = chat.mean("list the orders", READ).text
    assert all(str(number) in text for number in either.orders)
    assert len(text) < 3000


def test_a_real_alertmanager(home, chat, tmp_path):
    spec = spec_file(tmp_path / "api.json", ALERTMANAGER, servers=[{"url": "http://elsewhere.invalid/api/v2"}])
    with daemons.alertmanager(tmp_path) as url, httpx.Client(base_url=f"{url}/api/v2", trust_env=False) as web:
        web.post(
            "/alerts", json=[{"labels": {"alertname": name, "host": "nvr1"}} for name in ("DiskFull", "FanStopped")]
        )
        import_api(home, "monitor", spec, url)
        assert "Results: 2" in chat.mean("which alerts are firing?", READ).text
        assert chat.do("silence the disk alert for two hours", CHANGE).outcomes[0].status == "applied"
        assert {a["labels"]["alertname"]: a["status"]["state"] for a in web.get("/alerts").json()} == {
            "DiskFull": "suppressed",
            "FanStopped": "active",
        }
        assert chat.mean("silence the fan alert", CHANGE).text == "For how long?"
        assert chat.do("45 minutes", "choose").outcomes[0].status == "applied"
        assert chat.do("remove that silence", THAT).outcomes[0].detail == "active → expired"
        assert [a["labels"]["alertname"] for a in web.get("/alerts?silenced=false").json()] == ["FanStopped"]


@pytest.fixture(params=["stdio", "http", "plugin"])
def permits(request, tmp_path, monkeypatch):
    state = tmp_path / "permits.json"
    state.write_text(
        json.dumps([{"id": n, "work": work, "status": "valid"} for n, work in enumerate(["roof", "grinding"], 1)])
    )
    command, port = [sys.executable, permit_desk.__file__, str(state)], daemons.free_port()
    if request.param == "http":
        with daemons.running([*command, str(port)], f"http://127.0.0.1:{port}/"):
            yield Source(kind="mcp", url=f"http://127.0.0.1:{port}/mcp"), state
    elif request.param == "stdio":
        yield Source(kind="mcp", command=command), state
    else:
        (package := tmp_path / "desk-1.dist-info").mkdir()
        (package / "METADATA").write_text("Name: desk\nVersion: 1")
        (package / "entry_points.txt").write_text("[shiftmate.tools]\ndesk = tests.permit_desk:TOOLS")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PERMITS", str(state))
        yield Source(kind="plugin", command=["desk"]), state


def test_a_function_runs_only_after_confirmation(permits, home, chat):
    source, state = permits
    system = Connections(home).add_import("desk", source)
    assert [operation.claims_read_only for operation in system.operations] == [True, False]
    assert "grinding" in chat.do("list the permits", READ).text
    Connections(home).review("desk", ["list_permits"])
    reply = chat.mean("revoke the grinding permit", CHANGE)
    assert '"permit_id": 2' in reply.changes[0].after
    assert "revoked" not in state.read_text()
    assert chat.confirm(reply).outcomes[0].detail == "valid → revoked"


def test_a_condition_that_the_check_does_not_answer_is_flagged(rest, chat):
    assert "could not be checked" in chat.mean("cancel the belt order if it weighs under a ton", CHANGE).warnings[0]
    assert chat.mean("cancel orders 3 and 9", CHANGE).asks


def test_a_state_that_only_sounds_right_is_not_done(rest, chat):
    do = rest.do
    rest.do = lambda action, number: (
        rest.orders[number].update(status="cancel_requested") or {} if action == "cancel" else do(action, number)
    )
    assert chat.do(CANCEL, LATEST).outcomes[0].status == "accepted"
