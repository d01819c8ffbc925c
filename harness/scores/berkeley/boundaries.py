"""Counting matched boundary pixels at each threshold."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from harness.jit.buffers import full
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.edges.thinning import edges_at_levels, thin
from harness.scores.berkeley.matching import Matcher

TOLERANCE = 0.0075  # Of the image's diagonal.


class BoundaryCounts(NamedTuple):
    """Arrays with an entry for each threshold.

    True pixels are summed over the annotators.
    """

    thresholds: Array
    matched_true: Array
    true: Array
    matched_found: Array
    found: Array

    @property
    def recall(self) -> Array:
        return share(self.matched_true, self.true)

    @property
    def precision(self) -> Array:
        return share(self.matched_found, self.found)

    @property
    def f(self) -> Array:
        return f_measure(self.recall, self.precision)


def share(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)


def f_measure(recall: Array, precision: Array) -> Array:
    return share(2 * recall * precision, recall + precision)


def even_thresholds(count: int) -> Array:
    return np.arange(1, count + 1) / (count + 1)


def thin_wide_truths(truths: Iterable[Array], max_width: float) -> list[Array]:
    """Thin each truth whose mean width exceeds `max_width` pixels.

    Pixels are matched one to one, so a wide stroke would cap a thinned map's recall.
    """
    pairs = [(truth, thin(truth)) for truth in truths]
    return [
        thinned
        if np.count_nonzero(truth) > max_width * np.count_nonzero(thinned)
        else truth
        for truth, thinned in pairs
    ]


class Judges:
    """The annotators of one image."""

    def __init__(self, truths: Sequence[Array], tolerance: float = TOLERANCE) -> None:
        self.shape = truths[0].shape
        radius = tolerance * float(np.hypot(*self.shape))
        self._matchers = [Matcher(truth, radius) for truth in truths]

    def count(
        self, strength: Array, thresholds: Array, thinned: bool = True
    ) -> BoundaryCounts:
        """Match the edges at each of the rising thresholds with every annotator's."""
        levels = levels_of(strength, thresholds)
        found, spans = edges_at_levels(levels, len(thresholds), thinned)
        matched = np.zeros(len(found), bool)
        pairs = [
            matcher.count_pairs(found, spans, matched) for matcher in self._matchers
        ]
        true = sum(matcher.true_count for matcher in self._matchers)
        matched_found = [np.count_nonzero(matched[begin:end]) for begin, end in spans]
        begins, ends = spans.T
        return BoundaryCounts(
            thresholds=thresholds,
            matched_true=np.sum(pairs, axis=0),
            true=np.full(len(thresholds), true),
            matched_found=np.array(matched_found),
            found=ends - begins,
        )

    def sort_out(
        self, edges: Array, thinned: bool = True
    ) -> tuple[Array, Array, Array]:
        """The flat indices of one binary map's matched, false and missed pixels."""
        found, spans = edges_at_levels(edges.astype(np.int32), 1, thinned)
        matched = np.zeros(len(found), bool)
        missed = [matcher.missed(found, spans, matched) for matcher in self._matchers]
        return found[matched], found[~matched], np.concatenate(missed)


def levels_of(strength: Array, thresholds: Array) -> Array:
    """How many of the rising thresholds each pixel reaches."""
    values = np.ascontiguousarray(strength, np.float64).ravel()
    return _levels(values, thresholds).reshape(strength.shape)


@kernel
def _levels(values: Array, thresholds: Array) -> Array:
    levels = full(len(values), 0, np.int32)
    count = len(thresholds)
    for i in range(len(values)):
        if values[i] >= thresholds[0]:
            guess = int(values[i] * (count + 1))  # Right, or nearly, if they are even.
            level = min(max(guess, 1), count)
            while level < count and values[i] >= thresholds[level]:
                level += 1
            while values[i] < thresholds[level - 1]:
                level -= 1
            levels[i] = level
    return levels
