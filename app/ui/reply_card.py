"""One reply: its blocks, choices and passages, its time, and what can be done with it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QSizePolicy, QWidget

from app.agent.reply import Reply
from app.ui.block_view import block_widgets
from app.ui.citation_view import citation_view
from app.ui.icons import Glyph
from app.ui.rich_text import markdown_html
from app.ui.widgets import button, column, label, named, rich, row, selectable, styled
from app.ui.wrapping import WrappingRow
from knowledge.base.wording import Phrase, say
from knowledge.pages import Citation

LONGEST_CHOICE = 110  # characters on a button
REPORT_ROWS = 12
MARKS = {"done": ("circle-check", "good_text"), "failed": ("circle-x", "bad_text")}


class TimeLabel(QLabel):
    """The transcript words it, since that depends on the day."""

    def __init__(self, at: datetime | None) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("time")
        self.at = at


def reply_card(
    reply: Reply,
    on_choice: Callable[[str], object],
    on_citation: Callable[[Citation], object],
    actions: Sequence[QWidget],
) -> QWidget:
    is_done = bool(reply.outcomes) and all(outcome.status == "applied" for outcome in reply.outcomes)
    style = "failed" if reply.failed else "done" if is_done else "proposal" if reply.proposal else "reply"
    layout = column(*([selectable(reply.title, "heading")] if reply.title else []))
    for block in reply.blocks:
        for part in block_widgets(block, reply.language, REPORT_ROWS if reply.title else None):
            layout.addWidget(part)
    _add_choices(layout, reply, on_choice)
    _add_citations(layout, reply, on_citation)
    if reply.summary:
        layout.addWidget(label(say(Phrase("reply.summary"), reply.language), "hint"))
        layout.addWidget(named(rich(markdown_html(reply.summary)), reply.summary))
    if actions or reply.at:
        layout.addWidget(WrappingRow([*actions, TimeLabel(reply.at)]))
    card, whole = styled(QFrame(), style), row(margin=12)
    if style in MARKS:
        whole.addWidget(Glyph(*MARKS[style], times=1.2), 0, Qt.AlignmentFlag.AlignTop)
    whole.addLayout(layout, 1)
    card.setLayout(whole)
    return card


def _add_choices(layout: QBoxLayout, reply: Reply, on_choice: Callable[[str], object]) -> None:
    for choice in reply.choices:
        option = named(button(choice[:LONGEST_CHOICE], partial(on_choice, choice), "choice"), choice)
        option.setMinimumWidth(1)  # A long one must not widen the whole conversation.
        option.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        layout.addLayout(row(option, None))
    if reply.more_choices:
        layout.addWidget(label(reply.more_choices, "hint"))


def _add_citations(layout: QBoxLayout, reply: Reply, on_citation: Callable[[Citation], object]) -> None:
    """A sure answer stands alone, with the other passages a click away."""
    shown, others = reply.citations[: reply.answer_length], reply.citations[reply.answer_length :]

    def add(citations: list[Citation], place: int) -> None:
        for citation in reversed(citations):
            layout.insertWidget(place, citation_view(citation, reply, partial(on_citation, citation)))

    def unfold() -> None:
        add(others, layout.indexOf(more))
        more.hide()

    add(shown, layout.count())
    if others:
        layout.addWidget(
            more := button(say(Phrase("reply.more_passages", count=len(others)), reply.language), unfold, "link")
        )
