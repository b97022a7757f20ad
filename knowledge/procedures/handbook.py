"""One document, read for its procedures."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from knowledge.library import Document
from knowledge.pages import Citation, Page
from knowledge.procedures import data_sheets, duties
from knowledge.procedures.cues import Event, events_named_in
from knowledge.procedures.matching import label_of, own_parts, points_for
from knowledge.procedures.procedure import Procedure
from knowledge.procedures.steps import contents_of
from knowledge.sections import Section, sections_of


class Handbook:
    def __init__(self, title: str, pages: Iterable[Page], document: Document | None = None) -> None:
        """Without a document it has no pages to cite."""
        self.title, self.document, self.sections = title, document, sections_of(pages)
        self.is_data_sheet = data_sheets.is_data_sheet(self.sections)
        self.substances = data_sheets.substance_names(self.sections) if self.is_data_sheet else []
        self.first_aid = data_sheets.first_aid_in(self.sections) if self.is_data_sheet else None
        self._responses: dict[str, list[tuple[float, Section]]] = {}

    def responses_to(self, event: Event) -> list[tuple[float, Section]]:
        """Each with its points. A data sheet speaks for its substance alone, and never for the site."""
        if event.name not in self._responses:
            sections = [] if self.is_data_sheet else self.sections
            scored = ((points_for(section, event, self.title), section) for section in sections)
            self._responses[event.name] = [(p, section) for p, section in scored if p and contents_of(section).steps]
        return self._responses[event.name]

    @cached_property
    def directory(self) -> list[duties.Entry]:
        listed = [] if self.is_data_sheet else [s for s in self.sections if duties.is_under(s, "contacts_title")]
        return [entry for section in listed if (entry := duties.entry_in(section, self.citation([section])))]

    @cached_property
    def reporting(self) -> list[duties.Statement]:
        """What its sections on reporting and its lists of contacts say."""
        purposes = ("reporting_title", "contacts_title")
        return [
            statement
            for section in ([] if self.is_data_sheet else self.sections)
            if not section.is_title and any(duties.is_under(section, purpose) for purpose in purposes)
            for statement in duties.statements_in(section, self.citation([section]))
        ]

    def procedure(self, section: Section, event: Event | None, others: Sequence[Handbook] = ()) -> Procedure:
        """Whom to tell and by when may stand elsewhere in this document or, failing that, in the others."""
        parts = [section, *(part for child in own_parts(section) for part in child.walk())]
        own = [s for part in parts for s in duties.statements_in(part, self.citation([part]), section.is_row)]
        elsewhere = self._duties_elsewhere(event, others) if event else []
        deadlines = [limit for s in own if (limit := s.limit)] or [limit for s in elsewhere if (limit := s.limit)]
        telling = [*own, *(statement for statement in elsewhere if statement.section not in parts)]
        directory = [entry for book in (self, *others) for entry in book.directory]
        pages = dict.fromkeys(part.page.number for part in parts)
        sources = (self.citation([part for part in parts if part.page.number == number]) for number in pages)
        contents = contents_of(section)
        return Procedure(
            self.title,
            heading_of(section),
            contents.steps,
            contents.warnings,
            contents.notes,
            [source.model_copy(update={"continues": bool(n)}) for n, source in enumerate(sources) if source],
            duties.calls_in(telling),
            duties.contacts_for(telling, directory),
            deadlines,
        )

    def _duties_elsewhere(self, event: Event, others: Sequence[Handbook]) -> list[duties.Statement]:
        for book in (self, *others):
            # Another procedure's part on reporting is its own.
            general = [s for s in book.reporting if not book.is_in_a_procedure(s.section)]
            if found := duties.duties_about(event, general, is_own_document=book is self):
                return found
        return []

    def is_in_a_procedure(self, section: Section) -> bool:
        owners = [above for above in section.above() if above.is_title][1:2]
        return any(owner.parent and events_named_in(owner.words) - {"emergency"} for owner in owners)

    def citation(self, parts: Sequence[Section]) -> Citation | None:
        """Of sections on one page."""
        if not self.document:
            return None
        page = parts[0].page
        return Citation(
            document=self.document.id,
            file=self.document.name,
            title=self.title,
            page=page.number,
            quote="\n".join(part.text for part in parts),
            label=page.label,
            is_in_reply=True,
            by_ocr=page.by_ocr,
            boxes=[part.block.box for part in parts],
            turn=page.turn,
        )


def heading_of(section: Section) -> str:
    """With its number, as the document has it."""
    return section.text if section.is_title else label_of(section) or section.words[:60]
