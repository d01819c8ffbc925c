"""Sums over sliding windows, at a cost that does not depend on their size."""

import numpy as np

from harness.jit.compiler import kernel
from harness.jit.types import Array


def surround(plane: Array, window: int) -> Array:
    """Repeat the border, so that each pixel is the centre of a window.

    The centre is at the offset window // 2 within it.
    """
    before = window // 2
    after = window - 1 - before
    return np.pad(plane, (before, after), mode="edge")


def lattice_sums(values: Array, terms: int, spacing: int = 1) -> Array:
    """At (y, x), Σ values[y + i × spacing, x + j × spacing] for i and j below `terms`.

    The values are uint32, whose running sums are exact even where they wrap around.
    """
    values = np.ascontiguousarray(values, np.uint32)
    height, width = values.shape
    reach = (terms - 1) * spacing
    out = np.empty((height - reach, width - reach), np.uint32)
    _lattice_sums(values, terms * spacing, spacing, out)
    return out


def window_means(values: Array, window: int, step: int = 1, most: float = 1) -> Array:
    """The mean of values in [0, most] over the window around each `step`-th pixel."""
    # The finest fixed point at which a window's sum fits a uint32, with room to round.
    scale = (2**32 // window**2 - 1024) / most
    fixed_point = (values * np.float32(scale) + np.float32(0.5)).astype(np.uint32)
    sums = lattice_sums(surround(fixed_point, window), window)
    return sampled(sums, step).astype(np.float32) * np.float32(1 / (scale * window**2))


def sampled(plane: Array, step: int) -> Array:
    """The middle pixel of each block of side `step`."""
    if step == 1:
        return plane
    rows = sample_positions(plane.shape[-2], step)
    columns = sample_positions(plane.shape[-1], step)
    return plane.take(rows, axis=-2).take(columns, axis=-1)


def sample_positions(size: int, step: int) -> Array:
    """The middle of each block of `step` pixels along one axis.

    A last block too small to have a middle has no sample, unless it is the only one.
    """
    return np.arange(min(step // 2, size - 1), size, step)


def spread_out(samples: Array, shape: tuple[int, ...], step: int) -> Array:
    """Give each pixel the value of its block's sample."""
    height, width = shape
    rows = np.minimum(np.arange(height) // step, samples.shape[0] - 1)
    columns = np.minimum(np.arange(width) // step, samples.shape[1] - 1)
    return samples.take(rows, axis=0).take(columns, axis=1)


@kernel
def _lattice_sums(values: Array, span: int, spacing: int, out: Array) -> None:
    """Keep sums down the columns, and take differences of their running sums across.

    Rows or columns that are a multiple of `spacing` apart are in the same phase, and
    each phase has sums of its own.
    """
    height, width = values.shape
    column_sums = np.zeros((spacing, width), np.uint32)
    # At x: the sum of the columns in x's phase that come before x, that come up to x
    # itself, and that come before the end of the span that starts at x.
    before = np.zeros(width + spacing, np.uint32)
    up_to = before[spacing:]
    before_end = before[span:]
    for y in range(height):
        sums = column_sums[y % spacing]
        entering = values[y]
        for x in range(width):
            sums[x] += entering[x]
        top = y + spacing - span
        if top < 0:
            continue
        for phase in range(spacing):
            total = np.uint32(0)
            for x in range(np.uint64(phase), np.uint64(width), np.uint64(spacing)):
                total = np.uint32(total + sums[x])
                up_to[x] = total
        result = out[top]
        for x in range(len(result)):
            result[x] = before_end[x] - before[x]
        leaving = values[top]
        for x in range(width):
            sums[x] -= leaving[x]
