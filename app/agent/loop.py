"""One turn: prepare, decide, call the tools, compose, finalize."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event

from app.agent import other_systems
from app.agent.compose import compose
from app.agent.decide import decide
from app.agent.prepare import prepare
from app.agent.readings import readings_of
from app.agent.remembering import remembered
from app.agent.reply import Reply
from app.agent.turn import Memory, Reading, Trace, Turn
from app.agent.written_answer import written_answer
from app.models.chat import ChatModel, Stopped
from app.models.isolated import IsolatedOwnModel
from knowledge.base.wording import UserError
from tools.arguments.places import in_position
from tools.binding import bind
from tools.context import Context, Services
from tools.declaration import Call, Question, Result
from tools.gate import Gate
from tools.language.drafts import BARE, Draft
from tools.syntax import CHOOSE, USE_TOOL

EMERGENCY = "report_emergency"
POSSIBLE_EMERGENCY = 0.15  # A needless call for help costs a glance; docs/own-model.md has how often.
OnDraft = Callable[[Reply], None]


@dataclass
class Agent:
    services: Services
    gate: Gate
    model: IsolatedOwnModel
    larger: ChatModel | None = None

    def answer(
        self, conversation: str, text: str, memory: Memory, stop: Event, on_draft: OnDraft, source: str | None
    ) -> tuple[Reply, Memory]:
        trace = Trace()
        with trace.step("prepare"):
            turn = prepare(text, memory, self.services, self.services.lookout.look(), source)
        turn.stop, turn.trace = stop, trace
        return self._finish(conversation, turn, lambda: self._act_on_line(turn, on_draft))

    def perform(self, conversation: str, call: Call, context: Context, memory: Memory) -> tuple[Reply, Memory]:
        """A call that is decided already passes the same gate."""
        turn = Turn(replace(context, earlier=memory.earlier), memory, memory.language)
        return self._finish(conversation, turn, lambda: self._call(call, turn, lambda draft: None))

    def warm_up(self, text: str, memory: Memory, stop: Event) -> None:
        self.model.warm_up(
            prepare(text, memory, self.services, self.services.lookout.last).context.request.prompt, stop
        )

    def _finish(self, conversation: str, turn: Turn, make_calls: Callable[[], None]) -> tuple[Reply, Memory]:
        try:
            make_calls()
            if turn.actions:
                with turn.trace.step("propose"):
                    turn.proposal = self.gate.propose(conversation, turn.actions, turn.context)
        except (Question, UserError) as obstacle:
            turn.obstacle, turn.actions = obstacle, []
        except Stopped:
            turn.stopped, turn.actions = True, []
        with turn.trace.step("compose"):
            reply = compose(turn)
        reply.trace = list(turn.trace)
        return reply, remembered(turn)

    def _act_on_line(self, turn: Turn, on_draft: OnDraft) -> None:
        """Every call is decided before any is made, so no text from a document or a server can cause one."""
        if clicked := turn.memory.offered.get(turn.context.typed):
            return self._act_on(_taken_up(clicked, turn), turn, on_draft)
        turn.decided_by = "model"
        readings = readings_of(turn, self.model)
        if call := other_systems.resumed(turn, readings):
            return self._call(call, turn, on_draft)
        if others := self._after_any_emergency(readings, turn, on_draft):
            turn.context = replace(turn.context, drafts=others[0].drafts)
            reading = decide(turn, others, self.larger)
            self._act_on(_chosen(reading.drafts[0], turn) if reading.calls(CHOOSE) else reading, turn, on_draft)
        return None

    def _after_any_emergency(self, readings: Sequence[Reading], turn: Turn, on_draft: OnDraft) -> list[Reading]:
        """Whatever else the line may mean, the call for help comes first. Returns the readings still to decide on."""
        alarming = [reading for reading in readings if reading.calls(EMERGENCY)]
        if readings[0] in alarming:
            drafts = sorted(readings[0].drafts, key=lambda draft: draft.tool != EMERGENCY)
            self._act_on(Reading(drafts), turn, on_draft)
            return []
        if sum(reading.probability for reading in alarming) >= POSSIBLE_EMERGENCY:
            self._act_on(Reading([d for d in alarming[0].drafts if d.tool == EMERGENCY]), turn, on_draft)
        return [reading for reading in readings if reading not in alarming]

    def _act_on(self, reading: Reading, turn: Turn, on_draft: OnDraft) -> None:
        turn.context = replace(turn.context, drafts=reading.drafts)
        for draft in (draft for draft in reading.drafts if draft.tool == USE_TOOL):
            if len(reading.drafts) > 1:
                raise Question("one_request")
            return self._call(other_systems.call_for(draft, turn, self.larger), turn, on_draft)
        bound = bind([draft for draft in reading.drafts if draft.tool != CHOOSE], turn.context)
        turn.unmet = bound.unmet
        for call in bound.calls:
            self._call(call, turn, on_draft)
        for search, result in turn.reads:
            if self.larger and search.tool == "search_documents" and result.sure:
                on_draft(compose(turn))
                turn.summary = written_answer(search, result, turn, self.larger)
        return None

    def _call(self, proposed: Call, turn: Turn, on_draft: OnDraft) -> None:
        with turn.trace.step("tool") as details:
            call = self.gate.admit(proposed, turn.context)
            details["call"] = [call.tool, call.arguments]
            if call in turn.actions or any(
                call == made or call.tool == made.tool == EMERGENCY for made, _ in turn.reads
            ):
                return
            if self.services.tools[call.tool].kind == "action" or (result := self.gate.run(call, turn.context)).changes:
                turn.actions.append(call)
                return
            if result.sequel:
                on_draft(compose(replace(turn, reads=[*turn.reads, (call, result)])))
                result = result.sequel()
            if _adds_to_emergency(call, result, turn):
                turn.reads.append((call, result))
            details["pages"] = [[citation.title, citation.page] for citation in result.citations]


def _adds_to_emergency(call: Call, result: Result, turn: Turn) -> bool:
    """Under a call for help stands no small talk, no "the documents do not say", and not the same page again."""
    emergency = next((earlier for made, earlier in turn.reads if made.tool == EMERGENCY), None)
    if not emergency or turn.context.services.tools[call.tool].kind not in ("knowledge", "conversation"):
        return True
    shown = {(citation.document, citation.page) for citation in emergency.citations}
    is_answer = result.sure or call.tool != "search_documents"
    return is_answer and any((citation.document, citation.page) not in shown for citation in result.citations[:1])


def _taken_up(reading: Reading, turn: Turn) -> Reading:
    """A reading of the line before, which is what the dialog and the record then account for."""
    turn.context = replace(turn.context, line=turn.memory.line, typed=turn.memory.line.text)
    turn.language = turn.memory.language
    return reading


def _chosen(choice: Draft, turn: Turn) -> Reading:
    """What "yes" or "the second" means here."""
    memory = turn.memory
    if memory.offered:
        labels = list(memory.offered)
        return _taken_up(memory.offered[next(iter(in_position(choice, labels)), labels[0])], turn)
    last = memory.earlier[-1] if memory.earlier else None
    if last and (last.asked or memory.focus.left_unconfirmed):
        drafts = [Draft(d.tool, {**d.clauses, BARE: d.terms() + choice.terms()}) for d in last.drafts]
        return _taken_up(Reading(drafts), turn)
    return Reading([Draft("small_talk", {BARE: ("thanks",)})])
