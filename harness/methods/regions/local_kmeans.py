"""k-means on colour and place, where a centre competes only for the pixels near it.

The image is cut into small tiles, whose loops vectorise. A tile passes over any centre
whose place alone costs more than the dearest of its pixels now pays.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from harness.core.image import ColourImage
from harness.core.labels import order_by
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import colour_at
from harness.jit.types import Array
from harness.methods.regions.offers import (
    EUCLIDEAN,
    NEVER,
    NOT_TO_BE_WON,
    UNCLAIMED,
    Measure,
    Place,
    accept,
    floor_of,
    measuring,
    offer_euclidean,
    offer_measured,
    sees,
    withdraw_unseen,
)
from harness.methods.regions.tiling import (
    COLUMN,
    FIRST,
    LAST,
    ROW,
    SIDE,
    TILE,
    cut_into_tiles,
    join_tiles,
)

_ROUNDS = 10
_Y, _X, _AREA = 3, 4, 5  # A centre's columns after its colour. Only sums have an area.
_NO_KEY = int(NEVER) << 32


def local_kmeans(
    image: ColourImage, places: Array, reach: tuple[int, int], pixels_per_colour: float
) -> Array:
    """The cluster of each pixel, from centres that start at (n, 2) rows and columns.

    A centre sees `reach` pixels down and across. A pixel's cost is the square of its
    offset, plus that of its colour's distance times `pixels_per_colour`.
    """
    height, width = image.shape
    tiles = cut_into_tiles(image.planes)
    rows, columns = tiles.shape[:2]
    # Until a centre takes it, a pixel has a label after the last.
    labels = np.full((rows, columns, TILE), len(places), np.int32)
    sums = np.zeros((len(places), _AREA + 1))
    centres = np.zeros((len(places), _AREA), np.float32)
    centres[:, _Y:] = places
    block_side = max(min(reach) // (4 * SIDE), 1)  # A window is about 8 blocks wide.
    weight = np.float32(0)  # The centres have no colours yet.
    with measuring(image) as measure:
        for _ in range(_ROUNDS):
            windows = _windows(centres, height, width, reach)
            rivals = _rivals(windows, height, width, block_side)
            _assign(
                tiles,
                image.shape,
                centres,
                windows,
                rivals,
                weight,
                measure,
                labels,
                sums,
            )
            centres = _means(sums)
            weight = np.float32(pixels_per_colour**2)
    return join_tiles(labels, height, width)


def _means(sums: Array) -> Array:
    """A centre that is left with no pixels becomes NaN, and is out for good."""
    totals, areas = sums[:, :_AREA], sums[:, _AREA:]
    return (totals / np.where(areas, areas, np.nan)).astype(np.float32)


@kernel
def _windows(centres: Array, height: int, width: int, reach: tuple[int, int]) -> Array:
    """(n, 4): the first and last row, and then column, that each centre sees."""
    down, across = reach
    windows = np.empty((len(centres), 4), np.int32)
    for k in range(len(centres)):
        y, x = centres[k, _Y], centres[k, _X]
        if np.isnan(y):
            windows[k, 0], windows[k, 1], windows[k, 2], windows[k, 3] = 0, -1, 0, -1
        else:
            windows[k, 0] = max(int(y) - down, 0)
            windows[k, 1] = min(int(y) + down, height - 1)
            windows[k, 2] = max(int(x) - across, 0)
            windows[k, 3] = min(int(x) + across, width - 1)
    return windows


class _Rivals(NamedTuple):
    """The centres that see each square block of tiles, block after block."""

    centres: Array
    starts: Array
    side: int  # Of a block, in tiles.
    columns: int  # Of blocks.


@kernel
def _rivals(windows: Array, height: int, width: int, side: int) -> _Rivals:
    span = side * SIDE
    rows, columns = (height + span - 1) // span, (width + span - 1) // span
    count = 0
    for k in range(len(windows)):
        rows_seen = windows[k, 1] // span - windows[k, 0] // span + 1
        count += rows_seen * (windows[k, 3] // span - windows[k, 2] // span + 1)
    blocks, centres = empty(count, np.int32), empty(count, np.int32)
    count = 0
    for k in range(len(windows)):
        for row in range(windows[k, 0] // span, windows[k, 1] // span + 1):
            for column in range(windows[k, 2] // span, windows[k, 3] // span + 1):
                blocks[count], centres[count] = row * columns + column, k
                count += 1
    order, starts = order_by(blocks, rows * columns)
    for i in range(count):
        order[i] = centres[order[i]]
    return _Rivals(order, starts, side, columns)


@inline
def _place(centres: Array, windows: Array, k: int, top: int, left: int) -> Place:
    return Place(
        centres[k, _Y] - np.float32(top),
        centres[k, _X] - np.float32(left),
        np.float32(windows[k, 0] - top),
        np.float32(windows[k, 1] - top),
        np.float32(windows[k, 2] - left),
        np.float32(windows[k, 3] - left),
    )


@inline
def _least_above(keys: Array, count: int, last: int) -> int:
    least = _NO_KEY
    for i in range(count):
        least = min(least, keys[i] if keys[i] > last else _NO_KEY)
    return least


@kernel
def _move_pixels(
    colours: Array, top: int, left: int, owners: Array, labels: Array, sums: Array
) -> None:
    """Relabel a tile. Few pixels change, and only those go from one sum to another."""
    for start in range(np.uint64(0), np.uint64(TILE), np.uint64(64)):
        moved = np.uint64(0)
        for bit in range(np.uint64(64)):
            moved |= np.uint64(owners[start + bit] != labels[start + bit]) << bit
        while moved:
            i = start + trailing_zeros(moved)
            moved &= moved - np.uint64(1)
            y, x = ROW[i], COLUMN[i]
            place_and_area = np.float32(top + y), np.float32(left + x), np.float32(1)
            values = colour_at(colours, i) + place_and_area
            old, new = np.uint32(labels[i]), np.uint32(owners[i])
            was_claimed = old < len(sums)
            if was_claimed:
                for c in range(_AREA + 1):
                    sums[old, c] -= values[c]
            for c in range(_AREA + 1):
                sums[new, c] += values[c]
            labels[i] = new


@kernel
def _assign(
    tiles: Array,
    shape: tuple[int, int],
    centres: Array,
    windows: Array,
    rivals: _Rivals,
    weight: np.float32,
    measure: Measure,
    labels: Array,
    sums: Array,
) -> None:
    """Give each pixel to its cheapest centre, and keep the clusters' sums up to date."""
    height, width = shape
    costs, offers = np.empty(TILE, np.int32), np.empty(TILE, np.int32)
    owners = np.empty(TILE, np.int32)
    # A key has the least that a centre can cost, and in its low half the centre's number.
    keys = np.empty(len(centres), np.int64)
    for row, column in np.ndindex(tiles.shape[:2]):
        colours, tile_labels = tiles[row, column], labels[row, column]
        top, left = row * SIDE, column * SIDE
        rows_inside, columns_inside = np.float32(height - top), np.float32(width - left)
        for i in range(TILE):
            is_inside = (ROW[i] < rows_inside) & (COLUMN[i] < columns_inside)
            costs[i] = UNCLAIMED if is_inside else NOT_TO_BE_WON
            owners[i] = tile_labels[i]

        block = row // rivals.side * rivals.columns + column // rivals.side
        count = 0
        for j in range(rivals.starts[block], rivals.starts[block + 1]):
            k = rivals.centres[j]
            floor = floor_of(_place(centres, windows, k, top, left))
            keys[count] = np.int64(floor) << 32 | k
            count += floor < NEVER

        key, dearest = -1, UNCLAIMED
        while True:  # The nearest first, so that the rest can be passed over.
            key = _least_above(keys, count, key)
            floor, k = np.int32(key >> 32), np.int32(key)
            if floor > dearest:
                break
            centre = centres[k, 0], centres[k, 1], centres[k, 2]
            place = _place(centres, windows, k, top, left)
            # With no weight on colour, any distance will do.
            if measure.kind == EUCLIDEAN or weight == 0:
                offer_euclidean(colours, centre, place, weight, offers)
            else:
                offer_measured(colours, centre, place, weight, measure, costs, offers)
            if not (sees(place, FIRST, FIRST) and sees(place, LAST, LAST)):
                withdraw_unseen(place, offers)
            dearest = accept(k, offers, costs, owners)
        _move_pixels(colours, top, left, owners, tile_labels, sums)
