"""Writing in the logbook, searching it, and reminders. None of it needs the site to answer."""

from knowledge.base.wording import Joined, Phrase, problem
from tools.arguments.cameras import Scope
from tools.arguments.logbook import Due, EntryText, NamedAlarms, Query, ReminderText
from tools.arguments.moments import Since, Until, moment_in, moment_of
from tools.blocks import Block, Table, Text
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import clock_text, gap_note, time_text
from tools.desk.journal import Journal, Wanted, entry_text
from tools.desk.logbook import ENTRY, NOTE
from tools.desk.reminders import Reminders

MOST_LINES = 12


@tool("desk", needs_site=False)
def write_log(context: Context, text: EntryText, alarms: NamedAlarms = None, for_next_shift: bool = False) -> Result:
    """Write an entry in the logbook, or leave a note for the next shift."""
    site, logbook = context.site, context.services.logbook
    about = list(dict.fromkeys(alarms or ()))
    for other in set(about).difference(site.alarms.by_id):
        raise problem("target_gone", target=other)
    kind, entries = NOTE if for_next_shift else ENTRY, []
    with logbook.at_one_stroke():
        for alarm in about or [""]:
            entries.append(
                logbook.write(kind, text, alarm=alarm or None, camera=site.camera_of(alarm).id if alarm else None)
            )
            kind = ENTRY  # One open note is enough for them all.
    done = Phrase("log.noted" if for_next_shift else "log.written", time=clock_text(entries[0].at, site.now))
    blocks: list[Block] = [Text(done, "good"), *(Text(entry_text(entry, site)) for entry in entries[:MOST_LINES])]
    if not entries[0].who:
        blocks.append(Text(Phrase("log.unsigned"), "note"))
    return Result(blocks=blocks, about=about)


@tool("meta", needs_site=False)
def search_log(
    context: Context, query: Query = "", cameras: Scope = None, since: Since = None, until: Until = None
) -> Result:
    """Search the logbook: entries, notes, reminders, alarms, changes and steps taken."""
    site, services = context.site, context.services
    wanted = Wanted(query, since=moment_of(since, context), until=moment_of(until, context), cameras=cameras)
    found = Journal(services.logbook, services.audit, services.site.id, site).lines(wanted, MOST_LINES + 1)
    filters = [
        f"“{query}”" if query else None,
        Joined(site.camera_of(camera).label for camera in cameras) if cameras else None,
        wanted.since and Phrase("log.since", time=time_text(wanted.since, site)),
        wanted.until and Phrase("log.until", time=time_text(wanted.until, site)),
    ]
    title = Joined([Phrase("log.title"), *filters], " · ")
    rows = [[time_text(line.at, site), line.who, Joined([line.title, line.text], " · ")] for line in found[:MOST_LINES]]
    headers = [Phrase(f"log.{name}") for name in ("when", "who", "what")]
    blocks: list[Block] = [Table(headers, rows, title=title) if rows else Text(Phrase("log.nothing", title=title))]
    blocks += [Text(Phrase("log.more"), "note")] if found[MOST_LINES:] else []
    blocks += [Text(trouble, "warning")] if (trouble := context.trouble or gap_note(site)) else []
    return Result(blocks=blocks)


@tool("desk", needs_site=False)
def set_reminder(context: Context, text: ReminderText, at: Due) -> Result:
    """Remind the operator of something at a time."""
    now = context.site.now
    reminder = Reminders(context.services.logbook).add(text, moment_in(at, now))
    return Result(blocks=[Text(Phrase("reminder.set", time=clock_text(reminder.due, now), text=reminder.text), "good")])
