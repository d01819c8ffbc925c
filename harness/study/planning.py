"""From a study to its plan."""

from dataclasses import replace

from harness.core.family import FAMILIES
from harness.data.survey import Known
from harness.errors import UsageError
from harness.study.claims import check_claims
from harness.study.plan import Plan
from harness.study.plan_folds import with_folds
from harness.study.plan_grid import plan_grid
from harness.study.plan_predictions import plan_predictions
from harness.study.reference import check_reference
from harness.study.request import Inputs
from harness.study.study import Study


def make_plan(
    study: Study, inputs: Inputs, jobs: int, known: Known | None = None
) -> Plan:
    """Raises `UsageError` for anything wrong with the grid, the scorers or the data."""
    check_claims(study.claims)
    if study.predictions and not inputs.predictions:
        raise UsageError(
            "This study scored folders of predictions. Run it again with: "
            "harness score --experiment FILE --predictions DIR --truth DIR"
        )
    if inputs.predictions:
        plan = plan_predictions(study, inputs, jobs)
    else:
        plan = plan_grid(study, inputs, jobs, known or {})
    table = plan.survey.class_table
    needs_classes = any(FAMILIES[each.finds].needs_classes for each in plan.predictors)
    if needs_classes and table and table.object_question:
        raise UsageError(table.object_question)
    options = {each.method.name: each.options for each in plan.scorers}
    unused = [
        f"The options of {name} are not used, since it is not among the scorers."
        for name in study.scorer_options
        if name not in options and study.scores is None
    ]
    reference, notes, warnings = check_reference(
        study.reference,
        plan.predictors,
        [each.method for each in plan.scorers],
        is_grid_overridden=bool(study.overrides),
    )
    for settled in plan.settled.values():
        notes += settled.notes
        warnings += settled.warnings
    plan = replace(
        plan,
        study=replace(
            plan.study, scorer_options=options, overrides={}, reference=reference
        ),
        notes=[*plan.notes, *notes],
        warnings=[*plan.warnings, *unused, *warnings],
    )
    _ = plan.ranking_candidates  # It checks rank_by.
    return with_folds(plan)
