"""Choosing a cell and a threshold on some photos, and scoring that choice on the others."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from harness.core.family import FAMILIES
from harness.core.registry import NONE
from harness.jit.types import Array
from harness.results.gathering import Gathered
from harness.results.pooling import fit
from harness.results.statistics.intervals import influence_terms
from harness.results.uncertainty import IntervalEstimator
from harness.scores.declaration import Scorer, Threshold
from harness.study.folds import Folds

Measure = Callable[[Array], Array]

ANY_METHOD = "any"
_COLUMNS = [
    *("finds", "method", "score", "held_out", "held_out_low", "held_out_high"),
    *("in_sample", "cell", "threshold", "tried", "chosen"),
]


@dataclass(frozen=True)
class _Candidate:
    name: str
    merits: (
        Array  # On the photos that choose for each fold, and last on all that choose.
    )
    held_out: Array  # Each photo's counts, at the threshold that was chosen without it.
    in_sample: float
    threshold: float


def held_out_table(
    family: str,
    cells: pd.DataFrame,
    by: str,
    sign: int,
    scorer: Scorer | None,
    gathered: Gathered,
    folds: Folds,
    estimator: IntervalEstimator,
) -> pd.DataFrame:
    """A row for each method, and a row "any" that chooses the method too.

    `cells` are rows of the summary, best first, indexed by their place in the plan. `scorer`
    is the one that gives the score `by`.
    """
    threshold = scorer.threshold if scorer and FAMILIES[family].decide else None
    measure = _measure(scorer, threshold, by)
    by_method = defaultdict(list)
    for place, cell in zip(cells.index, cells.to_dict("records"), strict=True):
        candidate = _candidate(
            cell["cell"], place, by, sign, scorer, threshold, gathered, folds
        )
        if candidate:
            by_method[ANY_METHOD].append(candidate)
            names = [cell[axis] for axis in ("algorithm", "space", "distance")]
            by_method[" ".join(name for name in names if name != NONE)].append(
                candidate
            )
    rows = []
    for method, candidates in by_method.items():
        score = threshold.score if threshold else by
        row, counts = _choose(candidates, folds, is_split=gathered.training is not None)
        interval = estimator.estimate(score, _terms(counts, measure))
        for suffix, value in zip(("", "_low", "_high"), interval, strict=True):
            row[f"held_out{suffix}"] = float(value)
        rows.append({"finds": family, "method": method, "score": score, **row})
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(chosen=folds.how)
    return table.sort_values("held_out", ascending=sign < 0, kind="stable")


def _candidate(
    name: str,
    place: int,
    by: str,
    sign: int,
    scorer: Scorer | None,
    threshold: Threshold | None,
    gathered: Gathered,
    folds: Folds,
) -> _Candidate | None:
    """None for a cell that missed any of the photos that choose."""
    pooled = gathered.pooled[place].get(scorer.name) if scorer else None
    choosing = (gathered.training or gathered).scores
    if pooled and by in pooled.fit.scores:
        scores = np.array([each.scores[by] for each in pooled.fold_fits])
    elif by in choosing:
        scores = folds.weights @ choosing[by][:, place].mean(axis=1)
    else:
        return None
    if not len(scores) or np.isnan(scores).any():
        return None
    if threshold and pooled and pooled.held_out is not None:
        final = pooled.fold_fits[-1]
        return _Candidate(
            name, sign * scores, pooled.held_out, final.at_threshold, final.threshold
        )
    if by in gathered.scores:
        own = gathered.scores[by][:, place].mean(axis=1)[:, None]
    elif pooled and pooled.kept is not None:
        own = pooled.kept.mean(axis=1, dtype=np.float64)
    else:
        assert pooled is not None
        own = pooled.terms[by][:, None]
    return _Candidate(name, sign * scores, own, scores[-1], np.nan)


def _choose(
    candidates: list[_Candidate], folds: Folds, is_split: bool
) -> tuple[dict[str, Any], Array]:
    """The choice on all photos, and each photo's counts under the choice of its fold."""
    *for_folds, for_all = np.argmax([each.merits for each in candidates], axis=0)
    # Chosen on all photos, the winner is the first of the ranking, however sums are rounded.
    winner = candidates[for_all if is_split else 0]
    counts = np.empty_like(winner.held_out, np.float64)
    for fold, chosen in enumerate(for_folds):
        in_fold = folds.of_image == fold
        counts[in_fold] = candidates[chosen].held_out[in_fold]
    row = {
        "in_sample": winner.in_sample,
        "cell": winner.name,
        "threshold": winner.threshold,
        "tried": len(candidates),
    }
    return row, counts


def _measure(
    scorer: Scorer | None, threshold: Threshold | None, by: str
) -> Measure | None:
    """How the mean of the photos' counts gives the score, unless it is the score."""
    if threshold:
        return threshold.measure
    if (
        scorer
        and scorer.keeps_tallies
        and by in scorer.scores
        and scorer.scores[by].pooled
    ):
        return partial(_pooled_score, scorer, by)
    return None


def _pooled_score(scorer: Scorer, name: str, tally: Array) -> Array:
    return np.asarray(fit(scorer, tally).scores[name])


def _terms(counts: Array, measure: Measure | None) -> Array:
    if measure is None:
        return counts[:, 0]
    return influence_terms(counts, lambda mean: {"": float(measure(mean))}, [""])[""]
