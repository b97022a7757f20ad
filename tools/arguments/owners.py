"""The person to whom an alarm is given."""

import re
from typing import Annotated

from tools.context import Reading
from tools.declaration import Slot

NAMED = re.compile(
    r"\b(?:to|owner is) (?P<en>[^\W\d][\w.'-]*(?: (?-i:[A-Z])[\w.'-]*)*)|(?P<ko>(?:\b\w )?\w+)(?:에게|한테)",
    re.IGNORECASE,
)
ONESELF = ("me", "myself", "나", "저")


def _read(reading: Reading) -> str | None:
    found = NAMED.search(reading.words.text)
    if not found:
        return None
    name = reading.take_span(*found.span("en" if found["en"] else "ko")).rstrip(".")
    return None if name.lower() in ONESELF else name


Owner = Annotated[str | None, Slot(_read)]
