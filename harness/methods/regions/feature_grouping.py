"""The one step that turns any texture features into regions."""

import numpy as np

from harness.core.filters import gaussian
from harness.core.image import random_pairs
from harness.core.labels import flatten, join, singletons
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.clustering.lloyd import cluster
from harness.methods.clustering.points import points_of

# Pixels: far enough to be another measurement, and near enough to be the same region.
_LAG = 16


def conditioned(features: Array, step: int, blur: float, alike: bool = False) -> Array:
    """The features, blurred and in units of how much each varies within a region.

    So those which tell regions apart lead. Features that are `alike`, such as the
    channels of a colour, share one unit.
    """
    varies = np.ptp(features, axis=(1, 2), keepdims=True) > 1e-6 * abs(features).max()
    features = features * varies
    if blur:
        features = gaussian(features, blur / step)
    overall = features.std(axis=(1, 2), keepdims=True)
    unit = _local_variation(features, step) + 0.05 * overall
    # Either way, the distance over all features does not grow with their number.
    root_of_count = np.sqrt(len(features), dtype=np.float32)
    unit = np.linalg.norm(unit) if alike else unit * root_of_count
    return features / np.where(unit > 0, unit, np.float32(1))


def _local_variation(features: Array, step: int) -> Array:
    """(features, 1, 1): the median change over a short diagonal, on a coarse grid."""
    lag = max(_LAG // step, 1)
    stride = max(max(features.shape) // 128, 1)
    shifted = np.roll(features, (lag, lag), axis=(1, 2))
    changes = abs(features[:, ::stride, ::stride] - shifted[:, ::stride, ::stride])
    return np.median(changes, axis=(1, 2), keepdims=True)


def group(features: Array, threshold: float, k: int | None, seed: int) -> Array:
    """Label `k` clusters or, with no `k`, chains of neighbours within the threshold."""
    if k:
        rng = np.random.default_rng(seed)
        clustering = cluster(points_of(features), k, rng, starts=10)
        return clustering.labels.reshape(features.shape[1:])
    flat = features.reshape(len(features), -1)
    first, second = random_pairs(flat.shape[1])
    differences = flat.take(first, axis=1) - flat.take(second, axis=1)
    typical_distance = float(np.linalg.norm(differences, axis=0).mean())
    return _link(features, threshold * typical_distance)


@kernel
def _link(features: Array, limit: float) -> Array:
    _, height, width = features.shape
    parent = singletons(height * width)
    # The squared distances from the samples of one row to their neighbours.
    to_above = np.empty(width, np.float32)
    to_right = np.empty(width, np.float32)
    for y in range(height):
        to_above[:] = 0
        to_right[:] = 0
        for plane in features:
            here, above = plane[y], plane[max(y - 1, 0)]
            for x in range(width):
                to_above[x] += (here[x] - above[x]) ** 2
            for x in range(width - 1):
                to_right[x] += (here[x] - here[x + 1]) ** 2
        for x in range(width):
            p = y * width + x
            if y > 0 and to_above[x] <= limit * limit:
                join(parent, p, p - width)
            if x + 1 < width and to_right[x] <= limit * limit:
                join(parent, p, p + 1)
    flatten(parent)
    return parent.reshape(height, width)
