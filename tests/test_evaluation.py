"""Judging replies, and playing requests and shifts on scratch sites."""

import json
from contextlib import closing

import pytest

from app.agent.reply import CallMade, Reply
from app.evaluation.cases import RequestCase, ShiftLine, read_cases
from app.evaluation.figures import figures
from app.evaluation.gist import Gist
from app.evaluation.mentions import holds
from app.evaluation.playing import Scored, play
from app.evaluation.scratch import Scratch
from knowledge.base.wording import UserError
from tests.support import quietly
from tools.sites.site import Change

SILO = {"target": "cam-07", "field": "sensitivity", "after": 70}
TONIGHT = "2027-03-09T22:00:00+09:00"


def proposing(**keys):
    return Reply(changes=[Change(before=50, **SILO | keys)])


def calling(tool, kind, text="Here it is.", **arguments):
    return Reply.saying(text, "en", calls=[CallMade(tool=tool, kind=kind, arguments=arguments)])


def cases_in(folder, *cases):
    (path := folder / "cases.jsonl").write_text("\n".join(c if isinstance(c, str) else json.dumps(c) for c in cases))
    return read_cases(path)


@pytest.mark.parametrize(
    ("labelled", "proposed", "verdict"),
    [
        ({}, {}, "right"),
        ({"after": "*"}, {"after": 3}, "right"),
        ({}, {"after": 71}, "miss"),
        ({}, {"for_minutes": 30}, "miss"),
        ({"for_minutes": 30}, {}, "miss"),
        ({"for_minutes": 30}, {"for_minutes": 29}, "right"),
        ({"for_minutes": 30}, {"for_minutes": 45}, "miss"),
        ({"starts_at": TONIGHT}, {"starts_at": "2027-03-09T13:00:00Z"}, "right"),
        ({"starts_at": TONIGHT}, {}, "miss"),
        ({"starts_at": TONIGHT}, {"starts_at": TONIGHT, "daily": True}, "miss"),
        ({"types": ["smoke", "fire"]}, {"types": ["fire", "smoke"]}, "right"),
        ({"types": ["fire"]}, {}, "miss"),
    ],
)
def test_a_change_in_a_shift_agrees_in_every_key(labelled, proposed, verdict):
    line, reply = ShiftLine(text="…", expect="change", changes=[SILO | labelled]), proposing(**proposed)
    assert (line.judge(reply), line.is_wrongly_proposed(reply)) == (verdict, verdict == "miss")


def test_half_of_the_changes_is_a_miss_but_no_wrong_proposal():
    line = ShiftLine(text="…", expect="change", changes=[SILO, SILO | {"target": "cam-01"}])
    assert (line.judge(proposing()), line.is_wrongly_proposed(proposing())) == ("miss", False)


def test_a_request_need_not_label_the_length():
    assert RequestCase(turns=["…"], expect="change", changes=[SILO]).judge(proposing(for_minutes=30)) == "right"


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        ({"expect": "tool", "tools": ["sign_in"]}, calling("sign_in", "desk"), calling("write_log", "desk")),
        ({"expect": "answer", "mentions": ["77"]}, calling("a", "meta", "77"), calling("a", "meta", "x " * 450 + "77")),
        ({"expect": "status"}, calling("a", "meta"), calling("a", "meta", "x" * 901)),
        ({"expect": "status", "omits": ["Silo"]}, calling("a", "meta"), calling("a", "meta", "the silo")),
        ({"expect": "documents"}, calling("a", "knowledge"), calling("a", "meta")),
        ({"expect": "clarify"}, Reply(asks=True), Reply()),
        ({"expect": "no_change"}, Reply(), proposing()),
        ({"expect": "no_change", "lang": "ko"}, Reply(language="ko"), Reply()),
    ],
)
def test_each_kind_of_label(label, right, wrong):
    line = ShiftLine(text="…", **label)
    assert (line.judge(right), line.judge(wrong)) == ("right", "miss")


def test_a_mention_is_not_part_of_another_number_or_word():
    assert holds("Back at 15 : 20.", ["3:20", "15:20"])
    assert holds("원료사일로는 5분", "원료 사일로")
    assert not any(holds("15 or 2.5 or 5.5, required by the office", part) for part in ("5", "red", "off"))


def test_a_flag_that_names_no_change_is_never_found_right():
    flag = RequestCase(turns=["…"], expect="change", instead=Gist.of(proposing()))
    replies = [proposing(), Reply(), proposing(after=7)]
    assert [flag.judge(reply) for reply in replies] == ["still_wrong", "still_wrong", "to_review"]
    completed = RequestCase.model_validate(flag.model_dump() | {"changes": [SILO | {"after": 7}]})
    assert [completed.judge(reply) for reply in replies] == ["miss", "miss", "right"]
    lines = [Scored(c, "…", c, reply, c.judge(reply), 0.25) for c in (flag, completed) for reply in replies]
    shares = {"right": 0.333, "wrong_proposals": 0.333}
    assert figures(lines) == {"cases": 6, **shares, "still_wrong": 2, "to_review": 1, "median_ms": 250}


def test_a_flag_is_met_by_its_kind_only_if_the_flagged_reply_was_of_another():
    flagged, other = calling("list_alarms", "meta", cameras=["cam-01"]), calling("list_alarms", "meta")
    same_kind = RequestCase(turns=["…"], expect="status", instead=Gist.of(flagged))
    assert (same_kind.judge(flagged), same_kind.judge(other)) == ("still_wrong", "to_review")
    assert RequestCase(turns=["…"], expect="status", instead=Gist.of(proposing())).judge(other) == "right"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{", "Invalid JSON"),
        ("[]", "object"),
        ({"lines": []}, "lines"),
        ({"lines": [{"expect": "status"}]}, "lines 0 text"),
        ({"lines": [{"text": "a", "expect": "tool"}]}, 'needs "tools"'),
        ({"turns": ["a"], "expect": "status", "mentions": [" "]}, "mentions"),
        ({"turns": ["a"], "expect": "status", "changes": [SILO]}, '"changes" needs'),
        ({"turns": ["a"], "expect": "status", "confirmed": [1]}, "before the last"),
        ({"turns": ["a"], "expect": "change", "changes": [SILO | {"starts_at": TONIGHT[:19]}]}, "timezone"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, bad, cause):
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        cases_in(tmp_path, {"turns": ["a"], "expect": "no_change"}, bad)


def test_a_shift_builds_on_what_was_confirmed_and_the_next_case_starts_afresh(home, store, tmp_path):
    def line(level, text=None, **keys):
        text = text or f"resin silo sensitivity to {level}"
        return {"text": text, "expect": "change", "changes": [SILO | {"after": level}], **keys}

    def in_place(level):
        return {"text": line(level)["text"], "expect": "no_change"}

    shift = [
        line(70),
        in_place(70),
        line(71, "thank you", plain=[line(71)["text"], line(72)["text"]], group="slang"),
        in_place(71),
        in_place(73),
        in_place(71),
    ]
    again = {"turns": [line(74)["text"]] * 2, "confirmed": [1], "expect": "no_change"}
    cases = cases_in(tmp_path, {"lang": "en", "lines": shift}, {"lines": [line(71)]}, again, {"lines": [line(74)]})
    with closing(Scratch(home.settings, None, store, quietly)) as scratch:
        lines = list(play(cases, scratch, lambda case: []))
    assert [number for number, line in enumerate(lines) if line.verdict != "right"] == [2, 4]
    expected = {"cases": 9, "right": 0.778, "right_en": 0.667, "right_slang": 0, "wrong_proposals": 0.111}
    assert figures(lines).items() >= expected.items()
