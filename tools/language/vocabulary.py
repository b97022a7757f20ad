"""Key words: detection types, settings, and cues such as "all" or "don't"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from knowledge.base.bundled import bundled_table
from tools.language.words import Mention, is_free

LONG_WORD = re.compile("[A-Za-z]{6,}|[가-힣]{3,}")  # Shorter ones are a slip away from too many others.
MISSPELLABLE = ("type", "setting", "noun", "state")
# English matches whole words only; Korean words take endings.
EDGE = "(?:(?<![a-z])|(?![a-z]))"


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    return [
        (kind, value, re.compile(f"{EDGE}(?:{expression}){EDGE}", re.IGNORECASE))
        for kind, entries in bundled_table("language/vocabulary").items()
        for value, expression in entries.items()
    ]


@cache
def _plain_words() -> dict[str, tuple[str, str, str]]:
    """By their letters, which for Hangul are the parts of its syllables."""
    return {
        unicodedata.normalize("NFD", word): (kind, value, word)
        for kind in MISSPELLABLE
        for value, expression in bundled_table("language/vocabulary")[kind].items()
        for word in expression.split("|")
        if LONG_WORD.fullmatch(word)
    }


def find_key_words(text: str) -> list[Mention]:
    matches = [
        Mention(kind, value, *found.span()) for kind, value, regex in _patterns() for found in regex.finditer(text)
    ]
    kept: list[Mention] = []
    for match in sorted(matches, key=lambda match: match.start - match.end):
        if match.kind == "cue" or is_free(match.start, match.end, [m for m in kept if m.kind == match.kind]):
            kept.append(match)
    singly = [replace(match, value=value) for match in kept for value in match.value.split("+")]
    return [*singly, *_misspelt(text, kept)]


def _misspelt(text: str, found: list[Mention]) -> Iterator[Mention]:
    for word in LONG_WORD.finditer(text):
        letters = unicodedata.normalize("NFD", word[0].lower())
        slips = 2 if len(word[0]) >= 10 and word[0].isascii() else 1
        nearest = process.extractOne(letters, list(_plain_words()), scorer=OSA.distance, score_cutoff=slips)
        if nearest and is_free(*word.span(), [mention for mention in found if mention.kind != "cue"]):
            kind, value, spelling = _plain_words()[nearest[0]]
            yield Mention(kind, value, *word.span(), spelling=spelling)
