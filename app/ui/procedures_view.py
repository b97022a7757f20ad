"""The view in which a supervisor sees the section proposed for each kind of event, and keeps it or another."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QScrollArea, QWidget

from app.ui.block_view import blocks_view
from app.ui.checklist_view import source_link
from app.ui.icons import icon
from app.ui.procedure_picker import ProcedurePicker
from app.ui.questions import ask_text, open_dialog
from app.ui.session import Session
from app.ui.widgets import VIEW_MARGIN, Translator, button, column, label, named, plain_list, row, styled, view_head
from knowledge.base.wording import Joined, Phrase, UserError, lines
from tools.access import PinError
from tools.blocks import Block, Heading, Text
from tools.desk import procedure_wording as worded
from tools.desk.kept_procedures import Use
from tools.desk.procedure_choices import Supervision, overview
from tools.desk.procedures import Found, Guidance
from tools.sites.site import Snapshot

STATE_ICONS = {
    "kept": ("circle-check", "good_text"),
    "changed": ("triangle-alert", "warn_text"),
    "gone": ("triangle-alert", "bad_text"),
    "proposed": ("circle-dashed", "link"),
    "practice": ("graduation-cap", "dim"),
    "none": ("circle-question-mark", "dim"),
    "none_applies": ("minus", "dim"),
}


class ProceduresView(QWidget):
    cited = Signal(object)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self.guidance: list[Guidance] = []
        self._site, self._is_reading = Snapshot(name="", cameras=[]), False
        self._wanted: Use | None = None
        self.events = styled(plain_list(text("procedure_events")), "procedure_events")
        self.detail = named(QScrollArea(widgetResizable=True), text("procedure_preview"))
        self.keep_all = button(text("procedure_keep_all"), self._keep_all)
        self.keep = button(text("procedure_keep"), self._keep, "primary")
        self.pick = button(text("procedure_pick"), self._pick)
        self.keep_none = button(text("procedure_keep_none"), partial(self._for_chosen, Supervision.keep_none), "link")
        self.release = button(text("procedure_release"), partial(self._for_chosen, Supervision.release), "link")
        self._controls = (self.keep_all, self.keep, self.pick, self.keep_none, self.release)
        body = row(
            self.events, column(self.detail, row(self.keep, self.pick, None), row(self.keep_none, self.release, None))
        )
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        body.setSpacing(VIEW_MARGIN)
        head = view_head(text("view_procedures"), self.keep_all)
        layout = column(head, label(text("procedures_hint"), "hint"), body, margin=VIEW_MARGIN)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        for control in self._controls:
            control.setEnabled(False)
        self.events.currentRowChanged.connect(self._show_chosen)
        session.sighted.connect(self._follow)

    @property
    def chosen(self) -> Guidance:
        return self.guidance[self.events.currentRow()]

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self, *_: object) -> None:
        """A document may have been revised, or a choice made from the command line."""
        if self.isVisible() and not self._is_reading:
            self._read()

    def _read(self) -> None:
        def read() -> tuple[list[Guidance], Snapshot]:
            assistant = self._session.assistant
            site = assistant.lookout.look().site
            return overview(assistant.procedures, site, self._text.language), site

        self._is_reading = True
        self._session.procedures_lane.run(read, self._list, self._fail)

    def _fail(self, error: UserError) -> None:
        self._is_reading, self.guidance = False, []
        self.events.clear()
        self.detail.setWidget(label(self._text(error), "warning"))

    def _list(self, read: tuple[list[Guidance], Snapshot]) -> None:
        guidance, self._site = read
        self._is_reading = False
        if guidance == self.guidance:
            return
        wanted, self._wanted = self._wanted or (self.chosen.use if self.guidance else None), None
        self.events.clear()
        self.guidance = guidance
        for each in guidance:
            state = Phrase(f"procedure_state.{worded.state_of(each)}")
            summary = Joined([state, each.procedure and each.procedure.heading], " · ")
            words = self._text(lines(worded.use_name(each.use, self._site), summary))
            self.events.addItem(QListWidgetItem(icon(*STATE_ICONS[worded.state_of(each)]), words))
        self.events.setCurrentRow(next((n for n, each in enumerate(guidance) if each.use == wanted), 0))

    def _show_chosen(self, place: int) -> None:
        for control in self._controls:
            control.setEnabled(place >= 0)
        if place < 0:
            return
        guidance, text, site = self.chosen, self._text, self._site
        procedure, is_own = guidance.procedure, bool(guidance.kept and guidance.kept.use == guidance.use)
        blocks: list[Block] = [
            Heading(procedure.heading if procedure else worded.use_name(guidance.use, site)),
            Text(worded.state_text(guidance, site), "note"),
            *(Text(caution, "warning") for caution in worded.cautions(guidance)),
            *(worded.preview(procedure, site) if procedure else [Text(worded.absence(guidance))]),
        ]
        sources = worded.sources_of(procedure, [*procedure.contacts, *procedure.deadlines]) if procedure else []
        shown = styled(QWidget(), "clear")
        links = (source_link(source, text, self.cited.emit) for source in sources)
        shown.setLayout(column(blocks_view(blocks, text.language), *links, None))
        self.detail.setWidget(shown)
        self.keep.setEnabled(bool(guidance.found) and not (is_own and guidance.standing == "kept"))
        self.keep_none.setEnabled(not (is_own and worded.state_of(guidance) == "none_applies"))
        self.release.setEnabled(is_own)
        self.keep_all.setEnabled(any(each.standing == "proposed" for each in self.guidance))

    def _keep(self) -> None:
        if found := self.chosen.found:
            self._keep_for(self.chosen.use, found)

    def _keep_for(self, use: Use, found: Found) -> None:
        self._wanted = use
        self._supervise(lambda supervision: supervision.keep(use, found))

    def _keep_all(self) -> None:
        shown = self.guidance
        self._supervise(lambda supervision: supervision.keep_proposed(shown))

    def _for_chosen(self, act: Callable[[Supervision, Use], None]) -> None:
        use = self.chosen.use
        self._supervise(lambda supervision: act(supervision, use))

    def _pick(self) -> None:
        picker = ProcedurePicker(self._session, self._text, self._site, self.chosen.use, self._keep_for, self)
        open_dialog(picker, self._text("view_procedures"))

    def _supervise(self, act: Callable[[Supervision], None], pin: str = "") -> None:
        """The PIN is asked for until it is right, or the dialog is cancelled."""
        session, text, site = self._session, self._text, self._site

        def work() -> None:
            act(Supervision(session.assistant.procedures, session.assistant.access, site, text.language, pin))

        def refused(error: UserError) -> None:
            if isinstance(error, PinError):
                prompt = text(lines(error if pin else None, Phrase("window.pin")))
                ask_text(self, text, prompt, partial(self._supervise, act), echo=QLineEdit.EchoMode.Password)
            else:
                session.failed.emit(error)

        session.procedures_lane.run(work, lambda _: self._read(), refused)
