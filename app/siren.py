"""The sound of a grave alarm. Both functions block, and are for one thread."""

import logging

lazy import numpy as np

log = logging.getLogger(__name__)
NOTES_HZ = (880, 660, 880, 660)
NOTE_S, FADE_S, LOUDNESS = 0.22, 0.015, 0.6


def has_speaker() -> bool:
    try:
        import sounddevice

        sounddevice.query_devices(kind="output")
    except Exception:  # OSError without PortAudio, and errors of its own without a device.
        log.debug("There is no audio device", exc_info=True)
        return False
    return True


def sound() -> bool:
    """Whether it was played."""
    try:
        import sounddevice

        rate = int(sounddevice.query_devices(kind="output")["default_samplerate"])
        sounddevice.play(_samples(rate), rate, blocking=True)
    except Exception:
        log.debug("The alarm could not be sounded", exc_info=True)
        return False
    return True


def _samples(rate: int) -> np.ndarray:
    time = np.arange(int(NOTE_S * rate)) / rate
    envelope = LOUDNESS * np.minimum(1, np.minimum(time, NOTE_S - time) / FADE_S)  # A sudden edge would click.
    return np.concatenate([envelope * np.sin(2 * np.pi * pitch * time) for pitch in NOTES_HZ]).astype(np.float32)
