"""Typing the cases into an assistant, as an operator would."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.agent.reply import Reply
from app.assistant import Assistant
from app.evaluation.cases import Case, RequestCase, ShiftCase
from app.evaluation.labels import Label, Verdict
from app.evaluation.scratch import Scratch


@dataclass(frozen=True)
class Scored:
    case: Case
    typed: str
    label: Label
    reply: Reply
    verdict: Verdict
    seconds: float


class _Conversation:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._id = assistant, uuid.uuid4().hex
        self.has_left_traces = False
        """On the site or in the logbook, where the next case would meet them."""

    def say(self, text: str) -> Reply:
        reply = self._assistant.send(self._id, text)
        self.has_left_traces |= any(call.kind == "desk" for call in reply.calls)
        return reply

    def score(self, case: Case, text: str, label: Label) -> Scored:
        start = time.perf_counter()
        reply = self.say(text)
        seconds = time.perf_counter() - start
        return Scored(case, text, label, reply, label.judge(reply), seconds)

    def confirm(self, reply: Reply, typed: str) -> None:
        if reply.proposal:
            self.has_left_traces = True
            reason = (reply.reason or typed) if reply.needs_reason else ""
            self._assistant.decide(self._id, reply.proposal, True, reason=reason)


def play(cases: Iterable[Case], scratch: Scratch, documents_for: Callable[[Case], Sequence[Path]]) -> Iterator[Scored]:
    for case in cases:
        conversation = _Conversation(scratch.assistant(documents_for(case)))
        if isinstance(case, ShiftCase):
            yield from _play_shift(case, conversation)
        else:
            yield _play_request(case, conversation)
        if conversation.has_left_traces:
            scratch.discard()


def _play_request(request: RequestCase, conversation: _Conversation) -> Scored:
    *earlier, last = request.turns
    for number, text in enumerate(earlier, 1):
        reply = conversation.say(text)
        if number in request.confirmed:
            conversation.confirm(reply, text)
    return conversation.score(request, last, request)


def _play_shift(shift: ShiftCase, conversation: _Conversation) -> Iterator[Scored]:
    for line in shift.lines:
        yield (scored := conversation.score(shift, line.text, line))
        if scored.verdict == "right":
            conversation.confirm(scored.reply, line.text)
            continue
        for text in line.plain:
            if not line.is_wrongly_proposed(reply := conversation.say(text)):
                conversation.confirm(reply, text)
