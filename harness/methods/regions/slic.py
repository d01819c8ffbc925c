"""SLIC superpixels (Achanta et al. 2012), with scikit-image's grid, reach and rounds."""

from math import sqrt
from typing import Annotated

import numpy as np

from harness.core.image import ColourImage
from harness.core.parameters import Between, Count
from harness.core.registry import algorithm
from harness.jit.types import Array
from harness.methods.regions.fragments import absorb_fragments
from harness.methods.regions.local_kmeans import local_kmeans

_REACH_IN_STEPS = 2
_LEAST_AREA, _MOST_AREA = 0.5, 3  # As multiples of a superpixel's mean area.


@algorithm(finds="regions")
def slic(
    image: ColourImage,
    segments: Count = 100,
    compactness: Annotated[float, Between(1e-6)] = 0.3,
) -> Array:
    """SLIC superpixels (Achanta et al. 2012).

    k-means on colour and place, from a grid of about `segments` centres. One step of
    the grid counts as much as `compactness` typical distances.
    """
    height, width = image.shape
    spacing = _spacing(height, width, segments)
    rows, columns = (
        np.arange(int(step // 2), side, round(step))
        for side, step in zip(image.shape, spacing, strict=True)
    )
    places = np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1).reshape(-1, 2)
    count = len(places)
    down, across = (_REACH_IN_STEPS * round(s) for s in _spacing(height, width, count))
    colour_per_step = compactness * (image.typical_distance or 1)
    pixels_per_colour = round(max(spacing)) / colour_per_step
    clusters = local_kmeans(image, places, (down, across), pixels_per_colour)
    area = height * width / count
    return absorb_fragments(clusters, int(_LEAST_AREA * area), int(_MOST_AREA * area))


def _spacing(height: int, width: int, count: int) -> tuple[float, float]:
    """The steps down and across a grid of `count` points, square if there is room."""
    step = max(sqrt(height * width / count), 1)
    if height < step:
        return height, width / count
    if width < step:
        return height / count, width
    return step, step
