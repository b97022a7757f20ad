"""What a tool can see during a turn, and the reading of its arguments from the operator's words."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from knowledge.base.wording import Language, UserError
from knowledge.library import Library
from knowledge.search import Search
from tools.audit import Audit
from tools.declaration import Tool
from tools.desk.checklists import Checklists
from tools.desk.emergencies import Emergency
from tools.desk.logbook import Logbook
from tools.desk.procedures import Procedures
from tools.downtime import Downtime
from tools.imported.toolbox import Toolbox
from tools.language.words import Mention, Words
from tools.plans.errand import Errand
from tools.promises.keeper import Keeper
from tools.schedule import foreseen
from tools.shifts import Shifts
from tools.sites.alarms import Alarm
from tools.sites.lookout import Lookout
from tools.sites.site import Change, Scenario, Site, Snapshot


@dataclass(frozen=True)
class Services:
    site: Site
    lookout: Lookout
    toolbox: Toolbox
    library: Library
    search: Search
    audit: Audit
    keeper: Keeper
    tools: dict[str, Tool]
    emergency_contact: Callable[[], str]
    model_name: Callable[[], str]
    downtime: Downtime
    logbook: Logbook
    procedures: Procedures
    checklists: Checklists
    shifts: Callable[[], Shifts]
    unclosed: Callable[[], Collection[str]] = frozenset
    """The ids of the grave alarms that the queue holds until they are closed."""


@dataclass(frozen=True)
class Focus:
    """What the conversation was last about."""

    ids: Sequence[str] = ()
    was_looking: bool = False
    """The last turn read these, rather than changed them."""
    left_unconfirmed: bool = False
    undo_of: str = ""
    """The proposal whose Undo button was pressed."""
    changes: Sequence[Change] = ()
    """Those that were last proposed."""
    incident: str | Emergency | None = None
    """The alarm's id, or the emergency, that was last spoken of. It outlasts turns about other things."""
    grave_then: Collection[str] = ()
    """The ids of the grave alarms that there were when an alarm was last spoken of."""
    picked: Sequence[str] = ()
    """The settings of the row of the schedule whose button was pressed."""


@dataclass(frozen=True)
class Context:
    services: Services
    site: Snapshot
    typed: str
    words: Words
    """For a follow-up, the whole request that it completes."""
    focus: Focus = Focus()
    source: str | None = None
    """The operator's own limit on which documents are searched."""
    may_change: bool = True
    """False for words that plainly ask for no change, and once text from a document has been read."""
    trouble: UserError | None = None
    """Why the site cannot be read now. Then `site` is good only for its names."""
    errand: Errand = field(default_factory=Errand)
    first_read_at: datetime | None = None
    """The site's time when the words were typed, if `site` has been read again since."""
    has_read_outside: bool = False
    """Text from a document or a server has been read in this turn, so nothing may be written in the log either."""
    by_button: bool = False
    """The operator chose the call's very arguments, so they need not be traced to words, and `words` is empty."""
    language: Language = "en"
    """Of the reply. Only for choosing among documents: what is worded by code needs no language."""

    @property
    def typed_at(self) -> datetime:
        return self.first_read_at or self.site.now

    def foreseen(self, at: datetime) -> Snapshot:
        """The site as a change that starts then will find it."""
        if at not in self._foreseen:
            self._foreseen[at] = foreseen(self.site, self.services.keeper, at)
        return self._foreseen[at]

    @cached_property
    def _foreseen(self) -> dict[datetime, Snapshot]:
        return {}

    def in_focus(self, sort: type[Alarm | Scenario]) -> list[str]:
        ids = self.site.alarms.by_id if sort is Alarm else {scenario.id for scenario in self.site.scenarios}
        return [target for target in self.focus.ids if target in ids]


@dataclass
class Reading:
    """One attempt to explain the words as one tool's arguments."""

    context: Context
    used: set[Mention] = field(default_factory=set)

    @property
    def words(self) -> Words:
        return self.context.words

    def unused(self, *kinds: str, roles: Sequence[str] | None = None) -> list[Mention]:
        return [m for m in self.words.of(*kinds) if m not in self.used and (roles is None or m.role in roles)]

    def take(self, *kinds: str, roles: Sequence[str] | None = None) -> list[Mention]:
        mentions = self.unused(*kinds, roles=roles)
        self.used.update(mentions)
        return mentions

    def take_best(self, kinds: Sequence[str], roles: Sequence[str]) -> Mention | None:
        """Not in an aside if it can be helped; then of the earlier kind, and the earlier role."""

        def preference(mention: Mention) -> tuple[bool, int, int]:
            return self.words.is_aside(mention), kinds.index(mention.kind), roles.index(mention.role)

        best = min(self.unused(*kinds, roles=roles), key=preference, default=None)
        self.used.update([best] if best else [])
        return best

    def take_span(self, start: int, end: int) -> str:
        self.used.update(mention for mention in self.words.mentions if mention.overlaps(start, end))
        return self.words.text[start:end]
