"""Making superpixels connected, and neither tiny nor huge."""

import numpy as np

from harness.jit.buffers import empty
from harness.jit.compiler import kernel
from harness.jit.types import Array

_FRAME = -1  # Around the image, it spares the flood from testing for the border.


def absorb_fragments(clusters: Array, least: int, most: int) -> Array:
    """Flood the clusters, in raster order, into segments of at most `most` pixels.

    One with fewer than `least` joins the earlier segment that its flood touched last.
    """
    framed = np.pad(_FRAME - 1 - clusters, 1, constant_values=_FRAME)
    _flood(framed.ravel(), framed.shape[1], least, most)
    return np.ascontiguousarray(framed[1:-1, 1:-1])


@kernel
def _flood(labels: Array, width: int, least: int, most: int) -> None:
    """Replace the clusters, numbered below `_FRAME`, by segments numbered from 0."""
    queue = empty(most, np.uint32)
    segment = 0
    for seed in range(len(labels)):
        cluster = labels[seed]
        if cluster >= _FRAME:
            continue
        labels[seed] = segment
        queue[0] = seed
        head, tail = 0, 1
        touched = 0  # With no earlier segment beside it, a fragment joins the first.
        while head < tail < most:
            p = queue[np.uint32(head)]
            head += 1
            for step in (1, -1, width, -width):  # In scikit-image's order.
                q = np.uint32(p + step)
                found = labels[q]
                if found == cluster and tail < most:
                    labels[q] = segment
                    queue[np.uint32(tail)] = q
                    tail += 1
                touched = found if 0 <= found < segment else touched
        if tail >= least:
            segment += 1
        else:
            for i in range(tail):
                labels[queue[i]] = touched
