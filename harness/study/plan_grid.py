"""The plan for a grid of cells, with their baselines and controls."""

from contextlib import suppress
from dataclasses import replace

from harness.core.cell import Cell, cell_of
from harness.core.classes import Classes
from harness.core.family import FAMILIES, TruthSummary
from harness.core.method import Choice, choose
from harness.core.parameters import Seed, checked
from harness.core.registry import DISTANCES, NONE, SPACES
from harness.data.dataset import Dataset
from harness.data.named import open_data
from harness.data.survey import Known, Survey, survey
from harness.errors import UsageError
from harness.scores.declaration import Scorer
from harness.study import scoring
from harness.study.grid import Grid, resolve_grid, within_budget
from harness.study.groups import find_groups
from harness.study.plan import Plan
from harness.study.request import Inputs
from harness.study.study import Study

# What is assumed until the data is read, so that a misspelling need not wait for that.
_ANY_TRUTH = TruthSummary(
    exists=True,
    has_labels=True,
    has_edges=True,
    has_lighting=True,
    regions=2,
    classes=Classes(("ground", "object"), (0, 1)),
    is_classes=True,
)


def plan_grid(study: Study, inputs: Inputs, jobs: int, known: Known) -> Plan:
    dataset = open_data(
        study.data, study.limits.megapixels, inputs.images, inputs.truths
    )
    _grid_and_scorers(study, _ANY_TRUTH, len(dataset.items))
    found = _sound_survey(dataset, jobs, known)
    dataset = found.dataset
    training = _training_data(study, jobs, known) if study.tune.split else None
    # Nothing is learnt from the photos that a choice is reported on, where there are others.
    truth = training[1].truth if training else found.truth
    if truth.classes is None and _needs_classes_alone(study):
        raise UsageError(f"Here {found.lack_of_classes}.")
    grid, scorers = _grid_and_scorers(study, truth, len(dataset.items))
    to_follow = truth if study.follow_truth else TruthSummary()
    cells = grid.cells(to_follow)
    if study.tune.is_asked_for:
        cells = within_budget(cells, study.tune.budget)
    blocks = [{key: list(each) for key, each in block.items()} for block in grid.blocks]
    return Plan(
        replace(study, grid=blocks, changes={}),
        list(cells),
        _baselines(cells, scorers),
        list(dict.fromkeys(checked("seed", seed, Seed) for seed in grid.seeds)),
        scorers,
        dataset,
        found,
        find_groups(study.tune, found),
        training,
        notes=found.notes
        + _class_notes(found, cells)
        + [
            f"{name}={value} follows the truth. Set {name} to try other values."
            for name, value in grid.followed(to_follow).items()
        ],
        warnings=_taught_by_these_photos(cells, dataset),
    )


def _class_notes(found: Survey, cells: list[Cell]) -> list[str]:
    table = found.class_table
    if table is None:
        return []
    if any(cell.algorithm.method.learns for cell in cells):
        return [table.note]
    if table.is_plain:
        return [
            "To learn a rule for these classes, add algorithm=threshold,logistic,forest."
        ]
    if found.dataset.is_generated or found.dataset.reading.truth:
        return []
    return [
        "If each label means the same in every photo, set data.truth=classes to learn them."
    ]


def _taught_by_these_photos(cells: list[Cell], dataset: Dataset) -> list[str]:
    methods = dict.fromkeys(cell.algorithm.method for cell in cells)
    return [
        f"The weights that come with {method.name} were fitted to {dataset.name}, so its "
        "scores there flatter it."
        for method in methods
        if method.fitting and method.fitting.shipped_from == dataset.name
    ]


def _grid_and_scorers(
    study: Study, truth: TruthSummary, images: int
) -> tuple[Grid, list[Choice[Scorer]]]:
    """The usual grid is that of classes, unless the study's options fit only the other."""
    if truth.classes is None:
        return _resolved(study, truth, images)
    try:
        return _resolved(study, truth, images)
    except UsageError as error:
        with suppress(UsageError):
            return _resolved(
                study, replace(truth, is_classes=not truth.is_classes), images
            )
        raise error


def _needs_classes_alone(study: Study) -> bool:
    families = resolve_grid(study, replace(_ANY_TRUTH, is_classes=False)).families
    return all(FAMILIES[family].needs_classes for family in families)


def _resolved(
    study: Study, truth: TruthSummary, images: int
) -> tuple[Grid, list[Choice[Scorer]]]:
    grid = resolve_grid(study, truth)
    study.limits.check_trials(grid.size() * len(grid.seeds) * images)
    scorers = scoring.select_scorers(study, grid.families, truth, grid.changes_photos)
    scoring.ranking_candidates(study, scorers, min(grid.families))  # It checks rank_by.
    return grid, scoring.set_options(study, scorers, grid.unclaimed, grid.parameters)


def _sound_survey(dataset: Dataset, jobs: int, known: Known) -> Survey:
    found = survey(dataset, jobs, known=known)
    found.require_sound()
    return found


def _training_data(study: Study, jobs: int, known: Known) -> tuple[Dataset, Survey]:
    split = study.tune.split
    if study.data.get("split", split) == split:
        raise UsageError(
            "tune.split needs a data set with splits, and another one than data.split. "
            "Or use tune.folds."
        )
    dataset = open_data(study.data | {"split": split}, study.limits.megapixels)
    found = _sound_survey(dataset, jobs, known)
    return found.dataset, found


def _baselines(cells: list[Cell], scorers: list[Choice[Scorer]]) -> list[Cell]:
    judged = {family for each in scorers for family in each.method.judges}
    families = [name for name in FAMILIES.all() if name in judged]
    present = {cell.finds for cell in cells}
    names = {cell.name for cell in cells}
    names |= {cell.keys["algorithm"] for cell in cells if cell.keys["space"] != NONE}
    baselines = []
    for family in filter(present.__contains__, families):
        own = [cell for cell in cells if cell.finds == family]
        spaces = {cell.space.method.name: cell.space for cell in own}
        for method in FAMILIES[family].baselines:
            plain = cell_of(SPACES["rgb"], DISTANCES["euclidean"], method)
            if method.name in names:
                continue
            if method.space == NONE:
                baselines.append(plain)
            else:
                baselines += [replace(plain, space=each) for each in spaces.values()]
    return baselines


def controls_of(cell: Cell) -> dict[str, Cell]:
    """The same algorithm in plain RGB and in grey, which show what its colours gain."""
    algorithm = cell.algorithm.method
    if algorithm.space == NONE:
        return {}
    distance = choose(DISTANCES[algorithm.default_distance], {})
    controls = {
        role: replace(cell, space=choose(SPACES[space], {}), distance=distance)
        for role, space in (("plain RGB", "rgb"), ("grey", "gray"))
    }
    return {role: each for role, each in controls.items() if each.keys != cell.keys}
