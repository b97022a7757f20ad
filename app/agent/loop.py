"""The five steps of a turn, with the model's tool-calling loop in the middle."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Event

from app.agent import decide, prompts, prose
from app.agent.compose import WANTED_A_CHANGE, compose
from app.agent.prepare import POSSIBLE_EMERGENCY, WANTS_CHANGE, prepare
from app.agent.reading_budget import affordable
from app.agent.reply import Reply
from app.agent.turn import Memory, Trace, Turn
from app.models.chat import ChatModel, CutOff, Message, Request, Stopped
from knowledge.base.visible import displayable
from knowledge.base.wording import UserError, problem
from knowledge.query import FOLLOWS
from tools.builtin.gateway import found_in
from tools.context import Context, Focus, Services
from tools.declaration import Call, Question, Result
from tools.desk.emergencies import Emergency
from tools.gate import Gate
from tools.language.words import NAMES
from tools.plans.routing import Route
from tools.ranking import Ranker
from tools.reading import SEARCH

MOST_STEPS, MOST_CALLS_A_STEP, MOST_READS = 4, 6, 4
EXCHANGES_KEPT = 2
OnDraft = Callable[[Reply], None]


@dataclass
class Agent:
    services: Services
    gate: Gate
    ranker: Ranker
    model: ChatModel
    use_shortcut: bool = True

    def answer(
        self, conversation: str, text: str, memory: Memory, stop: Event, on_draft: OnDraft, source: str | None
    ) -> tuple[Reply, Memory]:
        trace = Trace()
        with trace.step("prepare") as details:
            turn = prepare(text, memory, self.services, self.services.lookout.look(), self.ranker, source)
            details["request"] = turn.context.words.text
            details["ranking"] = [[ranked.intent.tool, round(ranked.probability, 3)] for ranked in turn.ranking[:5]]
        return self._finish(conversation, _Run(self, turn, memory, trace, stop, on_draft))

    def perform(self, conversation: str, call: Call, context: Context, memory: Memory) -> tuple[Reply, Memory]:
        """A call that is decided already passes the same gate."""
        turn = Turn(context, memory.language, [], settled=call)
        return self._finish(conversation, _Run(self, turn, memory, Trace(), Event(), lambda draft: None))

    def _finish(self, conversation: str, run: _Run) -> tuple[Reply, Memory]:
        turn, trace = run.turn, run.trace
        try:
            run.decide_and_call()
            if turn.actions:
                with trace.step("propose"):
                    turn.proposal = self.gate.propose(conversation, turn.actions, turn.context)
        except (Question, UserError) as obstacle:
            turn.obstacle, turn.actions = obstacle, []
        except Stopped:
            turn.stopped, turn.actions = True, []
        with trace.step("compose"):
            reply = compose(turn)
        reply.trace = list(trace)
        return reply, _remembered(turn, reply, run.memory)

    def warm_up(self, text: str, memory: Memory, stop: Event) -> None:
        context = prepare(text, memory, self.services, self.services.lookout.last, self.ranker, None).context
        self.model.warm_up(prompts.opening(context, memory), [t.schema for t in self.services.tools.values()], stop)


@dataclass
class _Run:
    """Decide and Tool, for one turn."""

    agent: Agent
    turn: Turn
    memory: Memory
    trace: Trace
    stop: Event
    on_draft: OnDraft
    found_tools: list[str] = field(default_factory=list)

    def decide_and_call(self) -> None:
        turn, model = self.turn, self.agent.model
        if turn.settled:
            self._call(turn.settled)
            return
        # Whatever else the line may mean, nobody waits for a model to be told this.
        if turn.likelihood("report_emergency") > POSSIBLE_EMERGENCY:
            self._call(Call("report_emergency"))
            if (
                turn.ranking[0].intent.tool == "report_emergency"
                and not turn.route
                and not (model.capable and turn.likelihood("report_emergency") < decide.LIKELY)
            ):
                return
        call = self._decided_for(turn.route) if turn.route else self._decided_without_loop()
        if call:
            self._call(call)
        if not call or (model.capable and any(result.sure for _, result in turn.reads)):
            self._loop()

    def _decided_for(self, route: Route) -> Call | None:
        turn, agent = self.turn, self.agent
        with self.trace.step("decide") as details:
            details["system"] = route.system.name
            if route.is_doubtful and agent.services.library.sources():
                question = Call(SEARCH, {"query": turn.context.words.text})
                if agent.gate.run(agent.gate.admit(question, turn.context), turn.context).sure:
                    return question
            if not agent.model.capable:
                return decide.intent_with(agent.model, route, turn, self.stop)
            self.found_tools = details["found"] = found_in(route.system, f"{turn.context.words.text} {route.thing}")
            return None

    def _decided_without_loop(self) -> Call | None:
        turn, agent = self.turn, self.agent
        with self.trace.step("decide") as details:
            if self.memory.offered and turn.context.words.has("yes") and self.memory.words:
                turn.context = replace(turn.context, words=self.memory.words)
                return self.memory.offered
            candidates = decide.short_list(turn)
            details["short_list"] = [[candidate.call.tool, candidate.call.arguments] for candidate in candidates]
            if agent.use_shortcut and (call := decide.shortcut(candidates[0], turn)):
                return call
            if agent.model.capable:
                return None
            chosen, seconded = candidates[0], False
            # Looking something up does no harm, and the starter's opinion would only delay it.
            is_settled = chosen.tool.kind == "knowledge" or (decide.is_sure(chosen, turn) and not chosen.is_complete)
            if not (agent.use_shortcut and is_settled):
                turn.decided_by = "model"
                chosen, seconded = decide.choose_with(agent.model, candidates, turn, self.stop)
                details["model_agrees"] = seconded
            return decide.call_or_question(chosen, turn, seconded)

    def _loop(self) -> None:
        turn = self.turn
        if not turn.reads:
            turn.decided_by = "model"
        messages = prompts.opening(turn.context, self.memory, self.found_tools)
        fed_back = 0
        for step in range(MOST_STEPS):
            if unseen := turn.reads[fed_back:]:
                self.on_draft(compose(turn))
                if self._needs_only_wording():
                    passages = self._passages(turn.reads[0][1])
                    self._hear(Request(prompts.answer_prompt(turn.reads[0][0], passages), [], {}, may_write=True))
                    return
                messages.append(Message("assistant", calls=[call for call, _ in unseen]))
                messages += [self._fed_back(result) for _, result in unseen]
                fed_back = len(turn.reads)
            calls = self._ask_model(messages, may_call=step < MOST_STEPS - 1 and len(turn.reads) < MOST_READS)
            for call in calls[:MOST_CALLS_A_STEP]:
                self._call(call)
            if turn.actions or len(turn.reads) == fed_back or self._is_settled():
                return

    def _needs_only_wording(self) -> bool:
        """A plain question to the documents, whose answer needs no tools in its prompt."""
        turn = self.turn
        is_only_question = turn.decided_by == "shortcut" or not turn.context.words.of(*NAMES, "setting")
        return [call.tool for call, _ in turn.reads] == [SEARCH] and is_only_question

    def _fed_back(self, result: Result) -> Message:
        return Message("tool", self._passages(result)) if result.citations else prompts.result_message(result)

    def _passages(self, result: Result) -> str:
        return "\n\n".join(affordable(result, self.agent.services.library, self.agent.model.reading_speed))

    def _is_settled(self) -> bool:
        """A canned reply, or the plain read that was expected, needs no second generation to word it."""
        call, result = self.turn.reads[-1]
        kind = self.agent.services.tools[call.tool].kind
        is_expected = self.turn.likelihood(call.tool) >= decide.SURE and not self.turn.context.words.has(
            "condition", "copy"
        )
        # What another system says is not shown to the model in the same turn, so it can cause nothing.
        return (
            kind == "conversation"
            or call.tool == "use_tool"
            or (not result.sure and (is_expected or kind == "knowledge"))
        )

    def _ask_model(self, messages: list[Message], may_call: bool) -> list[Call]:
        turn, tools = self.turn, self.agent.services.tools
        context = turn.context
        callable_now = {
            name: tool.live_schema(context.site)
            for name, tool in tools.items()
            if may_call and (tool.kind != "action" or context.may_change)
        }
        use_tool = callable_now.pop("use_tool", None)
        if use_tool and self.found_tools and not any(result.citations for _, result in turn.reads):
            names = {"enum": [row.partition("(")[0] for row in self.found_tools]}
            callable_now["use_tool"] = use_tool | {"properties": use_tool["properties"] | {"action": names}}
        if not self.agent.services.toolbox.systems():
            callable_now.pop("search_tools", None)
        schemas = [tool.schema for tool in tools.values()]
        likely = [] if turn.reads else decide.likely_calls(turn, self.agent.ranker)
        return self._hear(Request(messages, schemas, callable_now, MOST_CALLS_A_STEP, bool(turn.reads), likely))

    def _hear(self, request: Request) -> list[Call]:
        """The model's calls. What it writes is kept only if it is finished, and all of it passes the checks."""
        pieces: list[str | Call] = []
        with self.trace.step("model") as details:
            with suppress(CutOff):
                pieces = list(self.agent.model.respond(request, self.stop))
            calls = [piece for piece in pieces if isinstance(piece, Call)]
            details["calls"] = [[call.tool, call.arguments] for call in calls]
            answer = displayable("".join(piece for piece in pieces if isinstance(piece, str))).strip()
            if answer and not calls and not self.stop.is_set():
                details["answer_shown"] = self._may_show(answer)
                self.turn.summary = answer if details["answer_shown"] else ""
        return calls

    def _may_show(self, answer: str) -> bool:
        turn, services = self.turn, self.agent.services
        # To a request for a change, only code may say what came of it.
        if not turn.reads or turn.likelihood(*WANTS_CHANGE) >= WANTED_A_CHANGE:
            return False
        # A sentence about the documents must stand on one cited page, and not on parts of several.
        cited = {(citation.document, citation.page) for _, result in turn.reads for citation in result.citations}
        pages = [stored.page for document, number in cited for stored in services.library.pages.of(document, number)]
        results = "\n".join(prompts.result_message(result).text for _, result in turn.reads if not result.citations)
        grounds = ["\n".join([page.running, page.outline.table_header, page.text, results]) for page in pages]
        return prose.is_borne_out(answer, grounds or [results], services.tools)

    def _call(self, proposed: Call) -> None:
        turn, gate = self.turn, self.agent.gate
        with self.trace.step("tool") as details:
            call = gate.admit(proposed, turn.context)
            details["call"] = [call.tool, call.arguments]
            if call in turn.actions or any(_is_repeat(call, made) for made, _ in turn.reads):
                return
            if self.agent.services.tools[call.tool].kind == "action":
                turn.actions.append(call)
                return
            if len(turn.reads) >= MOST_READS:
                raise problem("too_many_steps")
            result = gate.run(call, turn.context)
            if result.changes:
                turn.actions.append(call)
                return
            if result.sequel:
                self.on_draft(compose(replace(turn, reads=[*turn.reads, (call, result)])))
                result = result.sequel()
            if not _adds_to_emergency(call, result, turn):
                return
            turn.reads.append((call, result))
            self.found_tools += result.facts if call.tool == "search_tools" and isinstance(result.facts, list) else []
            details["result"] = prompts.result_message(result).text
            details["pages"] = [[citation.title, citation.page] for citation in result.citations]
            if result.citations or call.tool == "use_tool":  # Text from a document or a server never causes an action.
                turn.context = replace(turn.context, may_change=False, has_read_outside=True)


