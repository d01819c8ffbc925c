"""Fractal dimensions by counting boxes, and the Hurst exponent of a grey surface."""

from math import log
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from harness.core.inputs import reject_void, to_array, to_levels
from harness.core.labels import is_binary
from harness.core.parameters import Parameter
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.texture.windows import (
    lattice_sums,
    sampled,
    surround,
    window_means,
)

Dimension = Literal["capacity", "information", "correlation"]

_COUNTS = np.arange(8 * 8 + 1)  # The numbers of pixels that a box can hold.
# Times the largest sum of c log c, in a window of 128, this still fits in a uint32.
_FIXED_POINT = 2**15
# What one box that holds c pixels adds to the sum that each dimension is made from.
_TERMS = {
    "capacity": _COUNTS > 0,
    "information": np.rint(_FIXED_POINT * _COUNTS * np.log(np.maximum(_COUNTS, 1))),
    "correlation": _COUNTS**2,
}


def dimension_map(
    binary: Array, kind: Dimension = "information", window: int = 16, step: int = 1
) -> Array:
    """The dimension around each `step`-th pixel, from boxes of side 2, 4 and 8.

    A line fitted to three evenly spaced points has the slope of the outer two, so side
    4 drops out.
    """
    terms = _TERMS[kind].astype(np.uint32)

    def sum_over_window(boxes: Array, side: int) -> Array:
        sums = lattice_sums(boxes, window // side, spacing=side)
        return sampled(sums, step).astype(np.float32)

    small_counts = lattice_sums(surround(binary, window), 2)
    large_counts = lattice_sums(small_counts, 4, spacing=2)
    fine = sum_over_window(terms.take(small_counts.view(np.int32)), side=2)
    coarse = sum_over_window(terms.take(large_counts.view(np.int32)), side=8)
    if kind == "information":
        # The entropy of n pixels is log n − Σ c log c / n.
        n = np.maximum(sum_over_window(large_counts, side=8), 1)
        return (coarse - fine) / (n * np.float32(_FIXED_POINT * log(4)))
    ratio = np.maximum(fine, 1) / np.maximum(coarse, 1)
    return abs(np.log(ratio)) / np.float32(log(4))


def fractal_dimension(binary: ArrayLike, kind: Dimension = "capacity") -> float:
    """The fractal dimension of the set pixels of a 2-D map, by counting boxes.

    Boxes have sides 2, 4, 8 and so on, up to an eighth of the set's extent. There are
    always at least three sizes.

    Parameters
    ----------
    binary : array_like of shape (H, W)
        A two-valued map. The pixels that are not zero are the set.
    kind : {"capacity", "information", "correlation"}
        What is followed as the boxes grow: the number that are occupied, the entropy
        of their shares of the set, or the sum of the squares of those shares.

    Returns
    -------
    float
        About 1 for a curve and 2 for a filled area, and 0 if no pixel is set.

    References
    ----------
    Hentschel and Procaccia (1983). The infinite number of generalized dimensions of
    fractals and strange attractors. Physica D 8, 435-444.

    Examples
    --------
    Sierpinski's triangle has the dimension log 3 / log 2.

    >>> import harness
    >>> import numpy as np
    >>> y, x = np.indices((256, 256))
    >>> round(harness.fractal_dimension((y & x) == 0), 3)
    1.585
    """
    Parameter(None, Dimension).checked("kind", kind)
    pixels = reject_void(to_array(to_levels(binary)), "binary")
    if pixels.ndim != 2 or not is_binary(pixels):
        raise UsageError(
            "Expected a two-valued map of shape (H, W). "
            "For grey levels, use harness.hurst."
        )
    rows = np.flatnonzero(pixels.any(axis=1))
    columns = np.flatnonzero(pixels.any(axis=0))
    if not len(rows):
        return 0.0
    extent = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    scales = max(3, int(np.log2(max(extent.shape))) - 3)
    counts = (_whole_boxes(extent, 2**scales) != 0).astype(np.int32)
    if not counts.any():
        return 0.0

    entropies = []
    for _ in range(scales):
        counts = _double_boxes(counts)
        entropies.append(_renyi_entropy(counts[counts > 0] / counts.sum(), kind))
    log_sides = np.arange(scales) * log(2)
    return abs(_slope(log_sides, entropies))


def _whole_boxes(plane: Array, side: int) -> Array:
    """Crop off the part-filled boxes along the far sides, which would bias the slope.

    An axis that is shorter than one box is kept whole.
    """
    height, width = plane.shape
    if height >= side:
        height -= height % side
    if width >= side:
        width -= width % side
    return plane[:height, :width]


def _double_boxes(counts: Array) -> Array:
    """The counts in boxes of twice the side."""
    even = np.pad(counts, [(0, size % 2) for size in counts.shape])
    return even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]


