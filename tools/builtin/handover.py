"""Taking the desk and leaving it."""

from knowledge.base.wording import Phrase, problem
from tools.arguments.logbook import Name
from tools.arguments.moments import Since, moment_of
from tools.blocks import Block, Text
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import clock_text
from tools.desk.handover import Handover
from tools.desk.logbook import HANDOVER_ACCEPTED, checked_name


@tool("meta", needs_site=False)
def get_handover(context: Context, since: Since = None) -> Result:
    """Show what the last shift left, or write the handover for the next."""
    return _report(Handover(context, moment_of(since, context)))


@tool("desk", needs_site=False)
def sign_in(context: Context, name: Name) -> Result:
    """A person takes the desk."""
    logbook = context.services.logbook
    if checked_name(name).casefold() == logbook.on_duty.casefold():
        return Result(Phrase("log.already_on_duty", name=logbook.on_duty))
    entry = logbook.sign_in(name)
    time = clock_text(entry.at, context.site.now)
    return _report(Handover(context), Text(Phrase("log.signed_in", name=entry.who, time=time), "good"))


@tool("desk", needs_site=False)
def sign_off(context: Context) -> Result:
    """Whoever has the desk leaves it."""
    logbook = context.services.logbook
    entry = logbook.sign_off()
    done = Phrase("log.signed_off", name=entry.who, time=clock_text(entry.at, context.site.now))
    handover = Handover(context)
    left = Text(Phrase("log.left_behind", **handover.counts()))
    return Result(blocks=[Text(done, "good"), *handover.unfinished_warnings(), left])


@tool("desk", needs_site=False)
def accept_handover(context: Context) -> Result:
    """The incoming operator accepts the handover."""
    logbook = context.services.logbook
    if not logbook.on_duty:
        raise problem("sign_in_first")
    if logbook.has_accepted:
        return Result(Phrase("handover.already_accepted", name=logbook.on_duty))
    handover = Handover(context)
    counts = handover.counts()
    entry = logbook.append(HANDOVER_ACCEPTED, data=counts)
    done = Phrase("handover.accepted", name=entry.who, time=clock_text(entry.at, context.site.now))
    return Result(
        blocks=[Text(done, "good"), *handover.unfinished_warnings(), Text(Phrase("handover.accepted_with", **counts))]
    )


def _report(handover: Handover, *lead: Block) -> Result:
    about = [alarm.id for alarm in (*handover.open_alarms, *(g.first for g in handover.grave if not g.open))]
    return Result(title=Phrase("handover.title"), blocks=[*lead, *handover.blocks()], about=about)
