"""Install, use, upgrade and remove a setup program that includes models. For a Windows that has no Shiftmate."""

import argparse
import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import winreg
from ctypes import wintypes
from pathlib import Path

from scenario import IN_WINDOW, PATIENCE_S, SETTINGS, Operator, check, checksums, eventually, output

assert sys.platform == "win32"  # for mypy; on Linux, use prove_wine.py

UNINSTALL = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Shiftmate"
SHELL_FOLDERS = r"Software\Microsoft\Windows\CurrentVersion\Explorer\User Shell Folders"
EXIT_IN_USE = 3
WM_CLOSE, WM_KEYDOWN, WM_KEYUP, WM_CHAR = 0x10, 0x100, 0x101, 0x102
ENTER, ENTER_DOWN, ENTER_UP = 0x0D, 0x001C0001, 0xC01C0001
GENERATE = """
import sys, shiftmate_launch
if sys.argv[2] == "with":
    shiftmate_launch.prepare()
import llama_cpp
print(llama_cpp.llama_print_system_info().decode())
model = llama_cpp.Llama(sys.argv[1], flash_attn=True, verbose=False)
print(model("The capital of France is", max_tokens=2, temperature=0)["choices"][0]["text"])
"""
USER32 = ctypes.windll.user32
USER32.PostMessageW.argtypes = (wintypes.HWND, wintypes.UINT, wintypes.WPARAM, wintypes.LPARAM)


def registered(key: str, name: str) -> str:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as opened:
            return winreg.ExpandEnvironmentStrings(winreg.QueryValueEx(opened, name)[0])
    except FileNotFoundError:
        return ""


def shortcuts() -> list[bool]:
    return [Path(registered(SHELL_FOLDERS, name), "Shiftmate.lnk").exists() for name in ("Programs", "Desktop")]


def windows_of(process: subprocess.Popen[bytes]) -> list[int]:
    """The topmost first."""
    found = []

    def consider(window: int, _: int) -> bool:
        owner = wintypes.DWORD()
        USER32.GetWindowThreadProcessId(wintypes.HWND(window), ctypes.byref(owner))
        if owner.value == process.pid and USER32.IsWindowVisible(wintypes.HWND(window)):
            found.append(window)
        return True

    USER32.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(consider), 0)
    return found


def install(setup: Path, folder: Path) -> int:
    return subprocess.call(f'"{setup}" /S /D={folder}', timeout=PATIENCE_S)  # NSIS takes the folder without quotes.


def generate(operator: Operator, model: Path) -> None:
    for choice in ("with", "without"):
        said = output(*operator.python, "-c", GENERATE, model, choice)
        check("Paris" in said and ("AVX2 = 1" in said) == (choice == "with"), f"llama.cpp runs {choice} AVX2", said)


def use_window(operator: Operator, setup: Path, folder: Path, user: Path) -> None:
    process = subprocess.Popen([folder / "program/shiftmate-window.exe"], creationflags=subprocess.DETACHED_PROCESS)

    def enter(text: str) -> None:
        """Posted, because a build machine may not let a window take the keyboard."""
        keys = [(WM_KEYDOWN, ENTER, ENTER_DOWN), (WM_KEYUP, ENTER, ENTER_UP)]
        for window in windows_of(process)[:1]:
            for message in [*((WM_CHAR, ord(letter), 1) for letter in text), *keys]:
                USER32.PostMessageW(window, *message)

    try:
        eventually(lambda: process.poll() is not None or windows_of(process))
        check(windows_of(process), "the window opens")
        operator.use_window(enter, str(user))
        check(install(setup, folder) == EXIT_IN_USE, "setup refuses to replace a Shiftmate that is running")
        USER32.PostMessageW(windows_of(process)[-1], WM_CLOSE, 0, 0)
        check(process.wait(60) == 0, "the window closes")
    finally:
        process.kill()


def prove(setup: Path, work: Path, with_edge: bool) -> None:
    folder, user = work / "설치 폴더", work / "김 반장"
    program = folder / "program"
    (user / "data").mkdir(parents=True)
    (user / "data/settings.json").write_text(SETTINGS)
    os.environ.update(SHIFTMATE_HOME=str(user / "data"), SHIFTMATE_MODELS=str(user / "models"))
    os.environ["PATH"] = str(Path(os.environ["SYSTEMROOT"], "System32"))  # No other program's DLLs help out.
    operator = Operator([program / "shiftmate.exe"], [program / "python.exe", "-I", "-X", "utf8"])

    check(install(setup, folder) == 0, "it installs silently into a Hangul folder")
    check(all(shortcuts()) and registered(UNINSTALL, "InstallLocation") == str(folder), "it has shortcuts and an entry")
    check((program / "shiftmate-models.zip").exists(), "it includes models", "Build it with --models.")
    operator.import_everything()
    if not with_edge:
        operator.run("set", "qdrant", user / "qdrant")
    operator.ingest_scan(str(user))
    operator.get_cited_answers()
    operator.confirm_in_terminal()
    generate(operator, next(user.glob("models/SmolLM2*.gguf")))
    use_window(operator, setup, folder, user)

    (program / "only-in-the-old-version").touch()
    is_upgraded = install(setup, folder) == 0 and not (program / "only-in-the-old-version").exists()
    check(is_upgraded, "an upgrade leaves no file of the older version")
    check(operator.has_applied(IN_WINDOW), "the audit record outlives the upgrade")
    operator.get_cited_answers()

    before = checksums(user)
    subprocess.check_call(registered(UNINSTALL, "QuietUninstallString"))  # It returns at once, and works from a copy.
    is_gone = eventually(lambda: not folder.exists(), 120)
    check(is_gone and not any(shortcuts()) and not registered(UNINSTALL, "DisplayName"), "uninstalling leaves nothing")
    check(before and checksums(user) == before, f"and leaves the user's {len(before)} files as they were")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setup", type=Path)
    parser.add_argument("--no-edge", action="store_true", help="index with qdrant-client instead of Qdrant Edge")
    options = parser.parse_args()
    if registered(UNINSTALL, "DisplayName"):
        sys.exit("Shiftmate is installed for this user, and the proof would uninstall it.")
    work = Path(tempfile.mkdtemp())
    prove(options.setup.resolve(), work, with_edge=not options.no_edge)
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
