"""Scores of classes, from one confusion matrix that pools all photos.

A tally has a row for each true class, with the pixels that it gave to each class and then to
none. Two more rows count, for each class, the pixels that were wrongly given to it in photos
that lack it, and all the pixels of those photos.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harness.core import pictures
from harness.core.classes import GROUND, VOID, Classes
from harness.core.family import TruthSummary
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.scores.charts import Ranking, Sheet
from harness.scores.declaration import Score, Scorer, scorer
from harness.scores.trial import Scores, Trial

_ABOUT = {
    "iou": "the pixels that are both found and true, over those that are either",
    "dice": "twice the pixels that are both found and true, over the found plus the true",
    "precision": "the share of what is found that is true",
    "recall": "the share of what is true that is found",
    "false_alarms": "in photos that lack it, the share of pixels that are given to it",
}
_LANES, _BLOCK = 4, 1024
_PHOTO_IOU = Score("photo_iou", "The IoU of one photo alone.", role="detail")
_MISSED, _FALSE, _CONFUSED = (0, 90, 220), (230, 30, 30), (240, 190, 0)


@kernel
def _tally(true: Array, found: Array, classes: int) -> Array:
    """From flat uint8 indices. One past the last class is void, or no class."""
    side, none = np.uint16(classes + 1), np.uint8(classes)
    # Neighbours mostly share a count, and in one table each addition would wait for the last.
    counts = np.zeros((_LANES, side * side), np.int64)
    pairs = np.empty(_BLOCK, np.uint16)
    for first in range(0, len(true), _BLOCK):
        some_true, some_found = (
            true[first : first + _BLOCK],
            found[first : first + _BLOCK],
        )
        pairs.fill(side * side - 1)
        for i in range(len(some_true)):
            pairs[i] = min(some_true[i], none) * side + min(some_found[i], none)
        for i in range(_BLOCK // _LANES):
            for lane in range(_LANES):
                counts[lane, pairs[_LANES * i + lane]] += 1
    tally = np.zeros((classes + 2, classes + 1))
    for lane in range(_LANES):
        for pair in range(classes * side):
            tally[pair // side, pair % side] += counts[lane, pair]
    confusion = tally[:classes]
    for label in range(classes):
        if confusion[label].sum() == 0:
            tally[classes, label] = confusion[:, label].sum()
            tally[classes + 1, label] = confusion.sum()
    return tally


@kernel
def mean_iou(confusion: Array, scored: Array) -> float:
    """Of the `scored` classes. With nothing to find and nothing found, it is 1."""
    total, count = 0.0, 0
    for label in range(len(confusion)):
        right = confusion[label, label]
        either = confusion[label].sum() + confusion[:, label].sum() - right
        if scored[label] and either > 0:
            total += right / either
            count += 1
    return total / count if count else 1.0


def by_class(tally: Array, classes: int) -> dict[str, Array]:
    """Each class's scores. They are NaN where there is nothing to measure."""
    rows = tally.reshape(classes + 2, classes + 1)
    confusion, (alarms, lacking) = rows[:classes], rows[classes:, :classes]
    right, true = confusion.diagonal(), confusion.sum(axis=1)
    found = confusion.sum(axis=0)[:classes]
    with np.errstate(invalid="ignore"):
        return {
            "iou": right / (true + found - right),
            "dice": 2 * right / (true + found),
            # To find nothing of a class that is there scores 0.
            "precision": right / np.where(found > 0, found, true),
            "recall": right / true,
            "false_alarms": alarms / lacking,
        }


def _mean(values: Array, classes: Classes) -> float:
    """The object's, or else the mean over the classes that have one."""
    present = [each for each in values[classes.scored].tolist() if each == each]
    return sum(present) / len(present) if present else np.nan


def _pool(classes: Classes, suffixes: list[str], tally: Array) -> dict[str, float]:
    scores = by_class(tally, len(classes))
    pooled = {name: _mean(values, classes) for name, values in scores.items()}
    for name in ("iou", "dice"):  # There was nothing to find, and nothing was found.
        pooled[name] = 1.0 if np.isnan(pooled[name]) else pooled[name]
    for name, values in scores.items():
        pooled.update(
            zip([name + each for each in suffixes], values.tolist(), strict=True)
        )
    return pooled


