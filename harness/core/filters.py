"""Mean, Gaussian and triangle filters. Borders repeat the edge pixel."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from harness.core.arrays import FULL_SCALE
from harness.core.cores import by_rows
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

# Every 8- and 16-bit level is a whole number of these steps, and the sum of 15 × 15
# levels fits in an int32.
_STEPS = 65535 * 128


@inline
def clamp(index: int, size: int) -> int:
    return min(max(index, 0), size - 1)


@inline
def repeat_ends(row: Array, margin: int) -> None:
    """Fill the margin at each end of a row with the value next to it."""
    last = len(row) - 1
    for x in range(margin):
        row[x] = row[margin]
        row[last - x] = row[last - margin]


def box_mean(pixels: Array, size: int) -> Array:
    """The planes of means over a square of odd `size`, from what `as_pixels` returns.

    The sums are whole numbers, so grey stays exactly grey.
    """
    height, width, _ = pixels.shape
    steps = _STEPS if pixels.dtype.kind == "f" else 1
    sum_of_white = float(FULL_SCALE[pixels.dtype]) * steps * size**2
    planes = np.empty((3, height, width), np.float32)
    rows = pixels.reshape(height, -1)
    by_rows(
        partial(_box_mean, rows, size // 2, 1 / sum_of_white, planes), height, width
    )
    return planes


@inline
def _whole(value: Any) -> np.int32:
    if isinstance(value, np.float32):
        return np.int32(np.float64(value) * _STEPS + 0.5)
    return np.int32(value)


@kernel
def _box_mean(
    rows: Array, radius: int, scale: float, out: Array, top: int, bottom: int
) -> None:
    """Slide a window down rows of r, g, b, r, g, b, …, and keep each column's sum."""
    _, height, width = out.shape
    column_sums = np.zeros((3, width + 2 * radius), np.int32)
    margin = np.uint64(radius)
    scratch = np.zeros(width, np.int32)
    for y in range(top - 2 * radius, bottom):  # The window is filling until the top.
        enters = clamp(y + radius, height)
        leaves = clamp(y - radius - 1, height)
        for x in range(width):
            for c in range(3):
                gained = _whole(rows[enters, 3 * x + c])
                lost = _whole(rows[leaves, 3 * x + c])
                change = gained - lost if y > top else gained
                column_sums[c, margin + np.uint64(x)] += change
        if y >= top:
            for c in range(3):
                _sum_across(column_sums[c], radius, scale, scratch, out[c, y])


@inline
def _sum_across(
    columns: Array, radius: int, scale: float, further: Array, out: Array
) -> None:
    """Write the scaled sum of each window of columns.

    A window of three takes one pass. Any columns past the third are summed in
    `further`, which must otherwise hold zeros.
    """
    repeat_ends(columns, radius)
    for k in range(3, 2 * radius + 1):
        for x in range(np.uint64(len(out))):
            so_far = further[x] if k > 3 else 0
            further[x] = columns[np.uint64(k) + x] + so_far
    for x in range(len(out)):
        total = np.int32(columns[x] + columns[x + 1] + columns[x + 2] + further[x])
        out[x] = total * scale


def reach_of(sigma: float) -> int:
    """How many pixels a Gaussian filter looks to each side."""
    return max(int(4 * sigma + 0.5), 1)


def gaussian(
    planes: Array, sigma: float, derivative: tuple[int, int] = (0, 0)
) -> Array:
    """Gaussian smoothing of (C, H, W) planes, cut at 4σ.

    `derivative` is the order of the derivative along y and along x, each 0 or 1.
    """
    y_order, x_order = derivative
    return _filtered(planes, _half_filter(sigma, y_order), _half_filter(sigma, x_order))


def gradient(planes: Array, sigma: float) -> tuple[Array, Array]:
    """The Gaussian derivatives of (C, H, W) planes, along y and along x."""
    return gaussian(planes, sigma, (1, 0)), gaussian(planes, sigma, (0, 1))


def triangle(plane: Array, radius: int) -> Array:
    """Smooth a float32 plane with [1 2 1], [1 2 3 2 1] and so on. Here borders are mirrored."""
    taps = np.arange(radius + 1, 0, -1) / (radius + 1) ** 2
    half = _HalfFilter(np.pad(taps, (0, -radius % 4)).astype(np.float32), np.float32(1))
    padded = np.pad(plane, radius, mode="symmetric")[None]
    out = _filtered(padded, half, half)
    return np.ascontiguousarray(out[0, radius:-radius, radius:-radius])


class _HalfFilter(NamedTuple):
    taps: Array  # The centre's, and then those after it, filled up to whole fours.
    sign: np.float32  # The taps before the centre are those after it, times this.


@lru_cache(64)
def _half_filter(sigma: float, order: int) -> _HalfFilter:
    reach = reach_of(sigma)
    offsets = np.arange(reach + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    bell /= 2 * bell.sum() - bell[0]
    taps = bell * offsets / sigma**2 if order else bell
    taps = np.pad(taps, (0, -reach % 4))
    return _HalfFilter(taps.astype(np.float32), np.float32(-1 if order else 1))


def _filtered(planes: Array, down: _HalfFilter, across: _HalfFilter) -> Array:
    out = np.empty(planes.shape, np.float32)
    planes = np.ascontiguousarray(planes)
    by_rows(partial(_separable, planes, down, across, out), *planes.shape[1:])
    return out


@inline
def _correlate(values: Array, starts: Array, half: _HalfFilter, out: Array) -> None:
    """Tap k weighs the two runs of values that begin at starts[k] and starts[-k].

    Pairing them keeps a flat slope at 0. Each pass over `out` adds four taps.
    """
    taps, sign = half
    for k in range(1, len(taps), 4):
        centre_weight = taps[0]
        centre = starts[0]
        weights = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
        after = starts[k], starts[k + 1], starts[k + 2], starts[k + 3]
        before = starts[-k], starts[-k - 1], starts[-k - 2], starts[-k - 3]
        for x in range(np.uint64(len(out))):
            total = centre_weight * values[centre + x] if k == 1 else out[x]
            for j in range(4):
                pair = values[after[j] + x] + sign * values[before[j] + x]
                total += weights[j] * pair
            out[x] = total


@kernel
def _separable(
    planes: Array,
    down: _HalfFilter,
    across: _HalfFilter,
    out: Array,
    top: int,
    bottom: int,
) -> None:
    """Make each row by filtering down the columns, and then along the result."""
    channels, height, width = planes.shape
    radius = len(across.taps) - 1
    flat = planes.ravel()
    padded = np.empty(width + 2 * radius, np.float32)
    middle = padded[radius : radius + width]
    # These are indexed by offset, so negative offsets count from their ends.
    row_starts = np.empty(2 * radius + 1, np.uint64)
    column_starts = np.empty(2 * radius + 1, np.uint64)
    for c in range(channels):
        for y in range(top, bottom):
            for k in range(-radius, radius + 1):
                row_starts[k] = (c * height + clamp(y + k, height)) * width
                column_starts[k] = radius + k
            _correlate(flat, row_starts, down, middle)
            repeat_ends(padded, radius)
            _correlate(padded, column_starts, across, out[c, y])
