"""`shiftmate chat`, for people and for scripts."""

import signal
import sys
import threading
import time
import uuid
from argparse import Namespace
from contextlib import suppress
from typing import Self

from pydantic import BaseModel, StrictBool, model_validator

from app.agent.compose import plain_reply
from app.agent.reply import Reply
from app.agent.settling import closed, settled
from app.announcing import overdue_notice, schedule_notice
from app.assistant import Assistant, Options, open_assistant
from app.cli.console import ProgressLine, printable, read_secret, serve_json, tell
from app.cli.layout import laid_out
from app.cli.logbook import close_item, duty_line, open_items
from app.connections import open_promises
from app.home import Home
from app.models.store import ModelStore
from knowledge.base.damage import untold_damage
from knowledge.base.wording import Joined, Language, Phrase, UserError, lines, problem, say
from tools.describe import MOST_ROWS, alarm_line, bullets, change_line
from tools.desk.reminders import Reminders
from tools.sites.lookout import Sight

MESSAGES_RECALLED = 10


class ChatLine(BaseModel):
    conversation: str = "default"
    text: str | None = None
    proposal: str | None = None
    confirm: StrictBool | None = None
    pin: str = ""
    reason: str = ""
    source: str | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (self.proposal is None) or (self.proposal is None) != (self.confirm is None):
            raise ValueError('give either "text", or "proposal" and "confirm"')
        return self


def chat(options: Namespace) -> int:
    chosen = Options(options.site, use_shortcut=not options.no_shortcut)
    with open_promises(home := Home(), options.site) as promises:
        promises.start()
        if promises.were_lost:
            tell(problem("promises_lost"))
        with open_assistant(home, ModelStore(), chosen, ProgressLine().download, tell, promises) as assistant:
            assistant.documents.jobs.on_error = tell
            tell(assistant.running.notice("model.get_by_command"))
            _tell_damage(assistant)
            if options.json:
                _serve(assistant)
            else:
                Terminal(assistant, options.resume).run()
    return 0


def _tell_damage(assistant: Assistant) -> None:
    for damage in untold_damage(assistant.home.folder):
        tell(damage)


def _serve(assistant: Assistant) -> None:
    def answer(line: ChatLine) -> Reply:
        _tell_damage(assistant)
        if notice := overdue_notice(assistant.promises):
            tell(notice)
        if line.proposal is not None:
            return assistant.decide(line.conversation, line.proposal, bool(line.confirm), line.pin, line.reason)
        return assistant.send(line.conversation, line.text or "", source=line.source)

    assistant.watch_reverts(lambda reply: tell(reply.text))
    assistant.watch_reminders(tell)
    # A script's answers should not depend on how far the manual's first indexing has come.
    assistant.documents.wait_for_manual("ready")
    serve_json(ChatLine, answer, lambda error: plain_reply(error, "en").model_dump())
    if assistant.promises.running():
        tell(Phrase("terminal.still_temporary"))
    if notice := schedule_notice(assistant.promises):
        tell(notice)


