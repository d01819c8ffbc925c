"""Region growing."""

from math import sqrt
from typing import Literal

import numpy as np

from harness.core.image import ColourImage
from harness.core.labels import four_neighbours
from harness.core.parameters import Natural, NonNegative
from harness.core.registry import algorithm
from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import Pointer, colour_at, distance_between, mean_colour
from harness.jit.types import Array, Colour
from harness.methods.regions.merging import merge_similar
from harness.methods.regions.sums import AREA, add_pixel

_SEED, _MEAN, _EIGENVECTOR = range(3)
_KINDS = {"seed": _SEED, "mean": _MEAN, "eigenvector": _EIGENVECTOR}
_FREE = -1


@algorithm(finds="regions")
def region_growing(
    image: ColourImage,
    threshold: NonNegative = 0.5,
    prototype: Literal["seed", "mean", "eigenvector"] = "seed",
    spacing: Natural = 0,
) -> Array:
    """Grow from seeds in raster order while pixels are within the threshold of the prototype.

    With a `spacing`, seeds on a grid grow first, and similar neighbours are merged
    afterwards.
    """
    first_seeds = _grid(image.shape, spacing) if spacing else np.arange(0)
    limit = threshold * image.typical_distance
    with image.distance.pointer() as distance:
        labels = _grow(image.planes, first_seeds, distance, limit, _KINDS[prototype])
    return merge_similar(image, labels, threshold) if spacing else labels


def _grid(shape: tuple[int, ...], spacing: int) -> Array:
    """The flat indices of the centres of squares with this side."""
    height, width = shape
    rows = np.arange(spacing // 2, height, spacing)
    columns = np.arange(spacing // 2, width, spacing)
    return (rows[:, None] * width + columns).ravel()


@inline
def _add_products(products: Array, colour: Colour) -> None:
    for c in range(3):
        for d in range(3):
            products[c, d] += colour[c] * colour[d]


@inline
def _power_step(products: Array, area: float, w: Colour) -> tuple[np.float32, ...]:
    """One step of power iteration from w.

    It is scaled to the region's mean brightness, so that any distance can use it.
    """
    x = products[0, 0] * w[0] + products[0, 1] * w[1] + products[0, 2] * w[2]
    y = products[1, 0] * w[0] + products[1, 1] * w[1] + products[1, 2] * w[2]
    z = products[2, 0] * w[0] + products[2, 1] * w[1] + products[2, 2] * w[2]
    squared_length = x * x + y * y + z * z
    mean_square = (products[0, 0] + products[1, 1] + products[2, 2]) / area
    scale = sqrt(mean_square / squared_length) if squared_length else 0.0
    return np.float32(x * scale), np.float32(y * scale), np.float32(z * scale)


@kernel
def _grow(
    planes: Array, first_seeds: Array, distance: Pointer, limit: float, kind: int
) -> Array:
    _, height, width = planes.shape
    flat = planes.reshape(3, -1)
    size = height * width
    labels = full(size, _FREE, np.int32)
    queue = empty(size, np.int32)
    sums = np.empty(4)
    products = np.empty((3, 3))  # The region's sum of x xᵀ.
    label = 0
    # After the first seeds, every pixel has its turn.
    for turn in range(len(first_seeds) + size):
        seed = first_seeds[turn] if turn < len(first_seeds) else turn - len(first_seeds)
        if labels[seed] != _FREE:
            continue
        labels[seed] = label
        prototype = colour_at(flat, seed)
        sums[:] = 0
        products[:] = 0
        queue[0] = seed
        head, tail = 0, 1
        while head < tail:
            p = queue[head]
            head += 1
            if kind == _MEAN:
                add_pixel(sums, flat, p, 1)
                prototype = mean_colour(sums)
            elif kind == _EIGENVECTOR:
                add_pixel(sums, flat, p, 1)
                _add_products(products, colour_at(flat, p))
                if prototype == (0, 0, 0):  # Black has no direction to start from.
                    prototype = mean_colour(sums)
                else:
                    prototype = _power_step(products, sums[AREA], prototype)
            for q in four_neighbours(p, width, size):
                if labels[q] == _FREE:
                    gap = distance_between(distance, prototype, colour_at(flat, q))
                    if gap <= limit:
                        labels[q] = label
                        queue[tail] = q
                        tail += 1
        label += 1
    return labels.reshape(height, width)
