"""The training lines, the examples that are made of them, and the weights that came of those."""

import random
import re

import pytest
from examples import ExampleMaker
from rows import last_rows, read_rows
from safetensors import safe_open

from app.models.catalogue import TUNING
from tools.builtin import builtin_tools
from tools.language.drafts import read_drafts, sort_of
from tools.language.marks import Mark
from tools.syntax import syntax_fingerprint, syntax_of

KINDS = {"cam": "camera", "group": "camera", "pick": "camera", "scn": "scenario", "num": "number"}
KINDS |= {"sec": "duration", "dur": "duration", "past": "period", "day": "period"}
FEWEST_LINES_A_TOOL = 10


@pytest.fixture(scope="module")
def rows():
    return read_rows()


def drafts_of(row):
    def term_for(word):
        blank = re.fullmatch(r"([a-z]+)\d", word)
        if word == "text" or (blank and blank[1] != "type"):
            return Mark(KINDS.get(blank[1], blank[1]) if blank else "quote", word, 0, 0)
        return "fire" if blank else word

    return read_drafts(row.calls, term_for)


def test_the_weights_were_trained_for_these_tools():
    with safe_open(TUNING, "np") as weights:
        assert weights.metadata()["syntax"] == syntax_fingerprint(builtin_tools()), "train again: docs/own-model.md"
    assert TUNING.stat().st_size < 25_000_000


def test_every_label_is_a_call_that_the_model_may_write(rows):
    syntax = syntax_of(builtin_tools())
    wrong = [
        row.calls
        for row in rows
        for draft in drafts_of(row)
        if draft.tool not in ("again", "answer")
        and not (
            set(map(sort_of, draft.terms())) <= set(syntax[draft.tool].words)
            and set(filter(None, draft.clauses)) <= set(syntax[draft.tool].clauses)
        )
    ]
    assert not wrong


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_tool_has_lines(rows, language):
    tools = [row.tool for row in rows if row.language == language]
    assert [name for name in syntax_of(builtin_tools()) if tools.count(name) < FEWEST_LINES_A_TOOL] == []


def test_an_answer_points_only_at_labels_that_its_prompt_shows(rows):
    chosen = random.Random(1).sample(last_rows(rows), 300)
    examples = list(ExampleMaker(rows, seed=1).examples(chosen))
    assert len(examples) > 300
    for example in examples:
        labels = re.findall(r" ([A-Za-z]\d+)\b", re.sub('".*"', "", example.answer))
        assert all((f"${label}" if label.islower() else f" {label}") in example.prompt for label in labels), example
