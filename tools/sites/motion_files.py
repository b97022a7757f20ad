"""The pictures and movies that motion saves, and the events that they belong to."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from time import time

PICTURE_SUFFIXES = (".jpg", ".webp", ".ppm")
MOVIE_SUFFIXES = (".mkv", ".mp4", ".avi", ".mov", ".flv", ".swf", ".mpg")
# What a file name's specifiers stand for: the camera's id, the event's number, and the time.
SPECIFIERS = {"t": r"(?P<camera>\d+)", "v": r"(?P<event>\d+)"} | {
    letter: rf"(?P<{letter}>\d{{{4 if letter == 'Y' else 2}}})" for letter in "YmdHMS"
}
LONGEST_MOVIE_S = 1700  # Less than the half hour by which time zones differ.
SETTLED_S = 3  # Some file systems date a folder's change only to two seconds.


def _kind_of(path: str) -> str:
    return "picture" if path.endswith(PICTURE_SUFFIXES) else "movie"


@dataclass(frozen=True)
class Recorder:
    """What one camera is set to save."""

    config: dict[str, str]

    @classmethod
    def of(cls, config: dict[str, str]) -> Recorder:
        """Without the other settings, a change of which is no reason to read the folder anew."""
        prefixes = ("picture_", "movie_", "target_dir", "event_gap", "camera_name")
        return cls({name: value for name, value in config.items() if name.startswith(prefixes)})

    @property
    def kind(self) -> str | None:
        """Pictures are preferred, since they can be shown."""
        return next((kind for kind in ("picture", "movie") if self.config[f"{kind}_output"] != "off"), None)

    @property
    def folder(self) -> str:
        return PurePosixPath(self.config["target_dir"]).name

    def match(self, path: str) -> re.Match[str] | None:
        return self._shapes[_kind_of(path)].search(f"/{path}")

    def could_save(self, path: str, camera: str) -> bool:
        found = self.match(path) if _kind_of(path) == self.kind else None
        return found is not None and found.groupdict().get("camera") in (None, camera.removeprefix("cam-"))

    def event_in(self, path: str) -> str | None:
        return found.groupdict().get("event") if (found := self.match(path)) else None

    def start_of(self, path: str, modified: float) -> float:
        """A movie is modified until it ends. Its name says when it began, if motion's time zone is ours."""
        with suppress(IndexError, ValueError, OverflowError):
            if path.endswith(MOVIE_SUFFIXES) and (found := self.match(path)):
                named = datetime.strptime("".join(found.group(*"YmdHMS")), "%Y%m%d%H%M%S").timestamp()
                return named if 0 <= modified - named <= LONGEST_MOVIE_S else modified
        return modified

    def continues(self, earlier: str, later: str, seconds: float) -> bool:
        """Whether they are of one event. Event numbers start again with the daemon, so a gap also begins a new one."""
        numbers, gap = (self.event_in(earlier), self.event_in(later)), max(1, int(self.config["event_gap"]))
        if None in numbers:
            return seconds <= gap
        length = (int(self.config["movie_max_time"]) or LONGEST_MOVIE_S) if earlier.endswith(MOVIE_SUFFIXES) else 0
        return numbers[0] == numbers[1] and seconds <= gap + length

    @cached_property
    def _shapes(self) -> dict[str, re.Pattern[str]]:
        return {kind: self._shape(self.config[f"{kind}_filename"]) for kind in ("picture", "movie")}

    def _shape(self, template: str) -> re.Pattern[str]:
        unused = SPECIFIERS | {"$": re.escape(self.config["camera_name"])}
        parts = (
            unused.pop(piece, r"[^/]+?" if piece.strip("{}") in ("C", "$", "host") else r" *\d+")
            if n % 2
            else re.escape(piece)
            for n, piece in enumerate(re.split(r"%\d*(\{\w+\}|.)", template))
        )
        return re.compile(rf"/{''.join(parts)}\.\w+$")


class Folder:
    """Tells each file once. A subfolder that has not changed is not listed again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listed: dict[str, tuple[float | None, set[str], list[str]]] = {}

    def new_files(self, within: str = "") -> Iterator[tuple[str, float]]:
        """Their paths inside the folder, and when they were modified."""
        changed = (self.path / within).stat().st_mtime
        was_changed, known, folders = self._listed.get(within, (None, set(), []))
        if changed != was_changed:
            with os.scandir(self.path / within) as listing:
                entries = [entry for entry in listing if not entry.is_symlink()]
            folders = [f"{within}{entry.name}/" for entry in entries if entry.is_dir()]
            files = {entry.name: entry for entry in entries if entry.name.endswith(PICTURE_SUFFIXES + MOVIE_SUFFIXES)}
            for name in files.keys() - known:
                with suppress(FileNotFoundError):  # Cleared away meanwhile.
                    yield within + name, files[name].stat().st_mtime
            self._listed[within] = (changed if time() - changed > SETTLED_S else None, set(files), folders)
        for folder in folders:
            with suppress(FileNotFoundError):
                yield from self.new_files(folder)
