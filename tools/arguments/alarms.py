"""Which alarms a call means: by number, by description, or by pointing back."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Annotated

from pydantic import Field

from tools.arguments.cameras import SCOPE
from tools.arguments.moments import PAST, window_in
from tools.arguments.places import POINTING, POSITIONS, in_position, means_several
from tools.context import Context
from tools.declaration import Question, Slot
from tools.describe import MOST_ROWS, alarm_line
from tools.language.drafts import BARE, PLACES, STATUSES, TYPES, Draft
from tools.sites.alarms import Alarm, AlarmStatus, open_and_grave_first

ORDERS = ("latest", "oldest")
DESCRIBING = (*PLACES, *POINTING, *TYPES, *STATUSES)


def _which_alarm(
    wanted: AlarmStatus, context: Context, among: Sequence[Alarm] | None = None, key: str = "which_alarm"
) -> Question:
    alarms = _preferred(context.site.alarms, wanted) if among is None else among
    offered = list(islice(open_and_grave_first(alarms), MOST_ROWS))
    lines = [alarm_line(alarm, context.site) for alarm in offered]
    return Question(key, lines, ids=[alarm.id for alarm in offered], unlisted=len(alarms) - len(offered))


def _preferred(alarms: Iterable[Alarm], wanted: AlarmStatus) -> list[Alarm]:
    """Those that one would give this status to: the open ones, unless the point is to reopen."""
    return [alarm for alarm in alarms if (alarm.status == "open") != (wanted == "open")]


def _numbered(draft: Draft, context: Context, clause: str = BARE) -> list[str]:
    ids: list[str] = []
    for mark in draft.marks("alarm", "number", clause=clause):
        if not (found := mark.value if mark.kind == "alarm" else context.site.alarms.numbered(mark.value)):
            raise Question("unknown_alarm", name=mark.words)
        ids += found
    return list(dict.fromkeys(ids))


def _shown(draft: Draft, context: Context) -> list[str]:
    ids = context.in_focus(Alarm) if draft.words(("it", *POSITIONS)) and "during" not in draft.clauses else []
    return in_position(draft, ids) or ids


def _described(draft: Draft, context: Context) -> list[Alarm] | None:
    """Newest first. None if the call does not say anything of them."""
    shown, cameras, (start, end) = set(_shown(draft, context)), SCOPE.bind(draft, context), window_in(draft, context)
    types, statuses = set(draft.words(TYPES)), draft.words(STATUSES)
    if not (shown or cameras or types or statuses or start or end or draft.words(("all", *ORDERS))):
        return None
    left_out = {*_numbered(draft, context, "except"), *draft.words((*TYPES, *STATUSES), "except")}
    left_out |= set(context.in_focus(Alarm) if "it" in draft.terms("except") else ())
    places = set(cameras) if isinstance(cameras, list) else None
    return [
        alarm
        for alarm in context.site.alarms.between(start, end and end + timedelta(seconds=1))
        if (places is None or alarm.camera in places)
        and (not types or not types.isdisjoint(alarm.types))
        and (not statuses or alarm.status in statuses)
        and (not shown or alarm.id in shown)
        and left_out.isdisjoint((alarm.id, alarm.status, *alarm.types))
    ]


def _meant(wanted: AlarmStatus, draft: Draft, context: Context) -> list[str] | None:
    if numbered := _numbered(draft, context):
        return numbered  # What else is said of a numbered alarm only describes it.
    fitting = _described(draft, context)
    if fitting is None:
        return None
    were_just_changed = "it" in draft.terms() and context.in_focus(Alarm) and not context.focus.was_looking
    is_several = bool(means_several(draft) or were_just_changed or len(draft.words(POSITIONS)) > 1)
    alarms = _preferred(fitting, wanted) or ([] if means_several(draft) else fitting)
    for order in draft.words(ORDERS, "except"):
        alarms, is_several = alarms[1:] if order == "latest" else alarms[:-1], True
    for order in draft.words(ORDERS):
        alarms = alarms[:1] if order == "latest" else alarms[-1:]
    if not alarms:
        raise _which_alarm(wanted, context, key="no_such_alarm")
    if len(alarms) > 1 and not is_several:
        raise _which_alarm(wanted, context, alarms)
    return [alarm.id for alarm in alarms]


def _slot(wanted: AlarmStatus) -> Slot:
    return Slot(
        partial(_meant, wanted), (*DESCRIBING, *ORDERS), ("except", *PAST), partial(_which_alarm, wanted), "alarms"
    )


def _scope(draft: Draft, context: Context) -> list[str] | None:
    return _numbered(draft, context) or _shown(draft, context) or None


def _one_meant(draft: Draft, context: Context) -> list[str] | None:
    """None leaves it to the tool, which knows what the conversation is about."""
    if numbered := _numbered(draft, context) or in_position(draft, context.in_focus(Alarm)):
        return numbered
    is_picked = draft.words(ORDERS) or draft.clauses.keys() & set(PAST)
    fitting = (_described(draft, context) or []) if is_picked else []
    return [alarm.id for alarm in (fitting[-1:] if "oldest" in draft.terms() else fitting[:1])] or None


def _pictured(draft: Draft, context: Context) -> list[str] | None:
    """None if it is a camera's picture that is wanted."""
    if numbered := _numbered(draft, context):
        return numbered
    if not (draft.words(("of_alarm", *TYPES, *STATUSES, *ORDERS)) or _shown(draft, context)):
        return None
    fitting = _described(draft, context)
    fitting = list(context.site.alarms) if fitting is None else fitting
    if not fitting:
        raise _which_alarm("acknowledged", context, key="no_alarm_fits")
    return [fitting[-1 if "oldest" in draft.terms() else 0].id]


OpenAlarms = Annotated[list[str], Field(min_length=1), _slot("acknowledged")]
ClosedAlarms = Annotated[list[str], Field(min_length=1), _slot("open")]
AlarmScope = Annotated[list[str] | None, Slot(_scope, ("alarm", "number", *POINTING), about="alarms")]
AlarmMeant = Annotated[list[str] | None, Slot(_one_meant, (*DESCRIBING, *ORDERS), ("except", *PAST), about="alarms")]
PicturedAlarm = Annotated[list[str] | None, Slot(_pictured, ("of_alarm", *DESCRIBING, *ORDERS), PAST, about="alarms")]
