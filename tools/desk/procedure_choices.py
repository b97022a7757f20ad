"""What a supervisor can choose among, and the keeping of a choice."""

from collections.abc import Sequence
from itertools import islice
from typing import get_args

from knowledge.base.wording import Joined, Language, Phrase, problem, say
from knowledge.procedures.bookmark import Bookmark
from knowledge.procedures.cues import events_named_in
from knowledge.procedures.duties import is_listed_contact
from knowledge.procedures.handbook import heading_of
from knowledge.procedures.matching import label_of
from knowledge.procedures.steps import contents_of
from knowledge.sections import Section
from tools.access import Access
from tools.desk import kept_procedures
from tools.desk.emergencies import EMERGENCY
from tools.desk.kept_procedures import KEPT, KEPT_NONE, RELEASED, Use, kept_in
from tools.desk.procedure_wording import use_name
from tools.desk.procedures import Found, Guidance, Procedures
from tools.sites.alarms import gravest_first
from tools.sites.site import DetectionType, Snapshot

REPORTED_KINDS = ("injury", "entrapment", "shock", "spill", "exposure", EMERGENCY)
"""Emergencies that someone reports, and no camera detects."""
MOST_LISTED, MOST_STEPS = 200, 60


def kinds_at(site: Snapshot) -> list[str]:
    detected = gravest_first([*get_args(DetectionType), *(kind for c in site.cameras for kind in c.targets)])
    return list(dict.fromkeys([*detected, *REPORTED_KINDS]))


def overview(procedures: Procedures, site: Snapshot, language: Language) -> list[Guidance]:
    """Each kind of event, followed by the areas and cameras for which something else is kept."""
    kept = kept_in(procedures.logbook)
    kinds = dict.fromkeys([*kinds_at(site), *(use.kind for use in kept)])
    uses = dict.fromkeys(use for kind in kinds for use in [Use(kind), *kept] if use.kind == kind)
    return procedures.for_uses(list(uses), site, language)


def sections_in(procedures: Procedures, document: str, words: str = "") -> list[Found]:
    """Those that could be a procedure and hold all the words; first those that have them in their heading."""
    book = next((book for book in procedures.shelf.handbooks() if book.title == document), None)
    if not book:
        raise problem("no_such_document", title=document)
    book, wanted = procedures.shelf.whole(book), words.casefold().split()

    def holds(text: str) -> bool:
        return all(word in text.casefold() for word in wanted)

    labelled = (section for section in book.sections if label_of(section) and not is_listed_contact(section))
    # Rows and paragraphs are many, so they are listed only if they name an event or are searched for.
    listed = (s for s in labelled if s.is_title or wanted or events_named_in(label_of(s)))
    candidates = [section for section in listed if holds(section.whole_text)]
    candidates.sort(key=lambda section: not holds(heading_of(section)))
    return list(islice((Found(book, section) for section in candidates if _is_usable(section)), MOST_LISTED))


def _is_usable(section: Section) -> bool:
    return 0 < len(contents_of(section).steps) <= MOST_STEPS


class Supervision:
    """The PIN is checked here, where one is set, unless a supervisor is signed in."""

    def __init__(
        self, procedures: Procedures, access: Access, site: Snapshot, language: Language, pin: str = ""
    ) -> None:
        access.require_supervisor(pin)
        self._logbook, self._site, self._language = procedures.logbook, site, language

    def keep(self, use: Use, found: Found) -> None:
        section = Phrase("procedure.named", heading=heading_of(found.section), document=found.book.title)
        self._record(KEPT, use, section, Bookmark.at(found.book, found.section))

    def keep_proposed(self, guidance: Sequence[Guidance]) -> None:
        for each in guidance:
            if each.found and each.standing == "proposed":
                self.keep(each.use, each.found)

    def keep_none(self, use: Use) -> None:
        self._record(KEPT_NONE, use)

    def release(self, use: Use) -> None:
        if use not in kept_in(self._logbook):
            raise problem("nothing_kept", use=use_name(use, self._site))
        self._record(RELEASED, use)

    def _record(self, kind: str, use: Use, section: object = None, bookmark: Bookmark | None = None) -> None:
        text = say(Joined([use_name(use, self._site), section], ": "), self._language)
        kept_procedures.record(self._logbook, kind, use, text, bookmark)
