"""What the second pass learns from: how much of each border would match the truth."""

from collections.abc import Sequence

import numpy as np

from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.boundaries.candidates import Candidates
from harness.methods.edges.thinning import thin

_REACH = 3  # In pixels of the working size.
# Recall counts every annotator, and precision any one of them. This is the second's weight.
_ANYONE = 0.3
_OFFSETS = np.array(
    sorted(
        (
            (dy, dx)
            for dy in range(-_REACH, _REACH + 1)
            for dx in range(-_REACH, _REACH + 1)
            if np.hypot(dy, dx) <= _REACH
        ),
        key=lambda offset: np.hypot(*offset),
    )
)


def examples_of(
    candidates: Candidates,
    true_edges: Sequence[Array],
    valid: Array | None,
    count: int,
) -> Array:
    """At most `count` rows of a border's features and its target, long and strong ones more often.

    A true pixel matches one found pixel, as in the benchmark. Were all near pixels taken for
    right, the spurs and echoes of a boundary would be learnt as boundaries too.
    """
    graph = candidates.graph
    levels = candidates.levels[graph.border_of]
    priority = levels * graph.across(candidates.relief) ** 0.1
    steps = np.argsort(-priority, kind="stable")
    _, first_of_pixel = np.unique(graph.steps[0, steps], return_index=True)
    steps = steps[np.sort(first_of_pixel)]
    if valid is not None:
        steps = steps[valid.ravel()[graph.steps[0, steps]]]
    if not len(steps):
        return np.empty((0, candidates.features.shape[1] + 1), np.float32)

    pixels, borders = graph.steps[0, steps], graph.border_of[steps]
    matches = np.array([_matched(pixels, thin(each)) for each in true_edges])
    worth = (1 - _ANYONE) * matches.mean(axis=0) + _ANYONE * matches.any(axis=0)
    targets = np.bincount(borders, worth) / np.maximum(np.bincount(borders), 1)

    interest = np.sqrt(levels[steps], dtype=np.float64) + 0.05
    count = min(count, len(steps))
    drawn = np.random.default_rng(0).choice(borders, count, p=interest / interest.sum())
    return np.column_stack(
        [candidates.features[drawn], targets[drawn].astype(np.float32)]
    )


@kernel
def _matched(pixels: Array, true_edges: Array) -> Array:
    """Whether each pixel in turn finds a true one that no earlier pixel took."""
    height, width = true_edges.shape
    is_free = true_edges.copy()
    matched = np.zeros(len(pixels), np.bool_)
    for i, pixel in enumerate(pixels):
        for k in range(len(_OFFSETS)):
            y, x = pixel // width + _OFFSETS[k, 0], pixel % width + _OFFSETS[k, 1]
            if 0 <= y < height and 0 <= x < width and is_free[y, x]:
                is_free[y, x] = False
                matched[i] = True
                break
    return matched
