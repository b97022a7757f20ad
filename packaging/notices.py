"""The licences of everything that an installer carries."""

import email
import json
import re
from pathlib import Path

from workshop import copy

LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice|authors")
# Debian's copyright files point to these, and so do wheels that carry no text of their own, such as Qt's.
COMMON = ("Apache-2.0", "BSD", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3", "MPL-2.0")
INTRODUCTION = """Shiftmate is under the GPL, version 3 or later, and carries the software below.
Each folder here holds the notices of one part, and common/ the texts that they refer to.
The folders of Debian packages are not listed.

"""


def from_debian(folder: Path, *packages: str) -> None:
    for package in packages:
        copy(Path("/usr/share/doc", package, "copyright"), folder / package / "copyright")


def collect(folder: Path, environment: Path, packages: Path) -> None:
    rows = []
    for path in environment.glob("conda-meta/*.json"):
        record = json.loads(path.read_text(encoding="utf-8"))
        rows.append(f"{record['name']} {record['version']} (conda-forge; in part or whole): {record['license']}")
        if (texts := Path(record["extracted_package_dir"], "info/licenses")).exists():
            copy(texts, folder / f"conda-{record['name']}")
    for info in packages.glob("*.dist-info"):
        metadata = email.message_from_string((info / "METADATA").read_text(encoding="utf-8"))
        classified = [line.split(" :: ")[-1] for line in metadata.get_all("Classifier", []) if "License ::" in line]
        licence = metadata["License-Expression"] or ", ".join(classified) or metadata["License"] or "see its folder"
        rows.append(f"{metadata['Name']} {metadata['Version']}: {licence.splitlines()[0]}")
        # METADATA names the authors and the source, and a bill of materials what is compiled in.
        for path in info.rglob("*"):
            name = path.relative_to(info).as_posix()
            if path.is_file() and (LICENCE_FILE.search(name) or name.startswith(("METADATA", "sboms/"))):
                copy(path, folder / metadata["Name"] / name.removeprefix("licenses/"))
    rows.append("Lucide icons: ISC and MIT")
    copy(Path(__file__).parent.parent / "resources/icons/LICENSE", folder / "Lucide" / "LICENSE")
    for name in COMMON:
        copy(Path("/usr/share/common-licenses", name), folder / "common" / f"{name}.txt")
    from_debian(folder, "tesseract-ocr-eng", "tesseract-ocr-kor")
    (folder / "README.txt").write_text(INTRODUCTION + "\n".join(sorted(rows, key=str.lower)) + "\n", encoding="utf-8")
