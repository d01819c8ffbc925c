"""Reduction of the configurations on each side of a comparison to one score per image."""

import numpy as np
import pandas as pd

from harness.jit.types import Array
from harness.results.results import Results
from harness.study.claims import Comparison


def compute_side_scores(
    results: Results, comparison: Comparison, first: pd.Index, second: pd.Index
) -> tuple[Array, Array]:
    """Return the per-image scores of the configurations `first` and `second`."""

    def get_values(score: str, cells: pd.Index) -> Array:
        return results.per_image(score)[cells].to_numpy()

    def reduce_side(score: str, cells: pd.Index) -> Array:
        if comparison.take == "mean":
            return get_values(score, cells).mean(axis=1)
        criterion = comparison.select_by or comparison.score
        merit = results.sign(criterion) * get_values(criterion, cells)
        return _select_by_row(get_values(score, cells), merit.argmax(axis=1))

    first_scores = reduce_side(comparison.score, first)
    if comparison.match is None:
        return first_scores, reduce_side(comparison.score, second)
    target = reduce_side(comparison.match, first)[:, None]
    candidates = get_values(comparison.match, second)
    # The difference is relative, because segment counts span orders of magnitude.
    mismatch = abs(candidates - target) / (abs(candidates) + abs(target) + 1e-12)
    second_scores = get_values(comparison.score, second)
    return first_scores, _select_by_row(second_scores, mismatch.argmin(axis=1))


def _select_by_row(values: Array, column_indices: Array) -> Array:
    return values[np.arange(len(values)), column_indices]
