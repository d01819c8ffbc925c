"""Plain NumPy for what we compile. An exported file gets these in place of their namesakes."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from harness.core.filters import reach_of
from harness.jit.types import Array
from harness.methods.classes.surroundings import REACH, ROUGH_SCALES, SCALES
from harness.methods.colour.principal import principal_axes


def sqrt(x: Array) -> Array:
    return np.sqrt(np.float32(x))


def cbrt(x: Array) -> Array:
    return np.cbrt(x)


def exp(x: Array) -> Array:
    return np.exp(np.clip(x, -87, 87))


def log2(x: Array) -> Array:
    return np.log2(x)


def sin(x: Array) -> Array:
    return np.sin(x)


def power(x: Array, y: Array) -> Array:
    return np.where(x > 0, abs(x) ** y, 0)


def arctan2(y: Array, x: Array) -> Array:
    """From 0 to 2π."""
    return np.arctan2(y + 0, x + 0) % (2 * np.pi)


def _linear(v: Array) -> Array:
    """Undo sRGB's curve."""
    return np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92)


def pca(r: Array, g: Array, b: Array) -> Array:
    """The photo's own principal axes of colour, about its mean, widest first."""
    colours = np.reshape([r, g, b], (3, -1)).astype(float)
    colours -= colours.mean(axis=1, keepdims=True)
    return (principal_axes(colours @ colours.T) @ colours).reshape(3, *r.shape)


def shifted(planes: Array, step: int, axis: int) -> Array:
    """Each pixel's neighbour so many steps along an axis. Borders repeat the edge pixel."""
    return planes.take(np.arange(planes.shape[axis]) + step, axis, mode="clip")


def gaussian(planes: Array, sigma: float) -> Array:
    bell = np.exp(-0.5 * (np.arange(reach_of(sigma) + 1) / sigma) ** 2)
    taps = (bell / (2 * bell.sum() - bell[0])).astype(np.float32)
    for axis in (1, 2):
        total = taps[0] * planes
        for step in range(1, len(taps)):
            total += taps[step] * (
                shifted(planes, step, axis) + shifted(planes, -step, axis)
            )
        planes = total
    return planes


def cascade(planes: Array, scales: int) -> list[Array]:
    """The planes, and then ever wider blurs of them."""
    blurs = [planes]
    for scale in range(scales):
        for axis in (1, 2):
            a, b, c, d, e = (shifted(planes, k * 2**scale, axis) for k in range(-2, 3))
            planes = (6 * c + 4 * (b + d) + (a + e)) / 16
        blurs.append(planes)
    return blurs


def surroundings(planes: Array) -> Array:
    """For each channel: itself; its blur, contrast and slopes at each scale; its roughness."""
    blurs, features = cascade(planes, SCALES), [planes]
    for scale in range(SCALES):
        gap, here = 2**scale, blurs[scale + 1]
        down = shifted(here, gap, 1) - shifted(here, -gap, 1)
        across = shifted(here, gap, 2) - shifted(here, -gap, 2)
        features += [here, blurs[scale] - here, down, down * down + across * across]
    features += cascade(abs(planes - blurs[1]), ROUGH_SCALES)[2:]
    return np.stack(features, axis=1).reshape(-1, *planes.shape[1:])


def with_surroundings(judge: Callable[[Array], Array], planes: Array) -> Array:
    """Judge a large photo in bands, to bound the memory."""
    height, width = planes.shape[1:]
    rows, bands = max(2**20 // width, REACH), []
    for top in range(0, height, rows):
        first = max(top - REACH, 0)
        features = surroundings(planes[:, first : top + rows + REACH])
        bands.append(judge(features[:, top - first :][:, :rows]))
    return np.concatenate(bands, axis=1)


def count_votes(features: Array, asked: Array, cuts: Array, votes: Array) -> Array:
    """Each tree asks a question at each level, and the answers are its leaf's number."""
    totals = np.zeros((len(features), votes.shape[2]), np.uint16)
    for tree in range(len(votes)):
        leaf = np.zeros(len(features), np.uint8)
        for feature, cut in zip(asked[tree], cuts[tree], strict=True):
            leaf = 2 * leaf + (features[:, feature] > cut)
        totals += votes[tree].take(leaf, axis=0)
    return totals


def components(labels: Array) -> tuple[Array, int]:
    """Number the 4-connected pieces, by joining the runs of each row to those above."""
    starts = np.ones(labels.shape, bool)
    starts[:, 1:] = labels[:, 1:] != labels[:, :-1]
    runs = (np.cumsum(starts) - 1).reshape(labels.shape)
    touch = (labels[1:] == labels[:-1]) & (starts[1:] | starts[:-1])
    upper, lower = runs[:-1][touch], runs[1:][touch]
    root = np.arange(runs.max() + 1)
    while (root[upper] != root[lower]).any():
        one, other = root[upper], root[lower]
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while (root[root] != root).any():
            root = root[root]
    roots, pieces = np.unique(root, return_inverse=True)
    return pieces[runs], len(roots)


def unpacked(text: str, dtype: Any, shape: tuple[int, ...]) -> Array:
    content = zlib.decompress(base64.b64decode(text))
    return np.frombuffer(content, dtype).reshape(shape)
