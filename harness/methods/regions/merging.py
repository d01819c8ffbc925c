"""Merging neighbouring segments by their mean colours, the nearest pairs first."""

import numpy as np

from harness.core.image import ColourImage
from harness.core.labels import components, label_sums, relabel, root, singletons
from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import Pointer, distance_between, mean_colour
from harness.jit.types import Array
from harness.methods.regions.ordering import rough_order
from harness.methods.regions.sums import AREA

# Photos settle in fewer. Noise would go on for a number that grows with its size.
_MOST_SWEEPS = 12
_BY_SIZE_ONLY = -1.0  # A limit that no distance is within.


def merge_similar(image: ColourImage, labels: Array, threshold: float) -> Array:
    """Merge neighbouring segments with means within `threshold` typical distances."""
    limit = threshold * image.typical_distance
    segments, owner = _merge(image, labels, limit, min_size=0)
    survives = owner == np.arange(len(owner))
    numbers = np.cumsum(survives, dtype=np.int32) - 1
    relabel(segments.ravel(), numbers[owner])
    return segments


def absorb_small(image: ColourImage, labels: Array, min_size: int) -> Array:
    """Give each segment under `min_size` pixels its most similar neighbour's label."""
    segments, owner = _merge(image, labels, _BY_SIZE_ONLY, min_size)
    label_of = np.empty(len(owner), np.int32)
    label_of[segments] = labels
    relabel(segments.ravel(), label_of[owner])
    return segments


def _merge(
    image: ColourImage, labels: Array, limit: float, min_size: int
) -> tuple[Array, Array]:
    """The connected segments of the labels, and the segment that each ends up in."""
    segments, count = components(labels)
    sums = label_sums(segments, count, image.planes)
    pairs = neighbouring_pairs(segments)
    with image.distance.pointer() as distance:
        pairs = _nearest_first(pairs, sums, distance)
        return segments, _merge_pairs(pairs, sums, distance, limit, min_size)


@kernel
def neighbouring_pairs(segments: Array) -> Array:
    """(n, 2): the segments that touch.

    A pair may recur, but not once for each pixel of a straight border: it is left out
    if the row above, or the column to the left, has the same pair.
    """
    height, width = segments.shape
    pairs = empty((2 * segments.size, 2), np.int32)
    count = 0
    for y in range(height):
        above = segments[max(y - 1, 0)]
        here = segments[y]
        below = segments[min(y + 1, height - 1)]
        for x in range(width):
            own = here[x]
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            if own != here[right] and (
                y == 0 or own != above[x] or here[right] != above[right]
            ):
                pairs[count, 0], pairs[count, 1] = own, here[right]
                count += 1
            if own != below[x] and (
                x == 0 or own != here[left] or below[x] != below[left]
            ):
                pairs[count, 0], pairs[count, 1] = own, below[x]
                count += 1
    return pairs[:count]


@inline
def _gap(distance: Pointer, sums: Array, a: int, b: int) -> float:
    """The distance between the means of two segments."""
    return distance_between(distance, mean_colour(sums[a]), mean_colour(sums[b]))


@kernel
def _nearest_first(pairs: Array, sums: Array, distance: Pointer) -> Array:
    gaps = empty(len(pairs), np.float32)
    for i in range(len(pairs)):
        gaps[i] = abs(_gap(distance, sums, pairs[i, 0], pairs[i, 1]))
    order = rough_order(gaps)
    ordered = empty(pairs.shape, np.int32)
    for i in range(len(pairs)):
        ordered[i, 0], ordered[i, 1] = pairs[order[i], 0], pairs[order[i], 1]
    return ordered


@kernel
def _merge_pairs(
    pairs: Array, sums: Array, distance: Pointer, limit: float, min_size: int
) -> Array:
    """Each segment's final owner. The larger of two keeps its identity.

    A merge moves a mean, which can bring others within reach. So the pairs that stay
    apart are gathered at the front of `pairs`, for another sweep.
    """
    owner = singletons(len(sums))
    # The last sweep in which a segment's pairs need measuring.
    due_until = full(len(sums), 0, np.int32)
    waiting = len(pairs)
    for sweep in range(_MOST_SWEEPS):
        kept = 0
        merged = False
        for i in range(waiting):
            a, b = root(owner, pairs[i, 0]), root(owner, pairs[i, 1])
            if a == b:
                continue
            larger, smaller = (a, b) if sums[a, AREA] >= sums[b, AREA] else (b, a)
            too_small = sums[smaller, AREA] < min_size
            due = limit >= 0 and max(due_until[a], due_until[b]) >= sweep
            if too_small or (due and _gap(distance, sums, larger, smaller) <= limit):
                owner[smaller] = larger
                due_until[larger] = sweep + 1
                merged = True
                for c in range(4):
                    sums[larger, c] += sums[smaller, c]
            else:
                pairs[kept, 0], pairs[kept, 1] = larger, smaller
                kept += 1
        if not merged:
            break
        waiting = kept
    for i in range(len(owner)):
        owner[i] = root(owner, i)
    return owner
