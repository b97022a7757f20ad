"""Looking at a site that may be away, without making the documents or an emergency wait for it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from knowledge.base.wording import UserError, problem
from tools.shifts import Shifts
from tools.sites.site import Site, Snapshot

TAKEN_AS_AWAY_S = 10


@dataclass(frozen=True)
class Sight:
    site: Snapshot
    """While there is trouble, as it was last seen: good for its names, and for nothing else."""
    trouble: UserError | None = None


class Lookout:
    def __init__(
        self,
        site: Site,
        shifts: Callable[[], Shifts] = Shifts,
        witness: Callable[[Snapshot, datetime], None] = lambda site, began: None,
    ) -> None:
        """`witness` is shown all that is seen, with the time at which the look began."""
        self._site, self._shifts, self._witness = site, shifts, witness
        self.last = Sight(Snapshot(name="", cameras=[]))
        self.has_seen = False
        self._next_try = 0.0

    def look(self, insist: bool = False, with_alarms: bool = True) -> Sight:
        """What it returns was read by this very call if it insists, whatever other threads see meanwhile."""
        if not insist and time.monotonic() < self._next_try:
            return self.last
        start, began = time.monotonic(), datetime.now().astimezone()
        if self.last.trouble:  # Nobody else need wait while this try lasts.
            self._next_try = start + TAKEN_AS_AWAY_S
        try:
            site = self._site.snapshot(with_alarms).model_copy(update={"shifts": self._shifts()})
            sight, self._next_try = Sight(site), 0.0
        except (UserError, OSError, LookupError, TypeError, ValueError, AttributeError) as error:
            trouble = error if isinstance(error, UserError) else problem("strange_site", cause=repr(error)[:200])
            sight = Sight(self.last.site.model_copy(update={"now": datetime.now().astimezone()}), trouble)
            # A quick refusal costs nothing to ask for again; a silence does.
            self._next_try = time.monotonic() + TAKEN_AS_AWAY_S * (time.monotonic() - start > 1)
        else:
            self._witness(sight.site, began)
        self.last = sight
        self.has_seen |= not sight.trouble
        return sight
