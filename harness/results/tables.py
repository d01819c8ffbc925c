"""From gathered outcomes to tables: a row for each trial, and a row for each cell."""

from typing import Any

import numpy as np
import pandas as pd

from harness.core.family import FAMILIES
from harness.results.gathering import FAILED, OK, STATUSES, Gathered
from harness.results.pooling import Pooled
from harness.results.uncertainty import IntervalEstimator
from harness.study.plan import KEYS, Plan, Predictor


def trial_table(gathered: Gathered, plan: Plan) -> pd.DataFrame:
    asked = np.s_[:, : len(plan.predictors)]
    status = gathered.status[asked]
    image, cell, seed = np.indices(status.shape).reshape(3, -1)

    def repeated(values: Any, indices: Any) -> Any:
        return pd.Series(values).array.take(indices)

    columns = {"image": repeated(plan.images, image)}
    for key in KEYS:
        columns[key] = repeated([each.keys[key] for each in plan.predictors], cell)
    columns["seed"] = np.array(plan.seeds)[seed]
    columns["status"] = repeated(STATUSES, status.ravel())
    columns["reason"] = gathered.reasons[asked].ravel()
    for name, values in gathered.scores.items():
        columns[name] = values[asked].ravel()
    return pd.DataFrame(columns)


def cell_table(gathered: Gathered, plan: Plan) -> pd.DataFrame:
    """The plan's predictors and baselines, in its order.

    Seeds are averaged first: the unit of evidence is the image. A cell that missed any trial
    has no mean.
    """
    cells, estimator = plan.with_baselines, IntervalEstimator(plan)
    described = pd.DataFrame(
        each.keys | {"cell": each.name, "finds": each.finds, "change": each.condition}
        for each in cells
    )
    columns = _outcome_columns(gathered)
    is_whole = columns["status"] == "ok"
    for name, values in gathered.scores.items():
        if name == "seconds":
            continue
        interval = estimator.estimate(
            name, np.where(is_whole, values.mean(axis=2), np.nan)
        )
        columns[name], columns[f"{name}_low"], columns[f"{name}_high"] = interval
        if len(plan.seeds) > 1:
            columns[f"{name}_seed_sd"] = values.mean(axis=0).std(axis=1, ddof=1)
    for index in np.flatnonzero(is_whole).tolist():
        for name, value in _pooled_scores(gathered, plan, index, estimator).items():
            columns.setdefault(name, np.full(len(cells), np.nan))[index] = value
    return pd.concat([described, pd.DataFrame(columns)], axis=1)


def _outcome_columns(gathered: Gathered) -> dict[str, Any]:
    _, cells, seeds = gathered.status.shape
    by_cell = gathered.status.transpose(1, 0, 2).reshape(cells, -1)
    worst_image, worst_seed = np.divmod(by_cell.argmax(axis=1), seeds)
    return {
        "status": np.array(STATUSES)[by_cell.max(axis=1)],
        "reason": gathered.reasons[worst_image, np.arange(cells), worst_seed],
        "n": (gathered.status == OK).all(axis=2).sum(axis=0),
        "failed": (by_cell == FAILED).sum(axis=1),
        "seconds": gathered.scores["seconds"].mean(axis=(0, 2)),
    }


def _pooled_scores(
    gathered: Gathered, plan: Plan, cell: int, estimator: IntervalEstimator
) -> dict[str, float]:
    scores: dict[str, Any] = {}
    has_threshold = FAMILIES[plan.with_baselines[cell].finds].decide is not None
    for pooled in gathered.pooled[cell].values():
        scores |= pooled.fit.scores
        for name, terms in pooled.terms.items():
            _, low, high = estimator.estimate(name, terms)
            scores[f"{name}_low"], scores[f"{name}_high"] = low, high
        if not has_threshold:
            for name in pooled.of_trials:
                scores.pop(f"{name}_threshold")
    return scores


def _get_reported_pools(
    gathered: Gathered, plan: Plan
) -> list[tuple[Predictor, dict[str, Pooled]]]:
    """Pair each predictor and baseline with its pooled tallies. References are not reported."""
    pairs = list(zip(plan.with_baselines, gathered.pooled, strict=True))
    del pairs[len(plan.predictors) : len(plan.predictors) + len(plan.references)]
    return pairs


def curve_table(gathered: Gathered, plan: Plan) -> pd.DataFrame:
    rows = [
        (cell.name, scorer, pooled.tally)
        for cell, by_scorer in _get_reported_pools(gathered, plan)
        for scorer, pooled in by_scorer.items()
    ]
    return pd.DataFrame(rows, columns=["cell", "scorer", "tally"])


def count_table(gathered: Gathered, plan: Plan) -> pd.DataFrame:
    rows = [
        (image, cell.name, seed, scorer, tally)
        for cell, by_scorer in _get_reported_pools(gathered, plan)
        for scorer, pooled in by_scorer.items()
        if pooled.kept is not None
        for image, by_seed in zip(plan.images, pooled.kept, strict=True)
        for seed, tally in zip(plan.seeds, by_seed, strict=True)
    ]
    return pd.DataFrame(rows, columns=["image", "cell", "seed", "scorer", "tally"])


def image_table(plan: Plan) -> pd.DataFrame:
    """Return each image's group, and the digests that identify it across runs."""
    # A generated scene is the same scene under any noise or lighting, as its truth shows.
    items, is_generated = plan.survey.items, plan.dataset.is_generated
    return pd.DataFrame(
        {
            "image": plan.images,
            "group": plan.grouping.ids,
            "image_digest": [
                "" if is_generated else item.image_digest for item in items
            ],
            "truth_digest": [item.truth_digest for item in items],
        }
    )


def term_table(gathered: Gathered, plan: Plan) -> pd.DataFrame:
    rows = [
        (cell.name, score, terms)
        for cell, by_scorer in zip(plan.predictors, gathered.pooled, strict=False)
        for pooled in by_scorer.values()
        for score, terms in sorted(pooled.terms.items())
    ]
    return pd.DataFrame(rows, columns=["cell", "score", "terms"])


def ranked(summary: pd.DataFrame, rankings: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Each family's cells, best first. It keeps the index, which is their place in the plan."""
    rank = pd.Series(np.nan, summary.index)
    for family, ranking in rankings.items():
        # Photos that are changed alike are compared with each other.
        scores = summary[summary["finds"] == family].groupby("change")[ranking["by"]]
        rank.update(scores.rank(method="min", ascending=ranking["lower_is_better"]))
    summary = summary.copy()
    summary.insert(list(summary).index("status"), "rank", rank.astype("Int64"))
    return summary.sort_values(["finds", "change", "rank", "status"], kind="stable")
