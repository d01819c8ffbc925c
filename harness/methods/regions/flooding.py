"""Regions from an edge operator's strength, by flooding it."""

from functools import cache
from typing import Annotated, Any

import numpy as np

from harness.core.image import ColourImage, Photo
from harness.core.parameters import Lookup, NonNegative, Window, resolve
from harness.core.registry import ALGORITHMS, NONE, Algorithm, algorithm
from harness.errors import Meaningless, unknown
from harness.jit.types import Array
from harness.methods.regions.basins import LEVELS, basins, catchments, quantised


def _edge_operator(name: str) -> Algorithm:
    operators = [each for each in ALGORITHMS.all().values() if each.finds == "edges"]
    for operator in operators:
        if operator.name == name:
            return operator
    raise unknown("edge operator", name, map(str, operators))


Operator = Annotated[Any, Lookup(_edge_operator)]


@algorithm(finds="regions")
def watershed(
    image: ColourImage,
    operator: Operator = "sobel",
    threshold: NonNegative = 0.2,
    smooth: Window = 3,
) -> Array:
    """Flood an operator's strength from each minimum that is more than the threshold deep."""
    return basins(_relative_strength(image, operator), threshold)


@algorithm(finds="regions")
def edge_growing(
    image: ColourImage,
    operator: Operator = "sobel",
    threshold: NonNegative = 0.2,
    smooth: Window = 3,
) -> Array:
    """Grow regions up to the edges over the threshold, then share the edges out by flooding."""
    strength = _relative_strength(image, operator)
    edges = strength > max(threshold, strength.min())
    # As walls higher than any basin is deep, edges part what they enclose and no more.
    walls = edges * np.int32(2 * LEVELS)
    levels, _ = quantised(strength)
    return catchments(levels + walls, LEVELS)


def _relative_strength(image: ColourImage, operator: Algorithm) -> Array:
    """In typical distances: a clean step of that size gives 1, whatever the operator."""
    if not operator.works_under(image.distance.name):
        raise Meaningless(
            f"{operator.name} works under the distance {operator.distance} only"
        )
    unit = 1 if operator.distance == NONE else image.typical_distance or 1
    # A user's operator may have state, and so another gain the next time.
    gain = _built_in_gain(operator) if operator.is_built_in else _gain(operator)
    return _strength(image, operator) / np.float32(gain * unit)


def _strength(image: ColourImage, operator: Algorithm) -> Array:
    defaults = resolve(operator.name, operator.parameters, {})
    return np.asarray(image.given_to(operator, **defaults), np.float32)


def _gain(operator: Algorithm) -> float:
    """The operator's response to a step of length 1 in RGB."""
    greys = np.repeat([0.2, 0.2 + 3**-0.5], 32)
    step = Photo(np.tile(greys, (64, 1)))
    return float(_strength(step.in_rgb(), operator).max()) or 1


_built_in_gain = cache(_gain)
