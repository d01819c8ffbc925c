"""Edge operators that resist impulse noise by ordering the pixels of a window."""

from itertools import combinations, product
from typing import Annotated, Literal

import numpy as np

from harness.core.arrays import bordered, row
from harness.core.image import ColourImage
from harness.core.parameters import Between
from harness.core.registry import algorithm
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.edges.operators import OPPOSITES

_WINDOW = tuple(product((-1, 0, 1), (-1, 0, 1)))
_HALF = 10  # The pixels of a 5×5 window on one side of a line through its centre.


@algorithm
def vector_range(image: ColourImage) -> Array:
    """The distance from the 3×3 window's vector median to its farthest outlier.

    The operator is due to Trahanias and Venetsanopoulos (1993).
    """
    return mvd(image, outliers=1, central=1)


@algorithm
def mvd(
    image: ColourImage,
    outliers: Annotated[int, Between(1, 4)] = 3,
    central: Annotated[int, Between(1, 5)] = 4,
) -> Array:
    """Minimum vector dispersion: how far a window's outliers are from its middle.

    It is the least distance from an outlier to the mean of the central pixels.
    """
    return image.in_bands(lambda band: _dispersion(band, outliers, central), reach=1)


def _dispersion(image: ColourImage, outliers: int, central: int) -> Array:
    ranks = _ranks(tuple(image.between(p, q) for p, q in combinations(_WINDOW, 2)))
    padded = bordered(image.planes)
    middle = _mean_of_ranks(padded, ranks, 0, central)
    distances = []
    for rank in range(len(_WINDOW) - outliers, len(_WINDOW)):
        outlier = _mean_of_ranks(padded, ranks, rank, rank + 1)
        distances.append(image.distance.of_planes(outlier, middle))
    return np.minimum.reduce(distances)


@kernel
def _ranks(distances: tuple[Array, ...]) -> Array:
    """(9, H, W): each window pixel's place by its summed distance to the others.

    There is a plane of distances for each pair i < j. The first of equals is lower.
    """
    height, width = distances[0].shape
    ranks = np.zeros((9, height, width), np.uint8)
    sums = np.empty((9, width), np.float32)
    for y in range(height):
        sums[:] = 0
        pair = 0
        for i in range(9):
            for j in range(i + 1, 9):
                gaps = row(distances[pair], y)
                pair += 1
                for x in range(width):
                    sums[i, x] += gaps[x]
                    sums[j, x] += gaps[x]
        for i in range(9):
            for j in range(i + 1, 9):
                for x in range(width):
                    ranks[i, y, x] += sums[i, x] > sums[j, x]
                    ranks[j, y, x] += sums[i, x] <= sums[j, x]
    return ranks


@kernel
def _mean_of_ranks(padded: Array, ranks: Array, low: int, high: int) -> Array:
    """The mean colour of each window's pixels with low ≤ rank < high.

    It sums differences from the centre, so a flat window gives its own colour exactly.
    """
    _, height, width = ranks.shape
    out = np.empty((3, height, width), np.float32)
    share = np.float32(1 / (high - low))
    for c in range(3):
        for y in range(height):
            for x in range(width):
                centre = padded[c, y + 1, x + 1]
                total = np.float32(0)
                for i in range(9):
                    step = padded[c, y + i // 3, x + i % 3] - centre
                    rank = ranks[i, y, x]
                    chosen = (rank >= np.uint8(low)) & (rank < np.uint8(high))
                    total += step if chosen else np.float32(0)
                out[c, y, x] = centre + share * total
    return out


@algorithm
def robust_difference(
    image: ColourImage, average: Literal["mean", "trimmed", "median"] = "trimmed"
) -> Array:
    """The largest distance between the averages of opposite halves of a 5×5 window.

    See Wesolkowski (1999), 7.2.3.
    """
    trim = {"mean": 0, "trimmed": 2, "median": 4}[average]
    return image.in_bands(lambda band: _between_halves(band, trim), reach=2)


def _between_halves(image: ColourImage, trim: int) -> Array:
    padded = bordered(image.planes, 2)
    offsets = np.indices((5, 5)).reshape(2, -1).T  # (y, x) from the window's corner.
    from_centre = offsets - 2
    strength = np.zeros(image.shape, np.float32)
    for _, direction in OPPOSITES:
        along = from_centre @ direction
        ahead = _trimmed_mean(padded, offsets[along > 0], trim)
        behind = _trimmed_mean(padded, offsets[along < 0], trim)
        np.maximum(strength, image.distance.of_planes(ahead, behind), out=strength)
    return strength


@kernel
def _trimmed_mean(padded: Array, offsets: Array, trim: int) -> Array:
    """Each channel's mean over half a window, less the `trim` lowest and highest."""
    height, width = padded.shape[1] - 4, padded.shape[2] - 4
    out = np.zeros((3, height, width), np.float32)
    values = np.empty((_HALF, width), np.float32)
    share = np.float32(1 / (_HALF - 2 * trim))
    for c in range(3):
        for y in range(height):
            for i in range(_HALF):
                source_y = y + offsets[i, 0]
                start = np.uint64(offsets[i, 1])
                for x in range(np.uint64(width)):
                    values[i, x] = padded[c, source_y, start + x]
            _sort_ends(values, trim)
            for i in range(trim, _HALF - trim):
                for x in range(width):
                    out[c, y, x] += share * values[i, x]
    return out


@inline
def _sort_ends(values: Array, count: int) -> None:
    """Move each column's `count` lowest and highest values to its two ends."""
    for first in range(count):
        last = _HALF - 1 - first
        # A pass up and a pass down carry one extreme to each end.
        for i in range(first, last):
            _sort_pair(values, i)
        for i in range(last - 2, first - 1, -1):
            _sort_pair(values, i)


@inline
def _sort_pair(values: Array, i: int) -> None:
    """Put rows i and i + 1 in order, in every column."""
    for x in range(values.shape[1]):
        a, b = values[i, x], values[i + 1, x]
        values[i, x] = min(a, b)
        values[i + 1, x] = max(a, b)
