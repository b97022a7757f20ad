"""One typed declaration for each tool. Its schema, grammar, reading, dialog and help all follow from it."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from knowledge.base.bundled import bundled_table
from knowledge.base.wording import Language, Phrase
from knowledge.pages import Citation
from tools.blocks import Block, Picture, blocks_of
from tools.sites.site import Change, SiteField, Snapshot

if TYPE_CHECKING:
    from tools.audit import Outcome
    from tools.context import Context, Reading
    from tools.desk.emergencies import Emergency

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
        wants_free_text: bool = False,
        unlisted: int = 0,
        **values: object,
    ) -> None:
        self.wants_free_text = wants_free_text
        self.phrase = Phrase(f"ask.{key}", **values)
        self.choices, self.unlisted = list(choices), unlisted


@dataclass(frozen=True)
class Result:
    text: object = None
    """What the operator is told; anything that `say` can word."""
    facts: object = None
    """What the model is told, if that differs; anything that JSON can hold."""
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
    """Makes a type an argument type: how it is read from the operator's words, and checked against them."""

    read: Callable[[Reading], object]
    """Returns None where the words do not say."""
    ask: Callable[[Context], Question] | None = None
    options: Callable[[Snapshot], list[str]] | None = None
    """The live ids that the grammar admits."""
    ground: Callable[[Any, Context], object] | None = None
    """The value to act on; raises Question if the operator's words do not bear it out."""
    read_last: bool = False
    is_insisted_on: bool = False
    """The gate reads it from the words where a call leaves it out."""
    resolve: Callable[[Any, Context], object] | None = None
    """In place of `ground` for a call from a button, whose words need bear nothing out."""


@dataclass(frozen=True)
class Examples:
    """Phrasings that mean one tool, with the arguments that their wording implies."""

    phrases: dict[Language, list[str]]
    arguments: dict[str, Any]


def bundled_examples(name: str) -> list[Examples]:
    groups = bundled_table(f"examples/{name}")["examples"]
    return [Examples({"en": group["en"], "ko": group["ko"]}, group.get("arguments", {})) for group in groups]


@dataclass(frozen=True)
class Tool:
    name: str
    kind: Kind
    description: str
    arguments: type[BaseModel]
    handler: Callable[..., Result]
    examples: Sequence[Examples]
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

    def live_schema(self, site: Snapshot) -> dict[str, Any]:
        """As the grammar enforces it. A required argument may be null, which has the operator asked."""
        properties = dict(self.schema["parameters"]["properties"])
        for name, slot in self.slots.items():
            if slot.options:
                ids = slot.options(site)
                properties[name] = properties[name] | {"items": {"enum": ids}} if ids else {"type": "null"}
            if name in self.required and slot.ask:
                properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
        return {"type": "object", "properties": properties, "required": self.required, "additionalProperties": False}


def _bare(schema: dict[str, Any]) -> dict[str, Any]:
    options = [option for option in schema.get("anyOf", []) if option != {"type": "null"}]
    merged = schema | options[0] if len(options) == 1 else schema
    dropped = (
        {"title", "default"} | ({"anyOf"} if len(options) == 1 else set()) | ({"type"} if "enum" in merged else set())
    )
    return {key: value for key, value in merged.items() if key not in dropped}


def tool(
    kind: Kind, writes: SiteField | None = None, needs_site: bool = True, is_ranked: bool = True
) -> Callable[[Callable[..., Result]], Tool]:
    """Declare a function of a Context and typed arguments as a tool. Its examples are in resources/examples."""

    def declare(handler: Callable[..., Result]) -> Tool:
        types = get_type_hints(handler, include_extras=True)
        _, *parameters = inspect.signature(handler).parameters.values()
        fields: dict[str, Any] = {
            p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        arguments = create_model(handler.__name__, __config__=ConfigDict(extra="forbid", strict=True), **fields)
        description = " ".join((handler.__doc__ or "").split())
        examples = bundled_examples(handler.__name__) if is_ranked else []
        return Tool(
            handler.__name__,
            kind,
            description,
            arguments,
            handler,
            examples,
            writes,
            needs_site and kind != "conversation",
        )

    return declare
