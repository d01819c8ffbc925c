"""From each image's counts to the data set's scores.

A tally has a row for each threshold, and then a row for the image's own best. Tallies pool
by averaging.
"""

from typing import NamedTuple

import numpy as np

from harness.jit.types import Array
from harness.scores.berkeley.boundaries import BoundaryCounts, f_measure, share

_BOUNDARY_COLUMNS = len(BoundaryCounts._fields)
_COVERED, _AREA, _PRI, _VOI = range(_BOUNDARY_COLUMNS, _BOUNDARY_COLUMNS + 4)
_COLUMNS = _VOI + 1
_STEPS_BETWEEN_THRESHOLDS = 99


class Point(NamedTuple):
    """A point on a curve of precision and recall."""

    f: float
    threshold: float
    recall: float
    precision: float


class RegionCurve(NamedTuple):
    at_thresholds: Array
    at_own_best: float  # Each image at the level that suits it best.


def tally_of(
    counts: BoundaryCounts, regions: Array | None = None, area: int = 0
) -> Array:
    """`regions` is (thresholds, 3): covering, PRI and VOI. `area` is pixels × annotators."""
    tally = np.zeros((len(counts.thresholds) + 1, _COLUMNS))
    rows, own_best = tally[:-1], tally[-1]
    rows[:, :_BOUNDARY_COLUMNS] = np.transpose(counts)
    own_best[:] = rows[counts.f.argmax()]  # The first of equals, as in Berkeley's code.
    if regions is not None:
        covering, pri, voi = regions.T
        tally[:, _AREA] = area
        rows[:, _COVERED], own_best[_COVERED] = area * covering, area * covering.max()
        rows[:, _PRI], own_best[_PRI] = pri, pri.max()
        rows[:, _VOI], own_best[_VOI] = voi, voi.min()
    return tally


def boundary_rows(tallies: Array) -> Array:
    """From flat tallies (..., size) to (..., thresholds, the fields of BoundaryCounts)."""
    return tallies.reshape(*tallies.shape[:-1], -1, _COLUMNS)[
        ..., :-1, :_BOUNDARY_COLUMNS
    ]


def f_of_rows(rows: Array) -> Array:
    return BoundaryCounts(*np.moveaxis(rows, -1, 0)).f


def counts_in(tally: Array) -> BoundaryCounts:
    thresholds, *counts = boundary_rows(tally.ravel()).T.astype(np.float64)
    return BoundaryCounts(thresholds.round(6), *counts)  # They were stored as float32.


def region_curves(tally: Array) -> dict[str, RegionCurve]:
    """Covering, PRI and VOI; or nothing, if there are no regions."""
    rows = tally.reshape(-1, _COLUMNS)
    if not rows[0, _AREA]:
        return {}
    columns = {
        "covering": share(rows[:, _COVERED], rows[:, _AREA]),
        "pri": rows[:, _PRI],
        "voi": rows[:, _VOI],
    }
    return {name: RegionCurve(each[:-1], each[-1]) for name, each in columns.items()}


def best_point(counts: BoundaryCounts) -> Point:
    """The highest F, with recall and precision interpolated linearly between thresholds."""
    known = np.arange(len(counts.thresholds))
    between = np.linspace(0, known[-1], _STEPS_BETWEEN_THRESHOLDS * known[-1] + 1)
    recall = np.interp(between, known, counts.recall)
    precision = np.interp(between, known, counts.precision)
    f = f_measure(recall, precision)
    best = int(np.argmax(f >= f.max() - 1e-12))
    threshold = np.interp(between[best], known, counts.thresholds)
    return Point(f[best], threshold, recall[best], precision[best])


def pool(tally: Array) -> dict[str, float]:
    counts = counts_in(tally)
    own_best = BoundaryCounts(*tally.reshape(-1, _COLUMNS)[-1, :_BOUNDARY_COLUMNS])
    best = best_point(counts)
    scores = {"ods": best.f, "ois": float(own_best.f)}
    # A single segmentation is a point, and has no curve.
    if len(counts.thresholds) > 1:
        scores["ap"] = _average_precision(counts)
        scores["r50"] = _recall_at_half_precision(counts)
    for name, curve in region_curves(tally).items():
        levels = curve.at_thresholds
        merits = -levels if name == "voi" else levels
        best_level = np.flatnonzero(merits == merits.max())[
            -1
        ]  # As in Berkeley's code.
        scores[f"{name}_ods"] = levels[best_level]
        scores[f"{name}_ods_threshold"] = counts.thresholds[best_level]
        scores[f"{name}_ois"] = curve.at_own_best
    scores |= {
        "ods_threshold": best.threshold,
        "ods_recall": best.recall,
        "ods_precision": best.precision,
        "ois_recall": float(own_best.recall),
        "ois_precision": float(own_best.precision),
    }
    return {name: float(value) for name, value in scores.items()}


def _average_precision(counts: BoundaryCounts) -> float:
    recall, first = np.unique(counts.recall, return_index=True)
    if len(recall) < 2:
        return 0.0
    hundredths = np.arange(101) / 100
    precision = np.interp(hundredths, recall, counts.precision[first], left=0, right=0)
    return 0.01 * precision.sum()


def _recall_at_half_precision(counts: BoundaryCounts) -> float:
    """The highest recall on the curve at which precision is at least 0.5."""
    recall, excess = counts.recall, counts.precision - 0.5
    before = np.flatnonzero(excess[:-1] * excess[1:] < 0)
    after = before + 1
    part_way = excess[before] / (excess[before] - excess[after])
    crossings = recall[before] + part_way * (recall[after] - recall[before])
    return np.concatenate([crossings, recall[excess >= 0]]).max(initial=0)
