"""Reading the training lines in resources/lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from knowledge.base.bundled import RESOURCES
from knowledge.base.wording import Language


@dataclass(frozen=True)
class Row:
    text: str
    calls: str
    language: Language
    is_plain: bool = False
    """Tidy wording, of which the model needs less."""
    before: Row | None = None
    """The row that it carries on."""

    @property
    def tool(self) -> str:
        return self.calls.replace(";", " ").split()[0]

    @property
    def conversation(self) -> list[Row]:
        return [*self.before.conversation, self] if self.before else [self]


def read_rows() -> list[Row]:
    rows: list[Row] = []
    for language in get_args(Language):
        for path in sorted((RESOURCES / "lines" / language).glob("*.tsv")):
            for row in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
                text, calls = row.split("\t")
                before = rows[-1] if text.startswith("> ") else None
                rows.append(Row(text.removeprefix("> "), calls, language, path.name.startswith("plain"), before))
    return rows


def last_rows(rows: Sequence[Row]) -> list[Row]:
    """Each conversation's."""
    return [row for row, following in zip(rows, [*rows[1:], None], strict=True) if not (following and following.before)]
