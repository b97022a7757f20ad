"""Reading alarms whose number has no bound, without holding up a snapshot."""

import threading
import time
from collections.abc import Callable

from knowledge.base.wording import UserError, problem

LONGEST_WAIT_S = 1.5
RETRY_S = 1


def alarm_trouble(error: Exception) -> UserError:
    cause = error if isinstance(error, UserError) else problem("strange_site", cause=repr(error)[:200])
    return problem("alarms_unread", cause=cause)


class CatchUp:
    """Runs a job on a thread of its own, one run at a time, and only as long as snapshots are being taken."""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started = self._ended = 0.0
        self._gaps, self._gaps_filled = 1, 0
        self._failure: UserError | None = None
        self.is_closing = False
        """A long job looks at this."""

    @property
    def is_behind(self) -> bool:
        return self._gaps_filled < self._gaps

    @property
    def trouble(self) -> UserError | None:
        return self._failure or (problem("alarms_filling") if self.is_behind else None)

    def note_gap(self) -> None:
        """Alarms are missing until a run that starts after this has ended."""
        self._gaps += 1

    def run(self, every_s: float, wait_s: float = 0) -> None:
        """Start it if it is due. Nobody waits past the first moments of a run."""
        with self._lock:
            pause = min(every_s, RETRY_S) if self._failure else 0 if self.is_behind else every_s
            is_idle = not (self._thread and self._thread.is_alive())
            if is_idle and not self.is_closing and time.monotonic() >= self._ended + pause:
                self._thread, self._started = threading.Thread(target=self._run, daemon=True), time.monotonic()
                self._thread.start()
        if self._thread:
            wait_s = LONGEST_WAIT_S if self.is_behind and not self._failure else wait_s
            self._thread.join(max(0, self._started + wait_s - time.monotonic()))

    def close(self) -> None:
        with self._lock:
            self.is_closing = True
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        gaps = self._gaps
        try:
            self._job()
            self._failure, self._gaps_filled = None, gaps
        except Exception as error:  # Whatever it was, the operator must hear that alarms may be missing.
            self._failure = alarm_trouble(error)
        self._ended = time.monotonic()
