"""Where promises are stored: apart from every database, twice over, and in room that is set aside beforehand."""

import hashlib
import logging
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel, Field

from knowledge.base.wording import UserError, explained, problem
from tools.audit import Audit, Record
from tools.promises import reserve
from tools.promises.book import Book, Revert
from tools.promises.clock import Clock, SteadyTime
from tools.promises.reports import Report

log = logging.getLogger(__name__)
COPIES = ("promises-1.json", "promises-2.json")
"""Each has three lines: the format, a checksum, and the contents."""
FORMAT = 2
SPARE_BYTES = 256_000


class Contents(BaseModel):
    lineage: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """The same in every backup of one data folder."""
    saves: int = 0
    time: SteadyTime
    books: dict[str, Book] = {}
    mutes: dict[str, dict[str, dict[str, datetime]]] = {}
    """For systems that have none: when each ends, by site, camera and type."""
    unrecorded: list[Record] = []
    """For the audit record, which may have them already."""
    untold: list[Report] = []


def read_ledger(folder: Path) -> Contents | None:
    """The newer of the copies that are whole."""
    whole = []
    for path in (folder / name for name in COPIES):
        with suppress(OSError):
            version, _, rest = path.read_bytes().rstrip().partition(b"\n")
            checksum, _, body = rest.partition(b"\n")
            if checksum == _checksum(version, body):
                if int(version) > FORMAT:
                    raise problem("newer_data", path=path)
                whole.append(Contents.model_validate_json(body))
    return max(whole, key=lambda contents: contents.saves, default=None)


def owed_to(site: str, folder: Path) -> tuple[list[Revert], bool]:
    """Its reverts, and whether all are overdue. Any process may ask."""
    if stored := read_ledger(folder):
        books, now = stored.books, stored.time.advanced(Clock()).now
    else:
        with closing(Audit(folder)) as audit:
            books, now = books_of_old_reverts(audit), Clock().wall()
    reverts = [owed[-1] for owed in books.get(site, Book()).reverts.values()]
    return reverts, all(revert.due <= now for revert in reverts)


def books_of_old_reverts(audit: Audit) -> dict[str, Book]:
    """Up to 0.2.0 they were kept in the audit database."""
    books: dict[str, Book] = {}
    for due, change, approval in audit.old_reverts():
        book = books.setdefault(approval.site, Book())
        book.put_reverts(change.setting, [Revert(change=change, due=due, approval=approval)])
    return books


def _checksum(version: bytes, body: bytes) -> bytes:
    return f'"{hashlib.sha256(version + body).hexdigest()}"'.encode()


class Ledger:
    """Any thread may use it, in the one process that holds the data folder's promises. Reading never waits."""

    def __init__(self, folder: Path, audit: Audit, clock: Clock) -> None:
        self.clock, self._audit, self._folder = clock, audit, folder
        self._paths = [folder / name for name in COPIES]
        self._lock, self._time_lock = threading.RLock(), threading.Lock()
        self._lengths: dict[Path, int] = {}
        stored = read_ledger(folder)
        self.was_lost = not stored and any(path.exists() and path.stat().st_size for path in self._paths)
        self._time = stored.time if stored else SteadyTime(wall=clock.wall(), uptime=clock.uptime())
        self.contents = stored or Contents(time=self._time, books=books_of_old_reverts(audit))
        self.is_saved, self.saved_at = False, self.now()
        self.commit()
        with suppress(UserError):
            if self.is_saved:
                audit.drop_old_reverts()

    def now(self) -> datetime:
        with self._time_lock:
            self._time = self._time.advanced(self.clock)
            return self._time.now

    @property
    def set_back(self) -> timedelta:
        """Steady time less the wall clock's."""
        return self._time.set_back

    def book(self, site: str) -> Book:
        return self.contents.books.get(site) or Book()

    def mutes(self, site: str) -> dict[str, dict[str, datetime]]:
        """Those that are running."""
        now, stored = self.now(), self.contents.mutes.get(site, {})
        running = {camera: {kind: end for kind, end in ends.items() if end > now} for camera, ends in stored.items()}
        return {camera: ends for camera, ends in running.items() if ends}

    def mute(self, site: str, camera: str, kind: str, length: timedelta) -> None:
        with self._lock:
            mutes = self.mutes(site)
            mutes.setdefault(camera, {})[kind] = self.now() + length
            self._update(mutes=self.contents.mutes | {site: mutes})
            self.commit()

    @property
    def has_anything_timed(self) -> bool:
        return bool(self.contents.books) or any(map(self.mutes, self.contents.mutes))

    def commit(
        self,
        books: dict[str, Book] | None = None,
        records: Iterable[Record] = (),
        untold: Sequence[Report] = (),
        must_save: bool = False,
    ) -> bool:
        """Whether the audit record is complete. Unless it must be saved, it holds even where it cannot be."""
        with self._lock:
            before = self.contents
            self._update(
                books={site: book for site, book in (before.books | (books or {})).items() if _is_open(book)},
                unrecorded=[*before.unrecorded, *records, *(r.record for r in untold if r.occasion != "soon")],
                untold=[*before.untold, *untold],
            )
            try:
                self._save()
            except OSError as error:
                log.debug("The promises could not be saved", exc_info=True)
                if must_save:
                    self._update(books=before.books, unrecorded=before.unrecorded, untold=before.untold)
                    raise explained(error) from error
            if not (is_recorded := self.record_pending()):
                for report in untold:
                    report.is_recorded = False
            return is_recorded

    def make_room(self) -> None:
        reserve.make_room(self._folder)

    def record_pending(self) -> bool:
        with self._lock, suppress(UserError):
            self._audit.append(*self.contents.unrecorded)
            self._update(unrecorded=[])
        return not self.contents.unrecorded

    def tell(self, told: Callable[[Report], object]) -> None:
        """A report is struck off only afterwards, so that a kill may repeat it but cannot lose it."""
        if not self.contents.untold:
            return
        with self._lock:
            for report in self.contents.untold:
                told(report)
            self._update(untold=[])
            self.commit()

    def _update(self, **values: object) -> None:
        self.contents = self.contents.model_copy(update=values)

    def _save(self) -> None:
        """In place, which a full disk allows. While one copy is half written, the other is whole."""
        self.is_saved, self.saved_at = False, self.now()
        self._update(saves=self.contents.saves + 1, time=self._time)
        version, body = str(FORMAT).encode(), self.contents.model_dump_json(exclude_defaults=True).encode()
        text = b"\n".join([version, _checksum(version, body), body])
        for path in self._paths:
            with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "rb+") as file:
                size = file.seek(0, os.SEEK_END)
                if size < len(text) + SPARE_BYTES // 2:
                    with suppress(OSError):
                        os.write(file.fileno(), b" " * (len(text) + SPARE_BYTES - size))
                file.seek(0)
                to_blank, self._lengths[path] = self._lengths.get(path, size), max(size, len(text))
                file.write(text.ljust(to_blank))
                file.flush()
                os.fsync(file.fileno())
                self._lengths[path] = len(text)
        self.is_saved = True


def _is_open(book: Book) -> bool:
    return bool(book.reverts or book.watches or book.coming)
