"""Run prove_windows.py under Wine, with no network. As root."""

import argparse
import os
import subprocess
from pathlib import Path
from subprocess import PIPE, STDOUT

import runtime
from isolation import isolate, start_display
from windows import GCC
from workshop import BUILD, DIST, HERE, copy, emptied, remove, require, run

WORK = BUILD / "prove-wine"
SYSTEM = WORK / "prefix/drive_c/windows/system32"
# Qt does without the colour profile of the screen, and calls ICU only for unusual text encodings.
COLOUR = "CloseColorProfile GetColorProfileFromHandle OpenColorProfileW WcsCreateIccProfile"
ICU = """
    UCNV_FROM_U_CALLBACK_SUBSTITUTE UCNV_TO_U_CALLBACK_SUBSTITUTE ucnv_cbFromUWriteUChars ucnv_cbToUWriteUChars
    ucnv_close ucnv_countAvailable ucnv_fromUCountPending ucnv_fromUnicode ucnv_getAvailableName ucnv_getFromUCallBack
    ucnv_getMaxCharSize ucnv_getName ucnv_getStandardName ucnv_getToUCallBack ucnv_open ucnv_reset
    ucnv_setFromUCallBack ucnv_setToUCallBack ucnv_toUCountPending ucnv_toUnicode
"""
# Windows 10 has these, and Wine 8 lacks all or part of them. They never go into the installer.
STAND_INS = {
    library: "".join(f"void *{name}(void) {{ return 0; }}" for name in names.split())
    for library, names in {"icuuc": ICU, "mscms": COLOUR}.items()
} | {
    "bcryptprimitives": """
        char SystemFunction036(void *, unsigned long);
        int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
    """,
}


def prepare_wine(python: Path) -> None:
    os.environ.update(WINEPREFIX=str(WORK / "prefix"), LC_ALL="C.UTF-8", WINEDLLOVERRIDES="mscoree,mshtml=")
    os.environ.setdefault("WINEDEBUG", "-all,err+module")
    subprocess.run(["wine", "winecfg", "-v", "win10"], check=True)
    for name, code in STAND_INS.items():
        (WORK / f"{name}.c").write_text(code)
        remove(SYSTEM / f"{name}.dll")
        run(GCC, "-shared", WORK / f"{name}.c", "-o", SYSTEM / f"{name}.dll")
    # NumPy calls functions that Wine's own C runtime lacks.
    remove(SYSTEM / "ucrtbase.dll")
    copy(python / "ucrtbase.dll", SYSTEM / "ucrtbase.dll")
    os.environ["WINEDLLOVERRIDES"] += f";ucrtbase,{','.join(STAND_INS)}=n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setup", type=Path)
    setup = parser.parse_args().setup.resolve()
    require("wine", GCC, "unshare", "Xvfb", "xdotool", "import")
    python = runtime.windows_python()
    isolate()
    emptied(WORK)
    start_display()
    prepare_wine(python)
    os.environ["WINEPATH"] = f"Z:{python / 'Library/bin'}"
    command = ["wine", str(python / "python.exe"), "-BXutf8", f"Z:{HERE / 'prove_windows.py'}", f"Z:{setup}"]
    command.append("--no-edge")  # It sets a file's FileAllocationInfo, which Wine does not implement.
    # Under Wine, Python starts only if its standard files are pipes.
    proof = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, encoding="utf-8", errors="replace")
    for line in proof.stdout or ():
        print(line, end="", flush=True)
        if "the window reads" in line:
            run("import", "-window", "root", DIST / "prove-wine.png")
    raise SystemExit(proof.wait())


if __name__ == "__main__":
    main()
