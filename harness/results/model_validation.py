"""Checking a stored model's arrays before any kernel, which checks no index, reads them."""

from collections.abc import Mapping

import numpy as np

from harness.core.cell import Cell
from harness.core.classes import MOST_CLASSES, Classes
from harness.core.image import Photo
from harness.core.rule import Rule
from harness.jit.types import Array
from harness.methods.classes.features import Features, classifier_of
from harness.methods.classes.learning import restored


def restore_classifier(
    cell: Cell,
    classes: Classes | None,
    weights: Mapping[str, Array],
    known: Array,
    offsets: Array,
    seed: int,
) -> Rule:
    """Return the stored classifier. Damage raises ValueError, LookupError or TypeError."""
    _require(classes is not None, "it has no classes")
    assert classes is not None
    _require(
        len(classes.values) == len(classes) <= MOST_CLASSES,
        "its classes are inconsistent",
    )
    _validate_indices("known", known, len(classes))
    _require(
        known.dtype == np.uint8 and known.ndim == 1, "'known' is not a uint8 vector"
    )
    _require(
        0 < len(known) == len(set(known.tolist())), "'known' repeats or lacks classes"
    )
    _require(offsets.shape == known.shape, "'offsets' and 'known' differ in shape")
    _require(np.isfinite(offsets).all(), "'offsets' is not finite")
    method = classifier_of(cell)
    probe = Features.of(cell).at(Photo(np.eye(2, dtype=np.float32)), np.arange(4)).T
    if len(known) > 1:
        limits = {"features": probe.shape[1], "classes": len(known)}
        indices = method.indices if method.evidence else (("labels", "classes"),)
        for name, axis in indices:
            _validate_indices(name, weights[name], limits[axis])
    if method.is_built_in:
        validate_weights(weights)
    rule = restored(cell, weights, known, offsets, seed)
    if method.is_built_in:  # A user's classifier is checked at every call.
        scores = rule.evidence(probe)
        _require(
            scores.shape in ((len(probe),), (len(probe), len(known))),
            "its weights are for another number of classes",
        )
    return rule


def validate_weights(weights: Mapping[str, Array]) -> None:
    for name, values in weights.items():
        _require(not np.isnan(values).any(), f"'{name}' holds NaN")


def _validate_indices(name: str, indices: Array, count: int) -> None:
    is_valid = indices.dtype.kind in "iu" and ((indices >= 0) & (indices < count)).all()
    _require(is_valid, f"'{name}' must hold integers from 0 to {count - 1}")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
