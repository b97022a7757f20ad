"""The one route from the window to slow work, and back."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from app.models.chat import Stopped
from knowledge.base.wording import UserError, explained

log = logging.getLogger(__name__)


class Lane(QObject):
    """Does its jobs one after another on a thread of its own. Their results arrive on the UI thread."""

    failed = Signal(object)
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(1)
        self._is_open = True
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run[T](
        self,
        work: Callable[[], T],
        on_done: Callable[[T], object] = lambda result: None,
        on_error: Callable[[UserError], object] | None = None,
    ) -> None:
        def job() -> None:
            try:
                self.on_ui(on_done)(work())
            except Stopped:
                pass
            except Exception as error:
                if not isinstance(error, UserError):
                    log.exception("A background job failed")
                self.on_ui(on_error or self.failed.emit)(explained(error))

        if self._is_open:
            self._executor.submit(job)

    def on_ui(self, function: Callable[..., object]) -> Callable[..., None]:
        """A version of the function that any thread may call."""
        return lambda *arguments: self._arrived.emit(partial(function, *arguments))

    def close(self) -> None:
        """Finish the jobs in hand, such as a confirmed change, but deliver nothing more."""
        self._is_open = False
        self._executor.shutdown()

    def _deliver(self, call: partial[Any]) -> None:
        owner = getattr(call.func, "__self__", None)
        if self._is_open and isValid(owner):  # A dialog may have been closed meanwhile.
            call()
