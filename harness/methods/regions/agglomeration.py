"""A hierarchy of regions, which merge in rounds under a rising bound on a border's cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.regions.graph import Borders, RegionGraph, distinct, joined

AREA = -1  # The last of a region's sums counts its pixels.
_RISE = 1.15  # Of the bound, from one round to the next.
_GONE = -1

# The cost of each border, given also the (regions, sums) of whatever adds up over pixels.
Cost = Callable[[Borders, Array], Array]
# It is shown each round's borders and sums, and which of those borders now vanish.
Witness = Callable[[Borders, Array, Array], None]


class Hierarchy(NamedTuple):
    graph: RegionGraph
    levels: Array  # For each border, the cost at which it vanished.
    # For each border, the place of the one that it was part of among all that vanished.
    endings: Array

    def regions(self, threshold: float) -> Array:
        """The labels that are left when all borders up to the threshold have gone."""
        graph, gone = self.graph, self.levels <= threshold
        count = int(graph.labels.max()) + 1
        return joined(graph.first, graph.second, gone, count).take(graph.labels)

    @property
    def levels_of_steps(self) -> Array:
        return self.levels.take(self.graph.border_of)

    def ucm2(self) -> Array:
        """Berkeley's form: twice the size, with the pixels at odd rows and columns."""
        height, width = self.graph.labels.shape
        ucm2 = np.zeros((2 * height + 1, 2 * width + 1), np.float32)
        rows, columns = np.divmod(self.graph.steps, width)
        ucm2[rows.sum(axis=0) + 1, columns.sum(axis=0) + 1] = self.levels_of_steps
        above_or_below = np.maximum(ucm2[1:-2:2, 2:-1:2], ucm2[3::2, 2:-1:2])
        left_or_right = np.maximum(ucm2[2:-1:2, 1:-2:2], ucm2[2:-1:2, 3::2])
        ucm2[2:-1:2, 2:-1:2] = np.maximum(above_or_below, left_or_right)
        ucm2[[0, -1]] = ucm2[[1, -2]]  # Borders run on to the frame.
        ucm2[:, [0, -1]] = ucm2[:, [1, -2]]
        return ucm2


def agglomerate(
    graph: RegionGraph,
    strength_of_steps: Array,
    sums: Array,
    cost: Cost,
    until: float = np.inf,
    witness: Witness | None = None,
) -> Hierarchy:
    """Merging stops at the cost `until`, and later borders get the level infinity."""
    borders = graph.borders(strength_of_steps)
    bound = 0.0
    successors, highest_costs = [], []
    while len(borders.first):
        costs = cost(borders, sums)
        bound = _next_bound(bound, costs)
        chosen = _cheapest(borders, costs, min(bound, until), sums)
        if not chosen.any():
            break
        next_borders, next_sums, successor = _merged(borders, sums, chosen)
        if witness:
            witness(borders, sums, successor == _GONE)
        successors.append(successor)
        highest_costs.append(costs[chosen].max())
        borders, sums = next_borders, next_sums

    vanishing = [int(np.count_nonzero(each == _GONE)) for each in successors]
    levels = np.repeat(np.maximum.accumulate(highest_costs), vanishing or 0)
    endings = np.full(len(borders.first), len(levels))
    earlier = len(levels)
    for successor, count in zip(successors[::-1], vanishing[::-1], strict=True):
        earlier -= count
        endings = _handed_back(successor, endings, earlier)
    return Hierarchy(
        graph, np.append(levels, np.inf).astype(np.float32)[endings], endings
    )


def size_discount(borders: Borders, sums: Array, small_area: float) -> Array:
    """A factor for costs, by which regions of under `small_area` pixels merge sooner."""
    areas = sums[:, AREA]
    smaller = np.minimum(areas[borders.first], areas[borders.second])
    return np.sqrt(smaller / (smaller + small_area))


def _next_bound(bound: float, costs: Array) -> float:
    # The least bound makes each round merge a share of what is left, so the whole takes
    # linear time.
    last = len(costs) - 1
    low, high = int(0.05 * last), int(0.3 * last)
    after = min(high + 1, last)
    ordered = np.partition(costs, after)[: after + 1]
    ordered.partition((low, high))
    most = ordered[high] + (0.3 * last - high) * (ordered[after] - ordered[high])
    return max(min(bound * _RISE, most), ordered[low])


@kernel
def _cheapest(borders: Borders, costs: Array, bound: float, sums: Array) -> Array:
    """The borders within the bound that are the cheapest of their smaller region.

    Were it the larger's choice, two unlike regions could join through a sliver between
    them.
    """
    first, second = borders.first, borders.second
    least = np.full(len(sums), np.inf)
    for i in range(len(costs)):
        a, b = first[i], second[i]
        least[a] = min(least[a], costs[i])
        least[b] = min(least[b], costs[i])
    chosen = np.empty(len(costs), np.bool_)
    for i in range(len(costs)):
        a, b = first[i], second[i]
        smaller = a if sums[a, AREA] < sums[b, AREA] else b
        chosen[i] = costs[i] <= min(bound, least[smaller])
        # One choice each, even among equals.
        least[smaller] = -1 if chosen[i] else least[smaller]
    return chosen


@kernel
def _merged(
    borders: Borders, sums: Array, chosen: Array
) -> tuple[Borders, Array, Array]:
    """The next round's borders and sums, and each old border's place among the new."""
    owner = joined(borders.first, borders.second, chosen, len(sums))
    joint_sums = np.zeros((owner.max() + 1, sums.shape[1]), sums.dtype)
    for region in range(len(sums)):
        for column in range(sums.shape[1]):
            joint_sums[owner[region], column] += sums[region, column]

    one, other = owner[borders.first], owner[borders.second]
    left = np.flatnonzero(one != other)
    first, second, place = distinct(one[left], other[left], len(joint_sums))
    total, length = np.zeros(len(first)), np.zeros(len(first))
    successor = np.full(len(chosen), _GONE, np.int32)
    for i, old in enumerate(left):
        new = place[i]
        total[new] += borders.total[old]
        length[new] += borders.length[old]
        successor[old] = new
    return Borders(first, second, total, length), joint_sums, successor


@kernel
def _handed_back(successor: Array, later_endings: Array, earlier: int) -> Array:
    """A round's endings, from those of the next. So many borders vanished earlier."""
    endings = np.empty(len(successor), np.int64)
    for i in range(len(successor)):
        if successor[i] == _GONE:
            endings[i] = earlier
            earlier += 1
        else:
            endings[i] = later_endings[successor[i]]
    return endings
