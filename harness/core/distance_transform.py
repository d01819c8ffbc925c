"""The exact Euclidean distance transform.

It follows Meijster, Roerdink and Hesselink (2000).
"""

import numpy as np

from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_NEAR = 176  # Pixels. Two squares of about this still add up in 16 bits.
_LANES = 64  # Rows are filled up to whole vectors.


@kernel
def squared_distances(marked: Array) -> Array:
    """The squared distance from each pixel to the nearest marked one, which must exist.

    Let g be the distance within a column. Along a row, each column c gives a parabola
    (x − c)² + g². Their lower envelope is the lower hull of the points (c, c² + g²).
    """
    height, width = marked.shape
    far = height + width
    out = _column_distances(marked, far)
    columns = np.empty(width, np.int64)
    heights = np.empty(width, np.int64)
    nearest = np.zeros((width + _LANES - 1) // _LANES * _LANES, np.uint16)
    squares = np.empty(_NEAR + len(nearest) + _NEAR, np.uint16)
    for y in range(height):
        # No pixel is more than 1 further from a mark than the one above it.
        reach = _longest(out[y - 1]) + 1 if y > 0 else far + _NEAR
        if reach < _NEAR:
            _search_nearby(out[y], reach, squares, nearest)
        else:
            size = _lower_hull(out[y], far, columns, heights)
            _lower_envelope(columns, heights, size, out[y])
    return out


@inline
def _longest(squared: Array) -> int:
    """The greatest distance, rounded down. Unlike floats, bits give a quick maximum."""
    bits, most = squared.view(np.int32), np.int32(0)
    for x in range(len(bits)):
        most = max(most, bits[x])
    return int(np.sqrt(np.int32(most).view(np.float32)))


@inline
def _search_nearby(row: Array, reach: int, squares: Array, nearest: Array) -> None:
    """Try every column within reach. That vectorises, so for a short one it beats the hull."""
    for x in range(len(squares)):
        squares[x] = _NEAR**2
    for x in range(len(row)):
        gap = min(np.int32(row[x]), np.int32(_NEAR))
        squares[_NEAR + x] = nearest[x] = gap * gap
    for step in range(1, reach + 1, 2):
        left, right = squares[_NEAR - step - 1 :], squares[_NEAR + step :]
        inner, outer = np.uint16(step**2), np.uint16((step + 1) ** 2)
        for x in range(len(nearest)):
            by_inner = np.uint16(min(left[x + 1], right[x]) + inner)
            by_outer = np.uint16(min(left[x], right[x + 1]) + outer)
            nearest[x] = min(nearest[x], min(by_inner, by_outer))
    for x in range(len(row)):
        row[x] = nearest[x]


@inline
def _column_distances(marked: Array, far: int) -> Array:
    """The distance to the nearest marked pixel in each column; or `far` or more."""
    height, width = marked.shape
    out = empty((height, width), np.float32)
    for x in range(width):
        out[0, x] = 0 if marked[0, x] else far
    for y in range(1, height):
        for x in range(width):
            out[y, x] = np.float32(0) if marked[y, x] else out[y - 1, x] + np.float32(1)
    for y in range(height - 2, -1, -1):
        for x in range(width):
            out[y, x] = min(out[y, x], out[y + 1, x] + np.float32(1))
    return out


@inline
def _lower_hull(gaps: Array, far: int, columns: Array, heights: Array) -> int:
    """Write the hull's corners to `columns` and `heights`, and return their count."""
    size = 0
    for x in range(len(gaps)):
        gap = np.int64(gaps[x])
        if gap >= far:
            continue
        height = x * x + gap * gap
        while size > 1:
            last = np.uint64(size - 1)
            before = np.uint64(size - 2)
            run = columns[last] - columns[before]
            rise = heights[last] - heights[before]
            turns_up = rise * (x - columns[last]) < (height - heights[last]) * run
            if turns_up:
                break
            size -= 1
        columns[np.uint64(size)] = x
        heights[np.uint64(size)] = height
        size += 1
    return size


@inline
def _lower_envelope(columns: Array, heights: Array, size: int, out: Array) -> None:
    """At each x, the lowest parabola. They are compared without their common x²."""
    corner = np.uint64(0)
    for x in range(len(out)):
        lowest = heights[corner] - 2 * x * columns[corner]
        while np.int64(corner) + 1 < size:
            following = corner + np.uint64(1)
            other = heights[following] - 2 * x * columns[following]
            if other > lowest:
                break
            corner = following
            lowest = other
        out[x] = lowest + x * x
