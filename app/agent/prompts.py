"""What a larger model is asked. Every part has a bound, whatever the site's size or the chat's length."""

from collections.abc import Sequence

from app.agent.turn import Turn
from app.models.chat import Message, Request
from knowledge.base.bundled import bundled_table
from knowledge.query import FOLLOWS
from tools.context import Context
from tools.declaration import Call
from tools.syntax import CHOOSE, USE_TOOL

LONGEST_RECALLED = 240  # characters
PROMPTS = bundled_table("prompts/agent")


def choice_prompt(turn: Turn, choices: Sequence[str]) -> Request:
    rows = [f"{number}. {choice[:LONGEST_RECALLED]}" for number, choice in enumerate([*choices, PROMPTS["none"]], 1)]
    before = turn.memory.line.text[:LONGEST_RECALLED] or "-"
    question = PROMPTS["choice"].format(before=before, line=turn.context.line.text, choices="\n".join(rows))
    number = {"number": {"enum": list(range(1, len(rows) + 1))}}
    schema = {"type": "object", "properties": number, "required": ["number"], "additionalProperties": False}
    return Request([Message("system", PROMPTS["choice_system"]), Message("user", question)], [], {CHOOSE: schema})


def intent_prompt(context: Context, found_tools: Sequence[str]) -> Request:
    schema = context.services.tools[USE_TOOL].schema
    action = {"enum": [row.partition("(")[0] for row in found_tools]}
    allowed = schema["parameters"] | {"properties": schema["parameters"]["properties"] | {"action": action}}
    request = "\n".join([PROMPTS["found_tools"], *found_tools, context.typed])
    messages = [Message("system", PROMPTS["intent_system"]), Message("user", request)]
    return Request(messages, [schema], {USE_TOOL: allowed | {"additionalProperties": False}})


def answer_prompt(search: Call, passages: str) -> Request:
    question = search.arguments["query"].replace(FOLLOWS, " ")
    messages = [Message("system", PROMPTS["answer_system"]), Message("user", f"{passages}\n\n{question}")]
    return Request(messages, [], {}, may_write=True)
