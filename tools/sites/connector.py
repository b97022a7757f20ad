"""What the connectors to real systems share: their settings, and the scale of sensitivity."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from knowledge.base.files import fingerprint
from tools.sites.store import SiteStore

TIMEOUT_S = 8


class Connection(BaseModel):
    kind: Literal["frigate", "motion"]
    url: str
    user: str = ""
    certificate: Path | None = None
    pictures: Path | None = None
    """The folder in which motion saves the pictures or movies of its events."""

    @property
    def id(self) -> str:
        return f"{self.kind}-{fingerprint(self.url.rstrip('/'))}"


class Scale:
    def __init__(self, store: SiteStore, thresholds: Sequence[int]) -> None:
        """`thresholds` holds the system's value for each sensitivity from 0 to 100."""
        self._store, self._thresholds = store, thresholds

    def sensitivity(self, threshold: int) -> int:
        return min(range(len(self._thresholds)), key=lambda level: abs(self._thresholds[level] - threshold))

    def threshold(self, camera: str, sensitivity: int, present: int) -> int:
        """The scale is coarser than the system's, so the present value is noted: an undo restores it exactly."""
        self._store.note(f"threshold {camera} {self.sensitivity(present)}", present)
        return int(self._store.noted(f"threshold {camera} {sensitivity}") or self._thresholds[sensitivity])
