"""Checking a model's written answer before anyone sees it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from app.agent.figures import SENTENCE_END, GivenFigures, figures_in
from tools.language.words import pattern

LIST_MARK = re.compile(r"^\s*(?:\d{1,2}[.)]|[-*•]) +", re.MULTILINE)
MARKUP = re.compile(r"[{}<>]|\w+_\w+\s*\(|\"\w+\"\s*:")
# A capitalised word within a sentence, or a code.
NAME = re.compile(r"[A-Za-z]+-?\d+|(?<=[\w,] )[A-Z][A-Za-z]+")


def is_borne_out(answer: str, grounds: Sequence[str], tool_names: Iterable[str]) -> bool:
    """All of it or none, since a sentence may be safe only with the condition that the next one adds.

    It holds no raw call and no claim to have changed something, and each sentence has its figures and names
    from one of the grounds.
    """
    answer = LIST_MARK.sub("", unicodedata.normalize("NFKC", answer))
    if MARKUP.search(answer) or pattern("claim").search(answer) or any(n in answer for n in tool_names if "_" in n):
        return False
    pages = [(unicodedata.normalize("NFKC", ground).casefold(), GivenFigures(ground)) for ground in grounds]
    return all(
        any(_has_names(text, sentence) and given.bear_out(sentence) for text, given in pages)
        for sentence in SENTENCE_END.split(answer)
    )


def _has_names(text: str, sentence: str) -> bool:
    """A unit is checked with its figure, in whichever spelling."""
    for figure in reversed(figures_in(sentence)):
        if figure.unit:
            sentence = f"{sentence[: figure.start]}0{sentence[figure.end :]}"
    return all(re.search(rf"{re.escape(name.casefold())}(?!(?<=\d)\d)", text) for name in NAME.findall(sentence))
