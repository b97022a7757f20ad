"""The assistant as every front end sees it. Its methods block, so the window calls them from other threads."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app.agent.compose import not_made, plain_reply, proposed_again
from app.agent.loop import Agent, OnDraft
from app.agent.outcomes import outcome_reply
from app.agent.read_ahead import ReadAhead
from app.agent.reply import Reply
from app.agent.turn import Memory
from app.announcing import announcer, kept
from app.connections import open_promises
from app.documents import Documents, OnStatus, open_documents
from app.history import History
from app.home import Home
from app.models.choice import Running, load_or_fall_back
from app.models.store import ModelStore, OnDownload
from app.one_click import Click, carry_out
from knowledge.base.wording import Language, Phrase, UserError, explained, language_of, problem
from knowledge.procedures.shelf import Shelf
from tools.access import Access, PinError
from tools.builtin import builtin_tools
from tools.context import Context, Focus, Services
from tools.declaration import Call, Question
from tools.desk.checklists import Checklists
from tools.desk.incident import find_incident
from tools.desk.logbook import Logbook
from tools.desk.procedures import Procedures
from tools.desk.queue import AlarmQueue
from tools.desk.reminders import Bell, Reminders
from tools.downtime import Downtime
from tools.gate import Gate, Proposal, ReasonMissing
from tools.imported.toolbox import Toolbox
from tools.language.scan import scan
from tools.promises.service import Promises
from tools.ranking import Ranker
from tools.sites.lookout import Lookout, Sight
from tools.sites.site import Site

log = logging.getLogger(__name__)
LONGEST_MESSAGE = 1000  # characters
LOOK_EVERY_S = 3
REMINDERS_EVERY_S = 1


@dataclass(frozen=True)
class Options:
    site_file: Path | None = None
    use_shortcut: bool = True
    wait_for_download: bool = True
    """Otherwise the starter model serves while the better one is fetched."""


class Assistant:
    def __init__(
        self,
        home: Home,
        documents: Documents,
        promises: Promises,
        running: Running,
        cache_folder: Path,
        use_shortcut: bool = True,
    ) -> None:
        self.home, self.documents, self.promises, self.running = home, documents, promises, running
        self.site = site = promises.site
        self.history, self.audit = History(home.folder, lambda: self.logbook.now()), promises.audit
        self.logbook = Logbook(home.folder, lambda: self.site)
        self.access = Access(lambda: home.settings.access, on_duty=lambda: self.logbook.on_duty)
        self.downtime = Downtime(home.folder, site.id, self.audit)
        self.lookout, self.toolbox = (
            Lookout(site, lambda: home.settings.shifts, self.downtime.observe),
            Toolbox(home.folder, lambda: home.settings.imports, documents.embedder),
        )
        self.procedures = Procedures(
            Shelf(documents.library), self.logbook, lambda: self.site, lambda: home.settings.shifts
        )
        self.checklists = Checklists(self.procedures, self.logbook)
        services = Services(
            site,
            self.lookout,
            self.toolbox,
            documents.library,
            documents.search,
            self.audit,
            promises.keeper,
            builtin_tools(),
            emergency_contact=lambda: home.settings.emergency_contact,
            model_name=lambda: self.running.model.title,
            downtime=self.downtime,
            logbook=self.logbook,
            procedures=self.procedures,
            checklists=self.checklists,
            shifts=lambda: home.settings.shifts,
            unclosed=lambda: self.queue.unclosed,
        )
        self.gate = Gate(services, self.access)
        self.queue = AlarmQueue(home.folder, services, self.access)
        ranker = Ranker(services.tools.values(), documents.embedder, cache_folder)
        self._agent = Agent(services, self.gate, ranker, running.chat, use_shortcut)
        self._memories: dict[str, Memory] = {}
        self._closing, self.read_ahead = threading.Event(), ReadAhead()
        self._threads: list[threading.Thread] = []
        self.use_model(running)
        self.prepare_imports()
        self._in_background(self._read_procedures)

    def close(self) -> None:
        self._closing.set()
        self.read_ahead.close()
        for thread in self._threads:
            thread.join()
        self.running.chat.close()
        self.toolbox.close()
        self.promises.listener = None
        self.history.close()
        self.logbook.close()

    def use_model(self, running: Running) -> None:
        with self.read_ahead.paused():
            before, self.running, self._agent.model = self.running, running, running.chat
            if before is not running:
                before.chat.close()
            self.anticipate("", "")

    def anticipate(self, conversation: str, typed_so_far: str) -> None:
        """Returns at once."""
        if self.running.chat.capable:
            memory, text = self._memory(conversation), typed_so_far.strip()[:LONGEST_MESSAGE]
            self.read_ahead.want(lambda stop: self._agent.warm_up(text, memory, stop))

    def use_site(self, site: Site) -> None:
        """Whatever awaited confirmation, or could be followed up, was about the old one."""
        self.promises.use(site)
        self.site, self.downtime = self.promises.site, Downtime(self.home.folder, site.id, self.audit)
        self.lookout = Lookout(self.site, self._agent.services.shifts, self.downtime.observe)
        self._agent.services = replace(
            self._agent.services,
            site=self.site,
            lookout=self.lookout,
            keeper=self.promises.keeper,
            downtime=self.downtime,
        )
        self.gate = self._agent.gate = Gate(self._agent.services, self.access)
        self.queue = AlarmQueue(self.home.folder, self._agent.services, self.access)
        self._memories.clear()

    def prepare_imports(self) -> None:
        """So that the first request does not wait for their vectors."""
        self._in_background(lambda: [system.retrieval for system in self.toolbox.systems()])

    def send(
        self,
        conversation: str,
        text: str,
        on_draft: OnDraft = lambda draft: None,
        stop: threading.Event | None = None,
        source: str | None = None,
    ) -> Reply:
        """New text declines whatever awaited confirmation."""
        text = text.encode(errors="replace").decode().strip()
        memory = self._memory(conversation)
        language = language_of(text, memory.language)
        declined = self._decline(conversation)
        if not text or len(text) > LONGEST_MESSAGE:
            return plain_reply(problem("long_message" if text else "empty_message", limit=LONGEST_MESSAGE), language)
        with suppress(UserError):  # A full disk must not keep anyone from an answer; keeping the reply will tell of it.
            self.history.add(conversation, text)
        memory = replace(
            memory, focus=replace(memory.focus, left_unconfirmed=declined or memory.focus.left_unconfirmed)
        )
        try:
            with self._all_cores(conversation):
                reply, self._memories[conversation] = self._agent.answer(
                    conversation, text, memory, stop or threading.Event(), on_draft, source
                )
        except Exception as error:
            log.exception("The turn failed")
            reply = plain_reply(explained(error), language)
        return self._kept(conversation, reply)

    def act(self, conversation: str, call: Call, words: str, undo_of: str = "", picked: Sequence[str] = ()) -> Reply:
        """What a button stands for. The words, which name its target, go into the conversation and the record."""
        memory = replace(self._memory(conversation), language=language_of(words))
        self._decline(conversation)
        focus = Focus(
            undo_of=undo_of, picked=picked, incident=memory.focus.incident, grave_then=memory.focus.grave_then
        )
        context = self._pressed(words, memory.language, focus)
        with suppress(UserError):
            self.history.add(conversation, words, by_button=True)
        with self._all_cores(conversation):
            reply, self._memories[conversation] = self._agent.perform(conversation, call, context, memory)
        return self._kept(conversation, reply)

    def click(self, click: Click, language: Language, pin: str = "") -> Reply:
        """A card's button that needs no dialog. It waits for no turn of the chat."""
        context = self._pressed(click.words, language, Focus(undo_of=click.undo_of))
        try:
            return carry_out(click, self.gate, context, pin)
        finally:
            self.promises.tell()

    def report(self, call: Call, language: Language) -> Reply:
        """For a tool that only reads, outside any conversation: nothing is kept, and no proposal is declined."""
        return self._agent.perform("", call, self._pressed("", language, Focus()), Memory(language=language))[0]

    def add_account(self, arguments: dict[str, Any], text: str) -> None:
        """The arguments are those of the incident's report."""
        self.access.require("write_log")
        context = self._pressed("", "en", Focus())
        if not (incident := find_incident(context, **arguments)):
            raise problem("incident_gone")
        incident.add_account(text)

    def _pressed(self, words: str, language: Language, focus: Focus) -> Context:
        sight = self.lookout.look()
        return Context(
            self._agent.services,
            sight.site,
            words,
            scan("", sight.site),
            focus,
            trouble=sight.trouble,
            by_button=True,
            language=language,
        )

    def decide(self, conversation: str, proposal_id: str, confirm: bool, pin: str = "", reason: str = "") -> Reply:
        memory = self._memory(conversation)
        try:
            proposal = self.gate.pending(conversation, proposal_id)
            if confirm:
                reply = self._confirmed(conversation, proposal, pin, reason, memory)
            else:
                self.gate.decline(conversation)
                self._memories[conversation] = replace(memory, focus=replace(memory.focus, left_unconfirmed=True))
                reply = plain_reply(Phrase("reply.declined"), memory.language)
        except UserError as error:
            reply = plain_reply(error, memory.language)
        reply.answers, reply.confirmed = proposal_id, confirm
        return self._kept(conversation, reply)

    def _confirmed(self, conversation: str, proposal: Proposal, pin: str, reason: str, memory: Memory) -> Reply:
        language = memory.language
        self.queue.hold([change.target for change in proposal.preview.changes], proposal.context.site)
        try:
            result = self.gate.confirm(conversation, proposal.id, pin, reason)
        except ReasonMissing as error:
            return proposed_again(proposal, error, language)
        except PinError as error:
            return proposed_again(replace(proposal, needs_pin=True), error, language)
        except Question:
            return not_made(proposal, Phrase("reply.site_changed"), self.lookout.last, language)
        except UserError as error:
            return not_made(proposal, error, self.lookout.last, language)
        finally:
            self.promises.tell()  # What the fresh read found came before this.
        if isinstance(result, Proposal):
            return proposed_again(result, Phrase("reply.site_changed"), language)
        first = result.record.outcomes[0]
        if (first.change.field, first.status) == ("lookup", "accepted"):  # The plan goes on.
            reply, self._memories[conversation] = self._agent.perform(
                conversation, proposal.calls[0], proposal.context, memory
            )
            return reply
        return outcome_reply(result, language)

    def revert(self, early: bool = False) -> list[Reply]:
        """One round of keeping promises: those that are due, or all. Returns what nobody has been told."""
        replies: list[Reply] = []
        self.promises.keep(early)
        self.promises.tell(announcer(self.promises, self.history, replies.append))
        return replies

    def watch_reverts(self, announce: Callable[[Reply], object]) -> None:
        """Keep what is overdue before returning, and the rest as it falls due."""
        self.promises.listener = announcer(self.promises, self.history, announce)
        self.promises.keep()
        self.promises.tell()
        self.promises.start()

    def watch_reminders(self, announce: Callable[[Phrase], object]) -> None:
        """The window looks for itself."""

        def keep_looking() -> None:
            while not self._closing.wait(REMINDERS_EVERY_S):
                with suppress(UserError):  # The next look may fare better.
                    now = self.logbook.now()
                    for reminder in bell.news(Reminders(self.logbook).due(), now):
                        announce(reminder.line(now))

        bell = Bell()
        self._in_background(keep_looking)

    def watch_site(self, on_sight: Callable[[Sight], None]) -> None:
        def keep_looking() -> None:
            pause = 0
            while not self._closing.wait(pause):
                pause = LOOK_EVERY_S
                try:
                    sight = (lookout := self.lookout).look(insist=True)
                    if lookout is self.lookout:
                        on_sight(sight)
                except Exception:  # The next look may fare better.
                    log.debug("A look at the site failed", exc_info=True)

        self._in_background(keep_looking)

    @contextmanager
    def _all_cores(self, conversation: str) -> Iterator[None]:
        """Afterwards the model reads the turn, which the next prompt will recall."""
        with self.documents.jobs.paused(), self.read_ahead.paused():
            yield
            self.anticipate(conversation, "")

    def _read_procedures(self) -> None:
        """So that the first alarm does not wait for it."""
        with suppress(UserError):
            self.procedures.shelf.handbooks(self._closing)

    def _decline(self, conversation: str) -> bool:
        with suppress(UserError):  # It is declined even if that cannot be recorded.
            return self.gate.decline(conversation)
        return True

    def _in_background(self, work: Callable[[], object]) -> None:
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _memory(self, conversation: str) -> Memory:
        return self._memories.get(conversation, Memory())

    def _kept(self, conversation: str, reply: Reply) -> Reply:
        return kept(self.history, conversation, reply)


@contextmanager
def open_assistant(
    home: Home,
    store: ModelStore,
    options: Options,
    on_download: OnDownload,
    on_status: OnStatus = lambda status: None,
    promises: Promises | None = None,
) -> Iterator[Assistant]:
    """A front end opens and starts the promises itself, so that they wait for no model or library."""
    with ExitStack() as stack:
        promises = promises or stack.enter_context(open_promises(home, options.site_file))
        documents = stack.enter_context(open_documents(home, store, on_download, on_status))
        with documents.jobs.paused():
            running = load_or_fall_back(home, store, on_download, options.wait_for_download)
            stack.callback(running.chat.close)
            assistant = Assistant(home, documents, promises, running, store.folder, options.use_shortcut)
        yield stack.enter_context(closing(assistant))
