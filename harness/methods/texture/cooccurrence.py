"""Haralick's (1973) features of the grey-level co-occurrence matrix in a window.

The matrix is symmetric, so only its upper triangle is counted: a pair of levels i ≤ j
has the code i × levels + j.
"""

from math import log, sqrt

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.texture.windows import sample_positions, surround

PROPERTIES = ("contrast", "homogeneity", "energy", "correlation", "entropy")
_CONTRAST, _HOMOGENEITY, _ENERGY, _CORRELATION, _ENTROPY = range(len(PROPERTIES))


def glcm(
    plane: Array, step: int = 4, window: int = 16, levels: int = 8, lag: int = 1
) -> Array:
    """The five PROPERTIES of pairs `lag` apart along a row, and then down a column."""
    grey = surround(_quantised(plane, levels), window)
    height, width = grey.shape
    rows = sample_positions(plane.shape[0], step)
    columns = sample_positions(plane.shape[1], step)
    offsets = ((0, lag), (lag, 0))
    out = np.empty((len(offsets), len(PROPERTIES), len(rows), len(columns)), np.float32)
    for (dy, dx), features in zip(offsets, out, strict=True):
        first = grey[: height - dy, : width - dx]
        second = grey[dy:, dx:]
        pairs = np.minimum(first, second) * levels + np.maximum(first, second)
        _slide(pairs, rows, columns, window - dy, window - dx, levels, features)
    return out.reshape(-1, len(rows), len(columns))


def _quantised(plane: Array, levels: int) -> Array:
    """Whole numbers below `levels`, in even steps over the plane's own range."""
    span = float(np.ptp(plane)) or 1
    scaled = (plane - plane.min()) * (levels / span)
    return np.minimum(scaled, levels - 1).astype(np.int32)


@kernel
def _slide(
    pairs: Array,
    rows: Array,
    columns: Array,
    height: int,
    width: int,
    levels: int,
    out: Array,
) -> None:
    """Move a window of `height` × `width` pairs along each row of samples."""
    total = height * width
    counts = np.empty(levels * levels, np.int32)
    entropy_terms = np.zeros(total + 1)
    for n in range(1, total + 1):
        entropy_terms[n] = -n / total * log(n / total)
    closeness = 1 / (1.0 + np.arange(levels) ** 2)

    for y in range(len(rows)):
        top = rows[y]
        counts[:] = 0
        old_left = old_right = 0
        for x in range(len(columns)):
            left = columns[x]
            right = left + width
            # Take out the columns that the window has left, and add those it enters.
            _count(pairs, top, height, old_left, min(old_right, left), -1, counts)
            _count(pairs, top, height, max(old_right, left), right, 1, counts)
            old_left, old_right = left, right
            _describe(counts, levels, total, entropy_terms, closeness, out, y, x)


@inline
def _count(
    pairs: Array,
    top: int,
    height: int,
    left: int,
    right: int,
    change: int,
    counts: Array,
) -> None:
    for y in range(np.uint64(top), np.uint64(top + height)):
        for x in range(np.uint64(left), np.uint64(right)):
            counts[np.uint32(pairs[y, x])] += change


@inline
def _describe(
    counts: Array,
    levels: int,
    total: int,
    entropy_terms: Array,
    closeness: Array,
    out: Array,
    y: int,
    x: int,
) -> None:
    """Write the PROPERTIES of one window's `total` pairs to out[:, y, x]."""
    squared_gaps = level_sum = squared_levels = squared_counts = 0
    homogeneity = entropy = 0.0
    for i in range(levels):
        # A count off the diagonal is split over two cells. The sums below treat all
        # counts so, and these two terms correct that for the diagonal.
        diagonal = counts[i * levels + i]
        squared_counts += diagonal**2
        entropy -= diagonal / total * log(2)
        for j in range(i, levels):
            n = counts[np.uint64(i * levels + j)]
            squared_gaps += n * (j - i) ** 2
            level_sum += n * (i + j)
            squared_levels += n * (i * i + j * j)
            squared_counts += n * n
            homogeneity += n * closeness[np.uint64(j - i)]
            entropy += entropy_terms[np.uint64(n)]
    # The variance of the levels, times (2 × total)².
    spread = 2 * total * squared_levels - level_sum * level_sum
    out[_CONTRAST, y, x] = squared_gaps / total
    out[_HOMOGENEITY, y, x] = homogeneity / total
    out[_ENERGY, y, x] = sqrt(squared_counts / 2) / total
    out[_CORRELATION, y, x] = 1 - 2 * total * squared_gaps / spread if spread else 1.0
    out[_ENTROPY, y, x] = entropy + log(2)
