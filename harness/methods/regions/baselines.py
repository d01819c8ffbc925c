"""Segmenters to measure the others against, which ignore the photo."""

from math import sqrt

import numpy as np

from harness.core.image import ColourImage
from harness.core.parameters import Count
from harness.core.registry import NONE, algorithm
from harness.jit.types import Array


@algorithm(finds="regions", space=NONE, distance=NONE)
def one_segment(image: ColourImage) -> Array:
    """The whole image as one segment."""
    return np.zeros(image.shape, np.int32)


@algorithm(finds="regions", space=NONE, distance=NONE)
def regular_grid(image: ColourImage, segments: Count = 64) -> Array:
    """Tiles that are nearly square, whatever the photo shows."""
    height, width = image.shape
    rows = min(max(round(sqrt(segments * height / width)), 1), height, segments)
    columns = min(max(round(segments / rows), 1), width)
    tile_row = np.arange(height) * rows // height
    tile_column = np.arange(width) * columns // width
    return np.add.outer(tile_row * columns, tile_column)
