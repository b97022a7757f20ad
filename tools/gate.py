"""The one gate that every call passes, whoever made it. A change leaves it only through `confirm`."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from knowledge.base.wording import Phrase, UserError, problem
from tools.access import Access
from tools.audit import Event, Outcome, Record, Revert
from tools.context import Context, Services
from tools.declaration import Call, Question, Result, Tool
from tools.describe import full_label
from tools.executor import Executor, same_setting
from tools.risk import warnings_for
from tools.sites.site import Change


@dataclass
class Preview:
    changes: list[Change] = field(default_factory=list)
    already_so: list[Change] = field(default_factory=list)
    undoes: str | None = None
    notes: list[object] = field(default_factory=list)
    warnings: list[Phrase] = field(default_factory=list)
    send: Callable[[Change], Outcome] | None = None


@dataclass(frozen=True)
class Proposal:
    id: str
    calls: Sequence[Call]
    context: Context
    preview: Preview
    warnings: list[Phrase]
    needs_pin: bool


class Gate:
    def __init__(self, services: Services, access: Access) -> None:
        self._services, self._access = services, access
        self._executor = Executor(services.site, services.audit)
        self._pending: dict[str, Proposal] = {}
        self._lock = threading.RLock()
        self._is_settled = False

    def admit(self, call: Call, context: Context) -> Call:
        """The call as it may run: a known tool that is permitted, valid arguments, targets that the operator meant."""
        tool = self._services.tools.get(call.tool)
        if not tool:
            raise problem("unknown_tool")
        is_action = tool.kind == "action"
        if is_action and not context.may_change:
            raise problem("no_change_asked")
        if self._access.needs_supervisor([tool.name], is_action) and not is_action:
            raise problem("supervisor_only", tool=Phrase(f"tool.{tool.name}"))
        if context.trouble and tool.needs_site:
            raise context.trouble
        if tool.writes:
            self._check_writable(tool.writes)
        given = {name: value for name, value in call.arguments.items() if value is not None}
        arguments = _validated(tool, given, context)
        for name, slot in tool.slots.items():
            if slot.ground and name in given:
                arguments[name] = slot.ground(arguments[name], context)
        return Call(tool.name, arguments)

    def run(self, admitted: Call, context: Context) -> Result:
        """Handlers only read; an action's gives its preview."""
        return self._services.tools[admitted.tool].handler(context, **admitted.arguments)

    def propose(self, conversation: str, admitted: Sequence[Call], context: Context) -> Proposal:
        """One proposal for all the actions of a request. It awaits confirmation if it would change anything."""
        preview = self._preview(admitted, context)
        warnings = preview.warnings + warnings_for(preview.changes, context.site)
        if any(not change.for_minutes and self._revert_of(change) for change in preview.changes) and not preview.undoes:
            warnings.append(Phrase("warning.ends_revert"))
        needs_pin = self._needs_supervisor(admitted, preview)
        proposal = Proposal(f"p-{secrets.token_hex(6)}", admitted, context, preview, warnings, needs_pin)
        with self._lock:
            self.decline(conversation)
            if preview.changes:
                self._pending[conversation] = proposal
        return proposal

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

    def confirm(self, conversation: str, proposal_id: str, pin: str = "") -> Record | Proposal:
        """Make exactly the changes that were shown, once. If the site has changed since, propose again instead."""
        with self._lock:
            proposal = self.pending(conversation, proposal_id)
            by_pin = self._needs_supervisor(proposal.calls, proposal.preview)
            if by_pin:
                self._access.check_pin(pin)
            del self._pending[conversation]
            context = self._afresh(proposal)
            preview = self._preview(proposal.calls, context)
            is_riskier = len(preview.warnings + warnings_for(preview.changes, context.site)) > len(proposal.warnings)
            if is_riskier or preview.changes != proposal.preview.changes:
                return self.propose(conversation, proposal.calls, context)
            approval = self._record("approved", conversation, proposal, "supervisor" if by_pin else self._access.role)
            was_settled, self._is_settled = self._is_settled, False
            record = self._executor.send(approval, preview.send) if preview.send else self._executor.carry_out(approval)
            self._is_settled = was_settled and all(outcome.status != "unverified" for outcome in record.outcomes)
            return record

    @property
    def has_work_due(self) -> bool:
        return not self._is_settled or any(revert.due <= self._executor.now() for revert in self.outstanding())

    def reconcile(self) -> list[Record]:
        """Settle the approvals whose outcome is not known, if there may be any."""
        with self._lock:
            if self._is_settled:
                return []
            records = list(map(self._executor.reconcile, self._services.audit.unsettled(self._services.site.id)))
            self._is_settled = True
            return records

    def outstanding(self) -> list[Revert]:
        return self._services.audit.reverts(self._services.site.id)

    def revert(self, early: bool = False) -> list[Record]:
        """End the temporary changes that are due, or all of them. Their approval covered this."""
        with self._lock:
            by_proposal: dict[str, list[Revert]] = {}
            for revert in self.outstanding():
                if early or revert.due <= self._executor.now():
                    by_proposal.setdefault(revert.approval.proposal, []).append(revert)
            self._is_settled &= not by_proposal
            return [self._executor.revert(reverts) for reverts in by_proposal.values()]

    def _afresh(self, proposal: Proposal) -> Context:
        """Whatever the proposal rests on is read again."""
        if proposal.preview.send:
            proposal.context.errand.seen.clear()
            return proposal.context
        sight = self._services.lookout.look(insist=True)
        if sight.trouble:
            raise problem("not_sent", cause=sight.trouble)
        return replace(proposal.context, site=sight.site)

    def _check_writable(self, name: str) -> None:
        if name not in self._services.site.writable:
            raise problem("site_cannot", field=Phrase(f"field.{name}"))

    def _needs_supervisor(self, calls: Sequence[Call], preview: Preview) -> bool:
        tools = {call.tool for call in calls} | {change.tool for change in preview.changes}
        return self._access.needs_supervisor(tools, changes_site=True)

    def _preview(self, calls: Sequence[Call], context: Context) -> Preview:
        merged: dict[object, Change] = {}
        preview = Preview()
        for call in calls:
            # Each action sees the site as the ones before it would leave it.
            result = self.run(
                call, replace(context, site=context.site.supposing(merged.values())) if merged else context
            )
            preview.undoes = result.undoes or preview.undoes
            preview.notes.append(result.text)
            if result.send:
                if len(calls) > 1:
                    raise Question("one_request")
                if result.changes[0].field == "request" and not context.may_change:
                    raise problem("no_change_asked")
                return replace(preview, changes=list(result.changes), warnings=list(result.warnings), send=result.send)
            for change in result.changes:
                key = (change.target, change.field, change.after if change.field == "new_scenario" else None)
                merged[key] = self._completed(change, call, context)
        for change in merged.values():
            # Asking again for a temporary value prolongs it, or makes it last.
            is_new = not context.site.shows(change) or self._revert_of(change)
            (preview.changes if is_new else preview.already_so).append(change)
        return preview

    def _completed(self, change: Change, call: Call, context: Context) -> Change:
        self._check_writable(change.field)
        before = context.site.value(change.target, change.field)
        # One temporary change on top of another goes back to what was there before both.
        earlier = self._revert_of(change) if change.for_minutes else None
        back_to = earlier.change.back_to if earlier and earlier.change.after == before else before
        details = {"before": before, "label": full_label(change.target, context.site), "tool": change.tool or call.tool}
        return change.model_copy(update=details | {"back_to": back_to if change.for_minutes else None})

    def _revert_of(self, change: Change) -> Revert | None:
        return next((revert for revert in self.outstanding() if same_setting(revert.change, change)), None)

    def _record(self, event: Event, conversation: str, proposal: Proposal, role: str) -> Record:
        return Record(
            at=self._executor.now(),
            site=self._services.site.id,
            conversation=conversation,
            proposal=proposal.id,
            event=event,
            who=self._access.user,
            role=role,
            words=proposal.context.typed,
            outcomes=[Outcome(change=change) for change in proposal.preview.changes],
            undoes=proposal.preview.undoes,
        )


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
