"""The window's hold on the assistant, which starts behind it and may change model while it runs.

The lazy imports take a while, so only the lanes may use their names first.
"""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from app.announcing import announcer
from app.history import History
from app.home import Home
from app.models.chat import Stopped
from app.ui.background import Lane
from ingest.worker import Worker
from knowledge.base.damage import untold_damage
from knowledge.base.wording import Joined, Phrase, UserError, problem
from tools.access import Access
from tools.desk.changes import stands_still
from tools.desk.logbook import Logbook
lazy from app.assistant import Assistant, Options, open_assistant
lazy from app.connections import open_promises, open_site
lazy from app.models.catalogue import Model
lazy from app.models.choice import Running, choose, load_or_fall_back
lazy from app.models.store import ModelStore
lazy from tools.promises.service import Promises

PROGRESS_EVERY_S = 0.1
LOOK_FOR_DAMAGE_MS = 1000


class Session(QObject):
    started = Signal()
    sighted = Signal(object)
    site_changed = Signal()
    language_changed = Signal()
    model_status = Signal(object, str)
    """What to say about the model, and the key of the button that would help, if one would."""
    download_progress = Signal(int)
    """In percent."""
    ingested = Signal(object)
    library_changed = Signal(object)
    announced = Signal(object)
    failed = Signal(object)

    def __init__(self, home: Home, site_file: Path | None = None, models_folder: Path | None = None) -> None:
        super().__init__()
        self.home, self._site_file, self._models_folder = home, site_file, models_folder
        self.history, self.page_worker = History(home.folder, self.now), Worker()
        self.access = Access(lambda: home.settings.access, on_duty=self._on_duty)
        self._lanes = [Lane(self) for _ in range(7)]
        self.chat_lane, self.files_lane, self.pages_lane, self.records_lane = self._lanes[:4]
        self.site_lane, self.setup_lane, self._model_lane = self._lanes[4:]
        self.procedures_lane = Lane(self)
        self._lanes.append(self.procedures_lane)
        self._lanes.append(wall_lane := Lane(self))
        self.wall_lane = wall_lane
        self.desk_lane = Lane(self)
        """Kept free of slow work, so that a reminder is never late."""
        self._lanes.append(self.desk_lane)
        self.queue_lane, self.thumbnails_lane, self.sound_lane = alarm_lanes = [Lane(self) for _ in range(3)]
        self._lanes += alarm_lanes
        self.status: tuple[object, str] = (Phrase("window.starting"), "")
        for lane in self._lanes:
            lane.failed.connect(self.failed)
        self._assistant: Assistant | None = None
        self.promises: Promises | None = None
        self._damage_timer = QTimer(self, interval=LOOK_FOR_DAMAGE_MS)
        self._damage_timer.timeout.connect(self._tell_damage)
        self._stack = ExitStack()
        self._start_over, self._closing = threading.Event(), threading.Event()
        self._stop = threading.Event()
        self._reported_at, self._is_greeted = 0.0, False

    @property
    def is_started(self) -> bool:
        return self._assistant is not None

    @property
    def is_practice(self) -> bool:
        return bool(self._site_file or not self.home.settings.site)

    @property
    def assistant(self) -> Assistant:
        """Waits for the start, so until then only for use in a lane."""
        self._start_over.wait()
        if not self._assistant:
            raise problem("not_started")
        return self._assistant

    def now(self) -> datetime:
        """By the site's clock, without waiting to read it."""
        if not self._assistant:
            return datetime.now().astimezone()
        site = self._assistant.lookout.last.site
        return site.now if stands_still(site) else datetime.now(site.now.tzinfo)

    def start(self) -> None:
        self._start_over.clear()
        self._say(Phrase("window.starting"), "")
        self._model_lane.run(self._open, self._opened, lambda error: self._say(error, "retry"))

    def greet(self) -> None:
        """Start; or tell a window that has taken another's place how things stand."""
        if self._is_greeted:
            self._say(*self.status)
            if self._assistant:
                self.started.emit()
                self.look()
        else:
            self._is_greeted = True
            self.start()

    def disconnect_all(self) -> None:
        """From a window that is being replaced."""
        signals = [name for name, value in vars(Session).items() if isinstance(value, Signal)]
        for name in signals:
            getattr(self, name).disconnect()

    def look(self) -> None:
        self.site_lane.run(lambda: self.assistant.lookout.look(), self.sighted.emit)

    def follow_site_setting(self) -> None:
        def switch() -> None:
            self.assistant.use_site(open_site(self.home))

        def switched(_: None) -> None:
            self.site_changed.emit()
            self.look()

        self._site_file = None
        self.chat_lane.run(switch, switched, lambda _: self.site_changed.emit())

    def after_work_in_hand(self, then: Callable[[], object]) -> None:
        """A change that is being made may be a temporary one, and a report that is on its way may be bad news."""
        self.stop()
        self.chat_lane.run(self.promises.tell if self.promises else lambda: None, lambda _: then(), lambda _: then())

    def revert_now(self, then: Callable[[], object]) -> None:
        assert self.promises
        self.chat_lane.run(partial(self.promises.keep, early=True), lambda _: then())

    def give_up(self) -> None:
        access = self._assistant.access if self._assistant else self.access
        assert self.promises
        self.setup_lane.run(partial(self.promises.give_up, access))

    def take_pack(self, path: Path) -> None:
        def take() -> None:
            ModelStore(self._models_folder).take_pack(path)

        self._say(Phrase("window.loading_model"), "")
        self._model_lane.run(take, lambda _: self.use_model(None, may_download=False), self._keep_model)

    def stop(self) -> None:
        self._stop.set()

    def stoppable(self) -> threading.Event:
        """The event that Stop sets, from now until the next call."""
        self._stop = threading.Event()
        return self._stop

    def use_model(self, setting: str | None, may_download: bool = True) -> None:
        """Fetch and load it while the present one goes on answering. None is the one in the settings."""

        def switch() -> Running:
            store = ModelStore(self._models_folder)
            if may_download:
                running = choose(self.home, setting, store, self._on_download)
            else:
                running = load_or_fall_back(self.home, store, self._on_download, wait_for_download=False)
            if self._assistant:
                self._assistant.use_model(running)
            else:
                running.chat.close()
            return running

        self._say(Phrase("window.loading_model"), "")
        self._model_lane.run(
            switch, lambda running: self._show_model(running) if self._assistant else self.start(), self._keep_model
        )

    def close(self) -> None:
        self._closing.set()
        self._damage_timer.stop()
        self.stop()
        self.page_worker.stop()
        for lane in reversed(self._lanes):
            lane.close()
        self._stack.close()
        self.page_worker.stop()
        self.history.close()

    def _open(self) -> bool:
        """Whether a better model is still to be fetched."""
        try:
            promises = self.promises or self._start_promises()
            store, options = ModelStore(self._models_folder), Options(self._site_file, wait_for_download=False)
            self._assistant = assistant = self._stack.enter_context(
                open_assistant(
                    self.home, store, options, self._on_download, lambda status: self._say(status, ""), promises
                )
            )
        finally:
            self._start_over.set()
            if self.promises:  # By now the conversation into which they report has been loaded.
                self.promises.listener = announcer(
                    self.promises, self.history, self.chat_lane.on_ui(self.announced.emit)
                )
        # A full collection of all that has been loaded would hold the window up for over a tenth of a second.
        gc.freeze()
        self._stack.callback(gc.unfreeze)
        assistant.documents.jobs.on_progress = self.ingested.emit
        assistant.documents.jobs.on_error = self.failed.emit
        assistant.documents.on_change = self.library_changed.emit
        better = assistant.running.better
        return bool(better and not store.has(better) and not store.was_unobtainable(better))

    def _on_duty(self) -> str:
        """Also where the assistant has not started."""
        promises = self.promises
        assert promises
        with closing(Logbook(self.home.folder, lambda: promises.site)) as logbook:
            return logbook.on_duty

    def _start_promises(self) -> Promises:
        self.promises = self._stack.enter_context(open_promises(self.home, self._site_file))
        self.promises.start()
        if self.promises.were_lost:
            self.chat_lane.on_ui(self.failed.emit)(problem("promises_lost"))
        return self.promises

    def _say(self, status: object, remedy: str) -> None:
        self.status = status, remedy
        self.model_status.emit(status, remedy)

    def _opened(self, should_fetch: bool) -> None:
        self.started.emit()
        self._damage_timer.start()
        self.assistant.watch_site(self.site_lane.on_ui(self.sighted.emit))
        self._show_model(self.assistant.running)
        if should_fetch:
            self.use_model(None)

    def _tell_damage(self) -> None:
        def tell(found: list[Phrase]) -> None:
            for damage in found:
                self.failed.emit(UserError(damage))

        self.records_lane.run(lambda: untold_damage(self.home.folder), tell)

    def _show_model(self, running: Running, trouble: UserError | None = None) -> None:
        self._say(running.notice("model.get_by_window", trouble), "download" if running.better else "")

    def _keep_model(self, trouble: UserError) -> None:
        if self._assistant:
            self._show_model(self._assistant.running, trouble)
        else:
            self._say(trouble, "retry")

    def _on_download(self, model: Model, done: int) -> None:
        if self._closing.is_set():
            raise Stopped
        if done == model.size:
            self._say(Phrase("window.loading_model" if self._assistant else "window.starting"), "")
        elif time.monotonic() - self._reported_at > PROGRESS_EVERY_S:
            self._reported_at = time.monotonic()
            in_use = self._assistant and Phrase("model.in_use", title=self._assistant.running.model.title)
            self._say(Joined([in_use, model.progress(done)], " "), "")
            self.download_progress.emit(100 * done // model.size)
