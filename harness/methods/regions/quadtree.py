"""Split and merge: the colorimetric thesis's "multiscale" segmenter."""

from typing import NamedTuple

import numpy as np

from harness.core.image import ColourImage
from harness.core.parameters import NonNegative
from harness.core.registry import algorithm
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import Pointer, distance_between, mean_colour
from harness.jit.types import Array
from harness.methods.regions.merging import merge_similar
from harness.methods.regions.sums import AREA


class _Block(NamedTuple):
    """The pixels ``[top:bottom, left:right]``."""

    top: int
    bottom: int
    left: int
    right: int


@algorithm(finds="regions")
def split_merge(
    image: ColourImage, split: NonNegative = 0.2, merge: NonNegative = 0.4
) -> Array:
    """Quarter each block that deviates by over `split`, then merge neighbours within `merge`."""
    with image.distance.pointer() as distance:
        blocks = _split(image.planes, distance, split * image.typical_distance)
    return merge_similar(image, blocks, merge) if merge else blocks


@inline
def _area(block: _Block) -> int:
    return (block.bottom - block.top) * (block.right - block.left)


@inline
def _quarters(block: _Block) -> tuple[_Block, ...]:
    """In reverse raster order, so that a stack gives them back in raster order."""
    top, bottom, left, right = block
    y, x = (top + bottom) // 2, (left + right) // 2
    return (
        _Block(y, bottom, x, right),
        _Block(y, bottom, left, x),
        _Block(top, y, x, right),
        _Block(top, y, left, x),
    )


@inline
def _deviates(
    planes: Array, block: _Block, sums: Array, distance: Pointer, limit: float
) -> bool:
    """Whether the root mean square distance to the block's mean is over the limit."""
    top, bottom, left, right = block
    sums[AREA] = _area(block)
    for c in range(3):
        total = 0.0
        for y in range(top, bottom):
            for value in planes[c, y, left:right]:
                total += value
        sums[c] = total
    mean = mean_colour(sums)
    allowance = limit * limit * sums[AREA]
    for y in range(top, bottom):
        for x in range(left, right):
            colour = planes[0, y, x], planes[1, y, x], planes[2, y, x]
            allowance -= distance_between(distance, mean, colour) ** 2
        if allowance < 0:
            return True
    return False


@kernel
def _split(planes: Array, distance: Pointer, limit: float) -> Array:
    _, height, width = planes.shape
    labels = empty((height, width), np.int32)
    sums = np.empty(4)
    label = 0
    stack = [_Block(0, height, 0, width)]
    while stack:
        block = stack.pop()
        if _area(block) > 1 and _deviates(planes, block, sums, distance, limit):
            for quarter in _quarters(block):
                if _area(quarter) > 0:
                    stack.append(quarter)
        else:
            labels[block.top : block.bottom, block.left : block.right] = label
            label += 1
    return labels
