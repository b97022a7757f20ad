"""The one gate that every call passes, whoever made it. A change leaves it only through `confirm`."""

import secrets
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import ValidationError

from knowledge.base.wording import Phrase, UserError, problem
from tools.access import Access
from tools.accounting.unused import quoted
from tools.arguments.free_text import LONGEST_TEXT
from tools.audit import Event, Outcome, Record
from tools.context import Context, Reading, Services
from tools.declaration import Call, Result, Tool
from tools.language.words import pattern
from tools.preview import Preview, preview_of
from tools.promises.reports import Report
from tools.risk import grave_types_closed, warnings_for
from tools.sites.site import Change


class ReasonMissing(UserError):
    """The proposal is still open."""


@dataclass(frozen=True)
class Proposal:
    id: str
    calls: Sequence[Call]
    context: Context
    preview: Preview
    warnings: list[Phrase]
    needs_pin: bool

    @property
    def needs_reason(self) -> bool:
        statuses = ["false_alarm", *(["acknowledged"] if pattern("dismissing").search(self.context.typed) else [])]
        closed = (change for change in self.preview.changes if change.after in statuses)
        return any(grave_types_closed(change, self.context.site) for change in closed)

    @property
    def reason(self) -> str:
        return next((change.reason for change in self.preview.changes if change.reason), "")


