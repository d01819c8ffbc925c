"""Batch clustering by Lloyd's algorithm.

A prototype is its class's mean or, by angle, its class's first eigenvector.
"""

from typing import NamedTuple

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.clustering.moments import COUNT, fit_prototypes, zero_moments
from harness.methods.clustering.points import Points, assign, points_of
from harness.methods.clustering.prototypes import (
    best_fitting,
    seed_prototypes,
    set_prototype,
)

# Both as in scikit-learn.
_TOLERANCE = 1e-4
_MOST_ROUNDS = 300

# Prototypes creep the same way for many rounds. Carrying on that way halves the rounds.
_MOMENTUM = 0.7
_GROWTH = 12  # From one sample's size to the next.


class Clustering(NamedTuple):
    labels: Array  # (points,)
    prototypes: Array  # (k, coordinates)


def cluster(
    points: Points,
    k: int,
    rng: np.random.Generator,
    by_angle: bool = False,
    starts: int = 1,
) -> Clustering:
    """The labels and the prototypes, converged on all points.

    It converges on a small sample first, and then on a larger one, which leaves few
    rounds for the whole.
    """
    size = max(1024, 64 * k)
    sample = points.sample(size, rng)
    spread = spread_of(sample, by_angle)
    tries = []
    for _ in range(starts):
        seeds = seed_prototypes(sample, k, rng, by_angle)
        tries.append(lloyd(points_of(sample), seeds, by_angle, spread).prototypes)
    prototypes = best_fitting(sample, tries, by_angle)

    size *= _GROWTH
    while size < points.size / 4:
        larger = points_of(points.sample(size, rng))
        _, prototypes = lloyd(larger, prototypes, by_angle, spread / 2, _MOMENTUM)
        size *= _GROWTH
    return lloyd(points, prototypes, by_angle, spread, _MOMENTUM)


def spread_of(sample: Array, by_angle: bool) -> float:
    """The scale for the test of convergence.

    It is the mean variance of a coordinate, or the squared angle from one line.
    """
    if not by_angle:
        return float(sample.var(axis=1, dtype=np.float64).mean())
    energies = np.linalg.eigvalsh(sample.astype(np.float64) @ sample.T)
    if not energies.any():
        return 0.0
    squared_angle = float(1 - energies[-1] / energies.sum())
    # Dark pixels keep lines trembling long after the labels have settled, so their test
    # is looser.
    return 4 * squared_angle


def lloyd(
    points: Points, start: Array, by_angle: bool, spread: float, momentum: float = 0.0
) -> Clustering:
    """Rounds from given prototypes, until squared moves sum to 1e-4 of the spread."""
    prototypes = np.array(start, np.float64)
    k, dimensions = prototypes.shape
    labels = np.full(points.size, -1, np.int32)
    moments = zero_moments(k, dimensions, by_angle)
    tolerance = _TOLERANCE * spread
    for _ in range(k):
        _converge(points, prototypes, by_angle, tolerance, momentum, labels, moments)
        empty = np.flatnonzero(moments[:, COUNT] == 0)
        if not len(empty) or not _refill(points, prototypes, empty, labels, by_angle):
            break
    return Clustering(labels, prototypes)


@kernel
def _converge(
    points: Points,
    prototypes: Array,
    by_angle: bool,
    tolerance: float,
    momentum: float,
    labels: Array,
    moments: Array,
) -> None:
    """It ends on an assignment, so that the labels are those of the prototypes."""
    last_fit = prototypes.copy()
    shift = np.inf
    overshoot = 0.0
    for turn in range(_MOST_ROUNDS + 1):
        moved = assign(points, prototypes, by_angle, labels, moments)
        settled = moved == 0 and overshoot == 0
        if settled or shift <= tolerance or turn == _MOST_ROUNDS:
            return
        shift = fit_prototypes(prototypes, moments, by_angle)
        creeping = shift > tolerance and 0 < turn < _MOST_ROUNDS // 4
        overshoot = momentum if creeping else 0.0
        _carry_on(prototypes, last_fit, overshoot, moments, by_angle)


@inline
def _carry_on(
    prototypes: Array, last_fit: Array, share: float, moments: Array, by_angle: bool
) -> None:
    """Take each prototype further by a share of its move, and update `last_fit`."""
    for j in range(len(prototypes)):
        for d in range(prototypes.shape[1]):
            move = prototypes[j, d] - last_fit[j, d]
            last_fit[j, d] = prototypes[j, d]
            if moments[j, COUNT]:
                prototypes[j, d] += share * move
        set_prototype(prototypes[j], prototypes[j], by_angle)


def _refill(
    points: Points, prototypes: Array, empty: Array, labels: Array, by_angle: bool
) -> bool:
    """Move empty classes to the points that fit worst, and tell whether any moved."""
    worst = _worst_points(points, prototypes, labels, by_angle)
    worst = worst[worst >= 0][: len(empty)]
    for j, point in zip(empty, points.take(worst).T, strict=False):
        prototypes[j] = point / np.linalg.norm(point) if by_angle else point
    return len(worst) > 0


@kernel
def _worst_points(
    points: Points, prototypes: Array, labels: Array, by_angle: bool
) -> Array:
    """The index of each class's farthest point, or −1 if all fit to within rounding."""
    worst = np.full(len(prototypes), -1)
    largest_error = np.zeros(len(prototypes))
    for y in range(points.height):
        for x in range(points.width):
            index = y * points.width + x
            at = y * points.pitch + x
            j = labels[index]
            squared_length = projection = squared_distance = 0.0
            for d in range(len(points.offsets)):
                value = np.float64(points.values[points.offsets[d] + at])
                squared_length += value**2
                projection += value * prototypes[j, d]
                squared_distance += (value - prototypes[j, d]) ** 2
            error = squared_length - projection**2 if by_angle else squared_distance
            if error > max(largest_error[j], 1e-6 * squared_length):
                worst[j] = index
                largest_error[j] = error
    return worst
