"""A practice site whose clock runs, with a past: alarms, and what the audit record says was done."""

from contextlib import closing
from datetime import datetime, timedelta

from knowledge.base.wording import Bilingual
from tests.support import site_file
from tools.audit import Audit, Outcome, Record
from tools.sites.seed import read_seed
from tools.sites.site import Change


class Past:
    def __init__(self):
        self.now = datetime.now().astimezone()
        self.alarms, self._changes = [], []

    def ago(self, **length):
        return self.now - timedelta(**length)

    def alarm(self, at, camera, kind, status="open", reason="", after_minutes=None, who="Mina"):
        """With `after_minutes` it was closed through Shiftmate."""
        name = f"A-{1001 + len(self.alarms)}"
        alarm = {"id": name, "camera": camera, "type": kind, "at": at.isoformat(), "status": status, "reason": reason}
        self.alarms.append(alarm)
        if after_minutes is not None:
            self.change(at + timedelta(minutes=after_minutes), name, "status", "open", status, who, reason=reason)
        return name

    def change(self, at, target, field, before, after, who="Mina", **details):
        label = Bilingual(target, target)
        change = Change(target=target, field=field, before=before, after=after, label=label, **details)
        self._changes.append((at, who, change))

    def plant(self, home, path, edit=lambda site: None):
        """Returns the site's file."""

        def with_past(site):
            site.update(now=None, alarms=self.alarms)
            edit(site)

        site = read_seed(site_file(path, with_past)).id
        alike = {"site": site, "conversation": "c", "event": "finished", "role": "operator", "words": "as asked"}
        records = [
            Record(at=at, proposal=f"p-{n}", who=who, outcomes=[Outcome(change=change, status="applied")], **alike)
            for n, (at, who, change) in enumerate(sorted(self._changes, key=lambda made: made[0]))
        ]
        with closing(Audit(home.folder)) as audit:
            audit.append(*records)
        return path