class Gate:
    def __init__(self, services: Services, access: Access) -> None:
        self._services, self._access = services, access
        self._pending: dict[str, Proposal] = {}
        self._lock = threading.RLock()

    def admit(self, call: Call, context: Context) -> Call:
        """The call as it may run: a known tool that is permitted, valid arguments, targets that the operator meant."""
        tool = self._services.tools.get(call.tool)
        if not tool:
            raise problem("unknown_tool")
        is_action = tool.kind == "action"
        if is_action and not context.may_change:
            raise problem("no_change_asked")
        if tool.kind == "desk" and context.has_read_outside:
            raise problem("no_change_asked")
        if is_action:
            self._access.needs_supervisor([tool.name], changes_site=True)
        else:
            self._access.require(tool.name)
        if context.trouble and tool.needs_site:
            raise context.trouble
        if tool.writes:
            self._check_writable(tool.writes)
        given = {name: value for name, value in call.arguments.items() if value is not None}
        arguments = _validated(tool, given, context)
        for name, slot in tool.slots.items():
            if name in given and (ground := slot.resolve if context.by_button else slot.ground):
                arguments[name] = ground(arguments[name], context)
            elif slot.is_insisted_on and (value := slot.read(Reading(context))):
                arguments[name] = value
        return Call(tool.name, arguments)

    def run(self, admitted: Call, context: Context) -> Result:
        """Handlers only read; an action's gives its preview."""
        return self._services.tools[admitted.tool].handler(context, **admitted.arguments)

    def propose(self, conversation: str, admitted: Sequence[Call], context: Context) -> Proposal:
        """One proposal for all the actions of a request. It awaits confirmation if it would change anything."""
        return self._put(conversation, self._drafted(admitted, context))

    def pending(self, conversation: str, proposal_id: str) -> Proposal:
        proposal = self._pending.get(conversation)
        if not proposal or proposal.id != proposal_id:
            raise problem("no_such_proposal")
        return proposal

    def decline(self, conversation: str) -> bool:
        with self._lock:
            proposal = self._pending.pop(conversation, None)
            if proposal:
                self._services.audit.append(self._record("declined", conversation, proposal, self._access.role))
            return proposal is not None

    def withdraw(self, conversation: str) -> None:
        """One that was never put to the operator, so nothing is recorded."""
        with self._lock:
            self._pending.pop(conversation, None)

    def confirm(self, conversation: str, proposal_id: str, pin: str = "", reason: str = "") -> Report | Proposal:
        """Make exactly the changes that were shown, once. If the site has changed since, propose again instead."""
        keeper = self._services.keeper
        with self._lock:
            shown = self.pending(conversation, proposal_id)
            reason = " ".join(reason.split())[:LONGEST_TEXT] or shown.reason
            if shown.needs_reason and not reason:
                raise ReasonMissing(Phrase("error.reason_missing"))
            by_pin = self._needs_supervisor(shown.calls, shown.preview)
            if by_pin:
                self._access.check_pin(pin)
            del self._pending[conversation]
            # No revert may fall between the last read and the write.
            with nullcontext() if shown.preview.send else keeper.lock:
                fresh = self._drafted(shown.calls, self._afresh(shown))
                is_same = list(map(_terms, fresh.preview.changes)) == list(map(_terms, shown.preview.changes))
                if not is_same or len(fresh.warnings) > len(shown.warnings):
                    return self._put(conversation, fresh)
                role = "supervisor" if by_pin else self._access.role
                approval = self._record("approved", conversation, replace(fresh, id=shown.id), role, reason)
                if fresh.preview.send:
                    return keeper.send(approval, fresh.preview.send)
                return keeper.carry_out(approval, fresh.context.site)

    def _drafted(self, calls: Sequence[Call], context: Context) -> Proposal:
        preview = preview_of(calls, context)
        for name in {change.field for change in preview.changes if not change.is_sent}:
            self._check_writable(name)
        warnings = preview.warnings + warnings_for(preview.changes, context.site)
        if not preview.undoes and any(change.cancels_revert and not change.cancels for change in preview.changes):
            warnings.append(Phrase("warning.ends_revert"))
        if preview.unused:
            warnings.insert(0, Phrase("warning.unused", words=quoted(preview.unused, context.words)))
        needs_pin = self._needs_supervisor(calls, preview)
        return Proposal(f"p-{secrets.token_hex(6)}", calls, context, preview, warnings, needs_pin)

    def _put(self, conversation: str, proposal: Proposal) -> Proposal:
        with self._lock:
            self.decline(conversation)
            if proposal.preview.changes:
                self._pending[conversation] = proposal
        return proposal

    def _afresh(self, proposal: Proposal) -> Context:
        """Whatever the proposal rests on is read again."""
        context = proposal.context
        if proposal.preview.send:
            context.errand.seen.clear()
            return context
        sight = self._services.lookout.look(insist=True)
        if sight.trouble:
            raise problem("not_sent", cause=sight.trouble)
        self._services.keeper.catch_up(sight.site)
        return replace(context, site=sight.site, first_read_at=context.typed_at)

    def _check_writable(self, name: str) -> None:
        if name not in self._services.site.writable:
            raise problem("site_cannot", field=Phrase(f"field.{name}"))

    def _needs_supervisor(self, calls: Sequence[Call], preview: Preview) -> bool:
        tools = {call.tool for call in calls} | {change.tool for change in preview.changes}
        return self._access.needs_supervisor(tools, changes_site=True)

    def _record(self, event: Event, conversation: str, proposal: Proposal, role: str, reason: str = "") -> Record:
        changes = [
            change.model_copy(update={"reason": reason}) if reason and change.field == "status" else change
            for change in proposal.preview.changes
        ]
        return Record(
            at=datetime.now().astimezone(),
            site=self._services.site.id,
            conversation=conversation,
            proposal=proposal.id,
            event=event,
            who=self._access.user,
            role=role,
            words=proposal.context.typed,
            outcomes=[Outcome(change=change) for change in changes],
            undoes=proposal.preview.undoes,
        )


def _terms(change: Change) -> Change:
    """Less what counts down while the operator decides."""
    counting: dict[str, object] = {"for_minutes": bool(change.for_minutes), "until": None} if change.until else {}
    if change.field == "muted_minutes":
        counting |= {"before": bool(change.before)} | ({"after": None} if change.until else {})
    return change.model_copy(update=counting | {"asked_at": None, "was_until": None})


def _validated(tool: Tool, given: dict[str, object], context: Context) -> dict[str, object]:
    for name in tool.required:
        if name not in given and (slot := tool.slots.get(name)) and slot.ask:
            raise slot.ask(context)
    try:
        return tool.arguments.model_validate(given).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0] if first["loc"][0] in tool.arguments.model_fields else "?"
        raise UserError(Phrase("error.bad_argument", name=name, cause=first["msg"])) from error
