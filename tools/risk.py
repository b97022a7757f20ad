"""Which changes get the stronger warning. It follows from the changes, whichever tool made them."""

from collections.abc import Sequence

from knowledge.base.wording import Joined, Phrase
from tools.describe import type_name
from tools.language.vocabulary import find_key_words
from tools.sites.alarms import LIFE_SAFETY
from tools.sites.site import Camera, Change, Scenario, Snapshot

# Beyond these a camera is as good as off.
LOWEST_USEFUL_SENSITIVITY, LONGEST_USEFUL_INTERVAL_S = 20, 300


def warnings_for(changes: Sequence[Change], site: Snapshot) -> list[Phrase]:
    warnings = []
    listed, changes = changes, [change for change in changes if not change.cancels]
    if lost := set().union(*(_types_lost(change, site) for change in changes)) & set(LIFE_SAFETY):
        warnings.append(Phrase("warning.life_safety", types=_named(lost)))
    removed = set().union(*(_types_lost(change, site) for change in changes if change.field == "targets"))
    if removed := removed - lost:
        warnings.append(Phrase("warning.removes", types=_named(removed)))
    for status in ("false_alarm", "acknowledged"):
        if closed := set().union(*(grave_types_closed(change, site) for change in changes if change.after == status)):
            warnings.append(Phrase(f"warning.{status}", types=_named(closed)))
    if any(change.cancels and not weakens(change) for change in listed):
        warnings.append(Phrase("warning.cancels_strengthening"))
    if any(change.field == "deleted" and change.after for change in changes):
        warnings.append(Phrase("warning.deletes"))
    if (count := len({change.target for change in listed})) > 1:
        warnings.append(Phrase("warning.bulk", count=count))
    return warnings


def weakens(change: Change) -> bool:
    """Whether less is detected, or shown, afterwards."""
    match change.field, change.before, change.after:
        case "monitoring" | "enabled", _, is_on:
            return not is_on
        case "targets", list(before), list(after):
            return not set(after).issuperset(before)
        case "sensitivity", int(before), int(after):
            return after < before
        case "detection_interval_s" | "muted_minutes", int(before), int(after):
            return after > before
        case "status", _, status:
            return status != "open"
        case "owner", _, _:
            return False
    return change.field != "new_scenario" and bool(change.after)


def _named(types: set[str]) -> Joined:
    return Joined(map(type_name, sorted(types)))


def grave_types_closed(change: Change, site: Snapshot) -> set[str]:
    alarm = site.alarms.by_id.get(change.target) if change.field == "status" else None
    return set(alarm.types).intersection(LIFE_SAFETY) if alarm else set()


def _types_lost(change: Change, site: Snapshot) -> set[str]:
    match site.by_id.get(change.target), change.field, change.before, change.after:
        case Camera(), "targets", list(before), list(after):
            return set(before) - set(after)
        case (Camera() as camera, "monitoring", _, False):
            return set(camera.targets)
        case Camera() as camera, "muted_minutes", _, int(minutes) if minutes:
            return set(change.types or camera.targets)
        case Camera() as camera, "sensitivity", int(before), int(after) if after < min(
            before, LOWEST_USEFUL_SENSITIVITY
        ):
            return set(change.types or camera.targets)
        case Camera() as camera, "detection_interval_s", int(before), int(after) if after > max(
            before, LONGEST_USEFUL_INTERVAL_S
        ):
            return set(camera.targets)
        case (Scenario() as scenario, "enabled", _, False) | (Scenario() as scenario, "deleted", _, True):
            words = find_key_words(" ".join([scenario.name, *scenario.aliases, scenario.description]))
            return {word.value for word in words if word.kind == "type"}
    return set()
