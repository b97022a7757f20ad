"""Sorting what a section says into steps, warnings and notes."""

import re
from collections import Counter
from dataclasses import dataclass, field

from knowledge.base.files import fingerprint
from knowledge.markers import mark
from knowledge.procedures.cues import cue, sentences_of
from knowledge.procedures.matching import label_of, own_parts, run_in_of
from knowledge.procedures.procedure import Step
from knowledge.sections import Section

MOST_WORDS_IN_LABEL = 4
INLINE_MARKER = re.compile(r"(?:^|(?<=\s))(?:\(?\d{1,2}[.)]\s|\(?[a-h가나다라마바]\)\s|[①-⑳•▪●○→]|-\s)\s*")
INLINE_WARNING = re.compile(r"(?<=\s)(?=(?:WARNING|CAUTION|DANGER|Warning|Caution|Danger|※?\s?경고|※?\s?주의)\s?[:!])")
NOTHING = re.compile(r"none|n/?a|(?:해당 ?)?없음", re.IGNORECASE)
REMARK = re.compile(r"※|(?:notes?|nb|trigger|purpose|scope|참고|비고|목적)\s?[:.]", re.IGNORECASE)


@dataclass
class Contents:
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _seen: Counter[str] = field(default_factory=Counter)

    def add_step(self, text: str, group: str) -> None:
        text, *warnings = INLINE_WARNING.split(text)
        self.warnings += warnings
        if text := text.strip():
            self._seen[text] += 1
            self.steps.append(Step(fingerprint(text, self._seen[text]), text, group))


def contents_of(section: Section) -> Contents:
    contents = Contents()
    if section.is_row:
        for row in section.walk():
            _take_row(row, contents, "", leaving_out=label_of(section))
        return contents
    if not section.is_title:
        rest = section.words.removeprefix(run_in_of(section)).lstrip(" :：.-–—→")
        if not section.children:
            _take_prose(rest, contents, "")
        elif rest and not section.is_lead_in:
            contents.notes.append(rest)
    _take_children(section, contents, "")
    return contents


def _take_children(section: Section, contents: Contents, group: str) -> None:
    children = list(own_parts(section))
    # Beside a list, a paragraph explains. Without one, its sentences are the steps.
    has_list = any(_is_listed(part) for child in children if not child.is_title for part in child.walk())
    for child in children:
        if _is_warning(child):
            contents.warnings += _warnings_in(child)
        elif REMARK.match(child.text):
            contents.notes.append(child.whole_text)
        elif child.is_row:
            for row in child.walk():
                _take_row(row, contents, group)
        elif child.is_title and child.children:
            _take_children(child, contents, child.words)
        elif child.marker:
            _take_item(child, contents, group)
        elif child.children:
            if not child.is_lead_in:
                contents.notes.append(child.text)
            _take_children(child, contents, child.text if child.is_lead_in else group)
        elif has_list:
            contents.notes.append(child.text)
        else:
            _take_prose(child.text, contents, group)


def _is_listed(section: Section) -> bool:
    is_remark = any(_is_warning(part) or REMARK.match(part.text) for part in (section, section.parent) if part)
    return bool(section.marker or (section.is_row and section.header)) and not is_remark


def _is_warning(section: Section) -> bool:
    if section.is_title and section.children:
        return bool(cue("column.warning").match(section.words.strip("[]<>【】")))
    if REMARK.match(section.text) and cue("prohibition").search(section.text):
        return True
    return not section.is_row and any(mark("warning").match(text) for text in (section.text, section.words))


def _warnings_in(section: Section) -> list[str]:
    """A bare signal word is dropped, but a heading such as "Do not" is part of what it heads."""
    below = [part.words for child in section.children for part in child.walk()]
    is_bare = mark("warning").fullmatch(section.words) or re.fullmatch(r"\W*[가-힣 ]+사항\W*", section.words)
    return below if is_bare else ["\n".join([section.words, *below])]


def _take_item(item: Section, contents: Contents, group: str) -> None:
    if item.children and cue("column.steps").search(item.words) and item.is_lead_in:
        _take_children(item, contents, item.words)
        return
    lines, warnings = [item.words], list[Section]()
    for part in list(item.walk())[1:]:
        if _is_warning(part):
            warnings.append(part)
        elif not any(above in warnings for above in part.above()):
            lines.append(part.text.replace("\t", " | "))
    contents.add_step("\n".join(lines), group)
    contents.warnings += [text for warning in warnings for text in _warnings_in(warning)]


def _take_prose(text: str, contents: Contents, group: str) -> None:
    listed = [part for part in INLINE_MARKER.split(text) if part.strip()]
    for part in listed if len(listed) > 1 else sentences_of(text):
        if mark("warning").match(part):
            contents.warnings.append(part)
        else:
            contents.add_step(part, group)


def cells_of(row: Section) -> list[tuple[str, str]]:
    """Each with its column's header. In a card of two columns, the label on the left is the header."""
    cells, headers = row.text.split("\t"), row.header.split("\t")
    is_contact = purpose_of(cells[0]) == "steps" and cue("phone").fullmatch(cells[-1])  # "Response team | 4400"
    if len(cells) == 2 and purpose_of(cells[0]) and len(cells[0].split()) <= MOST_WORDS_IN_LABEL and not is_contact:
        return [(cells[0], cells[1])]
    pairs = zip(headers if len(headers) == len(cells) else [""] * len(cells), cells, strict=True)
    return [(header, cell) for header, cell in pairs if re.search(r"\w", cell)]


def purpose_of(header: str) -> str:
    return next(
        (name for name in ("warning", "contact", "deadline", "steps") if cue(f"column.{name}").search(header)), ""
    )


def _take_row(row: Section, contents: Contents, group: str, leaving_out: str = "") -> None:
    """A row that is a procedure by itself has its steps in one cell. Otherwise the row is one step."""
    cells = [(header, cell) for header, cell in cells_of(row) if cell != leaving_out]
    contents.warnings += [cell for header, cell in cells if purpose_of(header) == "warning"]
    cells = [(header, cell) for header, cell in cells if purpose_of(header) != "warning"]
    if not leaving_out and len(cells) > 1:
        is_counter = re.fullmatch(r"(?:step )?\d{1,2}\W?(?:단계)?|[①-⑳]", cells[0][1], re.IGNORECASE)
        contents.add_step(" — ".join(cell for _, cell in cells[bool(is_counter) :]), group)
        return
    for header, cell in cells:
        purpose = purpose_of(header)
        if purpose == "steps" or not header:
            for part in cell.split("; "):
                _take_prose(part, contents, group)
        elif purpose and not NOTHING.fullmatch(cell):
            contents.add_step(f"{header.rstrip(':')}: {cell}", group)
        elif not cell.isdecimal():
            contents.notes.append(f"{header}: {cell}")
