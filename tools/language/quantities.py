"""Numbers and durations, in digits or words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tools.language.words import Mention, compiled, grammar, is_free, pattern

ROLE_REACH = 24  # characters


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


def find_durations(text: str, taken: Sequence[Mention]) -> list[Mention]:
    """In seconds. Falling units add up: "1 min 30 s"."""
    durations: list[Mention] = []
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
            durations.append(Mention("duration", seconds, *found.span()))
        previous_unit = unit
    rates = [_rate(found) for found in pattern("rate").finditer(text) if is_free(*found.span(), [*taken, *durations])]
    return [_between_two(duration, text) for duration in (*durations, *rates)]


def _rate(found: re.Match[str]) -> Mention:
    seconds = grammar()["units"][found["unit"]] if found["unit"] else 1 / (number_from(found["count"]) or 1)
    return Mention("duration", seconds, *found.span())


def _between_two(duration: Mention, text: str) -> Mention:
    """ "Twice a minute" is 30 seconds."""
    before = pattern("times_before").search(text[max(0, duration.start - ROLE_REACH) : duration.start])
    after = pattern("times_after").match(text, duration.end)
    if before and (count := number_from(before["count"] or before["word"])) > 1:
        return replace(duration, value=duration.value / count, start=duration.start - len(before[0]))
    if after and (count := number_from(after["count"])) > 1:
        return replace(duration, value=duration.value / count, end=after.end())
    return duration


def find_numbers(text: str, taken: Sequence[Mention]) -> Iterator[Mention]:
    for found in pattern("number").finditer(text):
        if is_free(*found.span(), taken):
            yield Mention("number", number_from(found[0]), *found.span())


def role_of(text: str, start: int, end: int, family: str) -> str:
    before = text[max(0, start - ROLE_REACH) : start]
    for role, sides in grammar()["roles"][family].items():
        if "before" in sides and compiled(rf"<start>(?:{sides['before']})\s*$").search(before):
            return str(role)
        if "after" in sides and compiled(sides["after"]).match(text, end):
            return str(role)
    return ""
