"""The best classifier's score against the number of labelled images."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.core.words import counted, number
from harness.engine.sampling import Drawn
from harness.jit.types import Array
from harness.methods.classes.decision import classes_of
from harness.methods.classes.features import Features
from harness.methods.classes.learning import learn, lesson_of
from harness.results.statistics.intervals import (
    compute_margin,
    influence_terms,
    student_quantile,
)
from harness.scores.charts import Chart, Series
from harness.scores.classes import mean_iou
from harness.study.course import Course
from harness.study.groups import DEFAULT_FOLD_COUNT

# Each point has this many times fewer training images than a fold, and so many draws of them.
_REPEAT_COUNTS = {15: 1, 5: 1, 2: 2, 1: 1}
_MIN_USEFUL_GAIN = 0.01  # In IoU, for twice the images.


def sort_by_content(course: Course, groups: Array) -> tuple[Course, Array]:
    """Reorder the images and their groups, so that the curve does not depend on file names."""
    order = np.argsort(course.keys, kind="stable")
    sorted_course = replace(
        course,
        items=[course.items[index] for index in order],
        keys=[course.keys[index] for index in order],
        class_pixels=course.class_pixels[order],
    )
    return sorted_course.on_all_photos(), pd.factorize(groups[order])[0]


def learning_curve(
    cell: Cell, seed: int, sample: Drawn, classes: Classes, groups: Array
) -> Chart | None:
    """Cross-validate on random subsets of the images. The workers must be started."""
    fold_count = min(DEFAULT_FOLD_COUNT, groups.max() + 1)
    max_count = round(len(groups) * (1 - 1 / fold_count))
    if max_count < 2 or Features.of(cell).sees == "photo":
        return None
    repeat_counts = {
        max(max_count // divisor, 1): repeats
        for divisor, repeats in _REPEAT_COUNTS.items()
    }
    counts = sorted(repeat_counts)
    # The last two points get equally many pixels, so that only their images differ.
    max_pixels = len(sample.labels) * counts[-2] // len(groups)
    folds = (np.random.default_rng(0).permutation(groups.max() + 1) % fold_count)[
        groups
    ]
    validate = partial(
        _cross_validate, cell, seed, sample, classes, groups, folds, max_pixels
    )
    terms = iter(
        Parallel(batch_size=1)(
            delayed(partial(validate, count / max_count, repeat))()
            for count in counts
            for repeat in range(repeat_counts[count])
        )
    )
    # For each count: (repeats, images).
    by_count = [
        np.array([next(terms) for _ in range(repeat_counts[c])]) for c in counts
    ]
    scores = [float(each.mean()) for each in by_count]
    series = Series(cell.name, counts, scores, marked=(max_count, scores[-1]))
    advice = _format_advice(
        counts[-2], max_count, by_count[-1] - by_count[-2], groups, folds
    )
    caption = (
        f"{advice} The interval includes the random choice of the subsets. Each point is "
        "held out, and is measured on a sample of the pixels, before any blur or min_size."
    )
    return Chart(
        "learning_curve",
        "Would more labelled photos help?",
        [series],
        x_label="labelled photos",
        y_label="IoU",
        caption=caption,
        log_x=True,
    )


def _cross_validate(
    cell: Cell,
    seed: int,
    sample: Drawn,
    classes: Classes,
    groups: Array,
    folds: Array,
    max_pixels: int,
    fraction: float,
    repeat: int,
) -> Array:
    """Return each image's IoU term, with models fitted to `fraction` of the other folds.

    Within one repeat, a smaller subset is part of each larger one.
    """
    rng = np.random.default_rng(repeat + 1)
    planes, group_count = sample.planes(Features.of(cell)), groups.max() + 1
    predicted = np.empty_like(sample.labels)
    for fold in np.unique(folds):
        # A subset takes whole groups, as further labelling would add new ones.
        ranks = rng.permutation(group_count)[groups] + rng.random(len(groups))
        ranks[np.bincount(sample.photos, minlength=len(groups)) == 0] = np.inf
        candidates = np.flatnonzero(folds != fold)
        subset_size = max(round(fraction * len(candidates)), 1)
        subset = candidates[np.argsort(ranks[candidates])[:subset_size]]
        rows = np.flatnonzero(np.isin(sample.photos, subset))[:max_pixels]
        held_out = np.flatnonzero(folds[sample.photos] == fold)
        if len(held_out):
            lesson = lesson_of(planes, sample.labels, rows, sample.rates, classes)
            rule = learn(cell, lesson, seed)
            predicted[held_out] = classes_of(rule, planes.take(held_out, axis=1).T)
    confusions = np.zeros((len(groups), len(classes), len(classes)))
    weights = 1 / sample.rates[sample.labels]
    np.add.at(confusions, (sample.photos, sample.labels, predicted), weights)

    def score(confusion: Array) -> dict[str, float]:
        return {"IoU": mean_iou(confusion, classes.scored)}

    return influence_terms(confusions, score, ["IoU"])["IoU"]


def _format_advice(
    smaller: int, larger: int, gains: Array, groups: Array, folds: Array
) -> str:
    """`gains` has a row for each random choice of subsets, and a column for each image."""
    gain = float(gains.mean())
    # The folds draw their subsets independently, so their variances add.
    by_fold = np.array([np.bincount(folds, each) for each in gains]) / len(folds)
    subset_error = np.sqrt(by_fold.var(axis=0, ddof=1).sum())
    # Not divided by the repeats: the images that are labelled next are a single draw.
    subset_margin = student_quantile(by_fold[1:].size + 1) * subset_error
    margin = float(np.hypot(compute_margin(gains.mean(axis=0), groups), subset_margin))
    low, high = max(gain - margin, -1), min(gain + margin, 1)
    step = (
        f"From {counted(smaller, 'photo')} to {larger:,}, the IoU changed by {number(gain)} "
        f"({number(low)} to {number(high)})"
    )
    if low > 0 and gain > _MIN_USEFUL_GAIN:
        return f"{step}, so labelling more should help."
    if high < 2 * _MIN_USEFUL_GAIN:
        return f"{step}, so more photos like these would add little."
    return f"{step}, which leaves it open whether more would help."
