"""Qdrant Edge, the default engine, which runs inside this process."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import qdrant_edge as edge
from filelock import FileLock, Timeout

from knowledge.base.wording import problem
from knowledge.index.engine import KEYWORDS, MEANING, Point, Vector, vector_name

log = logging.getLogger(__name__)
LEAST_FREE_MB = 100


class EdgeEngine:
    def __init__(self, folder: Path, dense_size: int) -> None:
        self._folder = folder
        self._config = edge.EdgeConfig(
            vectors={
                MEANING: edge.EdgeVectorParams(
                    dense_size, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Float16
                )
            },
            sparse_vectors={KEYWORDS: edge.EdgeSparseVectorParams()},
        )
        # A second process can corrupt a shard merely by trying to open it.
        self._lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise problem("already_running", path=folder.parent) from None
        try:
            self._shard = edge.EdgeShard.load(str(folder), self._config) if folder.exists() else self._create()
        except Exception as error:  # Edge raises nothing more specific.
            log.warning("The index cannot be opened and will be rebuilt: %s", error)
            try:
                self._shard = self._create()
            except Exception as failure:
                self._lock.release()
                raise problem("no_index", path=folder, cause=failure) from failure

    def _create(self) -> edge.EdgeShard:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        _check_room(self._folder)
        shard = edge.EdgeShard.create(str(self._folder), self._config)
        shard.update(edge.UpdateOperation.create_field_index("source", edge.PayloadSchemaType.Keyword))
        shard.update(edge.UpdateOperation.create_field_index("document", edge.PayloadSchemaType.Integer))
        return shard

    def upsert(self, points: Sequence[Point]) -> None:
        native = [edge.Point(p.id, {vector_name(p.vector): _native(p.vector)}, dict(p.payload)) for p in points]
        self._update(edge.UpdateOperation.upsert_points(native))

    def delete_document(self, document: int) -> None:
        of_document = edge.Filter(must=[edge.FieldCondition("document", match=edge.MatchValue(document))])
        self._update(edge.UpdateOperation.delete_points_by_filter(of_document))

    def _update(self, operation: edge.UpdateOperation) -> None:
        _check_room(self._folder)
        self._shard.update(operation)

    def nearest(self, vector: Vector, sources: Sequence[str], limit: int) -> list[tuple[int, float]]:
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(_native(vector), using=vector_name(vector)),
            filter=edge.Filter(must=[edge.FieldCondition("source", match=edge.MatchAny(list(sources)))]),
            with_payload=True,
        )
        return [(hit.payload["page"], hit.score) for hit in self._shard.query(request) if hit.payload]

    def count(self) -> int:
        return self._shard.count(edge.CountRequest())

    def clear(self) -> None:
        self._shard.close()
        self._shard = self._create()

    def close(self) -> None:
        self._shard.close()
        self._lock.release()


def _check_room(folder: Path) -> None:
    """Edge writes to sparse files through memory, where a full disk is a crash and not an error."""
    if shutil.disk_usage(folder).free < LEAST_FREE_MB * 10**6:
        raise problem("disk_full")


def _native(vector: Vector) -> edge.SparseVector | list[float]:
    return edge.SparseVector(list(vector), list(vector.values())) if isinstance(vector, dict) else vector
