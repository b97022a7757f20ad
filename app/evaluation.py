"""Scoring the assistant on labelled requests."""

import re
import statistics
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from app.agent.reply import Reply
from app.assistant import Assistant
from knowledge.base.wording import Language, problem
from tools.sites.site import Change, SiteField, Value

ANY_VALUE = "*"


class Expected(BaseModel):
    target: str
    field: SiteField
    after: Value
    for_minutes: int | None = None
    """Compared only if it is given."""
    starts_at: datetime | None = None
    daily: bool = False
    types: list[str] | None = None

    def is_met_by(self, change: Change) -> bool:
        exact = ("target", "field", "starts_at", "daily", "types")
        return (
            all(getattr(change, name) == getattr(self, name) for name in exact)
            and self.after in (ANY_VALUE, change.after)
            and self.for_minutes in (None, change.for_minutes)
        )


class Case(BaseModel):
    turns: list[str] = Field(min_length=1)
    expect: Literal["change", "status", "documents", "clarify", "no_change"]
    changes: list[Expected] = []
    mentions: list[str | list[str]] = []
    omits: list[str | list[str]] = []
    lang: Language | None = None
    group: str = ""

    def is_wrongly_proposed(self, reply: Reply) -> bool:
        return not all(any(wanted.is_met_by(change) for wanted in self.changes) for change in reply.changes)

    def is_right(self, reply: Reply) -> bool:
        if (
            self.lang not in (None, reply.language)
            or self.is_wrongly_proposed(reply)
            or len(reply.changes) != len(self.changes)
        ):
            return False
        kinds = {call.kind for call in reply.calls}
        if self.expect == "status":
            says_it = all(_holds(reply.text, wanted) for wanted in self.mentions)
            return (
                kinds == {"meta"} and not reply.asks and says_it and not any(_holds(reply.text, o) for o in self.omits)
            )
        if self.expect == "documents":
            return "knowledge" in kinds and not reply.asks
        return reply.asks or self.expect != "clarify"


def _holds(text: str, wanted: str | list[str]) -> bool:
    """Any of the strings, whatever the case and spacing, and not as part of a longer number."""
    text, *strings = (
        unicodedata.normalize("NFKC", s).casefold() for s in [text, *([wanted] if isinstance(wanted, str) else wanted)]
    )
    spaced = (r"\s*".join(map(re.escape, "".join(string.split()))) for string in strings)
    return any(re.search(rf"(?!(?<=\d)\d){letters}(?!(?<=\d)\d)", text) for letters in spaced)


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        try:
            cases += [Case.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            raise problem(
                "case_file", path=path, line=number, cause=" ".join([*map(str, first["loc"]), first["msg"]])
            ) from error
    if not cases:
        raise problem("empty_file")
    return cases


def score(assistant: Assistant, cases: Sequence[Case], on_miss: Callable[[Case, Reply], None]) -> dict[str, float]:
    marks: dict[str, list[bool]] = defaultdict(list)
    seconds = []
    for number, case in enumerate(cases):
        for text in case.turns:
            start = time.perf_counter()
            reply = assistant.send(f"case-{number}", text)
            seconds.append(time.perf_counter() - start)
        is_right = case.is_right(reply)
        for name in ("right", case.lang and f"right_{case.lang}", case.group and f"right_{case.group}"):
            marks[name or ""].append(is_right)
        marks["wrong_proposals"].append(case.is_wrongly_proposed(reply))
        marks["settled_by_shortcut"].append(reply.decided_by == "shortcut")
        if reply.changes and reply.decided_by == "shortcut":
            marks["shortcut_changes_right"].append(is_right)
        if not is_right:
            on_miss(case, reply)
    shares = {name: round(statistics.fmean(values), 3) for name, values in sorted(marks.items()) if name}
    return {"cases": len(cases), **shares, "median_ms": round(statistics.median(seconds) * 1000, 1)}
