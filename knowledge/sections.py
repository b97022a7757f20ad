"""A document as a tree. A heading, a list item, a paragraph or a row is each a section, with whatever stands under it.

Type size and weight show only some headings, so the rest are told by their numbering, their marks and their shape.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from knowledge.markers import ITEM, heading_depth, mark, step_of
from knowledge.pages import Block, Page, size_of

LONGEST_TITLE, LONGEST_QUESTION, MOST_WORDS_IN_TITLE = 70, 120, 9
INDENT = 0.012  # of the page's width
BRACKETED = re.compile(r"[\[<【〈《].*[\]>】〉》]")
RULE = re.compile(r"[-=_*~─━]{3,}")
OUTLINE_NUMBER = re.compile(r"(?:\d{1,2}\.)+\d{1,2}\.?\s|제\s?\d+\s?[조장절](?:의\d+)?|(?:Section|SECTION) \d+[.:]?")


@dataclass(eq=False)
class Section:
    block: Block
    page: Page
    is_title: bool = False
    header: str = ""
    """Of the table, if it is a row."""
    parent: Section | None = None
    children: list[Section] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.block.text

    @property
    def is_row(self) -> bool:
        return self.block.kind == "row"

    @cached_property
    def number(self) -> tuple[int, int] | None:
        return None if self.is_row else step_of(self.text)

    @cached_property
    def marker(self) -> str:
        """Its number or its bullet."""
        found = not self.is_row and (OUTLINE_NUMBER.match(self.text) or ITEM.match(self.text))
        return found[0] if found else ""

    @cached_property
    def words(self) -> str:
        return self.text.removeprefix(self.marker).strip()

    @property
    def is_item(self) -> bool:
        return bool(self.marker) and not self.is_title

    @property
    def is_lead_in(self) -> bool:
        return not self.is_row and self.text.endswith((":", "："))

    def walk(self) -> Iterator[Section]:
        """Itself, and then all that is under it, in reading order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def above(self) -> Iterator[Section]:
        """The nearest first."""
        section = self.parent
        while section:
            yield section
            section = section.parent

    @property
    def whole_text(self) -> str:
        return "\n".join(section.text for section in self.walk())


def sections_of(pages: Iterable[Page]) -> list[Section]:
    """All of them, in reading order."""
    sections = list(_lines(pages))
    path: list[Section] = []
    for section, following in pairwise([*sections, None]):
        assert section
        if _is_last_step(section, following, path):
            section.block = section.block._replace(kind="text")
        section.is_title = section.block.kind == "heading" or _looks_like_title(section, following, path)
        del path[_depth_of(section, path) :]
        if path:
            section.parent = path[-1]
            path[-1].children.append(section)
        path.append(section)
    return sections


def _lines(pages: Iterable[Page]) -> Iterator[Section]:
    header = ""
    for page in pages:
        for block in () if page.is_contents else page.blocks:
            if block.kind == "heading" and block.text.endswith((".", "!")):  # A sentence in bold
                block = block._replace(kind="text")
            header = block.text if block.kind == "header" else header if block.kind == "row" else ""
            if block.kind not in ("header", "caption") and block.text.strip() and not RULE.fullmatch(block.text):
                yield Section(block, page, header=header)


def _is_last_step(section: Section, following: Section | None, path: list[Section]) -> bool:
    """With a remark below it, the next item of a list can pass for a heading."""
    if section.block.kind != "heading" or not (following and following.marker) or following.number:
        return False
    before = [other for other in path if _is_next_after(section, other)]
    return bool(before) and not any(other.is_title for other in before)


def _is_phrase(section: Section) -> bool:
    text = section.words
    return (
        section.block.kind == "text"
        and size_of(text) <= LONGEST_TITLE
        and 0 < len(text.split()) <= MOST_WORDS_IN_TITLE
        and not (text[0].islower() or mark("sentence_end").search(text) or mark("warning").match(section.text))
        and not re.search(r"[:：].*\S|\d{3}", text)
    )


