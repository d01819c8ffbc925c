"""One cell's tallies under one scorer: their data-set scores, and the threshold they choose."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from harness.jit.types import Array
from harness.results.statistics.intervals import influence_terms
from harness.scores.declaration import Scorer
from harness.study.folds import Folds


class Fit(NamedTuple):
    """What a scorer makes of the mean tally of some photos."""

    scores: dict[str, float]
    level: int = 0  # The place of the best threshold among the scorer's.
    threshold: float = np.nan
    at_threshold: float = np.nan  # The score that is reached there.


@dataclass(frozen=True)
class Pooled:
    tally: Array  # The mean over images and seeds.
    fit: Fit
    # Scores that single trials have once the threshold is known: (images, seeds).
    of_trials: dict[str, Array] = field(default_factory=dict)
    # For the other scores: (images,).
    terms: dict[str, Array] = field(default_factory=dict)
    # One for each row of Folds.weights.
    fold_fits: list[Fit] = field(default_factory=list)
    held_out: Array | None = None  # Each image's counts at the threshold of its fold.
    kept: Array | None = None  # (images, seeds, size), if the scorer keeps its tallies.


def fit(scorer: Scorer, tally: Array, level: int | None = None) -> Fit:
    """Pool a mean tally, at the threshold with index `level` or else at the best one."""
    pooled = (
        {name: float(value) for name, value in scorer.pool(tally).items()}
        if scorer.pool
        else {}
    )
    threshold = scorer.threshold
    if threshold is None:
        return Fit(pooled)
    curve = threshold.score_of(threshold.counts(tally))
    is_lower_better = scorer.scores[threshold.score].lower_is_better
    is_fixed = level is not None
    if level is None:
        level = _middle_of_peak(-curve if is_lower_better else curve)
    value, reached = float(threshold.values_in(tally)[level]), float(curve[level])
    scores = {threshold.score: reached, f"{threshold.score}_threshold": value}
    return Fit(pooled | scores if is_fixed else scores | pooled, level, value, reached)


def _middle_of_peak(curve: Array) -> int:
    """Where thresholds tie, the middle one leaves the most room on other photos."""
    first = last = int(curve.argmax())
    while last + 1 < len(curve) and curve[last + 1] == curve[first]:
        last += 1
    return (first + last) // 2


class Tallies(NamedTuple):
    """One configuration's tallies, each list over images and then seeds."""

    scored: list[Array]
    training: list[Array]  # From the split that selects, if there is one.


def pool_cell(
    scorer: Scorer,
    tallies: Tallies,
    reference: Tallies | None,
    seeds: int,
    folds: Folds | None,
    with_terms: bool,
) -> Pooled:
    """For perturbed images, `reference` has the unperturbed tallies, which set thresholds."""
    parts = [*tallies, *(reference or ())]
    # Together, so that they have the same thresholds.
    stacked = scorer.stack([tally for part in parts for tally in part])
    stacked = stacked.reshape(-1, seeds, stacked.shape[1])
    own, *others_by_seed = np.split(
        stacked, np.cumsum([len(p) // seeds for p in parts[:-1]])
    )
    by_image = own.mean(axis=1, dtype=np.float64)
    training, *unperturbed = (
        each.mean(axis=1, dtype=np.float64) for each in others_by_seed
    )
    mean = by_image.mean(axis=0)
    level = fit(scorer, unperturbed[0].mean(axis=0)).level if reference else None
    whole = fit(scorer, mean, level)

    threshold, of_trials = scorer.threshold, {}
    if threshold and threshold.measure is None:
        of_trials[threshold.score] = threshold.counts(own)[:, :, whole.level, 0]
    others = [
        name
        for name, score in scorer.scores.items()
        if score.pooled and score.role == "ranks" and name not in of_trials
    ]
    terms = terms_of(scorer, by_image, others, level) if with_terms and others else {}

    fold_fits, held_out = [], None
    if folds:
        means = folds.weights @ (training if len(training) else by_image)
        fold_levels: list[int | None] = [None] * len(means)
        if reference:
            selecting = unperturbed[1 if len(training) else 0]
            fold_levels = [
                fit(scorer, each).level for each in folds.weights @ selecting
            ]
        fold_fits = list(map(partial(fit, scorer), means, fold_levels, strict=True))
    if folds and threshold:
        levels = np.array([each.level for each in fold_fits])[folds.of_image]
        held_out = threshold.counts(by_image)[np.arange(len(own)), levels]
    kept = own if scorer.keeps_tallies else None
    return Pooled(mean, whole, of_trials, terms, fold_fits, held_out, kept)


def terms_of(
    scorer: Scorer, by_image: Array, names: list[str], level: int | None = None
) -> dict[str, Array]:
    return influence_terms(
        by_image, lambda tally: fit(scorer, tally, level).scores, names
    )
