"""The structure tensor, as three planes: xx, yy and xy.

Its first eigenvector points across an edge.
"""

from math import sqrt

import numpy as np

from harness.core.arrays import row
from harness.core.filters import gradient
from harness.jit.buffers import empty
from harness.jit.compiler import formula, kernel
from harness.jit.types import Array


def structure_tensor(planes: Array, sigma: float) -> Array:
    """The products of Gaussian derivatives, summed over channels."""
    tensor = np.zeros((3, *planes.shape[1:]), np.float32)
    for plane in planes:
        dy, dx = gradient(plane[None], sigma)
        _add_products(dy.ravel(), dx.ravel(), tensor.reshape(3, -1))
    return tensor


@kernel
def _add_products(dy: Array, dx: Array, tensor: Array) -> None:
    for i in range(len(dx)):
        tensor[0, i] += dx[i] * dx[i]
        tensor[1, i] += dy[i] * dy[i]
        tensor[2, i] += dx[i] * dy[i]


@kernel
def tensor_of_distances(
    across: Array, down: Array, diagonal: Array, antidiagonal: Array
) -> Array:
    """The tensor of the distances between the four pairs of opposite neighbours.

    Its quadratic form gives their squares, over 4.
    """
    tensor = np.empty((3, *across.shape), np.float32)
    quarter = np.float32(0.25)
    for y in range(len(across)):
        h = row(across, y)
        v = row(down, y)
        d = row(diagonal, y)
        a = row(antidiagonal, y)
        for x in range(len(h)):
            tensor[0, y, x] = quarter * h[x] * h[x]
            tensor[1, y, x] = quarter * v[x] * v[x]
            tensor[2, y, x] = quarter * quarter * (d[x] * d[x] - a[x] * a[x])
    return tensor


@formula
def larger_eigenvalue(xx: float, yy: float, xy: float) -> float:
    half = 0.5 * (xx - yy)
    return 0.5 * (xx + yy) + sqrt(half * half + xy * xy)


@kernel
def steepest_slope(tensor: Array) -> Array:
    """The root of the larger eigenvalue."""
    out = empty(tensor.shape[1:], np.float32)
    for y in range(tensor.shape[1]):
        for x in range(tensor.shape[2]):
            xx, yy, xy = tensor[0, y, x], tensor[1, y, x], tensor[2, y, x]
            out[y, x] = sqrt(larger_eigenvalue(xx, yy, xy))
    return out
