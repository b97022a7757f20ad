"""The models that Shiftmate knows, and which suits a machine."""

from pathlib import Path

import psutil
from pydantic import BaseModel

from knowledge.base.bundled import bundled_table
from knowledge.base.llama import has_gpu, usable_cores
from knowledge.base.wording import Phrase

CHAT_PROFILES = ("standard", "light", "starter")
ESSENTIAL_PROFILES = ("starter", "embedder", "reranker")
PROFILES = ("standard", "light", *ESSENTIAL_PROFILES)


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
    capable: bool = False
    """Trusted to choose among all tools, fill in arguments and write answers."""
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
        return self.files[0].name if self.is_gguf else f"{Path(self.repository).name}-Q8_0.gguf"

    def progress(self, bytes_done: int) -> Phrase:
        return Phrase("model.downloading", title=self.title, done=bytes_done // 10**6, total=self.size // 10**6)


def catalogued(profile: str) -> Model:
    return Model(profile=profile, **bundled_table("models")[profile])


def best_for(memory_gb: float, cores: int, gpu: bool) -> Model:
    models = map(catalogued, CHAT_PROFILES)
    return next(model for model in models if memory_gb >= model.min_memory_gb and (gpu or cores >= model.min_cores))


def best_for_this_machine() -> Model:
    return best_for(psutil.virtual_memory().total / 2**30, usable_cores(), has_gpu())
