"""The turn that a row labelled `again` or `answer` follows, and the whole call that the two make."""

from collections.abc import Sequence
from random import Random

from tools.language.drafts import BARE, PLACES, TYPES, Draft, sort_of
from tools.language.marks import Mark

ON_ALARMS = ("acknowledge_alarms", "mark_false_alarm", "reopen_alarms", "assign_alarm")
TIMED = (
    "set_monitoring",
    "set_sensitivity",
    "set_detection_interval",
    "change_targets",
    "mute_cameras",
    "set_scenario_enabled",
)
ON_CAMERAS = (*TIMED[:-1], "add_scenario", "extend_change", "end_change")
ON_SCENARIOS = ("set_scenario_enabled", "delete_scenario")
VALUE, END, WINDOW = ("to", "up_by", "down_by", "times", "as"), ("for", "until"), ("during", "at", "from", "until")
SELECTING = (*PLACES, "it", "all", "each", "first", "second", "third", "latest", "oldest")
ALTERNATIVES = (
    SELECTING,
    TYPES,
    ("on", "off"),
    ("add", "remove", "only"),
    ("open", "acknowledged", "false_alarm"),
    ("sensitivity", "interval", "monitoring", "targets", "mute"),
    ("offline", "online", "paused", "running", "muted"),
    ("steps", "contact", "deadline"),
    ("quote", "me"),
)
"""Bare terms of which a new one takes the place of an old one."""


def asked_after(drafts: Sequence[Draft]) -> str:
    """What Shiftmate would ask for, as far as the calls alone show it."""
    for draft in drafts:
        tool, bare = draft.tool, set(map(sort_of, draft.terms()))
        takes_all = bare & {"each", "all"} or (tool.startswith(("get_", "count_")) and tool != "get_snapshot")
        is_open = "unknown" in bare or any(
            len(mark.value) != 1 and not (mark.value and takes_all) for mark in draft.marks("camera")
        )
        targets = "alarms" if tool in ON_ALARMS else "scenarios" if tool in ON_SCENARIOS else "cameras"
        needs_targets = tool in (*ON_CAMERAS[:-2], *ON_SCENARIOS, *ON_ALARMS)
        is_described = bare & {*SELECTING, *(TYPES if tool in ON_ALARMS else ())} or (
            tool in ON_ALARMS and len(draft.clauses) > 1
        )
        value = [term for clause in VALUE for term in draft.terms(clause)]
        ends = [term for clause in END for term in draft.terms(clause)]
        lacks = {
            targets: (is_open and tool != "report_emergency") or (needs_targets and not is_described),
            "setting": tool == "ask_what_to_change",
            "value": tool in ("set_sensitivity", "set_detection_interval") and value in ([], ["unsaid"]),
            "switch": tool in ("set_monitoring", "set_scenario_enabled") and not bare & {"on", "off"},
            "types": tool == "change_targets" and not (value or bare & set(TYPES)),
            "mode": tool == "change_targets" and not (value or bare & {"add", "remove", "only"}),
            "start": "unsaid" in draft.terms("from"),
            "length": "unsaid" in ends
            or (
                tool in ("mute_cameras", "extend_change") and ends + value in ([], ["unsaid"]) and "unmute" not in bare
            ),
            "text": tool in ("add_scenario", "write_log", "sign_in", "set_reminder") and "quote" not in bare,
            "time": tool == "set_reminder" and draft.terms("at") in ((), ("unsaid",)),
        }
        if asked := next((name for name, is_lacking in lacks.items() if is_lacking), ""):
            return asked
    return ""


def _replaced_by(change: Draft, tool: str) -> tuple[set[str], set[str]]:
    """The bare terms and the clauses that give way to the change's."""
    new = set(map(sort_of, change.terms()))
    families = (VALUE, END) if tool in TIMED else ((*VALUE, *END),) if tool == "extend_change" else (VALUE, WINDOW)
    clauses = {clause for family in families if change.clauses.keys() & set(family) for clause in family}
    return {sort for family in ALTERNATIVES if new & set(family) for sort in family}, clauses


