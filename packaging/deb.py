"""The Debian package."""

from pathlib import Path

import notices
import runtime
from runtime import INSTALLED
from workshop import DIST, Source, cached, copy, link, require, run, size_of

SYSTEM_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
FONTS = Path("/usr/share/fonts/truetype/nanum")
# Qt needs these, many desktops lack them, and a plant with no network cannot fetch them.
CARRIED = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-util.so.1": "libxcb-util1",
}
CONTROL = """Package: shiftmate
Version: {version}
Architecture: amd64
Maintainer: Shiftmate developers <shiftmate@localhost>
Installed-Size: {kilobytes}
Depends: {depends}, libportaudio2
Suggests: ibus-hangul
Section: utils
Priority: optional
Description: {description}
 Read and change the site by chat, confirming each change, and get answers from
 manuals and regulations with their file and page. In English and Korean.
"""
COPYRIGHT = """Shiftmate is under the GNU General Public License, version 3 or later: /usr/share/common-licenses/GPL-3
The licences of the software that it carries are in {home}/licenses
"""


def depends(home: Path, dependencies: Path) -> str:
    """Worked out from what the wheels link to, so that a new one cannot leave it short. Python brings its own."""

    def work_out(folder: Path) -> None:
        binaries = [path for path in runtime.site_packages(home, "linux").rglob("*.so*") if _is_elf(path)]
        (folder / "debian").mkdir()
        (folder / "debian/control").touch()
        private = [f"-l{parent}" for parent in sorted({path.parent for path in binaries})]
        options = ("-O", "--ignore-missing-info", "--warnings=0", *private, *(f"-x{name}" for name in CARRIED.values()))
        found = run("dpkg-shlibdeps", *options, *binaries, cwd=folder)
        (folder / "depends").write_text(found.strip().removeprefix("shlibs:Depends="))

    return (cached("depends", (dependencies.name, CARRIED), work_out) / "depends").read_text()


def _is_elf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def build(source: Source, pack: Path | None, stage: Path) -> Path:
    require("gcc", "g++", "dpkg-deb", "dpkg-shlibdeps")
    home = stage / runtime.LINUX_HOME.lstrip("/")
    runtime.assemble(source, "linux", home)
    run("gcc", "-O2", "-s", "-shared", "-fPIC", INSTALLED / "cpu.c", "-o", home / "cpu.so")
    for library in CARRIED:
        copy(SYSTEM_LIBRARIES / library, runtime.site_packages(home, "linux") / "PySide6/Qt/lib" / library)
    notices.from_debian(home / "licenses", "fonts-nanum", *CARRIED.values())
    share = stage / "usr/share"
    for font in ("NanumGothic.ttf", "NanumGothicBold.ttf"):
        copy(FONTS / font, share / "fonts/truetype/shiftmate" / font)
    copy(INSTALLED / "shiftmate.sh", stage / "usr/bin/shiftmate")
    copy(INSTALLED / "shiftmate.desktop", share / "applications/shiftmate.desktop")
    copy(source.folder / "resources/icon.svg", share / "icons/hicolor/scalable/apps/shiftmate.svg")
    link(source.folder / "docs", share / "doc/shiftmate")
    (share / "doc/shiftmate/copyright").write_text(COPYRIGHT.format(home=runtime.LINUX_HOME))
    if pack:
        copy(pack, home / runtime.PACK_NAME)

    control = CONTROL.format(
        **source.project, kilobytes=size_of(stage) // 1024, depends=depends(home, runtime.dependencies(source, "linux"))
    )
    (stage / "DEBIAN").mkdir()
    (stage / "DEBIAN/control").write_text(control)
    run("chmod", "-R", "u+w,go-w,a+rX", stage)  # A pack, for one, may be private to whoever made it.
    package = DIST / f"shiftmate_{source.project['version']}_amd64.deb"
    run("dpkg-deb", "--root-owner-group", "-Zzstd", "-z6", "--build", stage, package)
    return package
