"""The wall of cameras: those with a grave alarm come first, and then those that are not watching."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QListView, QMenu, QPushButton, QWidget

from app.ui.alarm_card import capitalised
from app.ui.camera_pictures import CameraPictures
from app.ui.camera_tiles import GAP, Cameras, Danger, Tiles, caption_height
from app.ui.questions import ask_reason
from app.ui.session import Session
from app.ui.theme import scaled
from app.ui.widgets import VIEW_MARGIN, ElidedLabel, Translator, button, column, entry, label, named, row, view_head
from knowledge.base.wording import Joined, Phrase
from tools.declaration import Call
from tools.describe import types_of
from tools.describe_downtime import downtime_notes
from tools.desk.queue import QueueState
from tools.sites.lookout import Sight
from tools.sites.site import STATES, Camera, Snapshot, unwatched_states

NARROWEST_TILE, SCREEN_SHAPE = 215, 9 / 16
LEAST_FOR_WORDS = QSize(170, 125)  # of a tile, at the usual text size
LENGTHS = (15, 30, 60, 120)  # minutes
SEARCH_AFTER_MS = 120


class Wall(QWidget):
    acted = Signal(object, str)
    """With the call, and the words that say it."""

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self._sight: Sight | None = None
        self.cameras, self.tiles = Cameras(text, self._notes, self), named(_Grid(), text("view_wall"))
        self.pictures = CameraPictures(session, self._in_view, self)
        self.tiles.setModel(self.cameras)
        self.tiles.setItemDelegate(Tiles(self.tiles, self.cameras, self.pictures))
        self.summary, self.trouble, self.empty = ElidedLabel(style="hint"), label(style="warning"), label(style="hint")
        self.search = entry(text("find_camera"))
        self.search.setPlaceholderText(text("find_camera"))
        self.search.setObjectName("find_camera")
        self.chosen_name = ElidedLabel(style="hint")
        self.controls = self._controls()
        head = view_head(text("view_wall"), self.search)
        head.insertWidget(1, self.summary, 0, Qt.AlignmentFlag.AlignVCenter)
        foot = row(self.chosen_name, *self.controls.values())
        foot.setStretch(0, 1)
        self.setLayout(column(head, self.trouble, self.empty, self.tiles, foot, margin=VIEW_MARGIN))
        self._connect_parts()
        self._offer()

    @property
    def chosen(self) -> Camera | None:
        return next((self.cameras.listed[index.row()] for index in self.tiles.selectedIndexes()), None)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def mark_dangers(self, state: QueueState) -> None:
        """Each camera's most pressing: an open grave alarm, an emergency, or an alarm in hand."""
        text, dangers = self._text, dict[str, Danger]()
        for group in sorted(state.grave, key=lambda group: not group.open):
            if group.first.camera not in dangers:
                words = Joined([types_of(group.first), None if group.open else text("mark_in_hand")], " · ")
                dangers[group.first.camera] = Danger(capitalised(text(words)), is_in_hand=not group.open)
        for camera in filter(None, (each.camera for each in state.emergencies)):
            if camera not in dangers or dangers[camera].is_in_hand:
                dangers[camera] = Danger(text("emergency_title"), is_in_hand=False)
        dangers = dict(sorted(dangers.items(), key=lambda pair: pair[1].is_in_hand))
        if list(dangers.items()) != list(self.cameras.dangers.items()):
            self.cameras.dangers = dangers
            if self.isVisible():
                self._show()

    def _controls(self) -> dict[str, QPushButton]:
        text, act = self._text, self._act
        controls = {
            "details": button(text("wall_details"), partial(act, "details", "get_cameras"), "choice", "info"),
            "enlarge": button(text("wall_enlarge"), partial(act, "enlarge", "get_snapshot"), "choice", "maximize-2"),
            "pause": button(text("wall_pause"), lambda: None, "choice", "pause"),
            "resume": button(text("wall_resume"), partial(act, "resume", "set_monitoring", on=True), "choice", "play"),
            "mute": button(text("wall_mute"), lambda: None, "choice", "bell-off"),
            "unmute": button(text("wall_unmute"), partial(act, "unmute", "mute_cameras", minutes=0), "choice", "bell"),
        }
        pauses, mutes = QMenu(self), QMenu(self)
        for minutes in LENGTHS:
            name = text("wall_for", minutes=minutes)
            pauses.addAction(name, partial(act, "pause", "set_monitoring", on=False, for_minutes=minutes))
            mutes.addAction(name, partial(act, "mute", "mute_cameras", minutes=minutes))
        controls["pause"].setMenu(pauses)
        controls["mute"].setMenu(mutes)
        return controls

    def _connect_parts(self) -> None:
        pause = QTimer(self, singleShot=True, interval=SEARCH_AFTER_MS)
        pause.timeout.connect(self._show)
        self.search.textChanged.connect(lambda: pause.start())
        self.tiles.verticalScrollBar().valueChanged.connect(lambda: self.pictures.fetch())
        self.tiles.selectionModel().selectionChanged.connect(self._offer)
        self.tiles.activated.connect(self.controls["details"].click)
        self.pictures.arrived.connect(self.tiles.viewport().update)
        self._session.sighted.connect(self._note)
        self._session.site_changed.connect(self.pictures.forget)

    def _note(self, sight: Sight) -> None:
        self._sight = sight
        if self.isVisible():
            self._show()

    def _show(self) -> None:
        sight, cameras = self._sight, self.cameras
        self.trouble.setVisible(bool(sight and sight.trouble))
        if not sight:
            return
        site, chosen, depth = sight.site, self.chosen, self.tiles.verticalScrollBar().value()
        if site.alarms.by_id is not cameras.site.alarms.by_id:
            cameras.open_alarms = Counter(alarm.camera for alarm in site.alarms.open)
        cameras.site, cameras.is_stale = site, bool(sight.trouble)
        ranks, last = {camera: rank for rank, camera in enumerate(cameras.dangers)}, len(cameras.dangers)
        cameras.show(sorted(self._matching(site), key=lambda c: (ranks.get(c.id, last), not unwatched_states(c))))
        if chosen and not self.chosen:  # The tiles have moved.
            place = next((n for n, camera in enumerate(cameras.listed) if camera.id == chosen.id), -1)
            self.tiles.setCurrentIndex(cameras.index(place))
            self.tiles.verticalScrollBar().setValue(depth)
        watching = sum(not unwatched_states(camera) for camera in site.cameras)
        summary = self._text("wall_watching", watching=watching, count=len(site.cameras))
        self.summary.setText("" if sight.trouble else summary)
        self.trouble.setText(self._text("stale", cause=sight.trouble))
        self.empty.setText(self._text("wall_none"))
        self.empty.setVisible(not cameras.listed and not sight.trouble)
        self.tiles.viewport().update()
        self._offer()
        QTimer.singleShot(0, self, self.pictures.fetch)  # By then the tiles are laid out.

    def _matching(self, site: Snapshot) -> list[Camera]:
        wanted = self.search.text().casefold().split()
        if not wanted:
            return site.cameras
        areas = {area.name: " ".join(area.aliases) for area in site.areas}
        names = (" ".join([c.name, *c.aliases, c.area, areas.get(c.area, "")]).casefold() for c in site.cameras)
        return [camera for camera, name in zip(site.cameras, names, strict=True) if all(w in name for w in wanted)]

    def _notes(self, camera: Camera, site: Snapshot) -> list[object]:
        assistant = self._session.assistant
        return downtime_notes(camera, site, assistant.downtime, assistant.promises.keeper)

    def _in_view(self) -> list[Camera]:
        is_watched = self.isVisible() and not self.window().isMinimized() and not self.cameras.is_stale
        return list(self.cameras.listed[self.tiles.in_view()]) if is_watched else []

    def _offer(self) -> None:
        camera = None if self.cameras.is_stale else self.chosen
        self.chosen_name.setText(self._text(camera.label if camera else Phrase("window.wall_choose")))
        is_off, is_muted = (bool(camera and STATES[state](camera)) for state in ("paused", "muted"))
        hidden = ("pause" if is_off else "resume", "mute" if is_muted else "unmute")
        for name, control in self.controls.items():
            control.setVisible(name not in hidden)
            control.setEnabled(bool(camera and (camera.online or name != "enlarge")))

    def _act(self, key: str, tool: str, **arguments: object) -> None:
        if camera := self.chosen:
            minutes = arguments.get("for_minutes") or arguments.get("minutes")
            words = self._text(f"wall_{key}_words", camera=camera.label, minutes=minutes)
            act = partial(self.acted.emit, Call(tool, {"cameras": [camera.id], **arguments}))
            if key in ("pause", "mute"):
                ask_reason(self, self._text, words, act)
            else:
                act(words)


class _Grid(QListView):
    """As many columns as fit, sharing the width."""

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True, isWrapping=True)
        self.setObjectName("wall")
        self.setFlow(self.Flow.LeftToRight)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._columns = 1
        self._fit()

    def in_view(self) -> slice:
        top, height = self.verticalScrollBar().value(), self.gridSize().height()
        return slice(top // height * self._columns, ((top + self.viewport().height()) // height + 1) * self._columns)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit()
        super().changeEvent(event)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(caption_height())

    def _fit(self) -> None:
        room = max(self.viewport().width() - 2, NARROWEST_TILE)
        self._columns = max(1, room // max(NARROWEST_TILE, scaled(LEAST_FOR_WORDS.width())))
        width = room // self._columns
        height = round((width - 2 * GAP) * SCREEN_SHAPE) + caption_height() + 2 * GAP
        for_two_rows = max(self.viewport().height() // 2, scaled(LEAST_FOR_WORDS.height()))
        size = QSize(width, min(height, for_two_rows))
        if size != self.gridSize():
            self.setGridSize(size)
