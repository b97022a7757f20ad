"""Words that mean nothing to the scanner, and may be a place or a filter that it does not know."""

import re
from collections.abc import Iterator
from functools import cache

from knowledge.base.bundled import bundled_table
from knowledge.base.wording import HANGUL
from tools.language.words import NAMES, Mention, Words, compiled, is_free, pattern

WORD = re.compile(r"[가-힣]{2,}|[A-Za-z][A-Za-z']+")
SUBJECTS = ("area", "noun", "order", "status", "type")


def unknown_words(words: Words, with_verbs: bool = False) -> list[Mention]:
    """The role is "listed" beside a known name, "place" where a place or a kind would stand, and otherwise empty."""
    taken = [mention for mention in words.mentions if mention.value not in ("equipment", "document")]
    taken = [mention for mention in taken if mention.kind != "cue" or mention.value not in ("which", "report")]
    found = (w for w in WORD.finditer(words.text) if is_free(*w.span(), taken) and not _is_plain(w[0].lower()))
    numbered = [
        Mention("unknown", place[0], *place.span(), role="place")
        for place in pattern("numbered_place").finditer(words.text)
        if is_free(*place.span(), words.of(*NAMES, "duration"))
    ]
    unknown = [mention for word in found if (mention := _unknown(words, word, with_verbs))]
    return [*numbered, *_joined(words, [word for word in unknown if is_free(word.start, word.end, numbered)])]


def qualifiers(words: Words) -> list[Mention]:
    """Those that stand with what the request is about, rather than in a remark or a reason."""
    subjects = [*words.of(*SUBJECTS), *(m for m in words.of("cue") if m.value in ("all", "whole_site"))]
    reason = pattern("reason").search(words.text)
    return [
        word
        for word in unknown_words(words)
        if not (reason and word.start >= reason.start())
        and (word.role == "listed" or not words.is_aside(word) or any(words.in_one_clause(word, s) for s in subjects))
    ]


def _unknown(words: Words, found: re.Match[str], with_verbs: bool) -> Mention | None:
    word, (start, end) = found[0].lower(), found.span()
    if HANGUL.match(word):
        stem = compiled("(?P<stem>.{2,}?)(?:<particle>*)").fullmatch(word)
        end = start + len(stem["stem"]) if stem else end
    role = role_by_position(words, start, end)
    # A verb or an adverb names no place, though "packing" may be one.
    is_verb = pattern("verb").search(word) and not (role and word.endswith("ing"))
    return None if is_verb and not with_verbs else Mention("unknown", words.text[start:end], start, end, role)


def _is_plain(word: str) -> bool:
    english, korean = _plain()
    return word.removesuffix("'s") in english or bool(korean.match(word))


@cache
def _plain() -> tuple[frozenset[str], re.Pattern[str]]:
    table = bundled_table("language/plain")
    starts, short = ("|".join(table[name].split()) for name in ("korean_starts", "korean_short"))
    return frozenset(table["english"].split()), compiled(f"(?:{starts})(?![실장동소관문층])|(?:{short})?<particle>*$")


def role_by_position(words: Words, start: int, end: int) -> str:
    text = words.text
    for name in words.of(*NAMES):
        gap = text[name.end : start] if name.end <= start else text[end : name.start]
        if name.start != start and not name.partial and pattern("and").fullmatch(gap):
            return "listed"
    described = (m for m in words.of("noun", "type", "status") if m.start >= end and m.value != "equipment")
    is_before_noun = any(pattern("before_noun").fullmatch(text[end : noun.start]) for noun in described)
    is_place = pattern("place_before").search(text[:start]) or pattern("place_after").match(text, end)
    return "place" if is_place or is_before_noun else ""


def _joined(words: Words, unknown: list[Mention]) -> Iterator[Mention]:
    """Neighbours are one name, as in "paint shop"."""
    run: list[Mention] = []
    for word in [*unknown, None]:
        if run and not (word and words.text[run[-1].end : word.start] in (" ", "-")):
            start, end = run[0].start, run[-1].end
            yield Mention("unknown", words.text[start:end], start, end, run[0].role or run[-1].role)
            run = []
        run += [word] if word else []
