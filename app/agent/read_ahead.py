"""Having the model read its prompt while the operator is still typing, and never while a turn needs the cores."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.models.chat import Stopped

log = logging.getLogger(__name__)
Reading = Callable[[threading.Event], None]


class ReadAhead:
    def __init__(self) -> None:
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._wanted: Reading | None = None
        self._pauses, self._is_closing = 0, False
        self._thread = threading.Thread(target=self._run, name="read ahead", daemon=True)
        self._thread.start()

    def want(self, reading: Reading) -> None:
        """In place of any that has not begun."""
        with self._changed:
            self._wanted = reading
            self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._wanted)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._changed:
            self._pauses += 1
            self._stop.set()
        try:
            yield
        finally:
            with self._changed:
                self._pauses -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self.paused():
            self._is_closing = True
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closing or (self._wanted and not self._pauses))
                if self._is_closing or not (reading := self._wanted):
                    return
                self._stop = stop = threading.Event()
            try:
                reading(stop)
            except Stopped:
                continue
            except Exception:  # The turn that needs the model will meet the same, and say so.
                log.debug("Reading ahead failed", exc_info=True)
            with self._changed:
                self._wanted = None if self._wanted is reading else self._wanted
                self._changed.notify_all()
