"""One document, read for its procedures."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from knowledge.base.wording import language_of
from knowledge.library import Document
from knowledge.pages import Citation, Page
from knowledge.procedures import data_sheets, duties
from knowledge.procedures.cues import CUES, Event, cue, event_called, events_named_in
from knowledge.procedures.matching import label_of, own_parts, points_for, telling_words
from knowledge.procedures.procedure import Procedure
from knowledge.procedures.steps import contents_of
from knowledge.sections import Section, sections_of


class Handbook:
    def __init__(self, title: str, pages: Iterable[Page], document: Document | None = None) -> None:
        """Without a document it has no pages to cite."""
        self.title, self.document, self.sections = title, document, sections_of(pages)
        self.language = language_of(" ".join(section.text for section in self.sections[:20]))
        self.is_for_desk = bool(cue("desk").search(" ".join([title, *(s.text for s in self.sections[:2])])))
        self.is_data_sheet = data_sheets.is_data_sheet(self.sections)
        self.substances = data_sheets.substance_names(self.sections) if self.is_data_sheet else []
        self.first_aid = data_sheets.first_aid_in(self.sections) if self.is_data_sheet else None
        self._responses: dict[str, list[tuple[float, Section]]] = {}

    def responses_to(self, event: Event) -> list[tuple[float, Section]]:
        """Each with its points."""
        if event.name not in self._responses:
            named = (section for section, words in self._candidates if event.names.search(words))
            scored = ((points_for(section, event, self.title), section) for section in named)
            self._responses[event.name] = [(p, section) for p, section in scored if p and contents_of(section).steps]
        return self._responses[event.name]

    @cached_property
    def _candidates(self) -> list[tuple[Section, str]]:
        return [(section, words) for section in self._for_the_site if (words := telling_words(section, self.title))]

    @property
    def _for_the_site(self) -> list[Section]:
        """A data sheet speaks for its substance alone."""
        return [] if self.is_data_sheet else self.sections

    @cached_property
    def directory(self) -> list[duties.Entry]:
        listed = (section for section in self._for_the_site if duties.is_listed_contact(section))
        return [entry for section in listed if (entry := duties.entry_in(section, self.citation([section])))]

    @cached_property
    def reporting(self) -> list[duties.Statement]:
        """What its sections on reporting and its lists of contacts say, apart from any within one event's procedure."""
        return [
            statement
            for section in self._for_the_site
            if duties.is_general_duty(section) and not cue("statute").search(section.text)
            for statement in duties.statements_in(section, self.citation([section]))
        ]

    def abridged(self) -> Self:
        """Without all that cannot answer unless someone picks it, so that a large library takes little memory."""
        found = [section for name in CUES["events"] for _, section in self.responses_to(event_called(name))]
        # For the types that only the site's detector knows
        found += [
            section for section, _ in self._candidates if cue("sighting").search(label_of(section)) and section.parent
        ]
        found += [*(statement.section for statement in self.reporting), *filter(None, [self.first_aid])]
        _ = self.directory
        wanted = {part for section in found for part in (*section.above(), *section.walk())}
        self.sections = [section for section in self.sections if section in wanted]
        self._candidates = [candidate for candidate in self._candidates if candidate[0] in wanted]
        for section in self.sections:
            section.children = [child for child in section.children if child in wanted]
        return self

    def procedure(self, section: Section, event: Event | None, others: Sequence[Handbook] = ()) -> Procedure:
        """Whom to tell and by when may stand elsewhere in this document or, failing that, in the others."""
        parts = [section, *(part for child in own_parts(section) for part in child.walk())]
        own = [s for part in parts for s in duties.statements_in(part, self.citation([part]), section.is_row)]
        elsewhere = [s for s in self._duties_elsewhere(event, own, others) if s.section not in parts] if event else []
        deadlines = [limit for s in own if (limit := s.limit)] or [limit for s in elsewhere if (limit := s.limit)]
        telling = [*own, *elsewhere]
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

    def _duties_elsewhere(
        self, event: Event, own: Sequence[duties.Statement], others: Sequence[Handbook]
    ) -> list[duties.Statement]:
        """Another document only fills a gap."""
        found = duties.duties_about(event, self.reporting, is_own_document=True)
        lacks_limit, lacks_call = not any(s.limit for s in (*own, *found)), not duties.calls_in([*own, *found])
        for book in others if lacks_limit or lacks_call else ():
            about = duties.duties_about(event, book.reporting, is_own_document=False)
            if wanted := [s for s in about if (lacks_limit and s.limit) or (lacks_call and s.contact)]:
                return found + wanted
        return found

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
    """With its number, as the document has it. A bare "Response" comes with what it is a response to."""
    if (
        section.is_title
        and section.parent
        and events_named_in(section.parent.words)
        and not events_named_in(section.words)
    ):
        return f"{heading_of(section.parent)} › {section.text}"
    return section.text if section.is_title else label_of(section) or section.words[:60]
