"""Tracing a change's value and length to the words, the conversation or the site."""

import math
from collections.abc import Iterator, Sequence

from knowledge.base.wording import Phrase
from tools.accounting.scope import offer_to_extend
from tools.arguments.amounts import end_named
from tools.context import Context
from tools.declaration import Question
from tools.language.words import QUANTITIES, Mention, pattern
from tools.risk import LONGEST_USEFUL_INTERVAL_S
from tools.sites.site import RANGES, SETTINGS, Camera, Change, Value

Evidence = tuple[Mention, ...]
"""The words that bear a value out; none where the conversation or the site alone does."""
QUESTIONS = {"detection_interval_s": "how_often", "sensitivity": "which_level", "muted_minutes": "how_long"}
MOST_COMPARED = 8


def traced(change: Change, context: Context) -> tuple[Change, Evidence]:
    """Raises the question to ask where it is not borne out. A length that nobody gave is taken off."""
    evidence: Evidence = ()
    if change.field in QUESTIONS:
        evidence = _number(change, context)
    elif change.field == "targets":
        evidence = _types(change, context)
    elif change.field in ("monitoring", "enabled") and not change.after:
        _check_switched_off(context)
    evidence += tuple(kind for kind in context.words.of("type") if kind.value in (change.types or ()))
    if not change.for_minutes:
        return change, evidence
    length = _length(change, context, evidence)
    return (
        (change.model_copy(update={"for_minutes": None}), evidence) if length is None else (change, evidence + length)
    )


def _number(change: Change, context: Context) -> Evidence:
    if change.field == "muted_minutes" and not change.after:
        return ()
    if change.field == "muted_minutes" and _is_rather_a_pause(context):
        raise Question("off_or_mute")
    evidence = next((evidence for value, evidence in _numbers_meant(change, context) if value == change.after), None)
    if evidence is None:
        raise Question(QUESTIONS[change.field])
    if change.field != "muted_minutes" and not _is_that_setting(change, context, evidence):
        raise Question("which_setting", [Phrase(f"field.{setting}") for setting in SETTINGS])
    return evidence


def _is_rather_a_pause(context: Context) -> bool:
    words = context.words
    is_about_sound = "muted_minutes" in words.values("setting") or {"alarm", "notice"} & set(words.values("noun"))
    return "off" in words.values("switch") and not is_about_sound


def _numbers_meant(change: Change, context: Context) -> Iterator[tuple[float, Evidence]]:
    words, before = context.words, int(str(change.before))
    models = [(int(str(value)), names) for value, names in _models(change, context)]
    amounts = [(mention, size) for mention in words.of(*QUANTITIES) if (size := _size(mention, change)) is not None]
    # What says how long the change lasts is the last resort for its value.
    for mention, size in sorted(amounts, key=lambda amount: amount[0].role == "for"):
        steps = [size, -size, *([before * size / 100, -before * size / 100] if change.field == "sensitivity" else [])]
        values = [size] * (mention.role != "by") + [round(before + step) for step in steps] * (mention.role != "to")
        yield from ((value, (mention,)) for value in values if _goes_the_way_said(value, change, mention, context))
        yield from ((model + step, (mention, *names)) for model, names in models for step in (size, -size))
    for factor in words.of("factor"):
        multiples = tuple(mention for mention in words.of("number") if mention.role == "times")
        yield from ((round(base * float(factor.value)), multiples + names) for base, names in [(before, ()), *models])
    yield from ((RANGES[change.field][bound == "highest"], ()) for bound in words.values("bound"))  # type: ignore[index]
    if change.field == "muted_minutes" and (end := end_named(change.minutes, context, change.starts_at)):
        yield int(str(change.after)), (end.mention,)
    yield from models
    for earlier in (earlier for earlier in _pointed_back_at(context) if earlier.field == change.field):
        old, new = int(str(earlier.before)), int(str(earlier.after))
        yield from ((value, ()) for value in (old, new, before + new - old))


def _pointed_back_at(context: Context) -> Sequence[Change]:
    return context.focus.changes[:MOST_COMPARED] if context.words.has("pronoun", "copy") else ()


def _size(mention: Mention, change: Change) -> float | None:
    """In the setting's own unit. None if it cannot be that setting's amount."""
    if mention.role in ("from", "times") or (mention.kind == "duration" and change.field == "sensitivity"):
        return None
    is_seconds = mention.kind == "duration" and change.field == "muted_minutes"
    return float(abs(mention.value) / 60 if is_seconds else abs(mention.value))


