"""What the agent asks of a language model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Literal, Protocol

from knowledge.base.wording import Phrase, UserError
from tools.declaration import Call

Schema = dict[str, Any]
MOST_REPLY_TOKENS = 512


class Stopped(Exception):
    """The operator pressed Stop."""


class CutOff(UserError):
    """The text that was written has no end: it reached the limit of tokens, or the server's stream broke off."""

    def __init__(self, phrase: Phrase | None = None) -> None:
        super().__init__(phrase or Phrase("error.reply_too_long"))


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: Sequence[Call] = ()


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[Schema]
    """As the prompt shows them. They are the same on every turn, so that the prompt's start stays cached."""
    callable_now: dict[str, Schema]
    """The tools that the grammar admits, each with the schema that its arguments must meet."""
    most_calls: int = 1
    may_write: bool = False
    likely: Sequence[Sequence[Call]] = ()
    """Replies that the ranking expects. They speed the decoding up, and do not steer it."""


class ChatModel(Protocol):
    capable: bool

    @property
    def reading_speed(self) -> float:
        """Prompt tokens a second, as last measured."""

    def respond(self, request: Request, stop: Event) -> Iterator[str | Call]:
        """Either pieces of text, as they are written, or calls. Text that stays unfinished ends in CutOff."""

    def warm_up(self, messages: Sequence[Message], tools: Sequence[Schema], stop: Event) -> None:
        """Read a prompt that the next one will probably start like."""

    def close(self) -> None: ...
