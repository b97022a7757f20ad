"""An index that others can read, with the withheld documents in a private one beside it.

The points hold no text, but their keywords and vectors would give much of it away.
"""

from collections.abc import Callable, Collection, Sequence

from knowledge.index.engine import Engine, Point, Vector


class SplitEngine:
    def __init__(self, shared: Engine, private: Callable[[], Engine], withheld: Callable[[], Collection[int]]) -> None:
        """The private engine is opened only once a document needs it."""
        self._shared, self._open_private, self._withheld = shared, private, withheld
        self._engines = [shared]
        for document in withheld():  # It may have been indexed before it was withheld.
            self._shared.delete_document(document)
            self._private()

    def _private(self) -> Engine:
        if len(self._engines) == 1:
            self._engines.append(self._open_private())
        return self._engines[1]

    def upsert(self, points: Sequence[Point]) -> None:
        withheld = self._withheld()
        if private := [point for point in points if point.document in withheld]:
            self._private().upsert(private)
        if shared := [point for point in points if point.document not in withheld]:
            self._shared.upsert(shared)

    def delete_document(self, document: int) -> None:
        for engine in self._engines:
            engine.delete_document(document)

    def nearest(self, vector: Vector, sources: Sequence[str], limit: int) -> list[tuple[int, float]]:
        hits = [hit for engine in self._engines for hit in engine.nearest(vector, sources, limit)]
        return sorted(hits, key=lambda hit: -hit[1])[:limit]

    def count(self) -> int:
        return sum(engine.count() for engine in self._engines)

    def clear(self) -> None:
        for engine in self._engines:
            engine.clear()

    def close(self) -> None:
        for engine in self._engines:
            engine.close()
