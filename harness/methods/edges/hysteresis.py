"""Canny's hysteresis at every threshold at once.

This is the grey reconstruction of a map under a ceiling, which is the map over `low`.
It follows Vincent (1993): two scans do most of the work, and a queue does the rest.
Strengths are handled as their bits, which order floats that are not negative, and
compare faster.
"""

import numpy as np

from harness.jit.buffers import with_room
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_BATCH = 4096  # So many queued pixels lie in a few rows, which stay in the CPU's cache.

# In a 3×3 window, the (row, column) of the centre's neighbours beside and below it.
_BESIDE_AND_BELOW = (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)


def hysteresis(ridges: Array, low: float) -> Array:
    """The highest high threshold at which each pixel survives.

    The low threshold is `low` times the high one.
    """
    height, width = ridges.shape
    padded = np.zeros((height + 2, width + 2), np.float32)
    padded[1:-1, 1:-1] = ridges
    level = padded.view(np.int32)
    ceiling = (padded / np.float32(low)).view(np.int32)
    _scan(level, ceiling)
    queue = _unfinished(level, ceiling)
    for start in range(0, len(queue), _BATCH):
        batch = queue[start : start + _BATCH]
        _spread(level.ravel(), ceiling.ravel(), batch, padded.shape[1])
    return padded[1:-1, 1:-1]


@inline
def _lift(rows: Array, y: int, ceiling: Array, own: Array, out: Array) -> None:
    """Raise each pixel of `own` to the highest of the three nearest in rows[y].

    The result goes to `out`, and does not pass the ceiling.
    """
    for x in range(len(out) - 2):
        highest = max(own[x + 1], rows[y, x], rows[y, x + 1], rows[y, x + 2])
        out[x + 1] = min(highest, ceiling[x + 1])


@kernel
def _scan(level: Array, ceiling: Array) -> None:
    """Carry high levels down the map, and then up it."""
    height, width = level.shape
    spare = np.zeros((2, width), np.int32)
    first, second = spare[0], spare[1]
    downwards = 1, height - 1, 1
    upwards = height - 2, 0, -1
    for start, stop, step in (downwards, upwards):
        for y in range(start, stop, step):
            row = level[y]
            limit = ceiling[y]
            _lift(level, y - step, limit, row, first)
            # Five steps of one pixel along the row, to and fro between the spare rows.
            # They vectorise, where a scan along it would not.
            for _ in range(2):
                _lift(spare, 0, limit, first, second)
                _lift(spare, 1, limit, second, first)
            _lift(spare, 0, limit, first, row)


@kernel
def _unfinished(level: Array, ceiling: Array) -> Array:
    """The flat indices of the pixels that can still raise a neighbour after `_scan`."""
    height, width = level.shape
    # A row's flags are also read as words of eight, to skip the many that are all 0.
    words = np.zeros((width + 7) // 8, np.uint64)
    flags = words.view(np.uint8)
    pixels = np.empty(0, np.int32)
    count = 0
    for y in range(1, height - 1):
        for x in range(width - 2):
            here = level[y, x + 1]
            raises = False
            for k in range(5):  # After the scan up, none above can rise.
                row, column = _BESIDE_AND_BELOW[k]
                neighbour = y - 1 + row, np.uint64(x + column)
                raises |= level[neighbour] < min(here, ceiling[neighbour])
            flags[x] = raises
        pixels = with_room(pixels, count + len(flags))
        for word in range(len(words)):
            if words[word]:
                for x in range(8 * word, 8 * word + 8):
                    pixels[count] = y * width + x + 1
                    count += flags[x]  # It is kept if flagged, with no branch.
    return pixels[:count]


@kernel
def _spread(level: Array, ceiling: Array, pixels: Array, width: int) -> None:
    """Raise the neighbours of `pixels`, and then theirs, until none rises."""
    steps = -width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1
    raised = np.empty(0, np.int32)
    count = len(pixels)
    while count:
        raised = with_room(raised, len(steps) * count)
        raised_count = 0
        for pixel in pixels[:count]:
            here = level[np.uint32(pixel)]
            for step in steps:
                neighbour = np.uint64(pixel + step)
                old = level[neighbour]
                lifted = min(here, ceiling[neighbour])
                level[neighbour] = max(old, lifted)
                raised[np.uint64(raised_count)] = neighbour
                raised_count += lifted > old  # It is kept if it rose, with no branch.
        pixels, raised = raised, pixels
        count = raised_count
