"""The first pass: contrast of colour and texture at five scales, at every pixel."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness.core.filters import gaussian, gradient
from harness.jit.buffers import full
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.boundaries.pyramid import doubled, halved
from harness.methods.clustering.lloyd import cluster
from harness.methods.clustering.points import nearest, points_of
from harness.methods.edges.tensor import steepest_slope, structure_tensor

COLOURS = 24
TEXTONS = 16
ENERGIES = 9
_COARSEST = 16  # The largest pixel size of a cue.
_PIXELS_TO_CLUSTER = 4096


class Cue(NamedTuple):
    """One kind of evidence for a boundary, at one scale."""

    name: str
    size: int  # The side of one of its pixels, in pixels of the photo.
    plane: Array


class Appearance(NamedTuple):
    planes: Array  # Lightness, and two of chroma.
    colours: Array  # Each pixel's cluster.
    energies: Array  # Of texture, at half size.
    textons: Array  # Their clusters.


def appearance_of(planes: Array, seed: int) -> Appearance:
    rng = np.random.default_rng(seed)
    chroma_doubled = planes * np.array([1, 2, 2], np.float32)[:, None, None]
    energies = _texture_energies(planes[:1])
    return Appearance(
        planes,
        _clusters(chroma_doubled, COLOURS, rng),
        energies,
        _clusters(energies, TEXTONS, rng),
    )


def boundary_cues(appearance: Appearance) -> list[Cue]:
    planes, colours, energies, textons = appearance
    cues: list[Cue] = []
    for name, channels in (("lightness", planes[:1]), ("chroma", planes[1:])):
        fine_slope = steepest_slope(structure_tensor(channels, 1))
        surround = gaussian(halved(fine_slope[None]), 3)[0]
        coarse_slope = 2 * steepest_slope(structure_tensor(channels, 2))
        cues.append(Cue(f"{name} 1", 1, np.sqrt(fine_slope)))
        cues.append(Cue(f"{name} surround", 2, np.sqrt(surround)))
        cues.append(Cue(f"{name} 2", 1, np.sqrt(coarse_slope)))
    cues += _contrast_cues("energy", 2, 100 * structure_tensor(energies, 1.2))
    cues += _histogram_cues("colours", _shares(colours, COLOURS), size=2)
    cues += _histogram_cues("textons", _shares(textons, TEXTONS), size=4)
    return cues


def weighted_sum(cues: Sequence[Cue], weights: Array) -> Array:
    """At the photo's size. Cues of one size are added first, and enlarged together."""
    by_size: dict[int, Array] = {}
    for cue, weight in zip(cues, weights, strict=True):
        by_size[cue.size] = by_size.get(cue.size, 0) + np.float32(weight) * cue.plane
    coarsest, *finer = sorted(by_size, reverse=True)
    total = by_size[coarsest]
    for size in finer:
        total = by_size[size] + doubled(total, by_size[size].shape)
    return total


def _contrast_cues(name: str, size: int, tensor: Array) -> list[Cue]:
    """The steepest slope, and the slope at right angles to it.

    A boundary changes one way. What changes the other way too is a junction or texture.
    """
    xx, yy, _ = tensor
    slope = steepest_slope(tensor)
    crosswise = np.sqrt(np.maximum(xx + yy - slope**2, 0))
    return [
        Cue(f"{name} {size}", size, np.sqrt(slope)),
        Cue(f"{name} {size} crosswise", size, np.sqrt(crosswise)),
    ]


def _texture_energies(lightness: Array) -> Array:
    """At half size, the roots of the local means of nine responses.

    They are spottiness, and the slopes in four directions at two scales.
    """
    responses = [lightness - gaussian(lightness, 1.5)]
    for sigma in (0.8, 1.6):
        dy, dx = gradient(lightness, sigma)
        dy *= np.float32(sigma)
        dx *= np.float32(sigma)
        responses += [dy, dx, 0.7 * (dx + dy), 0.7 * (dx - dy)]
    magnitudes = np.concatenate([halved(abs(response)) for response in responses])
    return np.sqrt(gaussian(magnitudes, 0.5))


def _histogram_cues(name: str, shares: Array, size: int) -> Iterator[Cue]:
    """The contrast of local histograms, at each pixel size from `size` up.

    Slopes of the histograms' roots measure Hellinger's distance between two sides, in
    every direction.
    """
    while size <= _COARSEST:
        roots = np.sqrt(gaussian(shares, 1) + np.float32(0.003))
        yield from _contrast_cues(name, size, 30 * structure_tensor(roots, 0.8))
        shares = halved(shares)
        size *= 2


def _clusters(planes: Array, count: int, rng: np.random.Generator) -> Array:
    """They are only the bins of histograms, so a sample is enough to place them."""
    points = points_of(planes)
    sample = points_of(points.sample(_PIXELS_TO_CLUSTER, rng))
    _, prototypes = cluster(sample, count, rng)
    return nearest(points, prototypes, by_angle=False).reshape(planes.shape[1:])


@kernel
def _shares(labels: Array, count: int) -> Array:
    """At half size, each label's share of each 2×2 block."""
    height, width = labels.shape
    out = full((count, (height + 1) // 2, (width + 1) // 2), 0, np.float32)
    for y in range(height + height % 2):
        for x in range(width + width % 2):
            label = labels[min(y, height - 1), min(x, width - 1)]
            out[label, y // 2, x // 2] += 0.25
    return out
