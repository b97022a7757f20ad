"""Room that is held back, and given up when the disk is full and detection has to come back."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

NAME, SIZE = "promises.reserve", 2_000_000
PLENTY = 10 * SIZE


def hold_room(folder: Path) -> None:
    with suppress(OSError):
        if not (folder / NAME).exists() and shutil.disk_usage(folder).free > PLENTY:
            (folder / NAME).write_bytes(os.urandom(SIZE))  # Zeros might take no room.


def make_room(folder: Path) -> None:
    with suppress(OSError):
        if shutil.disk_usage(folder).free < SIZE:
            (folder / NAME).unlink()
