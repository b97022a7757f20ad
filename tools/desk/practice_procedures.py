"""The invented procedures of the practice site that ships with Shiftmate."""

from functools import cache

from knowledge.base.bundled import bundled_table
from knowledge.base.wording import Language
from knowledge.pages import Block, Page
from knowledge.procedures.handbook import Handbook

NOWHERE = (0, 0, 0, 0)


@cache
def practice_handbook(language: Language) -> Handbook:
    written = bundled_table("procedures/practice")[language]
    blocks = [
        Block("heading", line.removeprefix("# "), NOWHERE) if line.startswith("# ") else Block("text", line, NOWHERE)
        for line in filter(None, written["text"].splitlines())
    ]
    return Handbook(written["title"], [Page(number=1, blocks=tuple(blocks))])
