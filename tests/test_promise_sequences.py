"""Random sequences against an unreliable site. SHIFTMATE_SEQUENCES=1000 is the full run."""

import os
import random
from contextlib import suppress
from dataclasses import dataclass

import pytest

from app.backup import back_up
from app.home import Home
from app.restore import restore
from knowledge.base.wording import UserError, problem
from tests.simulation import Killed, Workstation
from tools.language.times import DAY
from tools.promises.coming import LATEST_START, WARNING_AHEAD
from tools.promises.ledger import COPIES
from tools.risk import weakens
from tools.sites.site import MINUTE

SEQUENCES = int(os.environ.get("SHIFTMATE_SEQUENCES", "25"))
STEPS, STEP_S, LONGEST_LAG_S = 30, 5, 45
CALM_S = 3 * LONGEST_LAG_S
REFUSAL = problem("http_status", status=503, cause="")


@dataclass
class Belief:
    """What the operator takes one setting to be, from the reports alone."""

    value: object
    back_to: object = None
    ends_by: float | None = None
    wanted: object = None
    """Where the last of their own changes that took effect was to come to rest."""


def _is_same_plan(one, other):
    if not other or (one.site_setting, one.daily) != (other.site_setting, other.daily):
        return False
    return not (one.starts_at - other.starts_at) % DAY if one.daily else one.starts_at == other.starts_at


