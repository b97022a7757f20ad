"""The words by which documents speak of events, from resources/procedures/cues.toml."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import getitem

from knowledge.base.bundled import bundled_table

CUES = bundled_table("procedures/cues")
NEVER = "(?!)"
SENTENCE_BREAK = re.compile(
    r"(?<!\b[Ee]xt\.)(?<!\b[Nn]o\.)(?<!\b[Tt]el\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)(?<!\bMs\.)(?<!^\d\.)"
    r"(?<=[.!?])\s+(?=[^a-z\s])"
)


@cache
def cue(name: str) -> re.Pattern[str]:
    """The name is a path, such as "column.deadline"."""
    return re.compile(str(reduce(getitem, name.split("."), CUES)), re.IGNORECASE)


def sentences_of(text: str) -> list[str]:
    return SENTENCE_BREAK.split(text)


@dataclass(frozen=True)
class Event:
    """An alarm's type, or a kind of emergency."""

    name: str
    names: re.Pattern[str]
    unlike: re.Pattern[str]
    signs: re.Pattern[str]
    case_of: tuple[str, ...]
    is_a_thing: bool

    def is_named_in(self, text: str) -> bool:
        return bool(self.names.search(text) and self.names.search(self.unlike.sub(" ", text)))

    def is_told_by(self, report: str) -> bool:
        return self.is_named_in(report) or bool(self.signs.search(report))

    @property
    def with_wider(self) -> list[Event]:
        return [self, *map(event_called, self.case_of)]


@cache
def event_called(name: str) -> Event:
    """A type that only the site's detector knows goes by its own label."""
    entry = CUES["events"].get(name) or {
        "names": rf"\b{'[-_ ]'.join(map(re.escape, name.split('_')))}s?\b",
        "is_a_thing": True,
    }
    names, unlike, signs = (
        re.compile(entry.get(key, NEVER), re.IGNORECASE | re.MULTILINE) for key in ("names", "unlike", "signs")
    )
    return Event(name, names, unlike, signs, tuple(entry.get("case_of", ())), entry.get("is_a_thing", False))


@lru_cache(1024)
def events_named_in(text: str) -> frozenset[str]:
    return frozenset(name for name in CUES["events"] if event_called(name).is_named_in(text))
