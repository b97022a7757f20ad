"""`shiftmate log`. It needs no model, and works while the window is open."""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from app.cli.console import printable, tell
from app.connections import open_site
from app.home import Home
from knowledge.base.wording import Joined, Phrase, lines, problem, say
from tools.access import Access
from tools.arguments.moments import moment_in
from tools.audit import Audit
from tools.describe import clock_text
from tools.desk.journal import SORTS, Journal, Wanted
from tools.desk.logbook import ENTRY, NOTE, Logbook
from tools.desk.people import person
from tools.desk.reminders import Reminders
from tools.sites.alarm_copy import AlarmCopy
from tools.sites.lookout import Lookout
from tools.sites.site import Site, Snapshot
from tools.sites.store import SiteStore

CODE_LENGTH = 6


@contextmanager
def _opened(options: Namespace, tool: str) -> Iterator[tuple[Logbook, Site]]:
    home = Home()
    Access(lambda: home.settings.access).require(tool)
    with closing(open_site(home, options.site)) as site, closing(Logbook(home.folder, lambda: site)) as logbook:
        yield logbook, site


def _print(thing: object) -> int:
    print(say(thing, Home().settings.language or "en"))
    return 0


def show(options: Namespace) -> int:
    home = Home()
    if options.kind not in SORTS:
        raise problem("bad_argument", name="--kind", cause=", ".join(SORTS))
    if options.last < 1:
        raise problem("bad_argument", name="--last", cause="1, 2, 3…")
    with _opened(options, "search_log") as (logbook, site), closing(Audit(home.folder)) as audit:
        seen = _snapshot(home, site)
        since, until = (text and moment_in(text, seen.now) for text in (options.since, options.until))
        wanted = Wanted(" ".join(options.words), options.kind, since, until)
        found = Journal(logbook, audit, site.id, seen).lines(wanted, options.last)
    language = home.settings.language or "en"
    for line in reversed(found):
        at, who, text = line.at.astimezone(seen.now.tzinfo), say(line.who, language), say(line.text, language)
        if options.json:
            print(json.dumps({"at": at.isoformat(), "kind": line.kind, "who": who, "text": text}, ensure_ascii=False))
        else:
            cells = [f"{at:%Y-%m-%d %H:%M}", say(line.title, language), who, " ".join(text.split())]
            print(printable(" · ".join(filter(None, cells))))
    return 0


def _snapshot(home: Home, site: Site) -> Snapshot:
    """A real site's alarms are read from the stored copy, which only the running Shiftmate may bring up to date."""
    sight = Lookout(site).look(with_alarms=site.is_practice)
    if sight.trouble:
        tell(sight.trouble)
    if site.is_practice:
        return sight.site
    with closing(SiteStore(home.folder, site.id)) as store:
        (copy := AlarmCopy(store)).load()
        return Snapshot.model_validate(dict(sight.site) | {"alarms": copy.alarms(None)})


def add(options: Namespace) -> int:
    with _opened(options, "write_log") as (logbook, _):
        entry = logbook.write(NOTE if options.for_next_shift else ENTRY, " ".join(options.text))
    return _print(Phrase("log.noted" if options.for_next_shift else "log.written", time=f"{entry.at:%H:%M}"))


def sign_in(options: Namespace) -> int:
    with _opened(options, "sign_in") as (logbook, _):
        logbook.sign_in(" ".join(options.name))
        return _print(duty_line(logbook))


def sign_off(options: Namespace) -> int:
    with _opened(options, "sign_off") as (logbook, _):
        entry = logbook.sign_off()
    return _print(Phrase("log.signed_off", name=entry.who, time=f"{entry.at:%H:%M}"))


def show_open(options: Namespace) -> int:
    with _opened(options, "search_log") as (logbook, _):
        return _print(lines(duty_line(logbook), open_items(logbook)))


def close(options: Namespace) -> int:
    with _opened(options, "write_log") as (logbook, _):
        return _print(close_item(logbook, options.code))


def duty_line(logbook: Logbook) -> Phrase:
    return Phrase("log.on_duty", name=name) if (name := logbook.on_duty) else Phrase("log.desk_free")


def open_items(logbook: Logbook) -> object:
    """Each with the code by which it is closed."""
    now = logbook.now()
    rows = [[r.id[:CODE_LENGTH], r.line(now)] for r in Reminders(logbook).open()]
    rows += [[n.id[:CODE_LENGTH], clock_text(n.at, now), person(n.who), n.text] for n in logbook.open_notes()]
    return lines(*(Joined(row, " · ") for row in rows)) if rows else Phrase("log.nothing_open")


def close_item(logbook: Logbook, code: str) -> Phrase:
    reminders = Reminders(logbook)
    for reminder in reminders.open():
        if code in (reminder.id, reminder.id[:CODE_LENGTH]):
            reminders.end(reminder)
            return Phrase("log.closed", text=reminder.text)
    for note in logbook.open_notes():
        if note.id[:CODE_LENGTH] == code:
            return Phrase("log.closed", text=logbook.close_note(note.id).text)
    raise problem("no_open_item", code=code)
