"""Opening results of format 1. What it lacks is made from what it has, and nothing is lost."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from harness.core.family import FAMILIES, Decision
from harness.core.method import Choice
from harness.errors import UsageError
from harness.results.charts import charts_of
from harness.results.layers import PHOTO, RESULT, TRUTH
from harness.results.manifest import describe_families, describe_scores
from harness.results.model import FORMAT, model_of
from harness.results.pooling import terms_of
from harness.results.results import Results
from harness.results.winners import as_saved, decision_for, threshold_scorer
from harness.scores.declaration import SCORERS, Scorer, signature
from harness.study.experiment import config_of

# Format 1 gave the scores at one threshold these names in its table of tuning.
_TUNED_SCORES = {"fom at one threshold": "fom_ods", "boundary F": "ods"}
_NAMED_NO_WINNER = "badness"  # It ranked segmenters where there was no truth.


def from_format_1(old: dict[str, Any], parts: dict[str, Any]) -> Results:
    config = config_of(old)
    built_in = {name: each for name, each in SCORERS.all().items() if each.is_built_in}
    names = config["scores"] or []
    scorers = [
        Choice(built_in[name], tuple(config.get(name, {}).items()))
        for name in names
        if name in built_in
    ]
    terms = _terms(parts["counts"], set(parts["summary"]["cell"]))
    results = Results(_manifest(old, config, scorers), terms=terms, **parts)
    if "tuning" in results.extras:
        results.extras["tuning"] = results.extras["tuning"].replace(
            {"score": _TUNED_SCORES}
        )
    if "controls" in results.extras:
        controls = results.extras["controls"]
        by = {family: each["by"] for family, each in old["rankings"].items()}
        measured = {
            family: old["stands_for"].get(name, name) for family, name in by.items()
        }
        controls["score"] = controls["finds"].map(measured)
    if results.is_timed:
        for family in results.rankings:
            with suppress(UsageError):  # A method of the user's that is not loaded.
                results.models[family] = _model(results, scorers, family)
    results.charts = charts_of(results, [each.method for each in scorers])
    return results


def as_layers(examples: pd.DataFrame) -> pd.DataFrame:
    """Pictures were once titled by their cell: first its result, and then its errors."""
    if "cell" in examples:
        return examples
    is_shared = examples["title"].isin([PHOTO, TRUTH])
    is_features = examples["title"] == "Features"
    is_second = examples.duplicated(["finds", "image", "title"])
    cells = examples["title"].mask(is_shared, "")
    titles = examples["title"].where(
        is_shared | is_features, np.where(is_second, "Errors", RESULT)
    )
    return examples.assign(
        cell=cells.mask(is_features, examples["note"].str.removeprefix("of ")),
        title=titles,
        thresholds=[()] * len(examples),
    )


def _manifest(
    old: dict[str, Any], config: dict[str, Any], scorers: list[Choice[Scorer]]
) -> dict[str, Any]:
    scores = describe_scores([each.method for each in scorers], old["columns"])
    for name, score in scores.items():
        if score["scorer"] is None and name in old["columns"]:
            score["lower_is_better"] = name in old["lower_is_better"]
            score["needs_truth"] = name not in old["without_truth"]
    version = f"colour-harness:{old['versions']['colour-harness']}"
    signatures = {
        each.method.name: signature(each.method.name, each.options).rpartition("|")[0]
        + f"|{version}"
        for each in scorers
    }
    was_default = old["config"].get("scores") is None and not old["config"]["rank_by"]
    rankings = {
        family: ranking
        | {"names_winner": not (was_default and ranking["by"] == _NAMED_NO_WINNER)}
        for family, ranking in old["rankings"].items()
    }
    has_truth = any(score["needs_truth"] for score in scores.values())
    return old | {
        "format": FORMAT,
        "config": config,
        "data": old["data"] | {"has_truth": has_truth},
        "signatures": signatures
        if config.get("predictions")
        else old["signatures"] | signatures,
        "scores": scores,
        "rankings": rankings,
        "families": describe_families(FAMILIES.all()),
    }


def _terms(counts: pd.DataFrame, cells: set[str]) -> pd.DataFrame:
    rows = []
    images = counts["image"].nunique()
    for (cell, name), own in counts.groupby(["cell", "scorer"], sort=False):
        if cell in cells and own["image"].nunique() == images:
            scorer = SCORERS[str(name)]
            tallies = np.array(list(own["tally"]), np.float64)
            by_image = tallies[: len(tallies) // images * images].reshape(
                images, -1, tallies.shape[1]
            )
            pooled = [each for each, score in scorer.scores.items() if score.pooled]
            terms = terms_of(scorer, by_image.mean(axis=1), pooled)
            rows += [(cell, score, values) for score, values in terms.items()]
    return pd.DataFrame(rows, columns=["cell", "score", "terms"])


def _model(
    results: Results, scorers: list[Choice[Scorer]], family: str
) -> dict[str, Any]:
    """Its thresholds were shares of each map's maximum, and it never thinned."""
    best, tuned = results.best(family), results.tuned(family)
    found = decision_for(
        results, threshold_scorer(results, scorers, family), best["cell"]
    )
    decision = found and Decision(found.threshold, relative=True)
    if decision and tuned is not None and pd.notna(tuned["threshold"]):
        decision = replace(decision, threshold=float(tuned["threshold"]))
    model = model_of(best, int(results.trials["seed"].iloc[0]), decision)
    return as_saved(model, family, photo="", plugins=())
