"""Windows on a large photo, so that work on it needs only a window's memory."""

import math
from collections.abc import Iterator
from itertools import pairwise

Window = tuple[slice, slice]

_MOST_PIXELS = 1 << 21


def tiles(shape: tuple[int, ...]) -> Iterator[Window]:
    """Nearly equal windows that cover a photo. A small photo is one window."""
    height, width = shape
    rows = math.ceil(height / max(math.isqrt(_MOST_PIXELS), _MOST_PIXELS // width))
    columns = math.ceil(math.ceil(height / rows) * width / _MOST_PIXELS)
    for down in _parts(height, rows):
        for across in _parts(width, columns):
            yield down, across


def _parts(size: int, count: int) -> Iterator[slice]:
    ends = [size * part // count for part in range(count + 1)]
    return (slice(start, stop) for start, stop in pairwise(ends))


def widened(
    window: Window, margin: int, shape: tuple[int, ...]
) -> tuple[Window, Window]:
    """The window with as much of a margin as the photo has, and its place within that."""
    outer, inner = [], []
    for part, size in zip(window, shape, strict=True):
        start = max(part.start - margin, 0)
        outer.append(slice(start, min(part.stop + margin, size)))
        inner.append(slice(part.start - start, part.stop - start))
    return (outer[0], outer[1]), (inner[0], inner[1])
