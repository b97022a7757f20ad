"""The typed parts of a reply or a report, which the window, the terminal, JSON and PDF each render in their own way.

A handler fills them with anything that `say` can word, without knowing the language. A `Reply` holds them worded.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, is_dataclass, replace
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from knowledge.base.wording import Bilingual, Joined, Language, Phrase, lines, say

type Wordable = object
"""A string, a number, a Phrase, a Joined, a Bilingual or a UserError. None is shown as nothing."""
Tone = Literal["plain", "note", "good", "warning", "emergency"]
ProposalState = Literal["waiting", "confirmed", "unmade", "declined", "superseded", "closed"]
BULLET = "•"


@dataclass(frozen=True)
class Text:
    text: Wordable
    tone: Tone = "plain"
    _: KW_ONLY
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class Heading:
    text: Wordable
    _: KW_ONLY
    type: Literal["heading"] = "heading"


@dataclass(frozen=True)
class Table:
    headers: Sequence[Wordable]
    rows: Sequence[Sequence[Wordable]]
    _: KW_ONLY
    title: Wordable = ""
    figures: Sequence[int] = ()
    """The columns that hold figures, which are aligned to the right."""
    tones: Sequence[Tone] = ()
    """One for each row, or none."""
    unlisted: int = 0
    """How many further rows there are."""
    type: Literal["table"] = "table"


@dataclass(frozen=True)
class Facts:
    """Pairs of a name and its value."""

    rows: Sequence[tuple[Wordable, Wordable]]
    _: KW_ONLY
    title: Wordable = ""
    type: Literal["facts"] = "facts"


@dataclass(frozen=True)
class Items:
    items: Sequence[Wordable]
    _: KW_ONLY
    title: Wordable = ""
    numbered: bool = False
    unlisted: int = 0
    type: Literal["items"] = "items"


@dataclass(frozen=True)
class Check:
    text: Wordable
    done: bool = False
    note: Wordable = ""
    """Such as who ticked it, and when."""
    skipped: bool = False
    """It did not apply."""

    @property
    def mark(self) -> str:
        return "–" if self.skipped else "☑" if self.done else "☐"


@dataclass(frozen=True)
class Checklist:
    """A record of steps; it cannot be ticked."""

    items: Sequence[Check]
    _: KW_ONLY
    title: Wordable = ""
    type: Literal["checklist"] = "checklist"


@dataclass(frozen=True)
class Picture:
    data: str
    """A JPEG or PNG, in Base64."""
    caption: Wordable = ""
    _: KW_ONLY
    type: Literal["picture"] = "picture"

    @classmethod
    def of(cls, image: bytes, caption: Wordable = "") -> Self:
        return cls(base64.b64encode(image).decode(), caption)

    @property
    def image(self) -> bytes:
        return base64.b64decode(self.data)


@dataclass(frozen=True)
class Point:
    label: Wordable
    value: float
    caption: Wordable = ""
    """Shown in place of the bare value."""
    part: float = 0
    """How much of the value is picked out, such as the false alarms among all."""


@dataclass(frozen=True)
class Chart:
    points: Sequence[Point]
    _: KW_ONLY
    title: Wordable = ""
    shape: Literal["bars", "columns"] = "bars"
    """Bars lie, and rank things with long names. Columns stand, and follow time."""
    legend: Sequence[Wordable] = ()
    """The names of the value and of its part."""
    top: float = 0
    """The value at which the scale ends, if not the greatest."""
    type: Literal["chart"] = "chart"


@dataclass(frozen=True)
class Proposed:
    """Changes that were put to the operator. Only the runtime makes one."""

    changes: Items
    details: Sequence[Wordable] = ()
    warnings: Sequence[Wordable] = ()
    state: ProposalState = "waiting"
    _: KW_ONLY
    type: Literal["proposed"] = "proposed"

    @property
    def heading(self) -> Phrase:
        return Phrase("reply.confirm" if self.state == "waiting" else f"proposal.{self.state}")


Block = Annotated[
    Text | Heading | Table | Facts | Items | Checklist | Picture | Chart | Proposed, Field(discriminator="type")
]


type Layout = Callable[[Block], Wordable]


class Listed(Joined):
    """A list within running text: it can be said as it is, and in a reply it becomes a block."""

    def __init__(self, block: Items) -> None:
        super().__init__([plain(block)], "\n")
        self.block = block


def blocks_of(text: Wordable) -> list[Block]:
    """Running text, with each list in it as a block of its own."""
    blocks: list[Block] = []
    for is_list, run in groupby(_paragraphs(text), lambda part: isinstance(part, Listed)):
        parts = list(run)
        blocks += [part.block for part in parts] if is_list else [Text(lines(*parts))]
    return blocks


def _paragraphs(text: Wordable) -> Iterator[Any]:
    if type(text) is Joined and text.separator.startswith("\n") and _holds_list(text):
        for part in text.parts:
            yield from _paragraphs(part)
    elif text:
        yield text


def _holds_list(text: Wordable) -> bool:
    return isinstance(text, Listed) or (isinstance(text, Joined) and any(map(_holds_list, text.parts)))


def worded(blocks: Iterable[Block], language: Language) -> list[Block]:
    """The same blocks with nothing but strings and numbers in them, so that they can be stored."""

    def word(value: Any) -> Any:
        match value:
            case None:
                return ""
            case int() | float():
                return value
            case list():
                return [word(part) for part in value]
            case tuple():
                return tuple(map(word, value))
            case Picture():
                return replace(value, caption=word(value.caption))
            case _ if is_dataclass(value) and not isinstance(value, type | Bilingual):
                return replace(value, **{field.name: word(getattr(value, field.name)) for field in fields(value)})
        return say(value, language)

    return [word(block) for block in blocks]


def plain_text(blocks: Iterable[Block], language: Language, layout: Layout | None = None) -> str:
    """Without a layout, in as few characters as may be: for JSON, the clipboard and the model."""
    said = ((say((layout or plain)(block), language), isinstance(block, Heading)) for block in blocks)
    return "".join(text + ("\n" if is_heading else "\n\n") for text, is_heading in said if text).rstrip("\n")


def plain(block: Block) -> Wordable:
    match block:
        case Text(tone="warning"):
            return Joined(["⚠", block.text], " ")
        case Text() | Heading():
            return block.text
        case Picture():
            return block.caption
        case Table():
            rows = [_bulleted(_cells(row)) for row in block.rows]
            return lines(block.title or None, _cells(block.headers) if rows else None, *rows, more(block.unlisted))
        case Items():
            rows = [Joined([f"{n}." if block.numbered else BULLET, i], " ") for n, i in enumerate(block.items, 1)]
            return lines(block.title or None, *rows, more(block.unlisted))
        case Proposed():
            warnings = (plain(Text(warning, "warning")) for warning in block.warnings)
            return lines(
                block.heading, plain(block.changes) if block.changes.items else None, *block.details, *warnings
            )
        case Facts():
            rows = [_bulleted(Joined(pair, ": ")) for pair in block.rows]
        case Checklist():
            rows = [Joined([i.mark, Joined([i.text, i.note or None], " — ")], " ") for i in block.items]
        case Chart():
            rows = [_bulleted(Joined([point.label, caption_of(point)], ": ")) for point in block.points]
    return lines(block.title or None, *rows)


def more(unlisted: int) -> Phrase | None:
    return Phrase("value.more", count=unlisted) if unlisted else None


def caption_of(point: Point) -> Wordable:
    return point.caption or f"{point.value:g}"


def _bulleted(text: Wordable) -> Joined:
    return Joined([BULLET, text], " ")


def _cells(row: Sequence[Wordable]) -> Joined:
    """Empty cells keep their place, except at the end."""
    cells = ["–" if cell in (None, "") else cell for cell in row]
    while cells[1:] and cells[-1] == "–":
        cells.pop()
    return Joined(cells, " | ")
