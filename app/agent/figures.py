"""The figures in a text, each with its sign and unit, however they are written."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from knowledge.base.bundled import bundled_table

TABLE = bundled_table("language/figures")
UNITS = {spelling: unit for unit, spellings in TABLE["units"].items() for spelling in spellings}
PHRASES = {phrase: figure.split() for figure, phrases in TABLE["phrases"].items() for phrase in phrases}
NUMERALS: dict[str, int] = TABLE["numerals"]["en"] | TABLE["numerals"]["ko"]
MULTIPLIERS = ("dozen", "hundred", "십", "백", "천")
GROUP_MULTIPLIERS = ("thousand", "million", "만")
LOOK_BACK = 16  # characters in which a word such as "minus" is sought


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


def _is_word(spelling: str) -> bool:
    return spelling.isascii() and spelling.islower() and len(spelling) > 2


_EN, _KO = (_any_of(TABLE["numerals"][language]) for language in ("en", "ko"))
_DIGITS = r"\d+(?:[.,:⁄]\d+|/\d+(?![\d.]))*|(?<![\w.])\.\d+"
NUMBER = re.compile(
    rf"(?P<phrase>(?<![a-z가-힣])(?:{_any_of(PHRASES)})(?![a-z]))"
    rf"|(?P<digits>(?:\d+[만천] ?(?=\d+[천백]))*(?:{_DIGITS})(?:[만천백]+| (?:hundred|thousand|million)\b)?)"
    rf"|(?P<english>\b(?:twice|(?:{_EN})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_EN}))*)\b)"
    rf"|(?P<korean>(?<![가-힣])(?:{_KO})+)",
    re.IGNORECASE,
)
NUMERAL = re.compile(rf"[\d.]+|{_any_of(NUMERALS)}")
UNIT = re.compile(
    "(?:"
    + "|".join(
        f"(?i:{re.escape(spelling)}s?)" if _is_word(spelling) else re.escape(spelling)
        for spelling in sorted(UNITS, key=len, reverse=True)
    )
    + r")(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))(?<!초(?=과))"
)
# What is not listed but looks like a symbol: a capital inside, or no vowel.
SYMBOL = re.compile(r"(?!st|nd|rd|th|x\b)(?:[A-Za-zμ]+[A-Z][a-z]*|[b-df-hj-np-tv-xz]{1,5})[23]?(?![A-Za-z0-9])")
BEFORE_UNIT = re.compile(r"\**[ -]?")
PER, RANGE_GAP = re.compile(TABLE["per"]), re.compile(TABLE["range_gap"])
MINUS_BEFORE, MINUS_AFTER = re.compile(TABLE["minus_before"]), re.compile(TABLE["minus_after"])
UNIT_OF_PAGE, UNIT_OF_SENTENCE = re.compile(TABLE["unit_of_page"]), re.compile(TABLE["unit_of_sentence"])
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
SIGN = re.compile(r"(?:(?P<either>± ?|\+/- ?)|(?<![A-Za-z\d])[-–]|− ?)$")
HALF = re.compile(r" and a half| ?반(?![가-힣])| ?반(?=[이입은을에마동간])")
# In brackets, after a comma, as a cell of its own, or as the end of a field's name.
BEFORE_UNIT_OF_LABEL = re.compile(r"^|[(\[_]|, ?|\bin ")


@dataclass(frozen=True)
class Figure:
    number: str
    unit: str
    """Empty for a bare number."""
    start: int = 0
    end: int = 0
    range_to: str = ""
    """The other end, if it opens a range."""
    is_in_range: bool = False


def figures_in(text: str) -> list[Figure]:
    text, figures, place = unicodedata.normalize("NFKC", text), list[Figure](), 0
    while found := NUMBER.search(text, place):
        figure = _figure(text, found, figures[-1].end if figures else -1)
        figures += [figure] if figure else []
        place = figure.end if figure else found.end()
    for number, (low, high) in enumerate(pairwise(list(figures))):
        gap = text[low.end : high.start]
        is_between = gap == " and " and text[: low.start].lower().endswith("between ")
        if is_between or RANGE_GAP.fullmatch(gap):
            figures[number] = replace(low, unit=low.unit or high.unit, range_to=high.number, is_in_range=True)
            figures[number + 1] = replace(high, is_in_range=True)
    return figures


class GivenFigures:
    """The figures that a page or a tool's result gives."""

    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFKC", text)
        self._figures = [*figures_in(text), *_with_units_of_labels(text), *_with_named_unit(text, UNIT_OF_PAGE)]
        for sentence in SENTENCE_END.split(text):
            self._figures += _with_named_unit(sentence, UNIT_OF_SENTENCE)
        for figure in [figure for figure in self._figures if not figure.unit]:
            # A list without spaces, and a time of day without its seconds.
            parts = {*figure.number.split(","), ":".join(figure.number.split(":")[:2])} - {figure.number}
            self._figures += [Figure(_plain(part), "") for part in parts]

    def bear_out(self, sentence: str) -> bool:
        figures = figures_in(sentence)
        return all(map(self._matches, figures)) and all(
            self._has_range(low, high) for low, high in pairwise(figures) if low.range_to
        )

    def _matches(self, claimed: Figure) -> list[Figure]:
        return [given for given in self._figures if given.number == claimed.number and _agree(claimed.unit, given.unit)]

    def _has_range(self, low: Figure, high: Figure) -> bool:
        """Stated as one, or made of a least and a most that stand alone; never of the ends of other ranges."""
        return any(given.range_to == high.number for given in self._matches(low)) or all(
            any(not given.is_in_range for given in self._matches(end)) for end in (low, high)
        )


