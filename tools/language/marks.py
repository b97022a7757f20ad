"""An operator's line, with its names, amounts and times marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

MarkKind = Literal["camera", "area", "scenario", "alarm", "number", "duration", "clock", "period", "system", "quote"]
NAMES: tuple[MarkKind, ...] = ("camera", "area", "scenario", "alarm")


@dataclass(frozen=True)
class Mark:
    kind: MarkKind
    value: Any
    """For a name, the ids that it may mean: none if unknown, several if ambiguous."""
    start: int
    end: int
    words: str = ""
    """As they were typed."""
    is_partial: bool = False
    """It may as well be an ordinary word: part of a name, or the "one" of "the smoke one"."""
    scenarios: tuple[str, ...] = ()
    """Those that the same words may mean, where a camera or an area has taken them."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass(frozen=True)
class Line:
    text: str = ""
    marks: tuple[Mark, ...] = ()

    def of(self, *kinds: MarkKind) -> list[Mark]:
        return [mark for mark in self.marks if mark.kind in kinds]

    def without(self, *kinds: MarkKind) -> str:
        text = self.text
        for mark in reversed(self.of(*kinds)):
            text = f"{text[: mark.start]} {text[mark.end :]}"
        return text


def is_free(start: int, end: int, taken: Sequence[Mark]) -> bool:
    return not any(mark.overlaps(start, end) for mark in taken)
