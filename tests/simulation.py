"""The gate and the promises, with no model or library, on a simulated clock and an unreliable site."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta, timezone
from typing import get_args

from knowledge.base.wording import problem
from tools.access import Access, Policy
from tools.builtin import builtin_tools
from tools.context import Context, Focus, Services
from tools.declaration import Call
from tools.gate import Gate, Proposal
from tools.language.scan import scan
from tools.promises.clock import Clock
from tools.promises.service import Promises
from tools.sites.lookout import Lookout
from tools.sites.site import Camera, SiteField, Snapshot

START = datetime.fromisoformat("2027-03-01T17:00:00+09:00")
TOOLS = builtin_tools()


class Killed(BaseException):
    """Nothing in the product catches it."""


class SimulatedClock(Clock):
    def __init__(self):
        self.passed = self.error = self.booted_at = 0.0
        self.zone = START.tzinfo

    def wall(self):
        return self.local(self.reading(START + timedelta(seconds=self.passed + self.error)))

    def local(self, reading):
        moment = reading.replace(tzinfo=self.zone).astimezone(UTC).astimezone(self.zone)
        return moment.astimezone(timezone(moment.utcoffset()))

    def reading(self, moment):
        return moment.astimezone(self.zone).replace(tzinfo=None)

    def uptime(self):
        return self.passed - self.booted_at

    def sleep(self, seconds):
        self.passed += seconds


class UnreliableSite:
    """`fate` says of each write what is raised, if anything, and after how many seconds it lands, if ever."""

    id, is_practice, writable = "unreliable", False, frozenset(get_args(SiteField))

    def __init__(self, clock, cameras=3):
        self.clock, self.fate, self.cache_s, self.is_away = clock, lambda change: (None, 0), 0, False
        self.before_each_call = lambda: None
        self.cameras = {
            f"cam-{n}": {"monitoring": n != 2, "sensitivity": 60, "targets": ["fire", "person"]}
            for n in range(1, cameras + 1)
        }
        self.written, self._on_their_way, self._cached = [], [], (float("-inf"), [])

    def value(self, camera, field):
        self._land()
        return self.cameras[camera][field]

    def snapshot(self, with_alarms=True):
        self._answer()
        if self.clock.passed - self._cached[0] >= self.cache_s:
            cameras = [Camera(id=key, name=key, detection_interval_s=5, **own) for key, own in self.cameras.items()]
            self._cached = self.clock.passed, cameras
        return Snapshot(name="Unreliable", now=self.clock.wall(), cameras=self._cached[1])

    def write(self, change):
        self._answer()
        self.written.append(change)
        error, lag = self.fate(change)
        if lag is not None:
            self._on_their_way.append((self.clock.passed + lag, change))
        if error:
            raise error

    def close(self):
        pass

    def _answer(self):
        self.before_each_call()
        self._land()
        if self.is_away:
            raise problem("unreachable", host="site", cause="away")

    def _land(self):
        for at, change in sorted(self._on_their_way, key=lambda entry: entry[0]):
            if at <= self.clock.passed:
                self.cameras[change.target][change.field] = change.after
        self._on_their_way = [entry for entry in self._on_their_way if entry[0] > self.clock.passed]


class Workstation:
    def __init__(self, folder, cameras=3):
        self.folder, self.clock, self.told = folder, SimulatedClock(), []
        self.site, self._stack = UnreliableSite(self.clock, cameras), ExitStack()
        self.start()

    def start(self):
        self.stop()
        self.promises = self._stack.enter_context(closing(Promises(self.folder, self.site, None, self.clock)))
        self.promises.listener = self.told.append
        unused = dict.fromkeys(["toolbox", "library", "search", "emergency_contact", "model_name", "logbook", "shifts"])
        parts = {
            "downtime": None,
            "procedures": None,
            "checklists": None,
            "audit": self.promises.audit,
            "keeper": self.promises.keeper,
            "tools": TOOLS,
        }
        self.services = Services(site=self.promises.site, lookout=Lookout(self.promises.site), **parts, **unused)
        self.gate = Gate(self.services, Access(Policy))

    def stop(self):
        """Closing saves nothing, so it is as good as a kill."""
        self._stack.close()

    def propose(self, words, tool, **arguments):
        sight = self.services.lookout.look(insist=True)
        context = Context(self.services, sight.site, words, scan(words, sight.site), trouble=sight.trouble)
        return self.gate.propose("c", [self.gate.admit(Call(tool, arguments), context)], context)

    def ask(self, tool, picked=(), **arguments):
        """As a button does."""
        sight, focus = self.services.lookout.look(insist=True), Focus(picked=picked)
        context = Context(
            self.services, sight.site, tool, scan("", sight.site), focus, trouble=sight.trouble, by_button=True
        )
        return self.gate.propose("c", [self.gate.admit(Call(tool, arguments), context)], context)

    def do(self, tool, **arguments):
        return self.confirm(self.ask(tool, **arguments))

    def in_minutes(self, minutes):
        return (self.clock.wall() + timedelta(minutes=minutes)).isoformat()

    def confirm(self, proposal):
        """Also when it is put a second time. None if there is nothing to change."""
        while isinstance(proposal, Proposal):
            if not proposal.preview.changes:
                return None
            proposal = self.gate.confirm("c", proposal.id)
            self.promises.tell()
        self.told.append(proposal)
        return proposal

    def switch(self, camera, on, minutes=None):
        name = "all cameras" if camera == "all" else camera
        words = f"{name} {'on' if on else 'off'}" + (f" for {minutes} minutes" if minutes else "")
        return self.confirm(self.propose(words, "set_monitoring", cameras=[camera], on=on, for_minutes=minutes))

    def set_level(self, camera, level, minutes=None):
        words = f"{camera} sensitivity to {level}" + (f" for {minutes} minutes" if minutes else "")
        return self.confirm(self.propose(words, "set_sensitivity", cameras=[camera], level=level, for_minutes=minutes))

    def undo(self):
        return self.confirm(self.propose("undo", "undo"))

    def wait(self, seconds, step=1):
        for _ in range(0, seconds, step):
            self.clock.sleep(step)
            self.promises.keep()
            self.promises.tell()
