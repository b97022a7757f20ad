"""A procedure for its card: the deadline, who to call, warnings, and steps to tick."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QFrame, QLabel, QWidget

from app.ui.block_view import blocks_view
from app.ui.icons import Glyph
from app.ui.session import Session
from app.ui.widgets import Translator, button, column, label, named, restyle, row, selectable, styled
from knowledge.base.wording import Phrase, UserError
from knowledge.pages import Citation
from knowledge.procedures.procedure import Procedure, Quoted, Step
from tools.blocks import Text
from tools.desk import procedure_wording as worded
from tools.desk.checklists import STEP_DONE, STEP_REOPENED, STEP_SKIPPED, Checklist, Checklists, Subject
from tools.desk.logbook import Entry
from tools.sites.lookout import Sight
from tools.sites.site import Snapshot

SOON_S = 15 * 60
TOP = Qt.AlignmentFlag.AlignTop


class ChecklistView(QFrame):
    """It reads and writes in a lane of the session, and keeps itself current while it is shown."""

    changed = Signal(object)
    """The Checklist, whenever it is not as it was."""
    marked = Signal()
    cited = Signal(object)

    def __init__(self, session: Session, text: Translator, subject: Subject) -> None:
        super().__init__()
        self.setObjectName("checklist")
        self._session, self._text, self._subject = session, text, subject
        self.checklist: Checklist | None = None
        self.steps: dict[str, StepRow] = {}
        self._countdowns: list[tuple[QLabel, datetime]] = []
        self._waiting = 0
        self._body: QWidget = label(text("steps_loading"), "hint")
        self._progress, self._trouble = label(), label(style="warning")
        self._layout = column(self._body, self._trouble)
        self.setLayout(self._layout)
        self._trouble.hide()
        session.sighted.connect(self._follow)
        self.refresh()

    def refresh(self) -> None:
        self._run(lambda checklists, site: checklists.of(self._subject, site, self._text.language))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self, sight: Sight | None = None) -> None:
        if self.isVisible() and not self._waiting:
            self.refresh()

    def _mark(self, key: str, kind: str) -> None:
        self.marked.emit()
        self._trouble.hide()
        self._run(lambda checklists, site: checklists.mark(self._subject, site, self._text.language, key, kind))

    def _run(self, work: Callable[[Checklists, Snapshot], Checklist]) -> None:
        def job() -> tuple[Checklist, Snapshot]:
            assistant = self._session.assistant
            site = assistant.lookout.last.site
            site = site if site.cameras else assistant.lookout.look().site
            return work(assistant.checklists, site), site

        self._waiting += 1
        self._session.procedures_lane.run(job, self._show, self._fail)

    def _fail(self, error: UserError) -> None:
        self._waiting -= 1
        self._trouble.setText(self._text(error))
        self._trouble.show()
        for step in self.steps.values():
            step.show_again()

    def _show(self, result: tuple[Checklist, Snapshot]) -> None:
        self._waiting -= 1
        if self._waiting:  # It would take back the tick that is on its way.
            return
        before, (checklist, site) = self.checklist, result
        self.checklist = checklist
        if not before or _outline(before) != _outline(checklist):
            self._trouble.hide()
            self._rebuild(checklist)
        for key, step in self.steps.items():
            entry = checklist.ticks.get(key)
            step.show_tick(entry, self._text(worded.tick_note(entry, site)) if entry else "")
        self._progress.setText(self._text("steps_closed", closed=len(checklist.ticks), total=len(checklist.steps)))
        for countdown, due in self._countdowns:
            countdown.setText(self._text(worded.countdown(due, site)))
            is_pressing = (due - site.now).total_seconds() < SOON_S and not checklist.is_closed
            restyle(countdown, "deadline_pressing" if is_pressing else "strong")
        if checklist != before:
            self.changed.emit(checklist)

    def _rebuild(self, checklist: Checklist) -> None:
        self.steps, self._countdowns, self._progress = {}, [], label(style="small")
        body, layout = styled(QWidget(), "clear"), column()
        layout.setSpacing(5)
        body.setLayout(layout)
        for caution in worded.cautions(checklist.guidance):
            layout.addWidget(label(self._text(caution), "checklist_caution"))
        if procedure := checklist.procedure:
            self._add_steps(layout, checklist, procedure)
            self._add_sources(layout, checklist, procedure)
        else:
            layout.addWidget(label(self._text(worded.absence(checklist.guidance)), "hint"))
        self._layout.replaceWidget(self._body, body)
        self._body.hide()
        self._body.deleteLater()
        self._body = body

    def _add_steps(self, layout: QBoxLayout, checklist: Checklist, procedure: Procedure) -> None:
        self._progress.setWordWrap(False)
        head = row(label(procedure.heading, "strong"), self._progress)
        head.setStretch(0, 1)
        layout.addLayout(head)
        self._add_deadlines(layout, checklist, procedure)
        self._add_contacts(layout, procedure)
        for warning in procedure.warnings:
            layout.addWidget(blocks_view([Text(warning, "warning")], self._text.language))
        group = ""
        for step in procedure.steps:
            if group != (group := step.group) and group:
                layout.addWidget(label(group, "checklist_group"))
            self.steps[step.key] = StepRow(step, self._text, partial(self._mark, step.key))
            layout.addWidget(self.steps[step.key])
        for note in procedure.notes:
            layout.addWidget(selectable(note, "small"))

    def _add_deadlines(self, layout: QBoxLayout, checklist: Checklist, procedure: Procedure) -> None:
        text, steps = self._text, [step.text for step in procedure.steps]
        lines: list[QWidget] = []
        for deadline, due in checklist.deadlines:
            if due:
                self._countdowns.append((label(style="strong"), due))
                lines.append(self._countdowns[-1][0])
            if not due or len(checklist.deadlines) > 1 or not any(deadline.text in step for step in steps):
                lines.append(selectable(worded.quoted_text(deadline, procedure), "small"))
        if lines:
            layout.addLayout(_beside("clock", label(text(Phrase("procedure.deadline")), "small"), *lines))

    def _add_contacts(self, layout: QBoxLayout, procedure: Procedure) -> None:
        if contacts := _contacts(procedure):
            numbers = selectable("\n".join(worded.quoted_text(c, procedure) for c in contacts), "strong")
            layout.addLayout(_beside("phone", label(self._text(Phrase("procedure.contact")), "small"), numbers))

    def _add_sources(self, layout: QBoxLayout, checklist: Checklist, procedure: Procedure) -> None:
        text = self._text
        for source in worded.sources_of(procedure, [*_contacts(procedure), *procedure.deadlines]):
            layout.addWidget(source_link(source, text, self.cited.emit))
        if checklist.guidance.standing == "proposed":
            layout.addWidget(label(text("steps_proposed"), "small"))


class StepRow(QWidget):
    """A box's own text cannot wrap, so the step stands beside it, and a click on either ticks it."""

    def __init__(self, step: Step, text: Translator, on_mark: Callable[[str], object]) -> None:
        super().__init__()
        self.setObjectName("clear")
        self._entry: Entry | None = None
        self.box = named(QCheckBox(), step.text)
        self.box.clicked.connect(lambda is_ticked: on_mark(STEP_DONE if is_ticked else STEP_REOPENED))
        self.skip = named(button(text("step_skip"), lambda: on_mark(STEP_SKIPPED), "step_skip"), text("step_skip_hint"))
        self.skip.setToolTip(text("step_skip_hint"))
        self._words, self.note = label(step.text), label(style="small")
        # A tick must not move the next step from under the pointer, so its note has its line from the start.
        self.note.setWordWrap(False)
        self.note.setMinimumWidth(1)
        foot = row(self.note, self.skip)
        foot.setStretch(0, 1)
        words = column(self._words, foot)
        words.setSpacing(0)
        layout = row()
        layout.setSpacing(2)
        layout.addWidget(self.box, 0, TOP)
        layout.addLayout(words, 1)
        self.setLayout(layout)
        policy = self.skip.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.skip.setSizePolicy(policy)

    def show_tick(self, entry: Entry | None, note: str) -> None:
        self._entry = entry
        self.note.setText(note)
        self.show_again()

    def show_again(self) -> None:
        """As the logbook has it."""
        self.box.setChecked(bool(self._entry))
        self.skip.setVisible(not self._entry)
        is_skipped = self._entry and self._entry.kind == STEP_SKIPPED
        restyle(self._words, "step_skipped" if is_skipped else "step_done" if self._entry else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._words.geometry().contains(event.position().toPoint()):
            self.box.click()


def source_link(source: Citation, text: Translator, on_click: Callable[[Citation], object]) -> QWidget:
    name = text(Phrase("reply.source", file=source.title, page=source.page))
    link = button(name, partial(on_click, source), "link", "file-text")
    link.setMinimumWidth(1)  # A long name must not widen the card.
    return link


def _contacts(procedure: Procedure) -> list[Quoted]:
    return procedure.contacts or [c for c in procedure.calls if not any(c.text in s.text for s in procedure.steps)]


def _outline(checklist: Checklist) -> object:
    guidance = checklist.guidance
    return guidance.procedure, guidance.standing, guidance.kept, checklist.deadlines


def _beside(icon_name: str, *parts: QWidget) -> QBoxLayout:
    lines, layout = column(*parts), row()
    lines.setSpacing(0)
    layout.addWidget(Glyph(icon_name, "dim"), 0, TOP)
    layout.addLayout(lines, 1)
    return layout
