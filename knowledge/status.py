"""How far a document has come, in words."""

from collections import defaultdict

from knowledge.base.wording import Joined, Phrase
from knowledge.library import UNFINISHED, Document

MOST_RANGES_NAMED = 20


def status_of(document: Document) -> object:
    key = "held" if document.standing == "held" and document.state in UNFINISHED else document.state
    state = Phrase(f"ingest.{key}", pages=document.page_count, cause=document.failure)
    if document.state in UNFINISHED:
        return Joined([state, f"{document.pages_done}/{document.page_count}" if document.pages_done else None], " ")
    unread = defaultdict(list)
    for number, reason in document.unread_pages.items():
        unread[reason].append(number)
    notes = [Phrase(f"unread.{reason}", pages=_ranges(numbers)) for reason, numbers in unread.items()]
    if document.namesake and document.state == "ready":
        notes.append(Phrase("ingest.revision" if document.replaces else "ingest.namesake"))
    if document.is_protected and document.state == "ready":
        notes.append(Phrase("ingest.released" if document.is_released else "ingest.withheld"))
    return Joined([state, *notes], "; ")


def _ranges(numbers: list[int]) -> Joined:
    held = set(numbers)
    firsts, lasts = (sorted(number for number in held if number + step not in held) for step in (-1, 1))
    ranges = [str(first) if first == last else f"{first}–{last}" for first, last in zip(firsts, lasts, strict=True)]
    return Joined([*ranges[:MOST_RANGES_NAMED], "…" if len(ranges) > MOST_RANGES_NAMED else None])
