"""What a prediction is judged against."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from harness.core.borders import both_sides, label_boundary
from harness.core.inputs import nearest_valid
from harness.jit.types import Array
from harness.methods.edges.thinning import thin

# A void is a rim up to this many pixels wide, or this share of the diagonal if that is more.
_RIM_PIXELS = 9
_RIM_SHARE = 0.025


@dataclass(frozen=True)
class Annotation:
    """One person's view of a photo: its regions, its drawn boundaries, or both."""

    labels: Array | None = None  # Whole numbers from 0.
    drawn: Array | None = None  # Boolean.

    @property
    def shape(self) -> tuple[int, ...]:
        part = self.drawn if self.labels is None else self.labels
        assert part is not None
        return part.shape

    def edges(self, valid: Array | None) -> Array:
        """Both sides of each border or, with no regions, the drawn edges."""
        if self.labels is not None:
            return both_sides(self.labels, valid)
        return self.boundary(valid)

    def boundary(self, valid: Array | None) -> Array:
        """As drawn or, from labels, one pixel wide as Berkeley's own boundaries are."""
        if self.drawn is not None:
            return self.drawn if valid is None else self.drawn & valid
        assert self.labels is not None
        return thin(label_boundary(self.labels, valid))

    def copy(self) -> Annotation:
        return Annotation(copy_of(self.labels), copy_of(self.drawn))


def copy_of(array: Array | None) -> Array | None:
    return None if array is None else array.copy()


class EdgeTruth(NamedTuple):
    """The truths as edge scores see them."""

    truths: tuple[Annotation, ...]
    valid: Array | None  # The pixels that count, unless all do.


def widest_rim(shape: tuple[int, ...]) -> int:
    return max(_RIM_PIXELS, round(_RIM_SHARE * math.hypot(*shape)))


def edge_truth(truths: Sequence[Annotation], valid: Array | None) -> EdgeTruth:
    """A thin void rim between two labels counts, with a true edge along its middle."""
    if valid is None or all(truth.labels is None for truth in truths):
        return EdgeTruth(tuple(truths), valid)
    void = ~valid
    nearest = nearest_valid(valid)
    filled = tuple(
        truth if truth.labels is None else replace(truth, labels=truth.labels[nearest])
        for truth in truths
    )
    window = (widest_rim(valid.shape) + 1) | 1
    cores = scipy.ndimage.minimum_filter(void, window, mode="nearest")
    is_narrow = void & ~scipy.ndimage.maximum_filter(cores, window)
    borders = np.logical_or.reduce([truth.edges(None) for truth in filled])
    rim = is_narrow & scipy.ndimage.maximum_filter(borders, window)
    return EdgeTruth(filled, valid | rim)
