"""The plan for scoring folders of another program's predictions."""

from dataclasses import replace
from pathlib import Path

from harness.data.named import split_options
from harness.data.predicted_classes import coding_of, inspect_values
from harness.data.prediction_folders import (
    FolderReading,
    inspect_maps,
    open_predictions,
    settle_readings,
)
from harness.data.predictions import Kind
from harness.data.problems import refuse
from harness.data.survey import Survey, survey
from harness.errors import UsageError
from harness.study import scoring
from harness.study.groups import find_groups
from harness.study.plan import Plan, Predictor
from harness.study.request import Inputs
from harness.study.saved import SavedPredictions
from harness.study.study import SavedOptions, Study


def plan_predictions(study: Study, inputs: Inputs, jobs: int) -> Plan:
    if any(study.grid) or study.changes or study.tune.split:
        raise UsageError("Folders of predictions take no grid, changes or tune.split.")
    options, (common, _) = (
        study.predictions or SavedOptions(),
        split_options(study.data),
    )
    dataset = open_predictions(
        inputs.predictions,
        Path(inputs.truths).expanduser(),
        inputs.images and Path(inputs.images).expanduser(),
        common.reading(study.limits.megapixels),
        options.subset,
    )
    dataset = replace(dataset, items=dataset.items[: common.limit])
    study = replace(study, predictions=options, grid=[])
    if scoring.asks_for_classes(study):
        return _plan_masks(study, options, survey(dataset, jobs, inspect_values))
    found = survey(dataset, jobs, inspect_maps)
    found.require_sound()
    inspections = [item.inspection for item in found.items]
    readings, problems = settle_readings(inspections, options.kind, options.invert)
    refuse(problems)

    outputs = {"edges" if each.kind == "strength" else "regions" for each in readings}
    methods = scoring.select_scorers(study, outputs, found.truth, is_changed=False)
    scorers = scoring.set_options(study, methods, study.overrides, ())
    # All folders meet in one table: that of the first family which the first scorer judges.
    family = methods[0].judges[0] if methods else min(outputs)
    return Plan(
        study,
        [
            SavedPredictions(
                each.name,
                each.kind,
                each.invert,
                family,
                None,
                each.is_thick,
                each.is_ucm2,
            )
            for each in readings
        ],
        baselines=[],
        seeds=[0],
        scorers=scorers,
        dataset=found.dataset,
        survey=found,
        grouping=find_groups(study.tune, found),
        notes=found.notes + [_reading_note(each) for each in readings],
        warnings=[line for each in readings for line in each.warnings],
    )


def _plan_masks(study: Study, options: SavedOptions, found: Survey) -> Plan:
    """Folders of predictions that are classes."""
    found.require_sound()
    table = found.class_table
    if table is None:
        raise UsageError(f"Here {found.lack_of_classes}.")
    predictors: list[Predictor] = []
    notes = [*found.notes, table.note]
    for title in found.items[0].inspection:
        files = [item.inspection[title] for item in found.items]
        coding, note = coding_of(title, files, table, options.kind, options.invert)
        kind: Kind = "mask" if coding.is_soft else "labels"
        predictors.append(
            SavedPredictions(title, kind, bool(options.invert), "classes", coding)
        )
        notes.append(f"{title} {note}.")
    methods = scoring.select_scorers(study, ["classes"], found.truth, is_changed=False)
    scorers = scoring.set_options(study, methods, study.overrides, ())
    grouping = find_groups(study.tune, found)
    return Plan(
        study, predictors, [], [0], scorers, found.dataset, found, grouping, notes=notes
    )


def _reading_note(reading: FolderReading) -> str:
    what: str = (
        "soft masks, cut at one half" if reading.kind == "mask" else reading.kind
    )
    what = f"inverted {what}" if reading.invert else what
    return f"{reading.name} is read as {what} (--kind {reading.kind})."
