"""What is running and coming: showing it, moving its end, and ending it."""

from datetime import datetime

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.amounts import LONGEST_TEMPORARY_MINUTES, ExtraMinutes, Moving
from tools.arguments.cameras import Scope, SomeCameras
from tools.arguments.scenarios import ScenarioScope
from tools.arguments.starts import check_length
from tools.blocks import Table, Text
from tools.context import Context
from tools.declaration import Question, Result, tool
from tools.describe import clock_text
from tools.describe_schedule import asked_text, entry_text, entry_time
from tools.schedule import Entry, entries
from tools.sites.site import MINUTE, RANGES, Change, Snapshot

MOST_LISTED = 30


@tool("meta")
def get_schedule(context: Context, cameras: Scope = None) -> Result:
    """List the temporary changes and mutes that are running and the changes that are scheduled (예약), with times."""
    site, downtime = context.site, context.services.downtime
    found = [e for e in entries(site, context.services.keeper) if not cameras or _is_on(e, cameras, site)]
    if not found:
        names = Joined(site.camera_of(camera).label for camera in (cameras or ())[:MOST_LISTED])
        return Result(blocks=[Text(Phrase("schedule.none_on" if cameras else "schedule.none", names=names))])
    running = sum(entry.is_running for entry in found)
    table = Table(
        [Phrase(f"schedule.{header}") for header in ("where", "what", "when", "asked")],
        [
            [entry.change.label, entry_text(entry, site.now), entry_time(entry, site.now), asked_text(entry, downtime)]
            for entry in found[:MOST_LISTED]
        ],
        title=Phrase("schedule.counts", running=running, coming=len(found) - running),
        tones=["warning" if entry.failure else "plain" for entry in found[:MOST_LISTED]],
        unlisted=len(found[MOST_LISTED:]),
    )
    return Result(blocks=[table], about=list(dict.fromkeys(entry.change.target for entry in found)))


@tool("action")
def extend_change(
    context: Context,
    minutes: ExtraMinutes,
    cameras: SomeCameras = None,
    scenarios: ScenarioScope = None,
    how: Moving = "up_by",
) -> Result:
    """Move the end (연장, 단축) of a temporary change or mute that is running or scheduled. "to" counts from now."""
    timed = [entry for entry in entries(context.site, context.services.keeper) if entry.ends_at]
    changes = []
    for entry in _meant(timed, context, cameras, scenarios, "nothing_to_extend"):
        assert entry.ends_at
        now, step = context.site.now, minutes * MINUTE
        # One that is overdue has nothing left to add to.
        end = {"up_by": max(entry.ends_at, now) + step, "down_by": entry.ends_at - step, "to": now + step}[how]
        if how == "to" and entry.change.starts_at and end <= entry.change.starts_at:
            end = entry.change.starts_at + step
        changes.append(_ending_at(end, entry, context.site))
    return Result(changes=changes)


@tool("action")
def end_change(context: Context, cameras: SomeCameras = None, scenarios: ScenarioScope = None) -> Result:
    """End a running temporary change or mute early, or cancel a scheduled change (예약 취소)."""
    site = context.site
    meant = _meant(entries(site, context.services.keeper), context, cameras, scenarios, "nothing_to_end")
    changes = [_ended(entry, site) for entry in meant]
    overtaken = [entry.change.label for entry in meant if _is_overtaken(entry, site)]
    return Result(changes=changes, warnings=[Phrase("warning.overwrites", names=Joined(overtaken))] * bool(overtaken))


def _meant(
    found: list[Entry], context: Context, cameras: list[str] | None, scenarios: list[str] | None, if_none: str
) -> list[Entry]:
    """Those of a button's row, of the things that are named, or that were just spoken of. Running ones come first."""
    focus, site = context.focus, context.site
    last = {change.setting for change in focus.changes if not focus.left_unconfirmed and not focus.was_looking}
    if focus.picked:
        picked = [entry for entry in found if entry.change.setting in focus.picked]
        started = [
            entry for entry in found if entry.is_running and any(map(entry.change.was_scheduled_as, focus.picked))
        ]
        if not (picked or started):
            raise problem(if_none)
        return picked or started
    if scenarios:
        found = [entry for entry in found if entry.change.target in scenarios]
    elif cameras:
        own = [entry for entry in found if entry.change.target in cameras]
        found = own or [entry for entry in found if _is_on(entry, cameras, site)]
    elif just_made := [entry for entry in found if entry.change.setting in last]:
        return just_made
    elif len(focus.ids) == 1 and (in_focus := [entry for entry in found if entry.change.target in focus.ids]):
        found = in_focus
    elif len(labels := {entry.change.target: entry.change.label for entry in found}) > 1:
        raise Question("which_change", labels.values())
    if not found:
        raise problem(if_none)
    # A change that has just been scheduled is meant rather than one that is running there.
    just_scheduled = [entry for entry in found if entry.change.setting in last and not entry.is_running]
    busy = {entry.change.target for entry in found if entry.is_running}
    return just_scheduled or [entry for entry in found if entry.is_running or entry.change.target not in busy]


def _is_on(entry: Entry, cameras: list[str], site: Snapshot) -> bool:
    return bool({entry.change.target, *site.cameras_of([entry.change.target])}.intersection(cameras))


def _is_overtaken(entry: Entry, site: Snapshot) -> bool:
    change = entry.change
    return entry.is_running and not change.is_mute and site.present(change) not in (change.after, change.back_to)


def _ending_at(end: datetime, entry: Entry, site: Snapshot) -> Change:
    change = entry.change
    if end <= (change.starts_at or site.now):
        raise problem("ends_too_soon", time=clock_text(end, site.now))
    if entry.is_running and not change.is_mute and not site.shows(change):
        raise problem("no_longer_running", target=change.label)
    moved = change.with_end(end, site.now)
    longest = RANGES["muted_minutes"][1] if change.is_mute else LONGEST_TEMPORARY_MINUTES
    if (moved.minutes or 0) > longest:
        raise problem("too_long", hours=longest // 60)
    check_length(moved)
    return moved


def _ended(entry: Entry, site: Snapshot) -> Change:
    change = entry.change
    if not entry.is_running:
        return change.model_copy(update={"cancels": True})
    return change.lasting(site.present(change), 0 if change.is_mute else change.back_to)
