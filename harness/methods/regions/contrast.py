"""Hojjatoleslami and Kittler's (1998) region growing, in colour.

It follows Wesolkowski 1999, 7.2.5. A region's rim is the pixels beside it, and its
inner border is its own pixels beside those. The average contrast is between the region
and its rim, and the peripheral contrast is between the inner border and the rim.
"""

from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from harness.core.image import ColourImage
from harness.core.labels import four_neighbours
from harness.core.parameters import Natural, NonNegative
from harness.core.registry import algorithm
from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import Pointer, colour_at, distance_between, mean_colour
from harness.jit.types import Array, Colour
from harness.methods.edges.operators import vector_gradient
from harness.methods.regions.ordering import rough_order
from harness.methods.regions.sums import AREA, add_pixel

_LOOK_AHEAD = 32  # Pixels to grow past a peak, besides doubling.
_FREE = -1


class _Growth(NamedTuple):
    """The working arrays, which all regions share."""

    # For each pixel:
    labels: Array
    met_by: Array  # The last region to have had it on its rim.
    open_sides: Array  # How many of its neighbours are outside its region.
    # For each step of the growing region:
    members: Array  # The pixel that was added.
    peripheral: Array  # The peripheral contrast after it.
    # The sums over parts of the growing region:
    region: Array
    inner: Array
    rim: Array


@algorithm(finds="regions")
def contrast_growing(
    image: ColourImage, threshold: NonNegative = 0.3, min_size: Natural = 20
) -> Array:
    """Add the most similar pixel in turn, and keep the region whose contrast with its rim peaks.

    Seeds are the flattest free pixels. Growth stops once the average contrast has
    passed the threshold and the region has then doubled with no new peak, which keeps
    the time linear.
    """
    seeds = rough_order(vector_gradient(image).ravel())
    with image.distance.pointer() as distance:
        return _grow(image.planes, seeds, distance, threshold * image.typical_distance)


@kernel
def _grow(planes: Array, seeds: Array, distance: Pointer, limit: float) -> Array:
    _, height, width = planes.shape
    flat = planes.reshape(3, -1)
    size = height * width
    growth = _Growth(
        labels=full(size, _FREE, np.int32),
        met_by=full(size, _FREE, np.int32),
        open_sides=full(size, 0, np.uint8),
        members=empty(size, np.int32),
        peripheral=empty(size, np.float32),
        region=np.empty(4),
        inner=np.empty(4),
        rim=np.empty(4),
    )
    heap = [(np.float32(0), 0)]  # The entry gives numba the type: distance, pixel.
    label = 0
    for seed in seeds:
        if growth.labels[seed] != _FREE:
            continue
        heap.clear()
        count, peak, peak_at = _grow_region(
            flat, width, seed, label, growth, heap, distance, limit
        )
        if peak > limit:
            # The sharpest border is where the peripheral contrast peaks, at or before
            # the average contrast's peak.
            earliest = peak_at // 2
            sharpest = earliest + np.argmax(growth.peripheral[earliest:peak_at])
            for i in range(sharpest + 1, count):
                growth.labels[growth.members[i]] = _FREE
        label += 1
    return growth.labels.reshape(height, width)


@inline
def _grow_region(
    flat: Array,
    width: int,
    seed: int,
    label: int,
    growth: _Growth,
    heap: list[tuple[Any, Any]],
    distance: Pointer,
    limit: float,
) -> tuple[int, float, int]:
    """Returns the area reached, the peak average contrast, and the area at the peak."""
    labels, met_by, open_sides, members, peripheral, region, inner, rim = growth
    region[:] = inner[:] = rim[:] = 0
    met_by[seed] = label
    add_pixel(rim, flat, seed, 1)
    heap.append((np.float32(0), np.int64(seed)))
    count = peak_at = 0
    peak = -1.0
    while heap and (peak <= limit or count <= 2 * peak_at + _LOOK_AHEAD):
        _, p = heappop(heap)
        labels[p] = label
        members[count] = p
        count += 1
        add_pixel(region, flat, p, 1)
        add_pixel(rim, flat, p, -1)
        mean = mean_colour(region)

        open_sides[p] = 0
        for q in four_neighbours(p, width, len(labels)):
            if labels[q] != label:
                open_sides[p] += 1
                if met_by[q] != label:
                    met_by[q] = label
                    add_pixel(rim, flat, q, 1)
                    if labels[q] == _FREE:
                        gap = distance_between(distance, mean, colour_at(flat, q))
                        heappush(heap, (gap, q))
            elif q != p:
                open_sides[q] -= 1
                if open_sides[q] == 0:
                    add_pixel(inner, flat, q, -1)
        if open_sides[p]:
            add_pixel(inner, flat, p, 1)

        peripheral[count - 1] = _contrast(distance, mean_colour(inner), rim)
        average = _contrast(distance, mean, rim)
        if average > peak:
            peak = average
            peak_at = count
    return count, peak, peak_at


@inline
def _contrast(distance: Pointer, colour: Colour, rim: Array) -> float:
    """The distance to the rim's mean. A region that fills the image has no rim."""
    return distance_between(distance, colour, mean_colour(rim)) if rim[AREA] else 0.0
