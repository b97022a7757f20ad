"""What is wanted of an imported system, and how far that has come. It outlives a turn that ends in a question."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

Which = Literal["latest", "oldest", "that_one"]
Scalar = str | int | float | bool


class Intent(BaseModel):
    action: str
    target: str = ""
    which: Which | None = None
    conditions: dict[str, Scalar] = {}
    values: dict[str, Any] = {}


@dataclass(frozen=True)
class Asked:
    key: str
    options: dict[str, str] = field(default_factory=dict)
    """From each choice as it was worded to what it stands for. Without any, the answer itself is wanted."""


@dataclass
class Errand:
    focus: dict[str, list[str]] = field(default_factory=dict)
    """For each sort of thing, the ids that "that one" may mean."""
    found: dict[str, list[str]] = field(default_factory=dict)
    """The same, for the turn after this."""
    intent: Intent | None = None
    now: datetime = field(default_factory=lambda: datetime.now().astimezone().replace(microsecond=0))
    """Fixed, so that the request that is sent is the one that was shown."""
    asked: Asked | None = None
    answers: dict[str, str] = field(default_factory=dict)
    seen: dict[str, list[Any]] = field(default_factory=dict)
    """Replies to read-only calls, by their request. They are fetched again before anything is sent."""
    approved: dict[str, list[Any]] = field(default_factory=dict)
    """Replies to the look-ups that the operator had to confirm."""

    def next(self) -> Errand:
        return Errand(focus=self.focus | self.found)
