"""Reading API files, finding their tools, and calling them."""

import json
import time
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.connections import Connections
from app.home import Home
from knowledge.base.wording import UserError
from tests.fake_systems import ALERTMANAGER, REST_ORDERS, Fake, operation, shape, spec_file
from tests.support import import_api
from tools.access import hash_pin
from tools.imported.openapi import read_api
from tools.imported.replies import error_in, items_of
from tools.imported.source import KeyPlace
from tools.imported.toolbox import Catalogue
from tools.plans.items import compressed

KEYS = """get post parameters in name schema $ref oneOf allOf properties items enum type requestBody content responses
200 method data result error id"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "a", "object", "#/paths", "query", "#/x/0"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(KEYS.split()),
            inner,
            max_size=4,
        )
    ),
)


@pytest.fixture
def server():
    with Fake().served() as fake:
        fake.answer = lambda request: {}
        yield fake


@pytest.fixture
def caller(server, tmp_path):
    home, opened = Home(tmp_path / "home"), []

    def call(details, values, method="get", path="/things", is_safe=True, **options):
        import_api(home, "api", spec_file(tmp_path / "api.json", {path: {method: details}}), server.url, **options)
        with closing(Connections(home).imported("api")) as system:
            opened.append(system.caller.shown(system.operations[0], values))
            return system.caller.call(system.operations[0], values, is_safe)

    call.shown, call.home = opened, home
    return call


def parameter(name, place, **more):
    return {"name": name, "in": place, "schema": {}, **more}


def test_swagger_in_yaml_with_a_cycle_and_a_remote_reference(tmp_path, server):
    (path := tmp_path / "api.yaml").write_text(
        f"""\ufeffswagger: "2.0"
host: elsewhere.invalid
basePath: /v1
paths:
  /valves:
    post:
      parameters: [{{name: valve, in: body, schema: {{$ref: "#/definitions/Valve"}}}}]
definitions:
  Valve:
    required: [mode]
    properties:
      mode: {{enum: [on, off]}}
      feeds: {{$ref: "#/definitions/Valve"}}
      maker: {{$ref: "{server.url}/maker.json"}}
