"""Which section says what to do about an event at a place: the one kept, or else one that is plainly about it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Literal

from knowledge.base.wording import Language
from knowledge.procedures.bookmark import Bookmark
from knowledge.procedures.cues import event_called
from knowledge.procedures.handbook import Handbook
from knowledge.procedures.matching import label_of
from knowledge.procedures.procedure import Deadline, Procedure
from knowledge.procedures.shelf import Shelf
from knowledge.sections import Section
from tools.desk.kept_procedures import Kept, Use, kept_in
from tools.desk.logbook import Logbook
from tools.desk.practice_procedures import practice_handbook
from tools.shifts import Shifts
from tools.sites.alarms import Alarm
from tools.sites.site import Named, Site, Snapshot

Standing = Literal["kept", "changed", "proposed", "practice", "none"]
"""A changed section was kept, and has been reworded since."""
# Beside a section's own points, which run from 3 to 6
ALREADY_BEGUN = 10.0
FOR_THIS_PLACE = 3.0
FOR_THE_DESK = 1.5  # The control room's own rules come before a general manual.
IN_THE_LANGUAGE = 1.0
FOR_ANOTHER_PLACE = -3.0


@dataclass(frozen=True)
class Found:
    book: Handbook
    section: Section


@dataclass(frozen=True)
class Guidance:
    use: Use
    standing: Standing = "none"
    procedure: Procedure | None = None
    found: Found | None = None
    kept: Kept | None = None
    """The supervisor's choice that applies, even if its section is gone."""

    @property
    def is_gone(self) -> bool:
        return bool(self.kept and self.kept.bookmark and self.standing not in ("kept", "changed"))


class Procedures:
    """For any thread but the window's."""

    def __init__(self, shelf: Shelf, logbook: Logbook, site: Callable[[], Site], shifts: Callable[[], Shifts]) -> None:
        self.shelf, self.logbook, self._site, self._shifts = shelf, logbook, site, shifts

    def for_alarm(self, alarm: Alarm, site: Snapshot, language: Language, begun: str = "") -> Guidance:
        return self.for_uses([use_of(alarm, site)], site, language, begun)[0]

    def for_uses(self, uses: Sequence[Use], site: Snapshot, language: Language, begun: str = "") -> list[Guidance]:
        """`begun` is the title of a document whose steps are being worked through."""
        search = _Search(self.shelf, self.shelf.handbooks(), kept_in(self.logbook), site, language, begun)
        return [self._or_practice(search.guidance(use), language) for use in uses]

    def proposals(self, use: Use, site: Snapshot, language: Language) -> list[Found]:
        """The best first."""
        search = _Search(self.shelf, self.shelf.handbooks(), {}, site, language)
        found = (search.proposals(replace(use, kind=wider.name)) for wider in event_called(use.kind).with_wider)
        return list(dict.fromkeys(proposal for proposals in found for proposal in proposals))

    def read(self, found: Found, kind: str) -> Procedure:
        return _procedure(found, kind, tuple(self.shelf.handbooks()))

    def due(
        self, procedure: Procedure | None, start: datetime, site: Snapshot
    ) -> list[tuple[Deadline, datetime | None]]:
        """The soonest first, by the site's clock."""
        start = start.astimezone(site.now.tzinfo)

        def moment(deadline: Deadline) -> datetime | None:
            if deadline.by_end_of_shift:
                return self._shifts().at(start).end
            return start + deadline.within if deadline.within else None

        deadlines = [(deadline, moment(deadline)) for deadline in (procedure.deadlines if procedure else [])]
        return sorted(deadlines, key=lambda pair: (not pair[1], pair[1] or start))

    def _or_practice(self, guidance: Guidance, language: Language) -> Guidance:
        """Never for a real site, nor for one that was seeded from a file."""
        if guidance.procedure or guidance.kept or self._site().id != "practice":
            return guidance
        book = practice_handbook(language)
        for _, section in book.responses_to(event_called(guidance.use.kind)):
            procedure = book.procedure(section, None)
            # Ticks carry over to the other language.
            steps = [replace(step, key=f"{guidance.use.kind} {n}") for n, step in enumerate(procedure.steps)]
            return replace(guidance, standing="practice", procedure=replace(procedure, steps=steps))
        return guidance


