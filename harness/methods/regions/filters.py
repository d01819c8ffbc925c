"""3×3 filters on a cluster picture."""

import numpy as np

from harness.core.arrays import bordered
from harness.core.labels import label_means
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_LUMA = [0.299, 0.587, 0.114]


def mode_filter(labels: Array) -> Array:
    """The commonest label. Ties go to the centre, then to the first in raster order."""
    return _filter(bordered(labels), mode=True)


def median_filter(labels: Array, rgb: Array) -> Array:
    """The middle label, when labels are ordered by the mean luma of their pixels."""
    luma = label_means(labels, rgb) @ _LUMA
    by_luma = np.argsort(luma, kind="stable").astype(np.int32)
    rank = np.argsort(by_luma).astype(np.int32)
    return by_luma[_filter(bordered(rank[labels]), mode=False)]


@inline
def _merit(label: int, nine: tuple[int, ...], mode: bool) -> np.int32:
    """For a mode, how often the label occurs. For a median, 1 if it is the median."""
    equal = lower = np.int32(0)
    for k in range(9):
        equal = np.int32(equal + (nine[k] == label))
        lower = np.int32(lower + (nine[k] < label))
    is_median = (lower <= 4) & (lower + equal > 4)
    return equal if mode else np.int32(is_median)


@kernel
def _filter(padded: Array, mode: bool) -> Array:
    out = empty((padded.shape[0] - 2, padded.shape[1] - 2), np.int32)
    for y in range(out.shape[0]):
        above, here, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(out.shape[1]):
            nine = (
                here[x + 1],  # The centre comes first, to win ties.
                above[x],
                above[x + 1],
                above[x + 2],
                here[x],
                here[x + 2],
                below[x],
                below[x + 1],
                below[x + 2],
            )
            best = nine[0]
            highest = np.int32(-1)
            for k in range(9):
                merit = _merit(nine[k], nine, mode)
                best = nine[k] if merit > highest else best
                highest = max(merit, highest)
            out[y, x] = best
    return out
