"""Halving or doubling a photo to the detector's working size, and bringing maps back."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from harness.core.filters import clamp, gaussian
from harness.jit.buffers import empty
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.regions.filters import mode_filter

_NOISE = np.float32(0.04**2)  # Colours that are nearer than this count as alike.
_MOST_DOUBLINGS = 2


class Pyramid(NamedTuple):
    """From a photo's own planes to those that the detector works on."""

    levels: list[Array]
    doublings: int  # Less than 0 for halvings.

    @property
    def working(self) -> Array:
        return self.levels[-1]

    def own_labels(self, labels: Array) -> Array:
        """At the photo's size. Where that is larger, borders follow each level's colours."""
        if self.doublings > 0:
            step = 2**self.doublings
            return np.ascontiguousarray(labels[step // 2 :: step, step // 2 :: step])
        for fine, coarse in reversed(list(pairwise(self.levels))):
            labels = mode_filter(_doubled_labels(labels, coarse, fine))
        return labels

    def highest_at(self, plane: Array, steps: Array) -> Array:
        """A working plane's maximum under the two pixels of each step in the photo."""
        rows, columns = np.divmod(steps, self.levels[0].shape[2])
        halvings = max(-self.doublings, 0)
        for _ in range(self.doublings):
            plane = np.maximum(plane[::2], plane[1::2])
            plane = np.maximum(plane[:, ::2], plane[:, 1::2])
        return plane[rows >> halvings, columns >> halvings].max(axis=0)

    def working_marks(self, marks: Array) -> Array:
        """A boolean map at the working size."""
        for _ in range(-self.doublings):
            marks = halved(marks[None].astype(np.float32))[0] > 0
        for _ in range(self.doublings):
            marks = marks.repeat(2, axis=0).repeat(2, axis=1)
        return marks


def pyramid_of(planes: Array, size: int) -> Pyramid:
    """The working planes have `size` × `size` pixels, within a factor of two."""
    levels = [planes]
    while levels[-1][0].size > 2 * size**2:
        levels.append(halved(levels[-1]))
    if len(levels) > 1:
        return Pyramid(levels, 1 - len(levels))
    while levels[-1][0].size < size**2 / 2 and len(levels) <= _MOST_DOUBLINGS:
        blocks = levels[-1].repeat(2, axis=1).repeat(2, axis=2)
        levels.append(gaussian(blocks, 0.5).clip(0, 1))
    return Pyramid(levels, len(levels) - 1)


@kernel
def halved(planes: Array) -> Array:
    """The mean of each 2×2 block of (C, H, W) planes."""
    channels, height, width = planes.shape
    out = empty((channels, (height + 1) // 2, (width + 1) // 2), np.float32)
    for c in range(channels):
        for y in range(out.shape[1]):
            upper, lower = planes[c, 2 * y], planes[c, clamp(2 * y + 1, height)]
            for x in range(width // 2):
                left = upper[2 * x] + lower[2 * x]
                right = upper[2 * x + 1] + lower[2 * x + 1]
                out[c, y, x] = np.float32(0.25) * (left + right)
            if width % 2:
                out[c, y, -1] = np.float32(0.5) * (upper[-1] + lower[-1])
    return out


def doubled(plane: Array, shape: tuple[int, ...]) -> Array:
    """A plane at twice its size, cut to `shape` and smoothed."""
    height, width = shape
    blocks = plane.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]
    return gaussian(np.ascontiguousarray(blocks[None]), 1)[0]


@kernel
def _doubled_labels(labels: Array, coarse: Array, fine: Array) -> Array:
    """The four nearest coarse pixels vote, by nearness and by likeness of colour."""
    height, width = labels.shape
    out = empty(fine.shape[1:], np.int32)
    votes = np.empty(4, np.float32)
    for y in range(out.shape[0]):
        own_row, next_row = y // 2, clamp(y // 2 + 2 * (y % 2) - 1, height)
        rows = own_row, own_row, next_row, next_row
        for x in range(out.shape[1]):
            own_column, next_column = x // 2, clamp(x // 2 + 2 * (x % 2) - 1, width)
            own = labels[own_row, own_column]
            beside = labels[own_row, next_column]
            over = labels[next_row, own_column]
            corner = labels[next_row, next_column]
            out[y, x] = own
            if own == beside and own == over and own == corner:
                continue
            columns = own_column, next_column, own_column, next_column
            voters = own, beside, over, corner
            for k, nearness in enumerate((9, 3, 3, 1)):
                unlikeness = _NOISE
                for c in range(3):
                    unlikeness += (fine[c, y, x] - coarse[c, rows[k], columns[k]]) ** 2
                votes[k] = nearness / unlikeness
            most = 0.0
            for label in voters:
                total = 0.0
                for k in range(4):
                    total += votes[k] if voters[k] == label else 0.0
                if total > most:
                    out[y, x], most = label, total
    return out
