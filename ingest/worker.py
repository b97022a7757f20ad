"""A process for PyMuPDF, which supports no threads and which a bad file can crash or hang."""

import multiprocessing
import pkgutil
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from knowledge.base.wording import UserError, explained, problem

TIMEOUT_S = 180  # OCR of a dense page that lies the wrong way takes a minute on one core.


class Worker:
    def __init__(self, timeout_s: float = TIMEOUT_S) -> None:
        self._timeout_s = timeout_s
        self._lock = threading.Lock()
        self._running: tuple[BaseProcess, Connection] | None = None

    def call(self, function: str, *arguments: object) -> Any:
        """Run "module:function" over there. It goes by name so that this process never loads PyMuPDF."""
        with self._lock:
            _, pipe = self._running = self._running or start_process(_serve)
            try:
                pipe.send((function, arguments))
                if not pipe.poll(self._timeout_s):
                    self.stop()
                    raise problem("reader_hung", seconds=self._timeout_s)
                result = pipe.recv()
            except (EOFError, OSError) as error:
                self.stop()
                raise problem("reader_crashed") from error
        if isinstance(result, UserError):
            raise result
        return result

    def stop(self) -> None:
        """End the process and let go of its files. The next call starts another."""
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()


def start_process(serve: Callable[..., None], *arguments: object) -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=[theirs, *arguments], daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    with suppress(EOFError, OSError):
        while True:
            function, arguments = pipe.recv()
            try:
                result = pkgutil.resolve_name(function)(*arguments)
            except Exception as error:
                result = explained(error)
            pipe.send(result)
