"""The data files and the reference page agree with the code."""

import re
import tomllib
from collections import Counter
from pathlib import Path

from knowledge.base.wording import wording
from tools.builtin import builtin_tools

ROOT = Path(__file__).parent.parent


def blanks(language):
    return {
        f"{section}.{key}": set(re.findall(r"{(\w+)}", text))
        for section, entries in wording(language).items()
        for key, text in entries.items()
    }


def test_both_languages_have_the_same_entries_and_blanks():
    assert blanks("en") == blanks("ko")


def test_every_entry_that_the_code_names_exists():
    source = "".join(
        path.read_text(encoding="utf-8")
        for package in ("app", "ingest", "knowledge", "tools")
        for path in (ROOT / package).rglob("*.py")
    )
    prefixes = {"Phrase": "", "problem": "error.", "Question": "ask.", "text": "window.", "_text": "window."}
    named = {
        prefixes[call] + key for call, key in re.findall(rf'(?<!\w)({"|".join(prefixes)})\(\s*"([\w.]+)"[,)]', source)
    }
    assert len(named) > 100
    assert named - {"window.words", "window.dict", "window.rawdict"} <= set(blanks("en"))


def test_every_tool_is_worded_exemplified_and_documented():
    reference = (ROOT / "docs" / "requests.md").read_text(encoding="utf-8")
    for name, tool in builtin_tools().items():
        assert f"tool.{name}" in blanks("en")
        assert all(group.phrases["en"] and group.phrases["ko"] for group in tool.examples)
        assert f"`{name}`" in reference


def test_no_entry_is_in_two_files():
    topics = [
        tomllib.loads(path.read_text(encoding="utf-8")) for path in (ROOT / "resources/wording/en").glob("*.toml")
    ]
    counts = Counter(f"{section}.{key}" for topic in topics for section, entries in topic.items() for key in entries)
    assert [key for key, count in counts.items() if count > 1] == []
