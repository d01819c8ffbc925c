"""Clusterings that meet one pixel at a time, from the colorimetric thesis."""

from math import sqrt
from typing import Annotated

import numpy as np

from harness.core.image import ColourImage
from harness.core.parameters import Between, NonNegative, Share
from harness.core.registry import algorithm
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.clustering.points import nearest, points_of
from harness.methods.regions.clustering import Classes

_CHUNK = 1 << 16


@algorithm(finds="regions")
def simple(
    image: ColourImage, threshold: NonNegative = 0.7, most: Classes = 256
) -> Array:
    """One pass: a pixel joins its nearest prototype within the threshold, or becomes one."""
    limit = threshold * image.typical_distance
    flat = image.planes.reshape(3, -1)
    labels = np.zeros(flat.shape[1], np.int32)
    prototypes = [flat[:, 0]]
    # A prototype never moves. So measuring all later pixels against each new one is the
    # same pass, vectorised.
    for start in range(0, len(labels), _CHUNK):
        chunk = np.ascontiguousarray(flat[:, start : start + _CHUNK])
        own = labels[start : start + _CHUNK]
        least = np.full(len(own), np.inf, np.float32)
        reached = 0  # The pixels before this one have their final labels.
        label = 0
        while label < len(prototypes):
            distances = image.distance.to(chunk, prototypes[label])
            keep_nearer(distances, label, least, own, reached)
            label += 1
            if label == len(prototypes) and len(prototypes) < most:
                too_far = least[reached:] > limit
                if too_far.any():
                    reached += int(too_far.argmax())
                    prototypes.append(chunk[:, reached])
    return labels.reshape(image.shape)


@kernel
def keep_nearer(
    distances: Array, label: int, least: Array, labels: Array, first: int
) -> None:
    """From index `first` on, record the label and its distance where it is nearer."""
    new, old, own = distances[first:], least[first:], labels[first:]
    for i in range(len(new)):
        nearer = min(new[i], old[i])
        own[i] = label if new[i] < old[i] else own[i]
        old[i] = nearer


@algorithm(finds="regions", distance="euclidean")
def lvq(
    image: ColourImage,
    k: Annotated[int, Between(1, 64)] = 8,
    rate: Share = 0.015,
    seed: int = 0,
) -> Array:
    """Uchiyama and Arbib's (1994) competitive learning, in which a frequent winner splits."""
    points = points_of(image.planes)
    rng = np.random.default_rng(seed)
    prototypes = np.tile(image.planes.mean(axis=(1, 2), dtype=np.float64), (k, 1))
    wins = np.zeros(k, np.int64)
    units = 1
    wins_to_split = round(400 * sqrt(k))
    draws = (2 * k - 3) * wins_to_split * (k + 7)
    for start in range(0, draws, _CHUNK):
        pixels = points.take(rng.integers(points.size, size=min(_CHUNK, draws - start)))
        units = _compete(pixels, prototypes, wins, units, wins_to_split, rate)
    return nearest(points, prototypes[:units], by_angle=False).reshape(image.shape)


@inline
def _closest(prototypes: Array, pixels: Array, i: int) -> int:
    winner = 0
    least = np.inf
    for j in range(len(prototypes)):
        gap = 0.0
        for c in range(3):
            gap += (pixels[c, i] - prototypes[j, c]) ** 2
        winner = j if gap < least else winner
        least = min(gap, least)
    return winner


@kernel
def _compete(
    pixels: Array,
    prototypes: Array,
    wins: Array,
    units: int,
    wins_to_split: int,
    rate: float,
) -> int:
    """Train the first `units` prototypes, and return how many are in use afterwards."""
    for i in range(pixels.shape[1]):
        winner = _closest(prototypes[:units], pixels, i)
        for c in range(3):
            prototypes[winner, c] += rate * (pixels[c, i] - prototypes[winner, c])
        wins[winner] += 1
        if wins[winner] == wins_to_split and units < len(prototypes):
            for c in range(3):
                prototypes[units, c] = prototypes[winner, c]
            wins[winner] = 0
            units += 1
    return units
