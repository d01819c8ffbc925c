"""The regions of a label map, and the borders between them."""

from typing import NamedTuple

import numpy as np

from harness.core.labels import flatten, join, order_by, singletons
from harness.jit.buffers import empty
from harness.jit.compiler import kernel
from harness.jit.types import Array


class Borders(NamedTuple):
    """An entry for each pair of neighbouring regions, with the lower number first."""

    first: Array
    second: Array
    total: Array  # The strength, summed along the border.
    length: Array

    @property
    def strength(self) -> Array:
        return self.total / self.length


class RegionGraph(NamedTuple):
    """A border is made of steps, each between two neighbouring pixels."""

    labels: Array
    steps: (
        Array  # (2, steps): the flat indices of the upper or left pixel, and the other.
    )
    border_of: Array  # For each step.
    first: Array  # For each border, its two regions.
    second: Array
    length: Array

    def borders(self, strength_of_steps: Array) -> Borders:
        total = self.sum_along(strength_of_steps)
        return Borders(self.first, self.second, total, self.length)

    def sum_along(self, of_steps: Array) -> Array:
        return np.bincount(self.border_of, of_steps).astype(np.float64, copy=False)

    def mean_along(self, of_steps: Array) -> Array:
        return self.sum_along(of_steps) / self.length

    def places_of(self, first: Array, second: Array) -> Array:
        """The border between each of these pairs of regions, or −1 if they do not meet."""
        own = self.first.astype(np.int64) << 32 | self.second
        wanted = first.astype(np.int64) << 32 | second
        places = np.searchsorted(own, wanted)
        return np.where(np.append(own, -1)[places] == wanted, places, -1)

    def across(self, plane: Array) -> Array:
        """For each step, the greater value of its two pixels."""
        return np.maximum(*plane.ravel().take(self.steps))

    def drawn(self, of_steps: Array, sides: int) -> Array:
        """A plane with each step's value on its upper or left pixel, or on both."""
        plane = np.zeros(self.labels.size, np.float32)
        for pixels in self.steps[:sides]:
            np.maximum.at(plane, pixels, of_steps.astype(np.float32, copy=False))
        return plane.reshape(self.labels.shape)


def graph_of(labels: Array) -> RegionGraph:
    flat, width = labels.ravel(), labels.shape[1]
    on_the_right = np.c_[labels[:, 1:], labels[:, -1:]]
    across = np.flatnonzero(labels != on_the_right)
    down = np.flatnonzero(flat[:-width] != flat[width:])
    steps = np.array([np.r_[across, down], np.r_[across + 1, down + width]])
    first, second, border_of = distinct(*flat.take(steps), int(flat.max()) + 1)
    length = np.bincount(border_of).astype(np.float64)
    return RegionGraph(labels, steps, border_of, first, second, length)


@kernel
def distinct(one: Array, other: Array, regions: int) -> tuple[Array, Array, Array]:
    """The distinct pairs in order, and the place of each given pair among them.

    Each pair has its lower region first.
    """
    lower = np.minimum(one, other)
    higher = np.maximum(one, other)
    by_higher, _ = order_by(higher, regions)
    then_by_lower, _ = order_by(lower[by_higher], regions)

    first = empty(len(lower), np.int32)
    second = empty(len(lower), np.int32)
    place = empty(len(lower), np.int64)
    last_lower = last_higher = -1
    count = 0
    for i in by_higher[then_by_lower]:
        # A repeated pair overwrites itself, so no branch is needed.
        count += (lower[i] != last_lower) | (higher[i] != last_higher)
        last_lower, last_higher = lower[i], higher[i]
        first[count - 1] = last_lower
        second[count - 1] = last_higher
        place[i] = count - 1
    return first[:count], second[:count], place


@kernel
def joined(first: Array, second: Array, chosen: Array, count: int) -> Array:
    """The new number of each of `count` regions, once the chosen pairs are joined."""
    parent = singletons(count)
    for i in range(len(first)):
        if chosen[i]:
            join(parent, first[i], second[i])
    flatten(parent)
    return parent
