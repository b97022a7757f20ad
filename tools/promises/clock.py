"""Time that goes on when the PC's clock is set back."""

import sys
import time
from datetime import datetime, timedelta

from pydantic import BaseModel

SMALLEST_JUMP = timedelta(seconds=1)


class Clock:
    """The PC's two clocks. Tests put their own in its place."""

    def wall(self) -> datetime:
        return datetime.now().astimezone()

    def local(self, reading: datetime) -> datetime:
        """The moment at which the PC's clock shows this date and time."""
        return reading.astimezone()

    def reading(self, moment: datetime) -> datetime:
        return moment.astimezone().replace(tzinfo=None)

    def days_after(self, moment: datetime, days: int) -> datetime:
        """At the same time of day, also where daylight saving begins or ends meanwhile."""
        return self.local(self.reading(moment) + timedelta(days=days))

    def uptime(self) -> float:
        """Seconds since the PC started, asleep or awake. Nobody can set it."""
        return time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class SteadyTime(BaseModel, frozen=True):
    """The wall clock, plus all that it has been set back by. A jump forward counts as time that has passed."""

    wall: datetime
    uptime: float
    set_back: timedelta = timedelta()

    @property
    def now(self) -> datetime:
        return self.wall + self.set_back

    def advanced(self, clock: Clock) -> SteadyTime:
        wall, uptime = clock.wall(), clock.uptime()
        # Across a restart of the PC this is less than has passed, but never more.
        passed = timedelta(seconds=uptime - self.uptime if uptime >= self.uptime else uptime)
        lost = passed - (wall - self.wall)
        return SteadyTime(
            wall=wall, uptime=uptime, set_back=self.set_back + (lost if lost > SMALLEST_JUMP else timedelta())
        )
