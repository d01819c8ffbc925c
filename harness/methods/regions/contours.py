"""Closed contours and regions from one hierarchy, under any distance."""

from typing import Annotated, NamedTuple

import numpy as np

from harness.core.arrays import bordered
from harness.core.image import ColourImage
from harness.core.labels import label_sums
from harness.core.parameters import Between, NonNegative, Share, Window
from harness.core.registry import algorithm
from harness.jit.buffers import empty
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.edges.operators import sobel
from harness.methods.regions.agglomeration import (
    AREA,
    Hierarchy,
    agglomerate,
    size_discount,
)
from harness.methods.regions.basins import basins
from harness.methods.regions.graph import Borders, graph_of

_DEPTH = 0.02  # Typical distances. Shallower basins are noise, and only cost time.
_TINY = np.float32(1e-20)


class _Slopes(NamedTuple):
    strength: Array  # How strong edges are.
    relief: Array  # Where they lie.


@algorithm(finds="regions")
def agglomerative(
    image: ColourImage,
    threshold: NonNegative = 0.4,
    colour: Share = 0.3,
    small: Share = 0.001,
    plain: Share = 0.0,
    smooth: Window = 3,
) -> Array:
    """Merge watershed basins, the weakest border first, until every border is over the threshold.

    A border's cost is a geometric mean: of its Sobel strength and, with the weight
    `colour`, the distance between its regions' means. It is discounted for regions
    under a share `small` of the photo.
    """
    hierarchy = _hierarchy(image, _slopes(image, plain), colour, small, until=threshold)
    return hierarchy.regions(threshold)


@algorithm
def contours(
    image: ColourImage,
    colour: Share = 0.5,
    small: Share = 0.0003,
    plain: Share = 0.5,
    local: Share = 0.2,
    sharpen: Annotated[float, Between(0, 10)] = 2.0,
) -> Array:
    """The cost at which `agglomerative` would remove each border, on the gradient's crest.

    `local` is the weight of a pixel's own strength. `sharpen` is the power by which it
    fades from the crest beside the border.
    """

    def borders() -> tuple[Array, Array, Array]:
        slopes = _slopes(image, plain)
        hierarchy = _hierarchy(image, slopes, colour, small)
        level = _largest_nearby(
            hierarchy.graph.drawn(hierarchy.levels_of_steps, sides=2)
        )
        crest = slopes.relief / (_largest_nearby(slopes.relief) + _TINY)
        return level, slopes.strength, crest

    level, strength, crest = image.photo.shared.get(
        "contours", (image.view, colour, small, plain), borders
    )
    relative = level ** np.float32(1 - local) * strength ** np.float32(local)
    # In the units of the distance, or the noise of a blank frame would be strong edges.
    unit = np.float32(image.typical_distance)
    return unit * relative * crest ** np.float32(sharpen)


def _slopes(image: ColourImage, plain: float) -> _Slopes:
    """The relief gives plain RGB the weight `plain`.

    A distance that stretches dark colours pulls a blurred edge to its dark side. Plain
    RGB does not.
    """
    strength = _relative_sobel(image)
    if not plain:
        return _Slopes(strength, relief=strength)
    in_rgb = _relative_sobel(image.photo.in_rgb(image.smooth))
    relief = strength ** np.float32(1 - plain) * in_rgb ** np.float32(plain)
    return _Slopes(strength, relief)


def _relative_sobel(image: ColourImage) -> Array:
    return sobel(image) / np.float32(4 * image.typical_distance or 1)


def _hierarchy(
    image: ColourImage,
    slopes: _Slopes,
    colour: float,
    small: float,
    until: float = np.inf,
) -> Hierarchy:
    unit = image.typical_distance or 1
    small_area = small * slopes.strength.size

    def cost(borders: Borders, sums: Array) -> Array:
        means = sums[:, :AREA] / sums[:, AREA:]
        sides = means.take(borders.first, axis=0), means.take(borders.second, axis=0)
        contrast = image.distance(*sides) / unit
        discount = size_discount(borders, sums, small_area)
        return borders.strength ** (1 - colour) * contrast**colour * discount

    labels = basins(slopes.relief, _DEPTH)
    graph = graph_of(labels)
    sums = label_sums(labels, int(labels.max()) + 1, image.planes)
    return agglomerate(graph, graph.across(slopes.strength), sums, cost, until)


def _largest_nearby(plane: Array) -> Array:
    return _largest_of_nine(bordered(plane))


@kernel
def _largest_of_nine(padded: Array) -> Array:
    out = empty((padded.shape[0] - 2, padded.shape[1] - 2), np.float32)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            largest = padded[y, x]
            for dy in range(3):
                for dx in range(3):
                    largest = max(largest, padded[y + dy, x + dx])
            out[y, x] = largest
    return out
