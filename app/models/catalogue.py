"""The models that Shiftmate knows, and which suits a machine."""

from functools import cache
from pathlib import Path

import psutil
from pydantic import BaseModel

from knowledge.base.bundled import RESOURCES, bundled_table
from knowledge.base.files import sha256_of
from knowledge.base.llama import has_gpu, usable_cores
from knowledge.base.wording import Phrase

OWN = "starter"  # The name under which settings and the command line know our own model.
LARGER_PROFILES = ("standard", "light")
CHAT_PROFILES = (*LARGER_PROFILES, OWN)
ESSENTIAL_PROFILES = (OWN, "embedder", "reranker")
PROFILES = (*LARGER_PROFILES, *ESSENTIAL_PROFILES)
TUNING = RESOURCES / "tuning.safetensors"
"""Our own model's difference from its public base."""


class ModelFile(BaseModel):
    name: str
    size: int
    sha256: str


class Model(BaseModel):
    profile: str
    title: str
    repository: str = ""
    revision: str = ""
    files: list[ModelFile] = []
    context_tokens: int = 8192
    precision: str = "Q8_0"
    min_memory_gb: float = 0
    min_cores: int = 0

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def is_gguf(self) -> bool:
        return self.files[0].name.endswith(".gguf")

    @property
    def gguf_name(self) -> str:
        if self.profile == OWN:
            return f"shiftmate-{_tuning_checksum()}-{self.precision}.gguf"
        return self.files[0].name if self.is_gguf else f"{Path(self.repository).name}-{self.precision}.gguf"

    def progress(self, bytes_done: int) -> Phrase:
        return Phrase("model.downloading", title=self.title, done=bytes_done // 10**6, total=self.size // 10**6)


def catalogued(profile: str) -> Model:
    return Model(profile=profile, **bundled_table("models")[profile])


@cache
def _tuning_checksum() -> str:
    return sha256_of(TUNING)[:12]


def suits_this_machine(model: Model) -> bool:
    has_memory = psutil.virtual_memory().total / 2**30 >= model.min_memory_gb
    return has_memory and (has_gpu() or usable_cores() >= model.min_cores)


def best_for_this_machine() -> Model:
    return next(filter(suits_this_machine, map(catalogued, CHAT_PROFILES)))
