"""Frigate's review items, kept in the copy of alarms.

Each snapshot asks only for the items of the last moments. Every few seconds, in the background, Frigate's counts for
each day are compared with the copy's, and the days that differ are read again. That is also how the copy is first
filled, and how it catches up after Shiftmate was closed.
"""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, cast
from urllib.parse import quote

from tools.sites.alarm_copy import AlarmCopy, Entry
from tools.sites.alarms import Alarms, AlarmStatus, gravest_first
from tools.sites.catch_up import CatchUp, alarm_trouble
from tools.sites.frigate_api import FrigateApi
from tools.sites.frigate_labels import alarm_type
from tools.sites.frigate_state import DAY_S, FrigateState
from tools.sites.site import Change
from tools.web import Refused

FIRST_PAGE, LARGEST_PAGE = 100, 1000
OVERLAP_S = 60  # An item reaches Frigate's database a little after it began.
COMPARED_EVERY_S = 10
SWEPT_EVERY_S = 60
AWAITED_S = 30  # For so long each snapshot asks again after a status that was written and does not show.
EARLIEST, LATEST = 1, 10**10  # Left out, or as 0, these mean the last 24 hours.


class Reviews:
    """For any thread. It owns the thread of its CatchUp."""

    def __init__(self, api: FrigateApi, copy: AlarmCopy) -> None:
        self._api, self._copy, self._catch_up = api, copy, CatchUp(self._compare_days)
        self._state: FrigateState
        self._lock = threading.Lock()
        self._is_ready = False
        self._polled_at = self._complete_from = math.inf
        self._ongoing: set[str] = set()
        self._asked_at: dict[str, int] = {}
        """For each item, the number of the last request that listed it."""
        self._requests = 0
        self._awaited: dict[str, tuple[AlarmStatus, float]] = {}
        self._swept_day, self._swept_at = math.inf, time.monotonic()

    def close(self) -> None:
        self._catch_up.close()
        self._copy.close()

    def alarms(self, state: FrigateState) -> Alarms:
        self._state, trouble = state, None
        self._polled_at = min(self._polled_at, state.now)  # Frigate's clock may have been set back.
        self._catch_up.run(COMPARED_EVERY_S)
        if self._is_ready:
            try:
                self._read_latest(state.now)
                self._read_awaited()
            except Exception as error:  # Whatever it was, the cameras can still be shown.
                trouble = alarm_trouble(error)
        since = None if self._copy.since else max(state.kept_from, min(self._complete_from, state.now))
        return self._copy.alarms(trouble or self._catch_up.trouble, since, state.hidden)

    def write(self, change: Change, *alike: Change) -> None:
        """Whether they are closed is left to Frigate to say, in the next snapshot."""
        entries, status = [self._copy.named(each.target) for each in (change, *alike)], cast(AlarmStatus, change.after)
        own_ids = [entry.own_id for entry in entries]
        if status != "open":  # Frigate's own false_positive call would upload the picture to a cloud service.
            self._copy.amend(*own_ids, mark=status, reason=change.reason)
        try:
            self._set_reviewed([entry.own_id for entry in entries if entry.camera in self._state.cameras], status)
            for orphan in (entry for entry in entries if entry.camera not in self._state.cameras):
                with suppress(Refused):  # Frigate may deny the item of a camera that it no longer has.
                    self._set_reviewed([orphan.own_id], status)
        finally:
            self._awaited.update(dict.fromkeys(own_ids, (status, time.monotonic() + AWAITED_S)))

    def _set_reviewed(self, own_ids: list[str], status: AlarmStatus) -> None:
        if status == "open" and self._state.version < (0, 17):  # It takes `"reviewed": false` for true.
            for own_id in own_ids:
                try:
                    self._api.call("DELETE", f"/review/{quote(own_id, '')}/viewed")
                except Refused as refusal:
                    if refusal.status != 404:
                        raise
        elif own_ids:
            self._api.call("POST", "/reviews/viewed", json={"ids": own_ids, "reviewed": status != "open"})

    def _read_latest(self, now: float) -> None:
        """Frigate lists those that go on, however long ago they began, with those that ended after a time."""
        seen_before = len(self._asked_at)
        page = self._page(self._polled_at - OVERLAP_S, LATEST, LARGEST_PAGE)
        self._polled_at = now
        if len(page) == LARGEST_PAGE and len(self._asked_at) > seen_before:
            self._catch_up.note_gap()
            self._catch_up.run(COMPARED_EVERY_S)
        # An end is dated back, so the last labels of an item may never be in that list.
        self._read_again(self._ongoing - {entry.own_id for entry in page})

    def _read_awaited(self) -> None:
        awaited = dict(self._awaited)
        self._read_again(awaited)
        closed, reopened = list[str](), list[str]()
        for own_id, (status, until) in awaited.items():
            entry = cast(Entry, self._copy.get(own_id))
            is_closing = status != "open"
            if is_settled := entry.stage == "gone" or entry.is_closed == is_closing:
                (closed if is_closing else reopened).append(own_id)
            if (is_settled or time.monotonic() > until) and self._awaited.get(own_id) == (status, until):
                self._awaited.pop(own_id, None)
        self._copy.amend(*closed, is_closed=True)
        self._copy.amend(*reopened, is_closed=False, mark="open")

    def _read_again(self, own_ids: Iterable[str]) -> None:
        """Only the list says whether an item is reviewed."""
        for entries in _by_day(filter(None, map(self._copy.get, own_ids))).values():
            times = [entry.at for entry in entries]
            self._read_span(min(times), _just_after(max(times)), entries)

    def _compare_days(self) -> None:
        if self._copy.load():
            with self._lock:
                self._ongoing = {entry.own_id for entry in self._copy.entries() if entry.stage == "ongoing"}
        self._is_ready, state = True, self._state
        self._copy.save()
        theirs = self._counts()
        ours = _by_day(entry for entry in self._copy.entries() if entry.stage != "gone")
        days = sorted(theirs.keys() | ours.keys(), reverse=True)
        swept = self._day_to_sweep(days)
        for day in days:
            counts = (len(ours[day]), sum(entry.is_closed for entry in ours[day]))
            if day == swept or counts != theirs.get(day, (0, 0)):
                self._read_span(day * DAY_S, (day + 1) * DAY_S, ours[day])
            if self._catch_up.is_closing:
                return
            self._complete_from = day * DAY_S
        self._copy.note_complete(state.now, state.kept_from)

    def _counts(self) -> dict[int, tuple[int, int]]:
        """For each day: the items, and those of them that are reviewed."""
        return {
            int(datetime.fromisoformat(day["day"]).replace(tzinfo=UTC).timestamp() // DAY_S): (
                day["total_alert"] + day["total_detection"],
                day["reviewed_alert"] + day["reviewed_detection"],
            )
            for day in self._api.get("/review/summary", timezone="utc").values()
            if "day" in day
        }

    def _day_to_sweep(self, days: list[int]) -> float | None:
        """Counts miss one item reviewed and another reopened, so the days are also read in turn."""
        if not days or time.monotonic() < self._swept_at + SWEPT_EVERY_S:
            return None
        self._swept_day = next((day for day in days if day < self._swept_day), days[0])
        self._swept_at = time.monotonic()
        return self._swept_day

    def _read_span(self, start: float, end: float, expected: list[Entry]) -> None:
        """Read the items that began from `start` until before `end`. The expected that are not among them are gone."""
        listed: set[str] = set()
        limit, first_request = FIRST_PAGE, self._requests
        while True:
            if self._catch_up.is_closing:
                return
            page = self._page(EARLIEST, end, limit)
            listed.update(entry.own_id for entry in page)
            if len(page) < limit or page[-1].at < start:
                break
            # Others may have begun at the same instant as the last, even more than a page of them.
            is_stuck, end = _just_after(page[-1].at) >= end, _just_after(page[-1].at)
            limit = limit * 2 if is_stuck else LARGEST_PAGE
        with self._lock:
            gone = [e for e in expected if e.own_id not in listed and self._asked_at.get(e.own_id, 0) <= first_request]
            self._ongoing = self._ongoing - {entry.own_id for entry in gone}
            self._copy.record(cast(Entry, self._copy.get(entry.own_id))._replace(stage="gone") for entry in gone)

    def _page(self, after: float, before: float, limit: int) -> list[Entry]:
        """Newest first. It is recorded too, except where a later request has been answered sooner."""
        with self._lock:
            self._requests = request = self._requests + 1
        # To 0.16, `reviewed` means "those too". Later versions take it for "only those".
        reviewed = {"reviewed": 1} if self._state.version < (0, 17) else {}
        page = [_entry(item) for item in self._api.get("/review", after=after, before=before, limit=limit, **reviewed)]
        with self._lock:
            fresh = {entry.own_id: entry for entry in page if self._asked_at.get(entry.own_id, 0) < request}
            self._asked_at.update(dict.fromkeys(fresh, request))
            self._ongoing = self._ongoing - fresh.keys() | {e.own_id for e in fresh.values() if e.stage == "ongoing"}
            self._copy.record(fresh.values())
        return page


def _entry(item: dict[str, Any]) -> Entry:
    labels = [*item["data"].get("objects", ()), *item["data"].get("audio", ())]
    return Entry(
        own_id=item["id"],
        camera=item["camera"],
        types=gravest_first(map(alarm_type, labels or ["motion"])),
        at=float(item["start_time"]),
        is_closed=bool(item["has_been_reviewed"]),
        stage="ongoing" if item["end_time"] is None else "ended",
    )


def _by_day(entries: Iterable[Entry]) -> defaultdict[int, list[Entry]]:
    days = defaultdict(list)
    for entry in entries:
        days[int(entry.at // DAY_S)].append(entry)
    return days


def _just_after(moment: float) -> float:
    return math.nextafter(moment, math.inf)