def _is_repeat(call: Call, made: Call) -> bool:
    return call == made or call.tool == made.tool == "report_emergency"


def _adds_to_emergency(call: Call, result: Result, turn: Turn) -> bool:
    """Under a call for help stands neither "the documents do not say" nor the same page again."""
    emergency = next((earlier for made, earlier in turn.reads if made.tool == "report_emergency"), None)
    if not emergency or turn.context.services.tools[call.tool].kind != "knowledge":
        return True
    shown = {(citation.document, citation.page) for citation in emergency.citations}
    is_answer = result.sure or call.tool != "search_documents"
    return is_answer and any((citation.document, citation.page) not in shown for citation in result.citations[:1])


def _incident(turn: Turn, ids: list[str], before: Focus) -> str | Emergency | None:
    if emergency := next((result.emergency for _, result in turn.reads if result.emergency), None):
        return emergency
    alarms = {target for target in ids if target in turn.context.site.alarms.by_id}
    return alarms.pop() if len(alarms) == 1 else None if alarms else before.incident


def _grave_then(turn: Turn, ids: list[str], before: Focus) -> Collection[str]:
    alarms = turn.context.site.alarms
    if any(target in alarms.by_id for target in ids):
        return {alarm.id for alarm in alarms.open if alarm.is_grave}.union(turn.context.services.unclosed())
    return before.grave_then


