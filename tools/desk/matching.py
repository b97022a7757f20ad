"""Finding words in the log, whatever their case, spacing, English ending or Korean particle."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from knowledge.terms import stem

MOST_TERMS = 12
SHORTEST_ENGLISH_STEM = 3
WORD = re.compile(r"[가-힣]+|[^\W가-힣]+(?:[-.:'][^\W가-힣]+)*")
SPACE_IN_KOREAN = re.compile(r"(?<=[가-힣])\s+(?=[가-힣])")
_PARTICLE = "에서|에게|한테|으로|이랑|하고|부터|까지|처럼|보다|[은는이가을를에의도만로와과랑쪽들]"
# Many words of two syllables end like a particle (온도, 추가), so one syllable is left only before the plainest.
KOREAN_WORD = re.compile(rf"(?P<short>[가-힣])[을를은는에]|(?P<stem>[가-힣]{{2,}}?)(?:{_PARTICLE}){{0,3}}")


type Meanings = Mapping[str, Collection[str]]
"""For each term, the ids and codes that it stands for as well, because their names hold it."""


def folded(text: str) -> str:
    """The form of a text in which terms are looked for."""
    return SPACE_IN_KOREAN.sub("", _plain(text))


def terms_in(query: str) -> list[str]:
    """A text matches if its folded form holds them all."""
    words = WORD.findall(_plain(query)) or _plain(query).split()
    return list(dict.fromkeys(map(_stem, words)))[:MOST_TERMS]


def holds(text: str, term: str) -> bool:
    """The text is folded. A number must stand whole: the 2 of "dock 2" is not found in 1024."""
    return term in text and (not term.isdecimal() or bool(re.search(f"(?<![0-9]){term}(?![0-9])", text)))


def glob_for(term: str) -> str:
    """As `holds`, for SQLite, and a text with a space at each end."""
    return f"*[^0-9]{term}[^0-9]*" if term.isdecimal() else "*" + re.sub(r"[*?\[]", r"[\g<0>]", term) + "*"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _stem(word: str) -> str:
    if found := KOREAN_WORD.fullmatch(word):
        return found["short"] or found["stem"]
    root = stem(word).removesuffix("i")  # "Battery" has the stem "batteri", and "taping" has "tape".
    root = root if word.startswith(root) else root[:-1]
    return root if word.isalpha() and word.startswith(root) and len(root) >= SHORTEST_ENGLISH_STEM else word
