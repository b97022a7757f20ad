"""Arguments with a fixed set of values, each named by key words."""

from collections.abc import Callable
from typing import Annotated, Literal, get_args

from pydantic import Field

from knowledge.base.wording import Phrase
from tools.context import Reading
from tools.declaration import Question, Slot
from tools.language.words import lists_among
from tools.sites.site import DetectionType


def sole(kind: str) -> Callable[[Reading], str | None]:
    def read(reading: Reading) -> str | None:
        values = {mention.value for mention in reading.take(kind)}
        return values.pop() if len(values) == 1 else None

    return read


def _read_switch(reading: Reading) -> bool | None:
    position = sole("switch")(reading)
    return None if position is None else position == "on"


def _read_types(reading: Reading) -> list[str] | None:
    """Types in two places may be a request and its reason, or two requests: only the operator knows."""
    lists = [{mention.value for mention in listed} for listed in lists_among(reading.words.text, reading.take("type"))]
    if any(types != lists[0] for types in lists):
        raise _which_types(sorted(set().union(*lists)))
    return sorted(lists[0]) if lists else None


def _read_mode(reading: Reading) -> str | None:
    """The ranking says which it is; this only rules out the readings that would lose a type unasked."""
    words = reading.words
    if any(mention.role == "except" for mention in words.of("type")) and words.has("all"):
        if not {"remove", "off"} & {*words.values("edit"), *words.values("switch")}:
            raise Question("add_or_remove")
        return "only"
    may_lose = {"remove", "only", "off"} & {*words.values("edit"), *words.values("switch")} or words.has("negation")
    return None if may_lose else "add"


def _which_types(types: list[str]) -> Question:
    return Question("which_types", [Phrase(f"type.{name}") for name in types])


Switch = Annotated[bool, Slot(_read_switch, lambda _: Question("on_or_off"))]
Mode = Annotated[Literal["add", "remove", "only"], Slot(_read_mode, lambda _: Question("add_or_remove"))]
Types = Annotated[
    list[DetectionType], Field(min_length=1), Slot(_read_types, lambda _: _which_types(list(get_args(DetectionType))))
]
