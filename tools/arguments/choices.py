"""Arguments with a fixed set of values."""

from typing import Annotated, Literal

from pydantic import Field

from knowledge.base.wording import Phrase
from tools.arguments.amounts import copied_camera
from tools.arguments.filters import any_of
from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import TYPES, Draft
from tools.sites.site import DetectionType

MODES = ("add", "remove", "only")


def _switch(draft: Draft, context: Context) -> bool | None:
    if source := copied_camera(draft, context):
        return source.monitoring
    positions = draft.words(("on", "off"))
    return positions == ["on"] if len(positions) == 1 else None


def _mode(draft: Draft, context: Context) -> str | None:
    modes = draft.words(MODES) or (["only"] if "as" in draft.clauses else [])
    return modes[0] if len(modes) == 1 else None


def _types(draft: Draft, context: Context) -> list[str] | None:
    source = copied_camera(draft, context)
    return draft.words(TYPES) or (source.targets if source else None) or None


def _which_types(context: Context) -> Question:
    return Question("which_types", [Phrase(f"type.{name}") for name in TYPES])


Switch = Annotated[bool, Slot(_switch, ("on", "off"), ("as",), lambda _: Question("on_or_off"), "switch")]
Mode = Annotated[Literal["add", "remove", "only"], Slot(_mode, MODES, (), lambda _: Question("add_or_remove"), "mode")]
Types = Annotated[list[DetectionType], Field(min_length=1), Slot(_types, TYPES, ("as",), _which_types, "types")]
OnlyTypes = Annotated[list[DetectionType] | None, Field(min_length=1), any_of(TYPES)]
