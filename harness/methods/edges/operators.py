"""Edge operators on a 3×3 neighbourhood, under any distance.

"W" is Wesolkowski's thesis of 1999.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from harness.core.arrays import row
from harness.core.image import ColourImage, Offset
from harness.core.registry import algorithm
from harness.jit.compiler import kernel
from harness.jit.types import Array

# The (y, x) offsets of each pair of opposite neighbours.
OPPOSITES = (
    ((0, -1), (0, 1)),  # Across.
    ((-1, 0), (1, 0)),  # Down.
    ((-1, -1), (1, 1)),  # The diagonal.
    ((-1, 1), (1, -1)),  # The antidiagonal.
)


@algorithm
def roberts(image: ColourImage) -> Array:
    """The larger distance across the two diagonals of a 2×2 block."""
    return _largest(image, [((0, 0), (1, 1)), ((0, 1), (1, 0))])


@algorithm
def vector_gradient(image: ColourImage) -> Array:
    """The largest distance from a pixel to its 8 neighbours."""
    neighbours = [neighbour for pair in OPPOSITES for neighbour in pair]
    return _largest(image, [((0, 0), neighbour) for neighbour in neighbours])


@algorithm
def difference_vector(image: ColourImage) -> Array:
    """The largest distance across the 4 pairs of opposite neighbours."""
    return _largest(image, OPPOSITES)


@algorithm
def sobel(image: ColourImage) -> Array:
    """Three distances across and three down, weighted 1, 2, 1 (W Table 5)."""
    return image.in_bands(lambda band: _gradient(band.cross(0, 2), 2.0), reach=1)


@algorithm
def prewitt(image: ColourImage) -> Array:
    """Three distances across and three down, weighted alike."""
    return image.in_bands(lambda band: _gradient(band.cross(0, 2), 1.0), reach=1)


def _largest(image: ColourImage, pairs: Sequence[tuple[Offset, Offset]]) -> Array:
    def largest(band: ColourImage) -> Array:
        return _maximum(tuple(band.between(p, q) for p, q in pairs))

    return image.in_bands(largest, reach=1)


@kernel
def _gradient(cross: Array, centre_weight: float) -> Array:
    """From the distances two pixels across and two down, with a margin of one."""
    height, width = cross.shape[1] - 2, cross.shape[2] - 2
    out = np.empty((height, width), np.float32)
    weight = np.float32(centre_weight)
    for y in range(height):
        for x in range(width):
            across = cross[0, y, x] + weight * cross[0, y + 1, x] + cross[0, y + 2, x]
            down = cross[1, y, x] + weight * cross[1, y, x + 1] + cross[1, y, x + 2]
            out[y, x] = sqrt(across * across + down * down)
    return out


@kernel
def _maximum(planes: tuple[Array, ...]) -> Array:
    """The maximum of an even number of planes, which are taken two at a time."""
    height, width = planes[0].shape
    out = np.empty((height, width), np.float32)
    for y in range(height):
        for k in range(0, len(planes), 2):
            first, second = row(planes[k], y), row(planes[k + 1], y)
            for x in range(width):
                # Unlike max, np.maximum passes a NaN on.
                larger = np.maximum(first[x], second[x])
                out[y, x] = np.maximum(out[y, x], larger) if k > 0 else larger
    return out
