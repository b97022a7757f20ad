"""Which alarms the words mean: by number, by description, or by pointing back."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Annotated

from pydantic import Field

from tools.arguments.cameras import read_scope
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.describe import MOST_ROWS, alarm_line
from tools.language.scan import SMALLEST_BARE_ALARM_NUMBER
from tools.language.times import window_in
from tools.language.words import lists_among, pattern
from tools.sites.alarms import Alarm, AlarmStatus, open_and_grave_first
from tools.sites.site import Snapshot

MOST_OFFERED = 200  # to the grammar, which grows with every id


def _which_alarm(
    wanted: AlarmStatus, context: Context, among: Sequence[Alarm] | None = None, key: str = "which_alarm"
) -> Question:
    alarms = _preferred(context.site.alarms, wanted) if among is None else among
    offered = [alarm_line(alarm, context.site) for alarm in islice(open_and_grave_first(alarms), MOST_ROWS)]
    return Question(key, offered, unlisted=len(alarms) - len(offered))


def _preferred(alarms: Iterable[Alarm], wanted: AlarmStatus) -> list[Alarm]:
    """Those that one would give this status to: the open ones, unless the point is to reopen."""
    return [alarm for alarm in alarms if (alarm.status == "open") != (wanted == "open")]


def read_numbered(reading: Reading) -> list[str] | None:
    for number in reading.unused("number", roles=("",)):
        if number.value >= SMALLEST_BARE_ALARM_NUMBER or pattern("alarm_before").search(
            reading.words.text[: number.start]
        ):
            raise Question("unknown_alarm", name=reading.words.quote(number))
    listed = next(iter(lists_among(reading.words.text, reading.unused("alarm", roles=("",)))), [])
    reading.used.update(listed)
    return [target for mention in listed for target in mention.value] or None


def _read(wanted: AlarmStatus, reading: Reading) -> list[str] | None:
    context, words = reading.context, reading.words
    numbered = read_numbered(reading)
    if numbered:
        # What else is said of a numbered alarm only describes it.
        own = {context.site.camera_of(target).id for target in numbered}
        reading.used.update(m for m in words.of("camera") if m.partial or own & set(m.value))
        reading.take("clock")
        return numbered
    excluded = {target for mention in reading.take("alarm") for target in mention.value}
    statuses_left_out = {mention.value for mention in words.of("status") if mention.role == "except"}
    cameras = set(read_scope(reading) or ())
    types = reading.take("type")
    start, end, used = window_in(words, context.site.now)
    reading.used.update(used)
    is_described = bool(words.of("camera", "area") or types or used)
    shown = set(context.in_focus(Alarm) if words.points_back or not (is_described or words.has("all")) else ())
    if not (
        shown
        or is_described
        or cameras
        or words.of("order")
        or (words.has("all") and words.of("noun", "status", "alarm"))
    ):
        return None
    left_out = {mention.value for mention in types if mention.role == "except"}
    # A later type belongs to the reason: "the smoke alarm was only a forklift's exhaust".
    kinds = set([mention.value for mention in types if mention.role != "except"][: None if words.means_several else 1])
    fitting = [
        alarm
        for alarm in context.site.alarms.between(start, end and end + timedelta(seconds=1))
        if (not cameras or alarm.camera in cameras)
        and (not kinds or not kinds.isdisjoint(alarm.types))
        and (not shown or alarm.id in shown)
        and left_out.isdisjoint(alarm.types)
        and alarm.status not in statuses_left_out
        and alarm.id not in excluded
    ]
    return [alarm.id for alarm in _picked(wanted, fitting, context)]


def _picked(wanted: AlarmStatus, fitting: list[Alarm], context: Context) -> list[Alarm]:
    """`fitting` is newest first."""
    words = context.words
    several = words.means_several
    only_open = "open" in words.values("status") and wanted != "open"
    alarms = _preferred(fitting, wanted) or ([] if several or only_open else fitting)
    for order in words.of("order")[:1] if alarms else ():
        picked = alarms[0 if order.value == "latest" else -1]
        if order.role != "except" or not several:
            return [picked]
        if any(number.value != 1 for number in words.of("number")):
            raise Question("which_left_out")
        alarms = [alarm for alarm in alarms if alarm is not picked]
    if not alarms:
        raise _which_alarm(wanted, context, key="no_such_alarm")
    if len(alarms) > 1 and not several:
        raise _which_alarm(wanted, context, alarms)
    return alarms


def _grounded(wanted: AlarmStatus, ids: list[str], context: Context) -> list[str]:
    words = context.words
    numbered = {target for mention in words.of("alarm") if mention.role != "except" for target in mention.value}
    excluded = {target for mention in words.of("alarm") for target in mention.value} - numbered
    doubt = None
    try:
        allowed = numbered | set(_read(wanted, Reading(context)) or [])
    except Question as question:
        allowed, doubt = numbered, question
    is_strict = words.has("except")  # Any looser reading might take in what was left out.
    if (words.has("pronoun") or words.of("position", "order")) and not is_strict:
        allowed.update(context.in_focus(Alarm) if len(ids) == 1 or words.means_several else [])
    if not allowed.issuperset(ids) and not is_strict:
        allowed.update(_described_among_other_things(wanted, context))
    if not allowed.issuperset(ids) or excluded & set(ids) or words.is_only_about_settings("alarm"):
        raise doubt or _which_alarm(wanted, context)
    return list(dict.fromkeys(ids))


def _described_among_other_things(wanted: AlarmStatus, context: Context) -> list[str]:
    """In a line with several requests, any camera that is named may be the one that places the alarm."""
    words, found = context.words, []
    for place in words.of("camera") if len(words.of("camera", "alarm")) > 1 else []:
        there = [alarm for alarm in _preferred(context.site.alarms, wanted) if place.value == (alarm.camera,)]
        alarms = [alarm for alarm in there if set(alarm.types) & set(words.values("type"))] or there
        if place.role != "except" and (len(alarms) == 1 or words.means_several or words.of("order", "clock")):
            found += [alarm.id for alarm in alarms]
    return found


def offered_alarms(site: Snapshot) -> list[str]:
    return [alarm.id for alarm in islice(open_and_grave_first(site.alarms), MOST_OFFERED)]


def _slot(wanted: AlarmStatus) -> Slot:
    return Slot(partial(_read, wanted), partial(_which_alarm, wanted), offered_alarms, partial(_grounded, wanted))


def _read_shown(reading: Reading) -> list[str] | None:
    words = reading.words
    points_back = (words.points_back or (words.of("order") and not words.of("noun"))) and not words.of("camera", "area")
    return read_numbered(reading) or (reading.context.in_focus(Alarm) if points_back else None) or None


OpenAlarms = Annotated[list[str], Field(min_length=1), _slot("acknowledged")]
ClosedAlarms = Annotated[list[str], Field(min_length=1), _slot("open")]
AlarmScope = Annotated[list[str] | None, Slot(_read_shown, options=offered_alarms)]
