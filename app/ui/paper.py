"""A report as a PDF."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument

from app.ui.charts import chart_image
from app.ui.rich_text import SHADES, rows_html, text_html
from app.ui.widgets import decoded
from knowledge.base.files import replacing
from knowledge.base.wording import Language, say
from tools.blocks import Block, Chart, Heading, Picture, Proposed, Text, plain_text, worded

DPI, MARGIN_MM, FONT_PIXELS, FOOTER_HEIGHT = 96, 16, 12, 28
PICTURE_SIZE = QSizeF(360, 240)
BARS_AN_IMAGE = 30  # An image cannot break over pages.


def save_pdf(title: object, blocks: Sequence[Block], language: Language, path: Path) -> None:
    """Any thread may call it."""
    heading = say(title, language)
    with replacing(path) as scratch:
        writer = QPdfWriter(str(scratch))
        writer.setTitle(heading)
        writer.setResolution(DPI)
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF(*[MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
        page = QSizeF(writer.width(), writer.height() - FOOTER_HEIGHT)
        _print(_Paper(heading, worded(blocks, language), language, page), writer, heading)
        del writer  # It holds the file open.


def _print(document: QTextDocument, writer: QPdfWriter, title: str) -> None:
    width, height, count = document.pageSize().width(), document.pageSize().height(), document.pageCount()
    footer = QRectF(0, height + FOOTER_HEIGHT / 2, width, FOOTER_HEIGHT / 2)
    with QPainter(writer) as painter:
        for number in range(count):
            if number:
                writer.newPage()
            painter.save()
            painter.translate(0, -number * height)
            shown = QRectF(0, number * height, width, height)
            painter.setClipRect(shown)
            ink = document.documentLayout().PaintContext()
            ink.clip = shown
            ink.palette.setColor(ink.palette.ColorRole.Text, Qt.GlobalColor.black)  # Also under the dark theme.
            document.documentLayout().draw(painter, ink)
            painter.restore()
            painter.setFont(document.defaultFont())
            painter.setPen(Qt.GlobalColor.darkGray)
            name = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, int(width * 0.85))
            painter.drawText(footer, Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextDontClip, name)
            painter.drawText(footer, Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextDontClip, f"{number + 1} / {count}")


class _Paper(QTextDocument):
    def __init__(self, title: str, blocks: Sequence[Block], language: Language, page: QSizeF) -> None:
        super().__init__()
        self._language, self._images = language, 0
        font = self.defaultFont()
        font.setPixelSize(FONT_PIXELS)
        self.setDefaultFont(font)
        self.setDocumentMargin(0)
        self.setPageSize(page)
        self.setHtml(_heading(title, 22) + "".join(map(self._html, blocks)))

    def _html(self, block: Block) -> str:
        match block:
            case Heading():
                return _heading(block.text, 16)
            case Text(tone="warning" | "emergency" | "good"):
                words = f"<b>⚠ {text_html(block.text)}</b>" if block.tone != "good" else text_html(block.text)
                cell = f'<td style="padding: 6px; background-color: {SHADES[block.tone]}">{words}</td>'
                return f'<table width="100%" style="margin: 4px 0"><tr>{cell}</tr></table>'
            case Text():
                return _paragraph(text_html(block.text), is_dim=block.tone == "note")
            case Proposed():
                return _paragraph(text_html(plain_text([block], self._language)))
            case Picture():
                image = decoded(block.image)
                size = image.size().toSizeF().scaled(PICTURE_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
                return self._image(image, size) + _paragraph(text_html(block.caption), is_dim=True)
            case Chart():
                return _heading(block.title, 13) + "".join(map(self._chart, _in_pages(block)))
        return _heading(block.title, 13) + rows_html(block, self._language)

    def _chart(self, chart: Chart) -> str:
        image = chart_image(chart, int(self.pageSize().width()), self.defaultFont())
        return self._image(image, image.deviceIndependentSize())

    def _image(self, image: QImage, size: QSizeF) -> str:
        if image.isNull():
            return ""
        self._images += 1
        self.addResource(self.ResourceType.ImageResource, QUrl(name := f"image{self._images}"), image)
        return _paragraph(f'<img src="{name}" width="{size.width():.0f}" height="{size.height():.0f}">')


def _in_pages(chart: Chart) -> list[Chart]:
    if chart.shape == "columns":
        return [chart]
    most = max([chart.top, *(point.value for point in chart.points)])
    return [replace(chart, points=points, top=most) for points in batched(chart.points, BARS_AN_IMAGE, strict=False)]


def _heading(text: object, pixels: int) -> str:
    style = f"font-size: {pixels}px; font-weight: 700; margin: {pixels}px 0 4px 0"
    return f'<p style="{style}">{text_html(text)}</p>' if text else ""


def _paragraph(html: str, is_dim: bool = False) -> str:
    return f'<p style="margin: 5px 0{"; color: #55616f" * is_dim}">{html}</p>' if html else ""