def _agree(claimed: str, given: str) -> bool:
    is_count = not (claimed and given) and (claimed or given) in TABLE["counters"]
    return claimed == given or is_count or (claimed == "degree" and given in TABLE["scales"].values())


def _figure(text: str, found: re.Match[str], previous_end: int) -> Figure | None:
    start, spelling = found.start(), found[0].lower()
    if found["phrase"]:
        number, unit = PHRASES[spelling]
        return Figure(number, unit, *found.span())
    number, end = _number(spelling), found.end()
    if half := HALF.match(text, end):
        number, end = f"{number}.5", half.end()
    unit, end = _unit_after(text, end, otherwise="time" if spelling == "twice" else "")
    if unit and (half := HALF.match(text, end)):
        number, end = f"{number}.5", half.end()
    if (spelling == "one" and not unit) or (found["korean"] and not _is_korean_figure(text[start:end], spelling)):
        return None
    before = text[max(0, start - LOOK_BACK) : start]
    if unit == "degree":
        unit = next((scale for word, scale in TABLE["scales"].items() if word in before.split()[-2:]), unit)
    sign = SIGN.search(before) or MINUS_BEFORE.search(before)
    # A dash right after a figure makes a range.
    if sign and start - len(sign[0]) != previous_end:
        number, start = ("±" if sign.lastgroup == "either" else "-") + number, start - len(sign[0])
    elif below := MINUS_AFTER.match(text, end):
        number, end = f"-{number}", below.end()
    return Figure(number, unit, start, end)


def _is_korean_figure(written: str, numeral: str) -> bool:
    """Numerals are common syllables: 오일 is oil and 세대 a generation, but 오 일 and 세 대 are figures."""
    unit = written.removeprefix(numeral)
    is_distinct = len(numeral) > 1 or len(unit) > 1 or unit in ("분", "초")
    return bool(unit) and is_distinct and not written.startswith(tuple(TABLE["not_figures"]))


def _number(spelling: str) -> str:
    if spelling == "twice":
        return "2"
    if not re.search("[a-z가-힣]", spelling):
        return _plain(spelling)
    total = group = pending = Decimal(0)
    for word in NUMERAL.findall(spelling.replace(",", "")):
        if word in GROUP_MULTIPLIERS:
            total, group, pending = total + ((group + pending) or 1) * NUMERALS[word], Decimal(0), Decimal(0)
        elif word in MULTIPLIERS:
            group, pending = group + (pending or 1) * NUMERALS[word], Decimal(0)
        elif word.count(".") > 1:
            return spelling
        else:
            pending += Decimal(NUMERALS.get(word, word))
    return _plain(f"{total + group + pending:f}")


def _plain(digits: str) -> str:
    """1,200.50 and 1200.5 are one number. Section numbers, times and fractions stay as they are."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+", digits):
        whole, _, fraction = digits.replace(",", "").partition(".")
        return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
    return digits.replace("⁄", "/")


def _unit_after(text: str, place: int, otherwise: str) -> tuple[str, int]:
    gap = BEFORE_UNIT.match(text, place)
    unit, end = _unit_at(text, gap.end() if gap else place)
    if not unit:
        unit, end = otherwise, place
    while unit and (per := PER.match(text, end)) and (divisor := _unit_at(text, per.end()))[0]:
        unit, end = f"{unit}/{divisor[0]}", divisor[1]
    return unit, end


def _unit_at(text: str, place: int) -> tuple[str, int]:
    if found := UNIT.match(text, place):
        spellings = (found[0], found[0].lower(), found[0].lower()[:-1])
        return next((UNITS[spelling] for spelling in spellings if spelling in UNITS), found[0]), found.end()
    found = SYMBOL.match(text, place)
    return (found[0], found.end()) if found else ("", place)


def _with_named_unit(text: str, naming: re.Pattern[str]) -> list[Figure]:
    units = {_unit_at(text, found.end())[0] for found in naming.finditer(text)} - {""}
    return [replace(figure, unit=unit) for unit in units for figure in figures_in(text) if not figure.unit]


def _with_units_of_labels(text: str) -> Iterator[Figure]:
    """A bare figure takes the unit that its column's header, its row or its label names."""
    header: list[str] = []
    for line in text.split("\n"):
        cells = line.split("\t")
        header = [] if len(cells) == 1 else header if len(header) == len(cells) else cells
        for column, cell in enumerate(cells):
            for figure in figures_in(cell):
                if not figure.unit:
                    own_label = re.split(r"[\d;]|\. ", cell[: figure.start].rstrip())[-1]
                    beside = [cells[0], *(other for other in cells if UNIT.fullmatch(other))] if column else []
                    labels = [own_label] if _unit_of_label(own_label) else [*header[column : column + 1], *beside]
                    yield from (replace(figure, unit=unit) for label in labels if (unit := _unit_of_label(label)))


def _unit_of_label(label: str) -> str:
    """The unit that ends it, as in "Torque (Nm)", "Time, min" or a field called "interval_s"."""
    label = label.rstrip(' :=")]').replace('"', "(")
    for found in BEFORE_UNIT_OF_LABEL.finditer(label):
        unit, end = _unit_after(label, found.end(), otherwise="")
        if end == len(label) and unit:
            return unit
    return ""
