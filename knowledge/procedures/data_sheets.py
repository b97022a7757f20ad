"""A substance's first aid, from its own safety data sheet."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from knowledge.base.bundled import bundled_table
from knowledge.procedures.cues import cue
from knowledge.sections import Section

OPENING = 60  # lines in which a sheet says what it is, and of what
GRADE = re.compile(r"\s*[≥>≤<]?\s*\d[\d.,]*\s*%.*|,\s.*|\s+solution$", re.IGNORECASE)


def is_data_sheet(sections: Sequence[Section]) -> bool:
    """One that names its product, and not a rule about keeping data sheets."""
    opening = " ".join(f"{section.page.running} {section.header} {section.text}" for section in sections[:OPENING])
    return bool(cue("sheet.title").search(opening) and substance_names(sections))


def substance_names(sections: Sequence[Section]) -> list[str]:
    """As the sheet's first section gives them. An ingredient is not the product."""
    names: list[str] = []
    for section in sections[:OPENING]:
        for line in (section.header, section.words):
            if label := cue("sheet.name").match(line):
                below = section.children[0].words if section.children else ""
                value = (line[label.end() :].strip(" :：\t") or below).split("\t")[0]
                names += [] if cue("sheet.name").match(value) else _names_in(value)
    return list(dict.fromkeys(names))


def _names_in(value: str) -> Iterator[str]:
    for part in re.split(r"[();]", value):
        name = GRADE.sub("", part).strip()
        if re.search(r"[A-Za-z]{3}|[가-힣]{2}", name) and not cue("sheet.no_name").fullmatch(name):
            yield name


def first_aid_in(sections: Sequence[Section]) -> Section | None:
    """Without the parts on symptoms and for doctors, where they stand apart."""
    headed = [s for s in sections if s.children and cue("sheet.first_aid").fullmatch(s.words.strip(" :"))]
    return next((s for s in headed if headed[0] in s.above()), headed[0]) if headed else None


def mentions(report: str, name: str) -> Iterator[tuple[int, int]]:
    """Where the report names this very substance: ethanol is not in methanol, nor toluene in toluene diisocyanate."""
    for spelling in _translations().get(name.casefold(), [name]):
        parts = spelling.split() if spelling.isascii() else spelling.replace(" ", "")
        for found in re.finditer(rf"(?<![^\W\d]){'[- ]?'.join(map(re.escape, parts))}", report, re.IGNORECASE):
            before, after = report[: found.start()], report[found.end() :]
            if cue("sheet.name_ends").match(after) and not cue("sheet.name_began").search(before):
                yield found.span()


@cache
def _translations() -> dict[str, list[str]]:
    groups = [group.split(" | ") for group in bundled_table("procedures/cues")["sheet"]["same"]]
    return {name: group for group in groups for name in group}
