"""Wording since when, and why, a camera is off, muted or offline."""

from datetime import datetime

from knowledge.base.wording import Joined, Phrase
from tools.describe import clock_text, type_name
from tools.desk.people import person
from tools.downtime import Downtime, Span
from tools.promises.keeper import Keeper
from tools.sites.site import ALL_TYPES, Asked, Camera, Snapshot

LONGEST_QUOTE = 160


def downtime_notes(camera: Camera, site: Snapshot, downtime: Downtime, keeper: Keeper) -> list[object]:
    """One for each way in which it is unwatched. It reads no disk, so the window may call it."""
    return [
        Joined([_what(span, site), _end(span, camera, site, keeper), why(span)], " · ")
        for span in sorted(downtime.current(camera.id), key=lambda span: (span.state == "muted", span.key))
    ]


def why(span: Span) -> object:
    if span.state == "offline":
        return Phrase("downtime.no_signal")
    return requests_text(Asked(who=span.who, words=span.words) if span.who or span.words else None, span.moved)


def requests_text(first: Asked | None, moved: Asked | None) -> object:
    """Who began it and with which words, and who last changed its end."""

    def said(key: str, asked: Asked | None) -> Phrase | None:
        return Phrase(f"downtime.{key}", who=person(asked.who), words=quotation(asked.words)) if asked else None

    return Joined([said("asked", first) or Phrase("downtime.elsewhere"), said("moved", moved)], " · ")


def quotation(words: str) -> str:
    words = " ".join(words.split())
    return f"“{words}”" if len(words) <= LONGEST_QUOTE else f"“{words[:LONGEST_QUOTE]}…”"


def _what(span: Span, site: Snapshot) -> Phrase:
    is_whole = span.type == ALL_TYPES
    state = Phrase(f"state.{span.state}") if is_whole else Phrase("downtime.type_muted", type=type_name(span.type))
    key = "downtime.since" if span.is_start_known else "downtime.since_at_least"
    return Phrase(key, state=state, time=clock_text(span.start, site.now))


def _end(span: Span, camera: Camera, site: Snapshot, keeper: Keeper) -> Phrase | None:
    if span.state == "offline":
        return None
    is_mute = span.state == "muted"
    end: datetime | None = site.mutes_of(camera).get(span.type) if is_mute else keeper.back_on_at(camera.id, site.now)
    if not end:
        return None if is_mute else Phrase("downtime.no_end")
    key = "until" if is_mute else "back_at" if end >= site.now else "overdue"
    return Phrase(f"downtime.{key}", time=clock_text(end, site.now))
