"""Use a .deb that includes models as an operator would, in a minimal Debian with no Python and no network. As root."""

import argparse
import re
import subprocess
from pathlib import Path

from isolation import DISPLAY, isolate, start_display
from scenario import IN_WINDOW, SETTINGS, Operator, attempt, check, checksums, eventually, output
from workshop import BUILD, DIST, cached, copy, emptied, remove, require, run

RELEASE = "bookworm"
WORK = BUILD / "prove-deb"
ROOT = WORK / "root"
USER_HOME = "/home/김 반장"
DATA = f"{USER_HOME}/.local/share/shiftmate"
LEFTOVER = "opt/shiftmate/only-in-the-old-version"
AS_ROOT = ("chroot", str(ROOT), "env", "-i", "PATH=/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive")
# No locale is set, which is the hardest case for a Hangul path.
AS_USER = ("chroot", "--userspec=1000:1000", str(ROOT), "env", "-i", "PATH=/usr/bin", f"HOME={USER_HOME}")
OPERATOR = Operator((*AS_USER, "shiftmate"), (*AS_USER, "/opt/shiftmate/bin/python3", "-X", "utf8"))


def minimal_debian(depends: str) -> Path:
    """Nothing is installed beyond the base. What the package asks for waits in apt's cache."""
    base = cached("debian", RELEASE, lambda folder: run("debootstrap", "--variant=minbase", RELEASE, folder))

    def download(folder: Path) -> None:
        run("cp", "-a", f"{base}/.", folder)
        run("chroot", folder, "apt-get", "update")
        run("chroot", folder, "apt-get", "satisfy", "--yes", "--download-only", "--no-install-recommends", depends)

    return cached("debian-with-downloads", (RELEASE, depends), download)


def as_older_version(package: Path) -> Path:
    tree, older = WORK / "older", WORK / "older.deb"
    run("dpkg-deb", "--raw-extract", package, tree)
    control = tree / "DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>~older", control.read_text()))
    (tree / LEFTOVER).touch()
    run("dpkg-deb", "-Znone", "--build", tree, older)
    remove(tree)
    return older


def install(package: Path) -> None:
    copy(package, ROOT / "tmp/shiftmate.deb")
    output(*AS_ROOT, "apt-get", "install", "--yes", "--no-install-recommends", "/tmp/shiftmate.deb")


def windows() -> list[str]:
    """The oldest first."""
    return sorted(attempt("xdotool", "search", "--onlyvisible", "--class", "shiftmate").stdout.split(), key=int)


def enter(text: str) -> None:
    """There is no window manager to hand the focus to the newest window."""
    attempt("xdotool", "windowfocus", windows()[-1], "sleep", "1", "type", text)
    output("xdotool", "key", "Return")


def use_window() -> None:
    entry = (ROOT / "usr/share/applications/shiftmate.desktop").read_text(encoding="utf-8")
    (command,) = re.findall(r"(?m)^Exec=(.*)", entry)
    window = subprocess.Popen([*AS_USER, f"DISPLAY={DISPLAY}", command], stdin=subprocess.DEVNULL)
    check(eventually(lambda: window.poll() is not None or windows()) and windows(), "the menu entry opens the window")
    maps = Path(f"/proc/{window.pid}/maps").read_text(errors="replace")
    check("platforms/libqxcb.so" in maps, "it runs on the xcb plugin")
    try:
        OPERATOR.use_window(enter, USER_HOME)
    finally:
        run("import", "-window", "root", DIST / "prove-deb.png")
    window.terminate()
    window.wait()


def prove(package: Path) -> None:
    output("mount", "-t", "proc", "proc", ROOT / "proc")
    output("mount", "-t", "tmpfs", "tmpfs", ROOT / "dev/shm")
    output(*AS_ROOT, "useradd", "--uid=1000", "--create-home", "--home-dir", USER_HOME, "worker")
    install(as_older_version(package))
    check(not any(ROOT.glob("usr/bin/python*")), "it installs with its Depends alone, and they bring no Python")
    check((ROOT / "opt/shiftmate/shiftmate-models.zip").exists(), "it includes models", "Build it with --models.")
    unresolved = output(*AS_ROOT, "sh", "-c", "find /opt/shiftmate -name '*.so' -exec ldd {} + 2>&1; true")
    missing = {name for name in re.findall(r"(\S+) => not found", unresolved) if not any(ROOT.glob(f"opt/**/{name}"))}
    check(not missing, "every library that it links to is there", missing)

    output(*AS_USER, "mkdir", "-p", DATA)
    output(*AS_USER, "tee", f"{DATA}/settings.json", lines=SETTINGS)
    OPERATOR.import_everything()
    OPERATOR.ingest_scan(USER_HOME)
    OPERATOR.get_cited_answers()
    OPERATOR.confirm_in_terminal()
    start_display()  # Outside the root, so that its libraries cannot make up for a missing dependency.
    use_window()

    install(package)
    check(not (ROOT / LEFTOVER).exists(), "an upgrade leaves no file of the older version")
    check(OPERATOR.has_applied(IN_WINDOW), "the audit record outlives the upgrade")
    OPERATOR.get_cited_answers()

    before = checksums(ROOT / USER_HOME[1:])
    output(*AS_ROOT, "apt-get", "purge", "--yes", "shiftmate")
    left = [path for folder in ("opt", "usr", "etc") for path in (ROOT / folder).rglob("*shiftmate*")]
    check(not left, "uninstalling leaves nothing of the program", left)
    check(
        before and checksums(ROOT / USER_HOME[1:]) == before, f"and leaves the user's {len(before)} files as they were"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    package = parser.parse_args().package.resolve()
    require("debootstrap", "unshare", "Xvfb", "xdotool", "import")
    debian = minimal_debian(run("dpkg-deb", "--field", package, "Depends").strip())
    isolate()
    run("cp", "-a", debian, emptied(WORK) / ROOT.name)
    prove(package)
    run("umount", ROOT / "proc", ROOT / "dev/shm")
    remove(WORK)


if __name__ == "__main__":
    main()
