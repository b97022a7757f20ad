"""The one service that keeps every promise of a data folder. It needs no window, model or library."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from knowledge.base.wording import UserError
from tools.access import Access
from tools.audit import Audit, Outcome
from tools.promises import reserve
from tools.promises.clock import Clock
from tools.promises.coming import WARNING_AHEAD, Coming
from tools.promises.keeper import Keeper, Running
from tools.promises.ledger import Ledger
from tools.promises.muting import Muting
from tools.promises.reports import Report
from tools.sites.site import Site

log = logging.getLogger(__name__)
ROUND_EVERY_S = 1
# The time is saved this often, so that a clock which is set back while the PC is off costs no more.
HEARTBEAT = timedelta(seconds=30)


class Promises:
    """Any thread may use it, and `start` gives it one of its own. It owns the sites that it is given or opens."""

    def __init__(self, folder: Path, site: Site, open_site: Callable[[str], Site], clock: Clock | None = None) -> None:
        """`open_site` finds by its id a site that is owed something, though it is not the one in use."""
        self._folder, self._open_site = folder, open_site
        self.audit = Audit(folder)
        self._ledger = Ledger(folder, self.audit, clock or Clock())
        self.were_lost = self._ledger.was_lost
        self.listener: Callable[[Report], object] | None = None
        self._connectors: dict[str, Site] = {}
        self._were_used: set[str] = set()
        self._keepers: dict[str, Keeper] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_on, name="promises", daemon=True)
        reserve.hold_room(folder)
        for site_id in self._ledger.contents.books:
            self._keeper(site_id)
        self.use(site)

    def use(self, site: Site) -> None:
        """From now on this is the site in use, in place of any earlier connection to it."""
        keeper = self._keeper(site.id)
        with keeper.lock:
            before, self._connectors[site.id] = self._connectors.get(site.id), site
            if before and before is not site:
                before.close()
            keeper.recall_unfinished()
        self.site, self.keeper = self._site(site.id), keeper
        self._were_used.add(site.id)

    def start(self) -> None:
        if not self._thread.is_alive():
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        for site in self._connectors.values():
            site.close()
        self.audit.close()

    def keep(self, early: bool = False) -> None:
        """One round, on every site."""
        ledger = self._ledger
        for keeper in list(self._keepers.values()):
            try:
                if self._is_left(keeper):
                    keeper.drop_schedule()
                keeper.keep(early)
            except Exception:  # One site's trouble is not another's, and whatever is due stays due.
                log.exception("A promise could not be kept")
        if not ledger.is_saved or (ledger.has_anything_timed and ledger.now() - ledger.saved_at > HEARTBEAT):
            ledger.commit()
        if ledger.record_pending():
            reserve.hold_room(self._folder)

    def tell(self, listener: Callable[[Report], object] | None = None) -> None:
        """Hand over, in order, what nobody has been told. Without a listener it waits, also over a restart."""
        if listener := listener or self.listener:
            self._ledger.tell(listener)

    def running(self) -> list[Running]:
        return [running for keeper in list(self._keepers.values()) for running in keeper.running()]

    def coming(self) -> list[Coming]:
        """On the site in use."""
        return self.keeper.coming()

    def overdue(self) -> list[tuple[str, Outcome]]:
        """Each with the name of its site, unless that is the one in use."""
        keepers = list(self._keepers.values())
        return [("" if k is self.keeper else k.site_name or k.id, late) for k in keepers for late in k.failures()]

    @property
    def must_stay(self) -> bool:
        """Whether a site could be left other than promised if Shiftmate ended now."""
        return any(book.needs_keeper(self._ledger.now()) for book in self._ledger.contents.books.values())

    def give_up(self, access: Access) -> None:
        """Stop trying to put back what is overdue. The audit record says who said so."""
        access.needs_supervisor([], changes_site=True)
        for keeper in list(self._keepers.values()):
            keeper.give_up(access.user, access.role)
        self.tell()

    def _keeper(self, site_id: str) -> Keeper:
        keeper = Keeper(site_id, partial(self._site, site_id), self._ledger, self.audit)
        return self._keepers.setdefault(site_id, keeper)

    def _site(self, site_id: str) -> Site:
        if site_id not in self._connectors:
            self._connectors[site_id] = self._open_site(site_id)
        site = self._connectors[site_id]
        return site if site.is_practice else Muting(site, self._ledger)

    def _is_left(self, keeper: Keeper) -> bool:
        """Whether something is about to start on a site where nobody could see it coming, or cancel it."""
        if keeper is self.keeper or not any(keeper.time_to(coming) <= WARNING_AHEAD for coming in keeper.coming()):
            return False
        try:  # The connected site is not left by a run of the command line on a practice site.
            return keeper.id in self._were_used or self._site(keeper.id).is_practice
        except UserError:
            return True

    def _keep_on(self) -> None:
        pause = 0
        while not self._closing.wait(pause):
            pause = ROUND_EVERY_S
            try:
                self.keep()
                self.tell()
            except Exception:  # This thread must outlast anything.
                log.exception("A round of promises failed")
