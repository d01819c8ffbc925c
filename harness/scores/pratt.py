"""Pratt's figure of merit under the default protocol, which is fair to thin and thick maps.

A thinned map meets one-pixel truth, at one threshold for all photos, in the units of the
strength. Those units are not known beforehand, so thresholds are the float32 numbers with
four bits of mantissa, and a tally is the first such level in the map and then its curve.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from harness.core.borders import label_boundary
from harness.core.family import Decision
from harness.core.parameters import NonNegative
from harness.jit.types import Array
from harness.methods.edges.lines import line_pixels, where_valid
from harness.methods.edges.strength import peak_of
from harness.methods.edges.thinning import thin, thinned_pixels
from harness.scores.charts import Chart, Ranking, Series
from harness.scores.credits import LEVEL_SHIFT, credits_of, merit_at_float_levels
from harness.scores.declaration import Score, Threshold, scorer
from harness.scores.trial import Scores, Trial
from harness.scores.truth import EdgeTruth

_LEVEL_OF_ONE = int(np.float32(1).view(np.uint32)) >> LEVEL_SHIFT
_MAX_THICK_LEVELS = 160  # Ten octaves below the maximum. Each takes one thinning.


class _TrueLines:
    """Each truth's length, and the credit of each pixel. Made once for a photo."""

    def __init__(self, edge_truth: EdgeTruth, alpha: float) -> None:
        truths, valid = edge_truth
        lines = [thin(truth.boundary(valid)) for truth in truths]
        self.lengths = np.array([np.count_nonzero(line) for line in lines])
        # A border runs between pixels, so those on either side of it are on it.
        on_a_border = [
            line | truth.edges(valid) for line, truth in zip(lines, truths, strict=True)
        ]
        self.credits = credits_of(on_a_border, alpha)

    def merit(self, pixels: Array, strengths: Array) -> tuple[int, Array]:
        """For these flat indices: the lowest level of their strengths, and a curve."""
        bits = strengths.astype(np.float32, copy=False).view(np.uint32)
        return merit_at_float_levels(pixels, bits, self.credits, self.lengths)


def _threshold_then_thin(
    strength: Array, truth: _TrueLines, valid: Array | None
) -> Array:
    """Return the tally of a thick map. Thinned first, it would be its support's skeleton."""
    peak_of(strength)  # It refuses NaN and negative values.
    levels = where_valid(abs(strength), valid).view(np.uint32) >> LEVEL_SHIFT
    highest = int(levels.max())
    lowest = max(highest - _MAX_THICK_LEVELS, 1)
    curve = []
    for level in range(lowest, max(highest, lowest - 1) + 2):
        pixels = thinned_pixels(levels >= level)
        curve.append(truth.merit(pixels, np.ones(len(pixels)))[1][0])
    return np.array([lowest, *curve])


def _thresholds(tally: Array) -> Array:
    levels = round(tally[0]) + np.arange(len(tally) - 1, dtype=np.uint32)
    return (levels << LEVEL_SHIFT).view(np.float32).astype(np.float64)


def _curves(tallies: Array) -> Array:
    return tallies[..., 1:, None]


def _on_common_levels(tallies: Sequence[Array]) -> Array:
    """Below its lowest strength a map's figure stays the same, and so above its highest."""
    spans = [(int(each[0]), len(each) - 1) for each in tallies if len(each) > 2]
    first = min((lowest for lowest, _ in spans), default=_LEVEL_OF_ONE)
    end = max((lowest + size for lowest, size in spans), default=first + 1)
    levels = np.arange(first, end)
    stacked = np.full((len(tallies), 1 + len(levels)), first, np.float32)
    for row, tally in zip(stacked, tallies, strict=True):
        row[1:] = tally[1:].take(levels - int(tally[0]), mode="clip")
    return stacked


def _decision(threshold: float, options: Mapping[str, Any]) -> Decision:
    return Decision(threshold, suppress=True, thinning="before")


def _chart(ranking: Ranking) -> Chart | None:
    if ranking.finds != "edges":
        return None
    series = []
    for cell in ranking.leaders:
        assert cell.tally is not None
        multiples = _thresholds(cell.tally) / cell.scores["pratt_threshold"]
        best = 1, cell.scores["pratt"]
        series.append(Series(cell.name, multiples, cell.tally[1:], marked=best))
    return Chart(
        "pratt_curves",
        "How much the threshold matters",
        series,
        x_label="threshold, as a multiple of the cell's best",
        y_label="pratt",
        caption="A broad peak forgives a threshold that is a little off, as it will be "
        "on photos that are lit differently.",
        x_range=(0.1, 10),
        y_range=(0, None),
        log_x=True,
    )


@scorer(
    truth="edges",
    columns=Score(
        "pratt",
        "Pratt's figure of merit for thinned edges at one threshold: 1 if they lie on the "
        "true edges, and less for each that is missed, false or out of place.",
        perfect=1,
    ),
    threshold=Threshold("pratt", _thresholds, _curves, decision=_decision),
    stack=_on_common_levels,
    chart=_chart,
    usual=lambda truth, is_changed: True,
)
def pratt(trial: Trial, alpha: NonNegative = 1 / 9) -> Scores:
    """Pratt's figure of merit of the thinned map, at one absolute threshold for all photos."""
    truth = trial.photo.shared.get(
        "true lines", alpha, lambda: _TrueLines(trial.edge_truth, alpha)
    )
    valid = trial.edge_truth.valid
    if trial.finds == "regions":
        # They have their borders, and no threshold that could leave them out.
        pixels = thinned_pixels(label_boundary(trial.prediction, valid))
        _, curve = truth.merit(pixels, np.ones(len(pixels)))
        return Scores({}, np.array([_LEVEL_OF_ONE, curve[0]]))
    if trial.output.keeps_non_maxima:
        return Scores({}, _threshold_then_thin(trial.prediction, truth, valid))
    pixels = line_pixels(trial.crests)
    if valid is not None:
        pixels = pixels[valid.take(pixels)]
    lowest, curve = truth.merit(pixels, trial.crests.take(pixels))
    return Scores({}, np.concatenate([[lowest], curve]))
