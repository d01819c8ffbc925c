"""Wesolkowski's (1999, "W") two clusterings.

They are k-means for the Euclidean distance, and MPC for the angle.
"""

from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from harness.core.image import ColourImage
from harness.core.parameters import Between
from harness.core.registry import algorithm
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.clustering.lloyd import cluster, lloyd, spread_of
from harness.methods.clustering.points import Points, nearest, points_of
from harness.methods.clustering.prototypes import best_fitting, misfit, set_prototype

Classes = Annotated[int, Between(1, 4096)]
Starts = Annotated[int, Between(1, 100)]
Training = Literal["full", "thesis"]

_EPOCHS = 6
_MEMORY = 0.05  # The share of a class's energy that it keeps from epoch to epoch.


def _classify(
    image: ColourImage,
    by_angle: bool,
    k: Classes = 8,
    window: Literal[1, 3] = 1,
    train: Training = "full",
    starts: Starts = 3,
    seed: int = 0,
) -> Array:
    planes = image.planes if window == 1 else image.planes[: image.channels]
    points = points_of(planes, window)
    rng = np.random.default_rng(seed)
    if train == "full":
        return cluster(points, k, rng, by_angle, starts).labels.reshape(image.shape)
    per_class = 400 * window**2
    tries = [grow_in_stages(points, k, per_class, rng, by_angle) for _ in range(starts)]
    prototypes = best_fitting(points.sample(4096, rng), tries, by_angle)
    return nearest(points, prototypes, by_angle).reshape(image.shape)


@algorithm(finds="regions", distance="euclidean", passes_on_to=_classify)
def kmeans(image: ColourImage, **options: Any) -> Array:
    """Batch k-means, on pixels or on their 3×3 neighbourhoods."""
    return _classify(image, by_angle=False, **options)


@algorithm(finds="regions", distance="angle", passes_on_to=_classify)
def mpc(image: ColourImage, **options: Any) -> Array:
    """Mixture of principal components: each class is a line through black (W 5.5)."""
    return _classify(image, by_angle=True, **options)


def grow_in_stages(
    points: Points, k: int, per_class: int, rng: np.random.Generator, by_angle: bool
) -> Array:
    """Prototypes, trained as in W 6.3.1.

    From one class, double their number or add one, and train each stage on new random
    pixels.
    """
    sample = points.take(rng.integers(points.size, size=per_class))
    brightest = sample[:, np.square(sample).sum(axis=0).argmax()]
    prototypes = _train(sample, np.array([brightest], np.float64), by_angle)
    while len(prototypes) < k:
        count = len(prototypes)
        added = count if 2 * count <= k else 1
        size = per_class * (count + added)
        sample = points.take(rng.integers(points.size, size=size))
        children = _split_classes(sample, prototypes, added, rng, by_angle)
        prototypes = _train(sample, np.vstack([prototypes, children]), by_angle)
    return prototypes


def _split_classes(
    sample: Array,
    prototypes: Array,
    added: int,
    rng: np.random.Generator,
    by_angle: bool,
) -> Array:
    """`added` new prototypes, each a small random step from its parent."""
    labels = nearest(points_of(sample), prototypes, by_angle)
    errors = np.bincount(labels, misfit(sample, prototypes, by_angle), len(prototypes))
    # Only a class with some spread can split, so the worst fitted are the parents.
    divisible = np.count_nonzero(errors > 1e-6 * errors.max())
    worst_first = np.argsort(-errors, kind="stable")
    parents = np.resize(worst_first[: max(divisible, 1)], added)
    deviation = 0.01 * np.sqrt(max(spread_of(sample, by_angle), 0))
    return prototypes[parents] + rng.normal(0, deviation, (added, len(sample)))


def _train(sample: Array, prototypes: Array, by_angle: bool) -> Array:
    if by_angle:
        _learn_by_oja(np.ascontiguousarray(sample.T, np.float64), prototypes)
        return prototypes
    spread = spread_of(sample, by_angle)
    return lloyd(points_of(sample), prototypes, by_angle, spread).prototypes


@kernel
def _learn_by_oja(pixels: Array, prototypes: Array) -> None:
    """The winner learns by w += η y (x − y w), where y = w · x.

    η is one over its energy, the sum of y², which makes w a running average. Each epoch
    forgets most of that sum, so that pixels which have since changed class stop
    counting.
    """
    energy = np.zeros(len(prototypes))
    for w in prototypes:
        set_prototype(w, w, True)
    for _ in range(_EPOCHS):
        energy *= _MEMORY
        for i in range(len(pixels)):
            winner = 0
            y = 0.0
            for j in range(len(prototypes)):
                product = _dot(prototypes, j, pixels, i)
                if abs(product) > abs(y):
                    winner = j
                    y = product
            if y:
                energy[winner] += y * y
                rate = y / energy[winner]
                for d in range(pixels.shape[1]):
                    residual = pixels[i, d] - y * prototypes[winner, d]
                    prototypes[winner, d] += rate * residual
                scale = 1 / np.sqrt(_dot(prototypes, winner, prototypes, winner))
                for d in range(pixels.shape[1]):
                    prototypes[winner, d] *= scale


@partial(inline, fastmath={"reassoc", "contract"})
def _dot(a: Array, i: int, b: Array, j: int) -> float:
    """``a[i] @ b[j]``, without the cost of slices."""
    total = 0.0
    for d in range(a.shape[1]):
        total += a[i, d] * b[j, d]
    return total
