"""Assistants on throwaway data folders, each with a practice site and no imported systems."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from app.assistant import Assistant, Options, open_assistant
from app.documents import Documents, open_documents
from app.home import Home, Settings
from app.models.store import ModelStore, OnDownload
from knowledge.base.wording import UserError, problem
from knowledge.status import status_of


class Scratch:
    """Of the settings, only the choice of model is taken. One assistant is open at a time."""

    def __init__(self, settings: Settings, site_file: Path | None, store: ModelStore, on_download: OnDownload) -> None:
        self._settings, self._options = settings, Options(site_file)
        self._store, self._on_download = store, on_download
        self._templates: dict[tuple[Path, ...], Path] = {}
        self._template_folders, self._in_use = ExitStack(), ExitStack()
        self._open: tuple[Path, Assistant] | None = None

    def assistant(self, documents: Sequence[Path]) -> Assistant:
        """With these in its library. Starting one is slow, so it is the same one until that is discarded."""
        template = self._template(tuple(documents))
        if not self._open or self._open[0] != template:
            self.discard()
            home = Home(Path(shutil.copytree(template, _new_folder(self._in_use) / "data")))
            opening = open_assistant(home, self._store, self._options, self._on_download)
            self._open = template, self._in_use.enter_context(opening)
        return self._open[1]

    def discard(self) -> None:
        self._open = None
        self._in_use.close()

    def close(self) -> None:
        with self._template_folders:
            self.discard()

    def _template(self, paths: tuple[Path, ...]) -> Path:
        """A data folder to copy, so that documents are read once."""
        if paths not in self._templates:
            self.discard()
            home = Home(_new_folder(self._template_folders))
            home.update(model=self._settings.model, server=self._settings.server)
            with open_documents(home, self._store, self._on_download) as documents:
                _read_in(documents, paths)
            self._templates[paths] = home.folder
        return self._templates[paths]


def _read_in(documents: Documents, paths: Sequence[Path]) -> None:
    ids = {}
    for path, entry in documents.jobs.add(paths).result().items():
        if isinstance(entry, UserError):
            raise problem("case_document", path=path, cause=entry)
        ids[path] = entry.id
    documents.jobs.wait()
    for path, document_id in ids.items():
        if (document := documents.library.document(document_id)).state != "ready":
            raise problem("case_document", path=path, cause=status_of(document))


def _new_folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="shiftmate-eval-")))
