"""Square tiles, each stored in one run of memory so that loops over it vectorise."""

import numpy as np

from harness.jit.buffers import empty
from harness.jit.compiler import kernel
from harness.jit.types import Array

SIDE = 16
TILE = SIDE * SIDE
# For each pixel of a tile, and then their least and greatest.
ROW, COLUMN = np.indices((SIDE, SIDE), np.float32).reshape(2, TILE)
FIRST, LAST = np.float32(0), np.float32(SIDE - 1)


@kernel
def cut_into_tiles(planes: Array) -> Array:
    """(rows, columns, 3, pixels). Tiles that overhang the image repeat its border."""
    _, height, width = planes.shape
    rows, columns = (height + SIDE - 1) // SIDE, (width + SIDE - 1) // SIDE
    tiles = empty((rows, columns, 3, TILE), np.float32)
    for row in range(rows):
        for column in range(columns):
            for c in range(3):
                for dy in range(SIDE):
                    y = np.uint64(min(row * SIDE + dy, height - 1))
                    for dx in range(SIDE):
                        x = np.uint64(min(column * SIDE + dx, width - 1))
                        tiles[row, column, c, dy * SIDE + dx] = planes[c, y, x]
    return tiles


@kernel
def join_tiles(tiles: Array, height: int, width: int) -> Array:
    """The (H, W) labels of (rows, columns, pixels) tiles."""
    labels = empty((height, width), np.int32)
    for y in range(height):
        row, start = np.uint32(y // SIDE), y % SIDE * SIDE
        for x in range(width):
            labels[y, x] = tiles[row, np.uint32(x // SIDE), np.uint32(start + x % SIDE)]
    return labels
