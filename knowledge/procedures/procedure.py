"""What one section says to do. Every word of it is the document's."""

from dataclasses import dataclass, field
from datetime import timedelta

from knowledge.pages import Citation


@dataclass(frozen=True)
class Step:
    key: str
    """The same in every revision that words the step alike."""
    text: str
    group: str = ""
    """The subheading or lead-in that it stands under."""


@dataclass(frozen=True)
class Quoted:
    text: str
    source: Citation | None
    """None in the practice procedures, which have no pages."""


@dataclass(frozen=True)
class Deadline(Quoted):
    within: timedelta | None = None
    by_end_of_shift: bool = False
    """With neither, as for "two working days", the words fix no moment."""


@dataclass(frozen=True)
class Procedure:
    document: str
    """Its title."""
    heading: str
    steps: list[Step]
    warnings: list[str]
    notes: list[str]
    """Whatever else the section says."""
    sources: list[Citation]
    """One for each page."""
    calls: list[Quoted] = field(default_factory=list)
    """The sentences that say whom to tell."""
    contacts: list[Quoted] = field(default_factory=list)
    """Names with their numbers, from those sentences or from a list of contacts."""
    deadlines: list[Deadline] = field(default_factory=list)
