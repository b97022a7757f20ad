"""llama-cpp-python for any x86-64 PC: one core library, and its CPU kernels once for each level of processor."""

import os
import sys
from pathlib import Path

from workshop import cached, copy, remove, run

MINGW = "x86_64-w64-mingw32"
# The same features as installed/cpu.c asks the processor about.
LEVELS = {"sse42": ("SSE42",), "avx2": ("SSE42", "AVX", "AVX2", "BMI2", "F16C", "FMA")}
COMMON = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=ON",
    "-DCMAKE_PLATFORM_NO_VERSIONED_SONAME=ON",
    "-DGGML_NATIVE=OFF",
    "-DGGML_CCACHE=OFF",
    *(f"-DLLAMA_BUILD_{part}=OFF" for part in ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP")),
)
# GCC cannot align the stack to 32 bytes on Windows, yet spills AVX registers as if it had.
MINGW_FLAGS = "-Wa,-muse-unaligned-vector-move"
# mingw-w64 10 declares this structure only for processes; the one for threads has the same layout and values.
THROTTLING = " ".join(
    f"-DTHREAD_POWER_THROTTLING_{name}=PROCESS_POWER_THROTTLING_{name}"
    for name in ("STATE", "CURRENT_VERSION", "EXECUTION_SPEED")
)
OPTIONS = {
    "linux": ("-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON", "-DCMAKE_INSTALL_RPATH=$ORIGIN", "-DCMAKE_SHARED_LINKER_FLAGS=-s"),
    "windows": (
        "-DCMAKE_SYSTEM_NAME=Windows",
        "-DCMAKE_SYSTEM_PROCESSOR=AMD64",
        f"-DCMAKE_C_COMPILER={MINGW}-gcc-posix",
        f"-DCMAKE_CXX_COMPILER={MINGW}-g++-posix",
        f"-DCMAKE_C_FLAGS={MINGW_FLAGS} {THROTTLING}",
        f"-DCMAKE_CXX_FLAGS={MINGW_FLAGS}",
        "-DCMAKE_SHARED_LINKER_FLAGS=-s",
        "-DGGML_OPENMP=OFF",  # ggml's own threads, which spare one more runtime.
    ),
}


def source_package(pin: str) -> Path:
    def fetch(folder: Path) -> None:
        run(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python", "-d", folder, pin)
        (archive,) = folder.glob("*.tar.gz")
        run("tar", "-xf", archive, "-C", folder, "--strip-components=1")
        archive.unlink()

    return cached("llama-source", pin, fetch)


def libraries(pin: str, system: str) -> Path:
    """A folder that holds a complete set of libraries for each level."""

    def build(folder: Path) -> None:
        work = folder / "work"
        configure = ("cmake", "-G", "Ninja", "-S", source_package(pin) / "vendor/llama.cpp", "-B", work)
        for level, features in LEVELS.items():
            # The switches reach only ggml-cpu, so the second round compiles nothing else.
            switches = [f"-DGGML_{name}={'ON' if name in features else 'OFF'}" for name in LEVELS["avx2"]]
            run(*configure, *COMMON, *OPTIONS[system], *switches)
            run("cmake", "--build", work, "--target", "llama", "--parallel", str(len(os.sched_getaffinity(0))))
            for library in (work / "bin").iterdir():
                copy(library, folder / level / library.name)
        remove(work)

    return cached(f"llama-{system}", (pin, LEVELS, COMMON, OPTIONS[system]), build)
