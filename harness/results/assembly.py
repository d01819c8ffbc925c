"""From a schedule whose trials are finished to its `Results`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from harness.core.cell import Cell
from harness.core.family import FEWEST_IMAGES
from harness.engine.cache import Cache
from harness.engine.schedule import Schedule
from harness.results import tables
from harness.results.gathering import Gathered, gather
from harness.results.manifest import describe
from harness.results.results import Results
from harness.results.selection import held_out_table
from harness.results.uncertainty import IntervalEstimator
from harness.results.verdicts import judge_claims
from harness.results.winners import saved_models
from harness.study.folds import Folds
from harness.study.plan import Plan
from harness.study.plan_grid import controls_of

Controls = Mapping[tuple[str, str], Cell]  # By family and role.


def assemble(schedule: Schedule, cache: Cache, plugins: Sequence[Path] = ()) -> Results:
    plan, folds = schedule.plan, schedule.plan.folds
    gathered = gather(schedule, cache, folds)
    cells = tables.cell_table(gathered, plan)
    asked = len(plan.predictors)
    manifest = describe(schedule, cells[:asked], gathered.scores)
    results = Results(
        manifest,
        trials=tables.trial_table(gathered, plan),
        summary=tables.ranked(cells[:asked], manifest["rankings"]),
        curves=tables.curve_table(gathered, plan),
        counts=tables.count_table(gathered, plan),
        baselines=cells[asked + len(plan.references) :].reset_index(drop=True),
        terms=tables.term_table(gathered, plan),
        extras={"images": tables.image_table(plan)},
    )
    if folds:
        _add_table(results, "tuning", _held_out(results, plan, gathered, folds))
    results.summary = results.summary.reset_index(drop=True)
    results.summary["signature"] = " ".join(manifest["signatures"].values())
    # A copy joins the columns into a few blocks, from which rows are taken far sooner.
    results.summary, results.baselines = (
        results.summary.copy(),
        results.baselines.copy(),
    )
    results.models = saved_models(results, plan, plugins)
    _add_table(results, "leaders", _leaders(results))
    if plan.study.claims:
        results.extras["claims"], comparisons = judge_claims(results)
        _add_table(results, "comparisons", [comparisons])
    return results


def _add_table(results: Results, name: str, parts: list[pd.DataFrame]) -> None:
    parts = [part for part in parts if len(part)]
    if parts:
        results.extras[name] = pd.concat(parts, ignore_index=True)


def _held_out(
    results: Results, plan: Plan, gathered: Gathered, folds: Folds
) -> list[pd.DataFrame]:
    scorers = {each.method.name: each.method for each in plan.scorers}
    estimator, parts = IntervalEstimator(plan), []
    for family in filter(results.names_winner, results.rankings):
        by = results.rankings[family]["by"]
        scorer = scorers.get(results.scores[by]["scorer"])
        cells = results.cells(family).dropna(subset=by)
        parts.append(
            held_out_table(
                family, cells, by, results.sign(by), scorer, gathered, folds, estimator
            )
        )
    return parts


def _leaders(results: Results) -> list[pd.DataFrame]:
    found = {family: results.leaders(family) for family in results.rankings}
    return [each.table().assign(finds=family) for family, each in found.items() if each]


def winners_controls(results: Results, plan: Plan) -> Controls:
    """The cells that show what each winner's colours gain, whether or not the grid has them."""
    if len(results.images) < FEWEST_IMAGES:
        return {}
    controls: dict[tuple[str, str], Cell] = {}
    for family in results.models:
        winner = plan.predictor_of(results.best(family))
        score = results.scores[results.rankings[family]["by"]]
        if (
            isinstance(winner, Cell)
            and score["needs_truth"]
            and len(results.cells(family)) > 1
        ):
            controls |= {
                (family, role): each for role, each in controls_of(winner).items()
            }
    return controls


def add_gains(
    results: Results, controls: Controls, finished: Schedule, cache: Cache
) -> None:
    """`finished` has the controls as its cells, in their order."""
    gathered = gather(finished, cache, folds=None)
    parts = []
    for place, ((family, role), control) in enumerate(controls.items()):
        by = results.rankings[family]["by"]
        terms = [
            each.terms[by]
            for each in gathered.pooled[place].values()
            if by in each.terms
        ]
        if by in gathered.scores:
            terms = [gathered.scores[by][:, place].mean(axis=1)]
        if terms and pd.notna(terms[0]).all():  # MPC, for one, has no meaning in grey.
            own = results.per_image(by)[results.best(family)["cell"]].to_numpy()
            described = {
                "finds": family,
                "role": role,
                "cell": control.name,
                "score": by,
            }
            gains = {
                "image": results.images,
                "gain": results.sign(by) * (own - terms[0]),
            }
            parts.append(pd.DataFrame(described | gains))
    _add_table(results, "controls", parts)
