"""Whom to tell, and by when: from the procedure itself, or from a list of contacts or a section on reporting."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from knowledge.pages import Citation, size_of
from knowledge.procedures.cues import Event, cue, events_named_in, sentences_of
from knowledge.procedures.limits import deadline_in
from knowledge.procedures.matching import label_of
from knowledge.procedures.procedure import Deadline, Quoted
from knowledge.procedures.steps import cells_of, purpose_of
from knowledge.sections import Section

LONGEST_ENTRY, LONGEST_NAME = 160, 60  # in Latin characters
ENGLISH_NAME = re.compile(
    r"\b(?:the|to|call|ring|phone|radio|page|notify|inform|tell|alert|contact|and|then|or) "
    r"(?!.*\b(?:the|to|call|ring|then) )(?P<name>[a-z][\w&/' -]{2,40}?)"
    r"(?: (?:at once|immediately|first))?(?:,? (?:on|at|via)|,|:)? \(?(?:(?:ext|extension|tel|radio|phone)\.? ?)?$",
    re.IGNORECASE,
)
KOREAN_NAME = re.compile(
    r"(?P<name>(?:[가-힣]*[^\W\d은는이가을를에고면시후히로서며여한저과와도] )?[가-힣]{2,}) ?\((?:내선|전화|무전|☎)? ?$"
)


@dataclass(frozen=True)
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
    return bool(cue(purpose).search(section.header) or (owner and cue(purpose).search(owner.words)))


def entry_in(section: Section, source: Citation | None) -> Entry | None:
    text = section.words
    number = size_of(text) <= LONGEST_ENTRY and cue("phone").search(text)
    if not number or not is_under(section, "contacts_title") or cue("call").match(text):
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
    """A sentence with a number counts even if its verb is "have" or "ask"."""
    return _each_once(
        Quoted(s.text, s.source)
        for s in statements
        if s.contact or (not s.section.is_title and (s.is_call or any(_names_with_numbers(s.text))))
    )


def contacts_for(statements: Sequence[Statement], directory: Sequence[Entry]) -> list[Quoted]:
    """In the order in which the procedure names them. A number in the procedure prevails over the list's."""
    contacts: dict[str, Quoted] = {}
    for statement in statements:
        text, found = statement.contact or statement.text, list[tuple[int, str, Quoted]]()
        named = list(_names_with_numbers(text))
        for number in cue("phone").finditer(text):
            listed = [entry for entry in directory if number[0] in cue("phone").findall(entry.quoted.text)]
            own = next((Quoted(said, statement.source) for start, said in named if start == number.start()), None)
            entry = next((entry for entry in listed if _place_of(entry.name, text) is not None), None)
            quoted = entry.quoted if entry else own or (listed[0].quoted if len(listed) == 1 else None)
            if not quoted and statement.contact:
                quoted = Quoted(statement.contact, statement.source)
            if quoted:
                found.append((number.start(), number[0], quoted))
        if statement.contact or statement.is_call:
            for entry in _named_in(text, directory):
                if not any(
                    _place_of(entry.name, known.text) is not None
                    for known in [*contacts.values(), *(f[2] for f in found)]
                ):
                    found.append((_place_of(entry.name, text) or 0, entry.name, entry.quoted))
        for _, key, quoted in sorted(found, key=lambda item: item[0]):
            contacts.setdefault(key, quoted)
    return _each_once(contacts.values())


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


def _names_with_numbers(text: str) -> Iterator[tuple[int, str]]:
    """Where each number starts, and the words from its owner's name to its end."""
    for number in cue("phone").finditer(text):
        before = text[: number.start()]
        is_dialled = re.search(
            r"(?:\b(?:on|at|via|ext\.?|extension|tel\.?|radio) |[(:] ?|내선 ?|전화 ?|☎ ?)$", before, re.IGNORECASE
        )
        if is_dialled and (name := KOREAN_NAME.search(before) or ENGLISH_NAME.search(before)):
            said = text[name.start("name") : number.end()]
            yield number.start(), said + ")" * (said.count("(") > said.count(")"))


def duties_about(event: Event, statements: Sequence[Statement], is_own_document: bool) -> list[Statement]:
    """Of the statements on reporting, those for this event, or else for a wider one, or else for every event."""
    for wider in event.with_wider:
        if found := [statement for statement in statements if wider.is_named_in(_subject_of(statement))]:
            return found
    general = (s for s in statements if is_own_document and cue("every_event").search(s.text))
    return [statement for statement in general if not events_named_in(statement.text)]


def _subject_of(statement: Statement) -> str:
    section = statement.section
    if section.is_row:
        return label_of(section)
    return f"{statement.text} {section.parent.words if section.parent else ''}"


def _each_once(quotes: Iterable[Quoted]) -> list[Quoted]:
    return list({quoted.text: quoted for quoted in quotes}.values())
