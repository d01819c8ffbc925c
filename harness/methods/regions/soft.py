"""Clusterings in which a pixel moves more than one prototype."""

from math import isqrt
from typing import Annotated

import numpy as np

from harness.core.image import ColourImage
from harness.core.labels import label_sums
from harness.core.parameters import Between
from harness.core.registry import algorithm
from harness.jit.types import Array
from harness.methods.clustering.lloyd import spread_of
from harness.methods.clustering.points import nearest, points_of
from harness.methods.clustering.prototypes import seed_prototypes
from harness.methods.regions.sums import AREA

Units = Annotated[int, Between(1, 256)]
_SAMPLE = 8192
_MOST_ROUNDS = 300
_TINY = np.float32(1e-30)  # Keeps a point that lies on a centre from dividing by 0.


@algorithm(finds="regions", distance="euclidean")
def fuzzy_cmeans(
    image: ColourImage,
    k: Units = 8,
    fuzziness: Annotated[float, Between(1.05, 10)] = 2.0,
    seed: int = 0,
) -> Array:
    """Bezdek's fuzzy c-means on a sample; each pixel joins the class of its largest membership."""
    points = points_of(image.planes)
    rng = np.random.default_rng(seed)
    sample = points.sample(_SAMPLE, rng)
    seeds = seed_prototypes(sample, k, rng, by_angle=False)
    centres = fuzzy_centres(sample, seeds, fuzziness)
    return nearest(points, centres, by_angle=False).reshape(image.shape)


def fuzzy_centres(sample: Array, centres: Array, fuzziness: float) -> Array:
    """The (k, C) centres, converged on a (C, n) sample."""
    tolerance = 1e-5 * spread_of(sample, by_angle=False)
    for _ in range(_MOST_ROUNDS):
        squared = _squared_distances(sample, centres) + _TINY
        closeness = (squared.min(axis=0) / squared) ** (1 / (fuzziness - 1))
        weights = (closeness / closeness.sum(axis=0)) ** fuzziness
        totals = weights.sum(axis=1, keepdims=True)
        before = centres
        centres = before.copy()
        np.divide(weights @ sample.T, totals, out=centres, where=totals > 0)
        if np.square(centres - before).sum() <= tolerance:
            break
    return centres


def _squared_distances(sample: Array, centres: Array) -> Array:
    """(k, n): from each centre to each point."""
    centres = centres.astype(np.float32)
    squared = np.zeros((len(centres), sample.shape[1]), sample.dtype)
    for c, channel in enumerate(sample):
        squared += (channel - centres[:, c, None]) ** 2
    return squared


@algorithm(finds="regions", distance="euclidean")
def som(image: ColourImage, k: Units = 8, seed: int = 0) -> Array:
    """A Kohonen map of k units on the squarest grid.

    It is trained in batches, with a shrinking neighbourhood.
    """
    points = points_of(image.planes)
    rng = np.random.default_rng(seed)
    sample = points.sample(_SAMPLE, rng)
    sample_points = points_of(sample)
    units = seed_prototypes(sample, k, rng, by_angle=False)

    rows = max(n for n in range(1, isqrt(k) + 1) if k % n == 0)
    columns = k // rows
    places = np.indices((rows, columns)).reshape(2, -1).T
    squared_gaps = np.square(places[:, None] - places).sum(axis=2)
    for radius in np.geomspace(max(columns / 2, 1), 0.15, num=40):
        winners = nearest(sample_points, units, by_angle=False)
        sums = label_sums(winners[None], k, sample[:, None])
        neighbourhood = np.exp(-0.5 * squared_gaps / radius**2)
        pooled = neighbourhood @ sums
        colours, weights = pooled[:, :AREA], pooled[:, AREA:]
        np.divide(colours, weights, out=units, where=weights > 0)
    return nearest(points, units, by_angle=False).reshape(image.shape)
