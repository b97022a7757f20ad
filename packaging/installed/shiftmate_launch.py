"""Starts an installed Shiftmate: checks the processor, and points the libraries at what the installer brought."""

import ctypes
import io
import os
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

HOME = Path(sys.prefix)
IS_WINDOWS = sys.platform == "win32"
# NumPy's and Qt's wheels are built for x86-64-v2, as is the plainer of the two llama.cpp builds.
NEEDED = ("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt")
FASTER = ("avx", "avx2", "bmi2", "f16c", "fma")
TOO_OLD = (
    "Shiftmate cannot run on this processor, which lacks {0}. In a virtual machine, choose a newer CPU type.\n"
    "이 프로세서는 {0} 명령어를 지원하지 않아 Shiftmate를 실행할 수 없습니다. "
    "가상 머신이라면 더 새로운 CPU 유형을 선택하세요."
)
LINUX_DIALOGS = ("zenity --error --no-markup --text", "kdialog --error", "notify-send Shiftmate", "xmessage")
ERROR_ICON, LONGEST_MESSAGE = 0x10, 1500


def lacking(features: tuple[str, ...]) -> list[str]:
    cpu = ctypes.CDLL(str(HOME / ("cpu.dll" if IS_WINDOWS else "cpu.so")))
    return [name.upper() for name in features if not cpu.cpu_has(name.encode())]


def prepare() -> None:
    """Worker processes inherit these variables."""
    if not lacking(FASTER):
        os.environ.setdefault("LLAMA_CPP_LIB_PATH", str(Path(__file__).parent / "llama_cpp" / "lib" / "avx2"))
    if (HOME / "shiftmate-models.zip").exists():
        os.environ.setdefault("SHIFTMATE_MODEL_PACK", str(HOME / "shiftmate-models.zip"))
    # What another Tesseract, Qt or GPU toolkit on this PC has set does not suit ours.
    os.environ["TESSDATA_PREFIX"] = str(HOME / "tessdata")
    for name in ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "CUDA_PATH", "HIP_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetDllDirectoryW("")  # Never take a DLL from the current folder.
        # Our own .exe always starts Shiftmate, so workers need the plain interpreter of the same kind.
        interpreter = "pythonw.exe" if Path(sys.executable).stem.lower().endswith("window") else "python.exe"
        sys.executable = sys._base_executable = str(HOME / interpreter)  # type: ignore[attr-defined]
    elif os.environ.get("QT_QPA_PLATFORM") != "offscreen":
        os.environ["QT_QPA_PLATFORM"] = "xcb"  # On Wayland, through XWayland.


def stand_in_for_console() -> io.StringIO | None:
    """A Windows program with no console has no standard files, and llama-cpp-python fails without them."""
    if sys.stderr is not None:
        return None
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), os.fdopen(1, "w", encoding="utf-8"), io.StringIO()
    return sys.stderr


def show(message: str) -> None:
    """For a start from a menu, where nobody sees standard error. Qt may be the very thing that cannot load."""
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, message[-LONGEST_MESSAGE:], "Shiftmate", ERROR_ICON)
        return
    if way := next((way for way in map(str.split, LINUX_DIALOGS) if shutil.which(way[0])), None):
        subprocess.run([*way, message[-LONGEST_MESSAGE:]], check=False)


def fail(message: str) -> int:
    print(message, file=sys.stderr)
    if not IS_WINDOWS and os.environ.get("DISPLAY") and not sys.argv[1:] and not sys.stderr.isatty():
        show(message)
    return 1


def start() -> int:
    if missing := lacking(NEEDED):
        return fail(TOO_OLD.format(", ".join(missing)))
    prepare()
    from app.cli.main import main

    return main()


UNSEEN = stand_in_for_console()  # Here, because a worker process imports this module too.

if __name__ == "__main__":
    try:
        status = start()
    except Exception:
        status = fail(traceback.format_exc())
    if status and UNSEEN and UNSEEN.getvalue():
        show(UNSEEN.getvalue())
    sys.exit(status)
