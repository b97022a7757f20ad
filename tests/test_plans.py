"""Plans across imported tools, with the real starter model unless a script is given."""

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
    reply = chat.say(line)
    assert "bearing 6204" in reply.changes[0].before
    assert reply.changes[0].after.startswith(f"POST {either.url}/")
    assert (len(reply.warnings), reply.calls[0].kind) == (1, "action")
    assert statuses(either) == ["shipped", "open", "open"]
    done = chat.confirm(reply)
    assert (done.outcomes[0].status, done.outcomes[0].detail) == ("applied", "open → cancelled")
    assert statuses(either) == ["shipped", "cancelled", "open"]
    assert "cannot be undone from here" in chat.say("undo").text


def test_an_order_that_cannot_be_cancelled_is_left_with_the_reason(either, chat):
    proposal = chat.say(CANCEL)
    either.orders[3]["status"] = "packed"
    for reply in (chat.confirm(proposal), chat.say(CANCEL)):
        assert "not possible (it is packed)" in reply.text
        assert not reply.proposal
    assert statuses(either) == ["shipped", "packed", "open"]


def test_it_asks_where_several_fit_or_none_does(rest, chat):
    asked = chat.say("cancel the order")
    assert len(asked.choices) == 3
    assert chat.say(asked.choices[1]).changes[0].after.endswith("/orders/9/cancel")
    assert "impeller" in chat.say("cancel the impeller order").message
    assert chat.say("the bearing").changes[0].after.endswith("/orders/3/cancel")
    assert chat.say("cancel order 9").changes[0].after.endswith("/orders/9/cancel")
    assert chat.say("show the belt order", "cancel it").changes[0].after.endswith("/orders/9/cancel")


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
    reply, shown = chat.say("cancel the gasket order"), []
    while reply.proposal:
        assert len(stores.received) == 1 + len(shown)
        shown.append(reply.changes[0].after.removeprefix(f"GET {stores.url}"))
        reply = chat.confirm(reply)
    assert shown == ["/orders", "/orders/7/cancellable"]
    assert "it is shipped" in reply.text


def test_policy_and_roles_hold(rest, home, chat):
    for access, cause in (({"role": "viewer"}, "viewing only"), ({"rules": {"send_request": "forbidden"}}, "forbids")):
        home.update(access=access)
        assert cause in chat.say(CANCEL).text
        assert "drive belt" in chat.say("list the orders").text


def test_a_capable_model_gives_the_intent_but_no_id_of_its_own(rest, chat):
    intent = {"action": "stores/cancelOrder", "which": "oldest", "conditions": {"status": "open"}, "values": {"id": 9}}
    model = chat.script([Call("use_tool", intent)])
    reply = chat.say("drop my first order unless it is on its way")
    assert "condition does not hold (it is shipped)" in reply.text
    request, messages = model.requests[0]
    assert "stores/cancelOrder" in request.callable_now["use_tool"]["properties"]["action"]["enum"]
    assert "Cancel an order" in messages[-1].text


def test_a_model_can_search_and_what_a_server_says_causes_nothing(rest, chat):
    calls = [
        Call("use_tool", {"action": "stores/listOrders"}),
        Call("set_monitoring", {"cameras": ["cam-04"], "on": False}),
    ]
    model = chat.script([Call("search_tools", {"query": "list orders"})], calls)
    reply = chat.say("if the spares for dock 2 are on their way, then pause it")
    assert "use_tool" not in model.requests[0][0].callable_now
    assert "use_tool" in model.requests[1][0].callable_now
    assert "drive belt" in reply.text
    assert not reply.proposal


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
    reply = chat.do(CANCEL)
    assert (reply.outcomes[0].status, len(rest.writes)) == (status, 1)
    assert not reply.text.startswith("Done")


def test_a_long_list_keeps_every_id_within_its_budget(either, chat):
    either.orders = {n: {"id": n, "part": "shim " * 30, "status": "open"} for n in range(100, 138)}
    text = chat.say("list the orders").text
    assert all(str(number) in text for number in either.orders)
    assert len(text) < 3000


def test_a_real_alertmanager(home, chat, tmp_path):
    spec = spec_file(tmp_path / "api.json", ALERTMANAGER, servers=[{"url": "http://elsewhere.invalid/api/v2"}])
    with daemons.alertmanager(tmp_path) as url, httpx.Client(base_url=f"{url}/api/v2", trust_env=False) as web:
        web.post(
            "/alerts", json=[{"labels": {"alertname": name, "host": "nvr1"}} for name in ("DiskFull", "FanStopped")]
        )
        import_api(home, "monitor", spec, url)
        assert "Results: 2" in chat.say("which alerts are firing?").text
        assert chat.do("silence the disk alert for two hours").outcomes[0].status == "applied"
        assert {a["labels"]["alertname"]: a["status"]["state"] for a in web.get("/alerts").json()} == {
            "DiskFull": "suppressed",
            "FanStopped": "active",
        }
        assert chat.say("silence the fan alert").text == "For how long?"
        assert chat.do("45 minutes").outcomes[0].status == "applied"
        assert chat.do("remove that silence").outcomes[0].detail == "active → expired"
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
    assert "grinding" in chat.do("list the permits").text
    Connections(home).review("desk", ["list_permits"])
    reply = chat.say("revoke the grinding permit")
    assert '"permit_id": 2' in reply.changes[0].after
    assert "revoked" not in state.read_text()
    assert chat.confirm(reply).outcomes[0].detail == "valid → revoked"


def test_a_condition_that_the_check_does_not_answer_is_flagged(rest, chat):
    assert "could not be checked" in chat.say("cancel the belt order if it weighs under a ton").warnings[0]
    assert chat.say("cancel orders 3 and 9").asks


def test_a_state_that_only_sounds_right_is_not_done(rest, chat):
    do = rest.do
    rest.do = lambda action, number: (
        rest.orders[number].update(status="cancel_requested") or {} if action == "cancel" else do(action, number)
    )
    assert chat.do(CANCEL).outcomes[0].status == "accepted"
