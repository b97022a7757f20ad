"""The alarm queue: what awaits the operator, and what is to be announced."""

import json
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from pathlib import Path

from knowledge.base.files import replacing
from knowledge.base.wording import UserError, problem
from tools.access import Access
from tools.context import Services
from tools.desk.alarm_groups import Group, grouped
from tools.desk.alarm_load import FLOOD_WINDOW, STALE_AFTER, Burst, chatter, floods, is_stale
from tools.desk.checklists import MARKS
from tools.desk.emergencies import EMERGENCY, EMERGENCY_CLOSED, open_emergencies
from tools.desk.logbook import ENTRY, NOTE, Entry
from tools.sites.alarms import Alarm, Alarms
from tools.sites.site import Snapshot

ALARM_CLOSED = "alarm_closed"
"""The logbook's kind for a grave alarm that has left the queue, by its steps or by hand."""
RECENT = timedelta(minutes=10)  # Older routine alarms that turn up are being fetched from the past.
LONGEST_FLOOD = timedelta(hours=12)
MOST_SEARCHED_FOR_NOTES = 200  # of a card's alarms


@dataclass(frozen=True)
class Card:
    group: Group
    is_new: bool
    """Grave, announced, and not yet acknowledged."""
    is_muted: bool
    is_chatter: bool
    is_stale: bool
    can_be_closed: bool
    """It is in hand, and has no steps that would close it."""
    notes: Sequence[Entry]
    """Newest first."""


@dataclass(frozen=True)
class QueueState:
    site: Snapshot
    cards: Sequence[Card]
    unlisted: int
    """How many cards there are beyond these."""
    in_hand: int
    """How many grave alarms are acknowledged and not closed."""
    long_in_hand: Sequence[str]
    """The ids of those among them that went off over a day ago."""
    lately: int
    """How many alarms went off in the last ten minutes."""
    flood: Burst | None
    news: Sequence[Alarm]
    """Those to announce now, the gravest first. Each is in one state only."""
    urgent: Sequence[Alarm]
    """The grave ones that have been announced and not acknowledged, the latest news first."""
    is_ringing: bool
    grave: Sequence[Group]
    """All that are open or in hand, listed or not, in the order of their cards."""
    emergencies: Sequence[Entry]
    """Those that were reported in words and are not closed, newest first."""


