"""A model on an OpenAI-compatible server. A JSON schema does the grammar's work, and the gate trusts neither."""

import json
import queue
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from threading import Event
from typing import Any

from pydantic_core import from_json

from app.home import ModelServer
from app.models.chat import MOST_REPLY_TOKENS, CutOff, Message, Request, Schema, Stopped
from knowledge.base.bundled import bundled_table
from knowledge.base.wording import explained, problem
from tools.declaration import Call
from tools.web import Web

TIMEOUT_S, LOOK_AT_STOP_S = 300, 0.05
TOKEN_LIKE = re.compile(r"[<\[](?=[|/\w]+[>\]])")


class RemoteModel:
    capable, reading_speed = True, 500.0

    def __init__(self, server: ModelServer, key: Callable[[], str]) -> None:
        self._server, self._key = server, key
        self._web = Web(f"{server.url.rstrip('/').removesuffix('/v1')}/v1", server.certificate, timeout_s=TIMEOUT_S)

    def close(self) -> None:
        self._web.close()

    def warm_up(self, messages: Sequence[Message], tools: Sequence[Schema], stop: Event) -> None:
        """The server keeps its own cache."""

    def tested_name(self) -> str:
        """The model that will answer, once it has shown that it keeps to a schema."""
        try:
            names = [entry["id"] for entry in self._web.fetch("GET", "/models", headers=self._headers()).json()["data"]]
            self._server = self._server.model_copy(update={"model": self._server.model or names[0]})
        except (LookupError, TypeError) as error:
            raise problem("strange_server") from error
        probe = Request([Message("user", "?")], [], {"ready": {"const": {"code": 7391}}})
        if list(self.respond(probe, Event())) != [Call("ready", {"code": 7391})]:
            raise problem("strange_server")
        return self._server.model

    def respond(self, request: Request, stop: Event) -> Iterator[str | Call]:
        written, said = "", ""
        try:
            for piece in self._pieces(request, stop):
                written += piece
                answer = (
                    from_json(written, allow_partial="trailing-strings").get("answer", "") if written.strip() else ""
                )
                if request.may_write and len(answer) > len(said):
                    yield answer[len(said) :]
                    said = answer
            whole = json.loads(written)
            calls = [] if said else [Call(c["name"], dict(c["arguments"])) for c in whole.get("calls", ())]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CutOff() if said else problem("strange_server") from error
        if not {call.tool for call in calls} <= set(request.callable_now):
            raise problem("strange_server")
        yield from calls

    def _headers(self) -> dict[str, str]:
        self._web.secrets = [self._key()] if self._server.has_key else []
        return {"Authorization": f"Bearer {self._web.secrets[0]}"} if self._web.secrets else {}

    def _pieces(self, request: Request, stop: Event) -> Iterator[str]:
        """They are fetched on another thread, so that Stop need not wait for the server."""
        arrived, given_up = queue.SimpleQueue[str | Exception | None](), Event()
        body = {
            "model": self._server.model,
            "messages": [_plain(message, request.tools) for message in request.messages],
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": _schema(request)}},
            "chat_template_kwargs": {"enable_thinking": False},
            "max_tokens": MOST_REPLY_TOKENS,
            "temperature": 0,
            "stream": True,
        }

        def fetch() -> None:
            try:
                for line in self._web.lines("/chat/completions", json=body, headers=self._headers()):
                    if given_up.is_set():
                        break
                    arrived.put(line)
                arrived.put(None)
            except Exception as error:
                arrived.put(explained(error))

        threading.Thread(target=fetch, daemon=True).start()
        try:
            while not stop.is_set():
                with suppress(queue.Empty):
                    if (line := arrived.get(timeout=LOOK_AT_STOP_S)) is None:
                        return
                    if isinstance(line, Exception):
                        raise line
                    if line.startswith("data:") and line[5:].strip() != "[DONE]":
                        yield from (choice["delta"].get("content") or "" for choice in json.loads(line[5:])["choices"])
            raise Stopped
        finally:
            given_up.set()


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _schema(request: Request) -> Schema:
    calls = [_object(name={"const": name}, arguments=schema) for name, schema in request.callable_now.items()]
    listed = _object(calls={"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": request.most_calls})
    return {"anyOf": [listed] * bool(calls) + [_object(answer={"type": "string"})] * request.may_write}


def _plain(message: Message, tools: Sequence[Schema]) -> dict[str, Any]:
    """Without the server's own tool format, which many of its templates lack."""
    prompts, text = bundled_table("prompts/plain_tools"), message.text
    if message.role == "system":
        text += prompts["server"].format(tools="\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools))
    elif message.role == "tool":
        text = prompts["result"].format(result=text)
    elif message.role == "assistant":
        calls = [{"name": call.tool, "arguments": call.arguments} for call in message.calls]
        text = json.dumps({"calls": calls} if calls else {"answer": text}, ensure_ascii=False)
    # The server's special tokens are unknown here, so whatever looks like one is broken up.
    return {"role": "user" if message.role == "tool" else message.role, "content": TOKEN_LIKE.sub("\\g<0>\u200b", text)}
