"""Keeping the window in step with the logbook, which a chat, a card or a command may have added to."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from PySide6.QtCore import QObject, QTimer, Signal

from app.ui.session import Session
from knowledge.base.wording import UserError
from tools.desk.logbook import Entry, Logbook
from tools.desk.reminders import Reminder, Reminders

LOOK_EVERY_MS = 1000


@dataclass(frozen=True)
class DeskState:
    now: datetime
    log_length: int
    on_duty: str
    has_accepted: bool
    recent_names: list[str]
    notes: list[Entry]
    reminders: list[Reminder]

    @classmethod
    def of(cls, logbook: Logbook) -> DeskState:
        return cls(
            now=logbook.now(),
            log_length=logbook.length,
            on_duty=logbook.on_duty,
            has_accepted=logbook.has_accepted,
            recent_names=logbook.recent_names(),
            notes=logbook.open_notes(),
            reminders=Reminders(logbook).open(),
        )


class DeskWatch(QObject):
    seen = Signal(object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.state: DeskState | None = None
        self._looks_in_hand, self._has_failed = 0, False
        self._timer = QTimer(self, interval=LOOK_EVERY_MS)
        self._timer.timeout.connect(lambda: None if self._looks_in_hand else self.look())
        session.started.connect(self._start)

    def look(self) -> None:
        if self._session.is_started:
            self._looks_in_hand += 1
            self._session.desk_lane.run(lambda: DeskState.of(self._session.assistant.logbook), self._show, self._fail)

    def write(
        self,
        work: Callable[[Logbook], object],
        on_error: Callable[[UserError], object] | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        self._session.desk_lane.run(lambda: work(self._session.assistant.logbook), lambda _: then(), on_error)
        self.look()

    def require(self, tool: str) -> None:
        """For work that is being written: the site's policy on a tool holds for its buttons too."""
        self._session.assistant.access.require(tool)

    def _start(self) -> None:
        self._timer.start()
        self.look()

    def _show(self, state: DeskState) -> None:
        self._looks_in_hand -= 1
        self.state, self._has_failed = state, False
        self.seen.emit(state)

    def _fail(self, error: UserError) -> None:
        self._looks_in_hand -= 1
        if not self._has_failed:  # Once, and not every second.
            self._session.failed.emit(error)
        self._has_failed = True
