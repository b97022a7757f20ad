"""Worded blocks as Qt's rich text. Every word is escaped here, so no text can bring a tag, an image or a link."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from html import escape
from typing import Any

lazy from markdown_it import MarkdownIt  # Only a model's summary needs it.

from knowledge.base.wording import Language, say
from tools.blocks import BULLET, Checklist, Facts, Items, Table, Tone, more

type Rows = Table | Facts | Items | Checklist

# The colours are translucent, so that they suit either theme, and paper.
CELL = "padding: 4px 8px 4px 6px"
RULED = f"{CELL}; vertical-align: middle; border-bottom: 1px solid #40808890"
HEADER = f"{CELL}; background-color: #26808890; font-weight: 700; font-size: small"
SHADES: dict[Tone, str] = {"good": "#2230a050", "warning": "#2ee0a000", "emergency": "#30e03020"}
SHORT = 14  # characters; a cell this short, such as a time, is not broken over lines


def rows_html(block: Rows, language: Language) -> str:
    match block:
        case Table():
            body = _table(block)
        case Facts():
            body = "".join(
                f"<tr>{_cell(name, RULED + '; font-weight: 700')}{_cell(value, RULED, fills=True)}</tr>"
                for name, value in block.rows
            )
        case Items():
            marks = (f"{n}." if block.numbered else BULLET for n in range(1, len(block.items) + 1))
            body = _marked(zip(marks, map(text_html, block.items), strict=True))
        case Checklist():
            body = _marked(
                (i.mark, text_html(i.text) + (f"<br><small>{text_html(i.note)}</small>" * bool(i.note)))
                for i in block.items
            )
    rest = more(block.unlisted) if isinstance(block, Table | Items) else None
    table = f'<table width="100%" style="border-collapse: collapse">{body}</table>' if body else ""
    return table + (f'<p style="margin: 4px 0 0 6px"><i>{text_html(say(rest, language))}</i></p>' if rest else "")


def text_html(text: object) -> str:
    return escape(str(text)).replace("\n", "<br>")


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    rows = (
        _row(row, RULED + (f"; background-color: {SHADES[tone]}" if tone in SHADES else ""), table.figures)
        for row, tone in zip(table.rows, table.tones or ["plain"] * len(table.rows), strict=False)
    )
    return f"<thead>{_row(table.headers, HEADER, table.figures)}</thead>{''.join(rows)}"


def _row(cells: Sequence[object], style: str, figures: Collection[int]) -> str:
    return f"<tr>{''.join(_cell(cell, style, is_figure=place in figures) for place, cell in enumerate(cells))}</tr>"


def _cell(text: object, style: str, is_figure: bool = False, fills: bool = False) -> str:
    is_unbroken = len(str(text)) <= SHORT and any(map(str.isdigit, str(text)))
    attributes = ' align="right"' * is_figure + ' width="70%"' * fills
    words = f'<span style="background-color: transparent">{text_html(text)}</span>'  # Or it would be shaded twice.
    return f'<td{attributes} style="{style}{"; white-space: nowrap" * is_unbroken}">{words}</td>'


def _marked(rows: Iterable[tuple[str, str]]) -> str:
    return "".join(
        f'<tr><td style="padding: 2px 6px; white-space: nowrap">{mark}</td>'
        f'<td width="100%" style="padding: 2px 0">{html}</td></tr>'
        for mark, html in rows
    )


def markdown_html(text: str) -> str:
    return str(_markdown().render(text))


@cache
def _markdown() -> Any:
    return MarkdownIt("zero").enable(["emphasis", "backticks", "list", "table", "escape"])
