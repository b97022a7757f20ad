"""One imported tool, in the same shape wherever it came from."""

from typing import Any, Literal

from pydantic import BaseModel

Schema = dict[str, Any]
Place = Literal["path", "query", "header", "cookie", "body"]
Route = tuple[str | int, ...]


class Input(BaseModel):
    name: str
    place: Place = "body"
    required: bool = False
    shape: Schema = {}
    at: Route = ()
    """Where in the body it goes; nowhere, if it is the whole body."""
    style: str = ""
    """How a list or an object is written outside the body: "repeat", "deep", or a separator."""


class Collection(BaseModel):
    """A list of things in a reply, or the one thing that the reply is."""

    names: list[str] = []
    """Of its field and of its schema, which say what the things are."""
    is_list: bool = False
    fields: dict[str, Schema] = {}


class Operation(BaseModel):
    name: str
    summary: str = ""
    description: str = ""
    tags: list[str] = []
    method: str = ""
    path: str = ""
    fixed: dict[str, Any] = {}
    """The body fields that pick this operation of an RPC endpoint."""
    media_type: str = "application/json"
    has_body: bool = False
    inputs: list[Input] = []
    outputs: list[Collection] = []
    claims_read_only: bool = False
    """Counts for nothing until a supervisor has reviewed it."""
    deprecated: bool = False

    @property
    def is_rest(self) -> bool:
        return bool(self.path) and not self.fixed

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}" if self.is_rest else self.name

    @property
    def title(self) -> str:
        return self.summary or self.description.partition("\n")[0].partition(". ")[0][:100] or self.name
