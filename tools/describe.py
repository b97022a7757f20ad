"""Wording the things and values of a site."""

from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from knowledge.base.wording import Bilingual, Joined, Phrase, say
from tools.blocks import Items, Listed
from tools.sites.alarms import Alarm
from tools.sites.site import Camera, Change, DetectionType, Snapshot, Value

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


def area_label(camera: Camera, site: Snapshot) -> object:
    return next((area.label for area in site.areas if area.name == camera.area), camera.area)


def headers(*keys: str) -> list[Phrase]:
    return [Phrase(f"caption.{key}") for key in keys]


def full_time(moment: datetime, site: Snapshot, with_seconds: bool = False) -> str:
    """For what is kept and read later. A spreadsheet takes it for a date."""
    return moment.astimezone(site.now.tzinfo).strftime("%Y-%m-%d %H:%M:%S" if with_seconds else "%Y-%m-%d %H:%M")


def camera_label(camera: str, site: Snapshot) -> object:
    """Alarms and records outlive their camera."""
    return site.camera_of(camera).label if camera in site.by_id else camera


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
    return Joined([change.label, change_text(change)], ": ")


def change_text(change: Change, now: datetime | None = None) -> object:
    """What happens and when, as a person would say it. Dates are left out on the day on which it was asked for."""
    now = now or change.asked_at
    if change.starts_at:
        planned = _scheduled_text(change, change.starts_at, now or change.starts_at)
        return Phrase("change.cancelled", what=planned) if change.cancels else planned
    is_kept = bool(change.before and change.after) if change.is_mute else change.before == change.after
    what = _kept_text(change) if is_kept else _step_text(change)
    if not change.minutes:
        return Phrase("change.for_good", what=what) if is_kept and change.cancels_revert else what
    end, length = change.ends_at, length_text(change.minutes)
    if not end:  # As it was recorded by an earlier version.
        text = Phrase("change.for", what=what, length=length)
    elif is_kept and change.was_until:
        times = {"time": clock_text(end, now or end), "old": clock_text(change.was_until, now or end)}
        text = Phrase("change.until" if times["time"] == times["old"] else "change.moved", what=what, **times)
    else:
        text = Phrase("change.for_until", what=what, length=length, time=clock_text(end, now or end))
    return Joined([text, then_back(change)])


def state_text(change: Change) -> object:
    """How things stand while it is in place."""
    if change.is_mute:
        return _mute_text("muted" if change.after else "not_muted", change)
    return Joined([field_text(change), value_text(change.field, change.after)], " ")


def field_text(change: Change) -> Phrase:
    if change.types and not change.is_mute:
        return Phrase("change.type_sensitivity", types=Joined(map(type_name, change.types)))
    return Phrase("field.motion_sensitivity" if change.of_motion else f"field.{change.field}")


def then_back(change: Change) -> Phrase | None:
    """What follows a switch or a mute goes without saying."""
    if not change.for_minutes or isinstance(change.after, bool):
        return None
    return Phrase("change.then_back", value=value_text(change.field, change.back_to))


def _step_text(change: Change) -> object:
    if change.is_mute:
        return _mute_text("muted" if change.after else "unmuted", change)
    if change.field in ("monitoring", "enabled"):
        key = "back" if change.puts_back else "turned"
        return Phrase(f"change.{key}", field=field_text(change), value=value_text(change.field, change.after))
    before, after = (value_text(change.field, value) for value in (change.before, change.after))
    return Phrase("change.step", field=field_text(change), before=before, after=after)


def _kept_text(change: Change) -> Phrase:
    if change.is_mute:
        return _mute_text("stays_muted", change)
    return Phrase("change.stays", field=field_text(change), value=value_text(change.field, change.after))


def _mute_text(key: str, change: Change) -> Phrase:
    return Phrase(
        f"change.types_{key}" if change.types else f"change.{key}", types=Joined(map(type_name, change.types or ()))
    )


def _scheduled_text(change: Change, start: datetime, now: datetime) -> object:
    what = _step_text(change) if change.before != change.after or change.is_mute else state_text(change)
    ends = [each and each.ends_at for each in (change, change.instead_of)]
    if change.daily:
        start_text, end, old = (moment and f"{moment.astimezone(start.tzinfo):%H:%M}" for moment in (start, *ends))
    else:
        start_text, end, old = clock_text(start, now), *(moment and clock_text(moment, start) for moment in ends)
    key = ("daily" if change.daily else "later") + ("_between" if end else "")
    return Joined(
        [
            Phrase(f"change.{key}", what=what, start=start_text, end=end, day=f"{start:%m-%d}"),
            Phrase("change.instead_of", old=old) if old and old != end and not change.cancels else None,
            then_back(change),
        ]
    )


def length_text(minutes: int) -> Phrase:
    if minutes <= LONGEST_IN_MINUTES:
        return Phrase("value.minutes", minutes=minutes)
    return Phrase("value.hours_minutes" if minutes % 60 else "value.hours", hours=minutes // 60, minutes=minutes % 60)


def site_heading(site: Snapshot, is_practice: bool) -> object:
    name = Phrase("system.practice", name=site.name) if is_practice else site.name
    return Joined([name, time_text(site.now, site)], " · ")


def gap_note(site: Snapshot) -> Phrase | None:
    return Phrase("alarms.incomplete", cause=site.alarms.trouble) if site.alarms.trouble else None


def bullets(heading: object, rows: Sequence[object], most: int = MOST_ROWS, total: int = 0) -> object:
    """`total` is for a list of which only the first rows have been worded."""
    unlisted = max(total, len(rows)) - min(most, len(rows))
    return Listed(Items(list(rows[:most]), title=heading, unlisted=unlisted))
