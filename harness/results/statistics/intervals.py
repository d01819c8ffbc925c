"""The uncertainty of one score, from the spread of the images' own."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from harness.jit.types import Array

ALPHA = 0.05
_LONGEST_STEP = 0.1
_MAX_LEVERAGE = 0.99


class Interval(NamedTuple):
    mean: Array
    low: Array
    high: Array


def student_quantile(sample_size: float, alpha: float = ALPHA) -> float:
    return float(scipy.special.stdtrit(sample_size - 1, 1 - alpha / 2))


def standard_error(values: Array) -> Array:
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def aggregate_groups(
    values: Array, groups: Array, weights: Array | None = None
) -> Array:
    """Replace the rows of `values`, one for each image, with one for each group.

    The rows keep their mean, and their standard error is the cluster-robust one, with a
    correction for each group's leverage (CR2). `weights` is each image's share of a pooled
    score, if these differ.
    """
    leverages = _compute_leverages(groups, weights)
    count, mean = len(leverages), values.mean(axis=0)
    if count == len(values) and weights is None:
        return values
    totals = np.zeros((count, *values.shape[1:]))
    np.add.at(totals, groups, values - mean)
    corrections = np.sqrt((1 - 1 / count) / (1 - leverages.clip(max=_MAX_LEVERAGE)))
    residuals = (totals.T * corrections).T * count / len(values)
    return mean + residuals - residuals.mean(axis=0)


def compute_margin(values: Array, groups: Array, weights: Array | None = None) -> Array:
    """Return the half-width of Student's 95% interval for the mean over the first axis."""
    if groups.max() == 0:
        return np.full(values.shape[1:], np.nan)
    # Kish's effective sample size: unequal groups carry less information.
    effective_count = max(1 / np.square(_compute_leverages(groups, weights)).sum(), 2)
    error = standard_error(aggregate_groups(values, groups, weights))
    return student_quantile(effective_count) * error


def mean_interval(values: Array, groups: Array | None = None) -> Interval:
    """Return Student's 95% interval for the mean over images, the first axis."""
    mean = values.mean(axis=0)
    margin = compute_margin(
        values, np.arange(len(values)) if groups is None else groups
    )
    return Interval(mean, mean - margin, mean + margin)


def clip_difference(
    difference: float, margin: float, limit: float
) -> tuple[float, float]:
    """Return the interval of a difference, within the ±`limit` that the score allows."""
    limit = max(limit, abs(difference))
    return max(difference - margin, -limit), min(difference + margin, limit)


def _compute_leverages(groups: Array, weights: Array | None) -> Array:
    totals = np.bincount(groups, weights)
    return totals / totals.sum()


def influence_terms(
    tallies: Array, pool: Callable[[Array], Mapping[str, float]], names: Collection[str]
) -> dict[str, Array]:
    """For each data-set score, a term for each image, which stands in for its own score.

    The terms' mean is the score, and their spread gives its standard error (Hampel's
    influence function). A term is how fast the score moves as the pooled tally is drawn
    towards that image's. The step is about one standard error: a smaller one, such as the
    jackknife's, would take each small jump of a score such as AP for a steep slope.
    """
    mean = tallies.mean(axis=0)
    step = min(len(tallies) ** -0.5, _LONGEST_STEP)
    whole = pool(mean)
    moved = [pool(mean + step * (tally - mean)) for tally in tallies]
    terms = {}
    for name in set(names) & set(whole):
        slopes = np.array([scores[name] for scores in moved]) / step
        terms[name] = whole[name] + (slopes - slopes.mean())
    return terms
