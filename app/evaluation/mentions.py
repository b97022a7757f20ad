"""Whether a reply says a thing."""

import re
import unicodedata
from typing import Annotated

from pydantic import StringConstraints

type Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
type Mention = Words | list[Words]
"""A list is met by any one of its strings."""
LONGEST_WHOLE_WORD = 3  # letters; a longer word may take an ending, as in "helmets"


def holds(text: str, mention: Mention) -> bool:
    """Case and spacing are free, but 5 is not in 15 or 2.5, nor "off" in "office"."""
    strings = [mention] if isinstance(mention, str) else mention
    return any(re.search(_pattern(_folded(string)), _folded(text)) for string in strings)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _pattern(string: str) -> str:
    letters = "".join(string.split())
    pattern = r"\s*".join(map(re.escape, letters))
    if letters[0].isdigit():
        pattern = r"(?<!\d)(?<!\d\.)" + pattern
    elif letters[0].isascii():
        pattern = "(?<![a-z])" + pattern
    if letters[-1].isdigit():
        pattern += r"(?!\.?\d)"
    elif letters.isascii() and len(letters) <= LONGEST_WHOLE_WORD:
        pattern += "(?![a-z])"
    return pattern
