"""Guo and Hall's (1989) thinning, as in MATLAB's bwmorph and scikit-image.

It works on 64 pixels at a time. A bitmap is (strips, rows) of uint64 with an empty
frame: strip s holds the columns from 64 (s − 1).
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from harness.core.labels import order_by
from harness.jit.buffers import with_room
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

# A tile is so many rows of one strip. Only tiles beside a recent change are looked at
# again, so a wide blob costs its area.
_TILE = 64
_ONE = np.uint64(1)
_LAST_BIT = np.uint64(63)


def thin(binary: Array) -> Array:
    lines = np.zeros(binary.shape, bool)
    lines.ravel()[thinned_pixels(binary)] = True
    return lines


def thinned_pixels(binary: Array) -> Array:
    """The flat indices of the pixels that thinning leaves, in rising order."""
    row_bytes = np.packbits(binary, axis=1, bitorder="little")
    return _thinned_pixels(np.ascontiguousarray(row_bytes), binary.shape[1])


@kernel
def _thinned_pixels(row_bytes: Array, width: int) -> Array:
    height = len(row_bytes)
    bitmap = _empty_bitmap(height, width)
    for y in range(height):
        for k in range(row_bytes.shape[1]):
            byte = np.uint64(row_bytes[y, k])
            bitmap[k // 8 + 1, y + 1] |= byte << np.uint64(k % 8 * 8)
    pixels = np.empty(height * width, np.uint32)  # Only what is written takes memory.
    return pixels[: _list_pixels(_thinned(bitmap), height, width, pixels, 0)]


@inline
def _empty_bitmap(height: int, width: int) -> Array:
    strips = (width + 63) // 64
    tiles = (height + _TILE - 1) // _TILE
    return np.zeros((strips + 2, tiles * _TILE + 2), np.uint64)


@kernel
def edges_at_levels(levels: Array, count: int, thinned: bool) -> tuple[Array, Array]:
    """The flat indices of the pixels with level ≥ t, for t = 1 to `count`.

    Returns them in one array, and the (begin, end) of each t's span in it. A threshold
    that adds no pixel shares the span of the one above it.
    """
    height, width = levels.shape
    order, starts = order_by(levels.ravel(), count + 1)
    bitmap = _empty_bitmap(height, width)
    pixels = np.empty(0, np.int32)
    spans = np.zeros((count, 2), np.int64)
    begin = end = 0
    for t in range(count, 0, -1):
        added = order[starts[t] : starts[t + 1]]
        for pixel in added:
            y, x = divmod(np.uint32(pixel), np.uint32(width))
            bitmap[x // 64 + 1, y + 1] |= _ONE << np.uint64(x % 64)
        if len(added):
            pixels_set = len(order) - starts[t]
            pixels = with_room(pixels, end + pixels_set)
            edges = _thinned(bitmap) if thinned else bitmap
            begin = end
            end = _list_pixels(edges, height, width, pixels, begin)
        spans[t - 1, 0] = begin
        spans[t - 1, 1] = end
    return pixels[:end], spans


@inline
def _list_pixels(bitmap: Array, height: int, width: int, out: Array, end: int) -> int:
    """Append the flat indices of the set pixels to out[:end]. Returns the new end."""
    for y in range(height):
        for strip in range(len(bitmap) - 2):
            word = bitmap[strip + 1, y + 1]
            while word:
                out[end] = y * width + 64 * strip + np.int64(trailing_zeros(word))
                word &= word - _ONE  # Clear the lowest set bit.
                end += 1
    return end


@inline
def _any(a: int, b: int, c: int, d: int) -> int:
    return a | b | c | d


@inline
def _all(a: int, b: int, c: int, d: int) -> int:
    return a & b & c & d


@inline
def _two_or_more(a: int, b: int, c: int, d: int) -> int:
    return (a & b) | (c & d) | ((a | b) & (c | d))


@inline
def _with_sides(bitmap: Array, strip: int, y: int) -> tuple[Any, ...]:
    """A word's west neighbours, itself, and its east neighbours."""
    word = bitmap[strip, y]
    west = (word << _ONE) | (bitmap[strip - _ONE, y] >> _LAST_BIT)
    east = (word >> _ONE) | (bitmap[strip + _ONE, y] << _LAST_BIT)
    return west, word, east


@inline
def _removable(bitmap: Array, strip: Any, y: Any, second: bool) -> int:
    """The pixels of a word that the first or the second subiteration removes."""
    nw, n, ne = _with_sides(bitmap, strip, y - _ONE)
    w, here, e = _with_sides(bitmap, strip, y)
    sw, s, se = _with_sides(bitmap, strip, y + _ONE)

    # The neighbours form one connected group.
    crossings = ~e & (ne | n), ~n & (nw | w), ~w & (sw | s), ~s & (se | e)
    one_crossing = _any(*crossings) & ~_two_or_more(*crossings)

    # Of the two ways to pair the neighbours, the one with fewer pairs set has 2 or 3.
    pairs = e | ne, n | nw, w | sw, s | se
    other_pairs = ne | n, nw | w, sw | s, se | e
    enough = _two_or_more(*pairs) & _two_or_more(*other_pairs)
    enclosed = _all(*pairs) & _all(*other_pairs)

    # Each subiteration spares one side.
    sheltered = (sw | s | ~nw) & w if second else (ne | n | ~se) & e
    return here & one_crossing & enough & ~enclosed & ~sheltered


@inline
def _mark_tile(
    bitmap: Array, strip: int, tile: int, second: bool, marked: Array
) -> bool:
    """Write a tile's removable pixels to `marked`, and say whether there are any."""
    unsigned_strip = np.uint64(strip)
    top = np.uint64(1 + tile * _TILE)
    found = np.uint64(0)
    for i in range(np.uint64(_TILE)):
        word = _removable(bitmap, unsigned_strip, top + i, second)
        marked[unsigned_strip, top + i] = word
        found |= word
    return found != 0


@kernel
def _thinned(original: Array) -> Array:
    bitmap = original.copy()
    marked = np.empty_like(original)
    strips = len(bitmap) - 2
    tiles = bitmap.shape[1] // _TILE
    changed = np.empty((strips * tiles, 2), np.int64)
    # The last pass in which each tile must be looked at, in a frame of spare tiles.
    # Passes alternate between the two subiterations, and every tile needs both.
    due_until = np.ones((strips + 2, tiles + 2), np.int64)
    this_pass = 0
    last_pass = 1
    while this_pass <= last_pass:
        second = this_pass % 2 == 1
        count = 0
        for strip in range(1, strips + 1):
            for tile in range(tiles):
                if due_until[strip, tile + 1] >= this_pass:
                    changed[count, 0] = strip
                    changed[count, 1] = tile
                    # The entry is kept only if the tile has pixels to remove.
                    count += _mark_tile(bitmap, strip, tile, second, marked)

        # Removal waits until here, since a pass judges every pixel by the same picture.
        for k in range(count):
            strip, tile = changed[k, 0], changed[k, 1]
            top = 1 + tile * _TILE
            for y in range(np.uint64(top), np.uint64(top + _TILE)):
                bitmap[strip, y] ^= marked[strip, y]
            last_pass = this_pass + 2
            for near in range(9):  # The tile and the eight around it.
                due_until[strip - 1 + near // 3, tile + near % 3] = last_pass
        this_pass += 1
    return bitmap
