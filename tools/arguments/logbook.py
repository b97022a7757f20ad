"""What the logbook's tools take from a plain request: a text, a name, and a time to come."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from knowledge.base.bundled import bundled_table
from tools.arguments.moments import SHAPE
from tools.context import Reading
from tools.declaration import Question, Slot

MOST_WORDS_IN_A_NAME = 3


def _without(request: str, text: str) -> str | None:
    """The line less the words of the request itself."""
    rest = re.sub(bundled_table("logbook_words")[request], " ", text, flags=re.IGNORECASE)
    return " ".join(rest.split()).strip(" ,:;-") or None


def _read_entry(reading: Reading) -> str | None:
    return _without("entry", reading.words.text)


def _read_name(reading: Reading) -> str | None:
    name = _without("name", reading.words.text)
    return name if name and len(name.split()) <= MOST_WORDS_IN_A_NAME else None


def _read_query(reading: Reading) -> str | None:
    rest = reading.words.rewritten(dict.fromkeys(reading.used, " "))
    reading.used.update(reading.words.mentions)
    return _without("query", re.sub("[?.!]+$", "", rest))


def _read_due(reading: Reading) -> str | None:
    now = reading.context.site.now
    if length := reading.take_best(["duration"], ["later"]):
        return (now + timedelta(seconds=min(length.value, 10**9))).isoformat(timespec="seconds")
    clock = reading.take_best(["clock"], ["", "until", "since"])
    return clock.value.next_after(now).isoformat(timespec="seconds") if clock else None


def _read_reminder(reading: Reading) -> str | None:
    return _without("reminder", reading.words.rewritten(dict.fromkeys(reading.used, "⏰")))


def _read_alarms(reading: Reading) -> list[str] | None:
    return [target for mention in reading.take("alarm") for target in mention.value] or None


EntryText = Annotated[str, Slot(_read_entry, lambda _: Question("which_entry", wants_free_text=True))]
Name = Annotated[str, Slot(_read_name, lambda _: Question("which_name", wants_free_text=True))]
Query = Annotated[str, Field(max_length=200), Slot(_read_query, read_last=True)]
Due = Annotated[str, SHAPE, Slot(_read_due, lambda _: Question("remind_when"))]
ReminderText = Annotated[
    str, Slot(_read_reminder, lambda _: Question("remind_of_what", wants_free_text=True), read_last=True)
]
NamedAlarms = Annotated[list[str] | None, Slot(_read_alarms)]
