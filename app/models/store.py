"""The folder of models, which all data folders share."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from app.models.catalogue import CHAT_PROFILES, PROFILES, Model, catalogued
from app.models.pack import unpack, write_pack
from knowledge.base.files import fingerprint, replacing, sha256_of
from knowledge.base.wording import UserError, problem
lazy from app.models.convert import convert  # Slow to import, and seldom needed.
lazy from app.models.download import download  # Only a first start pays for importing httpx.

OnDownload = Callable[[Model, int], None]
RANKING = re.compile(r"ranker-[0-9a-f]+\.npz")


class ModelStore:
    def __init__(self, folder: Path | None = None) -> None:
        usual = platformdirs.user_cache_path("shiftmate", appauthor=False) / "models"
        self.folder = folder or Path(os.environ.get("SHIFTMATE_MODELS") or usual)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._pack = Path(name) if (name := os.environ.get("SHIFTMATE_MODEL_PACK")) else None
        if self._pack and self._pack.exists():
            mark = self.folder / f"pack-{fingerprint(_stamp(self._pack))}.taken"
            if not mark.exists():
                self.take_pack(self._pack)
                mark.touch()

    def path_of(self, model: Model) -> Path:
        return self.folder / model.gguf_name

    def has(self, model: Model) -> bool:
        """A file that has changed since it arrived does not count."""
        path, seal = self.path_of(model), self._seal_of(self.path_of(model))
        if not path.exists():
            return False
        return (seal.exists() and seal.read_text().endswith(f" {_stamp(path)}")) or self.is_intact(model)

    def is_intact(self, model: Model) -> bool:
        """Reads the whole file. One that is damaged is set aside, so that it is fetched again."""
        path = self.path_of(model)
        seal, checksum = self._seal_of(path), sha256_of(path)
        expected = (
            seal.read_text().split()[0] if seal.exists() else model.files[0].sha256 if model.is_gguf else checksum
        )
        if checksum == expected:
            self._seal(path, checksum)
        else:
            path.replace(self._damaged(model))
        return checksum == expected

    def make_pack(self, path: Path, models: Sequence[Model]) -> None:
        """The fitted ranking goes along, which saves the first start a minute."""
        write_pack(path, [*map(self.path_of, models), *self.folder.glob("ranker-*.npz")])

    def take_pack(self, path: Path) -> None:
        models = list(map(catalogued, PROFILES))
        with FileLock(self.folder / "pack.lock"):
            lacking = {model.gguf_name for model in models if not self.has(model)}
            taken = unpack(path, self.folder, lambda name: name in lacking or bool(RANKING.fullmatch(name)))
            for name in lacking & set(taken):
                self._seal(self.folder / name, taken[name])
        for model in models:  # Whoever brings a pack expects no download.
            if not self.has(model):
                self._failure_mark(model).touch()

    def was_unobtainable(self, model: Model) -> bool:
        """Such a model is fetched again only on request, so that later starts need no network."""
        return self._failure_mark(model).exists()

    def fetch(self, model: Model, on_download: OnDownload) -> Path:
        if not self.has(model) and self._pack and self._pack.exists():
            self.take_pack(self._pack)
        if self.has(model):
            return self.path_of(model)
        with FileLock(self.folder / f"{model.profile}.lock"):
            try:
                if not self.has(model):
                    self._download(model, on_download)
                    self._seal(self.path_of(model), sha256_of(self.path_of(model)))
            except UserError as error:
                self._failure_mark(model).touch()
                if damage := self.damage_to(model):
                    raise damage from error
                raise
        for outdated in (self._failure_mark(model), self._damaged(model)):
            outdated.unlink(missing_ok=True)
        return self.path_of(model)

    def adopt(self, path: Path) -> tuple[Model, Path]:
        """The operator's own model: a GGUF file, a folder with one, or a folder of safetensors weights."""
        if not path.exists():
            raise problem("model_missing", path=path)
        if path.is_dir():
            ggufs = list(path.glob("*.gguf"))
            if len(ggufs) > 1:
                raise problem("several_models", path=path)
            gguf = ggufs[0] if ggufs else self._converted(path)
        else:
            gguf = path
        for known in map(catalogued, CHAT_PROFILES):
            if gguf.name == known.gguf_name or path.name == Path(known.repository).name:
                return known, gguf
        return Model(profile="own", title=path.name, capable=True), gguf

    def damage_to(self, model: Model) -> UserError | None:
        is_lost = not self.has(model) and self._damaged(model).exists()
        return problem("model_damaged", title=model.title) if is_lost else None

    def _damaged(self, model: Model) -> Path:
        return self.folder / f"{model.profile}.damaged"

    @staticmethod
    def _seal_of(path: Path) -> Path:
        return path.with_suffix(".checked")

    def _seal(self, path: Path, checksum: str) -> None:
        with replacing(self._seal_of(path)) as scratch:
            scratch.write_text(f"{checksum} {_stamp(path)}")

    def _failure_mark(self, model: Model) -> Path:
        return self.folder / f"{model.profile}.unobtainable"

    def _download(self, model: Model, on_download: OnDownload) -> None:
        host = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        folder = self.folder if model.is_gguf else self.folder / f"{model.profile}-download"
        folder.mkdir(exist_ok=True)
        finished = 0

        def report(count: int) -> None:
            on_download(model, finished + count)

        for file in model.files:
            if not (folder / file.name).exists():
                download(
                    f"{host}/{model.repository}/resolve/{model.revision}/{file.name}", file, folder / file.name, report
                )
            finished += file.size
        if not model.is_gguf:
            convert(folder, self.path_of(model))
            shutil.rmtree(folder)

    def _converted(self, folder: Path) -> Path:
        versions = sorted((file.name, file.stat().st_mtime_ns) for file in folder.glob("*.safetensors"))
        output = self.folder / f"own-{fingerprint(folder.resolve(), versions)}.gguf"
        if not output.exists():
            convert(folder, output)
        return output


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"
