"""What the scores without truth know: the segments, and each one's spread of colour."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from harness.core.labels import components, label_sums
from harness.jit.buffers import full
from harness.jit.compiler import kernel
from harness.jit.types import Array

_LEFT_OUT = -1  # The class of pixels that are not valid.
_DISTANCES, _SQUARES = 0, 1


class Segments(NamedTuple):
    """A map of labels, and arrays with an entry for each 4-connected segment.

    Segments of left-out pixels have an area of 0.
    """

    labels: Array
    areas: Array
    means: Array  # (segments, 3), in RGB.
    distances: Array  # The sum of ‖pixel − mean‖.
    squares: Array  # The sum of its square.
    classes: Array  # The label that each segment came from.


def segments_of(classes: Array, rgb: Array, valid: Array | None) -> Segments:
    if valid is not None:
        classes = np.where(valid, classes, np.int32(_LEFT_OUT))
    labels, count = components(classes)
    sums = label_sums(labels, count, rgb)
    colour_sums, areas = sums[:, :3], sums[:, 3]
    means = colour_sums / areas[:, None]
    errors, class_of = _errors(
        labels.ravel(), classes.ravel(), means.astype(np.float32), rgb.reshape(3, -1)
    )
    kept = class_of > _LEFT_OUT
    return Segments(
        labels=labels,
        areas=np.where(kept, areas, 0),
        means=means,
        distances=np.where(kept, errors[:, _DISTANCES], 0),
        squares=np.where(kept, errors[:, _SQUARES], 0),
        classes=np.where(kept, class_of, 0),
    )


@kernel
def _errors(
    labels: Array, classes: Array, means: Array, rgb: Array
) -> tuple[Array, Array]:
    """Each segment's sums of ‖pixel − mean‖ and of its square, and its class."""
    errors = full((len(means), 2), 0, np.float64)
    class_of = np.empty(len(means), np.int32)
    for i in range(len(labels)):
        segment = np.uint32(labels[i])
        squared = (
            (rgb[0, i] - means[segment, 0]) ** 2
            + (rgb[1, i] - means[segment, 1]) ** 2
            + (rgb[2, i] - means[segment, 2]) ** 2
        )
        errors[segment, _DISTANCES] += sqrt(squared)
        errors[segment, _SQUARES] += squared
        class_of[segment] = classes[i]
    return errors, class_of
