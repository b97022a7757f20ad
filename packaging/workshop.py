"""What every installer script needs: commands, a cache of slow steps, and the committed source."""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = ROOT / "build"
CACHE = BUILD / "cache"
DIST = ROOT / "dist"


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Returns the output. The rest of what a command says is shown only if it fails."""
    words = list(map(str, command))
    done = subprocess.run(
        words, cwd=cwd, env=os.environ | (env or {}), capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        sys.exit(f"{done.stdout[-4000:]}{done.stderr[-4000:]}\nExit status {done.returncode}: {' '.join(words)[:500]}")
    return done.stdout


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"These programs are missing: {', '.join(missing)}. See docs/install.md.")


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def cached(name: str, inputs: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` filled for these inputs. One that was left half made is made again."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    finished = CACHE / f"{folder.name}.finished"
    if not (finished.exists() and folder.exists()):
        tell(f"Making {folder.relative_to(ROOT)}")
        remove(finished)
        make(emptied(folder))
        finished.touch()
    return folder


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, target)


def link(source: Path, target: Path) -> None:
    """A copy that takes no time or room. Its files may be removed or replaced, but never written to."""
    shutil.copytree(source, target, symlinks=True, copy_function=os.link, dirs_exist_ok=True)


def prune(folder: Path, *patterns: str) -> None:
    remove(*(path for pattern in patterns for path in folder.glob(pattern)))


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


@dataclass(frozen=True)
class Source:
    """HEAD, unpacked, so that an installer holds no uncommitted change to the product."""

    folder: Path
    commit: str

    @classmethod
    def unpack(cls, folder: Path) -> Source:
        commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
        archive = emptied(folder) / "source.tar"
        run("git", "archive", "--output", archive, commit, cwd=ROOT)
        run("tar", "-xf", archive, "-C", folder)
        archive.unlink()
        return cls(folder, commit)

    @property
    def project(self) -> dict[str, Any]:
        return dict(tomllib.loads((self.folder / "pyproject.toml").read_text(encoding="utf-8"))["project"])

    @property
    def constraints(self) -> Path:
        return self.folder / "packaging" / "constraints.txt"

    def pin(self, name: str) -> str:
        return str(next(line for line in self.project["dependencies"] if line.startswith(f"{name}==")))