def merged(draft: Draft, change: Draft) -> Draft:
    sorts, clauses = _replaced_by(change, draft.tool)
    kept = {clause: terms for clause, terms in draft.clauses.items() if clause not in clauses}
    bare = dict.fromkeys([*(term for term in draft.terms() if sort_of(term) not in sorts), *change.terms()])
    return Draft(draft.tool, {**kept, **change.clauses, BARE: tuple(bare)})


def lacking(draft: Draft, answer: Draft, group: Sequence[str], random: Random) -> Draft:
    """The call as it was before the answer completed it."""
    sorts, clauses = _replaced_by(answer, draft.tool)
    kept = {clause: terms for clause, terms in draft.clauses.items() if clause not in (*clauses, *answer.clauses)}
    bare = tuple(term for term in draft.terms() if sort_of(term) not in sorts)
    if "camera" in sorts and random.random() < 0.7:
        bare += (Mark("camera", tuple(group), 0, 0),)
    vague = {"from": ("unsaid",)} if "from" in answer.clauses else {"for": ("unsaid",)} if "for" in clauses else {}
    return Draft(draft.tool, {**kept, **(vague if draft.tool in TIMED else {}), BARE: bare})


def tools_taking(change: Draft) -> list[str]:
    reads = [
        "get_cameras",
        "get_alarms",
        "get_snapshot",
        "get_change_history",
        "get_review",
        "get_schedule",
        "get_scenarios",
    ]
    past = ["get_alarms", "get_alarms", "count_alarms", "get_review", "get_change_history"]
    by_term = {
        **dict.fromkeys(
            ("camera", "area", "number", "unknown", "all", "it", "each"),
            (*TIMED[:-1] * 3, *reads[:4], *ON_ALARMS[:2], "add_scenario"),
        ),
        **dict.fromkeys(("first", "second", "third"), (*TIMED[:-1], *ON_ALARMS * 2, "get_snapshot")),
        **dict.fromkeys(
            ("alarm", "latest", "oldest"), (*ON_ALARMS, "get_alarms", "get_snapshot", "get_incident_report")
        ),
        **dict.fromkeys(TYPES, ("change_targets", "change_targets", "get_alarms", "mute_cameras", *ON_ALARMS[:2])),
        **dict.fromkeys(("on", "off"), ("set_monitoring", "set_scenario_enabled")),
        **dict.fromkeys(("add", "remove", "only"), ("change_targets",)),
        **dict.fromkeys(("open", "acknowledged", "false_alarm"), ("get_alarms", "count_alarms")),
        **dict.fromkeys((*ALTERNATIVES[5], *ALTERNATIVES[6], "detecting", "lacking"), ("get_cameras",)),
        **dict.fromkeys(ALTERNATIVES[7], ("get_alarm_procedure",)),
        **dict.fromkeys(VALUE, ("set_sensitivity", "set_detection_interval")),
        **dict.fromkeys(("for", "until", "from", "daily"), TIMED),
        "scenario": (*ON_SCENARIOS, "get_scenarios"),
        "quote": ("add_scenario", "write_log", "sign_in", "set_reminder", "assign_alarm"),
        "me": ("assign_alarm",),
        "during": past,
        "at": ("set_reminder",),
        "except": (*TIMED[:-1], "acknowledge_alarms", "get_alarms"),
    }
    sorts = [*map(sort_of, change.terms()), *filter(None, change.clauses)]
    tools = list(by_term.get(sorts[0], ())) if sorts else [*TIMED[1:3], *reads]
    if any(sort_of(term) == "duration" for clause in VALUE for term in change.terms(clause)):
        tools = [tool for tool in tools if tool != "set_sensitivity"]
    return [tool for tool in tools if all(tool in by_term.get(sort, ()) for sort in sorts)]


def can_take(draft: Draft, change: Draft) -> bool:
    """Whether the result would be plain to a person."""
    if "except" in change.clauses:
        return bool({"all", "area"} & set(map(sort_of, draft.terms())))
    is_narrowed = draft.clauses.keys() - {BARE, *VALUE[:-1], *END, *WINDOW} or draft.words(ALTERNATIVES[6])
    is_typed = not set(change.terms()) & set(TYPES) or bool(draft.words(TYPES)) or draft.tool == "get_alarms"
    return not is_narrowed and is_typed and "unmute" not in (draft.terms() if change.clauses.keys() - {BARE} else ())
