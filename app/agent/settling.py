"""A conversation as the window shows it: each proposal has turned into what became of it."""

from collections.abc import Iterable
from dataclasses import replace

from app.agent.reply import Reply
from tools.blocks import Block, ProposalState, Proposed

type Message = str | Reply
LOOK_BACK = 20
"""Reports of other changes may come between a proposal and its answer, but not more than this many."""


def settled(messages: Iterable[Message]) -> list[Message]:
    shown: list[Message] = []
    for message in messages:
        settle(shown, message)
    return shown


def settle(shown: list[Message], message: Message) -> int:
    """Add a message. Returns the place of the first one that is not as it was."""
    recent = reversed(range(max(0, len(shown) - LOOK_BACK), len(shown)))
    place = next((place for place in recent if _waits(shown[place])), len(shown))
    for proposal in shown[place : place + 1]:
        assert isinstance(proposal, Reply)
        if isinstance(message, str):
            # Where something else came between, that may be the answer, from a version that did not mark it.
            shown[place] = _in_state(proposal, "superseded" if place == len(shown) - 1 else "closed")
        elif message.answers == proposal.proposal:
            del shown[place]
            message = _merged(proposal, message)
        elif message.proposal:
            shown[place] = _in_state(proposal, "closed")
        else:
            place = len(shown)
    shown.append(message)
    return place


def closed(message: Message) -> Message:
    """A proposal does not outlast its dialog."""
    return _in_state(message, "closed") if isinstance(message, Reply) and _waits(message) else message


def _waits(message: Message) -> bool:
    return isinstance(message, Reply) and message.proposal is not None


def _merged(proposal: Reply, answer: Reply) -> Reply:
    # Only a look-up is carried out without leaving an outcome.
    was_looked_up = any(change.field == "lookup" for change in proposal.changes) and not answer.failed
    state: ProposalState = "confirmed" if was_looked_up else "unmade"
    earlier = _in_state(proposal, state if answer.confirmed else "declined").blocks
    if answer.notice:  # It is put a second time, whole.
        earlier = []
    elif answer.outcomes:  # They name each change again.
        earlier = [block for block in earlier if not isinstance(block, Proposed)]
    inherited = {name: getattr(answer, name) or getattr(proposal, name) for name in ("calls", "citations", "trace")}
    origin = answer if answer.trace else proposal
    return answer.model_copy(update=inherited | {"blocks": earlier + answer.blocks, "decided_by": origin.decided_by})


def _in_state(proposal: Reply, state: ProposalState) -> Reply:
    def marked(block: Block) -> Block:
        return replace(block, state=state) if isinstance(block, Proposed) and block.state == "waiting" else block

    return proposal.model_copy(update={"proposal": None, "blocks": list(map(marked, proposal.blocks))})
