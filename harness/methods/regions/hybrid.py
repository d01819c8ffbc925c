"""Clustering under any distance (Wesolkowski 1999, 7.2.4)."""

from typing import Literal

import numpy as np

from harness.core.image import ColourImage
from harness.core.labels import label_means
from harness.core.metric import Metric
from harness.core.registry import algorithm
from harness.jit.types import Array
from harness.methods.clustering.points import points_of
from harness.methods.regions.clustering import Classes
from harness.methods.regions.online import keep_nearer

_SAMPLE = 8192
_MOST_ROUNDS = 50
_CANDIDATES = 3  # For each seed after the first.


@algorithm(finds="regions")
def hybrid_kmeans(
    image: ColourImage,
    k: Classes = 8,
    prototype: Literal["eigenvector", "mean"] = "eigenvector",
    seed: int = 0,
) -> Array:
    """k-means under any distance.

    A prototype is the point of its class's principal line nearest the mean.
    """
    rng = np.random.default_rng(seed)
    sample = points_of(image.planes).sample(max(_SAMPLE, 16 * k), rng)
    fit = _means_on_lines if prototype == "eigenvector" else _means
    prototypes = spread_seeds(sample, k, image.distance, rng)
    previous: Array = np.zeros(0, np.int32)
    for _ in range(_MOST_ROUNDS):
        labels = nearest_under(image.distance, sample, prototypes)
        if np.array_equal(previous, labels):
            break
        used = np.unique(labels)
        prototypes[used] = fit(sample, labels)[used]
        previous = labels
    flat = image.planes.reshape(3, -1)
    return nearest_under(image.distance, flat, prototypes).reshape(image.shape)


def spread_seeds(
    sample: Array, k: int, distance: Metric, rng: np.random.Generator
) -> Array:
    """k-means++ under any distance. Fewer colours than `k` give fewer seeds."""
    count = sample.shape[1]
    # The first is from the brighter half, because black has no angle.
    by_brightness = np.argsort(np.square(sample).sum(axis=0))
    first = sample[:, by_brightness[rng.integers(count // 2, count)]]
    seeds = [first]
    least = distance.to(sample, first).astype(np.float64) ** 2
    while len(seeds) < k and least.any():
        drawn = rng.choice(count, _CANDIDATES, p=least / least.sum())
        candidates = sample[:, drawn].T
        squared = np.square([distance.to(sample, each) for each in candidates])
        outcomes = np.minimum(least, squared)
        best = outcomes.sum(axis=1).argmin()
        seeds.append(candidates[best])
        least = outcomes[best]
    return np.array(seeds)


def nearest_under(distance: Metric, flat: Array, prototypes: Array) -> Array:
    """The nearest prototype to each of the (3, n) colours `flat`."""
    labels = np.zeros(flat.shape[1], np.int32)
    least = np.full(flat.shape[1], np.inf, np.float32)
    for label, prototype in enumerate(prototypes):
        keep_nearer(distance.to(flat, prototype), label, least, labels, 0)
    return labels


def _means(sample: Array, labels: Array) -> Array:
    """(classes, 3), from a (3, n) sample that is taken as an image of one row."""
    return label_means(labels[None], sample[:, None])


def _means_on_lines(sample: Array, labels: Array) -> Array:
    """Each class's mean, projected on to the first eigenvector of its mean x xᵀ."""
    rows = [_means(sample * channel, labels) for channel in sample]
    lines = np.linalg.eigh(np.stack(rows, axis=1)).eigenvectors[..., -1]
    return lines * (lines * _means(sample, labels)).sum(axis=1, keepdims=True)
