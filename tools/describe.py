"""Wording the things and values of a site."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, get_args

from knowledge.base.wording import Bilingual, Joined, Phrase, say
from tools.blocks import Items, Listed
from tools.sites.alarms import Alarm
from tools.sites.site import Change, DetectionType, Snapshot, Value

if TYPE_CHECKING:
    from tools.promises.keeper import Running

MOST_ROWS = 16
LONGEST_IN_MINUTES = 180


def type_name(name: str) -> object:
    return Phrase(f"type.{name}") if name in (*get_args(DetectionType), "motion") else name


def types_of(alarm: Alarm) -> object:
    return Joined(map(type_name, alarm.types))


def value_text(field: str, value: Value) -> object:
    if field == "targets" and isinstance(value, list):
        return Joined(map(type_name, value)) if value else Phrase("value.nothing")
    if field == "status":
        return Phrase(f"status.{value}")
    if field == "owner":
        return value or Phrase("value.nobody")
    if field == "deleted":
        return Phrase("value.deleted" if value else "value.kept")
    if isinstance(value, bool):
        return Phrase("value.on" if value else "value.off")
    if field == "muted_minutes":
        return Phrase("value.muted", minutes=value) if value else Phrase("value.not_muted")
    if field == "detection_interval_s":
        return Phrase("value.seconds", seconds=value) if value else Phrase("value.every_frame")
    return Phrase("value.nothing") if value is None else value


def setting_text(field: str, value: Value) -> object:
    return Joined([Phrase(f"field.{field}"), value_text(field, value)], " ")


def time_text(moment: datetime, site: Snapshot) -> str:
    return moment.astimezone(site.now.tzinfo).strftime(
        "%m-%d %H:%M" if moment.year == site.now.year else "%Y-%m-%d %H:%M"
    )


def clock_text(moment: datetime, now: datetime) -> str:
    """With the date, unless it is today."""
    moment = moment.astimezone(now.tzinfo)
    return moment.strftime("%H:%M" if moment.date() == now.date() else "%m-%d %H:%M")


def alarm_line(alarm: Alarm, site: Snapshot) -> object:
    return Joined([alarm.id, site.camera_of(alarm.id).label, types_of(alarm), time_text(alarm.at, site)], " · ")


def full_label(target: str, site: Snapshot) -> Bilingual:
    """A name that leaves no doubt, for the dialog and the audit record."""
    thing, camera = site.thing(target), site.camera_of(target)
    if isinstance(thing, Alarm):
        text = alarm_line(thing, site)
    elif thing is not camera:
        text = Phrase("value.scenario_of", scenario=thing.label, camera=camera.label)
    else:
        english, korean = camera.label.en, camera.label.ko
        namesakes = site.cameras_by_name[camera.name] > 1
        both = Bilingual(english, korean if korean == english else f"{korean} ({english})")
        text = Joined([both, target if namesakes else None], " · ")
    return Bilingual(say(text, "en"), say(text, "ko"))


def change_line(change: Change) -> object:
    if change.is_sent:
        return Joined([change.label, str(change.after).partition("\n")[0]], ": ")
    before, after = (value_text(change.field, value) for value in (change.before, change.after))
    line = Phrase(
        "value.change", target=change.label, field=Phrase(f"field.{change.field}"), before=before, after=after
    )
    return Joined([line, revert_note(change)], " ")


def revert_note(change: Change) -> Phrase | None:
    back_to = value_text(change.field, change.back_to)
    if change.until:
        is_soon = (change.for_minutes or 0) < 24 * 60
        time = change.until.strftime("%H:%M" if is_soon else "%m-%d %H:%M")
        return Phrase("value.back_at" if change.for_minutes else "value.until", time=time, value=back_to)
    return (
        Phrase("value.temporary", length=_length_text(change.for_minutes), value=back_to)
        if change.for_minutes
        else None
    )


def _length_text(minutes: int) -> Phrase:
    if minutes <= LONGEST_IN_MINUTES:
        return Phrase("value.minutes", minutes=minutes)
    return Phrase("value.hours_minutes" if minutes % 60 else "value.hours", hours=minutes // 60, minutes=minutes % 60)


def running_line(running: Running, site: Snapshot) -> object:
    change, key = running.change, "system.overdue" if running.failure else "system.temporary"
    values = {"setting": setting_text(change.field, change.after), "value": value_text(change.field, change.back_to)}
    due = site.now + running.left + timedelta(seconds=30)  # To the nearest minute.
    return Phrase(key, target=change.label, due=time_text(due, site), **values)


def site_heading(site: Snapshot, is_practice: bool) -> object:
    name = Phrase("system.practice", name=site.name) if is_practice else site.name
    return Joined([name, time_text(site.now, site)], " · ")


def gap_note(site: Snapshot) -> Phrase | None:
    return Phrase("alarms.incomplete", cause=site.alarms.trouble) if site.alarms.trouble else None


def bullets(heading: object, rows: Sequence[object], most: int = MOST_ROWS, total: int = 0) -> object:
    """`total` is for a list of which only the first rows have been worded."""
    unlisted = max(total, len(rows)) - min(most, len(rows))
    return Listed(Items(list(rows[:most]), title=heading, unlisted=unlisted))
