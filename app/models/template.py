"""A model's own chat template, and the tool-call format that the template reveals."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from app.models.chat import Message, Schema
from knowledge.base.bundled import bundled_table
from tools.declaration import Call

PROBE = Call("probe_name", {"probe_key": 1})
PROBE_TOOL = {"name": PROBE.tool, "description": "", "parameters": {"type": "object", "properties": {}}}


@dataclass(frozen=True)
class CallFormat:
    """A call is written as opening, name, middle, arguments in JSON, closing."""

    opening: str
    middle: str
    closing: str
    separator: str | None
    """Between two calls; None where a turn holds only one."""

    def write(self, calls: Sequence[Call]) -> str:
        return (self.separator or "\n").join(
            f"{self.opening}{call.tool}{self.middle}{json.dumps(call.arguments, ensure_ascii=False)}{self.closing}"
            for call in calls
        )

    def read(self, text: str) -> list[Call]:
        calls, position = [], 0
        head = re.compile(rf"{re.escape(self.opening)}([\w.-]+){re.escape(self.middle)}")
        while found := head.search(text, position):
            arguments, position = json.JSONDecoder().raw_decode(text, found.end())
            calls.append(Call(found[1], arguments))
        return calls


PLAIN_JSON = CallFormat('{"name": "', '", "arguments": ', "}", "\n")


class ChatTemplate:
    def __init__(self, source: str, bos: str, eos: str, special_tokens: Sequence[str]) -> None:
        self._prompting = Jinja2ChatFormatter(source, eos, bos)
        self._finished = Jinja2ChatFormatter(source, eos, bos, add_generation_prompt=False)
        self.special = re.compile("|".join(map(re.escape, sorted(special_tokens, key=len, reverse=True))) or "(?!)")
        native = self._native_format()
        self._knows_tools = native is not None
        self.call_format = native or PLAIN_JSON

    def render(self, messages: Sequence[Message], tools: Sequence[Schema]) -> str:
        if self._knows_tools:
            return _apply(
                self._prompting, self._defused([_native(message) for message in messages]), self._defused(tools)
            )
        return _apply(self._prompting, self._defused([_plain(message, tools) for message in messages]), [])

    def _defused(self, value: Any) -> Any:
        """Break up whatever spells a special token, so that text from people and documents stays text."""
        if isinstance(value, str):
            return self.special.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", value)
        if isinstance(value, dict):
            return {key: self._defused(item) for key, item in value.items()}
        return [self._defused(item) for item in value] if isinstance(value, list | tuple) else value

    def _native_format(self) -> CallFormat | None:
        """Have the template write a sample call, and see what it puts around the name and the arguments."""

        def written(reply: Message) -> str:
            return _apply(self._finished, [_native(Message("user", "?")), _native(reply)], [PROBE_TOOL])

        one, two = (self._probe(written, [PROBE] * count) for count in (1, 2))
        parts = re.fullmatch(rf"(.+){PROBE.tool}(.+){re.escape(json.dumps(PROBE.arguments))}(.*)", one, re.DOTALL)
        if not parts:
            return None
        repeats = len(two) >= 2 * len(one) and two.startswith(one) and two.endswith(one)
        return CallFormat(parts[1], parts[2], parts[3], two[len(one) : -len(one)] if repeats else None)

    @staticmethod
    def _probe(written: Callable[[Message], str], calls: list[Call]) -> str:
        try:
            with_text, with_calls = written(Message("assistant", "\0")), written(Message("assistant", calls=calls))
        except TemplateError, TypeError, ValueError:  # How templates refuse what they do not support.
            return ""
        before, _, after = with_text.partition("\0")
        return with_calls.removeprefix(before).removesuffix(after) if with_calls.startswith(before) else ""


def _apply(formatter: Jinja2ChatFormatter, messages: list[Any], tools: Sequence[Schema]) -> str:
    functions: Any = [{"type": "function", "function": tool} for tool in tools] or None
    return formatter(messages=messages, tools=functions, enable_thinking=False).prompt


def _native(message: Message) -> dict[str, Any]:
    calls = [{"type": "function", "function": {"name": c.tool, "arguments": c.arguments}} for c in message.calls]
    return {"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {})


def _plain(message: Message, tools: Sequence[Schema]) -> dict[str, Any]:
    """The same conversation, for a template that knows nothing of tools."""
    prompts = bundled_table("prompts/plain_tools")
    if message.role == "tool":
        return {"role": "user", "content": prompts["result"].format(result=message.text)}
    text = message.text + PLAIN_JSON.write(message.calls)
    if message.role == "system" and tools:
        text += prompts["tools"].format(tools="\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools))
    return {"role": message.role, "content": text}
