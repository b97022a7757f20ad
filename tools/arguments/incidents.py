"""Arguments that say which alarm or emergency is meant."""

from itertools import islice
from typing import Annotated

from tools.arguments.alarms import offered_alarms, read_numbered
from tools.arguments.cameras import covered_by
from tools.context import Reading
from tools.declaration import Slot


def _read_alarm(reading: Reading) -> list[str] | None:
    words = reading.words
    is_latest = "latest" in words.values("order") and not words.of("camera", "area", "type")
    return read_numbered(reading) or [alarm.id for alarm in islice(reading.context.site.alarms, is_latest)] or None


def _read_place(reading: Reading) -> list[str] | None:
    """Nothing is asked in an emergency: a name that could be several places stands for them all."""
    places = [place for place in reading.take("camera", "area") if not place.partial or place.kind == "camera"]
    places = [place for place in places if place.kind == "camera" and not place.partial] or places
    return list(dict.fromkeys(camera for place in places for camera in covered_by(place, reading.context.site))) or None


AlarmMeant = Annotated[list[str] | None, Slot(_read_alarm, options=offered_alarms)]
Place = Annotated[list[str] | None, Slot(_read_place, is_insisted_on=True)]
Line = Annotated[str, Slot(lambda reading: reading.context.typed, is_insisted_on=True)]
