"""The shift handover report."""

from collections import Counter, defaultdict
from datetime import timedelta

from knowledge.base.wording import Joined, Phrase, lines
from tools.arguments.moments import Since, moment_of
from tools.blocks import Point
from tools.builtin.history import change_rows
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import alarm_line, bullets, gap_note, running_line, site_heading, time_text, types_of
from tools.language.times import SHIFT, start_of_shift
from tools.sites.alarms import Alarm, open_and_grave_first
from tools.sites.site import STATES, UNWATCHED, Snapshot

RATES_OVER = timedelta(days=7)
MOST_SINGLE_ALARMS = 40


@tool("meta")
def get_handover(context: Context, since: Since = None) -> Result:
    """Write the shift handover report."""
    site, services = context.site, context.services
    # It is written just before the change of shift or just after, so it takes in the shift before as well.
    start = moment_of(since, context) or start_of_shift(site.now) - SHIFT
    rates_from = max(filter(None, [site.now - RATES_OVER, site.alarms.since]))
    open_alarms = open_and_grave_first(site.alarms.open)
    bars = _false_alarm_rates(site.alarms.between(rates_from, None), site)
    unwatched: list[object] = [
        Joined([camera.label, Joined(Phrase(f"state.{state}") for state in states)], ": ")
        for camera in site.cameras
        if (states := [state for state in UNWATCHED if STATES[state](camera)])
    ]
    unwatched += [
        Joined([s.label, Phrase("handover.scenario_off")], ": ") for s in site.live_scenarios if not s.enabled
    ]
    sections: dict[str, list[object]] = {
        "open_alarms": _alarm_rows(open_alarms, site),
        "unwatched": unwatched,
        "temporary": [running_line(running, site) for running in services.keeper.running()],
        "changes": change_rows(context, None, start, None),
        "false_alarms": [Joined([bar.label, bar.caption], ": ") for bar in bars],
    }
    counts = {name: len(rows) for name, rows in sections.items()} | {"open_alarms": len(open_alarms)}
    times = {"since": time_text(start, site), "rates_from": time_text(rates_from, site)}
    # Nothing is left out: the next shift cannot ask for the rest of a printed page.
    parts = [
        bullets(Phrase(f"handover.{name}", count=counts[name], **times), rows, len(rows))
        for name, rows in sections.items()
        if site.alarms or not (site.alarms.trouble and name.endswith("alarms"))
    ]
    title = lines(site_heading(site, services.site.is_practice), gap_note(site))
    return Result(
        Joined([title, *parts], "\n\n"), about=[alarm.id for alarm in open_alarms], title=Phrase("handover.title")
    )


def _alarm_rows(alarms: list[Alarm], site: Snapshot) -> list[object]:
    """Where there are many, those that are alike share a row, so that every one is still counted."""
    alike: dict[object, list[Alarm]] = defaultdict(list)
    for place, alarm in enumerate(alarms):
        is_single = len(alarms) <= MOST_SINGLE_ALARMS or (alarm.is_grave and place < MOST_SINGLE_ALARMS)
        alike[alarm.id if is_single else (alarm.camera, alarm.types)].append(alarm)
    return [alarm_line(group[0], site) if len(group) == 1 else _group_line(group, site) for group in alike.values()]


def _group_line(group: list[Alarm], site: Snapshot) -> object:
    times = Phrase("alarms.between", start=time_text(group[-1].at, site), end=time_text(group[0].at, site))
    count = Phrase("handover.alike", count=len(group))
    return Joined([count, site.camera_of(group[0].id).label, types_of(group[0]), times], " · ")


def _false_alarm_rates(recent: list[Alarm], site: Snapshot) -> list[Point]:
    false = Counter(alarm.camera for alarm in recent if alarm.status == "false_alarm")
    totals, one_of = Counter(alarm.camera for alarm in recent), {alarm.camera: alarm.id for alarm in recent}
    return [
        Point(site.camera_of(one_of[c]).label, total, f"{false[c]} / {total} ({false[c] / total:.0%})", false[c])
        for c, total in sorted(totals.items(), key=lambda pair: (-false[pair[0]] / pair[1], -pair[1]))
    ]
