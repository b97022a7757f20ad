"""The one reply object that the window, the terminal and JSON all render."""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, computed_field, model_validator

from knowledge.base.wording import Joined, Language, Phrase, say
from knowledge.pages import Citation
from tools.audit import Outcome
from tools.blocks import Block, Items, Layout, Picture, Proposed, Text, blocks_of, plain_text, worded
from tools.declaration import Kind
from tools.sites.site import Change


class CallMade(BaseModel):
    tool: str
    kind: Kind
    arguments: dict[str, Any]


class Step(BaseModel):
    name: str
    milliseconds: float
    details: dict[str, Any] = {}

    def __str__(self) -> str:
        details = (f"  {name}: {json.dumps(value, ensure_ascii=False)}" for name, value in self.details.items())
        return "\n".join([f"{self.name} ({self.milliseconds} ms)", *details])


class Reply(BaseModel):
    language: Language = "en"
    at: datetime | None = None
    """By the site's clock."""
    title: str = ""
    """Makes it a report, which can be opened and saved."""
    blocks: list[Block] = []
    """Worded by code, in the reply's language."""
    summary: str = ""
    """Written by the model, and checked against what it had read."""
    asks: bool = False
    choices: list[str] = []
    more_choices: str = ""
    """Says how many are not listed."""
    decided_by: Literal["model", "shortcut"] = "shortcut"
    calls: list[CallMade] = []
    proposal: str | None = None
    changes: list[Change] = []
    """What awaits confirmation."""
    warnings: list[str] = []
    notice: str = ""
    """Why a proposal is put a second time."""
    needs_pin: bool = False
    needs_reason: bool = False
    """It dismisses a grave alarm, and cannot be confirmed without one."""
    reason: str = ""
    """As far as the words gave one."""
    answers: str = ""
    """The proposal that this settles."""
    confirmed: bool = False
    """Whether the operator said yes to that one."""
    outcomes: list[Outcome] = []
    """What a confirmation or a revert did, as read back from the site."""
    undo: str = ""
    """The proposal that an Undo button would take back."""
    citations: list[Citation] = []
    sure: bool = False
    disagrees: bool = False
    failed: bool = False
    trace: list[Step] = []

    @classmethod
    def saying(cls, text: object, language: Language, **fields: Any) -> Self:
        return cls(language=language, **fields).add(*blocks_of(text))

    def add(self, *blocks: Block) -> Self:
        self.blocks += worded(blocks, self.language)
        return self

    @model_validator(mode="before")
    @classmethod
    def _with_blocks(cls, stored: Any) -> Any:
        is_earlier = isinstance(stored, dict) and "blocks" not in stored and stored.get("message")
        return stored | _from_one_text(stored) if is_earlier else stored

    @computed_field  # type: ignore[prop-decorator]
    @property
    def picture(self) -> str:
        """The first, in Base64."""
        return next((block.data for block in self.blocks if isinstance(block, Picture)), "")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        """The title and the blocks, as plain text."""
        return "\n".join(filter(None, [self.title, plain_text(self.blocks, self.language)]))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        return self.written()

    def written(self, layout: Layout | None = None) -> str:
        choices = [f"• {choice}" for choice in self.choices]
        own = [self.title, plain_text(self.blocks, self.language, layout), *choices, self.more_choices]
        parts = ["\n".join(filter(None, own))]
        parts += map(self._quoted, self.citations)
        if self.summary:
            parts.append(f"{say(Phrase('reply.summary'), self.language)} {self.summary}")
        return "\n\n".join(filter(None, parts))

    @property
    def answer_length(self) -> int:
        """How many of the citations make up the answer itself."""
        later = [place for place, citation in enumerate(self.citations) if place and not citation.continues]
        return later[0] if later and self.sure and not self.disagrees else len(self.citations)

    def source_of(self, citation: Citation) -> str:
        label = (
            Phrase("reply.printed", label=citation.label) if citation.label not in ("", str(citation.page)) else None
        )
        parts = [Phrase("reply.source", file=citation.title, page=citation.page), label]
        return say(Joined([*parts, Phrase("reply.by_ocr") if citation.by_ocr else None], " "), self.language)

    def _quoted(self, citation: Citation) -> str:
        if citation.is_in_reply:
            return f"— {self.source_of(citation)}"
        lead = say(Phrase("reply.continued"), self.language) if citation.continues else ""
        parts = [*(f"⚠ {warning}" for warning in citation.warnings), lead, citation.table_header, citation.quote]
        return "\n".join(filter(None, [*parts, f"— {self.source_of(citation)}"])).replace("\t", " | ")


def _from_one_text(stored: dict[str, Any]) -> dict[str, Any]:
    """As version 0.2 stored it. With a chart it was a report, whose first line was its title."""
    title, text = "", stored["message"]
    if stored.get("chart") is not None:
        title, _, text = text.partition("\n")
    before, waits, proposed = text.partition(say(Phrase("reply.confirm"), stored.get("language", "en")))
    blocks: list[Block] = [Text(text)]
    if waits and stored.get("proposal"):
        blocks = [*blocks_of(before.strip()), Proposed(Items([]), [proposed.strip()])]
    return {"title": title, "blocks": blocks + ([Picture(stored["picture"])] if stored.get("picture") else [])}
