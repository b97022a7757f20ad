"""Pages, their blocks, and the passages by which they are found."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel

from knowledge.base.visible import displayable
from knowledge.base.wording import HANGUL

PASSAGE_SIZE = 420  # in Latin characters; about what the embedder reads
HANGUL_SIZE = 2.2  # a syllable costs the embedder this many Latin characters
HEADINGS_IN_CONTEXT = 2
PIECE = re.compile(r"\S.{0,300}?(?:[.!?](?=\s)(?<![\d\s].[.])|$)|\S.{0,180}(?=\s)|\S{1,181}", re.DOTALL)
Shown = Annotated[str, AfterValidator(displayable)]
Box = tuple[float, float, float, float]
Unread = Literal["", "blank", "scan", "no_ocr", "illegible", "failed"]
"""Why a page has no text; "scan" means that OCR is still to come."""


class Block(NamedTuple):
    kind: Literal["heading", "text", "caption", "header", "row"]
    text: str
    """A row's cells are separated by tabs."""
    box: Box
    """In shares of the upright page's width and height."""
    rank: int = 0
    """Of a heading: it ends the sections of the same or a higher rank."""


class Outline(NamedTuple):
    """What is in force at one place in a document."""

    headings: tuple[tuple[int, str], ...] = ()
    table_header: str = ""

    def after(self, block: Block) -> Outline:
        if block.kind == "heading":
            return Outline((*(outer for outer in self.headings if outer[0] < block.rank), (block.rank, block.text)))
        header = block.text if block.kind == "header" else self.table_header if block.kind == "row" else ""
        return Outline(self.headings, header)

    @property
    def section(self) -> str:
        return " › ".join(text for _, text in self.headings[-HEADINGS_IN_CONTEXT:])


@dataclass(frozen=True)
class Piece:
    """A sentence, a heading or a row: the least that is quoted."""

    text: str
    block: int
    outline: Outline


class Passage(NamedTuple):
    start: int
    end: int
    """Among the page's pieces."""
    context: str
    text: str

    @property
    def in_context(self) -> str:
        return f"{self.context}\n{self.text}".strip()


class Page(BaseModel, frozen=True):
    number: int
    """Physical, counted from 1."""
    blocks: tuple[Block, ...] = ()
    outline: Outline = Outline()
    """As it stands at the top of the page."""
    label: str = ""
    """The page number as printed."""
    running: str = ""
    """The header and footer. They are never quoted, but may be all that names the subject."""
    turn: float = 0
    """Degrees clockwise that set the page upright."""
    is_contents: bool = False
    by_ocr: bool = False
    unread: Unread = ""

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @property
    def last_outline(self) -> Outline:
        return self.outline if self.is_contents else reduce(Outline.after, self.blocks, self.outline)

    @cached_property
    def pieces(self) -> list[Piece]:
        pieces, outline = [], self.outline
        for number, block in enumerate(self.blocks):
            outline = outline.after(block)
            is_whole = size_of(block.text) <= (PASSAGE_SIZE if block.kind == "row" else PASSAGE_SIZE / 3)
            pieces += [
                Piece(text, number, outline) for text in ([block.text] if is_whole else PIECE.findall(block.text))
            ]
        return pieces

    @cached_property
    def passages(self) -> list[Passage]:
        """Cut at headings, and then between sentences or rows. A table of contents has none."""
        return [] if self.is_contents else [self._passage(start, end) for start, end in self._cuts()]

    def kind_of(self, piece: Piece) -> str:
        return self.blocks[piece.block].kind

    def _cuts(self) -> Iterator[tuple[int, int]]:
        start, size, has_body = 0, 0.0, False
        for place, piece in enumerate(self.pieces):
            is_lead = self.kind_of(piece) in ("heading", "header")
            size += size_of(piece.text)
            if (size > PASSAGE_SIZE and place > start) or (is_lead and has_body and size > PASSAGE_SIZE / 4):
                yield start, place
                start, size, has_body = place, size_of(piece.text), False
            has_body = has_body or not is_lead
        if self.pieces:
            yield start, len(self.pieces)

    def _passage(self, start: int, end: int) -> Passage:
        text, outline = joined(self.pieces[start:end]), self.pieces[start].outline
        context = [*(heading for _, heading in outline.headings[-HEADINGS_IN_CONTEXT:]), outline.table_header]
        return Passage(start, end, "\n".join(part[:100] for part in context if part not in text), text)


def size_of(text: str) -> float:
    return len(text) + 1 + (0 if text.isascii() else (HANGUL_SIZE - 1) * len(HANGUL.findall(text)))


def joined(pieces: Sequence[Piece]) -> str:
    gaps = (" " if place and pieces[place - 1].block == piece.block else "\n" for place, piece in enumerate(pieces))
    return "".join(gap + piece.text for gap, piece in zip(gaps, pieces, strict=True))[1:]


class Citation(BaseModel):
    document: int
    file: str
    title: Shown
    """The file's name, numbered if another document has it too."""
    page: int
    quote: Shown = ""
    label: Shown = ""
    section: Shown = ""
    table_header: Shown = ""
    """Of the rows that the quote begins with."""
    headers: list[Shown] = []
    """The lines, here or in the quote, that head a table."""
    warnings: list[Shown] = []
    """Those of the page, unless the quote holds them."""
    continues: bool = False
    """It carries on the procedure of the citation before it."""
    is_in_reply: bool = False
    """The reply sets the quote out itself, so only its source is shown."""
    by_ocr: bool = False
    boxes: list[Box] = []
    turn: float | None = None
