"""The watershed of a relief, without a priority queue, so that memory is read in order.

Each pixel drains down its steepest slope (Meyer 1994). Then, in rounds, every shallow
basin spills over its lowest saddle into the next. Those that are left hold the minima
that flooding would keep at that depth.

Lists are filled without branches: every item is written, and the count moves on only
past those that are wanted.
"""

import numpy as np

from harness.core.arrays import bordered
from harness.core.labels import flatten, four_neighbours, join, relabel, singletons
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.edges.strength import peak_of

LEVELS = 1 << 14  # Few enough that rounding does not roughen a plateau.

# The columns of a saddle: two basins, and the level at which they meet.
_FIRST, _SECOND, _LEVEL = range(3)

# An outlet is one int64, so that `min` finds the lowest: a saddle's level in the high
# bits, and the basin on its far side in the low bits.
_BASIN_BITS = 32
_BASIN_MASK = (1 << _BASIN_BITS) - 1
_NO_OUTLET = np.iinfo(np.int64).max


def basins(strength: Array, depth: float) -> Array:
    """A label for each minimum that needs a climb over `depth` to reach a lower one."""
    levels, scale = quantised(strength)
    return catchments(levels, depth * scale)


def quantised(strength: Array) -> tuple[Array, float]:
    """Whole levels below LEVELS, and how many of them make a strength of 1."""
    scale = (LEVELS - 1) / (peak_of(strength) or 1)
    levels = np.empty(strength.shape, np.int32)
    np.multiply(strength, np.float32(scale), out=levels, casting="unsafe")
    return levels, scale


def catchments(levels: Array, depth: float) -> Array:
    """As `basins`, for a relief and a depth that are measured in levels."""
    drain = _downhill(bordered(levels))
    _cross_plateaus(levels.ravel(), drain.ravel(), levels.shape[1])
    floors = _number_by_minimum(levels.ravel(), drain.ravel())
    labels = drain  # Numbered in place.
    final_labels = _spill(_saddles(levels, labels), floors, float(depth))
    relabel(labels.ravel(), final_labels)
    return labels


@kernel
def _downhill(padded: Array) -> Array:
    """The flat index of each pixel's lowest neighbour, or its own if none is lower."""
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    drain = empty((height, width), np.int32)
    steps = -width, -1, 1, width
    for y in range(height):
        for x in range(width):
            lowest = padded[y + 1, x + 1]
            step = 0
            around = (
                padded[y, x + 1],
                padded[y + 1, x],
                padded[y + 1, x + 2],
                padded[y + 2, x + 1],
            )
            for k in range(4):
                step = steps[k] if around[k] < lowest else step
                lowest = min(lowest, around[k])
            drain[y, x] = y * width + x + step
    return drain


@kernel
def _cross_plateaus(levels: Array, drain: Array, width: int) -> None:
    """A plateau drains to its nearest outlet or, having none, towards its top left."""
    stuck = empty(len(levels) + 1, np.int32)
    count = np.uint64(0)
    for p in range(len(levels)):
        stuck[count] = p
        count += np.uint64(drain[p] == p)
    _drain_to_outlets(levels, drain, width, stuck[:count])
    for p in stuck[:count]:
        if drain[p] == p:
            up, left, _, _ = four_neighbours(p, width, len(levels))
            if up != p and levels[up] == levels[p]:
                drain[p] = up
            elif levels[left] == levels[p]:
                drain[p] = left


@inline
def _drain_to_outlets(levels: Array, drain: Array, width: int, stuck: Array) -> None:
    """Search breadth first, from stuck pixels with a level neighbour that drains."""
    queue = np.empty(len(stuck), np.int32)
    outlets = np.empty(len(stuck), np.int32)
    head = tail = 0
    for p in stuck:
        for q in four_neighbours(p, width, len(levels)):
            if levels[q] == levels[p] and drain[q] != q:
                queue[tail] = p
                outlets[tail] = q
                tail += 1
                break
    # Set afterwards, or these pixels would pass for outlets themselves.
    for i in range(tail):
        drain[queue[i]] = outlets[i]
    while head < tail:
        p = queue[head]
        head += 1
        for q in four_neighbours(p, width, len(levels)):
            if levels[q] == levels[p] and drain[q] == q:
                drain[q] = p
                queue[tail] = q
                tail += 1


