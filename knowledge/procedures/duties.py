"""Whom to tell, and by when: from the procedure itself, or from a list of contacts or a section on reporting."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from knowledge.pages import Citation, size_of
from knowledge.procedures.cues import Event, cue, events_named_in, sentences_of
from knowledge.procedures.limits import deadline_in
from knowledge.procedures.matching import label_of
from knowledge.procedures.procedure import Deadline, Quoted
from knowledge.procedures.steps import cells_of, purpose_of
from knowledge.sections import Section

LONGEST_ENTRY, LONGEST_NAME = 160, 60  # in Latin characters
ENGLISH_NAME = re.compile(
    r"\b(?:the|an?|to|call|ring|phone|radio|page|notify|inform|tell|alert|contact|and|then|or) "
    r"(?!.*\b(?:the|to|call|ring|then) )(?P<name>[a-z][\w&/' -]{2,40}?)"
    r"(?: (?:at once|immediately|first))?(?:,? (?:on|at|via)|,|:)? \(?(?:(?:ext|extension|tel|radio|phone)\.? ?)?$",
    re.IGNORECASE,
)
KOREAN_NAME = re.compile(
    r"(?P<name>(?:[가-힣]*[^\W\d은는이가을를에고면시후히로서며여한저과와도] )?[가-힣]{2,}) ?\((?:내선|전화|무전|☎)? ?$"
)


@dataclass(frozen=True, eq=False)
class Statement:
    """A sentence, or a row of a table."""

    text: str
    section: Section
    source: Citation | None
    contact: str = ""
    deadline: str = ""
    """A row's cells in the columns for these."""

    @property
    def is_call(self) -> bool:
        calls = cue("call").finditer(self.text)
        return any(not cue("forbidding").search(self.text[: call.start()]) for call in calls)

    @property
    def limit(self) -> Deadline | None:
        is_about_reporting = self.deadline or cue("report").search(self.text)
        return deadline_in(self.text, self.source, self.deadline) if is_about_reporting else None


@dataclass(frozen=True)
class Entry:
    """Of a list of contacts."""

    name: str
    quoted: Quoted


def statements_in(section: Section, source: Citation | None, is_whole_procedure: bool = False) -> Iterator[Statement]:
    """Those of its own line. Of a row that is a whole procedure, each cell speaks for itself."""
    if not section.is_row:
        yield from (Statement(sentence, section, source) for sentence in sentences_of(section.words))
        return
    cells = cells_of(section)
    if is_whole_procedure or len(cells) == 1:
        for header, cell in cells:
            purpose, text = purpose_of(header), f"{header.rstrip(':')}: {cell}"
            if purpose in ("contact", "deadline"):
                yield Statement(text, section, source, **{purpose: cell})
            else:
                yield from (Statement(sentence, section, source) for sentence in sentences_of(cell))
        return
    contact, deadline = (" ".join(c for h, c in cells if purpose_of(h) == name) for name in ("contact", "deadline"))
    text = " — ".join(cell for _, cell in cells)
    is_duty = cue("report").search(f"{text} {section.header}") or is_under(section, "reporting_title")
    yield Statement(
        text, section, source, contact if cue("phone").search(contact) or is_duty else "", deadline if is_duty else ""
    )


def is_under(section: Section, purpose: str) -> bool:
    owner = next((above for above in section.above() if above.is_title or above.is_lead_in), None)
    return _says(purpose, section.header) or bool(owner and _says(purpose, owner.words))


@lru_cache(64)
def _says(purpose: str, title: str) -> bool:
    return bool(cue(purpose).search(title))


def is_listed_contact(section: Section) -> bool:
    return size_of(section.words) <= LONGEST_ENTRY and is_under(section, "contacts_title")


def is_general_duty(section: Section) -> bool:
    is_for_all = cue("every_event").search(section.text) and cue("report").search(section.text)
    if section.is_title or not (
        is_for_all or any(is_under(section, f"{kind}_title") for kind in ("reporting", "contacts"))
    ):
        return False
    procedures = [above for above in section.above() if above.is_title][1:2]
    return not any(title.parent and events_named_in(title.words) - {"emergency"} for title in procedures)


def entry_in(section: Section, source: Citation | None) -> Entry | None:
    text = section.words
    number = cue("phone").search(text)
    if not number or cue("call").match(text):
        return None
    cells = [cell for cell in text.split("\t") if re.search(r"\w", cell)]
    names = [cell for cell in cells if re.search(r"[^\W\d]{2}", cell)] if section.is_row else [text[: number.start()]]
    name = re.split(r"[:(：]|\.{2}| [-–—] |\b(?:ext|extension|tel|on)\b|내선", "".join(names[:1]), flags=re.IGNORECASE)[
        0
    ]
    name = name.strip(" .-–—")
    shown = f"{cells[0]}: {', '.join(cells[1:])}" if cells[1:] else text
    return Entry(name, Quoted(shown, source)) if 1 < size_of(name) <= LONGEST_NAME else None


