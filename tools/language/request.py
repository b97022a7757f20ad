"""All that our model is shown: the last few calls, and the line with a label after each mark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tools.language.drafts import Draft, Term, read_drafts, write_drafts
from tools.language.marks import Line, Mark
from tools.sites.site import Snapshot

LETTERS = {
    "camera": "c",
    "area": "a",
    "scenario": "s",
    "alarm": "e",
    "number": "n",
    "duration": "d",
    "clock": "t",
    "period": "p",
    "system": "x",
    "quote": "q",
}
SEVERAL_CAMERAS, NO_CAMERA = "g", "u"
NOT_OURS = str.maketrans('$"', "＄'")  # So that no text can pass for a label, or end a quotation.
EXCHANGES_SHOWN = 2
LONGEST_HINT = 40  # characters


@dataclass(frozen=True)
class Exchange:
    drafts: Sequence[Draft]
    asked: str = ""
    """The argument that the operator was then asked for."""


@dataclass(frozen=True)
class Request:
    line: Line
    site: Snapshot
    earlier: Sequence[Exchange] = ()

    @cached_property
    def labels(self) -> dict[Mark, str]:
        """Those of earlier turns are capitals, so that the start of the prompt is known before the line is typed."""
        return {mark: label.upper() for mark, label in self._earlier_labels.items()} | _labelled(self.line.marks)

    @cached_property
    def quotable(self) -> str:
        return self.line.text.translate(NOT_OURS)

    @cached_property
    def prompt(self) -> str:
        rows = [self._recalled(exchange) for exchange in self.earlier[-EXCHANGES_SHOWN:]]
        text, labels = self.quotable, self.labels
        for mark in reversed(self.line.marks):
            text = f"{text[: mark.end]}${labels[mark]}{self._hint(mark)}{text[mark.end :]}"
        return "\n".join([*rows, f"> {text}", "="])

    def write(self, drafts: Sequence[Draft]) -> str:
        def label_of(mark: Mark) -> str:
            return self.labels.get(mark) or f'"{mark.value.translate(NOT_OURS)}"'

        return " " + write_drafts(drafts, label_of)

    def read(self, written: str) -> list[Draft]:
        marks = {label.upper(): mark for mark, label in self._earlier_labels.items()}
        marks |= {label: mark for mark, label in self.labels.items()}

        def term_for(word: str) -> Term:
            if not word.startswith('"'):
                return marks.get(word, word)
            start = self.quotable.index(word[1:-1])
            words = self.line.text[start : start + len(word) - 2]
            return Mark("quote", words, start, start + len(words), words)

        return read_drafts(written, term_for)

    @cached_property
    def _earlier_labels(self) -> dict[Mark, str]:
        drafts = [draft for exchange in reversed(self.earlier[-EXCHANGES_SHOWN:]) for draft in exchange.drafts]
        return _labelled([mark for draft in drafts for mark in draft.all_marks])

    def _recalled(self, exchange: Exchange) -> str:
        calls = write_drafts(exchange.drafts, lambda mark: self._earlier_labels[mark].upper())
        return f"{calls} ? {exchange.asked}" if exchange.asked else calls

    def _hint(self, mark: Mark) -> str:
        """Beside part of a name, the whole: "cold store" is no name for the Paint Store."""
        if mark.kind != "camera" or not mark.is_partial or len(mark.value) != 1:
            return ""
        label = self.site.camera_of(mark.value[0]).label
        return f"({(label.en if mark.words.isascii() else label.ko)[:LONGEST_HINT].translate(NOT_OURS)})"


def _labelled(marks: Sequence[Mark]) -> dict[Mark, str]:
    counts, labels = Counter[str](), {}
    for mark in dict.fromkeys(marks):
        letter = LETTERS[mark.kind]
        if mark.kind == "camera" and len(mark.value) != 1:
            letter = SEVERAL_CAMERAS if mark.value else NO_CAMERA
        counts[letter] += 1
        labels[mark] = f"{letter}{counts[letter]}"
    return labels
