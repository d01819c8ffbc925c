"""Trying a schedule's trials on a small copy of one photo."""

import math
from dataclasses import replace

import numpy as np

from harness.core.classes import Classes
from harness.data.dataset import Item, Sample
from harness.engine.batch import Run
from harness.engine.teaching import Teacher
from harness.engine.workers import Workers
from harness.jit.types import Array
from harness.methods.classes.drawing import class_areas
from harness.scores.trial import Lighting
from harness.scores.truth import Annotation
from harness.study.course import Course
from harness.study.plan import Plan


def specimen_of(plan: Plan, longest_side: int) -> Sample:
    """The photo of middling size, shrunk by a whole factor."""
    pixels = [item.pixels for item in plan.survey.items]
    sample = plan.dataset.items[np.argsort(pixels)[len(pixels) // 2]].load()
    step = math.ceil(max(sample.pixels.shape) / longest_side)

    def small(array: Array) -> Array:
        return np.ascontiguousarray(array[::step, ::step])

    def small_if_any(array: Array | None) -> Array | None:
        return None if array is None else small(array)

    return replace(
        sample,
        pixels=small(sample.pixels),
        truths=tuple(
            Annotation(small_if_any(truth.labels), small_if_any(truth.drawn))
            for truth in sample.truths
        ),
        valid=small_if_any(sample.valid),
        lighting=sample.lighting and Lighting(*map(small, sample.lighting)),
    )


def taught_by(sample: Sample, runs: list[Run], classes: Classes) -> list[Run]:
    """The runs, with rules from this one photo for those that learn."""
    areas = np.empty((1, 0))
    if len(classes):
        areas = class_areas(sample.true_classes().ravel())[None, : len(classes)]
    first, item = np.zeros(1, int), Item("", lambda: sample)
    teacher = Teacher(Course([item], [sample.key()], classes, areas, [first], first))
    teacher.teach(runs, Workers(1))
    return [teacher.with_rule(run, 0) for run in runs]
