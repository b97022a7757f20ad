"""What one turn has found out so far, and what it leaves for the next."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from app.agent.reply import Step
from app.models.chat import Message
from knowledge.base.wording import Language, UserError
from tools.context import Context, Focus
from tools.declaration import Call, Question, Result
from tools.gate import Proposal
from tools.language.words import Mention, Words
from tools.plans.errand import Errand
from tools.plans.routing import Route
from tools.ranking import Ranked


@dataclass(frozen=True)
class Memory:
    language: Language = "en"
    words: Words | None = None
    asked: Question | None = None
    offered: Call | None = None
    """What "yes" would mean. It never means approval: an action still gets its dialog."""
    question: str = ""
    """The last turn's question to the documents, or the one that it followed up."""
    focus: Focus = field(default_factory=Focus)
    exchanges: Sequence[Sequence[Message]] = ()
    errand: Errand = field(default_factory=Errand)


@dataclass
class Turn:
    context: Context
    language: Language
    ranking: list[Ranked]
    has_second_request: bool = False
    strange_words: Sequence[Mention] = ()
    decided_by: Literal["model", "shortcut"] = "shortcut"
    reads: list[tuple[Call, Result]] = field(default_factory=list)
    actions: list[Call] = field(default_factory=list)
    obstacle: Question | UserError | None = None
    offered: Call | None = None
    proposal: Proposal | None = None
    summary: str = ""
    stopped: bool = False
    route: Route | None = None
    """The imported system that the line is meant for."""
    settled: Call | None = None
    """A call that needs no deciding: a button was pressed, or a plan's question was answered."""

    def likelihood(self, *names: str) -> float:
        """Of the tools with these names, or of these kinds."""
        tools = self.context.services.tools
        return sum(
            ranked.probability
            for ranked in self.ranking
            if ranked.intent.tool in names or (ranked.intent.tool in tools and tools[ranked.intent.tool].kind in names)
        )


class Trace(list[Step]):
    @contextmanager
    def step(self, name: str) -> Iterator[dict[str, Any]]:
        details: dict[str, Any] = {}
        start = time.perf_counter()
        try:
            yield details
        finally:
            self.append(Step(name=name, milliseconds=round((time.perf_counter() - start) * 1000, 1), details=details))
