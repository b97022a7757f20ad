"""Reminders. Each is an entry of the logbook, and goes off from its time until another entry ends it."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from knowledge.base.wording import Phrase, problem
from tools.describe import clock_text
from tools.desk.logbook import REMINDER, REMINDER_CANCELLED, REMINDER_DISMISSED, Entry, Logbook

OVERDUE_AFTER = timedelta(minutes=5)
FURTHEST_AHEAD = timedelta(days=366)
SNOOZE = timedelta(minutes=10)
LONGEST_REMINDER = 300  # characters


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    who: str
    due: datetime
    watched_from: float = 0
    """When Shiftmate was started, by the monotonic clock."""

    @classmethod
    def of(cls, entry: Entry, watched_from: float = 0) -> Reminder:
        return cls(entry.id, entry.text, entry.who, datetime.fromisoformat(entry.data["due"]), watched_from)

    def is_overdue(self, now: datetime) -> bool:
        return now - self.due > OVERDUE_AFTER

    def line(self, now: datetime) -> Phrase:
        state = "due" if self.due <= now else "coming"
        if self.is_overdue(now):
            was_running = (now - self.due).total_seconds() <= time.monotonic() - self.watched_from
            state = "unanswered" if was_running else "missed"
        return Phrase(f"reminder.{state}", time=clock_text(self.due, now), text=self.text)


class Reminders:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook

    def add(self, text: str, due: datetime) -> Reminder:
        now, text = self._logbook.now(), " ".join(text.split())
        if not 0 < len(text) <= LONGEST_REMINDER:
            raise problem("reminder_text", limit=LONGEST_REMINDER)
        if due < now.replace(second=0, microsecond=0):
            raise problem("reminder_past", time=clock_text(due, now))
        if due - now > FURTHEST_AHEAD:
            raise problem("reminder_far")
        return Reminder.of(self._logbook.append(REMINDER, text, data={"due": due.isoformat()}), self._logbook.opened)

    def open(self) -> list[Reminder]:
        """The earliest first."""
        entries = self._logbook.entries(REMINDER, only_open=True)
        return sorted(
            (Reminder.of(e, self._logbook.opened) for e in reversed(entries)), key=lambda reminder: reminder.due
        )

    def due(self) -> list[Reminder]:
        now = self._logbook.now()
        return [reminder for reminder in self.open() if reminder.due <= now]

    def end(self, reminder: Reminder) -> None:
        """One that has gone off is dismissed, and any other is cancelled."""
        has_gone_off = reminder.due <= self._logbook.now()
        self._logbook.settle(reminder.id, REMINDER, REMINDER_DISMISSED if has_gone_off else REMINDER_CANCELLED)

    def snooze(self, reminder: Reminder) -> None:
        with self._logbook.at_one_stroke():
            self.end(reminder)
            self.add(reminder.text, self._logbook.now() + SNOOZE)


class Bell:
    """Each reminder rings when it falls due, and once more when it is overdue."""

    def __init__(self) -> None:
        self._rung = set[tuple[str, bool]]()

    def news(self, due: list[Reminder], now: datetime) -> list[Reminder]:
        stages = {(reminder.id, reminder.is_overdue(now)): reminder for reminder in due}
        rung, self._rung = self._rung, set(stages)
        return [reminder for stage, reminder in stages.items() if stage not in rung]
