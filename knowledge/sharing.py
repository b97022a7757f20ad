"""One library for several workstations: one publishes to a folder and a Qdrant server, and the others only read.

SQLite cannot be shared over a network drive, so the folder holds a whole copy, which readers copy in their turn.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from knowledge.base.files import copy_whole
from knowledge.base.wording import problem
from knowledge.library import Library
from knowledge.protection import strip_for_sharing

CATALOGUE, ORIGINALS, OWNER = "library.db", "originals", "publisher.txt"


def claim(library: Library, folder: Path) -> None:
    """Publishing deletes what the library lacks, so the folder must be this library's alone."""
    owner, own = folder / OWNER, library.fact("id")
    is_taken = (
        owner.read_text() != own if owner.exists() else any((folder / n).exists() for n in (CATALOGUE, ORIGINALS))
    )
    if is_taken:
        raise problem("shared_folder_taken", path=folder)
    if not owner.exists():
        folder.mkdir(exist_ok=True)
        owner.write_text(own)


def publish(library: Library, folder: Path) -> None:
    try:
        claim(library, folder)
        # It is stripped here, so that withheld text never touches the shared drive.
        with tempfile.TemporaryDirectory(dir=library.originals.parent) as scratch:
            library.database.save_as(catalogue := Path(scratch, CATALOGUE))
            with closing(Library(catalogue, library.originals)) as copy:
                strip_for_sharing(copy)
                originals = {d.original.name: d.original for d in copy.all_versions() if d.original.exists()}
            for name, path in originals.items():
                shared = folder / ORIGINALS / name
                if not shared.exists() or shared.stat().st_size != path.stat().st_size:
                    copy_whole(path, shared)
            copy_whole(catalogue, folder / CATALOGUE)
        for path in (folder / ORIGINALS).glob("*"):
            if path.name not in originals:
                path.unlink()
    except OSError as error:
        raise problem("shared_folder", path=folder, cause=error.strerror) from error


def catch_up(library: Library, folder: Path) -> bool:
    """Bring a reader's copy up to date, and say whether it was behind."""
    try:
        stat = (folder / CATALOGUE).stat()
        stamp = f"{folder} {stat.st_size} {stat.st_mtime_ns}"
        if library.fact("copy of") == stamp:
            return False
        with tempfile.TemporaryDirectory() as scratch:
            library.database.load_from(Path(shutil.copy(folder / CATALOGUE, scratch)))
    except OSError as error:
        raise problem("shared_folder", path=folder, cause=error.strerror) from error
    library.set_fact("copy of", stamp)
    library.pages.recount()
    return True
