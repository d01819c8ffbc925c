"""Classifiers that model each class's colours: by a Gaussian, or by a histogram."""

from typing import Annotated

import numpy as np
import scipy

from harness.core.classes import GROUND
from harness.core.parameters import Between, Share
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples, classifier

_MOST_CELLS = 2**18


def log_densities(
    colours: Array, means: Array, whitenings: Array, log_peaks: Array
) -> Array:
    """The logarithm of each class's Gaussian density."""
    densities = np.empty((len(means), len(colours)), np.float32)
    for label, (mean, whitening) in enumerate(zip(means, whitenings, strict=True)):
        deviations = whitening @ (colours - mean).T
        squares = np.einsum("cn,cn->n", deviations, deviations)
        densities[label] = log_peaks[label] - 0.5 * squares
    return densities.T


@classifier(evidence=log_densities, complexity=4)
def gaussian(examples: Examples, ridge: Share = 0.001) -> dict[str, Array]:
    """One Gaussian for each class, with its own covariance.

    The share `ridge` of each channel's variance is added, for classes of one flat colour.
    """
    floor = max(ridge, 1e-6) * examples.variances
    means, whitenings, log_peaks = [], [], []
    for colours in examples.by_class:
        mean = colours.mean(axis=0, dtype=np.float64)
        centred = colours - mean
        root = np.linalg.cholesky(centred.T @ centred / len(colours) + np.diag(floor))
        means.append(mean)
        whitenings.append(np.linalg.inv(root))
        log_peaks.append(np.log(len(colours)) - np.log(root.diagonal()).sum())
    return {
        "means": np.array(means, np.float32),
        "whitenings": np.array(whitenings, np.float32),
        "log_peaks": np.array(log_peaks, np.float32),
    }


def cell_of(colours: Array, lows: Array, widths: Array, bins: int) -> Array:
    """The number of each colour's cell. Those outside the histogram go to its rim."""
    cells = np.zeros(len(colours), np.int32)
    for values, low, width in zip(colours.T, lows, widths, strict=True):
        cells *= bins
        cells += np.clip((values - low) / width, 0, bins - 1).astype(np.int32)
    return cells


def log_counts(colours: Array, lows: Array, widths: Array, table: Array) -> Array:
    """The logarithm of how often each class had a colour in the same cell."""
    cells = cell_of(colours, lows, widths, table.shape[1])
    return table.reshape(len(table), -1).take(cells, axis=1).T * np.float32(0.1)


@classifier(evidence=log_counts, complexity=6)
def histogram(
    examples: Examples,
    bins: Annotated[int, Between(2, 256)] = 24,
    spread: Annotated[float, Between(0, 8)] = 0.6,
) -> dict[str, Array]:
    """A histogram of each class's colours, blurred by `spread` bins (Jones and Rehg 2002).

    A colour that is far from every example goes to the ground.
    """
    channels = examples.features.shape[1]
    bins = min(bins, round(_MOST_CELLS ** (1 / channels)))
    lows, highs = examples.extent()
    widths = np.where(highs > lows, (highs - lows) / bins, 1).astype(np.float32)
    # Round colours, such as greys, must not lie on a border, where rounding would decide.
    lows = lows - np.float32(0.0137) * widths
    size = bins**channels
    cells = cell_of(examples.features, lows, widths, bins)
    cells += examples.labels * np.int32(size)
    counts = np.bincount(cells, minlength=examples.classes * size).astype(np.float32)
    counts = counts.reshape(examples.classes, *[bins] * channels)
    blur = scipy.ndimage.gaussian_filter1d(
        np.eye(bins, dtype=np.float32), spread or 1e-3
    )
    for _ in range(channels):  # Each round blurs the first channel, and puts it last.
        counts = np.tensordot(counts, blur, (1, 0))
    counts += 1e-5
    counts[GROUND] += 1e-2
    table = np.rint(10 * np.log(counts)).clip(max=127).astype(np.int8)
    return {"lows": lows, "widths": widths, "table": table}
