"""Which photos teach which rule."""

from dataclasses import dataclass, replace

import numpy as np

from harness.core.classes import Classes
from harness.data.dataset import Item
from harness.data.survey import Survey
from harness.jit.types import Array
from harness.study.folds import Folds


@dataclass(frozen=True)
class Course:
    items: list[Item]
    keys: list[str]  # Of their samples.
    classes: Classes  # There are none if the truth is not classes.
    class_pixels: Array  # (photos, classes)
    teachers: list[Array]  # For each rule, the photos that it learns from.
    rule_of_image: Array  # The rule that each photo is scored by, which never saw it.

    def on_all_photos(self) -> Course:
        return replace(self, teachers=[np.arange(len(self.items))])

    def for_other_photos(self, count: int) -> Course:
        """One rule learns from all of these photos, and is scored on so many others."""
        return replace(self.on_all_photos(), rule_of_image=np.zeros(count, int))


def course_of(found: Survey, folds: Folds | None) -> Course:
    """With no folds, one rule learns from all the photos."""
    table, count = found.class_table, len(found.items)
    teachers = (
        list(map(np.flatnonzero, folds.weights[:-1])) if folds else [np.arange(count)]
    )
    return Course(
        found.dataset.items,
        [item.key for item in found.items],
        table.classes if table else Classes((), ()),
        table.pixels if table else np.empty((count, 0)),
        teachers,
        folds.of_image if folds else np.zeros(count, int),
    )
