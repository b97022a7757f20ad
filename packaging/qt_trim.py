"""Cutting PySide6 down to the modules and plugins in use, and the libraries that those link to."""

import re
from collections.abc import Iterable
from pathlib import Path

from workshop import remove, run

MODULES = ("QtCore", "QtGui", "QtNetwork", "QtSvg", "QtWidgets")
EVERYWHERE = ("qoffscreen", "qsvgicon", "qsvg", "qjpeg", "qgif", "qico")  # PNG is built into QtGui.
PLUGINS = {
    "linux": (
        *EVERYWHERE,
        *("qxcb", "qxdgdesktopportal", "composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    ),
    "windows": (*EVERYWHERE, "qwindows"),
}


def needed(binaries: Iterable[Path]) -> set[str]:
    """The libraries that these ELF or Windows files link to."""
    return set(re.findall(r"^\s+(?:NEEDED|DLL Name:)\s+(\S+)$", run("objdump", "-p", *binaries), re.MULTILINE))


def needed_from(binaries: list[Path], *folders: Path) -> dict[str, Path]:
    """Those that lie in the folders, and those that they need in turn."""
    at_hand = {path.name.lower(): path for folder in folders for path in folder.iterdir()}
    found: dict[str, Path] = {}
    while binaries:
        names = {name.lower() for name in needed(binaries)} & at_hand.keys()
        binaries = [at_hand[name] for name in names if at_hand[name].name not in found]
        found |= {path.name: path for path in binaries}
    return found


def trim(package: Path, system: str, modules: list[str]) -> None:
    is_linux = system == "linux"
    qt = package / "Qt" if is_linux else package
    wanted = [package / f"{module}{'.abi3.so' if is_linux else '.pyd'}" for module in modules]
    for plugin in PLUGINS[system]:
        (path,) = qt.glob(f"plugins/*/lib{plugin}.so" if is_linux else f"plugins/*/{plugin}.dll")
        wanted.append(path)
    kept = {
        *wanted,
        *needed_from(wanted, package, qt / "lib" if is_linux else package).values(),
        *package.glob("*.py"),
        *package.glob("support/*.py"),
        *qt.glob("translations/qtbase_ko.qm"),
    }
    for path in sorted(package.rglob("*"), reverse=True):
        if not any(path.iterdir()) if path.is_dir() else path not in kept:
            remove(path)
