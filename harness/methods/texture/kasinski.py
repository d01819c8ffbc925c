"""The Kasinski filter: an edge is wherever the slope of intensity changes its sign."""

import numpy as np

from harness.core.filters import clamp
from harness.core.image import ColourImage
from harness.core.parameters import Share
from harness.core.registry import NONE, algorithm
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

TAU = 0.02  # A step of intensity no larger than this counts as level.
TYPE_COUNT = 9  # Each of two slopes falls, is level or rises.


def intensity(rgb: Array) -> Array:
    return (rgb[0] + rgb[1] + rgb[2]) / np.float32(3)


@inline
def _sign(slope: float, tau: float) -> int:
    return (slope > tau) - (slope < -tau)


@inline
def _type(before: float, here: float, after: float, tau: float) -> int:
    first = _sign(here - before, tau)
    second = _sign(after - here, tau)
    return 3 * (first + 1) + (second + 1)


@kernel
def edge_types(grey: Array, tolerance: float) -> Array:
    """(2, H, W): each pixel's type along its row, and along its column.

    The type is 3 (s₁ + 1) + (s₂ + 1), for the two middle signs of a five-pixel profile.
    The outer two signs enter neither the test nor the type.
    """
    height, width = grey.shape
    types = empty((2, height, width), np.uint8)
    padded = np.empty(width + 2, np.float32)
    tau = np.float32(tolerance)
    for y in range(height):
        above = grey[clamp(y - 1, height)]
        here = grey[y]
        below = grey[clamp(y + 1, height)]
        padded[0] = here[0]
        padded[-1] = here[-1]
        for x in range(width):
            padded[x + 1] = here[x]
        for x in range(width):
            types[0, y, x] = _type(padded[x], here[x], padded[x + 2], tau)
            types[1, y, x] = _type(above[x], here[x], below[x], tau)
    return types


def kasinski_edges(grey: Array, tau: float = TAU) -> Array:
    along_row, along_column = edge_types(grey, tau)
    # Equal signs give the types 0, 4 and 8: those whose two lowest bits are clear.
    low_bits = (along_row | along_column) & 0b11
    return low_bits != 0


@algorithm(space=NONE, distance=NONE)
def kasinski(image: ColourImage, tau: Share = TAU) -> Array:
    """1 where the slope of intensity changes sign along the row or the column."""

    def edges_of(band: ColourImage) -> Array:
        return kasinski_edges(intensity(band.planes), tau).astype(np.float32)

    return image.photo.in_rgb(image.smooth).in_bands(edges_of, reach=1)
