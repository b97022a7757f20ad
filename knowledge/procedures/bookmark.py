"""A place in a document that is found again in its later revisions."""

from typing import Self

from pydantic import BaseModel

from knowledge.base.files import fingerprint
from knowledge.library import Library
from knowledge.procedures.handbook import Handbook, heading_of
from knowledge.procedures.matching import label_of
from knowledge.sections import Section
from knowledge.terms import dimension_of, terms_of

ALIKE, BARELY_ALIKE = 0.6, 0.3  # shares of terms in common: under another heading, and under one of several alike


class Bookmark(BaseModel, frozen=True):
    """It holds none of the section's text, which may be from a document that needs a password."""

    document: str
    file: str
    """The hash of its content, by which it is known after a change of name."""
    heading: str
    label: str
    within: str
    wording: str
    terms: frozenset[int]

    @classmethod
    def at(cls, book: Handbook, section: Section) -> Self:
        return cls(
            document=book.title,
            file=book.document.original.name if book.document else "",
            heading=heading_of(section),
            label=_label(section),
            within=_label(section.parent),
            wording=_wording(section),
            terms=_terms(section),
        )

    def book_among(self, books: list[Handbook], library: Library) -> Handbook | None:
        for book in books:
            versions = [book.document, *library.revisions_before(book.document)] if book.document else []
            if any(version.original.name == self.file for version in versions):
                return book
        return next((book for book in books if book.title == self.document), None)

    def section_in(self, book: Handbook) -> Section | None:
        """Renumbered, moved, retitled or reworded, but never merely whatever now has its number."""

        def likeness(section: Section) -> tuple[float, bool]:
            terms = _terms(section)
            return len(terms & self.terms) / (len(terms | self.terms) or 1), _label(section.parent) == self.within

        namesakes = [section for section in book.sections if _label(section) == self.label]
        in_place = [section for section in namesakes if _label(section.parent) == self.within]
        if found := in_place or [section for section in namesakes if likeness(section)[0] >= BARELY_ALIKE]:
            return max(found, key=likeness)
        nearest = max((section for section in book.sections if label_of(section)), key=likeness, default=None)
        return nearest if nearest and likeness(nearest)[0] >= ALIKE else None

    def is_unchanged(self, section: Section) -> bool:
        return _wording(section) == self.wording


def _label(section: Section | None) -> str:
    return "".join(label_of(section).casefold().split()) if section else ""


def _wording(section: Section) -> str:
    """Whatever the numbering and the line breaks."""
    return fingerprint("".join("".join(part.words.split()) for part in section.walk()))


def _terms(section: Section) -> frozenset[int]:
    return frozenset(map(dimension_of, terms_of(" ".join(part.words for part in section.walk()))))
