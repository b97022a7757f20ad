"""An operator's line, with the things that it mentions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

from knowledge.base.bundled import bundled_table

NAMES = ("camera", "area", "scenario", "alarm")
QUANTITIES = ("number", "duration")
SHORTEST_ASIDE = 3  # words


@dataclass(frozen=True)
class Mention:
    kind: str
    value: Any
    """For a name, the ids that it may mean: none if unknown, several if ambiguous."""
    start: int
    end: int
    role: str = ""
    """What the neighbouring words make of it: "by", "until", "except" and so on."""
    partial: bool = False
    plural: bool = False
    spelling: str = ""
    """The right one, for a key word that was mistyped."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass(frozen=True)
class Words:
    text: str
    mentions: tuple[Mention, ...]

    def of(self, *kinds: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind in kinds]

    def values(self, kind: str) -> list[Any]:
        return list(dict.fromkeys(mention.value for mention in self.of(kind)))

    def has(self, *cues: str) -> bool:
        return any(mention.kind == "cue" and mention.value in cues for mention in self.mentions)

    @property
    def means_several(self) -> bool:
        return self.has("all", "plural") and not self.has("one")

    @property
    def points_back(self) -> bool:
        """A question that speaks of alarms outright is narrowed only by a word that goes with them."""
        pronouns = [cue for cue in self.of("cue") if cue.value == "pronoun"]
        nouns = [noun for noun in self.of("noun") if noun.value == "alarm"]
        if not (nouns and self.has("plural", "all", "survey")):
            return bool(pronouns)
        strong = (cue for cue in pronouns if not pattern("weak_pointer").match(self.text, cue.start))
        return any(self.in_one_clause(cue, noun) for cue in strong for noun in nouns)

    def is_only_about_settings(self, sort: str) -> bool:
        """Naming a camera in order to change it is not naming its alarms or scenarios."""
        speaks_of_sort = self.of(sort, "status", "type", "order") or sort in self.values("noun") or self.has("pronoun")
        return bool(self.of("camera", "area") and self.of("setting", "switch") and not speaks_of_sort)

    def quote(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def split(self, at: str) -> list[Words]:
        """Cut after each match of the named pattern."""
        cuts = [found.end() for found in pattern(at).finditer(self.text)]
        return [self._part(start, end) for start, end in pairwise([0, *cuts, len(self.text)]) if start < end]

    def clause_of(self, mention: Mention) -> Words:
        return self._part(*self._clause_bounds(mention))

    def in_one_clause(self, one: Mention, other: Mention) -> bool:
        return self._clause_bounds(one) == self._clause_bounds(other)

    def _clause_bounds(self, mention: Mention) -> tuple[int, int]:
        cuts = [found.end() for found in pattern("clause_break").finditer(self.text)]
        start = max((cut for cut in cuts if cut <= mention.start), default=0)
        return start, min((cut for cut in cuts if cut >= mention.end), default=len(self.text))

    def _part(self, start: int, end: int) -> Words:
        inside = [m for m in self.mentions if start <= m.start and m.end <= end]
        return Words(self.text[start:end], tuple(replace(m, start=m.start - start, end=m.end - start) for m in inside))

    def is_aside(self, mention: Mention) -> bool:
        """Whether it stands in a clause of its own that is about something else, as a reason usually does."""
        clause = self.clause_of(mention)
        telling = [m for m in clause.of(*NAMES, "setting", "switch", "direction", "edit") if not m.partial]
        return (
            len(re.findall(r"\S*\w\S*", clause.text)) >= SHORTEST_ASIDE
            and not telling
            and not clause.has("pronoun", "asking")
        )

    def rewritten(self, replacements: dict[Mention, str]) -> str:
        text, done_from = self.text, len(self.text) + 1
        for mention in sorted(replacements, key=lambda mention: -mention.start):
            if mention.start < done_from:  # One word may mention two things.
                text, done_from = text[: mention.start] + replacements[mention] + text[mention.end :], mention.start
        return text


def lists_among(text: str, mentions: Iterable[Mention]) -> list[list[Mention]]:
    """Group the mentions that only words like "and" separate."""
    lists: list[list[Mention]] = []
    for mention in sorted(mentions, key=lambda mention: mention.start):
        if lists and pattern("list_gap").fullmatch(text[lists[-1][-1].end : mention.start]):
            lists[-1].append(mention)
        else:
            lists.append([mention])
    return lists


def is_free(start: int, end: int, taken: Sequence[Mention]) -> bool:
    return not any(mention.overlaps(start, end) for mention in taken)


def grammar() -> dict[str, Any]:
    return bundled_table("language/grammar")


def expand(expression: str) -> str:
    """Write out each <name> of a pattern from resources/language/grammar.toml."""
    return re.sub(r"(?<!\(\?P)<(\w+)>", lambda name: f"(?:{expand(grammar()['patterns'][name[1]])})", expression)


@cache
def compiled(expression: str) -> re.Pattern[str]:
    return re.compile(expand(expression), re.IGNORECASE)


def pattern(name: str) -> re.Pattern[str]:
    return compiled(f"<{name}>")