def _renyi_entropy(shares: Array, kind: Dimension) -> float:
    """Of order 0, 1 or 2, for the three kinds in turn."""
    if kind == "capacity":
        return log(len(shares))
    if kind == "information":
        return -(shares * np.log(shares)).sum()
    return -log((shares * shares).sum())


def _slope(x: Array, y: ArrayLike) -> float:
    slope, _intercept = np.polyfit(x, np.asarray(y), 1)
    return float(slope)


def hurst_map(grey: Array, window: int = 16, step: int = 1) -> Array:
    """The Hurst exponent around each `step`-th pixel, from lags 1 and 4.

    A flat window gives 1.
    """

    def mean_squared_increment(lag: int) -> Array:
        squares = _squared_increments(grey, lag)
        return window_means(squares, window, step, most=float(squares.max()) or 1)

    near = mean_squared_increment(1)
    far = mean_squared_increment(4)
    # The ratio is 4^2H, so it runs from 1 to 16.
    ratio = np.divide(far, near, out=np.full_like(far, 16), where=near > 0)
    return np.log(np.clip(ratio, 1, 16)) / np.float32(log(16))


def _squared_increments(grey: Array, lag: int) -> Array:
    """The squared difference across each pixel: the mean of its row's and column's."""
    height, width = grey.shape
    padded = surround(grey, lag + 1)
    margin = (lag + 1) // 2
    rows = padded[margin : margin + height]
    columns = padded[:, margin : margin + width]
    across = np.square(rows[:, lag:] - rows[:, :-lag])
    down = np.square(columns[lag:] - columns[:-lag])
    return (across + down) / 2


def hurst(grey: ArrayLike) -> float:
    """The Hurst exponent H of a surface, whose mean squared increments grow as lag^2H.

    The increments are of second order, at lags 1, 2 and 4. Second order keeps small and
    smooth surfaces from biasing the slope.

    Parameters
    ----------
    grey : array_like of shape (H, W)
        Finite heights or grey levels on any scale, at least 9×9.

    Returns
    -------
    float
        About 0 for white noise, between 0 and 1 for a fractional Brownian surface, and
        1 for a plane. It is not clipped: a smoothly curved surface gives up to 2.

    References
    ----------
    Istas and Lang (1997). Quadratic variations and estimation of the local Hölder index
    of a Gaussian process. Annales de l'Institut Henri Poincaré B 33, 407-436.

    Examples
    --------
    Each row of this surface is a random walk, for which H is 1/2.

    >>> import harness
    >>> import numpy as np
    >>> walk = np.random.default_rng(0).standard_normal(4096).cumsum()
    >>> round(harness.hurst(np.tile(walk, (16, 1))), 1)
    0.5
    """
    surface = reject_void(to_array(to_levels(grey)), "grey").astype(np.float64)
    if surface.ndim != 2 or min(surface.shape) <= 8 or not np.isfinite(surface).all():
        raise UsageError(
            "Expected a finite surface of shape (H, W), at least 9×9, "
            f"not {surface.shape}."
        )
    lags = (1, 2, 4)
    increments = [
        _mean_squared_bend(surface, lag) + _mean_squared_bend(surface.T, lag)
        for lag in lags
    ]
    rounding = 1e-24 * np.square(surface).max()
    if increments[0] <= rounding:  # A plane.
        return 1.0
    if min(increments) <= rounding:  # A pattern that repeats at one of the lags.
        return 0.0
    return _slope(np.log(lags), np.log(increments)) / 2


def _mean_squared_bend(surface: Array, lag: int) -> float:
    """The mean square of the second differences down the columns."""
    bends = surface[2 * lag :] - 2 * surface[lag:-lag] + surface[: -2 * lag]
    return float(np.mean(bends**2))
