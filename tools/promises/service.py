"""The one service that keeps every promise of a data folder. It needs no window, model or library."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from tools.access import Access
from tools.audit import Audit
from tools.promises import reserve
from tools.promises.clock import Clock
from tools.promises.keeper import Keeper, Running
from tools.promises.ledger import Ledger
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
        self._sites: dict[str, Site] = {}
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
            before, self._sites[site.id] = self._sites.get(site.id), site
            if before and before is not site:
                before.close()
            keeper.recall_unfinished()
        self.site, self.keeper = site, keeper

    def start(self) -> None:
        if not self._thread.is_alive():
            self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        for site in self._sites.values():
            site.close()
        self.audit.close()

    def keep(self, early: bool = False) -> None:
        """One round, on every site."""
        ledger = self._ledger
        for keeper in list(self._keepers.values()):
            try:
                keeper.keep(early)
            except Exception:  # One site's trouble is not another's, and whatever is due stays due.
                log.exception("A promise could not be kept")
        if not ledger.is_saved or (ledger.contents.books and ledger.now() - ledger.saved_at > HEARTBEAT):
            ledger.commit()
        if ledger.record_pending():
            reserve.hold_room(self._folder)

    def tell(self, listener: Callable[[Report], object] | None = None) -> None:
        """Hand over, in order, what nobody has been told. Without a listener it waits, also over a restart."""
        if listener := listener or self.listener:
            self._ledger.tell(listener)

    def running(self) -> list[Running]:
        return [running for keeper in list(self._keepers.values()) for running in keeper.running()]

    def overdue(self) -> list[Running]:
        return [running for running in self.running() if running.failure]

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
        if site_id not in self._sites:
            self._sites[site_id] = self._open_site(site_id)
        return self._sites[site_id]

    def _keep_on(self) -> None:
        pause = 0
        while not self._closing.wait(pause):
            pause = ROUND_EVERY_S
            try:
                self.keep()
                self.tell()
            except Exception:  # This thread must outlast anything.
                log.exception("A round of promises failed")
