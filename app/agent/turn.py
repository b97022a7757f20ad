"""What one turn has found out so far, and what it leaves for the next."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Literal

from app.agent.reply import Step
from knowledge.base.wording import Language, Phrase, UserError
from tools.context import Context, Focus
from tools.declaration import Call, Question, Result
from tools.gate import Proposal
from tools.language.drafts import Draft
from tools.language.marks import Line
from tools.language.request import Exchange
from tools.plans.errand import Errand


@dataclass(frozen=True)
class Reading:
    """One thing that the line may mean."""

    drafts: Sequence[Draft]
    probability: float = 1

    def calls(self, tool: str) -> bool:
        return any(draft.tool == tool for draft in self.drafts)


@dataclass(frozen=True)
class Memory:
    language: Language = "en"
    line: Line = field(default_factory=Line)
    earlier: Sequence[Exchange] = ()
    offered: Mapping[str, Reading] = field(default_factory=dict)
    """By the words of each choice. Choosing never approves: an action still gets its dialog."""
    focus: Focus = field(default_factory=Focus)
    errand: Errand = field(default_factory=Errand)


class Trace(list[Step]):
    @contextmanager
    def step(self, name: str) -> Iterator[dict[str, Any]]:
        details: dict[str, Any] = {}
        start = time.perf_counter()
        try:
            yield details
        finally:
            self.append(Step(name=name, milliseconds=round((time.perf_counter() - start) * 1000, 1), details=details))


@dataclass
class Turn:
    context: Context
    memory: Memory
    language: Language
    stop: Event = field(default_factory=Event)
    trace: Trace = field(default_factory=Trace)
    decided_by: Literal["model", "shortcut"] = "shortcut"
    """A button, or a click on a choice, needs no model."""
    offered: Mapping[str, Reading] = field(default_factory=dict)
    reads: list[tuple[Call, Result]] = field(default_factory=list)
    actions: list[Call] = field(default_factory=list)
    unmet: Sequence[Phrase] = ()
    obstacle: Question | UserError | None = None
    proposal: Proposal | None = None
    summary: str = ""
    stopped: bool = False
