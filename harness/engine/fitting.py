"""One pass over a course's photos, from which a detector is fitted to their true edges."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from harness.core.cell import Cell
from harness.core.image import Photo
from harness.core.rule import Fitting, Rule
from harness.data.dataset import Sample
from harness.engine.batch import load_unchanged
from harness.engine.workers import Workers
from harness.errors import Meaningless, exits_as_errors
from harness.jit.types import Array
from harness.scores.truth import edge_truth
from harness.study.course import Course

_EXAMPLES = 120_000  # Of all photos together, so that memory does not grow with them.
_MOST_A_PHOTO = 10_000


def examples_by_photo(
    course: Course, cell: Cell, seed: int, workers: Workers
) -> list[Array | Exception]:
    """The workers must be started."""
    count = min(math.ceil(_EXAMPLES / len(course.items)), _MOST_A_PHOTO)
    return Parallel()(
        delayed(_examples_from)(workers.loader(item), key, cell, seed, count)
        for item, key in zip(course.items, course.keys, strict=True)
    )


def fitted_rules(
    course: Course, examples: list[Array | Exception], cell: Cell, seed: int
) -> list[Rule | Exception]:
    """One for each of the course's sets of photos."""
    return Parallel(batch_size=1)(
        delayed(_learn)(_fitting(cell), [examples[photo] for photo in each], seed)
        for each in course.teachers
    )


def lesson_key(cell: Cell, seed: int) -> list[Any]:
    """Cells with equal keys learn the same, even if they are of different algorithms."""
    space, smooth = cell.space, cell.algorithm.options["smooth"]
    options = cell.arguments_for(_fitting(cell).examples, seed)
    return [id(_fitting(cell)), space.method.name, space.settings, smooth, options]


def _fitting(cell: Cell) -> Fitting:
    fitting = cell.algorithm.method.fitting
    assert fitting is not None
    return fitting


def _examples_from(
    load: Callable[[], Sample], key: str, cell: Cell, seed: int, count: int
) -> Array | Exception:
    sample = load_unchanged(load, key)
    truths, valid = edge_truth(sample.truths, sample.valid)
    true_edges = [truth.boundary(valid) for truth in truths]
    examples = _fitting(cell).examples
    try:
        with exits_as_errors():
            image = cell.image(Photo(sample.pixels))
            return examples(
                image, true_edges, valid, count, **cell.arguments_for(examples, seed)
            )
    except Exception as error:  # A user's space fails its own cells, and no others.
        return error


def _learn(
    fitting: Fitting, parts: list[Array | Exception], seed: int
) -> Rule | Exception:
    for part in parts:
        if isinstance(part, Exception):
            return part
    examples = np.concatenate([part for part in parts if isinstance(part, np.ndarray)])
    if not len(examples):
        return Meaningless("the photos that it would learn from are blank")
    return fitting.rule(fitting.learn(examples, seed))
