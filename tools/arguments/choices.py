"""Arguments with a fixed set of values, each named by key words."""

from collections.abc import Callable
from typing import Annotated, Literal, get_args

from pydantic import Field

from knowledge.base.wording import Phrase
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.words import Mention, Words, compiled, lists_among, pattern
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


def singled_out(words: Words) -> list[Mention]:
    """The types to which the words limit a request, or which they leave out of it."""

    def is_singled_out(listed: list[Mention]) -> bool:
        before, after = words.text[: listed[0].start], pattern("clause_break").split(words.text[listed[-1].end :])[0]
        is_named = pattern("of_type").match(after) and not pattern("complaint").search(after)
        is_only = compiled("<only_before>$").search(before) or pattern("only_after").match(after)
        return bool(listed[0].role == "except" or is_only or is_named) and not words.is_aside(listed[0])

    if words.has("which") and not words.of("camera"):
        return []
    return [kind for listed in lists_among(words.text, words.of("type")) if is_singled_out(listed) for kind in listed]


def _read_only_types(reading: Reading) -> list[str] | None:
    mentions = singled_out(reading.words)
    reading.used.update(mentions)
    types = sorted({mention.value for mention in mentions if mention.role != "except"})
    if mentions and not types:
        raise _which_types(list(get_args(DetectionType)))
    return types or None


def _grounded_types(types: list[str], context: Context) -> list[str]:
    said = {mention.value for mention in context.words.of("type") if mention.role != "except"}
    if not said.issuperset(types):
        raise _which_types(sorted(said) or list(get_args(DetectionType)))
    return types


def _which_types(types: list[str]) -> Question:
    return Question("which_types", [Phrase(f"type.{name}") for name in types])


Switch = Annotated[bool, Slot(_read_switch, lambda _: Question("on_or_off"))]
Mode = Annotated[Literal["add", "remove", "only"], Slot(_read_mode, lambda _: Question("add_or_remove"))]
Types = Annotated[
    list[DetectionType], Field(min_length=1), Slot(_read_types, lambda _: _which_types(list(get_args(DetectionType))))
]
OnlyTypes = Annotated[
    list[DetectionType] | None,
    Field(min_length=1),
    Slot(_read_only_types, ground=_grounded_types, is_insisted_on=True),
]
