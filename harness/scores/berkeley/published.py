"""Other people's results: a table for BSDS500 test, and curves in the benchmark's own files."""

import math
import re
from typing import NamedTuple

import numpy as np

from harness.errors import UsageError
from harness.scores.berkeley.boundaries import TOLERANCE, f_measure
from harness.scores.berkeley.pooling import counts_in
from harness.scores.charts import Ranking, Series, Sheet

# The test set is known by its content, whatever its files are called: the number of its
# photos, and of the boundary pixels that all their annotators drew.
_TEST_PHOTOS, _TEST_PIXELS = 200, 3_059_750
_FRACTION = re.compile(r"0?\.\d+")


class _Result(NamedTuple):
    method: str
    ods: float
    ois: float
    ap: float
    source: str


_ARBELAEZ = "Arbeláez, Maire, Fowlkes and Malik, TPAMI 2011"
_PUBLISHED = (
    _Result(
        "PiDiNet", 0.807, 0.823, 0.834, "Su et al., ICCV 2021: the authors' result file"
    ),
    _Result("Humans", 0.80, math.nan, math.nan, _ARBELAEZ),
    _Result("OEF", 0.746, 0.770, 0.815, "Hallman and Fowlkes, CVPR 2015"),
    _Result(
        "MCG",
        0.744,
        0.777,
        0.760,
        "Arbeláez, Pont-Tuset, Barron, Marques and Malik, CVPR 2014",
    ),
    _Result("Structured Edges", 0.743, 0.764, 0.800, "Dollár and Zitnick, TPAMI 2015"),
    _Result("gPb-owt-ucm", 0.726, 0.760, 0.727, _ARBELAEZ),
)


def among_published(ranking: Ranking) -> list[Sheet]:
    """Only where the truth is that test set, and the matching is the usual one."""
    leaders = {cell.name: cell.scores for cell in ranking.leaders}
    if not leaders or not _is_the_benchmark(ranking):
        return []
    ours = [
        # A single segmentation has no AP.
        _Result(
            name, scores["ods"], scores["ois"], scores.get("ap", math.nan), "This run"
        )
        for name, scores in leaders.items()
    ]
    rows = sorted([*ours, *_PUBLISHED], key=lambda row: -row.ods)
    return [
        Sheet(
            "published",
            "Among published results",
            "On the 200 test photos of BSDS500. These are landmarks: later networks "
            "score higher.",
            dict(zip(_Result._fields, zip(*rows, strict=True), strict=True)),
        )
    ]


def _is_the_benchmark(ranking: Ranking) -> bool:
    options, tally = ranking.options, ranking.cells[0].tally
    if tally is None or ranking.photos != _TEST_PHOTOS:
        return False
    is_usual = options["tolerance"] == TOLERANCE and options["thin"]
    true_pixels = round(counts_in(tally).true[0] * ranking.photos)
    return (
        is_usual and options.get("protocol") != "crisp" and true_pixels == _TEST_PIXELS
    )


def curve_in(name: str, text: str) -> Series:
    """From eval_bdry_thr.txt: recall, precision and F, perhaps after a threshold."""
    lines = [re.findall(r'[^\s,;"]+', line) for line in text.splitlines()]
    numbers = []
    for place, words in enumerate(lines, 1):
        try:
            numbers += [list(map(float, words))] if words else []
        except ValueError:
            is_header = not numbers and not any(map(_FRACTION.fullmatch, words))
            if not is_header:
                raise UsageError(f"line {place} holds more than numbers.") from None
    if {len(row) for row in numbers} not in ({3}, {4}):
        raise UsageError(_NO_CURVE)
    rows = np.array(numbers)
    recall, precision, f = rows[:, -3:].T
    are_shares = ((rows[:, -3:] >= 0) & (rows[:, -3:] <= 1)).all()
    if not are_shares or not np.allclose(f, f_measure(recall, precision), atol=0.02):
        raise UsageError(_NO_CURVE)
    best, found = f.argmax(), recall > 0
    marked = recall[best], precision[best]
    return Series(
        f"[{f[best]:.3f}] {name}", recall[found], precision[found], marked=marked
    )


_NO_CURVE = (
    "it is not an eval_bdry_thr.txt, whose lines hold a threshold (or none), recall, "
    "precision and F."
)