def _suffixes(classes: Classes) -> list[str]:
    """For the columns of each class. No name of one may end as an interval's does."""
    names = [re.sub(r'[,"\s]+', "_", name) for name in classes.names]
    are_clear = len(set(names)) == len(names) and not any(
        re.search("(^|_)(low|high|seed_sd)$", name) for name in names
    )
    return [f"_{name}" if are_clear else f"_{name}_{i}" for i, name in enumerate(names)]


def _columns(whose: str, has_object: bool = True) -> list[Score]:
    columns = []
    for name, about in _ABOUT.items():
        role: Any = "shown" if has_object else "detail"
        columns.append(
            Score(
                name,
                f"{whose}, {about}, with the pixels of all photos pooled.",
                lower_is_better=name == "false_alarms",
                pooled=True,
                perfect=0 if name == "false_alarms" else 1,
                role="ranks" if name in ("iou", "dice") else role,
            )
        )
    return columns


def _for_truth(declared: Scorer, truth: TruthSummary) -> Scorer:
    """With the columns of this truth's classes."""
    classes = truth.classes
    assert classes is not None
    suffixes = _suffixes(classes)
    whose = (
        "For the object" if classes.has_object else "For each class and then averaged"
    )
    columns = _columns(whose, classes.has_object)
    for name, suffix in zip(classes.names, suffixes, strict=True):
        for score in _columns(f"For the class {name}"):
            is_shown = score.name == "iou" and not classes.has_object
            role: Any = "shown" if is_shown else "detail"
            columns.append(replace(score, name=score.name + suffix, role=role))
    return replace(
        declared,
        columns=(*columns, _PHOTO_IOU),
        pool=partial(_pool, classes, suffixes),
        sheets=partial(_sheets, classes),
    )


def _sheets(classes: Classes, ranking: Ranking) -> list[Sheet]:
    first, count = ranking.cells[0], len(classes)
    assert first.tally is not None
    confusion = first.tally.reshape(count + 2, count + 1)[:count]
    true = confusion.sum(axis=1)
    scores = {"class": classes.names, "share of pixels": true / true.sum()}
    shares = confusion / true[:, None]
    found_as = [f"as {name}" for name in classes.names]
    found_as += ["as no class"] if confusion[:, -1].any() else []
    return [
        Sheet(
            "by_class",
            "Each class",
            f"The scores of {first.name}. False alarms are the share of pixels that are "
            "given to a class in the photos that lack it, if any do.",
            scores | by_class(first.tally, count),
        ),
        Sheet(
            "confusion",
            "Confusion matrix",
            f"What {first.name} takes each true class for. Each row sums to 1.",
            {"true class": classes.names} | dict(zip(found_as, shares.T, strict=False)),
        ),
    ]


def _errors(
    trial: Trial, scores: Mapping[str, float], options: Mapping[str, Any]
) -> tuple[Array, str]:
    assert trial.true_classes is not None and trial.classes is not None
    true, found = pictures.shrink(trial.true_classes), pictures.shrink(trial.prediction)
    picture = pictures.photo_picture(trial.photo) // 2 + 127
    is_wrong = (true != found) & (true != VOID)
    picture[is_wrong] = _CONFUSED
    picture[is_wrong & (found == GROUND)] = _MISSED
    picture[is_wrong & (true == GROUND)] = _FALSE
    key = f"iou {scores['photo_iou']:.3f}; missed in blue, false in red"
    return picture, key if trial.classes.has_object else f"{key}, confused in yellow"


@scorer(
    judges="classes",
    truth="classes",
    columns=[*_columns("For the object, or averaged over the classes"), _PHOTO_IOU],
    usual=lambda truth, is_changed: True,
    keeps_tallies=True,
    errors=_errors,
    for_truth=_for_truth,
)
def classes(trial: Trial) -> Scores:
    """IoU, Dice, precision, recall and false alarms, for each class and over all."""
    assert trial.true_classes is not None and trial.classes is not None
    count = len(trial.classes)
    tally = _tally(trial.true_classes.ravel(), trial.prediction.ravel(), count)
    return Scores({"photo_iou": mean_iou(tally[:count], trial.classes.scored)}, tally)
