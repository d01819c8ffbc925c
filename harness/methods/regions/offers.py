"""What a centre of SLIC offers the pixels of one tile, and which of them accept."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from harness.core.image import ColourImage
from harness.core.pairwise import per_pair
from harness.jit.compiler import formula, inline, kernel
from harness.jit.pointer import (
    Pointer,
    calling_back,
    colour_at,
    distance_between,
    pointer_to,
)
from harness.jit.types import Array, Colour
from harness.methods.regions.tiling import COLUMN, FIRST, LAST, ROW, TILE

EUCLIDEAN, _BY_PIXEL, _BY_TILE = range(3)
# Costs, as `_bits` gives them.
NEVER = np.int32(np.iinfo(np.int32).max)
UNCLAIMED = np.float32(np.inf).view(np.int32)
NOT_TO_BE_WON = np.int32(-1)


class Measure(NamedTuple):
    """How the kernel gets the distances from a centre to a tile's colours."""

    kind: int
    distance: Pointer
    colours: Array  # By tile, one call measures all these,
    gaps: Array  # and leaves their distances here.


@contextmanager
def measuring(image: ColourImage) -> Iterator[Measure]:
    method = image.view.distance.method
    colours, gaps = np.zeros((3, TILE), np.float32), np.zeros(TILE, np.float32)

    def fill_gaps(centre: Array, _: Array) -> Array:
        gaps[:] = image.distance.to(colours, centre[0])
        return gaps

    if method.is_built_in and method.name == "euclidean":
        yield Measure(EUCLIDEAN, pointer_to(0), colours, gaps)
    elif isinstance(method.function, per_pair):
        with image.distance.pointer() as distance:
            yield Measure(_BY_PIXEL, distance, colours, gaps)
    else:  # A call into Python for each pixel would take minutes.
        with calling_back(fill_gaps) as distance:
            yield Measure(_BY_TILE, distance, colours, gaps)


class Place(NamedTuple):
    """A centre and its window, from a tile's corner."""

    y: np.float32
    x: np.float32
    top: np.float32
    bottom: np.float32
    left: np.float32
    right: np.float32


@inline
def sees(place: Place, y: np.float32, x: np.float32) -> np.bool_:
    sees_row = (place.top <= y) & (y <= place.bottom)
    return sees_row & (place.left <= x) & (x <= place.right)


@partial(formula, fused=True)
def _place_cost(place: Place, y: np.float32, x: np.float32) -> np.float32:
    dy, dx = y - place.y, x - place.x
    return dy * dy + dx * dx


@inline
def _bits(cost: np.float32) -> np.int32:
    """A whole number in the same order as the cost. Their minima vectorise well."""
    return np.float32(cost).view(np.int32)


@inline
def floor_of(place: Place) -> np.int32:
    """The least that any pixel of the tile can cost: the offset of its nearest point."""
    y, x = min(max(place.y, FIRST), LAST), min(max(place.x, FIRST), LAST)
    return _bits(_place_cost(place, y, x)) if sees(place, y, x) else NEVER


@partial(formula, fused=True)
def _euclidean_cost(
    a: Colour, b: Colour, weight: np.float32, place_cost: np.float32
) -> np.float32:
    d0, d1, d2 = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return np.float32(place_cost + weight * (d0 * d0 + d1 * d1 + d2 * d2))


@inline
def offer_euclidean(
    colours: Array, centre: Colour, place: Place, weight: np.float32, offers: Array
) -> None:
    for i in range(TILE):
        place_cost = _place_cost(place, ROW[i], COLUMN[i])
        cost = _euclidean_cost(colour_at(colours, i), centre, weight, place_cost)
        offers[i] = _bits(cost)


@kernel
def offer_measured(
    colours: Array,
    centre: Colour,
    place: Place,
    weight: np.float32,
    measure: Measure,
    costs: Array,
    offers: Array,
) -> None:
    """A pixel's colour is left out if its place alone costs more than it now pays."""
    kind, distance, tile_colours, tile_gaps = measure
    if kind == _BY_TILE:
        for c in range(3):
            for i in range(TILE):
                tile_colours[c, i] = colours[c, i]
        distance_between(distance, centre, centre)
    for i in range(TILE):
        cost = _place_cost(place, ROW[i], COLUMN[i])
        if _bits(cost) <= costs[i]:
            if kind == _BY_TILE:
                gap = tile_gaps[i]
            else:
                gap = distance_between(distance, colour_at(colours, i), centre)
            cost += weight * gap * gap
        offers[i] = _bits(cost)


@inline
def withdraw_unseen(place: Place, offers: Array) -> None:
    """Put the pixels outside the centre's window out of its reach."""
    for i in range(TILE):
        least = np.int32(0) if sees(place, ROW[i], COLUMN[i]) else NEVER
        offers[i] = max(offers[i], least)


@inline
def accept(k: np.int32, offers: Array, costs: Array, owners: Array) -> np.int32:
    """Give centre k the pixels to which it is cheaper, and return the highest cost left.

    The lower number wins a tie. It overwrites `offers`.
    """
    # Choosing in place compiles to masked stores, which are very slow on some CPUs.
    winners = offers
    dearest = np.int32(0)
    for i in range(TILE):
        offer, so_far, owner = offers[i], costs[i], owners[i]
        wins = np.int32(offer - (k < owner)) < so_far
        winners[i] = k if wins else owner
        cost = min(offer, so_far)
        costs[i] = cost
        dearest = max(dearest, cost)
    for i in range(TILE):
        owners[i] = winners[i]
    return dearest
