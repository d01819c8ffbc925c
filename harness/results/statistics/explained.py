"""What explains the scores: the choice of each axis, and the scores that need no truth."""

from functools import cache
from itertools import permutations
from statistics import fmean

import numpy as np
import pandas as pd

from harness.core.registry import AXES
from harness.jit.types import Array
from harness.results.statistics.intervals import Interval, mean_interval


def variation_shares(cells: pd.DataFrame, score: str) -> pd.Series:
    """Each axis's share of the variance between the cells' means.

    A grid with gaps confounds its axes, so each gets its mean gain in R² over all orders of
    adding them.
    """
    values = cells[score].to_numpy(float) - cells[score].mean()

    @cache
    def explained(axes: frozenset[str]) -> float:
        if not axes or not values.any():
            return 0.0
        design = pd.get_dummies(cells[sorted(axes)]).to_numpy(float)
        fitted = design @ np.linalg.lstsq(design, values)[0]
        return float(fitted @ fitted / (values @ values))

    def gain(order: tuple[str, ...], axis: str) -> float:
        before = frozenset(order[: order.index(axis)])
        return explained(before | {axis}) - explained(before)

    orders = list(permutations(AXES))
    shares = {axis: fmean(gain(order, axis) for order in orders) for axis in AXES}
    shares["parameters and interactions"] = 1 - sum(shares.values())
    return pd.Series(shares).clip(lower=0)


def rank_correlation(
    first: pd.DataFrame, second: pd.DataFrame, groups: Array | None = None
) -> Interval:
    """Spearman's correlation across the cells of one image, averaged over the images."""
    a, b = _centred_ranks(first), _centred_ranks(second)
    scale = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    varies = scale > 0
    correlations = (a * b).sum(axis=1)[varies] / scale[varies]
    if not varies.any():
        return mean_interval(np.array([np.nan]))
    groups = None if groups is None else pd.factorize(groups[varies])[0]
    interval = mean_interval(correlations, groups)
    return Interval(*np.clip(interval, -1, 1))


def _centred_ranks(scores: pd.DataFrame) -> Array:
    return scores.rank(axis=1).to_numpy() - (scores.shape[1] + 1) / 2
