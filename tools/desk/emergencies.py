"""An emergency that the operator has reported, and what the documents say to do about it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, cast

from knowledge.base.wording import Language
from knowledge.procedures import data_sheets
from knowledge.procedures.cues import event_called
from knowledge.procedures.handbook import Handbook
from knowledge.procedures.procedure import Procedure
from tools.desk.kept_procedures import Use
from tools.desk.logbook import Entry, Logbook
from tools.desk.procedures import Guidance, Procedures
from tools.sites.site import Snapshot

EMERGENCY = "emergency"
"""The kind of its entry in the logbook, and of the steps for any emergency at all."""
EMERGENCY_CLOSED = "emergency_closed"
HAZARDS = ("fire", "exposure", "spill", "smoke")
HARMS = ("shock", "entrapment", "fall", "injury")
"""In each, the most telling first: someone who is down after a shock needs the steps for a shock."""


@dataclass(frozen=True)
class Emergency:
    description: str
    cameras: tuple[str, ...]
    at: datetime

    @classmethod
    def of(cls, entry: Entry) -> Emergency:
        return cls(entry.text, (entry.camera,) if entry.camera else (), entry.at)

    def kinds(self, names_substance: bool = False) -> list[str]:
        """At most one hazard and one harm, since a fire may also have hurt someone."""
        hazard, harm = (
            [k for k in kinds if event_called(k).is_told_by(self.description)] for kinds in (HAZARDS, HARMS)
        )
        return [*(hazard[:1] or ["spill"] * names_substance), *harm[:1]]


@dataclass(frozen=True)
class Advice:
    guidance: list[Guidance]
    """Each has a procedure, and none the same."""
    first_aid: dict[str, Procedure]
    """By the name of the substance."""
    elsewhere: list[Procedure]
    """Where the report does not tell its kind: the site's procedures for each, to choose from."""

    def as_one(self, emergency: Emergency) -> Guidance:
        """For a single checklist, in which each procedure is a group of steps."""
        first = self.guidance[0] if self.guidance else Guidance(Use([*emergency.kinds(), EMERGENCY][0]))
        parts = [*(each.procedure for each in self.guidance if each.procedure), *self.first_aid.values()]
        if not parts:
            return first
        whole, *others = parts
        for part in others:
            known = {step.key for step in whole.steps}
            added = [replace(step, group=step.group or part.heading) for step in part.steps if step.key not in known]
            lists = {
                name: [*getattr(whole, name), *(x for x in getattr(part, name) if x not in getattr(whole, name))]
                for name in ("warnings", "notes", "sources", "calls", "contacts", "deadlines")
            }
            whole = replace(whole, steps=[*whole.steps, *added], **cast("dict[str, Any]", lists))
        return replace(first, procedure=whole)


def open_emergencies(logbook: Logbook) -> list[Entry]:
    """Those that were reported and that nobody has closed, newest first."""
    return logbook.entries(EMERGENCY, only_open=True)


def advice_for(emergency: Emergency, procedures: Procedures, site: Snapshot, language: Language) -> Advice:
    """The practice procedures never answer: the emergency may be real, and their numbers are not."""
    sheets = _sheets_named(emergency.description, procedures.shelf.handbooks(), language)
    camera = next((camera for camera in site.cameras if (camera.id,) == emergency.cameras), None)
    for kinds in (emergency.kinds(bool(sheets)), [EMERGENCY]):
        guidance = procedures.for_uses([Use.at(kind, camera) for kind in kinds], site, language)
        if found := {tuple(each.procedure.steps): each for each in reversed(guidance) if each.found and each.procedure}:
            break
    first_aid = {name: book.procedure(section, None) for name, book in sheets.items() if (section := book.first_aid)}
    is_untold = not found and not emergency.kinds(bool(sheets))
    others = procedures.for_uses([Use.at(kind, camera) for kind in (*HAZARDS, *HARMS) if is_untold], site, language)
    elsewhere = {each.procedure.heading: each.procedure for each in others if each.found and each.procedure}
    return Advice([each for each in guidance if each in found.values()], first_aid, list(elsewhere.values()))


def _sheets_named(description: str, books: list[Handbook], language: Language) -> dict[str, Handbook]:
    """One for each substance: that with the longest name, in the operator's language, and the newest."""
    named = [
        (span, name, book)
        for book in reversed(books)
        for name in book.substances
        for span in data_sheets.mentions(description, name)
    ]
    named.sort(key=lambda each: (each[0][0] - each[0][1], each[2].language != language))
    taken, sheets = set[int](), dict[str, Handbook]()
    for span, _, book in named:
        if taken.isdisjoint(range(*span)):
            taken.update(range(*span))
            sheets.setdefault(book.substances[0], book)
    return sheets
