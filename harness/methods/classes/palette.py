"""Judging each of a photo's 8-bit colours once, and not each of its pixels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from harness.core.cores import by_rows
from harness.core.image import Photo
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_COLOURS = 1 << 24
_PIXELS_AT_ONCE = 1 << 17


class Palette(NamedTuple):
    colours: Photo  # One row, with each colour once.
    places: Array  # (H, W): each pixel's place in that row.


def palette_of(photo: Photo) -> Palette:
    def make() -> Palette:
        colours, places = _distinct_colours(photo.pixels.ravel())
        return Palette(Photo(colours[None]), places.reshape(photo.shape))

    return photo.shared.get("palette", None, make)


@inline
def _code(values: Array, i: int) -> np.uint32:
    green, blue = np.uint32(values[3 * i + 1]), np.uint32(values[3 * i + 2])
    return np.uint32(values[3 * i] | (green << 8) | (blue << 16))


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return word(word), generate


@kernel
def _distinct_colours(values: Array) -> tuple[Array, Array]:
    """Each colour has a bit, and its place is the number of set bits before that one."""
    one, count = np.uint64(1), len(values) // 3
    is_present = np.zeros(_COLOURS // 64, np.uint64)
    for i in range(count):
        code = _code(values, i)
        is_present[code >> 6] |= one << np.uint64(code & 63)
    before = np.empty(len(is_present), np.uint32)
    distinct = np.uint64(0)
    for word in range(len(is_present)):
        before[word] = distinct
        distinct += _count_bits(is_present[word])
    colours, places = np.empty((distinct, 3), np.uint8), empty(count, np.uint32)
    for i in range(count):
        code = _code(values, i)
        lower_bits = is_present[code >> 6] & ((one << np.uint64(code & 63)) - one)
        place = before[code >> 6] + _count_bits(lower_bits)
        places[i] = place
        for channel in range(3):
            colours[place, channel] = values[3 * i + channel]
    return colours, places


@kernel
def spread(values: Array, places: Array) -> Array:
    """From (rows, colours) values of the palette, the (rows, H, W) of the pixels."""
    height, width = places.shape
    out = empty((len(values), height, width), values.dtype)
    for row in range(len(values)):
        for y in range(height):
            for x in range(width):
                out[row, y, x] = values[row, places[y, x]]
    return out


class ColourTable:
    """The byte that `classify` gives each 8-bit colour, remembered for use on many photos.

    `unused` is a byte that it never gives.
    """

    def __init__(self, classify: Callable[[Photo], Array], unused: int) -> None:
        self._classify, self._unused = classify, np.uint8(unused)
        # Each byte XOR the unused one, so that 0 is unknown. Untouched pages take no memory.
        self._table = np.zeros(_COLOURS, np.uint8)

    def look_up(self, pixels: Array) -> Array:
        """(H, W) from contiguous (H, W, 3)."""
        out = np.empty(pixels.shape[:2], np.uint8)
        flat, colours = out.ravel(), pixels.reshape(-1, 3)

        def look_up_span(begin: int, end: int) -> None:
            for first in range(begin, end, _PIXELS_AT_ONCE):
                part = slice(first, min(first + _PIXELS_AT_ONCE, end))
                self._look_up_part(colours[part], flat[part])

        by_rows(look_up_span, len(flat))
        return out

    def _look_up_part(self, colours: Array, found: Array) -> None:
        """Threads that meet one new colour at once write the same byte for it."""
        if _look_up(self._table, colours.ravel(), self._unused, found):
            new = np.flatnonzero(found == self._unused)
            found[new] = self._classify(Photo(colours.take(new, axis=0)[None]))
            _remember(self._table, colours.ravel(), new, found[new] ^ self._unused)


@kernel
def _look_up(table: Array, values: Array, unused: int, out: Array) -> bool:
    """Returns whether any colour is not in the table. Those get the unused byte."""
    fours = len(out) // 4
    words = values[: 12 * fours].view(np.uint32)
    for i in range(fours):  # Three little-endian words hold the codes of four pixels.
        first, second, third = words[3 * i], words[3 * i + 1], words[3 * i + 2]
        out[4 * i] = table[np.uint32(first & 0xFFFFFF)]
        out[4 * i + 1] = table[np.uint32(first >> 24 | (second & 0xFFFF) << 8)]
        out[4 * i + 2] = table[np.uint32(second >> 16 | (third & 0xFF) << 16)]
        out[4 * i + 3] = table[np.uint32(third >> 8)]
    for i in range(4 * fours, len(out)):
        out[i] = table[_code(values, i)]
    is_any_new = False
    for i in range(len(out)):
        is_any_new |= out[i] == 0
        out[i] ^= unused
    return is_any_new


@kernel
def _remember(table: Array, values: Array, places: Array, entries: Array) -> None:
    for i in range(len(places)):
        table[_code(values, places[i])] = entries[i]
