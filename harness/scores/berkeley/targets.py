"""True pixels as the targets of a matching, and each found pixel's candidates.

Targets are laid out by square tiles, 32 to a word: target t is lane t % 32 of word
t // 32. A set of them is a bit each, so a search takes a word at a time.

The kernels cast each step back to 32 bits. numba would widen it to 64, and half as many
lanes would fit in a vector.
"""

from typing import NamedTuple

import numpy as np

from harness.jit.buffers import full, with_room
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

LANE_BITS = 5
LANES = 2**LANE_BITS
FARTHEST = 4096  # Pixels. A squared distance and a lane then fit in an int32.
NOBODY = -1  # In place of a target or a found pixel.

# The lists of candidates lie end to end in one array. Each starts with a header:
PIXEL = 0  # The found pixel's flat index.
END = 1  # Where the list ends.
NEAREST = 2  # The nearest target.
GAP = 3  # The squared distance to it.
HEADER = 4
# Then come its entries, each a word and the lanes of it that are within reach.
ENTRY = 2

# In place of where a pixel's list starts.
UNLISTED = -1
OUT_OF_REACH = -2

_BATCH = 64  # Pixels that are listed between two checks for room.


class Targets(NamedTuple):
    rows: Array  # (words, 32)
    columns: Array
    filled: Array  # Each word's lanes that hold a pixel.
    first_word: Array  # Of each tile in raster order, and then the number of words.
    fullest: int  # The most words in a tile.
    shift: int  # A tile's side is 2 to this power.
    tiles_down: int
    tiles_across: int
    width: int
    radius: int
    farthest: int  # The largest squared distance within reach.


def targets_of(truth: Array, radius: float) -> Targets:
    """Lay out the set pixels of a map, in tiles that are wider than the radius."""
    if radius > FARTHEST:
        raise ValueError(
            f"The tolerance comes to {radius:.0f} pixels, past the limit of {FARTHEST}."
        )
    height, width = truth.shape
    shift = max(4, int(radius).bit_length())
    tiles_down = ((height - 1) >> shift) + 1
    tiles_across = ((width - 1) >> shift) + 1

    y, x = np.divmod(np.flatnonzero(truth), width)
    tiles = (y >> shift) * tiles_across + (x >> shift)
    pixels_in_tile = np.bincount(tiles, minlength=tiles_down * tiles_across)
    words_in_tile = (pixels_in_tile + LANES - 1) // LANES
    first_word = np.r_[0, np.cumsum(words_in_tile)]

    # Each tile starts a new word, so its pixels move up by the empty lanes before it.
    order = np.argsort(tiles, kind="stable")
    pixels_before = np.cumsum(pixels_in_tile) - pixels_in_tile
    empty_before = LANES * first_word[:-1] - pixels_before
    places = np.arange(len(order)) + np.repeat(empty_before, pixels_in_tile)
    rows, columns = np.full((2, first_word[-1], LANES), -1, np.int32)
    rows.flat[places] = y[order]
    columns.flat[places] = x[order]
    return Targets(
        rows=rows,
        columns=columns,
        filled=np.packbits(rows >= 0, axis=1, bitorder="little").view("<u4").ravel(),
        first_word=first_word,
        fullest=int(words_in_tile.max()),
        shift=shift,
        tiles_down=tiles_down,
        tiles_across=tiles_across,
        width=width,
        radius=int(radius),
        farthest=_largest_square_within(radius),
    )


def _largest_square_within(radius: float) -> int:
    """Squaring alone would round: a pixel at exactly the radius is within reach."""
    guess = int(radius**2)
    nearby = (guess - 1, guess, guess + 1)
    return max(n for n in nearby if n >= 0 and np.sqrt(n) <= radius)


@kernel
def unlisted_within_reach(targets: Targets, height: int) -> Array:
    """A flat map of UNLISTED within the radius of any target, and else of OUT_OF_REACH."""
    width, radius = targets.width, targets.radius
    # Each row of a target's disc is a run, which is noted at its start by where it ends.
    out = full(height * width, 0, np.int32)
    for y, x in zip(targets.rows.ravel(), targets.columns.ravel()):  # noqa: B905
        if y < 0:
            continue
        for row in range(max(y - radius, 0), min(y + radius + 1, height)):
            reach = int(np.sqrt(targets.farthest - (row - y) ** 2))
            start = row * width + max(x - reach, 0)
            out[start] = max(out[start], row * width + min(x + reach + 1, width))
    end = 0
    for pixel in range(len(out)):
        end = max(end, out[pixel])
        out[pixel] = UNLISTED if pixel < end else OUT_OF_REACH
    return out


def pixels_of(targets: Targets, members: Array) -> Array:
    """The flat indices of a set of targets."""
    octets = members.astype("<u4").view(np.uint8)
    chosen = np.unpackbits(octets, bitorder="little").view(bool)
    rows = targets.rows.ravel()[chosen]
    columns = targets.columns.ravel()[chosen]
    return rows * targets.width + columns


@inline
def target_at(word: int, lane: int) -> np.int64:
    return np.int64(word) * LANES + np.int64(lane)


