"""Where imported tools come from, and what is asked of anything that calls them."""

from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from knowledge.base.wording import Phrase
from tools.imported.operation import Operation, Place

Values = dict[str, Any]


class KeyPlace(BaseModel):
    """Where the secret goes."""

    place: Place = "header"
    name: str = "Authorization"
    prefix: str = "Bearer "


class Source(BaseModel):
    kind: Literal["openapi", "mcp", "plugin"]
    url: str = ""
    command: list[str] = []
    """Starts an MCP server; or names a plug-in."""
    certificate: Path | None = None
    has_secret: bool = False
    user: str = ""
    """Makes the secret a password."""
    key_place: KeyPlace = KeyPlace()
    envelope: str = ""
    """The field of a reply that holds its content, where that is not one of the usual."""
    version: str = ""
    """Of the stored operations."""
    read_only: list[str] | None = None
    """The operations that a supervisor has found to change nothing; None before any review."""

    @property
    def address(self) -> str:
        return self.url or " ".join(self.command)

    @property
    def review(self) -> Phrase:
        return (
            Phrase("setup.unreviewed")
            if self.read_only is None
            else Phrase("setup.reviewed", count=len(self.read_only))
        )


class Caller(Protocol):
    def shown(self, operation: Operation, values: Values) -> str:
        """The call exactly as it would be made, but for the secret."""

    def call(self, operation: Operation, values: Values, is_safe: bool) -> list[Any]:
        """The pages of the reply. Only what is safe is tried again, or followed to further pages."""

    def test(self) -> None:
        """Raises UserError if nothing answers there. It calls no operation."""

    def close(self) -> None: ...
