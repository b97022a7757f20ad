"""One typed declaration for each tool. Its schema, grammar, dialog and help all follow from it."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from knowledge.base.wording import Phrase
from knowledge.pages import Citation
from tools.blocks import Block, Picture, blocks_of
from tools.sites.site import Change, SiteField

if TYPE_CHECKING:
    from tools.audit import Outcome
    from tools.context import Context
    from tools.desk.emergencies import Emergency
    from tools.language.drafts import Draft

Kind = Literal["action", "meta", "knowledge", "desk", "conversation"]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


class Question(Exception):
    """Something is missing or ambiguous, and the operator must say."""

    def __init__(
        self,
        key: str,
        choices: Iterable[object] = (),
        /,
        about: str = "",
        ids: Sequence[str] = (),
        unlisted: int = 0,
        **values: object,
    ) -> None:
        """`about` tells our model what was asked for, and `ids` are the things that the choices stand for."""
        self.about, self.ids = about, ids
        self.phrase = Phrase(f"ask.{key}", **values)
        self.choices, self.unlisted = list(choices), unlisted


@dataclass(frozen=True)
class Result:
    text: object = None
    """What the operator is told; anything that `say` can word."""
    about: Sequence[str] = ()
    """The ids that "it" or "those" may mean next."""
    changes: Sequence[Change] = ()
    """An action's preview. Only the gate applies it."""
    citations: Sequence[Citation] = ()
    sure: bool = False
    disagrees: bool = False
    undoes: str | None = None
    picture: bytes | None = None
    warnings: Sequence[Phrase] = ()
    send: Callable[[Change], Outcome] | None = None
    """Carries out the change, where that is a call of an imported tool. Only the keeper calls it."""
    blocks: Sequence[Block] = ()
    """What the operator is shown, after `text`."""
    title: object = None
    """Makes it a report, which can be opened and saved."""
    arguments: dict[str, Any] | None = None
    """Those that name exactly what it is about, where the call left that to the tool."""
    emergency: Emergency | None = None
    """What "who do I tell?" would be about next."""
    sequel: Callable[[], Result] | None = None
    """The whole result, which takes longer. This much is shown meanwhile."""

    @property
    def shown(self) -> list[Block]:
        return [*blocks_of(self.text), *self.blocks, *([Picture.of(self.picture)] if self.picture else [])]


@dataclass(frozen=True)
class Slot:
    """Makes a type an argument type: what our model may write for it, and the value that this stands for."""

    bind: Callable[[Draft, Context], object]
    """Returns None where the call does not say."""
    words: Sequence[str] = ()
    """The key words and kinds of mark that it takes bare."""
    clauses: Sequence[str] = ()
    ask: Callable[[Context], Question] | None = None
    about: str = ""
    """Of the questions that it raises."""


@dataclass(frozen=True)
class Tool:
    name: str
    kind: Kind
    description: str
    arguments: type[BaseModel]
    handler: Callable[..., Result]
    writes: SiteField | None = None
    needs_site: bool = True

    @cached_property
    def slots(self) -> dict[str, Slot]:
        fields = self.arguments.model_fields.items()
        return {name: note for name, info in fields for note in info.metadata if isinstance(note, Slot)}

    @cached_property
    def required(self) -> list[str]:
        return [name for name, info in self.arguments.model_fields.items() if info.is_required()]

    @cached_property
    def schema(self) -> dict[str, Any]:
        """As the prompt shows it, without a needless token."""
        properties = {name: _bare(schema) for name, schema in self.arguments.model_json_schema()["properties"].items()}
        parameters = {"type": "object", "properties": properties} | (
            {"required": self.required} if self.required else {}
        )
        return {"name": self.name, "description": self.description, "parameters": parameters}


def _bare(schema: dict[str, Any]) -> dict[str, Any]:
    options = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
    merged = schema | options[0] if len(options) == 1 else schema
    dropped = (
        {"title", "default"} | ({"anyOf"} if len(options) == 1 else set()) | ({"type"} if "enum" in merged else set())
    )
    return {key: value for key, value in merged.items() if key not in dropped}


def tool(
    kind: Kind, writes: SiteField | None = None, needs_site: bool = True
) -> Callable[[Callable[..., Result]], Tool]:
    """Declare a function of a Context and typed arguments as a tool. Our model learns it from resources/lines."""

    def declare(handler: Callable[..., Result]) -> Tool:
        types = get_type_hints(handler, include_extras=True)
        _, *parameters = inspect.signature(handler).parameters.values()
        fields: dict[str, Any] = {
            p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        arguments = create_model(handler.__name__, __config__=ConfigDict(extra="forbid", strict=True), **fields)
        description = " ".join((handler.__doc__ or "").split())
        return Tool(
            handler.__name__,
            kind,
            description,
            arguments,
            handler,
            writes,
            needs_site and kind != "conversation",
        )

    return declare
