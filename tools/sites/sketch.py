"""The practice site's pictures: flat drawings, stamped so that nobody takes one for a camera's."""

import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

lazy import numpy as np

from knowledge.base.bundled import bundled_table

WIDTH, HEIGHT = 160, 90  # in the units of resources/practice-scenes.toml
PIXELS_A_UNIT, SAMPLES_A_PIXEL = 3, 2
SCALE = PIXELS_A_UNIT * SAMPLES_A_PIXEL
FLOOR = 78
SPOTS = (52, 108, 80)
"""Where figures stand."""
BOX_COLOUR = "#ff3b30"


@lru_cache(maxsize=128)
def sketch(camera: str, types: tuple[str, ...] = (), spot: int = 0) -> bytes:
    """A PNG of the camera's invented scene, with a boxed figure for each type."""
    art, canvas = bundled_table("practice-scenes"), _Canvas()
    scenes = [scene for scene in art["scenes"] if camera in scene["cameras"]] or art["scenes"]
    canvas.draw(scenes[sum(camera.encode()) % len(scenes)]["shapes"])
    for place, kind in enumerate(types[: len(SPOTS)], spot):
        figure, x = art["figures"].get(kind, art["figures"]["motion"]), SPOTS[place % len(SPOTS)]
        left, top, right = x - figure["reach"], FLOOR - figure["height"], x + figure["reach"]
        canvas.draw(figure["shapes"], x, FLOOR)
        canvas.line(BOX_COLOUR, 1, left, top, right, top, right, FLOOR + 3, left, FLOOR + 3, left, top)
    canvas.draw(art["stamp"]["shapes"])
    return canvas.png()


class _Canvas:
    def __init__(self) -> None:
        self._pixels = np.zeros((HEIGHT * SCALE, WIDTH * SCALE, 3), np.uint8)
        self._origin = (0.0, 0.0)

    def draw(self, shapes: Sequence[list[Any]], x: float = 0, y: float = 0) -> None:
        self._origin = (x, y)
        for shape, *values in shapes:
            getattr(self, shape)(*values)
        self._origin = (0, 0)

    def box(self, colour: str, left: float, top: float, right: float, bottom: float) -> None:
        self._region(left, top, right, bottom)[0][:] = _rgb(colour)

    def polygon(self, colour: str, *points: float) -> None:
        xs, ys = points[::2], points[1::2]
        pixels, x, y = self._region(min(xs), min(ys), max(xs), max(ys))
        inside = np.zeros(pixels.shape[:2], bool)
        for (x1, y1), (x2, y2) in pairwise(zip((*xs, xs[0]), (*ys, ys[0]), strict=True)):
            if y1 != y2:
                inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        pixels[inside] = _rgb(colour)

    def oval(self, colour: str, centre_x: float, centre_y: float, across: float, down: float) -> None:
        pixels, x, y = self._region(centre_x - across, centre_y - down, centre_x + across, centre_y + down)
        pixels[((x - centre_x) / across) ** 2 + ((y - centre_y) / down) ** 2 <= 1] = _rgb(colour)

    def line(self, colour: str, width: float, *points: float) -> None:
        half = width / 2
        for (x1, y1), (x2, y2) in pairwise(zip(points[::2], points[1::2], strict=True)):
            pixels, x, y = self._region(min(x1, x2) - half, min(y1, y2) - half, max(x1, x2) + half, max(y1, y2) + half)
            dx, dy = x2 - x1, y2 - y1
            along = np.clip(((x - x1) * dx + (y - y1) * dy) / (dx**2 + dy**2), 0, 1)
            pixels[np.hypot(x - x1 - along * dx, y - y1 - along * dy) <= half] = _rgb(colour)

    def png(self) -> bytes:
        steps = range(SAMPLES_A_PIXEL)
        samples = [self._pixels[y::SAMPLES_A_PIXEL, x::SAMPLES_A_PIXEL].astype(np.uint16) for y in steps for x in steps]
        smooth = (np.sum(samples, axis=0, dtype=np.uint16) // len(samples)).astype(np.uint8)
        header = struct.pack(">IIBBBBB", WIDTH * PIXELS_A_UNIT, HEIGHT * PIXELS_A_UNIT, 8, 2, 0, 0, 0)  # 8-bit RGB
        rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in smooth))
        return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", rows) + _chunk(b"IEND", b"")

    def _region(self, left: float, top: float, right: float, bottom: float) -> tuple[Any, Any, Any]:
        """Its pixels, and their x and y in units."""
        x, y = self._origin
        columns = slice(max(0, round((x + left) * SCALE)), round((x + right) * SCALE))
        rows = slice(max(0, round((y + top) * SCALE)), round((y + bottom) * SCALE))
        xs, ys = np.arange(WIDTH * SCALE)[None, columns], np.arange(HEIGHT * SCALE)[rows, None]
        return self._pixels[rows, columns], (xs + 0.5) / SCALE - x, (ys + 0.5) / SCALE - y


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour.removeprefix("#")))


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