class Shift:
    def __init__(self, folder, seed):
        self.chance, self.home, self.backup = random.Random(seed), Home(folder / "data"), folder / "backup.zip"
        self.desk = Workstation(self.home.folder)
        self.site, self.clock = self.desk.site, self.desk.clock
        self.beliefs = {
            (camera, field): Belief(own[field], wanted=own[field])
            for camera, own in self.site.cameras.items()
            for field in ("monitoring", "sensitivity")
        }
        self.last, self.is_clock_back = ("cam-1", False), False
        self.plans, self.warned, self.answered = [], set(), set()
        self.desk.told = self
        self.start()

    def append(self, report):
        self.follow_schedule(report)
        for change in report.record.applied:
            belief = self.beliefs[change.target, change.field]
            belief.value = change.after
            if change.for_minutes:
                belief.back_to, belief.ends_by = change.back_to, self.clock.passed + 60 * change.for_minutes
            elif not report.record.is_revert or report.occasion == "stray" or change.after == belief.back_to:
                belief.ends_by = None
            if not (report.record.is_revert or report.occasion == "stray"):
                belief.wanted = change.back_to if change.for_minutes else change.after

    def follow_schedule(self, report):
        """Nothing starts that is not on the list as the operator knows it, and nothing weaker late or unannounced."""
        now = self.clock.wall()
        for outcome in report.record.outcomes:
            change, plan = outcome.change, (report.record.proposal, outcome.change.site_setting)
            if report.occasion == "soon":
                self.warned.add(plan)
            elif outcome.status in ("scheduled", "cancelled"):
                replaced = change if change.cancels else change.instead_of
                self.plans = [(key, c) for key, c in self.plans if not _is_same_plan(c, replaced)]
                self.plans += [] if change.cancels else [(plan, change)]
                self.warned |= {plan} if change.starts_at - now <= WARNING_AHEAD + MINUTE else set()
            elif starts := [planned.starts_at for key, planned in self.plans if key == plan]:
                if report.occasion == "started" and weakens(change) and change.before != change.after:
                    late = min((change.asked_at - start) % DAY for start in starts)
                    assert plan in self.warned and late <= LATEST_START + MINUTE, change
                self.answered.add(plan)
            else:
                assert report.occasion not in ("started", "retried"), change

    def start(self):
        self.site.before_each_call = lambda: None
        self.desk.start()

    def fate(self, change):
        lag = self.chance.uniform(0.1, LONGEST_LAG_S)
        ways = [(None, 0), (None, 0.5), (None, lag), (None, None), (REFUSAL, None), (REFUSAL, lag)]
        error, lag = self.chance.choice([*ways, (TimeoutError(), lag), (TimeoutError(), None)])
        return Killed() if self.chance.random() < 0.05 else error, lag

    def change(self, minutes=None):
        camera = self.chance.choice(["cam-1", "cam-1", "cam-2", "all"])
        if camera == "all" or self.chance.random() < 0.7:
            self.last = camera, self.chance.random() < 0.4
            self.desk.switch(*self.last, minutes)
        else:
            self.desk.set_level(camera, self.chance.choice([20, 40, 60, 80]), minutes)

    def temporary_change(self):
        self.change(self.chance.choice([1, 2, 5]))

    def prolong(self):
        self.desk.switch(*self.last, self.chance.choice([3, 8]))

    def schedule(self):
        chance, desk = self.chance, self.desk
        when = {"starts_at": desk.in_minutes(chance.choice([1, 2, 7])), "daily": chance.random() < 0.3}
        when |= {"cameras": [chance.choice(["cam-1", "cam-2", "all"])], "for_minutes": chance.choice([None, 2, 5])}
        if chance.random() < 0.7:
            desk.do("set_monitoring", on=chance.random() < 0.4, **when)
        else:
            desk.do("set_sensitivity", level=chance.choice([20, 40, 80]), **when)

    def extend(self):
        how, camera = self.chance.choice(["up_by", "down_by", "to"]), self.chance.choice(["cam-1", "cam-2"])
        self.desk.do("extend_change", cameras=[camera], minutes=self.chance.choice([1, 4]), how=how)

    def end(self):
        self.desk.do("end_change", cameras=[self.chance.choice(["cam-1", "cam-2", "all"])])

    def undo(self):
        self.desk.undo()

    def wait(self):
        self.desk.wait(self.chance.choice([5, 10, 30, 90]), STEP_S)

    def change_weather(self):
        self.site.fate = self.chance.choice([self.fate, self.fate, lambda change: (None, 0)])
        self.site.cache_s, self.site.is_away = self.chance.choice([0, 5]), self.chance.random() < 0.2

    def kill_soon(self):
        calls = iter(range(self.chance.randrange(4), -1, -1))

        def count_down():
            if not next(calls, 1):
                raise Killed

        self.site.before_each_call = count_down

    def restart(self):
        self.desk.stop()
        self.clock.sleep(self.chance.choice([2, 20, 400]))
        if self.chance.random() < 0.3:
            (self.home.folder / self.chance.choice(COPIES)).write_bytes(bytes(4096))
        # A clock that was set back unseen, just before the PC restarts, hides how long it was off.
        if self.chance.random() < 0.3 and not self.is_clock_back:
            self.clock.booted_at = self.clock.passed - 1
        self.is_clock_back = False
        self.start()

    def jump_clock(self):
        jump = self.chance.choice([-86400, -3600, -90, 90, 3600])
        self.clock.error += jump
        self.is_clock_back |= jump < 0
        self.desk.promises.keep()

    def back_up(self):
        back_up(self.home, self.backup)

    def restore(self):
        if self.backup.exists():
            self.desk.stop()
            restore(self.home, self.backup)
            self.start()

    def calm_down(self, seconds=CALM_S):
        self.site.fate, self.site.is_away, self.site.before_each_call = lambda change: (None, 0), False, lambda: None
        self.desk.wait(seconds, STEP_S)
        for (camera, field), belief in self.beliefs.items():
            left = float("inf") if belief.ends_by is None else belief.ends_by - self.clock.passed
            assert left > -3 * STEP_S, (camera, field, belief)
            # Its end is told in whole minutes, and the cache may hide it for a moment.
            possible = [belief.value, belief.back_to] if left < 60 else [belief.value]
            assert self.site.value(camera, field) in possible, (camera, field, belief)

    def play(self):
        steps = {self.change: 3, self.temporary_change: 5, self.prolong: 2, self.undo: 3, self.wait: 5}
        steps |= {self.change_weather: 3, self.kill_soon: 1, self.restart: 1, self.jump_clock: 1, self.calm_down: 1}
        steps |= {self.back_up: 1, self.restore: 1, self.schedule: 5, self.extend: 2, self.end: 1}
        for step in self.chance.choices(list(steps), list(steps.values()), k=STEPS):
            try:
                with suppress(UserError):  # The site is away, or there is nothing to undo.
                    step()
            except Killed:
                self.restart()


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_every_camera_ends_as_the_operator_was_last_told(tmp_path, seed):
    shift = Shift(tmp_path, seed)
    shift.play()
    shift.calm_down(30 * 60)
    for plan, change in shift.plans:  # None is forgotten: it is still to come, or was reported on.
        assert plan in shift.answered or shift.desk.promises.keeper.scheduled_like(change), change
    if shift.desk.promises.coming():  # A daily one, or one that a clock which was set back has put off.
        shift.desk.do("end_change", picked=[coming.change.setting for coming in shift.desk.promises.coming()])
    shift.calm_down(30 * 60)
    assert not (shift.desk.promises.must_stay or shift.desk.promises.coming())
    for (camera, field), belief in shift.beliefs.items():
        assert belief.ends_by is None
        # A write that strays may leave more detection than was wanted, with a word. It never leaves less.
        assert shift.site.value(camera, field) >= belief.wanted, (camera, field, belief)
    shift.desk.stop()
