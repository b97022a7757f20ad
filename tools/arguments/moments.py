"""The two ends of a stretch of the past, in the site's local time."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from knowledge.base.wording import problem
from tools.context import Context, Reading
from tools.declaration import Slot
from tools.language.times import window_in

FORMAT = "%Y-%m-%d %H:%M"
SHAPE = Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}(:[0-9.]+)?(Z|[+-][0-9]{2}:[0-9]{2})?$")


def _read(reading: Reading, end: int) -> str | None:
    start, stop, used = window_in(reading.words, reading.context.site.now)
    reading.used.update(used)
    moment = (start, stop)[end]
    # Up to now is left open, so that what happened within this very minute counts.
    return moment.strftime(FORMAT) if moment and not (end and moment >= reading.context.site.now) else None


def moment_of(text: str | None, context: Context) -> datetime | None:
    return moment_in(text, context.site.now) if text else None


def moment_in(text: str, now: datetime) -> datetime:
    """Of ISO 8601. Without an offset it is by the site's clock."""
    try:
        moment = datetime.fromisoformat(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
        return moment.astimezone(UTC).astimezone(now.tzinfo)
    except ValueError, OverflowError:
        raise problem("bad_time", text=text) from None


Since = Annotated[str | None, SHAPE, Slot(lambda reading: _read(reading, 0))]
Until = Annotated[str | None, SHAPE, Slot(lambda reading: _read(reading, 1))]
