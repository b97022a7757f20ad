"""From a line of text to its marks, with overlapping readings settled. What they are for is the model's to say."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from knowledge.base.visible import without_invisible
from tools.language.marks import NAMES, Line, Mark, is_free
from tools.language.names import names_of
from tools.language.patterns import pattern
from tools.language.quantities import find_durations, find_numbers
from tools.language.times import find_times
from tools.sites.alarms import number_in
from tools.sites.site import Snapshot

IDENTIFIER = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?")
SMALLEST_ALARM_NUMBER = 101  # A smaller one stays a number, which the model may still take for an alarm's.


def scan(text: str, site: Snapshot, at_hand: Sequence[str] = ()) -> Line:
    """`at_hand` are the ids that a word such as "east" may single out: those just offered or spoken of."""
    text = " ".join(unicodedata.normalize("NFKC", without_invisible(text)).split())
    marks = list(_ids(text, site))
    marks += [time for time in find_times(text, site.now, site.shifts) if is_free(time.start, time.end, marks)]
    marks += find_durations(text, marks)
    numbers = list(find_numbers(text, marks))
    marks += _names(names_of(site).find(text, numbers, marks))
    marks += _camera_ranges(text, site, [number for number in numbers if is_free(number.start, number.end, marks)])
    marks += [_numbered(number, text, site, marks) for number in numbers if is_free(number.start, number.end, marks)]
    marks += names_of(site).singled_out(text, at_hand, marks)
    return marked(text, marks)


def marked(text: str, marks: Sequence[Mark]) -> Line:
    in_order = sorted(marks, key=lambda mark: mark.start)
    return Line(text, tuple(replace(mark, words=text[mark.start : mark.end]) for mark in in_order))


def _ids(text: str, site: Snapshot) -> Iterator[Mark]:
    tokens = [token for token in IDENTIFIER.finditer(text) if not token[0].isdecimal() and not token[0].isalpha()]
    ids = {key.lower(): key for key in site.by_id} if tokens else {}
    for token in tokens:
        if key := ids.get(token[0].lower()):
            kind = next(kind for kind in NAMES if kind == type(site.thing(key)).__name__.lower())
            yield Mark(kind, (key,), *token.span())


def _names(readings: list[Mark]) -> list[Mark]:
    def weakness(name: Mark) -> tuple[bool, int, bool, int]:
        # A scenario's name is free text, and part of one often holds a camera's.
        return (
            name.kind == "scenario" and name.is_partial,
            name.start - name.end,
            name.is_partial,
            NAMES.index(name.kind),
        )

    kept: list[Mark] = []
    for name in sorted(readings, key=weakness):
        if is_free(name.start, name.end, kept):
            scenarios = (
                other for other in readings if other.kind == "scenario" and other.overlaps(name.start, name.end)
            )
            kept.append(replace(name, scenarios=min(scenarios, key=weakness, default=replace(name, value=())).value))
    return kept


def _camera_ranges(text: str, site: Snapshot, numbers: list[Mark]) -> Iterator[Mark]:
    for first, last in pairwise(numbers):
        noun = pattern("numbered_camera_before").search(text[: first.start]) or pattern("numbered_camera_after").match(
            text, last.end
        )
        if noun and pattern("through").fullmatch(text, first.end, last.start):
            ids = tuple(c.id for c in site.cameras if first.value <= (number_in(c.id) or -1) <= last.value)
            yield Mark("area", ids, first.start, last.end)


def _numbered(number: Mark, text: str, site: Snapshot, names: Sequence[Mark]) -> Mark:
    """A number that is plainly a camera's, or may well be an alarm's."""
    noun = pattern("numbered_camera_before").search(text[: number.start])
    # In "the silo camera 4", the camera has a name already.
    is_cameras = (noun and is_free(noun.start() - 2, noun.start(), names)) or pattern("numbered_camera_after").match(
        text, number.end
    )
    if cameras := tuple(camera.id for camera in site.cameras if is_cameras and number_in(camera.id) == number.value):
        return replace(number, kind="camera", value=cameras)
    alarms = site.alarms.numbered(number.value) if number.value >= SMALLEST_ALARM_NUMBER else ()
    return replace(number, kind="alarm", value=alarms) if alarms else number
