"""Arguments that are the operator's own words."""

import re
from typing import Annotated

from pydantic import Field

from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.scan import scan
from tools.language.unknown import unknown_words
from tools.language.words import compiled, pattern

SHORTEST_DESCRIPTION, LONGEST_TEXT = 4, 500


def _read_description(reading: Reading) -> str | None:
    text = reading.words.text
    places = [place for place in reading.words.of("camera", "area") if place.value]
    for way in ("quoted", "after_separator", "after_scenario_noun"):
        found = pattern(way).search(text)
        if found and (not places or any(not place.overlaps(*found.span("text")) for place in places)):
            return _trimmed(reading, *found.span("text"))
    # Otherwise it is the longer side of the camera's name, less the words of the request itself.
    place = min(places, key=lambda place: place.partial, default=None)
    sides = [(0, place.start), (place.end, len(text))] if place else [(0, len(text))]
    return _trimmed(reading, *max((_core(text, *side) for side in sides), key=lambda span: span[1] - span[0]))


def _core(text: str, start: int, end: int) -> tuple[int, int]:
    lead = compiled("[실장동]?<particle>*(?![가-힣])<scenario_request>|<scenario_request>").match(text, start, end)
    start = lead.end() if lead else start
    tail = compiled("(?<![a-z가-힣])<scenario_request>$|<scenario_request>(?<=[.?!])$").search(text, start, end)
    return start, tail.start() if tail else end


def _trimmed(reading: Reading, start: int, end: int) -> str | None:
    if end - start < SHORTEST_DESCRIPTION:
        return None
    return reading.take_span(start, end).strip(' ,."“”')


def _read_reason(reading: Reading) -> str | None:
    """Failing a plain "because", the whole line is kept, if it has any word besides the request's."""
    words = reading.words
    found = pattern("reason").search(words.text) or pattern("after_separator").search(words.text)
    if found and not scan(found["text"], reading.context.site).of("status", "alarm"):
        return found["text"][:LONGEST_TEXT]
    says_more = unknown_words(words, with_verbs=True) or len(words.values("type")) > 1
    return words.text[:LONGEST_TEXT] if says_more else None


def _is_typed(text: str, context: Context) -> bool:
    return all(word in context.words.text.casefold() for word in re.findall(r"\w+", text.casefold()))


def _grounded_reason(reason: str, context: Context) -> str:
    own = _read_reason(Reading(context))
    return reason if own and _is_typed(reason, context) else own or ""


def _grounded_description(description: str, context: Context) -> str:
    own = description if _is_typed(description, context) else _read_description(Reading(context))
    if not own:
        raise _which_description(context)
    return own


def _which_description(context: Context) -> Question:
    return Question("which_description", wants_free_text=True)


Description = Annotated[
    str,
    Field(min_length=1, max_length=LONGEST_TEXT),
    Slot(_read_description, _which_description, ground=_grounded_description),
]
Reason = Annotated[
    str, Field(max_length=LONGEST_TEXT), Slot(_read_reason, ground=_grounded_reason, is_insisted_on=True)
]
