"""A model pack: one checksummed file that carries models to a machine without a network."""

import shutil
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from knowledge.base.files import replacing, sha256_of
from knowledge.base.wording import problem

MANIFEST = "checksums.json"
CHECKSUMS = TypeAdapter(dict[str, str])


def write_pack(path: Path, files: Sequence[Path]) -> None:
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as pack:
        pack.writestr(MANIFEST, CHECKSUMS.dump_json({file.name: sha256_of(file) for file in files}, indent=2))
        for file in files:
            pack.write(file, file.name)


def unpack(path: Path, folder: Path, is_wanted: Callable[[str], bool]) -> dict[str, str]:
    """The names and checksums of the files that were taken."""
    try:
        with zipfile.ZipFile(path) as pack:
            taken = {name: sha for name, sha in CHECKSUMS.validate_json(pack.read(MANIFEST)).items() if is_wanted(name)}
            for name, checksum in taken.items():
                with replacing(folder / name) as scratch:
                    with pack.open(name) as packed, scratch.open("wb") as file:
                        shutil.copyfileobj(packed, file)
                    if sha256_of(scratch) != checksum:
                        raise problem("checksum", name=name)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise problem("bad_pack", path=path, cause=str(error).splitlines()[0]) from error
    return taken
