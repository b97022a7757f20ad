"""Blocks for a terminal, where a table's columns line up."""

import shutil
import unicodedata
from collections.abc import Sequence

from knowledge.base.wording import lines
from tools.blocks import Block, Table, Text, more, plain

GAP = "  "


def laid_out(block: Block) -> object:
    """The block is worded. A table that is too wide for the terminal is left as plain rows, which can wrap."""
    if isinstance(block, Text) and block.tone == "emergency":
        rule = "!" * min(_width(str(block.text)), shutil.get_terminal_size().columns)
        return lines(rule, block.text, rule)
    if not (isinstance(block, Table) and block.rows):
        return plain(block)
    rows = [[" ".join(str(cell).split()) for cell in row] for row in (block.headers, *block.rows)]
    widths = [max(_width(row[place]) for row in rows if row[place:]) for place in range(max(map(len, rows)))]
    if sum(widths) + len(GAP) * (len(widths) - 1) > shutil.get_terminal_size().columns:
        return plain(block)
    rows.insert(1, ["-" * width for width in widths])
    return lines(block.title or None, *(_aligned(row, widths, block.figures) for row in rows), more(block.unlisted))


def _aligned(row: Sequence[str], widths: Sequence[int], figures: Sequence[int]) -> str:
    padded = ((cell, " " * (width - _width(cell))) for cell, width in zip(row, widths, strict=False))
    return GAP.join(pad + cell if place in figures else cell + pad for place, (cell, pad) in enumerate(padded)).rstrip()


def _width(text: str) -> int:
    """Hangul takes two cells."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
