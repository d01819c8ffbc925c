"""From a sample of labelled pixels to a cell's rule, and from stored weights to that rule."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.core.image import metric
from harness.core.registry import NONE
from harness.core.rule import Rule
from harness.jit.types import Array
from harness.methods.classes.decision import best_offsets
from harness.methods.classes.declaration import (
    Examples,
    make_decision_function,
)
from harness.methods.classes.features import classifier_of

# One rule is fitted on so many pixels, and its decision is chosen on as many others.
EXAMPLES = 40_000


class Lesson(NamedTuple):
    """The pixels for one rule."""

    features: Array  # (n, features), to fit on.
    labels: Array  # Places in `known`.
    further_features: Array  # Other pixels of the same photos, to choose the decision.
    further_labels: Array
    known: Array  # The classes that it has.
    class_weights: Array
    scored: Array


def lesson_of(
    planes: Array, labels: Array, rows: Array, rates: Array, classes: Classes
) -> Lesson:
    """Halve these rows of a shuffled sample of (features, n), drawn at each class's rate."""
    first, second = np.array_split(rows, 2)
    known = np.flatnonzero(np.bincount(labels[first])).astype(np.uint8)
    places = np.full(len(classes), len(known), np.uint8)
    places[known] = np.arange(len(known))
    labels = places.take(labels)
    second = second[labels[second] < len(known)]
    return Lesson(
        planes.take(first, axis=1).T,
        labels[first],
        planes.take(second, axis=1).T,
        labels[second],
        known,
        1 / rates[known],
        classes.scored[known],
    )


def examples_for(
    cell: Cell, features: Array, labels: Array, weights: Array
) -> Examples:
    space = cell.space.method
    distance = metric(space, features.shape[1], cell.distance)
    if not cell.algorithm.method.is_built_in:  # It may write to them.
        features, labels, weights = features.copy(), labels.copy(), weights.copy()
    return Examples(features, labels, weights, distance, space)


def learn(cell: Cell, lesson: Lesson, seed: int) -> Rule:
    cell.check_distance()
    features, labels, further_features, further_labels, known, class_weights, scored = (
        lesson
    )
    offsets = np.zeros(len(known), np.float32)
    if len(known) == 1:
        return restored(cell, {}, known, offsets, seed)
    method = classifier_of(cell)
    if method.evidence:
        examples = examples_for(cell, features, labels, class_weights)
        weights = _checked_weights(method.function(examples, **cell.arguments(seed)))
    else:
        weights = {
            "features": features,
            "labels": labels,
            "class_weights": class_weights,
        }
    rule = restored(cell, weights, known, offsets, seed)
    if method.sees == "photo" or rule.evidence(features[:8]).ndim == 1:
        return rule
    if not len(further_labels):
        further_features, further_labels = features, labels
    evidence = rule.evidence(further_features)
    offsets = best_offsets(evidence, further_labels, class_weights, scored)
    return replace(rule, offsets=offsets)


def restored(
    cell: Cell, weights: Mapping[str, Array], known: Array, offsets: Array, seed: int
) -> Rule:
    """A classifier that declares no evidence keeps its examples, and is fitted again."""
    method = classifier_of(cell)
    evidence: Callable[[Array], Array]
    if len(known) == 1:
        return Rule(weights, only_class, known, offsets)
    if method.evidence is None:
        examples = examples_for(
            cell, weights["features"], weights["labels"], weights["class_weights"]
        )
        evidence = _as_function(
            method.function(examples, **cell.arguments(seed)), examples
        )
    elif method.distance == NONE:
        evidence = partial(method.evidence, **weights)
    else:
        evidence = partial(_under_distance, cell, weights)
    if not method.is_built_in:
        evidence = partial(_checked_evidence, evidence, len(known))
    return Rule(weights, evidence, known, offsets)


def only_class(features: Array) -> Array:
    """The photos that it learnt from had one class."""
    return np.zeros(len(features), np.uint8)


def _under_distance(cell: Cell, weights: Mapping[str, Array], features: Array) -> Array:
    distance = metric(cell.space.method, features.shape[1], cell.distance)
    evidence = classifier_of(cell).evidence
    assert evidence is not None
    return evidence(features, distance=distance, **weights)


def _as_function(fitted: Any, examples: Examples) -> Callable[[Array], Array]:
    if hasattr(fitted, "predict"):
        return make_decision_function(fitted, examples)
    if not callable(fitted):
        raise ValueError(
            "A classifier must return a fitted estimator or a function, "
            f"not {type(fitted).__name__}."
        )
    return fitted


def _checked_weights(weights: Any) -> dict[str, Array]:
    if not isinstance(weights, Mapping):
        raise ValueError("A classifier with evidence= must return a dict of arrays.")
    arrays = {str(name): np.array(value) for name, value in weights.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "buif":
            raise ValueError(f"A classifier's '{name}' must be numbers, to be saved.")
    return arrays


def _checked_evidence(
    evidence: Callable[[Array], Array], classes: int, features: Array
) -> Array:
    result, count = np.asarray(evidence(features.copy())), len(features)
    if result.shape == (count,) and np.isin(result, np.arange(classes)).all():
        return result.astype(np.uint8)
    if result.shape != (count, classes):
        raise ValueError(
            f"A rule must give scores of shape {(count, classes)} here, or a class from 0 "
            f"to {classes - 1} for each pixel, not {result.dtype} of shape {result.shape}."
        )
    if np.isnan(result).any():
        raise ValueError("A rule gave NaN for a score.")
    return result.clip(-1e30, 1e30).astype(np.float32)  # The logarithm of 0 is allowed.