@kernel
def _number_by_minimum(levels: Array, drain: Array) -> Array:
    """Turn each drain into the number of its minimum. Returns the minima's levels."""
    numbers = empty(len(drain), np.int32)
    floors = empty(len(drain) + 1, np.int32)
    count = 0
    for p in range(len(drain)):
        numbers[p] = count
        floors[np.uint64(count)] = levels[p]
        count += drain[p] == p

    # Each pass at least halves every path, and ends those that run against it.
    unfinished = True
    forwards = False
    while unfinished:
        unfinished = False
        for i in range(len(drain)):
            at = np.uint64(i if forwards else len(drain) - 1 - i)
            one_step = drain[at]
            two_steps = drain[np.uint32(one_step)]
            three_steps = drain[np.uint32(two_steps)]
            unfinished |= drain[np.uint32(three_steps)] != three_steps
            drain[at] = three_steps
        forwards = not forwards
    relabel(drain, numbers)
    return floors[:count]


@kernel
def _saddles(levels: Array, labels: Array) -> Array:
    """(n, 3): for each step across a border, the two basins and the higher level."""
    height, width = labels.shape
    saddles = empty((2 * labels.size, 3), np.int32)
    count = np.uint64(0)
    for y in range(height):
        below = min(y + 1, height - 1)
        for other_y, dx in ((y, 1), (below, 0)):  # Steps to the right, and then down.
            own, other = labels[y], labels[other_y, dx:]
            own_levels, other_levels = levels[y], levels[other_y, dx:]
            for x in range(width - dx):
                a, b = own[x], other[x]
                level = max(own_levels[x], other_levels[x])
                saddles[count, _FIRST] = a
                saddles[count, _SECOND] = b
                saddles[count, _LEVEL] = level
                count += np.uint64(a != b)
    return saddles[:count]


@kernel
def _spill(saddles: Array, floors: Array, depth: float) -> Array:
    """Each basin's final label.

    Every round at least halves the shallow basins, as in Borůvka's algorithm.
    """
    labels = singletons(len(floors))
    while True:
        owner = _join_shallow(saddles, floors, depth)
        count = flatten(owner)
        if count == len(floors):
            return labels
        relabel(labels, owner)
        joint_floors = np.full(count, np.iinfo(np.int32).max, np.int32)
        for basin in range(len(floors)):
            joint_floors[owner[basin]] = min(joint_floors[owner[basin]], floors[basin])
        floors = joint_floors
        saddles = _remaining_saddles(saddles, owner, floors, depth)


@inline
def _join_shallow(saddles: Array, floors: Array, depth: float) -> Array:
    """Union-find's parents, with each shallow basin joined over its lowest saddle."""
    outlets = np.full(len(floors), _NO_OUTLET)
    for i in range(len(saddles)):
        a = np.uint32(saddles[i, _FIRST])
        b = np.uint32(saddles[i, _SECOND])
        high_bits = np.int64(saddles[i, _LEVEL]) << _BASIN_BITS
        outlets[a] = min(outlets[a], high_bits | b)
        outlets[b] = min(outlets[b], high_bits | a)
    parent = singletons(len(floors))
    for basin in range(len(floors)):
        outlet = outlets[basin]
        climb = (outlet >> _BASIN_BITS) - floors[basin]
        if outlet != _NO_OUTLET and climb <= depth:
            join(parent, basin, outlet & _BASIN_MASK)
    return parent


@inline
def _remaining_saddles(
    saddles: Array, owner: Array, floors: Array, depth: float
) -> Array:
    """Renumber the saddles in place, and keep those that a basin may yet spill over."""
    count = np.uint64(0)
    for i in range(len(saddles)):
        a = owner[np.uint32(saddles[i, _FIRST])]
        b = owner[np.uint32(saddles[i, _SECOND])]
        level = saddles[i, _LEVEL]
        saddles[count, _FIRST] = a
        saddles[count, _SECOND] = b
        saddles[count, _LEVEL] = level
        # Floors only sink, so a saddle that is too high for both sides stays so.
        climb = level - max(floors[np.uint32(a)], floors[np.uint32(b)])
        count += np.uint64((a != b) & (climb <= depth))
    return saddles[:count]
