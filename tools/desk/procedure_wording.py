"""Wording a procedure, for a reply and for the window alike."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from math import ceil

from knowledge.base.wording import Joined, Phrase, wording
from knowledge.pages import Citation
from knowledge.procedures.cues import cue
from knowledge.procedures.handbook import heading_of
from knowledge.procedures.procedure import Deadline, Procedure, Quoted, Step
from tools.blocks import Block, Check, Checklist, Items, Text
from tools.describe import time_text, type_name
from tools.desk.checklists import STEP_SKIPPED
from tools.desk.kept_procedures import Use
from tools.desk.logbook import Entry
from tools.desk.procedures import Found, Guidance
from tools.sites.site import Snapshot


def event_name(kind: str) -> object:
    return Phrase(f"event.{kind}") if kind in wording("en")["event"] else type_name(kind)


def place_name(use: Use, site: Snapshot) -> object:
    """None for anywhere."""
    wanted = use.camera or use.area
    places = [*site.cameras] if use.camera else [*site.areas]
    return next((place.label for place in places if place.id == wanted), wanted or None)


def use_name(use: Use, site: Snapshot) -> Joined:
    return Joined([event_name(use.kind), place_name(use, site)], " · ")


def section_name(procedure: Procedure) -> Phrase:
    return Phrase("procedure.section", heading=procedure.heading, document=procedure.document)


def section_choice(found: Found, with_document: bool = False) -> Joined:
    page = found.section.page.number
    source = (
        Phrase("reply.source", file=found.book.title, page=page)
        if with_document
        else Phrase("procedure.page", page=page)
    )
    return Joined([heading_of(found.section), source], " · ")


def cautions(guidance: Guidance) -> list[Phrase]:
    """What must be known before the steps are trusted."""
    if guidance.is_gone and guidance.kept and (bookmark := guidance.kept.bookmark):
        return [Phrase("procedure.gone", heading=bookmark.heading, document=bookmark.document)]
    return [Phrase(f"procedure.{guidance.standing}")] if guidance.standing in ("changed", "practice") else []


def absence(guidance: Guidance) -> Phrase:
    is_decided = guidance.kept and not guidance.kept.bookmark
    return Phrase("procedure.none_applies" if is_decided else "procedure.none", event=event_name(guidance.use.kind))


def tick_note(entry: Entry, site: Snapshot) -> Joined:
    skipped = Phrase("procedure.skipped") if entry.kind == STEP_SKIPPED else None
    return Joined([skipped, entry.who or None, time_text(entry.at, site)], " · ")


def countdown(due: datetime, site: Snapshot) -> Phrase:
    minutes = ceil((due - site.now).total_seconds() / 60)
    days, hours, rest = abs(minutes) // 1440, abs(minutes) // 60, abs(minutes) % 60
    unit = "days" if days > 2 else "hours" if hours else "minutes"
    length = Phrase(f"procedure.{unit}", days=days, hours=hours, minutes=rest)
    return Phrase("procedure.due" if due > site.now else "procedure.was_due", time=time_text(due, site), length=length)


def deadline_line(deadline: Deadline, due: datetime | None, procedure: Procedure, site: Snapshot) -> Joined:
    return Joined([due and countdown(due, site), quoted_text(deadline, procedure)], ": ")


def _check(step: Step, tick: Entry | None, site: Snapshot) -> Check:
    if not tick:
        return Check(step.text)
    is_skipped = tick.kind == STEP_SKIPPED
    return Check(step.text, not is_skipped, tick_note(tick, site), is_skipped)


def step_blocks(procedure: Procedure, site: Snapshot, ticks: Mapping[str, Entry] | None = None) -> list[Block]:
    """With their own warnings. Once any is ticked they are a checklist."""

    def listed(title: str, steps: Sequence[Step]) -> Block:
        if not ticks:
            return Items([step.text for step in steps], title=title, numbered=True)
        return Checklist([_check(step, ticks.get(step.key), site) for step in steps], title=title)

    return [
        *(listed(group, list(steps)) for group, steps in groupby(procedure.steps, lambda step: step.group)),
        *(Text(warning, "warning") for warning in procedure.warnings),
        *(Text(note) for note in procedure.notes),
    ]


def sources_of(procedure: Procedure, quotes: Iterable[Quoted]) -> list[Citation]:
    """The section's pages, and then any other that is quoted."""
    sources = {(source.document, source.page): source for source in procedure.sources}
    for source in filter(None, (quoted.source for quoted in quotes)):
        sources.setdefault((source.document, source.page), source)
    return list(sources.values())


def numbers_beyond(texts: Iterable[str], contacts: Iterable[Quoted]) -> list[Quoted]:
    """The contacts whose numbers these texts do not give."""
    given = {number for text in texts for number in cue("phone").findall(text)}
    return [contact for contact in contacts if given.isdisjoint(cue("phone").findall(contact.text))]


def state_of(guidance: Guidance) -> str:
    """A key of the wording's [procedure_state]."""
    if guidance.is_gone:
        return "gone"
    return "none_applies" if guidance.kept and not guidance.procedure else guidance.standing


def state_text(guidance: Guidance, site: Snapshot) -> object:
    state, kept = Phrase(f"procedure_state.{state_of(guidance)}"), guidance.kept
    if not kept:
        return state
    inherited = Phrase("procedure.kept_for", use=use_name(kept.use, site)) if kept.use != guidance.use else None
    return Joined([state, inherited, kept.entry.who or None, time_text(kept.entry.at, site)], " · ")


def preview(procedure: Procedure, site: Snapshot) -> list[Block]:
    """All that an alarm's card would show."""
    duties: dict[str, Sequence[Quoted]] = {
        "contact": procedure.contacts or procedure.calls,
        "deadline": procedure.deadlines,
    }
    return [
        *step_blocks(procedure, site),
        *(
            Items([quoted_text(quoted, procedure) for quoted in quotes], title=Phrase(f"procedure.{title}"))
            if quotes
            else Text(Phrase(f"procedure.no_{title}"), "note")
            for title, quotes in duties.items()
        ),
    ]


def quoted_text(quoted: Quoted, procedure: Procedure) -> str:
    """What comes from another document says so."""
    is_foreign = quoted.source and quoted.source.title != procedure.document
    return f"{quoted.text} ({quoted.source.title})" if quoted.source and is_foreign else quoted.text
