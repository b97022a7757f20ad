"""The grave alarms and emergencies that the desk has not finished with."""

from operator import attrgetter

from tools.context import Context
from tools.desk.alarm_groups import Group, grouped
from tools.desk.checklists import MARKS
from tools.desk.emergencies import open_emergencies
from tools.desk.logbook import Entry
from tools.sites.alarms import Alarm, gravity_of


def unfinished_alarms(context: Context) -> list[Group]:
    """Those that are open or in hand, as the queue has them: the gravest first."""
    if context.trouble:
        return []
    site, services = context.site, context.services
    held = (site.alarms.by_id.get(name) for name in services.unclosed())
    alarms = [*reversed(site.alarms.open), *(alarm for alarm in held if alarm and alarm.status == "acknowledged")]
    groups = grouped(sorted((alarm for alarm in alarms if alarm.is_grave), key=attrgetter("at")))
    # Only the window's queue lets go of those whose steps are closed, and it may not be running.
    in_hand = {group.first.id: group.first for group in groups if not group.open}
    marked = {str(entry.alarm) for entry in services.logbook.entries(*MARKS, alarms=in_hand)} if in_hand else set()
    done = {name for name in marked if (steps := services.checklists.of(in_hand[name], site)).steps and steps.is_closed}
    return [group for group in groups if group.first.id not in done]


def most_pressing(context: Context) -> Alarm | Entry | None:
    """The gravest unfinished alarm, or an open emergency that was reported after it."""
    alarms = [group.first for group in unfinished_alarms(context)[:1]]
    things: list[Alarm | Entry] = [*alarms, *open_emergencies(context.services.logbook)[:1]]
    return max(things, key=attrgetter("at"), default=None)


def graver_news(spoken_of: Alarm, context: Context) -> Alarm | None:
    """An unfinished grave alarm that has come since the conversation spoke of this one, and matters more."""
    groups = unfinished_alarms(context)
    bar = gravity_of(spoken_of.types[0]) if any(spoken_of in group.alarms for group in groups) else 0
    news = (group.first for group in groups if group.latest.id not in context.focus.grave_then)
    return next((alarm for alarm in news if gravity_of(alarm.types[0]) > bar), None)
