"""Graph-based segmentation (Felzenszwalb and Huttenlocher 2004).

Edge 4p + k joins pixel p to its neighbour at `_STEPS[k]`. Edges are taken from the
lightest up. Most lie inside a segment by their turn, so all are only sorted roughly,
into buckets, and a bucket is sorted exactly once those have been dropped from it.
"""

from typing import Annotated

import numpy as np

from harness.core.filters import gaussian, reach_of
from harness.core.image import ColourImage
from harness.core.labels import order_by, root
from harness.core.parameters import Between, Natural, NonNegative
from harness.core.registry import algorithm
from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.prefetch import prefetch
from harness.jit.types import Array

_STEPS = (0, 1), (1, 0), (1, 1), (1, -1)
_TYPICAL_DISTANCE_IN_8_BIT_RGB = 0.4 * 255
_LEAST_SIGMA = 0.125  # A narrower Gaussian, cut at 4σ, reaches no other pixel.
_BUCKETS = 0x7F80  # The leading 16 bits of any finite weight are less.
_FEW_EDGES = 48  # So many are sorted sooner by insertion than by counting.
_AHEAD = 24  # Edges lie far apart, so their pixels are fetched this many turns early.


@algorithm(finds="regions")
def felzenszwalb(
    image: ColourImage,
    scale: Annotated[float, Between(1e-6)] = 500.0,
    sigma: NonNegative = 0.8,
    min_size: Natural = 100,
) -> Array:
    """Graph-based segmentation (Felzenszwalb and Huttenlocher 2004).

    An edge joins two segments if it is lighter than each one's heaviest edge plus
    `scale` over its area. Then any under `min_size` pixels join across their lightest.
    """
    # In any space, `scale` then keeps the meaning that its users know.
    unit = (image.typical_distance or 1) / _TYPICAL_DISTANCE_IN_8_BIT_RGB
    weights = _edge_weights(image, sigma).ravel()
    _, width = image.shape
    offsets = np.array([down * width + right for down, right in _STEPS], np.uint32)
    leading_bits = weights.view(np.uint16)[1::2]
    edges, starts = order_by(leading_bits, _BUCKETS + 1)
    parent = _grow_forest(edges, starts, weights, offsets, scale * unit, min_size)
    del weights, leading_bits, edges  # The labels can have their memory.
    return _number_trees(parent).reshape(image.shape)


def _edge_weights(image: ColourImage, sigma: float) -> Array:
    """(H, W, 4): the distances after a blur. Edges that leave the image are infinite."""
    planes, margin = image.planes, 0
    if sigma >= _LEAST_SIGMA:
        margin = reach_of(sigma)
        # Mirrored borders, as in scikit-image.
        margins = (0, 0), (margin, margin), (margin, margin)
        planes = gaussian(np.pad(planes, margins, mode="symmetric"), sigma)
    weights = np.empty((*image.shape, len(_STEPS)), np.float32)
    for k in (0, 2):  # A cross also holds the next step, a quarter turn on.
        _interleave(image.distance.cross(planes, *_STEPS[k], 0), margin, k, weights)
    for k, (down, right) in enumerate(_STEPS):
        if down:
            weights[-1, :, k] = np.inf
        if right:
            weights[:, -1 if right > 0 else 0, k] = np.inf
    return weights


@kernel
def _interleave(cross: Array, margin: int, k: int, weights: Array) -> None:
    """Make the two planes, less their margin, the weights of steps k and k + 1."""
    height, width, _ = weights.shape
    for y in range(height):
        straight, turned = cross[0, margin + y, margin:], cross[1, margin + y, margin:]
        for x in range(width):
            # The bits of −0 would sort last.
            weights[y, x, k] = abs(straight[x])
            weights[y, x, k + 1] = abs(turned[x])


@inline
def _ends(edge: int, offsets: Array) -> tuple[np.uint32, np.uint32]:
    pixel = np.uint32(edge >> 2)
    return pixel, np.uint32(pixel + offsets[edge & 3])


@inline
def _trees(edge: int, offsets: Array, parent: Array) -> tuple[np.uint32, np.uint32]:
    p, q = _ends(edge, offsets)
    return np.uint32(root(parent, p)), np.uint32(root(parent, q))


