"""Compose: what happened is worded here, from results, and never by a model."""

from app.agent.reply import CallMade, Reply
from app.agent.turn import Turn
from knowledge.base.wording import Joined, Language, Phrase, UserError, say
from tools.blocks import Items, Proposed, Text, blocks_of
from tools.declaration import Question
from tools.describe import MOST_ROWS, bullets, change_line, state_text
from tools.gate import Proposal
from tools.ranking import SEVERAL_STEPS
from tools.sites.lookout import Sight

MOST_CHOICES = 8
WANTED_A_CHANGE = 0.3


def compose(turn: Turn) -> Reply:
    tools, results = turn.context.services.tools, [result for _, result in turn.reads]
    reply = Reply(language=turn.language, decided_by=turn.decided_by, summary=turn.summary)
    reply.calls = [
        CallMade(tool=call.tool, kind=tools[call.tool].kind, arguments=result.arguments or call.arguments)
        for call, result in turn.reads
    ] + [CallMade(tool=call.tool, kind="action", arguments=call.arguments) for call in turn.actions]
    reply.citations = [citation for result in results for citation in result.citations]
    reply.sure = bool(reply.citations) and all(result.sure for result in results if result.citations)
    reply.disagrees = any(result.disagrees for result in results)
    reply.title = next((say(result.title, turn.language) for result in results if result.title), "")
    reply.add(*(block for result in results for block in result.shown))
    parts: list[object] = []
    if isinstance(turn.obstacle, Question):
        choices = turn.obstacle.choices
        reply.asks, reply.choices = True, [say(choice, turn.language) for choice in choices[:MOST_CHOICES]]
        unlisted = len(choices[MOST_CHOICES:]) + turn.obstacle.unlisted
        reply.more_choices = say(Phrase("reply.more_choices", count=unlisted), turn.language) if unlisted else ""
        parts.append(turn.obstacle.phrase)
    elif turn.obstacle:
        reply.failed = True
        parts.append(turn.obstacle)
    elif turn.stopped:
        parts.append(Phrase("reply.stopped"))
    elif turn.proposal:
        return _with_proposal(reply, turn.proposal)
    elif not results or (
        turn.likelihood("action", SEVERAL_STEPS) > WANTED_A_CHANGE
        and reply.calls[-1].kind != "conversation"
        and not turn.context.errand.intent
    ):
        parts.append(Phrase("reply.unchanged"))
    return reply.add(*map(Text, parts))


def _with_proposal(reply: Reply, proposal: Proposal) -> Reply:
    preview = proposal.preview
    reply.add(*(block for note in preview.notes for block in blocks_of(note)))
    if preview.changes:
        reply.proposal, reply.changes, reply.needs_pin = proposal.id, preview.shown, proposal.needs_pin
        reply.needs_reason, reply.reason = proposal.needs_reason, proposal.reason
        reply.warnings = [say(warning, reply.language) for warning in proposal.warnings]
        rows = [change_line(change) for change in preview.shown[:MOST_ROWS]]
        bodies = (str(change.after).partition("\n")[2] for change in preview.changes if change.is_sent)
        listed = Items(rows, unlisted=len(preview.shown) - len(rows))
        reply.add(Proposed(listed, list(filter(None, bodies)), reply.warnings))
    if preview.already_so:
        rows = [Joined([change.label, state_text(change)], ": ") for change in preview.already_so]
        reply.add(*blocks_of(bullets(Phrase("reply.already_so"), rows)))
    return reply if reply.blocks else reply.add(Text(Phrase("reply.unchanged")))


def proposed_again(proposal: Proposal, why: object, language: Language) -> Reply:
    return _with_proposal(Reply.saying(why, language, notice=say(why, language)), proposal)


def not_made(proposal: Proposal, why: Phrase | UserError, sight: Sight, language: Language) -> Reply:
    """It was confirmed in vain. Whatever has changed under it is told as it now stands."""
    site, rows = sight.site, []
    for change in proposal.preview.changes:
        if not (sight.trouble or change.is_sent) and change.target in site.by_id:
            now = site.present(change)
            if bool(now) != bool(change.before) if change.is_mute else now != change.before:
                rows.append(Joined([change.label, state_text(change.lasting(change.before, now))], ": "))
    reply = plain_reply(why, language)
    return reply.add(*blocks_of(bullets(Phrase("reply.meanwhile"), rows))) if rows else reply


def plain_reply(text: Phrase | UserError, language: Language) -> Reply:
    return Reply.saying(text, language, failed=isinstance(text, UserError))
