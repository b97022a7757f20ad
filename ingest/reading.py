"""Reading pages: quickly at first, and then thoroughly, with tables and OCR. Runs in a worker process."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pymupdf

from ingest import ocr
from ingest.blocks import blocks_of, is_contents
from ingest.formats import Format
from ingest.layout import Band, bands_of
from ingest.lines import Line, Sheet, sheet_of
from ingest.margins import Margins
from ingest.opening import open_pages
from ingest.spelling import Spelling
from ingest.tables import ruled_tables
from knowledge.pages import Outline, Page, Unread

NEIGHBOURS = 32  # pages from which the running headers, the usual type and the spelling are learned
LITTLE_TEXT, PICTURE_SHARE = 150, 0.4


@dataclass(frozen=True)
class Neighbourhood:
    sheets: dict[int, Sheet]
    margins: Margins
    spelling: Spelling
    body: Line


def page_count(path: Path, kind: Format) -> int:
    return int(open_pages(path, kind).page_count)


def read_quickly(path: Path, kind: Format, numbers: range, outline: Outline) -> list[Page]:
    pages = []
    for number in numbers:
        near = _neighbourhood(path, kind, (number - 1) // NEIGHBOURS)
        sheet = near.sheets[number]
        if _is_legible(sheet):
            pages.append(_page(number, sheet, [], near, outline, open_pages(path, kind)))
        else:
            pages.append(Page(number=number, outline=outline, unread="scan"))
        outline = pages[-1].last_outline
    return pages


def read_thoroughly(path: Path, kind: Format, number: int, outline: Outline) -> Page:
    document, near = open_pages(path, kind), _neighbourhood(path, kind, (number - 1) // NEIGHBOURS)
    sheet, original = near.sheets[number], document[number - 1]
    is_legible = _is_legible(sheet)
    if kind == "pdf" and (not is_legible or _is_mostly_picture(sheet, original)):
        unread: Unread = "blank"
        if turns := ocr.likely_turns(original):
            unread = "illegible" if ocr.can_read_pictures() else "no_ocr"
            scan = ocr.recognised(original, turns[: 1 if is_legible else None]) if unread == "illegible" else None
            if scan and (not is_legible or _letters(scan) > 2 * _letters(sheet)):
                own = Neighbourhood({}, near.margins, Spelling(scan.lines), _body(scan.lines))
                return _page(number, scan, [], own, outline, document).model_copy(update={"by_ocr": True})
        if not is_legible and not (sheet.lines and unread == "illegible" and _is_other_script(sheet)):
            return Page(number=number, outline=outline, unread=unread)
    lines, tables = ruled_tables(sheet.page) or (sheet.lines, [])
    return _page(number, Sheet(sheet.page, sheet.turn, lines), tables, near, outline, document)


def _page(
    number: int,
    sheet: Sheet,
    tables: list[list[Band]],
    near: Neighbourhood,
    outline: Outline,
    document: pymupdf.Document,
) -> Page:
    running = near.margins.running(number, sheet, sheet.lines)
    # On the first page the header is the title.
    dropped = {id(line) for line in running if number > 1 or line.y0 > sheet.page.rect.height / 2}
    tables = [rows for rows in tables if not dropped.issuperset(_line_ids(rows))]
    taken = dropped.union(*map(_line_ids, tables))
    bands = bands_of([line for line in sheet.lines if id(line) not in taken], tables)
    blocks = tuple(blocks_of(bands, near.body, near.spelling, outline, tuple(sheet.page.rect.br)))
    return Page(
        number=number,
        blocks=blocks,
        outline=outline,
        label=near.margins.label(number, running) or _declared_label(document, number),
        running=" ".join(line.text for line in running),
        turn=sheet.turn,
        is_contents=is_contents(blocks),
        unread="" if blocks else "blank",
    )


def _line_ids(rows: list[Band]) -> set[int]:
    return {id(line) for row in rows for cell in row.cells for line in cell}


def _declared_label(document: pymupdf.Document, number: int) -> str:
    try:
        return str(document[number - 1].get_label())[:20]
    except IndexError, ValueError:  # Labels that do not start at the first page.
        return ""


@lru_cache(maxsize=1)
def _neighbourhood(path: Path, kind: Format, part: int) -> Neighbourhood:
    """Fixed stretches of pages, so that a page reads the same wherever the work was resumed."""
    document = open_pages(path, kind)
    end = min(document.page_count, (part + 1) * NEIGHBOURS)
    start = max(0, min(part * NEIGHBOURS, end - NEIGHBOURS // 4))
    sheets = {index + 1: sheet_of(document[index]) for index in range(start, end)}
    lines = [line for sheet in sheets.values() for line in sheet.lines]
    return Neighbourhood(sheets, Margins(sheets if kind == "pdf" else {}), Spelling(lines), _body(lines))


def _body(lines: list[Line]) -> Line:
    styles: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        styles[round(line.size, 1), line.bold] += len(line.text)
    return Line("", 0, 0, 0, 0, *(styles.most_common(1)[0][0] if styles else (10, False)))


def _letters(sheet: Sheet) -> int:
    return sum(len(line.text) for line in sheet.lines)


def _is_legible(sheet: Sheet) -> bool:
    return bool(sheet.lines) and ocr.legibility(" ".join(line.text for line in sheet.lines[:40])) >= ocr.LEGIBLE


def _is_other_script(sheet: Sheet) -> bool:
    """Where OCR reads nothing better, letters are kept: they may be Chinese, or a list of codes."""
    text = "".join(line.text for line in sheet.lines).replace(" ", "")
    return sum(map(str.isalnum, text)) > ocr.LEGIBLE * len(text)


def _is_mostly_picture(sheet: Sheet, page: pymupdf.Page) -> bool:
    """A scan may carry a stamp or a page number as text."""
    if _letters(sheet) > LITTLE_TEXT:
        return False
    return bool(
        sum(abs(pymupdf.Rect(image["bbox"])) for image in page.get_image_info()) > PICTURE_SHARE * abs(page.rect)
    )
