"""The models of a winner that learns, and of its simpler rules, from all photos."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from harness.core.cell import Cell
from harness.core.family import FAMILIES
from harness.data.dataset import path_in_code
from harness.data.named import get_read_options
from harness.engine.batch import Run
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.methods.classes.features import classifier_of
from harness.results.model import Learnt, Model, model_of
from harness.results.results import Results
from harness.results.winners import as_saved, plain_params, plugins_of, scored_model
from harness.study.plan import Plan

_HARDEST_THRESHOLD = 2  # In complexity.


def add_learnt_models(
    results: Results,
    schedule: Schedule,
    workers: Workers,
    plugins: list[Path],
    folder: Path | None,
) -> None:
    """`folder` is where the results will be, for the code that loads them."""
    if schedule.teacher is None:
        return
    plan, teacher = schedule.plan, schedule.teacher.on_all_photos()
    seed = plan.seeds[0]
    for family in filter(results.names_winner, results.rankings):
        cells = _cells_by_role(results, plan, family)
        teacher.teach([Run(cell, seed) for cell in cells.values()], workers)
        saved = {}
        for role, cell in cells.items():
            (rule,) = teacher.rules(cell, seed)
            if isinstance(rule, Exception):
                warning = f"{cell.name} could not learn from all the photos: {rule!r}"
                results.manifest["warnings"].append(warning)
                continue
            learnt = Learnt.of(cell, rule, teacher.course.classes)
            model = replace(_scored(results, plan, cell), learnt=learnt)
            file = (
                f"models/{family}.npz"
                if role == "winner"
                else f"models/{family}_{role}.npz"
            )
            results.model_files[file] = model.as_bytes()
            loading = _loading(folder, family, role)
            photo = plan.dataset.items[0].python
            saved[role] = as_saved(
                model, family, photo, plugins_of(cell, plugins), loading
            )
            saved[role] |= {"cell": cell.name, "file": file}
            saved[role] |= {"words": model.words} if model.classes else {}
        if "winner" in saved:
            where = {"folder": path_in_code(folder)} if folder else {}
            results.models[family] = saved.pop("winner") | where
            if FAMILIES[family].needs_classes:
                results.models[family]["simpler"] = saved
                results.models[family]["simpler_count"] = sum(
                    _is_simpler(cell, cells["winner"])
                    for cell in _get_ranked_cells(results, plan, family)
                )


def _get_ranked_cells(results: Results, plan: Plan, family: str) -> list[Any]:
    return list(map(plan.predictor_of, results.cells(family).to_dict("records")))


def _cells_by_role(results: Results, plan: Plan, family: str) -> dict[str, Cell]:
    """The winner, the simplest of its equals, and the best threshold."""
    winner = plan.predictor_of(results.best(family))
    if not (isinstance(winner, Cell) and winner.learns):
        return {}
    if winner.is_fitted:
        return {"winner": winner}
    ranked = _get_ranked_cells(results, plan, family)
    leaders = results.leaders(family)
    equals = [cell for cell in ranked if leaders and cell.name in leaders.equals]
    simpler = [cell for cell in equals if _is_simpler(cell, winner)]
    cells = {
        "winner": winner,
        "simplest": min(simpler, key=_complexity, default=winner),
    }
    thresholds = [cell for cell in ranked if _complexity(cell)[0] <= _HARDEST_THRESHOLD]
    return cells | ({"threshold": thresholds[0]} if thresholds else {})


def _is_simpler(cell: Cell, other: Cell) -> bool:
    """The same classifier in another space, or without a blur, is not a simpler one."""
    return _complexity(cell)[0] < _complexity(other)[0]


def _complexity(cell: Cell) -> tuple[int, int]:
    declared, options = classifier_of(cell).complexity, cell.algorithm.options
    further_steps = bool(options["blur"]) + (options["min_size"] > 1)
    return declared(options) if callable(declared) else declared, further_steps


def _scored(results: Results, plan: Plan, cell: Cell) -> Model:
    if cell.is_fitted:
        return scored_model(results, plan, results.best(cell.finds), cell)
    model = model_of(cell.keys, plan.seeds[0], None)
    by = results.rankings[cell.finds]["by"]
    row: pd.Series = results.cells(cell.finds).set_index("cell").loc[cell.name]
    params = plain_params(model, cell)
    return replace(
        model,
        params=params,
        read_options=get_read_options(plan.study.data),
        score_name=by,
        score=float(row[by]),
    )


def _loading(folder: Path | None, family: str, role: str) -> str:
    arguments = f"finds={family!r}" + ("" if role == "winner" else f", rule={role!r}")
    if folder is None:
        return f"results.model({arguments})"
    return f"harness.load_model({path_in_code(folder)}, {arguments})"