class AlarmQueue:
    """Of one site; for any thread but the window's.

    A grave alarm that it has seen open stays until it is closed, so it keeps their ids in a file.
    """

    def __init__(self, folder: Path, services: Services, access: Access) -> None:
        self._path, self._access = folder / f"site-{services.site.id}.unclosed.json", access
        self._lookout, self._logbook, self._checklists = services.lookout, services.logbook, services.checklists
        self._lock = threading.RLock()
        self._unclosed = self._saved = _ids_in(self._path)
        self._seen: Alarms | None = None
        self._first_seen_at: datetime | None = None
        self._groups: list[Group] = []
        self._without_steps: set[str] = set()
        self._urgent: list[str] = []
        self._unsilenced: set[str] = set()

    @property
    def unclosed(self) -> frozenset[str]:
        return self._unclosed

    def hold(self, targets: Iterable[str], site: Snapshot) -> None:
        """Before they are changed, in case nobody has looked at the queue since they went off."""
        with self._lock:
            alarms = _among(targets, site.alarms)
            self._save(self._unclosed.union(a.id for a in alarms if a.is_grave and a.status == "open"))

    def take_news(self, site: Snapshot) -> list[Alarm]:
        """What is to be announced, the gravest first. A muted alarm is not."""
        with self._lock:
            before, self._seen = self._seen, site.alarms
            self._first_seen_at = self._first_seen_at or site.now
            if before is not None and before.by_id is site.alarms.by_id:
                return []
            # For a day a false alarm is not forgotten, since the mark may be undone.
            false = (alarm for alarm in _among(self._unclosed, site.alarms) if alarm.status == "false_alarm")
            dismissed = {alarm.id for alarm in false if site.now - alarm.at > STALE_AFTER}
            self._keep((self._unclosed - dismissed) | {alarm.id for alarm in site.alarms.open if alarm.is_grave})
            news = [] if before is None else site.alarms.news_since(before, self._first_seen_at - RECENT)
            return [alarm for alarm in news if not site.camera_of(alarm.id).silences(alarm)]

    def state(self, most: int) -> QueueState | None:
        """As the site was last seen, with so many cards at most. None if it has not been seen yet."""
        with self._lock:
            if not self._lookout.has_seen:
                return None
            site = self._lookout.last.site
            news = self.take_news(site)
            grave = [alarm.id for alarm in news if alarm.is_grave]
            urgent = [a for a in _among(dict.fromkeys(grave + self._urgent), site.alarms) if a.status == "open"]
            self._urgent = [alarm.id for alarm in urgent]
            self._unsilenced = self._unsilenced.union(grave).intersection(self._urgent)
            groups, is_ringing = self._groups, bool(self._unsilenced)
        new, emergencies = {alarm.id for alarm in urgent}, []
        groups = sorted(groups, key=lambda group: not _is_new(group, new))
        with suppress(UserError):  # Alarms are shown whatever is wrong with the logbook.
            emergencies = open_emergencies(self._logbook)[:most]
        recent = site.alarms.between(site.now - LONGEST_FLOOD, None)
        old = (group for group in groups if not group.open and site.now - group.latest.at >= STALE_AFTER)
        return QueueState(
            site=site,
            cards=self._cards(groups[:most], site, new, recent),
            unlisted=max(0, len(groups) - most),
            in_hand=sum(len(group.alarms) - len(group.open) for group in groups),
            long_in_hand=[alarm.id for group in old for alarm in group.alarms],
            lately=len(site.alarms.between(site.now - FLOOD_WINDOW, None)),
            flood=next((flood for flood in floods(recent) if flood.end > site.now), None),
            news=news,
            urgent=urgent,
            is_ringing=is_ringing,
            grave=[group for group in groups if group.first.is_grave],
            emergencies=emergencies,
        )

    def review_steps(self) -> bool:
        """Let go of those in hand whose steps are closed, and say whether the state is now another.

        It reads the documents, so it is apart from `state`: no announcement waits for them.
        """
        site, in_hand = self._lookout.last.site, {g.first.id: g for g in self._groups if not g.open}
        if not in_hand:
            return False
        without_steps = in_hand.keys() - self._checklists.still_open([g.first for g in in_hand.values()], site)
        worked = {entry.alarm for entry in self._logbook.entries(*MARKS, alarms=without_steps)}
        finished = [g for key, g in in_hand.items() if key in worked and self._checklists.of(g.first, site).steps]
        with self._lock:
            before, self._without_steps = self._without_steps, without_steps
            if finished := [group for group in finished if group in self._groups]:  # A repeat may have come since.
                self._let_go([alarm for group in finished for alarm in group.alarms])
            return bool(finished) or before != without_steps

    def silence(self) -> None:
        """Until the next grave alarm."""
        with self._lock:
            self._unsilenced = set()

    def close(self, alarms: Sequence[str], account: str = "") -> None:
        """Take acknowledged grave alarms out of view. One that has steps left needs an account of why."""
        self._access.needs_supervisor([], changes_site=True)  # A viewer may not.
        site = self._lookout.last.site
        if not account.strip() and self._checklists.still_open(_among(alarms, site.alarms), site):
            raise problem("steps_left")
        with self._lock:
            closing = _among(self._unclosed.intersection(alarms), site.alarms)
            if len(closing) < len(alarms) or any(alarm.status == "open" for alarm in closing):
                raise problem("alarms_changed")
            self._let_go(closing, account)

    def close_emergency(self, emergency: Entry, account: str = "") -> None:
        """One that has steps left needs an account of why."""
        self._access.needs_supervisor([], changes_site=True)  # A viewer may not.
        if not account.strip() and not self._checklists.of(emergency, self._lookout.last.site).is_closed:
            raise problem("steps_left")
        with self._logbook.at_one_stroke():
            if all(entry.id != emergency.id for entry in open_emergencies(self._logbook)):
                raise problem("entry_closed")
            about = {EMERGENCY: emergency.id}
            text = account.strip() or emergency.text
            self._logbook.append(EMERGENCY_CLOSED, text, camera=emergency.camera, closes=emergency.id, data=about)

    def _let_go(self, alarms: Sequence[Alarm], account: str = "") -> None:
        with self._logbook.at_one_stroke():
            for alarm in alarms:
                self._logbook.append(ALARM_CLOSED, account, alarm=alarm.id, camera=alarm.camera)
        self._keep(self._unclosed.difference(alarm.id for alarm in alarms))

    def _keep(self, unclosed: frozenset[str]) -> None:
        assert self._seen is not None
        in_hand = [a for a in _among(unclosed, self._seen) if a.status == "acknowledged" and a.is_grave]
        self._groups = grouped(sorted([*reversed(self._seen.open), *in_hand], key=attrgetter("at")))
        self._save(unclosed)

    def _save(self, unclosed: frozenset[str]) -> None:
        self._unclosed = unclosed
        if unclosed != self._saved:
            with suppress(OSError):  # The next change tries again.
                with replacing(self._path) as scratch:
                    scratch.write_text(json.dumps(sorted(unclosed)), encoding="utf-8")
                self._saved = unclosed

    def _cards(self, shown: list[Group], site: Snapshot, new: set[str], recent: list[Alarm]) -> list[Card]:
        chattering = {(burst.camera, burst.type) for burst in chatter(recent) if burst.end > site.now - FLOOD_WINDOW}
        notes: dict[str, list[Entry]] = {}
        with suppress(UserError):  # Alarms are shown whatever is wrong with the logbook.
            notes = self._notes_on(shown)
        return [
            Card(
                group=group,
                is_new=_is_new(group, new),
                is_muted=site.camera_of(group.first.id).silences(group.first),
                is_chatter=(group.first.camera, group.first.types[0]) in chattering,
                is_stale=any(is_stale(alarm, site.now) for alarm in group.open[:1]),
                can_be_closed=not group.open and group.first.id in self._without_steps,
                notes=notes.get(group.key, []),
            )
            for group in shown
        ]

    def _notes_on(self, groups: list[Group]) -> dict[str, list[Entry]]:
        """By each group's key. A note that was written on several of its alarms counts once."""
        keys = {alarm.id: g.key for g in groups for alarm in (g.first, *g.alarms[-MOST_SEARCHED_FOR_NOTES:])}
        notes: dict[str, dict[str, Entry]] = {}
        for entry in self._logbook.entries(ENTRY, NOTE, alarms=keys):
            notes.setdefault(keys[str(entry.alarm)], {}).setdefault(entry.text, entry)
        return {key: list(by_text.values()) for key, by_text in notes.items()}


def _is_new(group: Group, new: set[str]) -> bool:
    return group.first.is_grave and any(alarm.id in new for alarm in group.open)


def _among(ids: Iterable[str], alarms: Alarms) -> list[Alarm]:
    return [alarms.by_id[name] for name in ids if name in alarms.by_id]


def _ids_in(path: Path) -> frozenset[str]:
    try:
        return frozenset(map(str, json.loads(path.read_bytes())))
    except OSError, ValueError, TypeError:
        return frozenset()