def _remembered(turn: Turn, reply: Reply, before: Memory) -> Memory:
    """Finalize: what a follow-up may refer to."""
    preview = turn.proposal.preview if turn.proposal else None
    touched = (
        [change.target for change in (*preview.changes, *preview.already_so) if not change.is_sent] if preview else []
    )
    looked_at = [target for _, result in turn.reads for target in result.about]
    named = [m.value[0] for m in turn.context.words.of("camera") if len(m.value) == 1 and m.role != "except"]
    ids = touched or looked_at or ((named or before.focus.ids) if turn.obstacle else [])
    changes = [*preview.changes, *preview.already_so] if preview else before.focus.changes
    focus = Focus(list(dict.fromkeys(ids)), was_looking=bool(looked_at) and not touched, changes=changes)
    focus = replace(
        focus, incident=_incident(turn, list(ids), before.focus), grave_then=_grave_then(turn, list(ids), before.focus)
    )
    # A remark such as "thanks" or "don't" leaves no request to be completed.
    is_request = bool(turn.obstacle) or any(call.kind != "conversation" for call in reply.calls)
    return Memory(
        language=turn.language,
        words=turn.context.words
        if is_request and (turn.context.errand.asked or not turn.context.errand.intent)
        else None,
        asked=turn.obstacle if isinstance(turn.obstacle, Question) and not turn.context.errand.asked else None,
        offered=turn.offered,
        question=next((c.arguments["query"].partition(FOLLOWS)[0] for c in reply.calls if c.tool == SEARCH), ""),
        focus=focus,
        errand=turn.context.errand,
        exchanges=[*before.exchanges, prompts.exchange(turn, reply.text)][-EXCHANGES_KEPT:],
    )
