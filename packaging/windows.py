"""The Windows setup program, cross-built with mingw-w64 and NSIS."""

import sys
from pathlib import Path

import notices
import runtime
from llama_build import MINGW
from qt_trim import needed
from runtime import INSTALLED
from workshop import DIST, HERE, Source, cached, copy, remove, require, run, size_of, tell

GCC = f"{MINGW}-gcc-posix"
GCC_RUNTIME = ("libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll")
HOSTS = {
    "shiftmate.exe": ("-DSTARTS_SHIFTMATE",),
    "shiftmate-window.exe": ("-DSTARTS_SHIFTMATE", "-mwindows"),
    "python.exe": (),
    "pythonw.exe": ("-mwindows",),
}
ICON_SIZES = (16, 32, 48, 256)
STACK = 8 << 20  # as on Linux
LARGEST_PACK_INSIDE = 1_700_000_000  # NSIS stops at 2 GB, and the program takes its share.
PART_OF_WINDOWS = """
    advapi32 authz bcrypt bcryptprimitives comctl32 comdlg32 credui crypt32 d3d11 d3d12 d3d9 dbghelp dnsapi dwmapi
    dwrite dxgi gdi32 icuuc imm32 iphlpapi kernel32 ktmw32 loadperf lz32 mpr mscms msimg32 msvcrt mswsock netapi32 ntdll
    ntdsapi odbc32 ole32 oleacc oleaut32 pdh powrprof psapi rasapi32 rpcrt4 secur32 setupapi sfc shell32 shlwapi
    uiautomationcore urlmon user32 userenv uxtheme version winhttp wininet winmm winspool ws2_32 wtsapi32
"""
RESOURCES = """1 ICON "shiftmate.ico"
1 24 "host.manifest"
1 VERSIONINFO
BEGIN
  BLOCK "StringFileInfo"
  BEGIN
    BLOCK "040904b0"
    BEGIN
      VALUE "FileDescription", "Shiftmate"
      VALUE "ProductName", "Shiftmate"
      VALUE "ProductVersion", "{version}"
    END
  END
  BLOCK "VarFileInfo"
  BEGIN
    VALUE "Translation", 0x409, 1200
  END
END
"""


def add_programs(source: Source, home: Path, work: Path) -> None:
    for size in ICON_SIZES:
        run("rsvg-convert", f"--width={size}", "--output", work / f"{size}.png", source.folder / "resources/icon.svg")
    run("icotool", "--create", "--output", "shiftmate.ico", *(f"{size}.png" for size in ICON_SIZES), cwd=work)
    copy(INSTALLED / "host.manifest", work / "host.manifest")
    (work / "host.rc").write_text(RESOURCES.format(**source.project))
    run(f"{MINGW}-windres", "host.rc", "host.o", cwd=work)
    python = home / f"python{runtime.PYTHON.replace('.', '')}.dll"
    for name, options in HOSTS.items():
        parts = (INSTALLED / "host.c", work / "host.o", python)
        run(GCC, "-O2", "-s", "-municode", f"-Wl,--stack,{STACK}", *options, *parts, "-o", home / name)
    run(GCC, "-O2", "-s", "-shared", INSTALLED / "cpu.c", "-o", home / "cpu.dll")
    for name in GCC_RUNTIME:
        run(f"{MINGW}-strip", run(GCC, f"-print-file-name={name}").strip(), "-o", home / name)
    notices.from_debian(home / "licenses", "gcc-mingw-w64-base", "mingw-w64-common", "nsis-common")


def check_libraries(home: Path) -> None:
    """A build machine or Wine may have a DLL that a fresh Windows lacks, so this goes by the import tables."""
    binaries = [path for path in home.rglob("*") if path.suffix.lower() in (".dll", ".pyd", ".exe")]
    present = {path.stem.lower() for path in binaries} | set(PART_OF_WINDOWS.split())
    missing = {Path(name).stem.lower() for name in needed(binaries)} - present
    if missing := {name for name in missing if not name.startswith("api-ms-win-")}:
        sys.exit(f"These are neither in the installer nor known to be part of Windows: {' '.join(sorted(missing))}")


def build(source: Source, pack: Path | None, stage: Path) -> Path:
    require(GCC, f"{MINGW}-g++-posix", "makensis", "rsvg-convert", "icotool")
    home = stage / "program"
    runtime.assemble(source, "windows", home)
    add_programs(source, home, stage)
    cached(
        "dll-check", (runtime.dependencies(source, "windows").name, PART_OF_WINDOWS), lambda _: check_libraries(home)
    )

    setup = DIST / f"shiftmate-{source.project['version']}-setup.exe"
    values = {"VERSION": source.project["version"], "STAGE": stage, "SETUP": setup, "KILOBYTES": size_of(home) // 1024}
    beside = DIST / runtime.PACK_NAME
    if pack and pack.stat().st_size <= LARGEST_PACK_INSIDE:
        values["PACK"] = pack.resolve()
    elif pack:
        tell(f"The pack is too large to go inside. Keep {beside.name} beside the setup program.")
        if pack.resolve() != beside:
            remove(beside)
            copy(pack, beside)
    defines = [f"-D{name}={value}" for name, value in values.items()]
    run("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, HERE / "setup.nsi", env={"LC_ALL": "C.UTF-8"})
    return setup
