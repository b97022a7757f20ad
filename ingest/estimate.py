"""How long the queue will take, from the pace of each stage so far."""

import time
from collections.abc import Iterable

from knowledge.library import UNFINISHED, Document

# Pages and seconds to start from; what is measured soon outweighs them.
FIRST_GUESS = {"reading": (100, 1.0), "refining": (30, 2.0), "embedding": (8, 2.0)}
LONGEST_STEP_S = 30  # Longer, and the queue was idle.


class Estimate:
    def __init__(self) -> None:
        self._pace = dict(FIRST_GUESS)
        self._last: tuple[Document, float] | None = None

    def note(self, document: Document) -> None:
        last, self._last = self._last, (document, time.monotonic())
        if last and (last[0].id, last[0].state) == (document.id, document.state) and document.state in self._pace:
            (pages, seconds), took = self._pace[document.state], min(time.monotonic() - last[1], LONGEST_STEP_S)
            self._pace[document.state] = pages + max(0, document.pages_done - last[0].pages_done), seconds + took

    def seconds_left(self, documents: Iterable[Document]) -> float:
        return sum(
            (d.page_count - d.pages_done * (stage == d.state)) * self._pace[stage][1] / self._pace[stage][0]
            for d in documents
            if d.state in UNFINISHED
            for stage in UNFINISHED[UNFINISHED.index(d.state) :]
        )
