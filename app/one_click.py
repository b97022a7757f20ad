"""Calls whose confirmation is the click on an alarm's card. They pass the same gate, and join no conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.agent.outcomes import outcome_reply
from app.agent.reply import Reply
from knowledge.base.wording import Phrase, problem
from tools.context import Context
from tools.declaration import Call
from tools.gate import Gate, Proposal
from tools.sites.alarms import Alarm
from tools.sites.site import ALARM_FIELDS

CONVERSATION = "alarm-queue"
"""So that a proposal which waits in the chat is left alone."""


@dataclass(frozen=True)
class Click:
    call: Call
    words: str
    """What the button said, for the audit record."""
    shown: Sequence[Alarm]
    """The alarms as the operator saw them. Nothing else is changed, and nothing at all if one of them has changed."""
    undo_of: str = ""


def carry_out(click: Click, gate: Gate, context: Context, pin: str = "") -> Reply:
    """Where the policy wants a PIN and none is given, nothing is done, and the reply says `needs_pin`."""
    call, language = gate.admit(click.call, context), context.language
    if context.services.tools[call.tool].kind != "action":
        return Reply(language=language).add(*gate.run(call, context).shown)
    for alarm in click.shown:
        present = context.site.alarms.by_id.get(alarm.id)
        if not present or (present.types, present.status) != (alarm.types, alarm.status):
            raise problem("alarms_changed")
    proposal = gate.propose(CONVERSATION, [call], context)
    try:
        if not proposal.preview.changes:
            return Reply.saying(Phrase("reply.unchanged"), language)
        _check_reach(click, proposal)
        if proposal.needs_pin and not pin:
            return Reply(language=language, needs_pin=True)
        result = gate.confirm(CONVERSATION, proposal.id, pin)
        if isinstance(result, Proposal):
            raise problem("alarms_changed")
        return outcome_reply(result, language)
    finally:
        gate.withdraw(CONVERSATION)


def _check_reach(click: Click, proposal: Proposal) -> None:
    shown = {alarm.id: alarm for alarm in click.shown}
    for change in proposal.preview.changes:
        if change.field not in ALARM_FIELDS or change.target not in shown:
            raise problem("alarms_changed")
        if shown[change.target].is_grave and change.tool == "acknowledge_alarms" and not click.undo_of:
            raise problem("grave_needs_dialog")
