"""The data folder and its settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from knowledge.base.files import replacing
from knowledge.base.wording import Language, problem
from tools.access import Policy
from tools.imported.source import Source
from tools.shifts import Shifts
from tools.sites.connector import Connection


class Shared(BaseModel):
    role: Literal["publish", "read"]
    folder: Path


class ModelServer(BaseModel):
    url: str
    model: str = ""
    has_key: bool = False
    certificate: Path | None = None


class Settings(BaseModel):
    language: Language | None = None
    """Of the window; None follows the system. Replies follow what the operator types."""
    model: str = ""
    """A profile of the catalogue or a path; empty for the one that suits the machine."""
    server: ModelServer | None = None
    """An OpenAI-compatible server, which answers in place of `model`."""
    qdrant: str = ""
    """A URL or a local path for qdrant-client; empty for the embedded engine."""
    watched: dict[Path, str] = {}
    """Folders, each with the source that its documents belong to."""
    shared: Shared | None = None
    emergency_contact: str = ""
    shifts: Shifts = Shifts()
    access: Policy = Policy()
    site: Connection | None = None
    """None is the practice site."""
    imports: dict[str, Source] = {}
    theme: Literal["light", "dark"] | None = None
    text_size: Literal["normal", "large", "largest"] = "normal"
    alarm_sound: bool = True
    guided: bool = False
    """The first-run guide has been seen."""


def data_folder() -> Path:
    return Path(os.environ.get("SHIFTMATE_HOME") or platformdirs.user_data_path("shiftmate", appauthor=False)).resolve()


class Home:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder.resolve() if folder else data_folder()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(PermissionError):  # It may have been there already, and open to others.
            self.folder.chmod(0o700)
        self._settings_file = self.folder / "settings.json"

    @property
    def settings(self) -> Settings:
        """Read anew each time, so that a change of policy holds at once in a window that is open."""
        if not self._settings_file.exists():
            return Settings()
        try:
            return Settings.model_validate_json(self._settings_file.read_text(encoding="utf-8-sig"))
        except (ValidationError, UnicodeError) as error:
            raise problem("settings_file", path=self._settings_file, cause=error) from error

    def update(self, **values: object) -> None:
        with FileLock(self.folder / "settings.lock"), replacing(self._settings_file) as scratch:
            settings = Settings.model_validate(self.settings.model_dump() | values)
            scratch.write_text(settings.model_dump_json(indent=2), encoding="utf-8")

    @contextmanager
    def exclusive(self, use: str = "running") -> Iterator[None]:
        lock = FileLock(self.folder / f"{use}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise problem("already_running", path=self.folder) from None
        try:
            yield
        finally:
            lock.release()
