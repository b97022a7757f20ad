"""The imported systems: their stored operations, their search, and the way to call them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError

from knowledge.base.files import fingerprint, replacing
from knowledge.base.wording import UserError, problem
from knowledge.embedding import Embedder, Vectors
from tools.imported.graph import Node, build_graph
from tools.imported.operation import Operation
from tools.imported.retrieval import Retrieval, texts_to_embed
from tools.imported.source import Caller, Source
from tools.keychain import Keychain
lazy from tools.imported.http import HttpCaller
lazy from tools.imported.mcp_servers import McpCaller  # The MCP SDK takes a second to import.
lazy from tools.imported.plugins import PluginCaller


class Catalogue(BaseModel):
    operations: list[Operation]
    nodes: list[Node]

    @classmethod
    def of(cls, operations: list[Operation]) -> Self:
        return cls(operations=operations, nodes=build_graph(operations))

    def save(self, folder: Path) -> str:
        """Returns the version by which it is found again."""
        content = self.model_dump_json(exclude_defaults=True)
        with replacing(folder / f"{fingerprint(content)}.json") as scratch:
            scratch.write_text(content, encoding="utf-8")
        return fingerprint(content)

    def retrieval(self, embedder: Embedder | None, cache_folder: Path) -> Retrieval:
        vectors = _vectors(texts_to_embed(self.operations), embedder, cache_folder) if embedder else None
        return Retrieval(self.operations, self.nodes, vectors, embedder)


def _vectors(texts: Sequence[str], embedder: Embedder, folder: Path) -> Vectors:
    path = folder / f"tools-{fingerprint(embedder.name, texts)}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path), np.float32)
    vectors = embedder.embed(texts).astype(np.float16)
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, vectors)
    return vectors.astype(np.float32)


def open_caller(source: Source, secret: str) -> Caller:
    if source.kind == "openapi":
        return HttpCaller(source, secret)
    if source.kind == "mcp":
        return McpCaller(source, secret)
    return PluginCaller(source)


class System:
    def __init__(self, name: str, source: Source, home: Path, embedder: Embedder | None) -> None:
        self.name, self.source, self._home, self._embedder = name, source, home, embedder
        try:
            self._catalogue = Catalogue.model_validate_json((home / "imports" / f"{source.version}.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise problem("import_damaged", name=name) from error
        self.operations, self.nodes = self._catalogue.operations, self._catalogue.nodes
        self.numbers = {operation.name: number for number, operation in enumerate(self.operations)}

    @cached_property
    def retrieval(self) -> Retrieval:
        return self._catalogue.retrieval(self._embedder, self._home / "imports")

    @cached_property
    def caller(self) -> Caller:
        secret = Keychain(self._home).secret(self.name, self.source.address) if self.source.has_secret else ""
        return open_caller(self.source, secret)

    def is_read_only(self, number: int) -> bool:
        return self.operations[number].name in (self.source.read_only or ())

    def full_name(self, number: int) -> str:
        return f"{self.name}/{self.operations[number].name}"

    def close(self) -> None:
        if caller := vars(self).pop("caller", None):
            caller.close()


class Toolbox:
    """Follows the settings, so that an import or a review holds at once in a window that is open."""

    def __init__(self, home: Path, sources: Callable[[], Mapping[str, Source]], embedder: Embedder | None) -> None:
        self._home, self._sources, self._embedder = home, sources, embedder
        self._systems: dict[str, System] = {}
        self._lock = threading.Lock()

    def systems(self) -> list[System]:
        """One whose file is damaged is left out; listing or testing the imports says so."""
        sources = self._sources()
        with self._lock:
            for name in [name for name, system in self._systems.items() if system.source != sources.get(name)]:
                self._systems.pop(name).close()
            for name in sources.keys() - self._systems.keys():
                with suppress(UserError):
                    self._systems[name] = System(name, sources[name], self._home, self._embedder)
            return [self._systems[name] for name in sources if name in self._systems]

    def find(self, full_name: str) -> tuple[System, int]:
        name, _, operation = full_name.partition("/")
        for system in self.systems():
            if system.name == name and operation in system.numbers:
                return system, system.numbers[operation]
        raise problem("unknown_tool")

    def close(self) -> None:
        for system in self._systems.values():
            system.close()