def use_of(alarm: Alarm, site: Snapshot) -> Use:
    """By its gravest type."""
    return next((Use.at(alarm.types[0], c) for c in site.cameras if c.id == alarm.camera), Use(alarm.types[0]))


@dataclass(frozen=True)
class _Search:
    shelf: Shelf
    books: list[Handbook]
    kept: dict[Use, Kept]
    site: Snapshot
    language: Language
    begun: str = ""

    def guidance(self, use: Use) -> Guidance:
        """Where there is nothing for the event itself, as for smoke, there may be for what it is a case of."""
        gone: Kept | None = None
        for wider in event_called(use.kind).with_wider:
            own = replace(use, kind=wider.name)
            for kept in (self.kept[known] for known in own.narrowest_first if known in self.kept):
                if not kept.bookmark:
                    return Guidance(use, kept=gone or kept)
                if found := self._marked(kept.bookmark):
                    standing: Standing = "kept" if kept.bookmark.is_unchanged(found.section) else "changed"
                    return self._with(Guidance(use, "proposed" if gone else standing, kept=gone or kept), found)
                gone = gone or kept
            if proposals := self.proposals(own):
                return self._with(Guidance(use, "proposed", kept=gone), proposals[0])
        return Guidance(use, kept=gone)

    def proposals(self, use: Use) -> list[Found]:
        scored = [
            (points + place + self._preference(book), Found(book, section))
            for book in self.books
            for points, section in book.responses_to(event_called(use.kind))
            if (place := self._place_points(section, use)) >= 0 or not (use.area or use.camera)
        ]
        return [found for _, found in sorted(scored, key=lambda pair: -pair[0])]

    def _preference(self, book: Handbook) -> float:
        is_in_language, is_begun = book.language == self.language, book.title == self.begun
        return FOR_THE_DESK * book.is_for_desk + IN_THE_LANGUAGE * is_in_language + ALREADY_BEGUN * is_begun

    def _place_points(self, section: Section, use: Use) -> float:
        """By the site's cameras and areas that its heading names, or the one above that."""
        above = section.parent if section.parent and section.parent.parent else None
        title = " ".join(label_of(part) for part in (above, section) if part).casefold()
        cameras = [camera for camera in self.site.cameras if _is_named(camera, title)]
        areas = [area.id for area in self.site.areas if _is_named(area, title)]
        own_area = use.area or next((camera.area for camera in self.site.cameras if camera.id == use.camera), "")
        if any(camera.id == use.camera for camera in cameras):
            return FOR_THIS_PLACE + 1
        return FOR_THIS_PLACE if own_area in areas and not cameras else FOR_ANOTHER_PLACE if cameras or areas else 0

    def _marked(self, bookmark: Bookmark) -> Found | None:
        book = bookmark.book_among(self.books, self.shelf.library)
        book = book and self.shelf.whole(book)
        section = book and _section_at(bookmark, book)
        return Found(book, section) if book and section else None

    def _with(self, guidance: Guidance, found: Found) -> Guidance:
        return replace(guidance, procedure=_procedure(found, guidance.use.kind, tuple(self.books)), found=found)


@lru_cache(64)
def _procedure(found: Found, kind: str, books: tuple[Handbook, ...]) -> Procedure:
    others = [book for book in books if book.title != found.book.title]
    return found.book.procedure(found.section, event_called(kind), others)


_section_at = lru_cache(64)(Bookmark.section_in)


def _is_named(place: Named, title: str) -> bool:
    """Not "Services" in "emergency services"."""
    names = [name for name in map(str.casefold, [place.name, *place.aliases]) if name in title]
    return any(re.search(rf"(?<![^\W\d])(?<!emergency ){re.escape(name)}(?![a-z\d])", title) for name in names)
