"""The words of an API and of a request to it, brought to one English spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from knowledge.base.bundled import bundled_table
from knowledge.terms import stem

Effect = Literal["read", "create", "update", "delete", "other"]
PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[가-힣]+")
LONGEST_PHRASE = 3  # words


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(map(stem, bundled_table("api_words")[name].split()))


def pieces_of(text: str) -> list[str]:
    """getHTTPLogs, get_http_logs and "get HTTP logs" come out the same."""
    return [piece.lower() for piece in PIECE.findall(unicodedata.normalize("NFKC", text))]


def stems_of(text: str) -> list[str]:
    return [found for found in map(stem, pieces_of(text)) if found not in word_list("filler")]


@cache
def _glossary() -> dict[str, set[str]]:
    """From an English phrase's stems, or a Korean phrase without its spaces, to the stems that may stand for it."""
    glossary: dict[str, set[str]] = defaultdict(set)
    for group in bundled_table("api_words")["groups"]:
        phrases = [phrase.strip() for phrase in group.split("|")]
        english = {stem(phrase) for phrase in phrases if phrase.isascii() and " " not in phrase}
        for phrase in phrases:
            glossary[_key(phrase.split())] |= english
    return dict(glossary)


def _key(words: list[str]) -> str:
    return " ".join(map(stem, words)) if words[0].isascii() else "".join(words)


@dataclass(frozen=True)
class Term:
    spelling: str
    own: str
    alike: frozenset[str]
    is_name: bool = False
    """Capitalised or numbered, as a particular thing's name is."""

    @property
    def stems(self) -> frozenset[str]:
        return self.alike | {self.own}


def terms_in(text: str) -> list[Term]:
    text = unicodedata.normalize("NFKC", text)
    found, terms = list(PIECE.finditer(text)), []
    words = [match[0].lower() for match in found]
    for place, (word, match) in enumerate(zip(words, found, strict=True)):
        runs = [words[place : place + size] for size in range(1, LONGEST_PHRASE + 1)]
        if word.isascii():
            alike = frozenset().union(*(_glossary().get(_key(run), ()) for run in runs))
            if word in ("who", "whom", "whose") or stem(word) in word_list("roles"):
                alike |= word_list("people")
            if stem(word) not in word_list("filler") or alike:
                terms.append(Term(word, stem(word), alike, word.isdecimal() or (place > 0 and match[0][0].isupper())))
        else:
            terms += _korean(word, "".join(runs[-1]))
    return terms


def _korean(word: str, onwards: str) -> list[Term]:
    """Compounds are written without spaces, and take endings: the longest known phrases are read from the left."""
    terms, start = [], 0
    while start < len(word):
        known = (onwards[start:end] for end in range(len(onwards), start, -1) if onwards[start:end] in _glossary())
        phrase = next(known, "")
        if len(phrase) == 1 and (start or not re.fullmatch(bundled_table("api_words")["ending"], word[1:])):
            phrase = ""
        terms += [Term(phrase, phrase, frozenset(_glossary()[phrase]))] if phrase else []
        start += len(phrase) or 1
    bare = re.sub(f"(?<=..){bundled_table('api_words')['ending']}$", "", word)
    is_filler = re.fullmatch(bundled_table("api_words")["korean_filler"], word)
    return terms or ([] if is_filler else [Term(bare, bare, frozenset())])


@dataclass(frozen=True)
class Sense:
    """What a name such as `cancelOrder` does, and to what."""

    verb: str
    effect: Effect | None
    nouns: tuple[str, ...]

    @property
    def is_command(self) -> bool:
        return self.effect not in (None, "read") and not self.nouns


def effect_of(verb: str) -> Effect | None:
    effects: tuple[Effect, ...] = ("read", "create", "update", "delete", "other")
    return next((effect for effect in effects if verb in word_list(effect)), None)


@lru_cache(maxsize=20_000)
def sense_of(name: str) -> Sense:
    pieces = [piece for piece in pieces_of(name) if not piece.isdecimal()]
    if is_check(name):
        kept = (piece for piece in pieces if not is_check(piece) and not effect_of(stem(piece)))
        return Sense("", "read", tuple(stems_of(" ".join(kept))))
    # "Locks" and "locked" ask for no lock.
    verbs = [stem(p) for p in pieces if effect_of(stem(p)) and not _is_inflected(p)]
    verb = verbs[-1 if "." in name else 0] if verbs else ""
    nouns = (
        found
        for found in map(stem, pieces)
        if found != verb and found not in word_list("filler") | word_list("plumbing")
    )
    return Sense(verb, effect_of(verb), tuple(nouns))


def is_check(name: str) -> bool:
    """Whether it asks if something may be done, as `canStop` and `refundable` do. `checks` and `checkIn` do not."""
    pieces = pieces_of(name)
    asks = set(bundled_table("api_words")["checking"].split()).intersection(pieces) and not {"in", "out"} & set(pieces)
    is_able = any(p.endswith("able") and effect_of(stem(p)) and p not in ("enable", "disable") for p in pieces)
    return is_able or bool(
        asks and ("check" not in pieces or any(effect_of(stem(p)) in ("other", "delete") for p in pieces))
    )


def _is_inflected(word: str) -> bool:
    return word.endswith(("s", "ing", "ed")) and not word.endswith("ss")


def wanted_effects(text: str, terms: Sequence[Term]) -> list[Effect]:
    """By the verbs. A question without one asks to read; an order with an unknown one, to change something."""
    verbs = [
        word
        for t in terms
        if not t.is_name and not _is_inflected(t.spelling)
        for word in ([t.own] if effect_of(t.own) else t.alike)
    ]
    effects = {effect for word in verbs if (effect := effect_of(word))}
    question, sequence = (bundled_table("api_words")[name] for name in ("question", "sequence"))
    if re.search(question, text, re.IGNORECASE) and not re.search(sequence, text, re.IGNORECASE):
        return ["read"]
    if changes := effects - {"read"}:
        return ["create", "update", "delete", "other"] if "other" in changes else [*changes, "other"]
    return ["read"] if effects else []
