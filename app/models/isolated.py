"""A local model in a process of its own, so that a native crash or running out of memory costs only the turn."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Event
from typing import Any

from app.models.chat import ChatModel, Message, Request, Schema, Stopped
from ingest.worker import start_process
from knowledge.base.wording import explained, problem
from tools.declaration import Call

LOOK_AT_STOP_S = 0.005


@dataclass(frozen=True)
class _Done:
    reading_speed: float = 0
    error: Exception | None = None


class IsolatedModel:
    def __init__(self, load: Callable[[], ChatModel], capable: bool) -> None:
        """`load` is pickled, and called over there."""
        self._load, self.capable, self.reading_speed = load, capable, 0.0
        self._lock = threading.Lock()
        self._running: tuple[BaseProcess, Connection] | None = None
        list(self._ask(None, Event()))

    def respond(self, request: Request, stop: Event) -> Iterator[str | Call]:
        return self._ask(request, stop)

    def warm_up(self, messages: Sequence[Message], tools: Sequence[Schema], stop: Event) -> None:
        list(self._ask((messages, tools), stop))

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()

    def _ask(self, job: object, stop: Event) -> Iterator[Any]:
        while not self._lock.acquire(timeout=LOOK_AT_STOP_S):
            if stop.is_set():
                raise Stopped
        try:
            _, pipe = self._running = self._running or start_process(_serve, self._load)
            pipe.send(job)
            while not isinstance(piece := _next(pipe, stop), _Done):
                try:
                    yield piece
                except GeneratorExit:
                    (stop := Event()).set()
                    while not isinstance(_next(pipe, stop), _Done):
                        pass
                    raise
        except (EOFError, OSError) as error:
            self.close()
            raise problem("model_crashed") from error
        finally:
            self._lock.release()
        if piece.error:
            if not piece.reading_speed:  # It did not load.
                self.close()
            raise piece.error
        self.reading_speed = piece.reading_speed


def _next(pipe: Connection, stop: Event) -> Any:
    is_told = False
    while True:
        if stop.is_set() and not is_told:
            pipe.send(Stopped)
            is_told = True
        if pipe.poll(LOOK_AT_STOP_S):
            return pipe.recv()


class _Interruption(Event):
    """Anything that arrives during a job stops it; so does the end of the parent."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def is_set(self) -> bool:
        return self._pipe.poll()


def _serve(pipe: Connection, load: Callable[[], ChatModel]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    with suppress(OSError):  # If memory runs out, Linux should end this process and not the window.
        Path("/proc/self/oom_score_adj").write_text("800")
    model: ChatModel | None = None
    with suppress(EOFError, OSError):
        while True:
            if (job := pipe.recv()) is Stopped:
                continue
            error: Exception | None = None
            try:
                model = model or load()
                if isinstance(job, Request):
                    for piece in model.respond(job, _Interruption(pipe)):
                        pipe.send(piece)
                elif job:
                    model.warm_up(job[0], job[1], _Interruption(pipe))
            except Stopped as stopped:
                error = stopped
            except Exception as failure:
                error = problem("model_crashed") if isinstance(failure, MemoryError) else explained(failure)
            pipe.send(_Done(model.reading_speed if model else 0, error))
