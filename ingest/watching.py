"""Watched folders. They are polled, since network drives send no notice of changes."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ingest.formats import documents_in
from knowledge.base.files import sha256_of
from knowledge.base.wording import Phrase
from knowledge.library import Document, Library

SETTLED_S = 2  # A younger file may still be being written.


@dataclass
class Survey:
    changed: dict[Path, tuple[str, str]] = field(default_factory=dict)
    """The new or changed files, each with its source and stamp."""
    gone: set[Path] = field(default_factory=set)
    sizes: dict[Path, int] = field(default_factory=dict)
    """Of every file that is there."""
    troubles: dict[Path, Phrase] = field(default_factory=dict)
    """By folder."""

    def twin_of(self, document: Document) -> Path | None:
        """Another file with the same content. Sizes are compared first, which spares reading nearly all."""
        size = document.original.stat().st_size if document.original.exists() else None
        for path in self.sizes:
            with suppress(OSError):
                if size in (None, self.sizes[path]) and sha256_of(path) == document.original.name:
                    return path
        return None


def trouble_with(folder: Path) -> Phrase | None:
    return _list(folder)[1]


def _list(folder: Path) -> tuple[dict[Path, os.stat_result], Phrase | None]:
    """A drive that is disconnected looks missing or empty."""
    files = {}
    try:
        os.scandir(folder).close()
        for path in documents_in(folder):
            with suppress(FileNotFoundError):  # It went just now.
                files[path] = path.stat()
    except OSError:
        return {}, Phrase("ingest.folder_missing")
    return files, None if files else Phrase("ingest.folder_empty")


class Watcher:
    def __init__(self, library: Library) -> None:
        self._database = library.database

    def survey(self, folders: Mapping[Path, str]) -> Survey:
        seen = {Path(os.fsdecode(path)): stamp for path, stamp in self._database.rows("SELECT * FROM watched_files")}
        survey = Survey()
        for folder, source in folders.items():
            files, trouble = _list(folder)
            if trouble:
                survey.troubles[folder] = trouble
                continue
            settled = {path: stat for path, stat in files.items() if not 0 <= time.time() - stat.st_mtime < SETTLED_S}
            stamps = {path: f"{stat.st_size} {stat.st_mtime_ns}" for path, stat in settled.items()}
            survey.changed |= {path: (source, stamp) for path, stamp in stamps.items() if seen.get(path) != stamp}
            survey.sizes |= {path: stat.st_size for path, stat in files.items()}
            if len(settled) == len(files):
                with suppress(OSError):  # A file that cannot be looked at has not gone.
                    survey.gone |= {p for p in seen if p not in files and p.is_relative_to(folder) and not p.exists()}
        # One watched folder may lie inside another.
        survey.gone = {path for path in survey.gone if not any(map(path.is_relative_to, survey.troubles))}
        return survey

    def note(self, path: Path, stamp: str) -> None:
        """A file is taken once as it is, so removing its document from the library lasts."""
        self._database.rows("INSERT OR REPLACE INTO watched_files VALUES (?, ?)", os.fsencode(path), stamp)

    def forget(self, path: Path) -> None:
        self._database.rows("DELETE FROM watched_files WHERE path = ?", os.fsencode(path))
