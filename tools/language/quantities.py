"""Numbers and durations, in digits or words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tools.language.marks import Mark, is_free
from tools.language.patterns import grammar, pattern

COUNT_REACH = 24  # characters
SPELT_UNITS = ("seconds", "second", "minutes", "minute", "hours", "hour")


def number_from(text: str) -> float:
    if pattern("digits").fullmatch(text):
        size = float(re.sub(r"[^\d.]", "", text))
        return -size if pattern("minus").match(text) else size
    numerals: dict[str, float] = grammar()["numerals"]
    spelt = re.findall("|".join(sorted(numerals, key=len, reverse=True)), text.lower())
    total = pending = 0.0
    for word in spelt:
        if word in grammar()["multipliers"]:
            total, pending = total + (pending or 1) * numerals[word], 0
        else:
            pending += numerals[word]
    return total + pending if spelt else 1  # "a minute", "every hour"


def amount_of(mark: Mark) -> float:
    """A duration's is in seconds. A number may have been marked as an alarm's, and yet be meant as an amount."""
    return number_from(mark.words.rpartition("-")[2]) if mark.kind == "alarm" else float(mark.value)


def find_durations(text: str, taken: Sequence[Mark]) -> list[Mark]:
    """In seconds. Falling units add up: "1 min 30 s"."""
    durations: list[Mark] = []
    previous_unit = 0
    for found in pattern("duration_part").finditer(text):
        if not is_free(*found.span(), taken):
            continue
        spelling = (found["unit"] or found["whole"]).lower()
        unit = next(seconds for start, seconds in grammar()["units"].items() if spelling.startswith(start))
        seconds = unit * (number_from(found["amount"] or "1") + 0.5 * bool(found["half"] or found["half_after"]))
        if unit < previous_unit and pattern("duration_gap").fullmatch(text[durations[-1].end : found.start()]):
            durations[-1] = replace(durations[-1], value=durations[-1].value + seconds, end=found.end())
        else:
            durations.append(Mark("duration", seconds, *found.span()))
        previous_unit = unit
    durations += _with_misspelt_unit(text, [*taken, *durations])
    rates = [_rate(found) for found in pattern("rate").finditer(text) if is_free(*found.span(), [*taken, *durations])]
    return [_between_two(duration, text) for duration in (*durations, *rates)]


def _with_misspelt_unit(text: str, taken: Sequence[Mark]) -> list[Mark]:
    """Otherwise "2 huors" would be a bare number, which is taken for minutes."""
    durations = []
    for found in pattern("amount_and_word").finditer(text):
        unit = process.extractOne(found["word"].lower(), SPELT_UNITS, scorer=OSA.distance, score_cutoff=1)
        if unit and unit[0][0] == found["word"][0].lower() and is_free(*found.span(), taken):
            durations.append(
                Mark("duration", number_from(found["amount"]) * grammar()["units"][unit[0][0]], *found.span())
            )
    return durations


def _rate(found: re.Match[str]) -> Mark:
    seconds = grammar()["units"][found["unit"]] if found["unit"] else 1 / (number_from(found["count"]) or 1)
    return Mark("duration", seconds, *found.span())


def _between_two(duration: Mark, text: str) -> Mark:
    """ "Twice a minute" is 30 seconds."""
    before = pattern("times_before").search(text[max(0, duration.start - COUNT_REACH) : duration.start])
    after = pattern("times_after").match(text, duration.end)
    if before and (count := number_from(before["count"] or before["word"])) > 1:
        return replace(duration, value=duration.value / count, start=duration.start - len(before[0]))
    if after and (count := number_from(after["count"])) > 1:
        return replace(duration, value=duration.value / count, end=after.end())
    return duration


def find_numbers(text: str, taken: Sequence[Mark]) -> Iterator[Mark]:
    for found in pattern("number").finditer(text):
        if is_free(*found.span(), taken):
            yield Mark("number", number_from(found[0]), *found.span(), is_partial=found[0].lower() == "one")