@inline
def contains(members: Array, target: int) -> bool:
    word = members[np.uint32(target // LANES)]
    return (word >> (target % LANES)) & 1 != 0


@inline
def toggle(members: Array, target: int) -> None:
    word = np.uint32(target) // np.uint32(LANES)
    lane = target & (LANES - 1)
    members[word] ^= 1 << lane


@inline
def entries(lists: Array, start: int) -> range:
    """Where each entry of the list at `start` is."""
    end = lists[np.uint64(start + END)]
    return range(np.uint64(start + HEADER), np.uint64(end), np.uint64(ENTRY))


@inline
def candidates(lists: Array, entry: int, among: Array) -> tuple[int, np.uint32]:
    """An entry's word, and those of its lanes that are in a set."""
    word = lists[entry]
    within_reach = lists[entry + np.uint64(1)]
    return word, np.uint32(within_reach & among[word])


@inline
def nearest(
    targets: Targets, lists: Array, start: int, among: Array
) -> tuple[int, int]:
    """A pixel's nearest candidate in a set, or NOBODY, and its squared distance."""
    best = NOBODY
    least = 2**31
    for entry in entries(lists, start):
        word, lanes = candidates(lists, entry, among)
        if lanes:
            y, x = _row_and_column(lists[start + PIXEL], targets.width)
            lane, gap = _nearest_lane(targets, word, lanes, y, x)
            if gap < least:
                best = target_at(word, lane)
                least = gap
    return best, least


@inline
def _nearest_lane(
    targets: Targets, word: int, lanes: int, y: int, x: int
) -> tuple[np.int64, np.int64]:
    """The nearest of some lanes of a word, and its squared distance.

    A plain minimum vectorises, so each lane is packed into one key. From the top bit
    down, that holds whether it is absent, its squared distance, and the lane itself.
    """
    absent = np.uint32(~lanes)
    least = np.uint32(2**32 - 1)
    for lane in range(LANES):
        key = np.uint32(_squared_distance(targets, word, lane, y, x) * LANES + lane)
        top_bit = np.uint32(np.uint32(absent >> np.uint32(lane)) << np.uint32(31))
        least = min(least, np.uint32(key | top_bit))
    return np.int64(least & (LANES - 1)), np.int64(least >> LANE_BITS)


@inline
def _squared_distance(
    targets: Targets, word: int, lane: int, y: int, x: int
) -> np.int32:
    dy = np.int32(targets.rows[word, lane] - y)
    dx = np.int32(targets.columns[word, lane] - x)
    too_far = np.int32(FARTHEST + 1)  # Capped here, the squares cannot overflow.
    down = min(np.int32(abs(dy)), too_far)
    across = min(np.int32(abs(dx)), too_far)
    return np.int32(down * down + across * across)


@inline
def _row_and_column(pixel: int, width: int) -> tuple[np.int32, np.int32]:
    y = np.uint32(pixel) // np.uint32(width)
    return np.int32(y), np.int32(pixel - np.int64(y) * width)


@kernel
def list_candidates(
    targets: Targets, found: Array, starts: Array, lists: Array, used: int
) -> tuple[Array, int]:
    """Append a list for each found pixel that is UNLISTED in `starts`.

    Where it starts is noted there. The result is the lists, which may have moved, and
    how much of them is used.
    """
    # A pixel reaches into 3×3 tiles at most.
    longest = HEADER + ENTRY * 9 * targets.fullest
    for batch in range(0, len(found), _BATCH):
        needed = used + _BATCH * longest
        if needed >= 2**31:
            raise ValueError(
                "There are too many pairs of pixels to match. Lower the tolerance."
            )
        lists = with_room(lists, needed)
        for pixel in found[batch : batch + _BATCH]:
            if starts[np.uint32(pixel)] != UNLISTED:
                continue
            start = used
            used = _append_entries(targets, pixel, lists, start + HEADER)
            starts[pixel] = start
            lists[start + PIXEL] = pixel
            lists[start + END] = used
            target, gap = nearest(targets, lists, start, targets.filled)
            lists[start + NEAREST] = target
            lists[start + GAP] = gap
    return lists, used


@inline
def _append_entries(targets: Targets, pixel: int, lists: Array, end: int) -> int:
    """Add an entry for each word with a target within reach, and give the new end."""
    y, x = _row_and_column(pixel, targets.width)
    top, bottom = _tiles_reached(targets, y, targets.tiles_down)
    left, right = _tiles_reached(targets, x, targets.tiles_across)
    for row in range(top, bottom):
        first = targets.first_word[row * targets.tiles_across + left]
        stop = targets.first_word[row * targets.tiles_across + right]
        for word in range(first, stop):
            lanes = _within_reach(targets, np.uint64(word), y, x)
            # Writing first leaves no branch. The next entry overwrites an empty one.
            lists[end] = word
            lists[end + 1] = lanes
            end += ENTRY if lanes else 0
    return end


@inline
def _tiles_reached(targets: Targets, position: int, tiles: int) -> tuple[int, int]:
    """Along one axis, the first tile within reach and the one after the last."""
    first = max(position - targets.radius, 0) >> targets.shift
    last = (position + targets.radius) >> targets.shift
    return first, min(last + 1, tiles)


@inline
def _within_reach(targets: Targets, word: int, y: int, x: int) -> np.uint32:
    """The lanes of a word whose targets are within the radius of (y, x)."""
    farthest = np.int32(targets.farthest)
    lanes = np.uint32(0)
    for lane in range(LANES):
        near = _squared_distance(targets, word, lane, y, x) <= farthest
        bit = np.uint32(1 << lane) if near else np.uint32(0)
        lanes = np.uint32(lanes | bit)
    return np.uint32(lanes & targets.filled[word])
