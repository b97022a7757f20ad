"""Replies as Qt's rich text. Every word is escaped here, so no text can bring a tag, an image or a link of its own."""

from collections.abc import Sequence
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from app.agent.reply import Reply
from knowledge.base.files import replacing
from knowledge.base.wording import Language, Phrase, say
from tools.declaration import Bar

BULLET = "• "
RULE = "border-bottom: 1px solid #44888888; padding: 3px 12px 3px 0"
PDF_DPI, PDF_MARGIN_MM = 96, 16


def message_html(reply: Reply, most_rows: int | None = None) -> str:
    """Each list becomes a table, and the line before it its heading."""

    def rest(count: int) -> str:
        left_out = Phrase("window.rest_on_paper", count=count - (most_rows or count))
        return f"<p><i>{say(left_out, reply.language)}</i></p>" if most_rows and count > most_rows else ""

    rows = reply.message.split("\n")
    rows = rows[: -len(reply.chart)] if reply.chart and rows[-1].startswith(BULLET) else rows
    runs = [(is_list, list(run)) for is_list, run in groupby(rows, _is_item)]
    parts = [
        _table(run[:most_rows]) + rest(len(run))
        if is_list
        else _prose(run, heads_list=place + 1 < len(runs) or bool(reply.chart))
        for place, (is_list, run) in enumerate(runs)
    ]
    return "".join(parts) + (
        _chart(reply.chart[:most_rows], reply.language) + rest(len(reply.chart)) if reply.chart else ""
    )


def _is_item(line: str) -> bool:
    return line.startswith(BULLET)


def _prose(rows: list[str], heads_list: bool) -> str:
    escaped = [escape(row) for row in rows]
    if heads_list:
        escaped[-1] = f"<b>{escaped[-1]}</b>"
    return "".join(
        f'<p style="white-space: pre-wrap; margin: {12 if place or not rows[0] else 0}px 0 3px 0">{text.strip()}</p>'
        for place, text in enumerate("\n".join(escaped).split("\n\n"))
    )


def _table(items: list[str]) -> str:
    rows = [item.removeprefix(BULLET).split(" · ") for item in items]
    if len(rows) > 1 and all(": " in row[0] for row in rows):
        rows = [[*row[0].split(": ", 1), *row[1:]] for row in rows]
    if min(map(len, rows)) == 1:
        rows = [[item.removeprefix(BULLET)] for item in items]
    width = max(map(len, rows))
    body = "".join(
        "<tr>"
        + "".join(
            f'<td colspan="{width - place if place == len(row) - 1 else 1}" style="{RULE}">{escape(cell)}</td>'
            for place, cell in enumerate(row)
        )
        + "</tr>"
        for row in rows
    )
    return f'<table width="100%" style="border-collapse: collapse">{body}</table>'


def _chart(bars: Sequence[Bar], language: Language) -> str:
    rows = []
    for bar in bars:
        share = round(100 * bar.part / bar.whole)
        cells = "".join(
            f'<td width="{size}%" bgcolor="{colour}"></td>'
            for size, colour in ((share, "#e0483e"), (100 - share, "#33888888"))
            if size
        )
        drawn = f'<table width="100%" cellspacing="0"><tr>{cells}</tr></table>'
        rows.append(
            f'<tr><td>{escape(say(bar.label, language))}</td><td width="45%">{drawn}</td><td>{bar.caption}</td></tr>'
        )
    return f'<table width="100%" cellspacing="4">{"".join(rows)}</table>'


def markdown_html(text: str) -> str:
    return str(_markdown().render(text))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt  # Only a model's summary needs it.

    return MarkdownIt("zero").enable(["emphasis", "backticks", "list", "table", "escape"])


def save_pdf(reply: Reply, path: Path) -> None:
    title, _, rest = reply.message.partition("\n")
    document = QTextDocument()
    document.setHtml(f"<h2>{escape(title)}</h2>{message_html(Reply.saying(rest, reply.language, chart=reply.chart))}")
    with replacing(path) as scratch:
        writer = QPdfWriter(str(scratch))
        writer.setTitle(title)
        writer.setResolution(PDF_DPI)
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(*[PDF_MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
        document.setPageSize(writer.pageLayout().paintRectPixels(PDF_DPI).size().toSizeF())
        document.print_(writer)
        del writer  # It holds the file open.
