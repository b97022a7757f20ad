"""Reading a time limit. One that cannot be counted for certain is quoted, and not counted."""

import re
from datetime import timedelta

from knowledge.pages import Citation
from knowledge.procedures.cues import cue
from knowledge.procedures.procedure import Deadline

UNITS = {"mi": 1, "분": 1, "h": 60, "시간": 60, "d": 1440, "일": 1440, "w": 10_080, "주": 10_080}  # in minutes
ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS: dict[str, float] = (
    {word: number for number, word in enumerate(ONES.split(), 1)}
    | {word: 10 * number for number, word in enumerate(TENS.split(), 2)}
    | {"a": 1, "an": 1, "한": 1, "두": 2, "세": 3, "네": 4}
)
LONGEST = 366 * 1440  # minutes


def deadline_in(text: str, source: Citation | None, cell: str = "") -> Deadline | None:
    """`cell` is the part of the text that stands in a column of deadlines, where "2 hours" is enough."""
    limited = cell or text
    if found := cue("limit.amount").search(limited) or cue("limit.bare").match(cell):
        return Deadline(text, source, within=_length(found))
    if cue("limit.end_of_shift").search(limited):
        return Deadline(text, source, by_end_of_shift=True)
    if cue("limit.unfixed").search(limited) or cue("limit.at_once").search(cell):
        return Deadline(text, source)
    return None


def _length(found: re.Match[str]) -> timedelta | None:
    parts = {name.removeprefix("ko_"): value.lower() for name, value in found.groupdict().items() if value}
    before, after = (
        found.string[: found.start("ko_count" if found.re is cue("limit.amount") else 0)],
        found.string[found.end() :],
    )
    runs_from_other = cue("limit.other_start").match(after) or cue("limit.other_korean_start").search(before)
    unit = next((minutes for start, minutes in UNITS.items() if parts["unit"].startswith(start)), 0)
    minutes = _number(parts["count"]) * unit + int(parts.get("minutes", 0))
    return (
        timedelta(minutes=minutes) if 0 < minutes <= LONGEST and not (runs_from_other or "working" in parts) else None
    )


def _number(text: str) -> float:
    """0 for words that are none."""
    if text[0].isdecimal():
        return float(text)
    words = re.split("[- ]", text)
    return 0.5 if text == "half an" else sum(NUMBERS[w] for w in words) if set(words) <= NUMBERS.keys() else 0
