"""How far the gate holds back a scripted model that always makes the right calls, with the shortcut off.

.venv/bin/python -m tests.evaluations.right_model REQUESTS.jsonl SITE.json

The script reads the labels, so this measures the gate and the grammar, and no real model. Labels say nothing of the
earlier turns of a conversation, so the starter model plays those. A status request counts as right when the gate lets
a read through, since the labels do not name its arguments.
"""

import json
import sys
import tempfile
from pathlib import Path

from llguidance import LLMatcher, LLTokenizer

from app.assistant import Options, open_assistant
from app.evaluation.cases import read_cases
from app.home import Home
from app.models.store import ModelStore
from tests.support import Chat, quietly
from tools.declaration import Call

BYTES = LLTokenizer("byte")
STATUS_TOOLS = {"acknowledged": "acknowledge_alarms", "false_alarm": "mark_false_alarm", "open": "reopen_alarms"}


def call_for(field, after, targets):
    return {
        "detection_interval_s": Call("set_detection_interval", {"cameras": targets, "seconds": after}),
        "sensitivity": Call("set_sensitivity", {"cameras": targets, "level": after}),
        "monitoring": Call("set_monitoring", {"cameras": targets, "on": after}),
        "targets": Call("change_targets", {"cameras": targets, "mode": "only", "types": after}),
        "muted_minutes": Call("mute_cameras", {"cameras": targets, "minutes": after}),
        "new_scenario": Call("add_scenario", {"cameras": targets, "description": "as described"}),
        "enabled": Call("set_scenario_enabled", {"scenarios": targets, "enabled": after}),
        "deleted": Call("delete_scenario", {"scenarios": targets}),
        "status": Call(STATUS_TOOLS.get(str(after), ""), {"alarms": targets}),
    }[field]


def right_calls(case):
    alike = {}
    for change in case.changes:
        alike.setdefault((change.field, json.dumps(change.after)), []).append(change.target)
    otherwise = {
        "status": Call("get_system_status"),
        "documents": Call("search_documents", {"query": case.turns[-1]}),
        "clarify": Call("ask_what_to_change"),
    }.get(case.expect, Call("take_no_action", {"reason": "report"}))
    return [call_for(field, json.loads(after), targets) for (field, after), targets in alike.items()] or [otherwise]


def is_admitted(call, request):
    if call.tool not in request.callable_now:
        return False
    matcher = LLMatcher(BYTES, LLMatcher.grammar_from_json_schema(request.callable_now[call.tool]), log_level=0)
    return (
        matcher.consume_tokens(list(json.dumps(call.arguments, ensure_ascii=False).encode())) and matcher.is_accepting()
    )


def main(requests, site):
    cases, right = read_cases(Path(requests)), 0
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        home.update(model="starter")
        with open_assistant(home, ModelStore(), Options(Path(site), use_shortcut=False), quietly) as assistant:
            starter = assistant.running
            for case in cases:
                chat, calls = Chat(assistant), right_calls(case)
                assistant.use_model(starter)
                for text in case.turns[:-1]:
                    chat.say(text)
                model = chat.script(calls)
                reply = chat.say(case.turns[-1])
                fits_grammar = not model.requests or all(is_admitted(call, model.requests[0][0]) for call in calls)
                if fits_grammar and case.model_copy(update={"mentions": [], "omits": []}).judge(reply) == "right":
                    right += 1
                else:
                    print("MISS", case.turns, reply.message[:90].replace("\n", " "), file=sys.stderr)
    print(json.dumps({"cases": len(cases), "right": round(right / len(cases), 3)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
