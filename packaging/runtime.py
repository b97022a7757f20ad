"""A private Python with Shiftmate and all that it needs, in one folder, for Linux or Windows."""

import email
import re
import zipfile
from pathlib import Path

import llama_build
import notices
import qt_trim
from workshop import HERE, Source, cached, copy, emptied, link, prune, remove, run

PYTHON = "3.15"
INSTALLED = HERE / "installed"
LINUX_HOME = "/opt/shiftmate"
PACK_NAME = "shiftmate-models.zip"
LLAMA = "llama-cpp-python"
TESSDATA = Path("/usr/share/tesseract-ocr/5/tessdata")
LIBRARY = {"linux": f"lib/python{PYTHON}", "windows": "Lib"}
WHEELS = {"linux": "x86_64-manylinux_2_36", "windows": "x86_64-pc-windows-msvc"}
UNUSED_STANDARD = ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "config-*", "**/__pycache__")
UNUSED_IN_WHEELS = (
    *("bin", "Scripts", ".lock", "*.chm", "pymupdf/mupdf-devel", "shiboken6/vcamp*"),
    *(f"_sounddevice_data/*/{name}" for name in ("*32bit*", "*arm64*", "*asio*", "*.dylib", ".github")),
    *("pythonwin", "win32comext", "adodbapi", "isapi"),
    *(f"{package}/**/tests" for package in ("numpy", "scipy", "sklearn")),
    *(f"**/*.{suffix}" for suffix in ("pyi", "pxd", "pyx", "h", "a", "lib")),
)


def conda(name: str, *request: str) -> Path:
    def create(folder: Path) -> None:
        channel = ("--override-channels", "--channel", "conda-forge")
        options = ("--yes", "--always-copy", "--no-pyc", "--prefix", folder / "env")
        run("micromamba", "create", *options, *channel, *request, env={"CONDA_OVERRIDE_WIN": "10"})

    return cached(name, request, create) / "env"


def windows_python() -> Path:
    return conda("python-windows", f"python={PYTHON}", "--platform", "win-64")


def uv(*arguments: str | Path) -> None:
    """Unlike pip, uv evaluates markers for the system that it installs for."""
    tools = conda("tools", f"python={PYTHON}", "uv") / "bin"
    run(tools / "uv", *arguments, "--no-config", "--native-tls", "--python", tools / "python")


def compile_bytecode(home: Path, *paths: Path) -> None:
    """Users cannot write here, and installers do not keep exact times, so the bytecode is taken unchecked."""
    python = conda("tools", f"python={PYTHON}", "uv") / "bin/python"
    run(python, "-I", "-m", "compileall", "-q", "-j0", "--invalidation-mode=unchecked-hash", "-s", home, *paths)


def site_packages(home: Path, system: str) -> Path:
    return home / LIBRARY[system] / "site-packages"


def _python(system: str, home: Path) -> Path:
    """Copies what an interpreter needs at run time, and returns the environment that it came from."""
    if system == "linux":
        whole = conda("python-linux", f"python={PYTHON}", "--relocate-prefix", LINUX_HOME)
        for path in [whole / LIBRARY[system], whole / "ssl/openssl.cnf", whole / "ssl/cacert.pem"]:
            copy(path, home / path.relative_to(whole))
        copy(whole / f"bin/python{PYTHON}", home / "bin/python3")
        (home / "ssl/cert.pem").symlink_to("cacert.pem")
        prune(home / LIBRARY[system], "lib-dynload/_tkinter*", "lib-dynload/_test*", "_sysconfigdata*.orig")
        wanted = [home / "bin/python3", *(home / LIBRARY[system]).glob("lib-dynload/*.so")]
        for name in qt_trim.needed_from(wanted, whole / "lib"):
            copy(whole / "lib" / name, home / "lib" / name)
    else:
        whole = windows_python()
        for name in ("Lib", "DLLs"):
            copy(whole / name, home / name)
        prune(home / "DLLs", "_tkinter*", "_test*", "*.pdb")
        # Beside the .exe, Windows finds them with no PATH. The C++ runtime is among them.
        for path in [*(whole / "Library/bin").glob("*.dll"), *whole.glob("*.dll")]:
            copy(path, home / path.name)
        prune(home, "api-ms-*", "ucrtbase.dll", "tcl*", "tk*", "vcamp*")  # The first two are part of Windows 10.
    prune(home / LIBRARY[system], *UNUSED_STANDARD)
    emptied(site_packages(home, system))
    return whole


