"""What a tool can see during a turn."""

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
from tools.language.drafts import Draft
from tools.language.marks import Line
from tools.language.names import names_of
from tools.language.request import Exchange, Request
from tools.plans.errand import Errand
from tools.promises.keeper import Keeper
from tools.schedule import foreseen
from tools.shifts import Shifts
from tools.sites.alarms import Alarm
from tools.sites.lookout import Lookout
from tools.sites.site import Change, Scenario, Site, Snapshot

MOST_AT_HAND = 4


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
    was_offered: bool = False
    """They are the choices of a question."""
    subject: str = ""
    """What a question to the documents is about, if it does not say."""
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
    line: Line = field(default_factory=Line)
    """With its marks. It is empty for a button, whose call is decided already."""
    drafts: Sequence[Draft] = ()
    """The calls as our model wrote them."""
    earlier: Sequence[Exchange] = ()
    focus: Focus = Focus()
    source: str | None = None
    """The operator's own limit on which documents are searched."""
    may_change: bool = True
    """False for a line that only asks something of another system."""
    trouble: UserError | None = None
    """Why the site cannot be read now. Then `site` is good only for its names."""
    errand: Errand = field(default_factory=Errand)
    first_read_at: datetime | None = None
    """The site's time when the words were typed, if `site` has been read again since."""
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

    @cached_property
    def request(self) -> Request:
        return Request(self.line, self.site, self.earlier)

    @property
    def last_drafts(self) -> Sequence[Draft]:
        return self.earlier[-1].drafts if self.earlier else ()

    @cached_property
    def at_hand(self) -> Sequence[str]:
        """What "the east one" or "2" may single out: the choices just offered, or the likes of the camera in focus."""
        ids = self.focus.ids
        if len(ids) == 1 and ids[0] not in self.site.alarms.by_id:
            return names_of(self.site).alike(ids[0])
        return ids if self.focus.was_offered or len(ids) <= MOST_AT_HAND else ()

    def in_focus(self, sort: type[Alarm | Scenario]) -> list[str]:
        ids = self.site.alarms.by_id if sort is Alarm else {scenario.id for scenario in self.site.scenarios}
        return [target for target in self.focus.ids if target in ids]
