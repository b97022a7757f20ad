"""Blocks as widgets."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from app.ui.charts import ChartView
from app.ui.icons import Glyph
from app.ui.rich_text import Rows, rows_html
from app.ui.widgets import column, label, named, picture, rich, row, selectable, styled
from knowledge.base.wording import Language, Phrase, say
from tools.blocks import (
    Block,
    Chart,
    Checklist,
    Facts,
    Heading,
    Items,
    Picture,
    Proposed,
    Table,
    Text,
    plain_text,
    worded,
)

PICTURE_SIZE = (360, 270)
STATE_ICONS = {
    "waiting": "clock",
    "confirmed": "check",
    "unmade": "x",
    "declined": "x",
    "superseded": "circle-dashed",
    "closed": "circle-dashed",
}
TONE_ICONS = {"note": "info", "good": "circle-check", "warning": "triangle-alert", "emergency": "siren"}


def blocks_view(blocks: Sequence[Block], language: Language, most_rows: int | None = None) -> QWidget:
    """Rows beyond `most_rows` are counted, and left to the PDF: a few hundred take a tenth of a second to lay out."""
    view = styled(QWidget(), "clear")
    view.setLayout(column(*(part for block in blocks for part in block_widgets(block, language, most_rows)), None))
    return view


def block_widgets(block: Block, language: Language, most_rows: int | None = None) -> list[QWidget]:
    shortened, left_out = _shortened(block, most_rows)
    (shown,) = worded([shortened], language)
    match shown:
        case Heading():
            return [selectable(str(shown.text), "subheading")]
        case Text():
            return [selectable(str(shown.text)) if shown.tone == "plain" else _toned(shown)]
        case Proposed():
            return _proposed(shown, language)
        case Picture():
            image = named(label(), str(shown.caption) or say(Phrase("window.snapshot"), language))
            image.setPixmap(picture(shown.image, *PICTURE_SIZE))
            return [image, *_labelled(shown.caption, "small")]
    rest = say(Phrase("window.rest_on_paper", count=left_out), language) if left_out else ""
    return [*_labelled(shown.title, "strong"), *_body(shown, language), *_labelled(rest, "hint")]


def _body(block: Rows | Chart, language: Language) -> list[QWidget]:
    spoken = plain_text([replace(block, title="")], language)
    if not spoken:
        return []
    return [named(ChartView(block) if isinstance(block, Chart) else rich(rows_html(block, language)), spoken)]


def _proposed(block: Proposed, language: Language) -> list[QWidget]:
    head, is_waiting = QWidget(), block.state == "waiting"
    title = selectable(say(block.heading, language), "strong")
    head.setLayout(layout := row(Glyph(STATE_ICONS[block.state], "link" if is_waiting else "dim"), title))
    layout.setStretch(1, 1)
    warnings = [_toned(Text(warning, "warning")) for warning in block.warnings if is_waiting]
    return [head, *_body(block.changes, language), *(selectable(str(detail)) for detail in block.details), *warnings]


def _shortened(block: Block, most: int | None) -> tuple[Block, int]:
    if most is not None:
        match block:
            case Table(rows=rows) | Facts(rows=rows) if len(rows) > most:
                return replace(block, rows=rows[:most]), len(rows) - most  # type: ignore[arg-type]
            case Items(items=items) | Checklist(items=items) if len(items) > most:
                return replace(block, items=items[:most]), len(items) - most  # type: ignore[arg-type]
            case Chart(shape="bars", points=points) if len(points) > most:
                return replace(block, points=points[:most]), len(points) - most
    return block, 0


def _labelled(text: object, style: str) -> list[QWidget]:
    return [selectable(str(text), style)] if text else []


def _toned(block: Text) -> QWidget:
    frame, is_emergency = styled(QFrame(), f"tone_{block.tone}"), block.tone == "emergency"
    layout = row(margin={"note": 0, "emergency": 14}.get(block.tone, 8))
    layout.addWidget(Glyph(TONE_ICONS[block.tone], times=1.8 if is_emergency else 1), 0, Qt.AlignmentFlag.AlignTop)
    layout.addWidget(selectable(str(block.text)), 1)
    frame.setLayout(layout)
    return frame
