"""The file that `eval` reads: one request, or one whole shift, a line."""

import codecs
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from app.evaluation.labels import Label
from knowledge.base.wording import Language, problem

ANY_OBJECT = TypeAdapter(dict[str, Any])


class RequestCase(Label):
    """A conversation of which only the last turn is scored."""

    may_add_length: ClassVar[bool] = True

    id: str | int = ""
    turns: list[str] = Field(min_length=1)
    confirmed: list[int] = Field(default=[])
    """The earlier turns whose proposals were confirmed, counted from 1."""

    @model_validator(mode="after")
    def _confirms_earlier_turns(self) -> Self:
        if not all(1 <= number < len(self.turns) for number in self.confirmed):
            raise ValueError('"confirmed" counts the turns before the last, from 1')
        return self


class ShiftLine(Label):
    text: str
    plain: list[str] = Field(default=[])
    """What a person would type after a miss."""


class ShiftCase(BaseModel):
    id: str | int = ""
    lang: Language | None = None
    lines: list[ShiftLine] = Field(min_length=1)

    @model_validator(mode="after")
    def _gives_lines_its_language(self) -> Self:
        for line in self.lines:
            line.lang = line.lang or self.lang
        return self


type Case = RequestCase | ShiftCase


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        try:
            cases += [_case(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"]])
            raise problem("case_file", path=path, line=number, cause=cause) from error
    if not cases:
        raise problem("empty_file")
    return cases


def _case(line: bytes) -> Case:
    return (ShiftCase if "lines" in ANY_OBJECT.validate_json(line) else RequestCase).model_validate_json(line)
