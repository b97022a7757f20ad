"""What the model is shown. Every part has a bound, so a prompt fits whatever the site's size or the chat's length."""

import json
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from app.agent.turn import Memory, Turn
from app.models.chat import Message
from knowledge.base.bundled import bundled_table
from knowledge.query import FOLLOWS
from tools.blocks import plain_text
from tools.context import Context
from tools.declaration import Call, Result
from tools.language.words import NAMES
from tools.plans.routing import Route
from tools.reading import Candidate
from tools.sites.alarms import Alarm
from tools.sites.site import Camera

MOST_NOTED = 12
LONGEST_RESULT, LONGEST_REMEMBERED = 1800, 240  # characters
EXAMPLES_SHOWN = 2
PROMPTS = bundled_table("prompts/agent")
SYSTEM = Message("system", PROMPTS["system"])


def _compact(facts: object) -> str:
    return json.dumps(facts, ensure_ascii=False, separators=(",", ":"))


def opening(context: Context, memory: Memory, found_tools: Sequence[str] = ()) -> list[Message]:
    earlier = [message for exchange in memory.exchanges for message in exchange]
    return [SYSTEM, *earlier, _request_with_note(context, found_tools)]


def answer_prompt(search: Call, passages: str) -> list[Message]:
    question = search.arguments["query"].replace(FOLLOWS, " ")
    return [Message("system", PROMPTS["answer_system"]), Message("user", f"{passages}\n\n{question}")]


def _request_with_note(context: Context, found_tools: Sequence[str]) -> Message:
    """The present state of the things that the line may be about. The line comes last, since it is still growing."""
    site, words = context.site, context.words
    ids = [target for mention in words.of("camera", "scenario", "alarm") for target in mention.value]
    if "alarm" in words.values("noun") or words.of("status"):
        cameras = set(ids)
        ids += [a.id for a in site.alarms.open if a.camera in cameras or not cameras]
    if "scenario" in words.values("noun"):
        ids += [scenario.id for scenario in site.live_scenarios if scenario.camera in ids]
    ids += context.focus.ids if words.has("pronoun") or not words.of(*NAMES) else []
    facts = [f"now {site.now:%Y-%m-%d %H:%M}", *(f"area {name}" for area in words.values("area") for name in area)]
    facts += [_fact(target, context) for target in list(dict.fromkeys(ids))[:MOST_NOTED] if target in site.by_id]
    found = [PROMPTS["found_tools"], *found_tools] if found_tools else []
    return Message("user", "\n".join([PROMPTS["note"].format(facts="; ".join(facts)), *found, context.typed]))


def _fact(target: str, context: Context) -> str:
    thing = context.site.thing(target)
    if isinstance(thing, Alarm):
        return f"{thing.id} {'+'.join(thing.types)} at {thing.camera} {thing.at:%m-%d %H:%M} {thing.status}"
    name = " ".join(dict.fromkeys([thing.label.en, thing.label.ko]))[:80]
    if not isinstance(thing, Camera):
        return f"{thing.id} {name} on {thing.camera} enabled={thing.enabled}"
    wanted = context.words.has("condition", "copy")
    state = thing.model_dump(exclude={"id", "name", "aliases", "area"})
    return f"{thing.id} {name} {_compact(state)}" if wanted else f"{thing.id} {name}"


def result_message(result: Result) -> Message:
    text = plain_text(result.shown, "en") if result.facts is None else _compact(result.facts)
    return Message("tool", text[:LONGEST_RESULT])


def exchange(turn: Turn, reply_text: str) -> list[Message]:
    """The turn in brief, for later prompts."""
    calls = [
        Call(call.tool, call.arguments if len(_compact(call.arguments)) <= LONGEST_REMEMBERED else {})
        for call in [*(call for call, _ in turn.reads), *turn.actions][-2:]
    ]
    asked, answer = Message("user", turn.context.typed[:LONGEST_REMEMBERED]), reply_text[:LONGEST_REMEMBERED]
    if not calls:
        return [asked, Message("assistant", answer)]
    return [
        asked,
        Message("assistant", calls=calls),
        Message("tool", PROMPTS["awaiting_confirmation"] if turn.actions else answer),
    ]


def short_list_prompt(turn: Turn, short_list: Sequence[Candidate]) -> list[Message]:
    """A model too small to read schemas is shown each tool's closest examples instead."""
    words = turn.context.words
    text = words.rewritten({mention: f"{{{mention.kind}}}" for mention in words.of(*NAMES)})[:LONGEST_REMEMBERED]
    messages = [Message("system", PROMPTS["starter_system"])]
    for candidate in reversed(short_list):
        phrases = [phrase for group in candidate.tool.examples for phrase in group.phrases[turn.language]]
        count = EXAMPLES_SHOWN if candidate is short_list[0] else 1
        for phrase, _, _ in process.extract(text, phrases, scorer=fuzz.token_sort_ratio, limit=count)[::-1]:
            messages += [Message("user", phrase), Message("assistant", calls=[Call(candidate.tool.name)])]
    return [*messages, Message("user", text)]


def intent_prompt(turn: Turn, route: Route, calls: Sequence[Call]) -> list[Message]:
    """Each operation's own title stands as its example, the likeliest last."""
    messages = [Message("system", PROMPTS["starter_system"])]
    for call in reversed(calls):
        system, number = route.system, route.system.numbers[call.arguments["action"].partition("/")[2]]
        messages += [Message("user", system.operations[number].title), Message("assistant", calls=[call])]
    return [*messages, Message("user", turn.context.typed[:LONGEST_REMEMBERED])]
