"""Writing to a terminal, and speaking JSON lines."""

import getpass
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from knowledge.base.wording import UserError, problem, say
lazy from app.models.catalogue import Model  # It would load llama.cpp for every command.

LONGEST_LINE = 100_000  # characters
PROGRESS_EVERY_S = 1


def printable(thing: object) -> str:
    """`say` leaves nothing in it that could steer the terminal."""
    return say(thing, "en")


def tell(thing: object) -> None:
    print(printable(thing), file=sys.stderr, flush=True)


def read_secret(prompt: str) -> str:
    return getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().strip()


class ProgressLine:
    def __init__(self) -> None:
        self._shown_at = 0.0

    def show(self, thing: object, always: bool = False) -> None:
        if always or time.monotonic() - self._shown_at >= PROGRESS_EVERY_S:
            self._shown_at = time.monotonic()
            tell(thing)

    def download(self, model: Model, done: int) -> None:
        self.show(model.progress(done), always=done == model.size)


def _input_lines() -> Iterator[str | None]:
    """None stands for a line that is too long, which is skipped without being held."""
    while line := sys.stdin.readline(LONGEST_LINE):
        is_whole = len(line) < LONGEST_LINE or line.endswith("\n")
        while len(line) == LONGEST_LINE and not line.endswith("\n"):
            line = sys.stdin.readline(LONGEST_LINE)
        if not is_whole or line.strip():
            yield line if is_whole else None


def serve_json[T: BaseModel](
    shape: type[T], answer: Callable[[T], Any], refuse: Callable[[UserError], dict[str, Any]]
) -> None:
    """One line out for each line in, a bad one included."""

    def write(value: Any) -> None:
        print(to_json(value).decode(), flush=True)

    write({"ready": True})
    for line in _input_lines():
        try:
            if line is None:
                raise problem("long_message", limit=LONGEST_LINE)
            write(answer(_parsed(shape, line)))
        except UserError as error:
            write(refuse(error) | {"error": str(error)})


def _parsed[T: BaseModel](shape: type[T], line: str) -> T:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise problem("bad_line", cause=" ".join([*map(str, first["loc"]), first["msg"]])) from error
