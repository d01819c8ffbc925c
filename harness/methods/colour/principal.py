"""The one space that is fitted to each photo."""

from functools import partial

import numpy as np

from harness.core.cores import by_rows
from harness.core.registry import space
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array, Colour
from harness.methods.colour.distances import difference, dot

_Matrix = tuple[Colour, Colour, Colour]


@space(channels="PC1 PC2 PC3")
def pca(r: Array, g: Array, b: Array) -> Array:
    """The photo's own principal axes of colour, about its mean, widest first."""
    planes = np.array([r, g, b])
    colours = planes.reshape(3, -1)
    # Moments are taken about the first colour, so that a flat photo gives exactly 0.
    origin = colours[:, 0].astype(np.float64)
    sums, products = _moments(colours, tuple(origin))
    mean = origin + sums / r.size
    axes = principal_axes(products - np.outer(sums, sums) / r.size)
    centre = tuple(mean.astype(np.float32))
    rows = tuple(tuple(axis) for axis in axes.astype(np.float32))
    by_rows(partial(_project, colours, centre, rows), r.size)
    return planes


def principal_axes(scatter: Array) -> Array:
    """The eigenvectors as rows, widest first, each with its largest entry positive."""
    axes = np.linalg.eigh(scatter).eigenvectors.T[::-1]
    largest = axes[range(3), abs(axes).argmax(axis=1)]
    return axes * np.sign(largest)[:, None]


@kernel
def _moments(colours: Array, origin: Colour) -> tuple[Array, Array]:
    """The sums of (3, n) colours less the origin, and the 3×3 sums of products."""
    sums, products = _sums_about(colours, origin)
    return np.array(sums), np.array(products)


# Sums vectorise only if they may be reordered.
@partial(inline, fastmath={"reassoc", "contract"})
def _sums_about(colours: Array, origin: Colour) -> tuple[Colour, _Matrix]:
    sum_r = sum_g = sum_b = 0.0
    rr = rg = rb = gg = gb = bb = 0.0
    for i in range(colours.shape[1]):
        r = colours[0, i] - origin[0]
        g = colours[1, i] - origin[1]
        b = colours[2, i] - origin[2]
        sum_r += r
        sum_g += g
        sum_b += b
        rr += r * r
        rg += r * g
        rb += r * b
        gg += g * g
        gb += g * b
        bb += b * b
    return (sum_r, sum_g, sum_b), ((rr, rg, rb), (rg, gg, gb), (rb, gb, bb))


@kernel
def _project(colours: Array, mean: Colour, axes: _Matrix, begin: int, end: int) -> None:
    """In place. Unlike BLAS, this rounds every pixel alike, so flat areas stay flat."""
    first, second, third = axes
    r, g, b = colours[0, begin:end], colours[1, begin:end], colours[2, begin:end]
    for i in range(len(r)):
        centred = difference(mean, (r[i], g[i], b[i]))
        r[i], g[i], b[i] = (
            dot(first, centred),
            dot(second, centred),
            dot(third, centred),
        )
