"""The wall's still pictures. They are fetched one at a time, only for tiles in view, and seldom."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage

from app.ui.session import Session
from app.ui.widgets import decoded
from tools.sites.site import Camera

FRESH_FOR_S = 30
MOST_KEPT = 80
SIZE = QSize(480, 360)


@dataclass(frozen=True)
class Still:
    image: QImage
    at: datetime


class CameraPictures(QObject):
    arrived = Signal()

    def __init__(self, session: Session, in_view: Callable[[], Sequence[Camera]], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._in_view = session, in_view
        self._tried: dict[str, tuple[float, Still | None]] = {}
        """When each was last asked for, oldest first."""
        self._awaited: object = None

    def of(self, camera: str) -> Still | None:
        return self._tried.get(camera, (0, None))[1]

    def forget(self) -> None:
        self._tried, self._awaited = {}, None

    def fetch(self) -> None:
        """The next one that is missing or old, and so on until there is none."""
        due = (camera for camera in self._in_view() if camera.online and self._is_due(camera.id))
        if self._awaited or not (camera := next(due, None)):
            return
        site, self._awaited = self._session.assistant.site, object()

        def take() -> QImage:
            image = decoded(site.picture(camera) or b"")
            if image.width() <= SIZE.width() and image.height() <= SIZE.height():
                return image
            return image.scaled(SIZE, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)

        keep = partial(self._keep, self._awaited, camera.id)
        self._session.wall_lane.run(take, keep, lambda _: keep(QImage()))

    def _is_due(self, camera: str) -> bool:
        return camera not in self._tried or time.monotonic() - self._tried[camera][0] >= FRESH_FOR_S

    def _keep(self, request: object, camera: str, image: QImage) -> None:
        """A failure takes the old picture away, which would otherwise pass for live."""
        if request is not self._awaited:
            return
        self._awaited = None
        self._tried.pop(camera, None)
        self._tried[camera] = time.monotonic(), None if image.isNull() else Still(image, self._session.now())
        for oldest in list(self._tried)[: -MOST_KEPT - len(self._in_view())]:
            del self._tried[oldest]
        self.arrived.emit()
        self.fetch()
