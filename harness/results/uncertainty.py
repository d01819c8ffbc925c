"""The one estimator behind every interval of a single score, in the headline and the tables."""

from functools import cached_property

import numpy as np

from harness.core.cell import Cell
from harness.core.family import FAMILIES, FEWEST_IMAGES
from harness.core.words import counted
from harness.jit.types import Array
from harness.results.statistics.intervals import Interval, compute_margin
from harness.study.plan import Plan

_SCRIBBLES = (
    "scribbles leave out the borders and the hard pixels, so they cannot estimate the score "
    "on whole images"
)


class IntervalEstimator:
    """Estimates intervals that count the plan's groups, and stay within a score's range."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._groups = plan.grouping.ids
        self._declarations = {
            name: (score, choice.method)
            for choice in plan.scorers
            for name, score in choice.method.scores.items()
        }

    def estimate(self, score_name: str, values: Array) -> Interval:
        """Return the interval for `values`, which has a row of scores or terms per image."""
        score, scorer = self._declarations.get(score_name, (None, None))
        is_pooled = bool(score and score.pooled)
        mean = values.mean(axis=0)
        if self.explain_missing_interval(score_name):
            return Interval(mean, mean * np.nan, mean * np.nan)
        if is_pooled and scorer and scorer.truth == "classes":
            margin = compute_margin(values, self._groups, self._class_weights)
            # For the score on as many new images. Cross-validation's own interval is too
            # narrow, since it overlooks how the fitted model varies.
            margin = margin * np.sqrt(2) if self._fits_classifiers else margin
        else:
            margin = compute_margin(values, self._groups)
        # A pooled score's terms can lie outside its range, and say nothing about it.
        observed = mean[None] if is_pooled else values
        lower = np.where(observed.min(axis=0) >= 0, 0, -np.inf)
        is_unbounded = score is not None and score.lower_is_better
        upper = np.where(is_unbounded | (observed.max(axis=0) > 1 + 1e-6), np.inf, 1)
        return Interval(
            mean,
            np.maximum(mean - margin, lower),
            np.minimum(mean + margin, np.maximum(upper, mean)),
        )

    def explain_missing_interval(self, score_name: str) -> str | None:
        """Return why no interval for this score would hold, or None if one does."""
        _, scorer = self._declarations.get(score_name, (None, None))
        if scorer is None or scorer.truth == "none":
            return None
        if self._plan.survey.truth.is_scribbles:
            return _SCRIBBLES
        table, group_count = self._plan.survey.class_table, self._plan.grouping.count
        if scorer.truth != "classes" or table is None or not table.classes.has_object:
            return None
        count = len(set(self._groups[table.pixels[:, 1] > 0]))
        if count >= min(FEWEST_IMAGES, group_count):
            return None
        unit = "image" if group_count == len(self._groups) else "group"
        return (
            f"the object is in only {count} of {counted(group_count, unit)}, and an "
            f"interval needs at least {FEWEST_IMAGES} with it"
        )

    @cached_property
    def _fits_classifiers(self) -> bool:
        return any(
            isinstance(each, Cell) and FAMILIES[each.finds].needs_classes
            for each in self._plan.predictors
        )

    @cached_property
    def _class_weights(self) -> Array | None:
        """Each image's share of the pixels of a scored class, summed over those classes."""
        table = self._plan.survey.class_table
        assert table is not None
        pixels = table.pixels[:, table.classes.scored]
        weights = (pixels / np.maximum(pixels.sum(axis=0), 1)).sum(axis=1)
        return weights if weights.any() else None
