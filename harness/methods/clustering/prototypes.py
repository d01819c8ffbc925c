"""Choosing prototypes for a sample of points, which has the shape (coordinates, n)."""

from functools import partial
from math import log, sqrt
from typing import Any

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array


def seed_prototypes(
    sample: Array, k: int, rng: np.random.Generator, by_angle: bool
) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    candidates = 2 + int(log(k))
    return _seed(sample, rng.random((k, candidates)), by_angle)


def best_fitting(sample: Array, tries: list[Array], by_angle: bool) -> Array:
    """The set of prototypes with the least total misfit."""
    if len(tries) == 1:
        return tries[0]
    return min(tries, key=lambda prototypes: misfit(sample, prototypes, by_angle).sum())


@kernel
def misfit(sample: Array, prototypes: Array, by_angle: bool) -> Array:
    """Each point's squared distance to the nearest prototype or, by angle, line."""
    least = np.full(sample.shape[1], np.inf, np.float32)
    spare = np.empty(sample.shape[1], np.float32)
    for prototype in prototypes:
        _misfit_with(sample, prototype, by_angle, least, spare)
        least, spare = spare, least
    return least


@inline
def set_prototype(prototype: Array, point: Array, unit_length: bool) -> None:
    """Copy the point, and scale it to unit length if asked. Black stays black."""
    squared_length = 0.0
    for value in point:
        squared_length += np.float64(value) ** 2
    length = sqrt(squared_length) if unit_length and squared_length else 1.0
    for d in range(len(point)):
        prototype[d] = point[d] / length


@kernel
def _misfit_with(
    sample: Array, prototype: Array, by_angle: bool, least: Array, out: Array
) -> None:
    """Write to `out` what the misfits `least` would be with one more prototype."""
    # Each point is compared with a multiple of the prototype: by angle, its projection.
    multiple = np.full(len(out), 0 if by_angle else 1, np.float32)
    if by_angle:
        for d in range(len(sample)):
            coordinate = np.float32(prototype[d])
            for i in range(len(out)):
                multiple[i] += coordinate * sample[d, i]
    out[:] = 0
    for d in range(len(sample)):
        coordinate = np.float32(prototype[d])
        for i in range(len(out)):
            out[i] += (sample[d, i] - multiple[i] * coordinate) ** 2
    for i in range(len(out)):
        out[i] = min(out[i], least[i])


@partial(inline, fastmath={"reassoc"})
def _total(values: Array) -> float:
    total: Any = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@inline
def _pick(cumulative: Array, draw: float) -> int:
    """The index that a draw from [0, 1) selects, given the cumulative weights."""
    target = draw * cumulative[-1]
    index = 0
    for i in range(len(cumulative) - 1):
        index += cumulative[i] <= target
    return index


@kernel
def _seed(sample: Array, draws: Array, by_angle: bool) -> Array:
    """`draws` has a row for each prototype, and a column for each of its candidates."""
    dimensions, count = sample.shape
    prototypes = np.empty((len(draws), dimensions))
    candidate = np.empty(dimensions)
    least = np.full(count, np.inf, np.float32)
    trial = np.empty(count, np.float32)
    # The first prototype is one uniform draw. Later draws are weighted by the misfit.
    cumulative = np.arange(1.0, count + 1)
    for j in range(len(draws)):
        own_draws = draws[j, :1] if j == 0 else draws[j]
        lowest = np.inf
        for draw in own_draws:
            set_prototype(candidate, sample[:, _pick(cumulative, draw)], by_angle)
            _misfit_with(sample, candidate, by_angle, least, trial)
            total = _total(trial)
            if total < lowest:
                lowest = total
                set_prototype(prototypes[j], candidate, False)
        _misfit_with(sample, prototypes[j], by_angle, least, trial)
        running = 0.0
        for i in range(count):
            least[i] = trial[i]
            running += trial[i]
            cumulative[i] = running
    return prototypes
