"""Arguments that narrow a list down."""

from collections.abc import Sequence
from typing import Annotated, Literal

from tools.declaration import Slot
from tools.language.drafts import AMOUNTS, BARE, STATUSES, TYPES, Draft
from tools.language.quantities import amount_of
from tools.sites.alarms import AlarmStatus
from tools.sites.site import STATES, DetectionType, Setting

COMPARISONS = ("above", "below", "at_least", "at_most")
SETTING_WORDS: dict[str, Setting] = {
    "interval": "detection_interval_s",
    "sensitivity": "sensitivity",
    "monitoring": "monitoring",
    "targets": "targets",
    "mute": "muted_minutes",
}


def one_of(*words: str) -> Slot:
    return Slot(lambda draft, _: next(iter(draft.words(words)), None), words)


def flag(word: str) -> Slot:
    return Slot(lambda draft, _: word in draft.terms() or None, (word,))


def any_of(words: Sequence[str], clause: str = BARE) -> Slot:
    return Slot(
        lambda draft, _: draft.words(words, clause) or None, () if clause else words, [clause] if clause else ()
    )


def compared_setting(draft: Draft) -> Setting:
    """Where none is named, it is the one that the amount's unit or the tool suggests."""
    has_seconds = any(draft.marks("duration", clause=clause) for clause in COMPARISONS)
    is_interval = "interval" in draft.terms() or has_seconds or draft.tool == "set_detection_interval"
    return "detection_interval_s" if is_interval and "sensitivity" not in draft.terms() else "sensitivity"


def limits_in(draft: Draft) -> tuple[int | None, int | None]:
    """The least and the most, both included."""

    def limit(strict: str, inclusive: str, step: int) -> int | None:
        limits = [int(amount_of(mark)) + step for mark in draft.marks(*AMOUNTS, clause=strict)]
        limits += [int(amount_of(mark)) for mark in draft.marks(*AMOUNTS, clause=inclusive)]
        return next(iter(limits), None)

    return limit("above", "at_least", 1), limit("below", "at_most", -1)


def _settings(draft: Draft) -> list[Setting] | None:
    """The one that is compared comes first."""
    is_compared = draft.clauses.keys() & set(COMPARISONS) or draft.words(("highest", "lowest"))
    named = [SETTING_WORDS[word] for word in draft.words(SETTING_WORDS)]
    return list(dict.fromkeys([compared_setting(draft), *named] if is_compared else named)) or None


TypeFilter = Annotated[list[DetectionType] | None, any_of(TYPES)]
LeftOut = Annotated[list[Literal[DetectionType, AlarmStatus]] | None, any_of((*TYPES, *STATUSES), "except")]
Detecting = Annotated[list[DetectionType] | None, any_of(TYPES, "detecting")]
NotDetecting = Annotated[list[DetectionType] | None, any_of(TYPES, "lacking")]
SettingsShown = Annotated[list[Setting] | None, Slot(lambda draft, _: _settings(draft), tuple(SETTING_WORDS))]
StateFilter = Annotated[list[Literal["offline", "online", "paused", "running", "muted"]] | None, any_of(tuple(STATES))]
StatusFilter = Annotated[AlarmStatus | None, one_of(*STATUSES)]
Extreme = Annotated[Literal["highest", "lowest"] | None, one_of("highest", "lowest")]
AtLeast = Annotated[int | None, Slot(lambda draft, _: limits_in(draft)[0], clauses=("above", "at_least"))]
AtMost = Annotated[int | None, Slot(lambda draft, _: limits_in(draft)[1], clauses=("below", "at_most"))]
Order = Annotated[Literal["latest", "oldest"] | None, one_of("latest", "oldest")]
Grouping = Annotated[
    Literal["camera", "type"],
    Slot(lambda draft, _: "type" if "by_type" in draft.terms() else "camera", ("by_camera", "by_type")),
]
