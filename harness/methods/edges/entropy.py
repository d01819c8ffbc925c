"""Shiozaki's (1986) entropy operator."""

from math import log2 as exact_log2

import numpy as np

from harness.core.arrays import bordered
from harness.core.image import ColourImage
from harness.core.registry import NONE, algorithm
from harness.errors import Meaningless
from harness.jit.compiler import formula, inline, kernel
from harness.jit.elementary import log2, ratio
from harness.jit.types import Array

_MOST_BITS = np.float32(exact_log2(9))  # The entropy of nine equal shares.
_NINTH = np.float32(1 / 9)
_LEAST_WEIGHT = np.float32(1e-9)  # So that at black the channels count alike.


@algorithm(distance=NONE)
def entropy(image: ColourImage) -> Array:
    """1 less the entropy of each channel's shares of a 3×3 window.

    The channels are weighted by the centre's normalised colour.
    """
    if image.space.signed:
        raise Meaningless(
            f"entropy has no meaning in {image.space.name}: "
            "its channels can be negative"
        )
    return image.in_bands(
        lambda band: _unevenness(bordered(band.planes[: band.channels])), reach=1
    )


@formula
def _term(value: float, mean: float) -> float:
    """The term q log q, with q = value / mean. An even window gives exactly 0."""
    q = 1.0 + (value - mean) * ratio(1.0, mean)
    return q * log2(q) if q > 0.0 else 0.0


@inline
def _window_mean(padded: Array, c: int, y: int, x: int) -> np.float32:
    """Summed as differences from the centre, which is exact for an even window."""
    centre = padded[c, y + 1, x + 1]
    total = np.float32(0)
    for i in range(9):
        total += padded[c, y + i // 3, x + i % 3] - centre
    return centre + _NINTH * total


@kernel
def _unevenness(padded: Array) -> Array:
    channels = len(padded)
    height, width = padded.shape[1] - 2, padded.shape[2] - 2
    out = np.zeros((height, width), np.float32)
    means = np.empty(width, np.float32)
    total_weights = np.empty(width, np.float32)
    for y in range(height):
        total_weights[:] = 0
        for c in range(channels):
            for x in range(width):
                means[x] = _window_mean(padded, c, y, x)
                total_weights[x] += padded[c, y + 1, x + 1] + _LEAST_WEIGHT
            for i in range(9):
                neighbours = padded[c, y + i // 3, i % 3 :]
                for x in range(width):
                    term = _term(neighbours[x], means[x])
                    weight = padded[c, y + 1, x + 1] + _LEAST_WEIGHT
                    out[y, x] += weight * term
        for x in range(width):
            unevenness = out[y, x] * _NINTH / (total_weights[x] * _MOST_BITS)
            out[y, x] = max(unevenness, np.float32(0))
    return out
