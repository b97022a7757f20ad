"""Breaking rich text into pages. Qt's own way cuts through a table's rows, and parts a heading from what it heads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QTextDocument

type Band = tuple[float, float]
"""A top and a bottom."""

TOUCHING = 0.6  # pixels


@dataclass(frozen=True)
class Piece:
    document: QTextDocument
    gap: float = 5
    """Above it."""
    has_header: bool = False
    """Its first row is repeated on each page."""
    stays_with_next: bool = False

    @cached_property
    def height(self) -> float:
        return self.document.size().height()

    @cached_property
    def row_ends(self) -> list[float]:
        """Where it is best broken: between rows or paragraphs."""
        return [*_between(self._bands(by_line=False)), self.height][self.has_header :]

    @cached_property
    def line_ends(self) -> list[float]:
        return list(_between(self._bands(by_line=True)))

    @cached_property
    def header_height(self) -> float:
        return next(_between(self._bands(by_line=False))) if self.has_header else 0

    def _bands(self, by_line: bool) -> Iterator[Band]:
        block, layout = self.document.begin(), self.document.documentLayout()
        while block.isValid():
            if block.text():
                place, text = layout.blockBoundingRect(block), block.layout()
                lines = [text.lineAt(number) for number in range(text.lineCount())] if by_line else []
                yield from ((place.top() + line.y(), place.top() + line.y() + line.height()) for line in lines)
                yield from [] if by_line else [(place.top(), place.bottom())]
            block = block.next()


@dataclass(frozen=True)
class Slice:
    document: QTextDocument
    top: float
    bottom: float
    place: float
    """Of its top, on the page."""

    def draw(self, painter: QPainter) -> None:
        layout = self.document.documentLayout()
        shown = QRectF(0, self.top, self.document.textWidth(), self.bottom - self.top)
        ink = layout.PaintContext()
        ink.clip = shown.adjusted(0, 2, 0, -2)  # The next row would be drawn too: unseen, but found by a search.
        ink.palette.setColor(ink.palette.ColorRole.Text, Qt.GlobalColor.black)
        painter.save()
        painter.translate(0, self.place - self.top)
        painter.setClipRect(shown)
        layout.draw(painter, ink)
        painter.restore()


def paginated(pieces: Sequence[Piece], height: float) -> list[list[Slice]]:
    pages, used = [list[Slice]()], 0.0
    for number, piece in enumerate(pieces):
        if used and height - used < _least_room(pieces, number) <= height:
            pages.append([])
            used = 0
        used, top = used + (piece.gap if used else 0), 0.0
        while top < piece.height:
            bottom = _break_at(piece, top, height - used, height)
            if bottom > top:
                pages[-1].append(Slice(piece.document, top, bottom, used))
                used, top = used + bottom - top, bottom
            if top < piece.height:
                used = piece.header_height if top and piece.header_height < height / 2 else 0
                pages.append([Slice(piece.document, 0, used, 0)] if used else [])
    return pages


def _least_room(pieces: Sequence[Piece], first: int) -> float:
    room = 0.0
    for piece in pieces[first:]:
        if not piece.stays_with_next or piece is pieces[-1]:
            break
        room += piece.gap + piece.height
    return room + piece.gap + piece.row_ends[0]


def _break_at(piece: Piece, top: float, room: float, page_height: float) -> float:
    """`top` itself if the next row is better begun on a new page. One that no page would hold is broken."""
    if ends := [end for end in piece.row_ends if top < end <= top + room]:
        return ends[-1]
    row_end = next(end for end in piece.row_ends if end > top)
    if row_end - top <= page_height - piece.header_height:
        return top
    ends = [end for end in piece.line_ends if max(top, piece.header_height) < end <= top + room]
    return ends[-1] if ends else top + room if room > page_height / 2 else top


def _between(bands: Iterable[Band]) -> Iterator[float]:
    """The middle of each gap that none of them crosses."""
    reached = None
    for top, bottom in sorted(bands):
        if reached is not None and top > reached - TOUCHING:
            yield (reached + top) / 2
        reached = max(reached or 0, bottom)
