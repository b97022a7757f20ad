"""One reply: its words, choices, passages and picture, and what can be done with it."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from app.agent.reply import Reply
from app.ui.block_view import block_widgets
from app.ui.citation_view import citation_view
from app.ui.rich_text import markdown_html
from app.ui.widgets import button, column, label, named, rich, row, selectable, styled
from knowledge.base.wording import Phrase, say
from knowledge.pages import Citation

LONGEST_CHOICE = 110  # characters on a button
REPORT_ROWS = 12


def reply_card(
    reply: Reply,
    on_choice: Callable[[str], object],
    on_citation: Callable[[Citation], object],
    actions: Mapping[str, Callable[[], object]],
) -> QWidget:
    is_done = bool(reply.outcomes) and all(outcome.status == "applied" for outcome in reply.outcomes)
    card = styled(QFrame(), "failed" if reply.failed else "done" if is_done else "reply")
    layout = column(*([selectable(reply.title, "heading")] if reply.title else []), margin=12)
    card.setLayout(layout)
    for block in reply.blocks:
        for part in block_widgets(block, reply.language, REPORT_ROWS if reply.title else None):
            layout.addWidget(part)
    for choice in reply.choices:
        option = named(button(choice[:LONGEST_CHOICE], partial(on_choice, choice), "choice"), choice)
        option.setMinimumWidth(1)  # A long one must not widen the whole conversation.
        option.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        layout.addLayout(row(option, None))
    _add_citations(layout, reply, on_citation)
    if reply.summary:
        layout.addWidget(label(say(Phrase("reply.summary"), reply.language), "hint"))
        layout.addWidget(named(rich(markdown_html(reply.summary)), reply.summary))
    if actions:
        layout.addLayout(row(*(button(name, act, "quiet") for name, act in actions.items()), None))
    return card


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
