"""What a restored backup adds to the promises of a data folder."""

from contextlib import closing
from pathlib import Path

from tools.audit import Audit, Outcome
from tools.promises.clock import Clock
from tools.promises.keeper import skipped
from tools.promises.ledger import Ledger, books_of_old_reverts, read_ledger
from tools.promises.reports import Finding, reports_of
from tools.risk import weakens


def take_over_promises(backup: Path, folder: Path) -> None:
    """Call it before the two audit records are merged.

    The folder's own promises stay as they are, and it knows best which of an earlier self's are spent. Of another
    folder's that cannot be known, so they are kept only where they bring detection back; the rest are reported.
    """
    ours, theirs = read_ledger(folder), read_ledger(backup)
    if ours and theirs and ours.lineage == theirs.lineage:
        return
    with closing(Audit(folder)) as audit, closing(Audit(backup)) as backed_up:
        ledger = Ledger(folder, audit, Clock())
        shift = ledger.set_back - theirs.time.set_back if theirs else ledger.set_back
        known, books, dropped = audit.proposals(), {}, []
        for site, backed_up_book in (theirs.books if theirs else books_of_old_reverts(backed_up)).items():
            books[site] = book = ledger.book(site).draft()
            book.site_name = book.site_name or backed_up_book.site_name
            for setting, (*_, revert) in backed_up_book.reverts.items():
                if revert.approval.proposal in known or setting in book.reverts:
                    continue
                if weakens(revert.back):
                    dropped.append(
                        Finding(revert.authority, Outcome(change=revert.back, status="abandoned"), "restored")
                    )
                else:
                    book.put_reverts(setting, [revert.model_copy(update={"due": revert.due + shift, "next_try": None})])
            for coming in (c for c in backed_up_book.coming.values() if c.approval.proposal not in known):
                if coming.may_weaken:
                    dropped.append(skipped(coming, "restored"))
                else:
                    book.coming.setdefault(coming.change.setting, coming.model_copy(update={"next_try": None}))
        ledger.commit(books, untold=reports_of(dropped, ledger.clock.wall()), must_save=True)
