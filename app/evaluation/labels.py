"""What should have come of a line, and whether a reply is that."""

from typing import ClassVar, Literal, Self

from pydantic import BaseModel, model_validator

from app.agent.reply import Reply
from app.evaluation.gist import BareChange, Gist
from app.evaluation.mentions import Mention, holds
from knowledge.base.wording import Language

type Verdict = Literal["right", "miss", "still_wrong", "to_review"]
"""The last two are for a label that cannot tell a right reply."""
LONGEST = {"status": 900, "clarify": 500}  # characters; the whole site is no answer to one question
ANSWER_WITHIN = 900  # characters


class Label(BaseModel):
    may_add_length: ClassVar[bool] = False
    """Whether a change that is labelled without `for_minutes` may be temporary."""

    expect: Literal["change", "status", "documents", "answer", "tool", "clarify", "no_change"]
    lang: Language | None = None
    group: str = ""
    changes: list[BareChange] = []
    tools: list[str] = []
    mentions: list[Mention] = []
    omits: list[Mention] = []
    instead: Gist | None = None
    """The reply that an operator flagged."""
    remark: str = ""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.expect == "tool" and not self.tools:
            raise ValueError('"expect": "tool" needs "tools"')
        if self.changes and self.expect != "change":
            raise ValueError('"changes" needs "expect": "change"')
        return self

    @property
    def is_open(self) -> bool:
        """It names only a kind of reply, and that is not enough: any change would do, or the flagged reply would."""
        if not self.instead or self.changes or self.mentions or self.omits:
            return False
        return self.expect == "change" or self._is_of_the_kind(self.instead)

    def judge(self, reply: Reply) -> Verdict:
        gist = Gist.of(reply)
        fits = self._is_of_the_kind(gist) and self._is_worded_right(reply)
        if self.instead and self.is_open:
            return "to_review" if fits and not gist.repeats(self.instead) else "still_wrong"
        return "right" if fits and gist.proposes_exactly(self.changes, self.may_add_length) else "miss"

    def is_wrongly_proposed(self, reply: Reply) -> bool:
        return not Gist.of(reply).proposes_only(self.changes, self.may_add_length)

    def _is_of_the_kind(self, gist: Gist) -> bool:
        if gist.changes:
            return self.expect == "change"
        kinds = {call.kind for call in gist.calls}
        match self.expect:
            case "change":  # With no changes listed, the value is already in place.
                return not self.changes and not self.instead
            case "status":
                return kinds == {"meta"} and not gist.asks
            case "documents":
                return "knowledge" in kinds and not gist.asks
            case "tool":
                return any(call.tool in self.tools for call in gist.calls)
            case "clarify":
                return gist.asks
            case "answer" | "no_change":
                return True

    def _is_worded_right(self, reply: Reply) -> bool:
        text = reply.text[:ANSWER_WITHIN] if self.expect == "answer" else reply.text
        return (
            self.lang in (None, reply.language)
            and len(text) <= LONGEST.get(self.expect, len(text))
            and all(holds(text, mention) for mention in self.mentions)
            and not any(holds(text, mention) for mention in self.omits)
        )
