"""A quoted passage: its page's warnings, its text and tables, and where it stands."""

from collections.abc import Callable, Sequence
from itertools import groupby

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from app.agent.reply import Reply
from app.ui.widgets import button, column, selectable, styled
from knowledge.base.wording import Phrase, say
from knowledge.pages import Citation

MOST_COLUMNS = 5  # Wider rows are shown as a list of header and value.


def citation_view(citation: Citation, reply: Reply, on_click: Callable[[], object]) -> QWidget:
    source = button(reply.source_of(citation), on_click, "link")
    source.setMinimumWidth(1)  # A long name must not widen the whole conversation.
    if citation.is_in_reply:
        return source
    parts: list[QWidget] = [selectable(f"⚠ {warning}", "warning") for warning in citation.warnings]
    if citation.continues:
        parts.append(selectable(say(Phrase("reply.continued"), reply.language), "hint"))
    elif citation.section and citation.section not in citation.quote:
        parts.append(selectable(citation.section, "hint"))
    lines = [*filter(None, [citation.table_header]), *citation.quote.split("\n")]
    for cell_count, group in groupby(lines, lambda line: line.count("\t") + 1):
        rows = list(group)
        has_header = rows[0] in citation.headers
        parts.append(_table(rows, has_header) if cell_count > 1 else selectable("\n".join(rows)))
    frame = styled(QFrame(), "quote")
    frame.setLayout(column(*parts, source, margin=8))
    return frame


def _table(lines: Sequence[str], has_header: bool) -> QWidget:
    rows = [line.split("\t") for line in lines]
    if len(rows[0]) > MOST_COLUMNS and has_header and len(rows) > 1:
        pairs = (zip(rows[0], cells, strict=True) for cells in rows[1:])
        return selectable("\n\n".join(" · ".join(f"{name}: {value}" for name, value in row if value) for row in pairs))
    if len(rows[0]) > MOST_COLUMNS:
        return selectable("\n".join(" | ".join(cells) for cells in rows))
    table = QWidget()
    grid = QGridLayout(table)
    grid.setSpacing(0)
    grid.setContentsMargins(0, 0, 0, 0)
    for place, cells in enumerate(zip(*rows, strict=True)):
        grid.setColumnStretch(place, min(40, 4 + max(map(len, cells))))
        for line, cell in enumerate(cells):
            grid.addWidget(selectable(cell, "header_cell" if has_header and not line else "cell"), line, place)
    return table
