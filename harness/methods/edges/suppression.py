"""Non-maximum suppression."""

from functools import partial

import numpy as np

from harness.core.cores import by_rows
from harness.core.filters import clamp, gaussian
from harness.jit.buffers import empty
from harness.jit.compiler import formula, inline, kernel
from harness.jit.elementary import between, ratio
from harness.jit.types import Array
from harness.methods.edges.tensor import larger_eigenvalue

_RIDGE_SIGMA = 1.1  # Pixels, of the blur under the Hessian.
_REACH = 2  # Of the binomial blur of its square.
_RING = 2 * _REACH + 1


def thin_ridges(strength: Array) -> Array:
    """Keep the crest of each ridge of any strength map.

    Across a ridge is the way in which the map curves most. That is the first eigenvector
    of the squared Hessian, which is blurred because a flank does not curve where it is
    steepest.
    """
    strength = np.ascontiguousarray(strength, np.float32)
    (blurred,) = gaussian(strength[None], _RIDGE_SIGMA)
    out = np.empty_like(strength)
    by_rows(partial(_thin_ridges, strength, blurred, out), *strength.shape)
    return out


@kernel
def _thin_ridges(
    strength: Array, blurred: Array, out: Array, top: int, bottom: int
) -> None:
    """A row at a time, so that the tensor never leaves the CPU's nearest cache."""
    height, width = strength.shape
    window = np.empty((3, width + 2), np.float32)
    squared = np.empty((3, width + 2 * _REACH), np.float32)
    recent = np.empty((_RING, 3, width), np.float32)  # Rows that are blurred across.
    tensor = np.empty((3, 1, width), np.float32)
    for y in range(top - _REACH, bottom + _REACH):
        _rows_around(blurred, clamp(y, height), window)
        _square_hessian(window, squared)
        _blur_across(squared, recent, y % _RING)
        centre = y - _REACH
        if centre >= top:
            _blur_down(recent, centre, tensor)
            _rows_around(strength, centre, window)
            _suppress_row(window, tensor, 0, out, centre)


@kernel
def suppress(strength: Array, tensor: Array) -> Array:
    """Zero each pixel that is below the map on either side of its edge.

    The map is interpolated one pixel away, along the tensor's first eigenvector.
    """
    height, width = strength.shape
    out = empty((height, width), np.float32)
    window = np.empty((3, width + 2), np.float32)
    for y in range(height):
        _rows_around(strength, y, window)
        _suppress_row(window, tensor, y, out, y)
    return out


@inline
def _rows_around(plane: Array, y: int, window: Array) -> None:
    """Copy the rows above, at and below y, with their ends repeated."""
    height, width = plane.shape
    for k in range(3):
        source = clamp(y + k - 1, height)
        window[k, 0], window[k, width + 1] = plane[source, 0], plane[source, width - 1]
        for x in range(width):
            window[k, x + 1] = plane[source, x]


@inline
def _square_hessian(window: Array, out: Array) -> None:
    """Its xx, yy and xy, from Sobel's second derivatives, with their ends repeated."""
    width = window.shape[1] - 2
    for x in range(width):
        nw, north, ne = window[0, x], window[0, x + 1], window[0, x + 2]
        west, here, east = window[1, x], window[1, x + 1], window[1, x + 2]
        sw, south, se = window[2, x], window[2, x + 1], window[2, x + 2]
        falling, rising = nw + se, ne + sw
        common = falling + rising - np.float32(4) * here
        along_x = np.float32(2) * ((west + east) - (north + south))
        xx, yy, xy = common + along_x, common - along_x, falling - rising
        out[0, x + _REACH] = xx * xx + xy * xy
        out[1, x + _REACH] = yy * yy + xy * xy
        out[2, x + _REACH] = xy * (xx + yy)
    for part in range(3):
        for x in range(_REACH):
            out[part, x] = out[part, _REACH]
            out[part, _REACH + width + x] = out[part, _REACH + width - 1]


@formula
def _binomial(a: float, b: float, c: float, d: float, e: float) -> float:
    """A blur with σ = 1. It is not normalised, since only directions matter."""
    return (a + e) + 4.0 * (b + d) + 6.0 * c


@inline
def _blur_across(rows: Array, recent: Array, slot: int) -> None:
    for part in range(3):
        for x in range(recent.shape[2]):
            a, b, c = rows[part, x], rows[part, x + 1], rows[part, x + 2]
            d, e = rows[part, x + 3], rows[part, x + 4]
            recent[slot, part, x] = _binomial(a, b, c, d, e)


@inline
def _blur_down(recent: Array, y: int, out: Array) -> None:
    top, upper, middle = (y - 2) % _RING, (y - 1) % _RING, y % _RING
    lower, bottom = (y + 1) % _RING, (y + 2) % _RING
    for part in range(3):
        for x in range(recent.shape[2]):
            a, b = recent[top, part, x], recent[upper, part, x]
            d, e = recent[lower, part, x], recent[bottom, part, x]
            out[part, 0, x] = _binomial(a, b, recent[middle, part, x], d, e)


@inline
def _suppress_row(window: Array, tensor: Array, row: int, out: Array, y: int) -> None:
    """Write row y of `out`, along the directions in that `row` of the tensor."""
    for x in range(out.shape[1]):
        xx, yy, xy = tensor[0, row, x], tensor[1, row, x], tensor[2, row, x]
        # The tangent of the angle from the nearer axis to the eigenvector.
        tangent = ratio(abs(xy), larger_eigenvalue(xx, yy, xy) - min(xx, yy))
        share = min(tangent, np.float32(1))

        # All nine are loaded first, so that choosing among them takes no branch.
        nw, north, ne = window[0, x], window[0, x + 1], window[0, x + 2]
        west, here, east = window[1, x], window[1, x + 1], window[1, x + 2]
        sw, south, se = window[2, x], window[2, x + 1], window[2, x + 2]
        horizontal = xx >= yy
        falling = xy >= 0  # From north-west to south-east.

        # One `if horizontal` around both sides would halve the speed.
        side = west if horizontal else north
        corner = nw if falling else (sw if horizontal else ne)
        before = between(side, corner, share)

        side = east if horizontal else south
        corner = se if falling else (ne if horizontal else sw)
        after = between(side, corner, share)

        # A step between two pixels makes both equally strong: keep the first.
        out[y, x] = here if (here > before) & (here >= after) else np.float32(0)
