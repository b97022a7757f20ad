"""Arguments that narrow a list down."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from knowledge.base.wording import HANGUL
from tools.arguments.choices import sole
from tools.context import Context, Reading
from tools.declaration import Slot
from tools.language.words import Mention, Words, is_free, lists_among, pattern
from tools.sites.alarms import AlarmStatus
from tools.sites.site import DetectionType, Setting


def _every(kind: str) -> Callable[[Reading], list[str] | None]:
    return lambda reading: list(dict.fromkeys(mention.value for mention in reading.take(kind))) or None


def _read_states(reading: Reading) -> list[str] | None:
    """To "are all the cameras online?", the useful answer is those that are not."""
    opposites = (
        {"online": "offline", "running": "paused"} if reading.words.has("all") and reading.words.has("question") else {}
    )
    states = [opposites.get(mention.value, mention.value) for mention in reading.take("state")]
    # In "not detecting fire", it is the type that is missing.
    return [state for state in dict.fromkeys(states) if state != "paused" or not _lacking(reading.words)] or None


def _left_out(words: Words) -> list[Mention]:
    return [mention for mention in words.of("type", "status") if mention.role == "except"]


def _lacking(words: Words) -> list[Mention]:
    """The types that a question about cameras negates."""
    negations = [
        found.span() for found in pattern("lacking").finditer(words.text) if is_free(*found.span(), words.of("type"))
    ]
    lists = lists_among(words.text, words.of("type"))
    negated = [_beside(start, lists, is_korean=bool(HANGUL.match(words.text, start))) for start, _ in negations]
    return [mention for listed in lists for mention in listed if mention.role == "except" or listed in negated]


def _beside(negation: int, lists: list[list[Mention]], is_korean: bool) -> list[Mention] | None:
    """A negation stands before its types in English, and after them in Korean."""
    if is_korean:
        return next((listed for listed in reversed(lists) if listed[-1].end <= negation), None)
    return next((listed for listed in lists if listed[0].start >= negation), None)


def _values(mentions: list[Mention]) -> list[Any]:
    return list(dict.fromkeys(mention.value for mention in mentions))


def _wanted(unwanted: Callable[[Words], list[Mention]]) -> Slot:
    """The types to filter by. Whoever calls, it is never one that the words leave out."""

    def without_unwanted(types: list[str] | None, context: Context) -> list[str] | None:
        return [kind for kind in types or () if kind not in _values(unwanted(context.words))] or None

    return Slot(lambda reading: without_unwanted(_every("type")(reading), reading.context), ground=without_unwanted)


def _unwanted(unwanted: Callable[[Words], list[Mention]]) -> Slot:
    return Slot(lambda reading: _values(unwanted(reading.words)) or None, is_insisted_on=True)


def _unless_left_out(status: str | None, context: Context) -> str | None:
    return None if status in _values(_left_out(context.words)) else status


def _read_pictured(reading: Reading) -> object:
    return sole("order")(reading) or ("latest" if "alarm" in reading.words.values("noun") else None)


TypeFilter = Annotated[list[DetectionType] | None, _wanted(_left_out)]
LeftOut = Annotated[list[Literal[DetectionType, AlarmStatus]] | None, _unwanted(_left_out)]
Detecting = Annotated[list[DetectionType] | None, _wanted(_lacking)]
NotDetecting = Annotated[list[DetectionType] | None, _unwanted(_lacking)]
SettingsShown = Annotated[list[Setting] | None, Slot(_every("setting"))]
StateFilter = Annotated[list[Literal["offline", "online", "paused", "running", "muted"]] | None, Slot(_read_states)]
StatusFilter = Annotated[AlarmStatus | None, Slot(sole("status"), ground=_unless_left_out)]
Extreme = Annotated[Literal["highest", "lowest"] | None, Slot(sole("extreme"))]
Order = Annotated[Literal["latest", "oldest"] | None, Slot(sole("order"))]
PicturedAlarm = Annotated[Literal["latest", "oldest"] | None, Slot(_read_pictured)]
