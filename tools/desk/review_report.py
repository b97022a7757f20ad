"""A review as a report. Units are in the headers, so that figures stay numbers in a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import date, timedelta
from typing import Literal

from knowledge.base.wording import Joined, Phrase
from tools.blocks import Block, Chart, Items, Point, Table, Text
from tools.describe import camera_label, full_time, gap_note, site_heading, time_text, type_name, value_text
from tools.desk.adjustments import verdict
from tools.desk.alarm_load import Chatter
from tools.desk.figures import FEWEST_TO_CRY_WOLF, Tally
from tools.desk.review import ADJUSTED_WITHIN, Review, Stretch
from tools.sites.site import Change

type Figure = float | None

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MOST_BARS, MOST_NAMED = 10, 5
LONGEST_BY_DAY, LONGEST_BY_WEEK = 62 * DAY, 400 * DAY
LEGEND = (Phrase("review.alarms"), Phrase("review.false"))
MEASURES: dict[str, Callable[[Stretch], Figure]] = {
    "alarms": lambda stretch: len(stretch.tally),
    "grave": lambda stretch: sum(alarm.is_grave for alarm in stretch.tally.alarms),
    "open": lambda stretch: len(stretch.tally) - stretch.tally.closed,
    "false": lambda stretch: len(stretch.tally.false),
    "false_rate": lambda stretch: stretch.tally.false_percent,
    "median_wait": lambda stretch: stretch.tally.median_minutes,
    "slow_wait": lambda stretch: stretch.tally.slow_minutes,
    "blind_hours": lambda stretch: _hours(*stretch.blind.values()),
    "muted_hours": lambda stretch: _hours(*stretch.muted.values()),
    "floods": lambda stretch: len(stretch.floods),
    "chatter": lambda stretch: len(stretch.chatter),
}


def review_blocks(review: Review, is_practice: bool) -> list[Block]:
    blocks: list[Block] = [Text(Joined([site_heading(review.site, is_practice), _scope(review)], "\n"), "note")]
    if gap := gap_note(review.site):
        blocks.append(Text(gap, "warning"))
    if review.start > review.asked_start:
        known_from = time_text(review.site.alarms.since or review.start, review.site)
        blocks.append(Text(Phrase("review.records_begin", time=known_from), "warning"))
        if review.start == review.end:
            return blocks
    blocks += [_finding(review), _key_figures(review), _wolves(review), _adjustments(review)]
    if review.period.tally:
        blocks += [_over_time(review), _by_hour(review), _camera_chart(review)]
    blocks += [_by_camera(review), _by_type(review), _chatter(review), _method(review)]
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: Block) -> bool:
    return (isinstance(block, Table) and not block.rows) or (isinstance(block, Chart) and len(block.points) < 2)


def _scope(review: Review) -> object:
    def span(stretch: Stretch) -> Phrase:
        start, end = (full_time(moment, review.site) for moment in (stretch.start, stretch.end))
        return Phrase("alarms.between", start=start, end=end)

    cameras = sorted(review.cameras or ())
    names = [camera_label(camera, review.site) for camera in cameras]
    places = names if len(names) <= MOST_NAMED else [Phrase("alarms.cameras", count=len(names))]
    compared = Phrase("review.compared", span=span(review.before)) if review.before else Phrase("review.no_before")
    return Joined([span(review.period), *places, *map(type_name, sorted(review.types)), compared], " · ")


def _finding(review: Review) -> Text:
    if not review.wolves:
        can_tell = review.period.tally.closed >= FEWEST_TO_CRY_WOLF
        return Text(Phrase("review.no_wolves"), "good") if can_tell else Text(Phrase("review.few_closed"))
    named: list[object] = [
        Phrase("review.wolf", camera=camera_label(camera, review.site), false=len(tally.false), closed=tally.closed)
        for camera, tally in list(review.wolves.items())[:MOST_NAMED]
    ]
    rest = Phrase("value.more", count=len(review.wolves) - MOST_NAMED) if len(review.wolves) > MOST_NAMED else None
    return Text(Phrase("review.wolves_named", names=Joined([*named, rest])), "warning")


def _key_figures(review: Review) -> Table:
    rows = []
    for name, measure in MEASURES.items():
        now, before = measure(review.period), measure(review.before) if review.before else None
        change = None if now is None or before is None else round(now - before, 1)
        rows.append([Phrase(f"review.{name}"), now, before, change])
    columns = 4 if review.before else 2
    headers = ["measure", "this_period", "period_before", "change"][:columns]
    return _table("key_figures", headers, [row[:columns] for row in rows], figures=range(1, columns))


def _wolves(review: Review) -> Table:
    def row(camera: str, tally: Tally) -> list[object]:
        [(kind, _)] = Counter(alarm.types[0] for alarm in tally.false).most_common(1)
        reasons = Counter(alarm.reason for alarm in tally.false if alarm.reason).most_common(1)
        reason = Phrase("review.reason_times", reason=reasons[0][0], count=reasons[0][1]) if reasons else None
        return [camera_label(camera, review.site), len(tally.false), tally.false_percent, type_name(kind), reason]

    headers = ["camera", "false", "false_percent", "mostly", "usual_reason"]
    return _table("wolves", headers, [row(*pair) for pair in review.wolves.items()], figures=[1, 2])


def _adjustments(review: Review) -> Table:
    def row(camera: str) -> list[object]:
        name = camera_label(camera, review.site)
        if not (adjustment := review.adjustments.get(camera)):
            return [name, None, Phrase("review.not_adjusted", days=ADJUSTED_WITHIN.days), None, None, None]
        before, after = review.sides(camera)
        found = verdict(before, after)
        # Fewer false alarms are no gain if the real ones went with them.
        lost_real = found == "helped" and (after.real_a_day or 0) < (before.real_a_day or 0) / 2
        warning = Phrase("review.fewer_real", before=before.real_a_day, after=after.real_a_day) if lost_real else None
        what, result = Joined(map(_adjusted, adjustment.changes)), Joined([Phrase(f"verdict.{found}"), warning], " ")
        rates = [None if found == "unjudged" else side.false_a_day for side in (before, after)]
        return [name, full_time(adjustment.at, review.site), what, *rates, result]

    headers = ["camera", "adjusted_at", "adjustment", "false_before", "false_after", "verdict"]
    return _table("adjustments", headers, [row(c) for c in {**review.wolves, **review.adjustments}], figures=[3, 4])


def _adjusted(change: Change) -> object:
    before, after = (value_text(change.field, value) for value in (change.before, change.after))
    return Joined([*map(type_name, change.types or ()), Phrase(f"field.{change.field}"), before, "→", after], " ")


def _over_time(review: Review) -> Chart:
    length, zone = review.end - review.start, review.site.now.tzinfo
    unit: Literal["day", "week", "month"]
    unit = "day" if length <= LONGEST_BY_DAY else "week" if length <= LONGEST_BY_WEEK else "month"

    def first_day(day: date) -> date:
        return day if unit == "day" else day - day.weekday() * DAY if unit == "week" else day.replace(day=1)

    moments = [*(review.start + number * DAY for number in range(length.days + 1)), review.end]
    shape = "%Y-%m" if unit == "month" else "%m-%d"
    days = {first_day(min(moment, review.end - timedelta(seconds=1)).astimezone(zone).date()) for moment in moments}
    alarms, false = (_summed(counts, lambda day, _: first_day(day)) for counts in review.hourly)
    return _columns(f"by_{unit}", {day: f"{day:{shape}}" for day in sorted(days | alarms.keys())}, alarms, false)


def _by_hour(review: Review) -> Chart:
    alarms, false = (_summed(counts, lambda _, hour: hour) for counts in review.hourly)
    return _columns("by_hour", {hour: f"{hour:02}" for hour in range(24)}, alarms, false)


def _summed[K: Hashable](hourly: Counter[tuple[date, int]], key_of: Callable[[date, int], K]) -> Counter[K]:
    sums = Counter[K]()
    for (day, hour), count in hourly.items():
        sums[key_of(day, hour)] += count
    return sums


def _columns[K: Hashable](title: str, labels: dict[K, str], alarms: Counter[K], false: Counter[K]) -> Chart:
    points = [Point(label, alarms[key], part=false[key]) for key, label in labels.items()]
    return Chart(points, title=Phrase(f"review.{title}"), shape="columns", legend=LEGEND)


def _camera_chart(review: Review) -> Chart:
    busiest = list(review.by_camera.items())[:MOST_BARS]
    points = [_point(camera_label(camera, review.site), tally) for camera, tally in busiest]
    return Chart(points, title=Phrase("review.busiest"), legend=LEGEND)


def _point(label: object, tally: Tally) -> Point:
    return Point(label, len(tally), part=len(tally.false))


def _by_camera(review: Review) -> Table:
    period, before = review.period, review.before
    earlier = Counter(alarm.camera for alarm in before.tally.alarms) if before else None
    rows = [
        [
            camera_label(camera, review.site),
            *_counts(review.by_camera.get(camera, Tally([], {})), None if earlier is None else earlier[camera]),
            *(_hours(lost.get(camera, timedelta())) for lost in (period.blind, period.muted)),
        ]
        for camera in dict.fromkeys([*review.by_camera, *period.blind, *period.muted, *(earlier or ())])
    ]
    headers = ["camera", *_count_headers(review), "blind_short", "muted_short"]
    return _table("by_camera", headers, rows, figures=range(1, len(headers)))


def _by_type(review: Review) -> Table:
    before = review.before
    earlier = Counter(kind for alarm in before.tally.alarms for kind in alarm.types) if before else None
    tallies = review.period.tally.by(lambda alarm: alarm.types)
    rows = [
        [type_name(kind), *_counts(tallies.get(kind, Tally([], {})), None if earlier is None else earlier[kind])]
        for kind in dict.fromkeys([*tallies, *(earlier or ())])
    ]
    headers = ["type", *_count_headers(review)]
    return _table("by_type", headers, rows, figures=range(1, len(headers)))


def _counts(tally: Tally, earlier: int | None) -> Iterator[Figure]:
    yield len(tally)
    yield from [] if earlier is None else [earlier]
    yield from (len(tally.false), tally.false_percent, tally.median_minutes)


def _count_headers(review: Review) -> list[str]:
    return ["alarms", *(["before_short"] if review.before else []), "false_short", "false_percent", "wait_short"]


def _chatter(review: Review) -> Table:
    alike: dict[tuple[str, str], list[Chatter]] = defaultdict(list)
    for burst in review.period.chatter:
        alike[burst.camera, burst.type].append(burst)
    counts = Counter({key: sum(burst.count for burst in bursts) for key, bursts in alike.items()})
    rows = []
    for (camera, kind), count in counts.most_common():
        bursts = alike[camera, kind]
        latest = full_time(bursts[-1].start, review.site)
        rows.append([camera_label(camera, review.site), type_name(kind), len(bursts), count, latest])
    return _table("chatter_table", ["camera", "type", "bursts", "alarms", "latest"], rows, figures=[2, 3])


def _method(review: Review) -> Items:
    tally = review.period.tally
    notes = [
        Phrase("review.about_false", fewest=FEWEST_TO_CRY_WOLF),
        Phrase("review.about_waits", timed=len(tally.timed), closed=tally.closed),
        Phrase("review.about_downtime"),
        Phrase("review.about_load"),
        *([Phrase("review.about_adjustments")] if review.adjustments else []),
    ]
    return Items(notes, title=Phrase("review.method"))


def _table(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]], figures: Sequence[int]) -> Table:
    return Table(
        [Phrase(f"review.{name}") for name in headers], rows, title=Phrase(f"review.{title}"), figures=list(figures)
    )


def _hours(*lengths: timedelta) -> float:
    return round(sum(lengths, timedelta()) / HOUR, 1)
