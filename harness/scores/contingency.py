"""Scores of regions against true regions, all from one table of their overlaps."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from harness.core.labels import order_by
from harness.jit.buffers import empty
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_RANKS = 4  # Of consistency.


class Overlaps(NamedTuple):
    """The cells of the contingency table that are not zero."""

    found: Array
    true: Array
    pixels: Array


class RegionScores(NamedTuple):
    ari: float
    consistency: float
    purity: float
    covering: float
    pri: float
    voi: float
    consistency_2: float
    consistency_3: float
    consistency_4: float


def overlaps(labels: Array, truth: Array, valid: Array | None = None) -> Overlaps:
    found = labels.ravel() if valid is None else labels[valid]
    true = truth.ravel() if valid is None else truth[valid]
    rows, columns = int(true.max()) + 1, int(found.max()) + 1
    if rows * columns > len(found) // 8:
        # A whole table would be mostly zeros, and could be quadratic.
        return Overlaps(*add_up(*_runs(found, true)))
    table = _count_pairs(found, true, rows, columns)
    row, column = np.nonzero(table)
    return Overlaps(column.astype(np.int32), row.astype(np.int32), table[row, column])


def score_regions(
    labels: Array, truths: Sequence[Array], valid: Array | None = None
) -> RegionScores:
    """The mean over the truths."""
    each = [measure(*overlaps(labels, truth, valid)) for truth in truths]
    return RegionScores(*np.mean(each, axis=0).tolist())


@kernel
def _count_pairs(found: Array, true: Array, rows: int, columns: int) -> Array:
    table = np.zeros(rows * columns, np.int64)
    quarter = len(found) // 4
    for i in range(quarter):
        for part in range(4):  # Far apart, because neighbours would queue for one cell.
            at = np.uint64(part * quarter + i)
            table[np.uint32(true[at] * columns + found[at])] += 1
    for i in range(4 * quarter, len(found)):
        table[true[i] * columns + found[i]] += 1
    return table.reshape(rows, columns)


@kernel
def _runs(found: Array, true: Array) -> tuple[Array, Array, Array]:
    """The two labels and the length of each run in which neither changes."""
    starts = empty(len(found) + 1, np.int32)
    starts[0] = 0
    count = 1
    for i in range(1, len(found)):
        starts[np.uint64(count)] = i
        count += (found[i] != found[i - 1]) | (true[i] != true[i - 1])
    starts[count] = len(found)
    run_found, run_true = empty(count, np.int32), empty(count, np.int32)
    lengths = empty(count, np.int64)
    for run in range(count):
        at = np.uint32(starts[run])
        run_found[run], run_true[run] = found[at], true[at]
        lengths[run] = starts[run + 1] - starts[run]
    return run_found, run_true, lengths


@kernel
def add_up(found: Array, true: Array, pixels: Array) -> tuple[Array, Array, Array]:
    """Sum the entries that name the same pair, in time and memory that are linear."""
    order, starts = order_by(true, true.max() + 1)
    entry_of = np.full(found.max() + 1, -1)  # Each found label's latest.
    out_found, out_true = np.empty_like(found), np.empty_like(true)
    sums = np.zeros_like(pixels)
    count = 0
    for region in range(len(starts) - 1):
        first_of_region = count
        for i in order[starts[region] : starts[region + 1]]:
            label = found[i]
            if entry_of[label] < first_of_region:
                entry_of[label] = count
                out_found[count], out_true[count] = label, region
                count += 1
            sums[entry_of[label]] += pixels[i]
    return out_found[:count], out_true[:count], sums[:count]


@inline
def adjusted_rand(
    together: float, found_pairs: float, true_pairs: float, pairs: float
) -> float:
    """From the pairs of pixels that share a label: in both maps, in each, and in all."""
    disagreeing = found_pairs + true_pairs - 2 * together
    by_chance = found_pairs + true_pairs - 2 * found_pairs * true_pairs / max(pairs, 1)
    return 1 - disagreeing / by_chance if disagreeing else 1.0


@inline
def _pairs_within(areas: Array) -> float:
    pairs = 0.0
    for area in areas:
        pairs += area * (area - 1)
    return pairs


@inline
def _keep_if_among_largest(largest: Array, row: int, value: float) -> None:
    for rank in range(_RANKS):
        held = largest[row, rank]
        largest[row, rank] = max(held, value)
        value = min(held, value)


@kernel
def measure(found: Array, true: Array, pixels: Array) -> RegionScores:
    areas, true_areas = np.zeros(found.max() + 1), np.zeros(true.max() + 1)
    for i in range(len(pixels)):
        areas[found[i]] += pixels[i]
        true_areas[true[i]] += pixels[i]

    purest = np.zeros_like(areas)  # Each found region's largest overlap.
    commonest = np.zeros((len(true_areas), _RANKS))  # Each true region's largest few.
    covered = np.zeros_like(true_areas)
    together = information = 0.0
    for i in range(len(pixels)):
        overlap = float(pixels[i])
        area, true_area = areas[found[i]], true_areas[true[i]]
        together += overlap * (overlap - 1)
        information += overlap * log2(area * true_area / (overlap * overlap))
        purest[found[i]] = max(purest[found[i]], overlap)
        union = area + true_area - overlap
        covered[true[i]] = max(covered[true[i]], true_area * overlap / union)
        _keep_if_among_largest(commonest, true[i], overlap)

    total = areas.sum()
    pairs = max(total * (total - 1), 1)
    found_pairs, true_pairs = _pairs_within(areas), _pairs_within(true_areas)
    return RegionScores(
        ari=adjusted_rand(together, found_pairs, true_pairs, pairs),
        consistency=commonest[:, 0].sum() / total,
        purity=purest.sum() / total,
        covering=covered.sum() / total,
        pri=1 - (found_pairs + true_pairs - 2 * together) / pairs,
        voi=information / total,
        consistency_2=commonest[:, 1].sum() / total,
        consistency_3=commonest[:, 2].sum() / total,
        consistency_4=commonest[:, 3].sum() / total,
    )
