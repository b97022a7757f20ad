"""Picking the section that says what to do about a kind of event, and where that holds."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from app.ui.block_view import blocks_view
from app.ui.session import Session
from app.ui.widgets import Translator, button, choice, column, entry, label, line, named, plain_list, row, styled
from knowledge.base.visible import displayable
from knowledge.procedures.handbook import Handbook
from knowledge.procedures.procedure import Procedure
from tools.blocks import Heading
from tools.desk import procedure_wording as worded
from tools.desk.kept_procedures import Use
from tools.desk.procedure_choices import sections_in
from tools.desk.procedures import Found
from tools.sites.site import Snapshot

SIZE = (900, 560)
SEARCH_AFTER_MS = 200


class ProcedurePicker(QDialog):
    def __init__(
        self,
        session: Session,
        text: Translator,
        site: Snapshot,
        use: Use,
        on_pick: Callable[[Use, Found], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._session, self._text, self._site = session, text, site
        self._found: list[Found] = []
        self._uses = [
            Use(use.kind),
            *(Use(use.kind, area.id) for area in site.areas),
            *(Use(use.kind, camera=camera.id) for camera in site.cameras),
        ]
        self._uses += [use] * (use not in self._uses)
        self.place = choice(text("procedure_place"), {})
        self.place.addItems([self._place_text(each) for each in self._uses])
        self.place.setCurrentIndex(self._uses.index(use))
        self.document = choice(text("procedure_document"), {text("procedure_proposals"): ""})
        self.words, self.sections = entry(text("procedure_search")), plain_list(text("procedure_sections"))
        self.words.setPlaceholderText(text("procedure_search"))
        self._preview = named(QScrollArea(widgetResizable=True), text("procedure_preview"))
        self.keep = button(text("procedure_keep"), self.accept, "primary")
        self._pause = QTimer(self, singleShot=True, interval=SEARCH_AFTER_MS)
        self._lay_out(use)
        self._pause.timeout.connect(self._search)
        self.words.textChanged.connect(lambda: self._pause.start())
        self.document.currentIndexChanged.connect(self._search)
        self.place.currentIndexChanged.connect(lambda: None if self.document.currentData() else self._search())
        self.sections.currentRowChanged.connect(self._look_at)
        self.accepted.connect(lambda: on_pick(self.use, self._found[self.sections.currentRow()]))
        session.procedures_lane.run(lambda: session.assistant.procedures.shelf.handbooks(), self._offer_documents)
        self._search()

    @property
    def use(self) -> Use:
        return self._uses[self.place.currentIndex()]

    def _lay_out(self, use: Use) -> None:
        text = self._text
        for box in (self.place, self.document):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(24)
        head = row(line(text(worded.event_name(use.kind)), "heading"), None, line(text("procedure_place")), self.place)
        body = row(column(self.document, self.words, self.sections), self._preview)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.setLayout(column(head, body, row(None, button(text("cancel"), self.reject), self.keep), margin=18))
        self.resize(*SIZE)

    def _place_text(self, use: Use) -> str:
        key = "procedure_at_camera" if use.camera else "procedure_in_area" if use.area else "procedure_anywhere"
        return self._text(key, place=worded.place_name(use, self._site))

    def _offer_documents(self, books: list[Handbook]) -> None:
        for book in books:
            self.document.addItem(displayable(book.title), book.title)

    def _search(self) -> None:
        use, document, words = self.use, self.document.currentData(), self.words.text()

        def find() -> list[Found]:
            procedures = self._session.assistant.procedures
            if document:
                return sections_in(procedures, document, words)
            return procedures.proposals(use, self._site, self._text.language)

        self.keep.setEnabled(False)
        self.words.setEnabled(bool(document))
        self._session.procedures_lane.run(find, self._list)

    def _list(self, found: list[Found]) -> None:
        self.sections.clear()
        self._found = found
        self.sections.addItems(
            [self._text(worded.section_choice(each, not self.document.currentData())) for each in found]
        )
        self.sections.setCurrentRow(0)
        if not found:
            hint = "procedure_no_match" if self.document.currentData() else "procedure_no_proposal"
            self._preview.setWidget(label(self._text(hint), "hint"))

    def _look_at(self, place: int) -> None:
        self.keep.setEnabled(False)
        if place >= 0:
            found, kind = self._found[place], self.use.kind
            self._session.procedures_lane.run(
                lambda: (found, self._session.assistant.procedures.read(found, kind)), self._show
            )

    def _show(self, read: tuple[Found, Procedure]) -> None:
        found, procedure = read
        if self._found and found is self._found[self.sections.currentRow()]:
            shown = styled(QWidget(), "clear")
            blocks = [Heading(procedure.heading), *worded.preview(procedure, self._site)]
            shown.setLayout(column(blocks_view(blocks, self._text.language), None, margin=8))
            self._preview.setWidget(shown)
            self.keep.setEnabled(True)
