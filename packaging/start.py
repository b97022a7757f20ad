"""Set up .venv if need be, then run Shiftmate or its tests. Uses nothing but the standard library.

python3 packaging/start.py [ARGUMENTS]         shiftmate, with these arguments
python3 packaging/start.py test [ARGUMENTS]    pytest, with these arguments
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"

# What Qt needs of a Linux system, by library and Debian package: to load at all, and to open a window.
FOR_QT = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
FOR_WINDOW = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
FOR_SOUND = {"libportaudio.so.2": "libportaudio2"}
DAEMONS = ("motion", "prometheus-alertmanager")
FOR_TESTS = (*DAEMONS, "strace")


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def is_installed(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages(libraries: dict[str, str], programs: tuple[str, ...]) -> None:
    missing = [package for library, package in libraries.items() if not is_installed(library)]
    missing += [program for program in programs if not shutil.which(program)]
    tessdata = Path(os.environ.get("TESSDATA_PREFIX", "/usr/share/tesseract-ocr"))
    missing += [f"tesseract-ocr-{name}" for name in ("eng", "kor") if not any(tessdata.rglob(f"{name}.traineddata"))]
    missing += ["tesseract-ocr"] if any(name.startswith("tesseract") for name in missing) else []  # It finds the data.
    if not missing:
        return
    tell(f"The window, OCR or the tests need these system packages, or their like: {' '.join(missing)}")
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    if all(map(shutil.which, apt)):
        for step in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            tell(f"Running: {' '.join([*apt, *step])}")
            subprocess.run([*apt, *step], stdout=sys.stderr, check=False)
        daemons = [name for name in DAEMONS if name in missing]
        if daemons and Path("/run/systemd/system").exists():  # Debian has started them as services.
            subprocess.run([*apt[:-1], "systemctl", "disable", "--now", *daemons], stdout=sys.stderr, check=False)


def install_llama_server() -> None:
    """For the tests of the model server, which are skipped without it."""
    folder = ENVIRONMENT / "llama"
    if not (folder.exists() or shutil.which("llama-server")) and shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(folder), "--channel", "conda-forge"]
        subprocess.run([*create, "llama.cpp=*=cpu*"], stdout=sys.stderr, check=False)


def install_packages(extras: str) -> None:
    """Does nothing, and needs no network, while the pins are as they were last time."""
    pins = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    if stamp.exists() and stamp.read_text() in (pins + extras, f"{pins}[dev]"):
        return
    tell("Setting up .venv. If llama.cpp has not been built yet, that takes 5 to 15 minutes.")
    settings = ENVIRONMENT / "pyvenv.cfg"
    is_this_python = settings.exists() and "version = {}.{}.".format(*sys.version_info) in settings.read_text()
    if not (is_this_python and shutil.which("pip", path=PROGRAMS)):
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    build = {"CMAKE_ARGS": "-DLLAVA_BUILD=OFF", "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1)}
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--constraint", str(CONSTRAINTS)]
    installed = subprocess.run([*pip, "--editable", f".{extras}"], cwd=ROOT, env=build | os.environ, stdout=sys.stderr)
    if installed.returncode:
        sys.exit("Setting up failed; pip's message is above.")
    stamp.write_text(pins + extras)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 15):
        sys.exit("Shiftmate needs Python 3.15 or later.")
    is_test = arguments[:1] == ["test"]
    libraries = FOR_QT if is_test else FOR_QT | FOR_WINDOW if os.environ.get("DISPLAY") else {}
    # OCR and sound are asked for only while setting up, so that they hold up no start without a network.
    if sys.platform == "linux" and (is_test or not ENVIRONMENT.exists() or not all(map(is_installed, libraries))):
        install_system_packages(libraries | FOR_SOUND if libraries else {}, FOR_TESTS if is_test else ())
    install_packages("[dev]" if is_test else "")
    if is_test:
        install_llama_server()
        os.chdir(ROOT)
    command = [str(PROGRAMS / "pytest"), *arguments[1:]] if is_test else [str(PROGRAMS / "shiftmate"), *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
