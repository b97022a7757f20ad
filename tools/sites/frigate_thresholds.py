"""Frigate's object thresholds as the sensitivity to each type."""

from collections import defaultdict
from typing import Any

from tools.sites.frigate_labels import alarm_type

DEFAULT_THRESHOLD = 0.7
# Frigate drops a detection that scores under 0.5 before it looks at the threshold, so the scale ends there.
STEP = 0.005


def thresholds_by_type(camera: dict[str, Any]) -> dict[str, dict[str, float]]:
    """For each type that it tracks, the threshold of each label."""
    filters, found = camera["objects"].get("filters") or {}, defaultdict[str, dict[str, float]](dict)
    for label in camera["objects"]["track"]:
        found[alarm_type(label)][label] = filters.get(label, {}).get("threshold", DEFAULT_THRESHOLD)
    return dict(found)


def level_of(thresholds: dict[str, float]) -> int:
    """That of the least sensitive label."""
    return min(100, max(0, round((1 - max(thresholds.values())) / STEP)))


def threshold_of(level: int) -> float:
    return round(1 - level * STEP, 3)
