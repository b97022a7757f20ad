"""What a reply did, without its wording."""

from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel

from app.agent.reply import CallMade, Reply
from tools.sites.site import SiteField, Value

ANY_VALUE = "*"
MINUTES_OF_LEEWAY = 1  # What is left of a running change is rounded.


class BareChange(BaseModel, from_attributes=True):
    target: str
    field: Literal[SiteField, "request", "lookup"]
    after: Value
    for_minutes: int | None = None
    starts_at: AwareDatetime | None = None
    daily: bool = False
    types: list[str] | None = None

    def is_met_by(self, change: BareChange, may_add_length: bool = False) -> bool:
        if self.for_minutes and change.for_minutes:
            lasts_as_long = abs(self.for_minutes - change.for_minutes) <= MINUTES_OF_LEEWAY
        else:
            lasts_as_long = not self.for_minutes and (may_add_length or not change.for_minutes)
        return (
            all(getattr(self, name) == getattr(change, name) for name in ("target", "field", "starts_at", "daily"))
            and self.after in (ANY_VALUE, change.after)
            and set(self.types or ()) == set(change.types or ())
            and lasts_as_long
        )


class CitedPage(BaseModel, from_attributes=True):
    file: str
    page: int


class Gist(BaseModel, from_attributes=True):
    calls: list[CallMade] = []
    changes: list[BareChange] = []
    citations: list[CitedPage] = []
    asks: bool = False

    @classmethod
    def of(cls, reply: Reply) -> Self:
        """By way of JSON, so that it equals one that was read from a file."""
        return cls.model_validate_json(cls.model_validate(reply).model_dump_json())

    def proposes_only(self, wanted: list[BareChange], may_add_length: bool = False) -> bool:
        return all(any(one.is_met_by(change, may_add_length) for one in wanted) for change in self.changes)

    def proposes_exactly(self, wanted: list[BareChange], may_add_length: bool = False) -> bool:
        has_all = all(any(one.is_met_by(change, may_add_length) for change in self.changes) for one in wanted)
        return has_all and self.proposes_only(wanted, may_add_length)

    def repeats(self, other: Gist) -> bool:
        """A proposal is the same one whichever calls led to it."""
        return self.proposes_exactly(other.changes) if other.changes else self == other