def _looks_like_title(section: Section, following: Section | None, path: list[Section]) -> bool:
    if following and section.text.endswith("?") and not (section.marker or section.is_row):
        return size_of(section.text) <= LONGEST_QUESTION
    if not following or not _is_phrase(section):
        return False
    if not section.marker:
        is_detail = bool(path) and path[-1].is_item and _is_indented(section, path[-1])
        return not section.is_lead_in and not is_detail and following.block.kind != "heading"
    if following.number and following.number[1] == 1 and section.number and following.number[0] == section.number[0]:
        return True  # Its steps are numbered like itself.
    if before := next((other for other in reversed(path) if _is_next_after(section, other)), None):
        return before.is_title and not _is_next_after(following, section)
    return not _is_next_after(following, section) and not mark("warning").match(following.text)


def _is_next_after(section: Section, other: Section) -> bool:
    """In one list, or one run of headings."""
    if section.number and other.number:
        is_as_deep = section.marker.rstrip(". ").count(".") == other.marker.rstrip(". ").count(".")
        return section.number == (other.number[0], other.number[1] + 1) and is_as_deep
    return bool(section.marker) and section.marker == other.marker and not _is_indented(section, other)


def _is_indented(section: Section, other: Section) -> bool:
    return section.page is other.page and section.block.box[0] > other.block.box[0] + INDENT


def _look(title: Section) -> object:
    """Titles that look alike stand side by side."""
    if title.number:
        return title.number[0], heading_depth(title.text)
    if title.marker:
        return re.sub(r"\d+", "", title.marker)
    return title.text[0] if BRACKETED.fullmatch(title.text) else title.text.isupper()


def _depth_of(section: Section, path: list[Section]) -> int:
    """How many of the open sections it stands under."""
    nearest_first = list(enumerate(path))[::-1]
    if section.block.kind == "heading":
        return _depth_of_heading(section, nearest_first)
    under_title = next((depth + 1 for depth, other in nearest_first if other.is_title), 0)
    if section.is_title:
        for depth, other in nearest_first:
            if other.is_title and _is_next_after(section, other):
                return depth
        for depth, other in nearest_first:
            if other.block.kind == "heading":
                break
            if other.is_title and _look(other) == _look(section):
                return depth
        return under_title
    open_lines = [(depth, other) for depth, other in nearest_first if depth >= under_title]
    if section.is_row:
        rows = [depth for depth, other in open_lines if other.is_row]
        if rows:  # An empty first cell is merged with the one above.
            return rows[-1] + section.text.startswith("\t")
        return len(path) if open_lines and path[-1].is_lead_in else under_title
    if section.marker:
        for depth, other in open_lines:
            if _is_next_after(section, other):
                return depth
        if not open_lines or path[-1].is_item or path[-1].is_lead_in or _is_intro(path[-1]):
            return len(path)
        return next((depth + 1 for depth, other in open_lines if other.is_item), under_title)
    for depth, other in open_lines:
        is_signal = other.text and mark("warning").fullmatch(other.text) and not other.children
        if is_signal or (other.is_item and (_is_indented(section, other) or section.text[0].islower())):
            return depth + 1
        if other.is_lead_in and (not other.children or _is_indented(section, other)):
            return depth + 1
    if open_lines and open_lines[-1][1].is_lead_in and mark("warning").match(section.text):
        return under_title + 1  # It belongs to the list above it.
    return under_title


def _is_intro(section: Section) -> bool:
    """A paragraph that a list follows."""
    is_warning = mark("warning").match(section.text) and not mark("warning").fullmatch(section.text)
    return not (section.is_row or is_warning or (section.parent and section.parent.is_item))


def _depth_of_heading(heading: Section, nearest_first: list[tuple[int, Section]]) -> int:
    titles = [(depth, other) for depth, other in nearest_first if other.is_title]
    for depth, other in titles:
        if heading.number and _is_next_after(heading, other) and other.block.rank in (0, heading.block.rank):
            return depth
    for depth, other in titles:
        # Under "가." come "1)" and "2)", in the same type.
        is_outer = other.block.rank == heading.block.rank and heading.number and heading.number[1] == 1
        if other.block.kind == "heading" and (other.block.rank < heading.block.rank or (is_outer and other.number)):
            return depth + 1
    return 0
