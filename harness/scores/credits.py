"""The sums behind Pratt's figure: each found pixel earns a credit of 1 / (1 + α d²)."""

from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from harness.core.distance_transform import squared_distances
from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

FULL_CREDIT = float(1 << 31)  # Credits are whole numbers, so that their sums are exact.
# A bin holds its count above its sum of credits, so that a pixel costs one addition.
_COUNT_SHIFT = 47
_ONE_PIXEL = 1 << _COUNT_SHIFT
_BLOCK = 1 << 14  # Pixels, whose credits cannot overflow into the count.
_LANES = 4  # Neighbours share a level, and would queue for one bin.
_RUN = 32
# The leading bits of a float32 cut each doubling of strength into 16 levels.
LEVEL_SHIFT = 19
_FLOAT_LEVELS = 1 << (31 - LEVEL_SHIFT)


def credits_of(truths: Sequence[Array], alpha: float) -> Array:
    """(pixels, truths) uint32. A pixel's credits lie together, and are fetched as one."""
    credits = np.zeros((truths[0].size, len(truths)), np.uint32)
    for index, truth in enumerate(truths):
        if truth.any():
            squared = squared_distances(np.ascontiguousarray(truth))
            _credit(squared.ravel(), np.float32(alpha), credits, index)
    return credits


@kernel
def _credit(squared: Array, alpha: float, credits: Array, truth: int) -> None:
    """It overwrites `squared`, since a loop that skips through memory cannot vectorise."""
    for i in range(len(squared)):
        squared[i] = np.float32(FULL_CREDIT) / (np.float32(1) + alpha * squared[i])
    for i in range(len(squared)):
        credits[i, truth] = np.uint32(squared[i])


@kernel
def mean_credit(each: Array) -> Array:
    pixels, truths = each.shape
    out = empty(pixels, np.uint32)
    share = 1 / truths
    for i in range(pixels):
        total = 0
        for truth in range(truths):
            total += each[i, truth]
        out[i] = np.uint32(total * share + 0.5)
    return out


@inline
def _merit(earned: int, found: int, ideal: int) -> float:
    most = max(found, ideal)
    return min(earned / FULL_CREDIT / most, 1.0) if most else 1.0


@inline
def _sum_from_the_top(bins: Array) -> None:
    """Each bin then holds the total of its level and all higher ones."""
    for level in range(len(bins) - 2, -1, -1):
        bins[level] += bins[level + 1]


@inline
def _earned_from(each: Array, pixels: Array, levels: Array, count: int) -> Array:
    """(count, truths): the credit of those pixels whose level is at least the row's."""
    truths = each.shape[1]
    earned = np.zeros((count, truths), np.int64)
    for i in range(len(pixels)):
        pixel, level = pixels[i], levels[i]
        for truth in range(truths):
            earned[level, truth] += each[pixel, truth]
    for level in range(count - 2, -1, -1):
        for truth in range(truths):
            earned[level, truth] += earned[level + 1, truth]
    return earned


@inline
def _histogram(
    strength: Array, scale: float, credits: Array, levels: Array
) -> tuple[Array, Array]:
    """The pixels and their credit at each of 256 levels. It fills in `levels` too."""
    found, earned = np.zeros(256, np.int64), np.zeros(256, np.int64)
    bins = np.empty((_LANES, 256), np.int64)
    for start in range(0, len(strength), _BLOCK):
        block = strength[start : start + _BLOCK]
        level, credit = levels[start:], credits[start:]
        for i in range(len(block)):
            level[i] = np.int32(np.rint(block[i] * scale))
        bins[:] = 0
        for group in range(len(block) // _LANES):
            for lane in range(_LANES):
                i = _LANES * group + lane
                bins[lane, level[i]] += _ONE_PIXEL + np.int64(credit[i])
        for i in range(len(block) // _LANES * _LANES, len(block)):
            bins[0, level[i]] += _ONE_PIXEL + np.int64(credit[i])
        for k in range(256):
            total = bins[0, k] + bins[1, k] + bins[2, k] + bins[3, k]
            found[k] += total >> _COUNT_SHIFT
            earned[k] += total & (_ONE_PIXEL - 1)
    return found, earned


@inline
def _reaching(levels: Array, least: int, count: int) -> Array:
    """The indices of the `count` levels of at least `least`, which are few."""
    indices = np.empty(count, np.uint32)
    filled, start = np.uint64(0), np.uint64(0)
    while np.int64(filled) < count:
        reached = np.uint32(0)  # One bit for each pixel of a run.
        for i in range(np.uint64(_RUN)):
            is_reached = np.uint32(levels[start + i] >= np.uint8(least))
            reached = np.uint32(reached | is_reached << np.uint32(i))
        while reached:
            indices[filled] = start + np.uint64(trailing_zeros(reached))
            filled += np.uint64(1)
            reached = np.uint32(reached & (reached - np.uint32(1)))
        start += np.uint64(_RUN)
    return indices


@kernel
def merit_at_255_levels(
    strength: Array, peak: float, mean: Array, each: Array, ideal: Array
) -> Array:
    """The figure at 255 even shares of the peak, averaged over the truths."""
    whole_runs = (len(strength) + _RUN - 1) // _RUN * _RUN
    levels = full(whole_runs, 0, np.uint8)
    found, mean_earned = _histogram(strength, 255 / peak if peak else 0.0, mean, levels)
    _sum_from_the_top(found)
    _sum_from_the_top(mean_earned)

    # While more is found than any truth holds, the truths share a denominator, and their
    # mean credit will do. Only the few pixels above that level are summed for each.
    first_sparse, truths = 256, len(ideal)
    if truths > 1:
        longest = max(ideal)
        while first_sparse > 1 and found[first_sparse - 1] < longest:
            first_sparse -= 1
    count = found[first_sparse] if first_sparse < 256 else 0
    strong = _reaching(levels, first_sparse, count)
    strong_levels = np.empty(count, np.uint32)
    for i in range(count):
        strong_levels[i] = levels[strong[i]]
    own_earned = _earned_from(each, strong, strong_levels, 256)

    curve = np.zeros(255)
    for t in range(1, 256):
        for truth in range(truths):
            earned = own_earned[t, truth] if t >= first_sparse else mean_earned[t]
            curve[t - 1] += _merit(earned, found[t], ideal[truth])
        curve[t - 1] /= truths
    return curve


@kernel
def merit_at_float_levels(
    pixels: Array, bits: Array, each: Array, ideal: Array
) -> tuple[int, Array]:
    """For pixels with positive strengths, given as float32 bits: a level and a curve.

    The curve is the figure from the lowest level up to the first at which nothing is found.
    """
    levels = np.empty(len(bits), np.uint32)
    lowest, highest = np.uint32(_FLOAT_LEVELS), np.uint32(0)
    for i in range(len(bits)):
        # The level 0 would be the threshold 0.
        levels[i] = max(bits[i] >> LEVEL_SHIFT, 1)
        lowest, highest = min(lowest, levels[i]), max(highest, levels[i])
    first = int(min(np.int64(lowest), np.int64(highest) + 1))
    found = np.zeros(highest + 2 - first, np.int64)
    for i in range(len(levels)):
        levels[i] -= first
        found[levels[i]] += 1
    _sum_from_the_top(found)
    earned = _earned_from(each, pixels, levels, len(found))

    curve = np.zeros(len(found))
    for step in range(len(curve)):
        for truth in range(len(ideal)):
            merit = _merit(earned[step, truth], found[step], ideal[truth])
            curve[step] += merit / len(ideal)
    return first, curve
