"""A model's answer stands on its page in every figure, together with its unit."""

import json
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.agent.prose import is_borne_out
from app.home import ModelServer
from app.models import local
from app.models.catalogue import catalogued
from app.models.chat import CutOff, Message, Request
from app.models.local import LocalModel
from app.models.remote import RemoteModel
from tests.support import serving

QUESTION = Request([Message("user", "What is the capital of France?")], [], {}, may_write=True)
TABLE = "Bolt\tTorque (Nm)\tLength (mm)\nM12\t45\t80\nM16\t110\t120"
# Each page, with what may be said of it and what may not.
CASES = [
    (
        "Keep a fire watch for 30 minutes.",
        [
            "30 min",
            "A 30-minute watch.",
            "**30** minutes",
            "thirty minutes",
            "30분입니다.",
            "삼십 분 동안",
            "30 Minutes",
        ],
        ["30 seconds", "30 s", "30초", "3 minutes", "30", "30 fortnights", "thirteen minutes", "an hour", "세 시간"],
    ),
    ("화재감시는 30분 이상, 2명이 한다.", ["30 minutes", "two workers", "두 명"], ["30시간", "2회", "세 명", "오분"]),
    ("The gap is 5 mm.", ["5㎜", "5.0 millimetres", "5밀리미터"], ["5 m", "5 cm", "0.5 mm", ".5 mm", "5미터", "5 mm²"]),
    ("Store below 40 ℃.", ["40°C", "40 degrees Celsius", "40도", "섭씨 40도"], ["40 °F", "화씨 40도", "-40 °C", "40%"]),
    ("Keep at −18 °C.", ["-18°C", "minus 18 degrees", "영하 18도", "18 degrees below zero"], ["18 °C", "±18 °C"]),
    (
        "Use 10–20 bar, or 30-40 bar when hot.",
        ["10 to 20 bar", "between 10 and 20 bar", "10~20 bar", "10 bar에서 20 bar", "up to 40 bar"],
        ["10 to 40 bar", "20 to 10 bar", "10 to 20 psi", "-20 bar", "between 20 and 30 bar"],
    ),
    ("From -20 to -5 °C.", ["-20~-5℃", "영하 20도에서 영하 5도"], ["-20 to 5 °C", "20-5 °C"]),
    ("At least 2 m, at most 4 m.", ["2 to 4 m", "2m-4m"], ["2 to 4 ft", "two and a half metres"]),
    (
        "Change it after 4,200 hours.",
        ["4200 h", "4천2백 시간", "four thousand two hundred hours"],
        ["4.2 hours", "200 h"],
    ),
    ("Flow is 5 L/min at 3 mW.", ["5 litres per minute", "3 mW"], ["5 L/h", "5 litres", "3 MW", "3 kVAr"]),
    ("Inspect it daily; oil it twice a week.", ["every day", "매일", "2 times per week"], ["weekly", "twice a day"]),
    (TABLE, ["45 Nm", "The M16 is 120 mm long.", "110"], ["45 mm", "80 Nm", "The M1 takes 45 Nm."]),
    ("Soak time (min)\t15\nDepth\t7\tcm", ["15 minutes", "7 cm"], ["15 seconds", "15 cm", "7 minutes"]),
    ("It is the number of seconds, from 1 to 3600. Use 3 ties.", ["1~3600초"], ["3600 min", "3 seconds"]),
    ("(단위: mm)\n폭 600", ["600 mm"], ["600 m"]),
    ('{"detection_interval_s":15,"sensitivity":70,"id":"A-505"}', ["15초", "70", "A-505"], ["15 min", "70 s", "A-50"]),
    (
        "Lock it out.",
        ["No one may start it.", "1. Lock it.\n2. Tag it.", "오일을 구분해 이 시간에 넣으세요."],
        ["two locks"],
    ),
]
SPELLINGS = [
    ["s", "seconds", "초"],
    ["min", "minutes", "분"],
    ["h", "hours", "시간"],
    ["mm", "millimetres", "㎜"],
    ["m", "meters", "미터"],
    ["°C", "℃", "degrees Celsius"],
    ["°F", "℉", "degrees Fahrenheit"],
    ["kg", "kilograms", "킬로그램"],
    ["kPa", "kilopascals"],
    ["MPa", "메가파스칼"],
    ["m/s", "metres per second"],
    ["%", "percent", "퍼센트"],
]
FRAMES = ["The limit is {}.", "Keep to {} here.", "기준은 {}입니다.", "{} 이하로 유지하세요."]
FIGURES = st.tuples(st.sampled_from([-30, -5, 0.5, 3, 5, 30, 300, 1200, 1200.5]), st.sampled_from(SPELLINGS))


@pytest.mark.parametrize(("page", "true", "false"), CASES, ids=range(len(CASES)))
def test_figures_are_checked_with_their_units(page, true, false):
    assert [answer for answer in [*true, *false] if is_borne_out(answer, [page], [])] == true


def test_a_sentence_stands_on_one_page():
    pages = ["Weld for 10 minutes.", "Keep 11 m away."]
    assert is_borne_out("Weld for 10 minutes. Keep 11 m away.", pages, [])
    assert not is_borne_out("Weld for 10 minutes at 11 m.", pages, [])


def test_a_permission_is_not_shown_without_its_condition():
    page, permission = "No fire watch is needed if nothing burns within 11 m.", "You can weld without a fire watch."
    assert is_borne_out(f"{permission} But only if nothing burns within 11 m.", [page], [])
    assert not is_borne_out(f"{permission} But only if nothing burns within 35 feet.", [page], [])


@settings(max_examples=300)
@given(st.lists(FIGURES, min_size=1, max_size=4), st.data())
def test_an_answer_passes_exactly_if_the_page_has_each_figure_with_its_unit(on_page, data):
    def written(figures):
        return " ".join(
            data.draw(st.sampled_from(FRAMES)).format(
                data.draw(st.sampled_from(["{}{}", "{} {}", "{:,} {}"])).format(
                    number, data.draw(st.sampled_from(unit))
                )
            )
            for number, unit in figures
        )

    near_miss = st.tuples(*(st.sampled_from(column) for column in zip(*on_page, strict=True)))
    claimed = data.draw(st.lists(st.sampled_from(on_page) | near_miss | FIGURES, min_size=1, max_size=3))
    assert is_borne_out(written(claimed), [written(on_page)], []) == all(figure in on_page for figure in claimed)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"0159.,:/-±~ \t\n만천반분m°(", "one", " and ", "thousand", "İ", "ſ"])).map("".join))
def test_any_text_bears_itself_out(text):
    line = "x " + text.replace("\n", " ").replace(". ", " ")
    assert is_borne_out(line, [line], [])


def test_a_local_model_that_reaches_the_limit_of_tokens_is_cut_off(store, monkeypatch):
    starter = catalogued("starter")
    with closing(LocalModel(starter, store.path_of(starter), store.folder)) as model:
        assert "Paris" in "".join(model.respond(QUESTION, Event()))
        monkeypatch.setattr(local, "MOST_REPLY_TOKENS", 3)
        with pytest.raises(CutOff):
            list(model.respond(QUESTION, Event()))


def test_a_servers_answer_without_an_end_is_cut_off():
    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"data: {json.dumps({'choices': [{'delta': {'content': written.pop()}}]})}\n\n".encode())

    written = ['{"answer": "Paris. But', '{"answer": "Paris."}']
    with serving(Server) as url, closing(RemoteModel(ModelServer(url=url), str)) as model:
        assert list(model.respond(QUESTION, Event())) == ["Paris."]
        with pytest.raises(CutOff):
            list(model.respond(QUESTION, Event()))