""",
        newline="\r\n",
    )
    api = read_api(path)
    mode, feeds, maker = api.operations[0].inputs
    assert (api.base_path, mode.shape["enum"], mode.required, maker.shape) == ("/v1", ["on", "off"], True, {})
    assert "feeds" in feeds.shape["properties"]
    assert not server.received


def test_service_and_action_pick_the_operation(tmp_path):
    body = shape(service={"enum": ["pump", "fan"]}, action={"enum": ["list", "stop"]})
    api = read_api(spec_file(tmp_path / "api.json", {"/api": {"post": operation("call", "", takes=body)}}))
    assert {o.name: o.claims_read_only for o in api.operations} == {
        "pump.list": True,
        "pump.stop": False,
        "fan.list": True,
        "fan.stop": False,
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "not an OpenAPI"), ("a: [", "cannot be read"), ("- " * 100_000, "too deeply")],
    ids=["empty", "cut", "deep"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "api.yaml").write_text(content)
    with pytest.raises(UserError, match=cause):
        read_api(path)


@given(item=JSON, body=JSON)
def test_any_file_gives_tools_or_a_clear_error(tmp_path, item, body):
    paths = {"/a/{id}": item, "/b": {"post": operation("b", "", body, body)}}
    with suppress(UserError):
        catalogue = Catalogue.of(read_api(spec_file(tmp_path / "api.json", paths)).operations)
        assert catalogue.retrieval(None, tmp_path).search("b")


@given(reply=JSON)
def test_any_reply_can_be_shown_without_losing_a_thing(reply):
    items = items_of([reply])
    rows, rest = compressed(items, "thing")
    assert len(rows) + len(rest) == len(items)
    assert error_in(reply) is None or isinstance(reply, dict)


@pytest.mark.parametrize("has_embedder", [True, False])
def test_search_brings_prerequisites_in_either_language(tmp_path, shared_assistant, has_embedder):
    catalogue = Catalogue.of(read_api(spec_file(tmp_path / "api.json", REST_ORDERS | ALERTMANAGER)).operations)
    retrieval = catalogue.retrieval(shared_assistant.documents.embedder if has_embedder else None, tmp_path)
    for text in ("call off a purchase", "주문 취소해줘"):
        names = [catalogue.operations[number].name for number in retrieval.search(text, 4)]
        assert names[0] == "cancelOrder"
        assert {"listOrders", "canCancel"} <= set(names)
    cancel = catalogue.nodes[3]
    assert cancel.context == {"id": "order"}
    assert {(e.kind, e.other) for e in cancel.edges} == {("requires", 0), ("precedes", 2), ("complements", 1)}


def test_every_place_takes_its_value_as_text(caller, server):
    parameters = [
        parameter("id", "path"),
        parameter("tag", "query", explode=False),
        parameter("X-Unit", "header"),
        parameter("who", "cookie"),
    ]
    details = operation("x", "", takes=shape(note="string"), parameters=parameters)
    values = {"id": "a/../b?c", "tag": ["x&y", "한"], "X-Unit": "7", "who": "a; b", "note": "줄\n바꿈"}
    caller(details, values, "put", "/things/{id}")
    sent = server.received[-1]
    assert (sent.path, sent.query, sent.body) == ("/things/a%2F..%2Fb%3Fc", {"tag": "x&y,한"}, {"note": "줄\n바꿈"})
    assert (sent.headers["X-Unit"], sent.headers["Cookie"]) == ("7", "who=a%3B%20b")
    for bad in ({"id": ".."}, {"X-Unit": "7\r\nHost: x"}):
        with pytest.raises(UserError, match="cannot be sent"):
            caller(details, values | bad, "put", "/things/{id}")


@pytest.mark.parametrize(
    "options", [{}, {"user": "shift"}, {"key_place": KeyPlace(place="query", name="key", prefix="")}]
)
def test_a_secret_reaches_its_server_and_nothing_else(caller, server, options):
    server.answer = lambda request: {"id": 1, "echo": [request.query, request.headers.get("Authorization")]}
    pages = caller(operation("x", ""), {}, secret="k3y/+ 9", **options)
    assert "•••" in str(pages)
    assert "k3y" not in str([pages, caller.shown, (caller.home.folder / "settings.json").read_text()])
    with Fake().served() as other:
        for answer, cause in (
            ((302, "", {"Location": other.url}), "redirects"),
            ((200, [{}], {"Link": f'<{other.url}/things>; rel="next"'}), "another address"),
        ):
            server.answer = lambda request, answer=answer: answer
            with pytest.raises(UserError, match=cause):
                caller(operation("x", ""), {}, secret="k3y/+ 9", **options)
        assert not other.received


@pytest.mark.parametrize(
    "first",
    [
        (200, [{"id": 1}], {"Link": '</things?cursor=c>; rel="next"'}),
        {"things": [{"id": 1}], "next_cursor": "c"},
        {"results": [{"id": 1}], "next": "?cursor=c"},
    ],
)
def test_pages_are_followed_and_a_busy_server_is_asked_again(caller, server, first):
    answers = [first, (503, ""), [{"id": 2}]]
    server.answer = lambda request: answers.pop(0)
    assert items_of(caller(operation("x", "", parameters=[parameter("cursor", "query")]), {})) == [{"id": 1}, {"id": 2}]
    assert server.received[-1].query == {"cursor": "c"}


def test_endless_huge_and_slow_replies_are_cut_off(caller, server, monkeypatch):
    for answer, cause in (({"items": [{}], "next": "?n=2"}, "more than 20 pages"), (b"x" * 21_000_000, "larger than")):
        server.answer = lambda request, answer=answer: answer
        with pytest.raises(UserError, match=cause):
            caller(operation("x", ""), {})
    monkeypatch.setattr("tools.web.Web.__init__.__defaults__", (None, (), 0.2))
    server.answer = lambda request: time.sleep(0.5)
    with pytest.raises(UserError, match="in time"):
        caller(operation("x", ""), {})


def test_setting_up_takes_the_supervisor_and_a_new_import_a_new_review(tmp_path, server):
    home, spec = Home(tmp_path / "home"), spec_file(tmp_path / "api.json", REST_ORDERS)
    import_api(home, "api", spec, server.url)
    import_api(home, "api", spec, server.url, reviewed=False)
    assert home.settings.imports["api"].read_only is None
    home.update(access={"pin_hash": hash_pin("8642")})
    for pin, names, cause in (("1111", ["listOrders"], "not the supervisor"), ("8642", ["cancelOrder"], "not valid")):
        with pytest.raises(UserError, match=cause):
            Connections(home, pin).review("api", names)
    Connections(home, "8642").remove_import("api")
    assert json.loads((home.folder / "settings.json").read_text())["imports"] == {}
