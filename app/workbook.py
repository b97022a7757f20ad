"""A report as an Excel workbook: its words, a sheet for each table, and its charts. Runs in a worker process."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from unicodedata import east_asian_width

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from knowledge.base.wording import Language, Phrase, say
from tools.blocks import Block, Chart, Facts, Heading, Picture, Table, more, plain_text

type Row = Sequence[object]

TIME = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", re.ASCII)
TIME_FORMAT = "yyyy-mm-dd hh:mm:ss"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\s]+")
LONGEST_SHEET_NAME = 28  # Excel allows 31, and a name that is taken gets a number.
WIDEST_COLUMN = 70  # characters
CHART_ROWS, CHART_WIDTH_CM, ROW_CM = 16, 22, 0.5
CHART_COLOURS = ("2563C9", "E0A000")
HEADER_FILL = PatternFill("solid", fgColor="E8ECF0")


def write_workbook(title: str, blocks: Sequence[Block], language: Language, path: Path) -> None:
    """The blocks are worded."""
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.title, book.properties.creator = NOT_IN_XML.sub("", title), "Shiftmate"
    summary = _sheet(book, say(Phrase("report.summary_sheet"), language))
    _write(summary, 1, [title], is_heading=True)
    heading = title
    for block in blocks:
        if isinstance(block, Heading):
            heading = str(block.text)
        if isinstance(block, Table) and block.rows:
            _add_table(sheet := _sheet(book, str(block.title or heading)), block, language)
            rows: list[Row] = [[say(Phrase("report.see_sheet", name=sheet.title), language)]]
        else:
            rows = list(_as_rows(block, language))
        for number, row in enumerate(rows, summary.max_row + 1 + isinstance(block, Heading)):
            _write(summary, number, row, is_heading=isinstance(block, Heading))
    if charts := [block for block in blocks if isinstance(block, Chart) and block.points]:
        sheet, first = _sheet(book, say(Phrase("report.charts_sheet"), language)), 1
        for chart in charts:
            first += _add_chart(sheet, first, chart) + 2
    for sheet in book.worksheets:
        _fit_columns(sheet)
    book.save(path)


def _as_rows(block: Block, language: Language) -> Iterator[Row]:
    if isinstance(block, Facts):
        yield from [[block.title]] if block.title else []
        yield from block.rows
    elif not isinstance(block, Chart | Picture):
        yield from ([line] for line in plain_text([block], language).splitlines())


def _sheet(book: Workbook, name: str) -> Worksheet:
    allowed = NOT_IN_SHEET_NAME.sub(" ", NOT_IN_XML.sub("", name))[:LONGEST_SHEET_NAME].strip()
    sheet: Worksheet = book.create_sheet(allowed or None)
    sheet.page_setup.orientation = "landscape"
    return sheet


def _add_table(sheet: Worksheet, table: Table, language: Language) -> None:
    for number, row in enumerate([table.headers, *table.rows], 1):
        _write(sheet, number, row, is_heading=number == 1)
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.auto_filter.ref = sheet.dimensions
    if rest := more(table.unlisted):
        _write(sheet, sheet.max_row + 2, [say(rest, language)])


def _add_chart(sheet: Worksheet, first: int, chart: Chart) -> int:
    """Its figures, with the chart beside them. Returns how many rows they take."""
    names = list(chart.legend) or [chart.title]
    _write(sheet, first, [chart.title, *names], is_heading=True)
    for number, point in enumerate(chart.points, first + 1):
        _write(sheet, number, [point.label, point.value, point.part][: len(names) + 1])
    last, height = first + len(chart.points), max(CHART_ROWS, len(chart.points) * (chart.shape == "bars"))
    drawn = BarChart(barDir="bar" if chart.shape == "bars" else "col", gapWidth=40, overlap=100)
    drawn.title = NOT_IN_XML.sub("", str(chart.title)) or None
    drawn.add_data(Reference(sheet, 2, first, len(names) + 1, last), titles_from_data=True)
    drawn.set_categories(Reference(sheet, 1, first + 1, 1, last))
    for series, colour in zip(drawn.series, CHART_COLOURS, strict=False):
        series.graphicalProperties.solidFill = colour
    drawn.x_axis.delete = drawn.y_axis.delete = False  # Left unsaid, Excel hides the axes.
    drawn.x_axis.scaling.orientation = "maxMin" if chart.shape == "bars" else "minMax"
    drawn.width, drawn.height = CHART_WIDTH_CM, height * ROW_CM
    sheet.add_chart(drawn, f"E{first}")
    return max(height, len(chart.points))


def _write(sheet: Worksheet, number: int, row: Row, is_heading: bool = False) -> None:
    for column, value in enumerate(row, 1):
        cell = sheet.cell(number, column)
        cell.alignment = Alignment(vertical="top", wrap_text=True)
        if isinstance(value, int | float):
            cell.value = value
        elif moment := _time_in(text := NOT_IN_XML.sub("", str(value))):
            cell.value, cell.number_format = moment, TIME_FORMAT[: len(text)]
        elif text:
            cell.value = text
            # Whatever it starts with, it is no formula; nor does it become one when the cell is edited.
            cell.data_type, cell.quotePrefix = "s", True
        if is_heading:
            cell.font, cell.fill = Font(bold=True), HEADER_FILL


def _time_in(text: str) -> datetime | None:
    with suppress(ValueError):
        if TIME.fullmatch(text) and (moment := datetime.fromisoformat(text)).year > 1900:  # Excel's first year
            return moment
    return None


def _fit_columns(sheet: Worksheet) -> None:
    for number, values in enumerate(sheet.iter_cols(values_only=True), 1):
        widest = max(sum(1 + (east_asian_width(c) == "W") for c in str(value or "")) for value in values)
        sheet.column_dimensions[get_column_letter(number)].width = min(widest + 4, WIDEST_COLUMN)
