"""motion's events, kept in the copy of alarms. motion lists none, so the first file of each is its alarm."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge.base.wording import Joined, UserError, problem
from tools.sites.alarm_copy import AlarmCopy, Entry
from tools.sites.alarms import Alarms
from tools.sites.catch_up import CatchUp
from tools.sites.motion_files import Folder, Recorder

USUAL_WAIT_S = 0.1
RESAVED_EVERY_S = 10


class File(NamedTuple):
    at: float
    path: str
    camera: str


class Events:
    """For any thread. It owns the thread of its CatchUp, which alone reads the folder."""

    def __init__(self, path: Path | None, copy: AlarmCopy) -> None:
        self._path, self._copy, self._catch_up = path, copy, CatchUp(self._read)
        self._recorders: dict[str, Recorder] = {}
        self._read_for: dict[str, Recorder] | None = None
        self._folder: Folder
        self._latest: dict[str, File] = {}
        self._is_unclear = False
        self._saved_at, self._opened_at = 0.0, time.time()

    def close(self) -> None:
        self._catch_up.close()
        self._copy.close()

    def alarms(self, configs: dict[str, dict[str, str]]) -> Alarms:
        self._recorders = {camera: Recorder.of(config) for camera, config in configs.items()}
        self._catch_up.run(0, USUAL_WAIT_S)
        return self._copy.alarms(self._catch_up.trouble or self._trouble(), self._copy.since or self._opened_at)

    def _trouble(self) -> UserError | None:
        if not self._path:
            return problem("motion_no_folder")
        if names := [recorder.config["camera_name"] for recorder in self._recorders.values() if not recorder.kind]:
            return problem("motion_saves_nothing", names=Joined(names))
        if self._is_unclear:
            return problem("motion_pictures")
        # A share may have any name here, so one file of motion's is proof enough.
        targets = sorted({recorder.config["target_dir"] for recorder in self._recorders.values()})
        if not self._latest and not any(self._path.name in target.split("/") for target in targets):
            return problem("motion_other_folder", path=self._path, targets=Joined(targets))
        return None

    def _read(self) -> None:
        if self._copy.load():
            self._read_for = None
        if time.monotonic() > self._saved_at + RESAVED_EVERY_S:
            self._saved_at = time.monotonic()
            self._copy.save()
        if not self._path:
            return
        read_for, self._read_for = self._read_for, None  # After a failure, all is read anew.
        if not self._path.is_dir():
            raise problem("no_such_folder", path=self._path)
        now, recorders, files = time.time(), self._recorders, []
        if recorders != read_for:
            self._folder, self._latest, self._is_unclear = Folder(self._path), {}, False
            files = [File(entry.at, entry.own_id, entry.camera) for entry in self._copy.entries()]
        files += self._new_files(recorders)
        self._copy.record(list(self._firsts(files, recorders)))
        self._copy.note_complete(now, min(now, self._copy.since or min((file.at for file in files), default=now)))
        self._read_for = recorders

    def _new_files(self, recorders: dict[str, Recorder]) -> Iterator[File]:
        for path, modified in self._folder.new_files():
            if self._catch_up.is_closing:
                raise InterruptedError
            owners = [camera for camera, recorder in recorders.items() if recorder.could_save(path, camera)]
            if len(owners) > 1:
                parts = (self._folder.path / path).parts
                owners = [camera for camera in owners if recorders[camera].folder in parts] or owners
            if len(owners) == 1:
                yield File(recorders[owners[0]].start_of(path, modified), path, owners[0])
            self._is_unclear |= len(owners) > 1

    def _firsts(self, files: list[File], recorders: dict[str, Recorder]) -> Iterator[Entry]:
        previous = dict(self._latest)  # Files that are copied here may arrive after later ones.
        for file in sorted(files):
            before = previous.get(file.camera)
            if known := self._copy.get(file.path):
                if not known.types:
                    yield Entry(file.path, file.camera, ("motion",), file.at, known.is_closed)
            elif not (before and recorders[file.camera].continues(before.path, file.path, abs(file.at - before.at))):
                yield Entry(file.path, file.camera, ("motion",), file.at)
            previous[file.camera] = file
            self._latest[file.camera] = max(file, self._latest.get(file.camera, file))
