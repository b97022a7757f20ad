"""`shiftmate procedures`. It works while the window is open."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from app.cli.console import printable, read_secret
from app.connections import open_site
from app.documents import open_library
from app.home import Home
from knowledge.base.wording import Joined, Language, Phrase, lines, problem
from knowledge.procedures.handbook import heading_of
from knowledge.procedures.shelf import Shelf
from tools.access import Access
from tools.blocks import plain_text
from tools.describe import bullets
from tools.desk import procedure_wording as worded
from tools.desk.kept_procedures import Use
from tools.desk.logbook import Logbook
from tools.desk.procedure_choices import Supervision, kinds_at, overview, sections_in
from tools.desk.procedures import Found, Guidance, Procedures
from tools.sites.lookout import Lookout, Sight

MOST_OFFERED = 10


@dataclass(frozen=True)
class _Desk:
    home: Home
    procedures: Procedures
    sight: Sight
    language: Language

    def use(self, options: Namespace) -> Use:
        site, place = self.sight.site, options.place
        if options.type not in kinds_at(site):
            raise problem("bad_argument", name=options.type, cause=Joined(kinds_at(site)))
        if not place:
            return Use(options.type)
        if self.sight.trouble:
            raise self.sight.trouble
        uses = {Use(options.type, camera=c.id): [c.id, c.name, *c.aliases] for c in site.cameras}
        uses |= {Use(options.type, area.id): [area.name, *area.aliases] for area in site.areas}
        named = [use for use, names in uses.items() if place.casefold() in map(str.casefold, names)]
        if len(named) != 1:
            raise problem("which_place", name=place, places=Joined(use.camera or use.area for use in named or uses))
        return named[0]

    def guidance(self, use: Use) -> Guidance:
        return self.procedures.for_uses([use], self.sight.site, self.language)[0]

    def supervision(self) -> Supervision:
        policy = self.home.settings.access
        pin = read_secret(printable(Phrase("terminal.pin"))) if policy.pin_hash else ""
        return Supervision(self.procedures, Access(lambda: policy), self.sight.site, self.language, pin)

    def print_line(self, guidance: Guidance) -> None:
        use, procedure = guidance.use, guidance.procedure
        section = procedure and Phrase("procedure.named", heading=procedure.heading, document=procedure.document)
        name = Joined([use.kind, worded.place_name(use, self.sight.site)], " · ")
        print(printable(Joined([name, worded.state_text(guidance, self.sight.site), section], " | ")))


@contextmanager
def _opened(options: Namespace) -> Iterator[_Desk]:
    home = Home()
    with (
        closing(open_site(home, options.site)) as site,
        closing(open_library(home)) as library,
        closing(Logbook(home.folder, lambda: site)) as logbook,
    ):
        procedures = Procedures(Shelf(library), logbook, lambda: site, lambda: home.settings.shifts)
        yield _Desk(home, procedures, Lookout(site).look(with_alarms=False), home.settings.language or "en")


def show_all(options: Namespace) -> int:
    with _opened(options) as desk:
        for guidance in overview(desk.procedures, desk.sight.site, desk.language):
            desk.print_line(guidance)
    return 0


def show(options: Namespace) -> int:
    with _opened(options) as desk:
        desk.print_line(guidance := desk.guidance(desk.use(options)))
        body = guidance.procedure and plain_text(worded.preview(guidance.procedure, desk.sight.site), "en")
        print(printable(lines(*worded.cautions(guidance), body or worded.absence(guidance))))
    return 0


def sections(options: Namespace) -> int:
    with _opened(options) as desk:
        for found in sections_in(desk.procedures, options.document, " ".join(options.words)):
            print(printable(worded.section_choice(found)))
    return 0


def keep(options: Namespace) -> int:
    with _opened(options) as desk:
        use = desk.use(options)
        found = _chosen(desk.procedures, options) if options.document or options.section else desk.guidance(use).found
        if not found:
            raise problem("nothing_proposed")
        desk.supervision().keep(use, found)
        desk.print_line(desk.guidance(use))
    return 0


def drop(options: Namespace) -> int:
    with _opened(options) as desk:
        use, supervision = desk.use(options), desk.supervision()
        if options.keeps_none:
            supervision.keep_none(use)
        else:
            supervision.release(use)
        desk.print_line(desk.guidance(use))
    return 0


def _chosen(procedures: Procedures, options: Namespace) -> Found:
    if not (options.document and options.section):
        raise problem("section_and_document")
    wanted = options.section.casefold()
    listed = [
        f for f in sections_in(procedures, options.document, wanted) if options.page in (None, f.section.page.number)
    ]
    headings = {found: heading_of(found.section).casefold() for found in listed}
    fitting = [f for f in listed if headings[f] == wanted] or [f for f in listed if wanted in headings[f]]
    if len(fitting) != 1:
        choices = bullets(None, [worded.section_choice(found) for found in fitting], MOST_OFFERED)
        raise problem("which_section", choices=choices) if fitting else problem("no_section", words=options.section)
    return fitting[0]