def calls_in(statements: Iterable[Statement]) -> list[Quoted]:
    """A sentence with a number to dial counts even if its verb is "have" or "ask"."""
    return _each_once(
        Quoted(s.text, s.source)
        for s in statements
        if s.contact or (not s.section.is_title and (s.is_call or any(_dialled_in(s.text))))
    )


def contacts_for(statements: Sequence[Statement], directory: Sequence[Entry]) -> list[Quoted]:
    """In the order in which the procedure names them. A number in the procedure prevails over the list's."""
    contacts: dict[str, Quoted] = {}
    for statement in statements:
        text = statement.contact or statement.text
        found = dict(_numbered_contacts(statement, directory))
        if statement.contact or statement.is_call or cue("action").search(text):
            known = " | ".join(quoted.text for quoted in [*contacts.values(), *found.values()])
            unknown = (entry for entry in _named_in(text, directory) if _place_of(entry.name, known) is None)
            found |= {_place_of(entry.name, text) or 0: entry.quoted for entry in unknown}
        for _, quoted in sorted(found.items()):
            contacts.setdefault(" ".join(cue("phone").findall(quoted.text)), quoted)
    return list(contacts.values())


def _numbered_contacts(statement: Statement, directory: Sequence[Entry]) -> Iterator[tuple[int, Quoted]]:
    """For each number in it, where it starts, and whose it is."""
    text = statement.contact or statement.text
    dialled = {number.start() for number in _dialled_in(text)}
    for number in cue("phone").finditer(text):
        listed = [entry for entry in directory if number[0] in cue("phone").findall(entry.quoted.text)]
        named = [entry for entry in listed if _place_of(entry.name, text) is not None]
        if entries := named or (listed if len(listed) == 1 else []):
            yield number.start(), entries[0].quoted
        elif statement.contact:
            yield number.start(), Quoted(text, statement.source)
        elif number.start() in dialled:
            yield number.start(), Quoted(_with_name(number), statement.source)


def _named_in(text: str, directory: Sequence[Entry]) -> list[Entry]:
    """ "Security" is not meant by "security manager", if the list has both."""
    named = [entry for entry in directory if _place_of(entry.name, text) is not None]
    whole = [
        e for e in named if not any(len(o.name) > len(e.name) and _place_of(e.name, o.name) is not None for o in named)
    ]
    return list({entry.name.casefold(): entry for entry in reversed(whole)}.values())


def _place_of(name: str, text: str) -> int | None:
    gap = "[- ]" if name.isascii() else " ?"
    parts = name.split() if name.isascii() else name.replace(" ", "")
    found = re.search(rf"(?<![^\W\d]){gap.join(map(re.escape, parts))}(?!s?[a-rt-z])", text, re.IGNORECASE)
    return found.start() if found else None


def _dialled_in(text: str) -> Iterator[re.Match[str]]:
    for number in cue("phone").finditer(text):
        if cue("dialled").search(text[: number.start()]) or cue("dialled_after").match(text, number.end()):
            yield number


def _with_name(number: re.Match[str]) -> str:
    """The words from its owner's name to its end."""
    before = number.string[: number.start()]
    name = KOREAN_NAME.search(before) or ENGLISH_NAME.search(before)
    if not name or cue("action").fullmatch(name["name"]):
        return number[0]
    said = number.string[name.start("name") : number.end()]
    return said + ")" * (said.count("(") > said.count(")"))


def duties_about(event: Event, statements: Sequence[Statement], is_own_document: bool) -> list[Statement]:
    """Those for this event. For want of any, or of a deadline among them: those for a wider event, or for every one."""
    tiers = [[s for s in statements if wider.is_named_in(_subject_of(s))] for wider in event.with_wider]
    for_all = (s for s in statements if is_own_document and cue("every_event").search(s.text))
    tiers.append([statement for statement in for_all if not events_named_in(statement.text)])
    nearest = next(filter(None, tiers), [])
    limited = next(filter(None, ([s for s in tier if s.limit] for tier in tiers)), [])
    return list(dict.fromkeys([*nearest, *limited]))


def _subject_of(statement: Statement) -> str:
    section = statement.section
    if section.is_row:
        return label_of(section)
    return f"{statement.text} {section.parent.words if section.parent else ''}"


def _each_once(quotes: Iterable[Quoted]) -> list[Quoted]:
    return list({quoted.text: quoted for quoted in quotes}.values())