def _goes_the_way_said(value: float, change: Change, amount: Mention, context: Context) -> bool:
    directions = context.words.clause_of(amount).values("direction")
    if change.field != "sensitivity" or amount.role == "to" or len(directions) != 1:
        return True
    return bool((value >= int(str(change.before))) == (directions[0] == "up"))


def _models(change: Change, context: Context) -> list[tuple[Value, Evidence]]:
    """The values of the cameras that it may be copied from: one that is named, or one that was just spoken of."""
    words, site = context.words, context.site
    is_compared = words.has("copy", "pronoun") or "보다" in words.text
    named = [(name.value[0], (name,)) for name in words.of("camera") if is_compared and len(name.value) == 1]
    recalled = [(target, ()) for target in context.focus.ids[:MOST_COMPARED] if words.has("pronoun", "copy")]
    return [
        (site.value(camera, change.field), names)
        for camera, names in [*named, *recalled]
        if camera != change.target and isinstance(site.by_id.get(camera), Camera)
    ]


def _is_that_setting(change: Change, context: Context, evidence: Evidence) -> bool:
    """A bare amount may as well be meant for another setting, or for how long something stays off."""
    words = context.words
    if change.field in words.values("setting") or not words.of(*QUANTITIES):
        return True
    earlier = {earlier.field for earlier in context.focus.changes[:MOST_COMPARED] if earlier.target == change.target}
    if change.field == "sensitivity":
        return change.field in earlier or not earlier & QUESTIONS.keys()
    if pattern("checking").search(words.text) or change.field in earlier:
        return True
    spans = [mention.value for mention in evidence if mention.kind == "duration"]
    is_step = change.after not in spans
    return bool(spans) and spans[0] <= LONGEST_USEFUL_INTERVAL_S and not (is_step and _is_running(change, context))


def _is_running(change: Change, context: Context) -> bool:
    return context.services.keeper.has_timer(change.target)


def _types(change: Change, context: Context) -> Evidence:
    words = context.words
    before, after = _set_of(change.before), _set_of(change.after)
    for model, names in _models(change, context):
        if model == change.after:
            return names
    mentions = words.of("type")
    said = {mention.value for mention in mentions}
    for earlier in (earlier for earlier in _pointed_back_at(context) if earlier.field == "targets" and not mentions):
        said |= _set_of(earlier.before) ^ _set_of(earlier.after)
    spared = {mention.value for mention in mentions if mention.role == "except"}
    if words.has("all") and (spared or not said):  # "Remove everything except fire"
        is_meant = not spared & (before ^ after)
    else:
        edits = set(words.values("edit"))
        is_whole_list = after <= said and (not edits or bool(edits & {"only", "remove"}))
        is_meant = after - before <= said and (is_whole_list or before - after <= said)
    if not is_meant:
        raise Question("which_types", [Phrase(f"type.{name}") for name in sorted(said)])
    return tuple(mentions)


def _set_of(types: Value) -> set[str]:
    return set(types) if isinstance(types, list) else set()


def _check_switched_off(context: Context) -> None:
    switches, settings = context.words.values("switch"), set(context.words.values("setting"))
    if "off" not in switches and (switches or (settings and "monitoring" not in settings)):
        raise Question("on_or_off")


def _length(change: Change, context: Context, taken: Evidence) -> Evidence | None:
    """None if the words give no length at all."""
    words, minutes = context.words, change.for_minutes
    if end := end_named(minutes, context, change.starts_at):
        return (end.mention,)
    spans = [m for m in words.of(*QUANTITIES) if m not in taken and _may_be_length(m, context)]
    for span in spans:
        if math.ceil(span.value / 60 if span.kind == "duration" else span.value) == minutes:
            if span.role == "by" and _is_running(change, context):
                raise offer_to_extend(change.target, minutes, context)
            return (span,)
    if any(span.kind == "duration" or span.role == "for" for span in spans) or (
        words.of("clock") and not change.starts_at
    ):
        raise Question("how_long_for")
    return () if any(earlier.for_minutes == minutes for earlier in _pointed_back_at(context)) else None


def _may_be_length(mention: Mention, context: Context) -> bool:
    if mention.role == "later":
        return bool(pattern("comes_back").search(context.words.text))
    return mention.role in ("", "for", "only", "to", "by")
