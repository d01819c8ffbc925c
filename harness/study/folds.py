"""Which photos make a choice or teach a rule, and which are scored by it."""

from dataclasses import dataclass

import numpy as np

from harness.core.family import FEWEST_IMAGES
from harness.data.survey import Survey
from harness.errors import UsageError
from harness.jit.types import Array
from harness.study.groups import DEFAULT_FOLD_COUNT, Grouping
from harness.study.study import Tuning


@dataclass(frozen=True)
class Folds:
    of_image: Array  # The fold that each photo is scored in.
    # A row for each fold, which averages the photos that choose for it. A last row
    # averages all photos that may choose, for the model that is saved.
    weights: Array
    how: str  # As in "chosen by 5-fold cross-validation".


def on_split(name: str, training_images: int, images: int) -> Folds:
    weights = np.full((2, training_images), 1 / training_images)
    return Folds(np.zeros(images, int), weights, f"on the split {name}")


def choosing_folds(
    tune: Tuning, survey: Survey, grouping: Grouping, learns: bool
) -> Folds | None:
    """None if no choice is to be held out."""
    if tune.folds is None or (
        tune.folds == "auto" and len(survey.items) < FEWEST_IMAGES
    ):
        return None
    if tune.folds == "auto" and not tune.group and grouping.count < 2:
        return None
    return cross_validation(tune, survey, grouping, learns)


def cross_validation(
    tune: Tuning, survey: Survey, grouping: Grouping, learns: bool
) -> Folds:
    if grouping.count < 2:
        what = "sub-directories" if tune.group == "folder" else "images"
        advice = " To learn from one image, call harness.fit." if learns else ""
        raise UsageError(f"Cross-validation needs at least 2 different {what}.{advice}")
    requested_count = tune.folds if isinstance(tune.folds, int) else DEFAULT_FOLD_COUNT
    count = min(requested_count, grouping.count)
    positions = np.random.default_rng(0).permutation(grouping.count)
    if learns:
        positions = _by_rarest_class(positions, grouping.ids, survey)
    of_image = (positions % count)[grouping.ids]
    chooses = of_image != np.arange(count + 1)[:, None]
    weights = chooses / chooses.sum(axis=1, keepdims=True)
    how = f"by {count}-fold cross-validation {grouping.constraint}".strip()
    return Folds(of_image, weights, how)


def _by_rarest_class(places: Array, group_of_image: Array, found: Survey) -> Array:
    """Places at which the groups with a rare class stand together, so that folds share them."""
    if found.class_table is None:
        return places
    has_class = np.zeros((len(places), len(found.class_table.classes)), bool)
    np.logical_or.at(has_class, group_of_image, found.class_table.pixels > 0)
    rarest_last = np.argsort(-has_class.sum(axis=0), kind="stable")
    return np.argsort(np.lexsort([places, *has_class.T[rarest_last]]))
