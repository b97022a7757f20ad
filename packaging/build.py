"""Build an installer from the committed source, into dist/. See docs/install.md."""

import argparse
import os
import zipfile
from pathlib import Path

import deb
import windows
from workshop import BUILD, DIST, Source, emptied, remove, require

BUILDERS = {"deb": deb.build, "windows": windows.build}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=BUILDERS)
    parser.add_argument("--models", type=Path, metavar="PACK", help="include this file from `shiftmate pack make`")
    options = parser.parse_args()
    if options.models and not zipfile.is_zipfile(options.models):
        parser.error(f"{options.models} is not a model pack")
    require("git", "tar", "cmake", "ninja", "objdump", "micromamba")
    os.umask(0o022)
    DIST.mkdir(exist_ok=True)
    work = emptied(BUILD / options.kind)
    print(BUILDERS[options.kind](Source.unpack(work / "source"), options.models, work / "stage"))
    remove(work)


if __name__ == "__main__":
    main()
