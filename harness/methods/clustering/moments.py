"""The running sums from which a class's prototype is fitted.

A class has one row of moments: its count, and then its sums of x or, by angle, of the
upper triangle of x xᵀ, row by row.
"""

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array, Colour
from harness.methods.clustering.prototypes import set_prototype

COUNT = 0  # The column of the count.
_SUMS = 1  # The first column of the sums.
_MOST_POWER_STEPS = 30


def zero_moments(k: int, dimensions: int, by_angle: bool) -> Array:
    """The moments of `k` empty classes."""
    sums = dimensions * (dimensions + 1) // 2 if by_angle else dimensions
    return np.zeros((k, _SUMS + sums))


@inline
def add_colour(
    moments: Array, label: int, sign: float, colour: Colour, by_angle: bool
) -> None:
    """As `add_point`, spelt out for plain colours, which are the common case."""
    row = np.uint32(label)
    r, g, b = np.float64(colour[0]), np.float64(colour[1]), np.float64(colour[2])
    if by_angle:
        triangle = r * r, r * g, r * b, g * g, g * b, b * b
        for m in range(6):
            moments[row, _SUMS + m] += sign * triangle[m]
    else:
        moments[row, _SUMS] += sign * r
        moments[row, _SUMS + 1] += sign * g
        moments[row, _SUMS + 2] += sign * b
    moments[row, COUNT] += sign


@inline
def add_point(
    moments: Array, label: int, sign: float, point: Array, by_angle: bool
) -> None:
    """Add a point to a class or, with a sign of −1, take it out."""
    row = np.uint32(label)
    column = _SUMS
    for d in range(len(point)):
        value = sign * point[d]
        if by_angle:
            for e in range(d, len(point)):
                moments[row, np.uint64(column)] += value * point[np.uint64(e)]
                column += 1
        else:
            moments[row, _SUMS + d] += value
    moments[row, COUNT] += sign


@inline
def fit_prototypes(prototypes: Array, moments: Array, by_angle: bool) -> float:
    """Fit each prototype to its class, and return the sum of their squared moves."""
    if by_angle:
        return _fit_lines(prototypes, moments)
    return _fit_means(prototypes, moments)


@kernel
def _fit_means(prototypes: Array, moments: Array) -> float:
    shift = 0.0
    for j in range(len(prototypes)):
        if moments[j, COUNT] > 0:
            for d in range(prototypes.shape[1]):
                mean = moments[j, _SUMS + d] / moments[j, COUNT]
                shift += (mean - prototypes[j, d]) ** 2
                prototypes[j, d] = mean
    return shift


@kernel
def _fit_lines(prototypes: Array, moments: Array) -> float:
    """Turn each prototype to its class's first eigenvector.

    A line's move is measured where its pixels are: a dark class may turn further than a
    bright one.
    """
    k, dimensions = prototypes.shape
    line = np.empty(dimensions)
    shift = total_energy = total_count = 0.0
    for j in range(k):
        count = moments[j, COUNT]
        if count == 0:
            continue
        triangle = moments[j, _SUMS:]
        energy = _trace(triangle, dimensions)
        set_prototype(line, prototypes[j], False)
        _power_iteration(triangle, line)
        for d in range(dimensions):
            shift += (line[d] - prototypes[j, d]) ** 2 * (energy / count)
            prototypes[j, d] = line[d]
        total_energy += energy
        total_count += count
    return shift * total_count / total_energy if total_energy > 0 else shift


@inline
def _trace(triangle: Array, dimensions: int) -> float:
    trace = 0.0
    diagonal = 0
    for d in range(dimensions):
        trace += triangle[diagonal]
        diagonal += dimensions - d
    return trace


@kernel
def _power_iteration(triangle: Array, vector: Array) -> None:
    """Turn `vector` to the first eigenvector of the matrix with this upper triangle."""
    product = np.empty(len(vector))
    for _ in range(_MOST_POWER_STEPS):
        product[:] = 0
        entry = 0
        for d in range(len(vector)):
            for e in range(d, len(vector)):
                product[d] += triangle[entry] * vector[e]
                if e > d:
                    product[e] += triangle[entry] * vector[d]
                entry += 1
        set_prototype(product, product, True)
        cosine = 0.0
        for d in range(len(vector)):
            cosine += product[d] * vector[d]
        if cosine == 0:  # A class of black has no direction.
            return
        set_prototype(vector, product, False)
        if cosine > 1 - 1e-12:
            return
