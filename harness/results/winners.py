"""Each family's winner as a saved model, with the code that runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from harness.core.cell import Cell
from harness.core.family import FAMILIES, Decision
from harness.core.method import Choice
from harness.data.dataset import path_in_code
from harness.data.named import get_read_options
from harness.results.model import Model, model_of
from harness.results.pooling import fit
from harness.results.results import Results
from harness.scores.declaration import Scorer
from harness.study.plan import Plan

_ANY_PHOTO = "harness.staged_scene(0).pixels  # Or harness.read_image(path)."


def threshold_scorer(
    results: Results, scorers: Sequence[Choice[Scorer]], family: str
) -> Choice[Scorer] | None:
    """The scorer that sets a family's threshold: the one that ranks, or else the first that can."""
    if FAMILIES[family].decide is None:
        return None
    able = [
        each
        for each in scorers
        if each.method.threshold and family in each.method.judges
    ]
    by = results.rankings.get(family, {}).get("by")
    ranking = [each for each in able if by in each.method.scores]
    return next(iter(ranking or able), None)


def decision_for(
    results: Results, scorer: Choice[Scorer] | None, cell: str
) -> Decision | None:
    """At the threshold that suits the configuration best on all unperturbed images."""
    if scorer is None or scorer.method.threshold is None:
        return None
    tally = results.tallies(scorer.method.name).get(cell)
    if tally is None:
        return None
    threshold = fit(scorer.method, tally).threshold
    row = results.summary[results.summary["cell"] == cell]
    if row["change"].any():
        threshold = float(row[f"{scorer.method.threshold.score}_threshold"].iloc[0])
    return scorer.method.threshold.decision(threshold, scorer.options)


def saved_models(
    results: Results, plan: Plan, plugins: Sequence[Path]
) -> dict[str, Any]:
    models = {}
    for family in results.rankings:
        best = results.best(family) if results.names_winner(family) else None
        cell = None if best is None else plan.predictor_of(best)
        if best is not None and isinstance(cell, Cell) and not cell.learns:
            model = scored_model(results, plan, best, cell)
            photo = plan.dataset.items[0].python
            models[family] = as_saved(model, family, photo, plugins_of(cell, plugins))
    return models


def as_saved(
    model: Model, family: str, photo: str, plugins: Sequence[Path], loading: str = ""
) -> dict[str, Any]:
    """As model.json holds it. `photo` is an expression for a photo's pixels, if one is known.

    `loading` is an expression for a model that no call of `Model` can make.
    """
    output = FAMILIES[family].output
    if FAMILIES[family].decide and model.threshold is None:
        output = "strength"
    lines = ["import harness", ""]
    lines += [f"harness.load_plugins({path_in_code(path)})" for path in plugins]
    lines += [
        f"model = {loading or model.python()}",
        f"rgb = {photo or _ANY_PHOTO}",
        f"{output} = model.predict(rgb)",
    ]
    return {"model": model.settings(), "python": "\n".join(lines)}


def plugins_of(cell: Cell, plugins: Sequence[Path]) -> Sequence[Path]:
    """The files to load for a cell, which are none unless it has a method of the user's."""
    return () if cell.is_built_in else plugins


def scored_model(results: Results, plan: Plan, best: pd.Series, cell: Cell) -> Model:
    family = cell.finds
    scorer = threshold_scorer(results, plan.scorers, family)
    decision = decision_for(results, scorer, cell.name)
    name, score = results.rankings[family]["by"], None
    if scorer and scorer.method.threshold and decision:
        threshold = scorer.method.threshold
        tuned = results.tuned(family)
        if plan.training and tuned is not None and tuned["score"] == threshold.score:
            # Another split chose it, so these photos' score is the held-out one.
            decision = replace(decision, threshold=float(tuned["threshold"]))
            score = tuned["held_out"]
        elif threshold.measure and not cell.change:
            score = fit(
                scorer.method, results.tallies(scorer.method.name)[cell.name]
            ).at_threshold
        name = threshold.score
    if score is None:
        score = _with_first_seed(results, best, name)
    model = model_of(cell.keys, plan.seeds[0], decision)
    params = dict(plain_params(model, cell))
    level = best.get(f"{name}_threshold")
    if cell.has_hierarchy and pd.notna(level):  # All its levels were scored.
        params["algorithm.threshold"] = round(float(level), 6)
    read_options = get_read_options(plan.study.data)
    return replace(
        model,
        params=params,
        read_options=read_options,
        score_name=name,
        score=float(score),
    )


def _with_first_seed(results: Results, best: pd.Series, name: str) -> float:
    if name not in results.trials:
        return best[name]
    return results.first_seed(name)[best["cell"]].mean()


def plain_params(model: Model, cell: Cell) -> Mapping[str, Any]:
    """Without defaults that JSON cannot hold, such as arrays, which the tables have as text."""
    given = {
        f"{axis}.{name}": value
        for axis, choice in zip(
            ("space", "distance", "algorithm"), cell.choices, strict=True
        )
        for name, value in choice.settings
        if value is not choice.method.settable[name].default
        or isinstance(value, bool | int | float | str | None)
    }
    return {name: value for name, value in model.params.items() if name in given}
