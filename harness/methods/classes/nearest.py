"""A few prototypes for each class, under any distance."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from harness.core.metric import Metric
from harness.core.parameters import Between
from harness.core.registry import ANY
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples, classifier

_CANDIDATES, _COLOURS = 64, 512  # Of each class.


def nearness(
    colours: Array,
    distance: Callable[[Array, Array], Array],
    prototypes: Array,
    unit: Array,
) -> Array:
    """Minus the distance to each class's nearest prototype."""
    least = [
        np.min([distance(colours, prototype) for prototype in of_class], axis=0)
        for of_class in prototypes
    ]
    return np.transpose(least) / -unit


@classifier(distance=ANY, evidence=nearness, complexity=5)
def nearest(
    examples: Examples, prototypes: Annotated[int, Between(1, 32)] = 4
) -> dict[str, Array]:
    """The class of the nearest of a few prototypes, under the cell's distance.

    The prototypes are medoids, since a mean is no centre for an angle (W 5.5).
    """
    found = [
        _medoids(colours[:_COLOURS], prototypes, examples.distance)
        for colours in examples.by_class
    ]
    medoids, mean_distances = zip(*found, strict=True)
    return {
        "prototypes": np.array(medoids, np.float32),
        "unit": np.array(np.mean(mean_distances) or 1, np.float32),
    }


def _medoids(colours: Array, count: int, distance: Metric) -> tuple[Array, float]:
    """Each is in turn the candidate that lowers the total distance most, given the others.

    The first round is the build of Kaufman and Rousseeuw's PAM, and the second its swaps.
    """
    candidates = colours[:_CANDIDATES]
    distances = distance(candidates[:, None], colours)
    chosen = np.zeros(count, int)
    to_chosen = np.full((count, len(colours)), np.inf, np.float32)
    for place in [*range(count)] * 2:
        to_chosen[place] = np.inf
        totals = np.minimum(distances, to_chosen.min(axis=0)).sum(axis=1)
        chosen[place] = totals.argmin()
        to_chosen[place] = distances[chosen[place]]
    return candidates[chosen], float(to_chosen.min(axis=0).mean())