def _llama(pin: str, system: str, packages: Path) -> None:
    """The wheel would be the source package's Python files and the libraries, so it is laid out by hand."""
    source, built = llama_build.source_package(pin), llama_build.libraries(pin, system)
    copy(source / "llama_cpp", packages / "llama_cpp")
    copy(built / "sse42", packages / "llama_cpp/lib")
    copy(built / "avx2", packages / "llama_cpp/lib/avx2")
    record = packages / f"llama_cpp_python-{pin.partition('==')[2]}.dist-info"
    copy(source / "PKG-INFO", record / "METADATA")
    copy(source / "LICENSE.md", record / "licenses/LICENSE.md")
    copy(source / "vendor/llama.cpp/LICENSE", record / "licenses/llama.cpp/LICENSE")
    copy(source / "vendor/llama.cpp/licenses", record / "licenses/llama.cpp")


def _wheels(source: Source, system: str) -> Path:
    pin = source.pin(LLAMA)
    metadata = email.message_from_bytes((llama_build.source_package(pin) / "PKG-INFO").read_bytes())
    requirements = [line for line in source.project["dependencies"] if line != pin]
    requirements += [line for line in metadata.get_all("Requires-Dist", []) if "extra ==" not in line]
    constraints = [source.constraints, HERE / "constraints-windows.txt"]

    def install(folder: Path) -> None:
        options = ("--python-platform", WHEELS[system], "--only-binary=:all:", "--link-mode=copy", "--target", folder)
        uv("pip", "install", *options, *(f"--constraint={path}" for path in constraints), *requirements)

    return cached(f"wheels-{system}", (requirements, [path.read_text() for path in constraints]), install)


def dependencies(source: Source, system: str) -> Path:
    """Everything but Shiftmate's own code. It is made again only when a pin or the recipe changes."""
    pin, wheels = source.pin(LLAMA), _wheels(source, system)
    code = "".join(path.read_text(encoding="utf-8") for path in (source.folder / "app").rglob("*.py"))
    modules = sorted({*qt_trim.MODULES, *re.findall(r"PySide6(?:\.| import )(Qt\w+)", code)})

    def make(home: Path) -> None:
        environment, packages = _python(system, home), site_packages(home, system)
        link(wheels, packages)
        _llama(pin, system, packages)
        prune(packages, *UNUSED_IN_WHEELS)
        qt_trim.trim(packages / "PySide6", system, modules)
        for language in ("eng", "kor"):
            copy(TESSDATA / f"{language}.traineddata", home / "tessdata" / f"{language}.traineddata")
        notices.collect(home / "licenses", environment, packages)
        compile_bytecode(home, home / LIBRARY[system])

    recipe = [(HERE / f"{name}.py").read_bytes() for name in ("runtime", "qt_trim", "notices")]
    return cached(f"runtime-{system}", (wheels.name, llama_build.libraries(pin, system).name, modules, recipe), make)


def assemble(source: Source, system: str, home: Path) -> None:
    link(dependencies(source, system), home)
    packages, wheel_folder = site_packages(home, system), source.folder / "dist"
    uv("build", "--wheel", "--out-dir", wheel_folder, source.folder)
    with zipfile.ZipFile(next(wheel_folder.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
        ours = {packages / name.partition("/")[0] for name in wheel.namelist()}
    remove(wheel_folder)
    copy(INSTALLED / "shiftmate_launch.py", packages / "shiftmate_launch.py")
    compile_bytecode(home, packages / "shiftmate_launch.py", *ours)
    copy(source.folder / "LICENSE", home / "LICENSE.txt")
    (home / "BUILD.txt").write_text(f"Shiftmate {source.project['version']}, from commit {source.commit}\n")
