"""The non-maximum suppression that papers on learnt edges report with.

It is Dollár and Zitnick's, "Fast edge detection using structured forests", IEEE TPAMI 37(8),
2015. Published scores depend on each of its details, so none is improved on.
"""

from math import sqrt
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.core.filters import triangle
from harness.jit.compiler import formula, inline, kernel
from harness.jit.elementary import between, ratio
from harness.jit.types import Array

ProtocolName = Literal["hed", "rcf", "dexined", "teed"]


class Protocol(NamedTuple):
    smooth: bool  # The map itself is smoothed first.
    radius: int  # How far a pixel looks to each side.
    multiplier: (
        float  # It stays unless a neighbour is more than so many times as strong.
    )
    border: int = 5  # The map fades over so many pixels at its frame.


PROTOCOLS: dict[str, Protocol] = {
    "hed": Protocol(smooth=True, radius=1, multiplier=1.01),
    "rcf": Protocol(smooth=False, radius=2, multiplier=1.01),
    "dexined": Protocol(smooth=False, radius=1, multiplier=1.03),
    "teed": Protocol(smooth=False, radius=1, multiplier=1.04),
}


def suppressed_by(protocol: Protocol, strength: Array) -> Array:
    """From a map in [0, 1] to one of float64, rounded to 8 bits as the papers' files are."""
    edges = np.ascontiguousarray(strength, np.float32)
    if protocol.smooth:
        edges = triangle(edges, 1)
    along_y, along_x = _normals(edges)
    kept = _maxima(
        edges, along_y, along_x, protocol.radius, np.float32(protocol.multiplier)
    )
    border = min(protocol.border, min(edges.shape) // 2)
    for k in range(border):
        kept[[k, -1 - k]] *= k / border
        kept[:, [k, -1 - k]] *= k / border
    return np.floor(255 * kept + 0.5).astype(np.float64) / 255


def crispness(strength: Array) -> float:
    """The share of a map's sum that the `rcf` suppression leaves. An empty map loses none."""
    total = strength.sum()
    return suppressed_by(PROTOCOLS["rcf"], strength).sum() / total if total else 1.0


def _normals(edges: Array) -> tuple[Array, Array]:
    """The way to look, of any length. It is not the Hessian's eigenvector."""
    smoothed = triangle(edges, 4)
    dy, dx = _slope(smoothed, 0), _slope(smoothed, 1)
    dyy, dxy, dxx = _slope(dy, 0), _slope(dy, 1), _slope(dx, 1)
    return dyy * np.sign(-dxy), dxx + np.float32(1e-5)


def _slope(plane: Array, axis: int) -> Array:
    if plane.shape[axis] < 2:
        return np.zeros_like(plane)
    return np.gradient(plane, axis=axis)


@kernel
def _maxima(
    edges: Array, along_y: Array, along_x: Array, radius: int, multiplier: float
) -> Array:
    height, width = edges.shape
    last_row, last_column = _last_place(height), _last_place(width)
    kept = edges.copy()
    rows, columns = np.empty(width, np.float32), np.empty(width, np.float32)
    strongest = np.empty(width, np.float32)
    for y in range(height):
        strongest[:] = 0
        for d in range(-radius, radius + 1):
            if d == 0:
                continue
            for x in range(width):
                sin, cos = _unit(along_y[y, x], along_x[y, x])
                rows[x] = _clamped(np.float32(y) + np.float32(d) * sin, last_row)
                columns[x] = _clamped(np.float32(x) + np.float32(d) * cos, last_column)
            _raise_to_samples(edges, rows, columns, strongest)
        for x in range(width):
            is_kept = multiplier * edges[y, x] >= strongest[x]
            kept[y, x] = edges[y, x] if is_kept else np.float32(0)
    return kept


@formula
def _unit(y: float, x: float) -> tuple[float, float]:
    length = sqrt(y * y + x * x)
    return ratio(y, length), ratio(x, length)


@inline
def _last_place(size: int) -> Any:
    # In a wide map, float32 would round the bound up to the last pixel itself.
    before_last = np.nextafter(np.float32(size - 1), np.float32(0))
    return min(np.float32(size - 1.001), before_last)


@formula
def _clamped(place: float, last: float) -> float:
    return max(min(place, last), 0.0)


@kernel
def _raise_to_samples(
    plane: Array, rows: Array, columns: Array, highest: Array
) -> None:
    """Sample the plane bilinearly at each place, and keep the greater of that and `highest`."""
    height, width = plane.shape
    down, right = np.uint32(height > 1), np.uint32(width > 1)
    for i in range(len(highest)):
        y, x = np.uint32(np.int32(rows[i])), np.uint32(np.int32(columns[i]))
        past_y, past_x = rows[i] - np.floor(rows[i]), columns[i] - np.floor(columns[i])
        upper = between(plane[y, x], plane[y, x + right], past_x)
        lower = between(plane[y + down, x], plane[y + down, x + right], past_x)
        highest[i] = max(highest[i], between(upper, lower, past_y))
