"""The lines of text on a page, with lost spaces put back. Runs in a worker process."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import pymupdf

from knowledge.markers import ITEM

FLAGS = pymupdf.TEXT_MEDIABOX_CLIP  # No images; ligatures become letters and odd spaces plain ones.
UNSPACED = re.compile("[가-힣]{14}")
WORD_GAP, CELL_GAP, MARKER_GAP = 0.2, 1.2, 5  # in font sizes
CellAt = Callable[[float, float], int | None]


@dataclass(slots=True)
class Line:
    text: str
    x0: float
    y0: float
    x1: float
    y1: float
    size: float
    bold: bool
    ends_in_space: bool = False
    cell: int | None = None
    """Of a ruled table."""

    def shares_row(self, other: Line) -> bool:
        return abs(self.y0 + self.y1 - other.y0 - other.y1) < max(self.size, other.size)

    def shares_column(self, other: Line) -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1

    def take_in(self, other: Line) -> None:
        self.x0, self.y0 = min(self.x0, other.x0), min(self.y0, other.y0)
        self.x1, self.y1 = max(self.x1, other.x1), max(self.y1, other.y1)


@dataclass
class Sheet:
    """A page turned so that its text is upright."""

    page: pymupdf.Page
    turn: float
    lines: list[Line]


def sheet_of(page: pymupdf.Page, by_letter: bool = False) -> Sheet:
    raw = _raw_lines(page, "dict")
    letters: Counter[int] = Counter()
    for line in raw:
        letters[-round(math.atan2(*line["dir"][::-1]) / (math.pi / 2)) % 4 * 90] += len(_text(line))
    turn = letters.most_common(1)[0][0] if letters else page.rotation
    if turn or page.rotation:
        copy = pymupdf.open()
        copy.insert_pdf(page.parent, from_page=page.number, to_page=page.number, links=False)
        page = copy[0]
        page.set_rotation(turn)
        page.remove_rotation()
        raw = _raw_lines(page, "dict")
    # MuPDF infers no spaces between Hangul syllables; measuring the gaps ourselves is four times slower.
    if by_letter or any(UNSPACED.search(_text(line)) for line in raw):
        return Sheet(page, turn, lines_by_letter(page))
    return Sheet(page, turn, _whole(_line(_text(line), line["bbox"], line["spans"]) for line in raw))


def lines_by_letter(page: pymupdf.Page, cell_at: CellAt = lambda x, y: None) -> list[Line]:
    """Each line is cut where it passes from one cell into another."""
    return _whole(part for line in _raw_lines(page, "rawdict") for part in _parts(line, cell_at))


def _parts(line: dict[str, Any], cell_at: CellAt) -> Iterator[Line]:
    letters = [(letter["c"], letter["bbox"], span) for span in line["spans"] for letter in span["chars"]]
    middle = (line["bbox"][1] + line["bbox"][3]) / 2
    for cell, group in groupby(letters, lambda letter: cell_at((letter[1][0] + letter[1][2]) / 2, middle)):
        signs, boxes, spans = zip(*group, strict=True)
        gaps = [0, *(box[0] - before[2] for before, box in pairwise(boxes))]
        text = "".join(" " * (gap > WORD_GAP * s["size"]) + c for c, gap, s in zip(signs, gaps, spans, strict=True))
        inked = [box for sign, box in zip(signs, boxes, strict=True) if sign != " "] or boxes
        box = (min(b[0] for b in inked), line["bbox"][1], max(b[2] for b in inked), line["bbox"][3])
        part = _line(text, box, [span | {"text": sign} for sign, span in zip(signs, spans, strict=True)][::3])
        part.cell = cell
        yield part


def _raw_lines(page: pymupdf.Page, form: str) -> list[dict[str, Any]]:
    return [line for block in page.get_text(form, flags=FLAGS)["blocks"] for line in block["lines"]]


def _text(line: dict[str, Any]) -> str:
    return "".join([span["text"] for span in line["spans"]])


def _line(text: str, box: tuple[float, float, float, float], spans: list[dict[str, Any]]) -> Line:
    inked = [span for span in spans if span["text"].strip()] or spans
    size = max(inked, key=lambda span: len(span["text"]))["size"] or 1
    bold = all(span["flags"] & pymupdf.TEXT_FONT_BOLD for span in inked)
    clean = unicodedata.normalize("NFC", " ".join(text.replace("\xad", "-").split()).encode(errors="replace").decode())
    return Line(clean, *box, size, bold, text.endswith(" "))


def _whole(parts: Iterable[Line]) -> list[Line]:
    """Join the parts of each line, and a list's marker to its text."""
    lines: list[Line] = []
    seen = set()
    for part in parts:
        # Some files make bold text by printing it several times over.
        x, y = round(part.x0 / 2), round(part.y0 / 2)
        if not part.text or any((part.text, x + a, y + b) in seen for a in (-1, 0, 1) for b in (-1, 0, 1)):
            continue
        seen.add((part.text, x, y))
        last = lines[-1] if lines else None
        if last and last.cell == part.cell and last.shares_row(part):
            gap, is_marker = (part.x0 - last.x1) / last.size, ITEM.fullmatch(last.text) and not part.text[0].isdigit()
            if gap < -CELL_GAP and part.text in last.text:
                continue
            if -CELL_GAP < gap < (MARKER_GAP if is_marker else CELL_GAP):
                last.bold = part.bold and (last.bold or bool(is_marker))
                last.size = part.size if len(part.text) > len(last.text) else last.size
                last.text += " " * (gap > WORD_GAP or last.ends_in_space) + part.text
                last.ends_in_space = part.ends_in_space
                last.take_in(part)
                continue
        lines.append(part)
    return lines
