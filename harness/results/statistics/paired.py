"""Intervals for several paired differences that hold together, by a max-statistic bootstrap.

Each draw weights the images' residuals at random, the same for all comparisons, and notes
the largest t that results. So comparisons that move together cost little, where Bonferroni's
correction would charge for each. The weights are Gaussian and scaled to unit length, which
makes a draw a rotation of the data: it stays calibrated with few images.
"""

from functools import lru_cache

import numpy as np

from harness.jit.types import Array
from harness.results.statistics.intervals import (
    ALPHA,
    aggregate_groups,
    standard_error,
    student_quantile,
)

DRAWS = 2000
_AT_ONCE = 512  # Images or comparisons, which bounds the memory.


def projections(residuals: Array) -> Array:
    """(columns, draws): each column of (images, columns) along each random direction."""
    images = len(residuals)
    along = np.zeros((residuals.shape[1], DRAWS))
    sums, squares = np.zeros(DRAWS), np.zeros(DRAWS)
    for first in range(0, images, _AT_ONCE):
        block = residuals[first : first + _AT_ONCE]
        weights = _weights(first, len(block))
        along += block.T @ weights
        sums += weights.sum(axis=0)
        squares += np.square(weights).sum(axis=0)
    # Residuals sum to 0, so only the part of the weights that sums to 0 has any effect.
    return along / np.sqrt(squares - sums**2 / images)


@lru_cache(2)
def _weights(first: int, images: int) -> Array:
    return np.random.default_rng([0, first]).standard_normal((images, DRAWS))


def critical_t(shares: Array, images: int, alpha: float = ALPHA) -> float:
    """From each draw's largest share of a sum of squares, the t that `alpha` of them exceed."""
    share = min(float(np.quantile(shares, 1 - alpha)), 1 - 1e-9)
    t = np.sqrt((images - 2) * share / (1 - share))
    return max(float(t), student_quantile(images))


def joint_margins(differences: Array, groups: Array | None = None) -> Array:
    """The half-widths of the intervals for the means of the columns of (images, n)."""
    if groups is not None:
        differences = aggregate_groups(differences, groups)
    images, count = differences.shape
    if images < 2:
        return np.full(count, np.nan)
    critical = student_quantile(images, ALPHA / max(count, 1))  # Bonferroni's bound.
    if count > 1 and images > 2:
        largest = np.zeros(DRAWS)
        for first in range(0, count, _AT_ONCE):
            block = differences[:, first : first + _AT_ONCE]
            residuals = block - block.mean(axis=0)
            lengths = np.linalg.norm(residuals, axis=0)
            shares = projections(residuals / np.where(lengths > 0, lengths, 1)) ** 2
            largest = np.maximum(largest, shares.max(axis=0))
        critical = min(critical, critical_t(largest, images))
    return critical * standard_error(differences)
