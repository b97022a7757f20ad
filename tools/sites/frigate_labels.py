"""Frigate's labels as Shiftmate's types."""

import re

LABELS_OF_TYPE = {
    "fall": ("fallen", "fall_detected", "fall_down", "person_down"),
    "fire": ("fire_alarm", "flame", "flames"),
    "no_helmet": ("no_hardhat", "no_hard_hat"),
    "no_vest": ("no_safety_vest",),
    "smoke": ("smoke_detector", "smoke_alarm"),
    "vehicle": ("car", "truck", "bus", "motorcycle"),
}
TYPE_OF_LABEL = {label: kind for kind, labels in LABELS_OF_TYPE.items() for label in (kind, *labels)}


def alarm_type(label: str) -> str:
    """Of an object or a sound. A label that is none of ours stays as it is."""
    label = label.removesuffix("-verified")
    return TYPE_OF_LABEL.get(re.sub("[- ]", "_", label.lower()), label)


def target_of(label: str) -> str:
    """Targets are written back, so here each must stand for just one label."""
    return "vehicle" if label == "car" else label


def label_of(target: str) -> str:
    return "car" if target == "vehicle" else target