@inline
def _unite(parent: Array, area: Array, a: int, b: int) -> int:
    """Hang the smaller tree on the larger, which keeps paths short. Returns the root."""
    larger, smaller = (a, b) if area[a] >= area[b] else (b, a)
    parent[smaller] = larger
    area[larger] += area[smaller]
    return larger


@inline
def _fetch_ends(edge: int, offsets: Array, parent: Array) -> None:
    p, q = _ends(edge, offsets)
    prefetch(parent, p)
    prefetch(parent, q)


@kernel
def _drop_inner(edges: Array, offsets: Array, parent: Array) -> int:
    """Drop edges whose ends share a near ancestor, and return how many are left in front.

    It misses a few that `root` would find, but has no branch to mispredict.
    """
    kept = 0
    for i, edge in enumerate(edges):
        _fetch_ends(edges[min(i + _AHEAD, len(edges) - 1)], offsets, parent)
        p, q = _ends(edge, offsets)
        a, b = parent[p], parent[q]
        for _ in range(2):
            a, b = parent[np.uint32(a)], parent[np.uint32(b)]
        parent[p], parent[q] = a, b
        edges[np.uint32(kept)] = edge
        kept += a != b
    return kept


@kernel
def _sort_bucket(edges: Array, weights: Array) -> None:
    """A stable sort, in place, of edges whose weights share their leading 16 bits."""
    if len(edges) <= _FEW_EDGES:
        for i in range(1, len(edges)):
            edge, place = edges[i], i
            while place > 0 and weights[edges[place - 1]] > weights[edge]:
                edges[place] = edges[place - 1]
                place -= 1
            edges[place] = edge
        return
    bits = weights.view(np.uint32)
    digits = np.empty(len(edges), np.uint8)
    for shift in (0, 8):
        for i in range(len(edges)):
            digits[i] = bits[np.uint32(edges[i])] >> shift
        order, _ = order_by(digits, 256)
        for i in range(len(edges)):
            order[i] = edges[np.uint32(order[i])]
        for i in range(len(edges)):
            edges[i] = order[i]


@kernel
def _grow_forest(
    edges: Array,
    starts: Array,
    weights: Array,
    offsets: Array,
    scale: float,
    min_size: int,
) -> Array:
    """Union-find's parents, with a tree for each segment. It overwrites `edges`."""
    # Side by side, a pixel's three numbers take one fetch from memory.
    nodes = empty((len(weights) // len(offsets), 3), np.int32)
    parent, area = nodes[:, 0], nodes[:, 1]
    limit = nodes.view(np.float32)[:, 2]  # The paper's Int(C) + k / |C|.
    for p in range(len(nodes)):
        parent[p], area[p], limit[p] = p, 1, scale
    refused = 0  # Those that a small segment may yet need gather at the front.
    for bucket in range(_BUCKETS):
        if starts[bucket] == starts[bucket + 1]:
            continue
        due = edges[starts[bucket] : starts[bucket + 1]]
        if bucket > 0:  # The first holds the zeros, which are all of a flat image.
            due = due[: _drop_inner(due, offsets, parent)]
            _sort_bucket(due, weights)
        for i, edge in enumerate(due):
            coming = due[min(i + _AHEAD, len(due) - 1)]
            _fetch_ends(coming, offsets, parent)
            prefetch(weights, coming)
            a, b = _trees(edge, offsets, parent)
            if a == b:
                continue
            weight = weights[np.uint32(edge)]
            if weight < min(limit[a], limit[b]):
                both = _unite(parent, area, a, b)
                limit[both] = weight + scale / area[both]
            elif min(area[a], area[b]) < min_size:
                edges[refused] = edge
                refused += 1
    _join_small(edges[:refused], offsets, parent, area, min_size)
    return parent


@kernel
def _join_small(
    edges: Array, offsets: Array, parent: Array, area: Array, min_size: int
) -> None:
    for i, edge in enumerate(edges):
        _fetch_ends(edges[min(i + _AHEAD, len(edges) - 1)], offsets, parent)
        a, b = _trees(edge, offsets, parent)
        if a != b and min(area[a], area[b]) < min_size:
            _unite(parent, area, a, b)


@kernel
def _number_trees(parent: Array) -> Array:
    """The number of each entry's tree, in order of first appearance."""
    labels = full(len(parent), -1, np.int32)
    count = 0
    for p in range(len(parent)):
        top = root(parent, p)
        if labels[top] < 0:
            labels[top] = count
            count += 1
        labels[p] = labels[top]
    return labels