class Terminal:
    def __init__(self, assistant: Assistant, resume: bool) -> None:
        self._assistant = assistant
        self._language: Language = assistant.home.settings.language or "en"
        earlier = assistant.history.conversations() if resume else []
        self._conversation = earlier[0].id if earlier else uuid.uuid4().hex

    def run(self) -> None:
        with suppress(ImportError):  # Line editing; Windows consoles have their own.
            import readline  # noqa: F401
        sight, is_practice = self._assistant.lookout.look(), self._assistant.site.is_practice
        site = Phrase("terminal.practice", name=sight.site.name) if is_practice else sight.trouble or sight.site.name
        self._print(Phrase("terminal.welcome", site=site))
        self._print(Phrase("terminal.desk_help", duty=duty_line(self._assistant.logbook)))
        for message in settled(self._assistant.history.messages(self._conversation, MESSAGES_RECALLED)):
            self._print(f"> {message}" if isinstance(message, str) else closed(message))
        self._assistant.watch_reverts(lambda reply: self._print(reply))
        self._assistant.watch_reminders(self._ring)
        self._announce(sight)
        self._assistant.watch_site(self._announce)
        with suppress(EOFError, KeyboardInterrupt):
            while (text := self._next_line()) != "/quit":
                self._handle(text)
                _tell_damage(self._assistant)
        self._offer_reverts()

    def _announce(self, sight: Sight) -> None:
        news = [] if sight.trouble else self._assistant.queue.take_news(sight.site)
        if rows := [alarm_line(alarm, sight.site) for alarm in news if alarm.is_grave]:
            print("\a" * self._assistant.home.settings.alarm_sound)
            heading = Phrase("terminal.grave_practice" if self._assistant.site.is_practice else "terminal.grave_alarms")
            self._print(bullets(heading, rows))

    def _next_line(self) -> str:
        if notice := overdue_notice(self._assistant.promises):
            self._print(lines(notice, Phrase("terminal.give_up")))
        logbook = self._assistant.logbook
        with suppress(UserError):  # A log that cannot be read must not end the chat.
            if due := Reminders(logbook).due():
                self._print(lines(*(reminder.line(logbook.now()) for reminder in due), Phrase("terminal.dismiss")))
        return input("> ").strip()

    def _ring(self, reminder: Phrase) -> None:
        print("\a", flush=True)
        self._print(lines(Joined(["⏰", reminder], " "), Phrase("terminal.dismiss")))

    def _desk_command(self, command: str, code: str) -> object:
        logbook = self._assistant.logbook
        if command == "/dismiss":
            return lines(*(close_item(logbook, r.id) for r in Reminders(logbook).due()), open_items(logbook))
        self._assistant.access.require("write_log" if command == "/close" else "search_log")
        return close_item(logbook, code) if command == "/close" else open_items(logbook)

    def _handle(self, text: str) -> None:
        if text == "/new":
            self._conversation = uuid.uuid4().hex
        elif text == "/supervisor":
            try:
                self._assistant.access.sign_in(self._pin())
                self._print(Phrase("terminal.signed_in"))
            except UserError as error:
                self._print(error)
        elif (command := text.partition(" ")[0]) in ("/open", "/close", "/dismiss"):
            try:
                self._print(self._desk_command(command, text.removeprefix(command).strip()))
            except UserError as error:
                self._print(error)
        elif text == "/giveup":
            try:
                self._assistant.promises.give_up(self._assistant.access)
            except UserError as error:
                self._print(error)
        elif text:
            reply = self._send(text)
            while reply.proposal:
                approved = self._approves(reply)
                reason = self._reason() if approved and reply.needs_reason and not reply.reason else ""
                pin = self._pin() if approved and reply.needs_pin else ""
                reply = self._assistant.decide(self._conversation, reply.proposal, approved, pin, reason)
                self._print(reply)

    def _send(self, text: str) -> Reply:
        """Print the reply as it grows. Ctrl-C is Stop."""
        shown, stop = "", threading.Event()

        def show(reply: Reply) -> None:
            nonlocal shown
            text = reply.written(laid_out)
            addition = text.removeprefix(shown) if text.startswith(shown) else f"\n\n{reply.message}"
            print(printable(addition), end="", flush=True)
            shown = text

        usual = signal.signal(signal.SIGINT, lambda *_: stop.set())
        try:
            reply = self._assistant.send(self._conversation, text, show, stop)
        finally:
            signal.signal(signal.SIGINT, usual)
        show(reply)
        print("\n")
        if reply.picture:
            self._print(Phrase("terminal.picture"))
        self._language = reply.language
        return reply

    def _approves(self, reply: Reply) -> bool:
        if len(reply.changes) > MOST_ROWS:
            rest = [change_line(change) for change in reply.changes[MOST_ROWS:]]
            self._print(bullets(None, rest, len(rest)))
        return self._agrees(
            "terminal.confirm_risky" if reply.warnings else "terminal.confirm", in_full=bool(reply.warnings)
        )

    def _agrees(self, key: str, in_full: bool = False) -> bool:
        try:
            answer = input(say(Phrase(key), self._language)).strip().lower()
        except EOFError, KeyboardInterrupt:
            return False
        return answer in ("yes", "확인") or (not in_full and answer in ("y", "네", "예"))

    def _reason(self) -> str:
        with suppress(EOFError, KeyboardInterrupt):
            return input(say(Phrase("terminal.reason"), self._language))
        return ""

    def _pin(self) -> str:
        return read_secret(say(Phrase("terminal.pin"), self._language))

    def _offer_reverts(self) -> None:
        promises = self._assistant.promises
        if running := promises.running():
            self._print(bullets(Phrase("reply.outstanding"), [change_line(temporary.change) for temporary in running]))
            for reply in self._assistant.revert(early=True) if self._agrees("terminal.revert_now") else []:
                self._print(reply)
        if promises.must_stay and sys.stdin.isatty():
            self._print(Phrase("terminal.staying"))
            with suppress(KeyboardInterrupt):
                while promises.must_stay:
                    time.sleep(1)
        promises.tell()
        if promises.running():
            self._print(Phrase("terminal.still_temporary"))
        if notice := schedule_notice(promises):
            self._print(notice)

    def _print(self, thing: object) -> None:
        text = thing.written(laid_out) if isinstance(thing, Reply) else thing
        print(printable(say(text, self._language)), end="\n\n", flush=True)
