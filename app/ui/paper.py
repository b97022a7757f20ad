"""A report as a PDF. Runs in a worker process."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import QFont, QGuiApplication, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument

from app.ui.charts import chart_image
from app.ui.paging import Piece, Slice, paginated
from app.ui.rich_text import SHADES, rows_html, text_html
from app.ui.theme import add_font, lacks_hangul
from app.ui.widgets import decoded
from knowledge.base.wording import Language
from tools.blocks import Block, Chart, Heading, Picture, Proposed, Table, Text, plain_text
lazy from ingest.drawing import hangul_font

DPI, MARGIN_MM, FONT_PIXELS, FOOTER_HEIGHT = 96, 16, 11, 28
PICTURE_SIZE = QSizeF(320, 210)
BARS_AN_IMAGE = 30  # An image cannot break over pages.


def write_pdf(title: str, blocks: Sequence[Block], language: Language, path: Path) -> None:
    """The blocks are worded."""
    # Without a display only this platform starts, and on Windows it would find no fonts.
    application = QGuiApplication(["shiftmate", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    if lacks_hangul():
        add_font(application, hangul_font())
    font = application.font()
    font.setPixelSize(FONT_PIXELS)
    for feature in ("liga", "calt"):  # A search of the PDF would miss a joined "ff", or a font's own Korean space.
        font.setFeature(QFont.Tag(feature), 0)
    writer = QPdfWriter(str(path))
    writer.setTitle(title)
    writer.setResolution(DPI)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(*[MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
    setter = _Typesetter(font, writer.width(), language)
    pieces = [*setter.heading(title, 22), *(piece for block in blocks for piece in setter.pieces(block))]
    _print(paginated(pieces, writer.height() - FOOTER_HEIGHT), writer, title, font)


def _print(pages: Sequence[Sequence[Slice]], writer: QPdfWriter, title: str, font: QFont) -> None:
    footer = QRectF(0, writer.height() - FOOTER_HEIGHT / 2, writer.width(), FOOTER_HEIGHT / 2)
    with QPainter(writer) as painter:
        for number, slices in enumerate(pages, 1):
            if number > 1:
                writer.newPage()
            for part in slices:
                part.draw(painter)
            painter.setFont(font)
            painter.setPen(Qt.GlobalColor.darkGray)
            name = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, int(footer.width() * 0.85))
            painter.drawText(footer, Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextDontClip, name)
            painter.drawText(footer, Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextDontClip, f"{number} / {len(pages)}")


class _Typesetter:
    def __init__(self, font: QFont, width: int, language: Language) -> None:
        self._font, self._width, self._language = font, width, language

    def pieces(self, block: Block) -> Iterator[Piece]:
        match block:
            case Heading():
                yield from self.heading(block.text, 15)
            case Text(tone="warning" | "emergency" | "good"):
                words = f"<b>⚠ {text_html(block.text)}</b>" if block.tone != "good" else text_html(block.text)
                cell = f'<td style="padding: 6px; background-color: {SHADES[block.tone]}">{words}</td>'
                yield Piece(self._document(f'<table width="100%"><tr>{cell}</tr></table>'))
            case Text():
                yield self._paragraph(block.text, is_dim=block.tone == "note")
            case Proposed():
                yield self._paragraph(plain_text([block], self._language))
            case Picture():
                if not (image := decoded(block.image)).isNull():
                    size = image.size().toSizeF().scaled(PICTURE_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
                    yield replace(self._image(image, size), stays_with_next=True)
                yield self._paragraph(block.caption, is_dim=True)
            case Chart():
                yield from self.heading(block.title, 12)
                for chart in _in_pages(block):
                    image = chart_image(chart, self._width, self._font)
                    yield self._image(image, image.deviceIndependentSize())
            case _:
                html = rows_html(block, self._language)
                yield from self.heading(block.title, 12, stays_with_next=bool(html))
                if html:
                    yield Piece(self._document(html), has_header=isinstance(block, Table) and bool(block.rows))

    def heading(self, text: object, pixels: int, stays_with_next: bool = True) -> Iterator[Piece]:
        if text:
            document = self._document(f'<span style="font-size: {pixels}px; font-weight: 700">{text_html(text)}</span>')
            yield Piece(document, gap=pixels, stays_with_next=stays_with_next)

    def _paragraph(self, text: object, is_dim: bool = False) -> Piece:
        return Piece(
            self._document(f'<span style="color: {"#55616f" if is_dim else "black"}">{text_html(text)}</span>')
        )

    def _image(self, image: QImage, size: QSizeF) -> Piece:
        return Piece(self._document(f'<img src="it" width="{size.width():.0f}" height="{size.height():.0f}">', image))

    def _document(self, html: str, image: QImage | None = None) -> QTextDocument:
        document = QTextDocument(defaultFont=self._font, documentMargin=0, textWidth=self._width)
        if image is not None:
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl("it"), image)
        document.setHtml(html)
        return document


def _in_pages(chart: Chart) -> list[Chart]:
    if chart.shape == "columns":
        return [chart]
    most = max([chart.top, *(point.value for point in chart.points)])
    return [replace(chart, points=points, top=most) for points in batched(chart.points, BARS_AN_IMAGE, strict=False)]
