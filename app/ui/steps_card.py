"""A card of the queue that can open a checklist, which scrolls within the room that it is given."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from app.ui.checklist_view import ChecklistView
from app.ui.icons import icon
from app.ui.session import Session
from app.ui.widgets import Translator, button, column
from tools.desk.checklists import Subject

SPACING = 3


class StepsCard(QFrame):
    steps_toggled = Signal()
    worked_on = Signal()
    cited = Signal(object)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self.is_settled = False
        """It has left the queue, and only keeps its place."""
        self.checklist: ChecklistView | None = None
        self.pane: _Pane | None = None
        self.buttons = {"steps": button(text("card_steps"), self.steps_toggled.emit, "card_button", "chevron-down")}
        self._head = column()
        self._head.setSpacing(SPACING)
        self._layout = column(self._head)
        self._layout.setContentsMargins(8, 5, 6, 5)
        self._layout.setSpacing(SPACING)
        self._layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(self._layout)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def subject(self) -> Subject:
        raise NotImplementedError

    @property
    def shows_steps(self) -> bool:
        return bool(self.pane and not self.pane.isHidden())

    @property
    def head_height(self) -> int:
        """All but the steps."""
        self.ensurePolished()
        margins = self._layout.contentsMargins() + self.contentsMargins()
        return self._head.sizeHint().height() + margins.top() + margins.bottom() + SPACING

    def show_steps(self, room: int) -> None:
        """With no room they are folded."""
        if room:
            self._load_steps()
        if self.pane:
            self.pane.fit(room)
            self.pane.setVisible(bool(room))
        self.buttons["steps"].setIcon(icon("chevron-up" if room else "chevron-down"))

    def _load_steps(self) -> ChecklistView:
        if not self.checklist:
            self.checklist = ChecklistView(self._session, self._text, self.subject)
            self.checklist.cited.connect(self.cited)
            self.checklist.marked.connect(self.worked_on)
            self.checklist.changed.connect(self._session.look)
            self.pane = _Pane(self.checklist)
            self._layout.addWidget(self.pane)
            self.pane.hide()
        return self.checklist


class _Pane(QScrollArea):
    def __init__(self, checklist: ChecklistView) -> None:
        super().__init__(widgetResizable=True)
        self._checklist, self._room = checklist, 0
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Or its coming would rewrap the steps.
        checklist.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setViewportMargins(0, 0, SPACING, 0)
        self.setWidget(checklist)
        checklist.setAutoFillBackground(False)

    def fit(self, room: int) -> None:
        self._room = room
        self.setFixedHeight(min(room, max(0, self._checklist.heightForWidth(self._checklist.width()))))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and watched is self.widget():
            self.fit(self._room)
        return super().eventFilter(watched, event)
