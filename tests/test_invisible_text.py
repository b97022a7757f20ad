"""No name or text from outside can reorder or hide what stands around it."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QTextDocument

from knowledge.base.visible import displayable
from knowledge.base.wording import Bilingual, Joined, say
from knowledge.pages import Citation
from tests.support import add, site_file

NAMES = ["Silo\u202e", "Silo\u2067", "\u2069\u202bSilo", "Silo\u200f", "מחסן", "مستودع ٢", "מחסן 2 צפון", "Silo\x1b[8m"]


def places(text, *parts):
    document = QTextDocument(text)
    document.setTextWidth(2000)
    document.size()  # This lays it out.
    line = document.firstBlock().layout().lineAt(0)
    return [line.cursorToX(text.index(part) + offset)[0] for part in parts for offset in range(len(part))]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_figures_after_a_name_are_drawn_in_their_order(qapp, name):
    text = say(Joined([Bilingual(name, name), "50 → 70"], ": "), "en")
    drawn = places(text, "50 → 70")
    assert drawn == sorted(drawn)


@given(st.text(st.characters(categories=["Cc", "Cf", "Zl", "Zp"]) | st.sampled_from("aא ب1가")))
def test_nothing_that_steers_is_left_and_a_second_pass_changes_nothing(text):
    shown = displayable(text)
    steering = "".join(c for c in shown if unicodedata.bidirectional(c)[:2] in ("LR", "RL", "PD", "FS"))
    assert (steering, displayable(shown)) == ("", shown)
    assert not any(unicodedata.category(c) == "Cc" for c in shown if c not in "\t\n")


def test_names_and_quotes_reach_the_reply_without_them(start, tmp_path):
    chat = start(site_file=site_file(tmp_path / "site.json", lambda s: s["cameras"][6].update(name="Resin silo\u202e")))
    (path := tmp_path / "dry\u202eer.md").write_text("Replace the desiccant\u202e cartridge after 4200 hours.", "utf-8")
    add(chat.assistant.documents, path)
    replies = [chat.do("resin silo sensitivity 70"), chat.say("shift handover"), chat.say("desiccant cartridge?")]
    assert ("→ 70" in replies[1].text, replies[2].citations[0].file) == (True, "dryer.md")
    assert not any("\u202e" in reply.model_dump_json(exclude={"trace"}) for reply in replies)
    assert Citation(document=1, file="a", title="a", page=1, quote="5\u202e0").quote == "50"
