"""Pratt's figure of merit under Wesolkowski's protocol (1999, 6.2.2).

A map is scaled to 255 levels of its maximum, and all thresholds come from one histogram.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.core.borders import both_sides
from harness.core.family import Decision
from harness.core.inputs import intersect_valid, to_map
from harness.core.labels import is_binary
from harness.core.parameters import NonNegative, checked
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.lines import where_valid
from harness.methods.edges.strength import peak_of
from harness.scores.charts import Chart, Ranking, Series
from harness.scores.credits import credits_of, mean_credit, merit_at_255_levels
from harness.scores.declaration import Score, Threshold, scorer
from harness.scores.trial import Scores, Trial

_LEVELS = np.arange(1, 256) / 255
# Levels are rounded, so a strength reaches one this far below it.
HALF_A_LEVEL = 0.5 / 255


class Credits:
    """For each truth, what finding each pixel is worth. Made once for a photo."""

    def __init__(self, truths: Sequence[Array], alpha: float) -> None:
        self.ideal = np.array([np.count_nonzero(truth) for truth in truths])
        self.each = credits_of(truths, alpha)
        self.mean = self.each.ravel() if len(truths) == 1 else mean_credit(self.each)

    def curve(self, strength: Array) -> Array:
        """The figure at the thresholds 1 to 255, averaged over the truths."""
        strength = strength.astype(np.float32, copy=False)
        return merit_at_255_levels(
            strength.ravel(), peak_of(strength), self.mean, self.each, self.ideal
        )


def pratt_fom(edges: ArrayLike, true_edges: ArrayLike, alpha: float = 1 / 9) -> float:
    """Compute Pratt's figure of merit of one edge map, just as it is given.

    It is Σ 1 / (1 + α d²) / max(found, ideal), with d the distance to a true edge.

    Parameters
    ----------
    edges, true_edges : boolean arrays of shape (H, W)
        The edges that were found, and the true ones.
    alpha : float
        How fast a pixel's worth falls with its distance; at least 0.

    Returns
    -------
    float
        From 0 to 1. Finding nothing scores 0, unless there is nothing to find.

    References
    ----------
    Abdou and Pratt, "Quantitative design and evaluation of enhancement/thresholding
    edge detectors", Proceedings of the IEEE 67(5), 1979.

    Examples
    --------
    >>> import harness
    >>> round(harness.pratt_fom([[0, 0, 0, 1]], [[1, 0, 0, 0]]), 3)
    0.5
    """
    predicted, expected = to_map(edges, "edges"), to_map(true_edges, "true_edges")
    found, truth = predicted.values, expected.values
    if found.shape != truth.shape:
        raise UsageError(
            f"Expected two maps of one shape (H, W), not {found.shape} and {truth.shape}."
        )
    if (valid := intersect_valid(predicted, expected)) is not None:
        found, truth = found * valid, truth * valid
    if not (is_binary(found) and is_binary(truth)):
        raise UsageError(
            "Expected two boolean maps. Threshold a strength map first, "
            "as in strength >= t."
        )
    credits = Credits([truth != 0], checked("alpha", alpha, NonNegative))
    return float(credits.curve(found != 0)[-1])


def _pool(curve: Array) -> dict[str, float]:
    return {"fom_ods": curve.max(), "fom_ods_threshold": _LEVELS[curve.argmax()]}


def _decision(threshold: float, options: Mapping[str, Any]) -> Decision:
    return Decision(threshold, relative=True)


def _chart(ranking: Ranking) -> Chart | None:
    if ranking.finds != "edges":
        return None
    series = [
        Series(
            cell.name,
            _LEVELS,
            cell.tally,
            marked=(cell.scores["fom_ods_threshold"], cell.scores["fom_ods"]),
        )
        for cell in ranking.leaders
        if cell.tally is not None
    ]
    return Chart(
        "fom_curves",
        "Wesolkowski's protocol against threshold",
        series,
        x_label="threshold, as a share of each map's maximum",
        y_label="mean figure of merit",
        caption="Pratt's figure of the unthinned maps when all photos share one "
        "threshold. Each peak is that cell's fom_ods.",
        x_range=(0, 1),
        y_range=(0, None),
    )


@scorer(
    truth="edges",
    columns=(
        Score(
            "fom",
            "Pratt's figure of merit as in Wesolkowski's thesis: the unthinned map "
            "against both sides of each border, at each photo's own best threshold.",
            perfect=1,
        ),
        Score(
            "fom_ods",
            "Pratt's figure of merit of the unthinned map against both sides of each "
            "border, at one share of each map's maximum.",
            perfect=1,
        ),
        Score("fom_threshold", role="detail"),
    ),
    pool=_pool,
    threshold=Threshold("fom_ods", _LEVELS - HALF_A_LEVEL, decision=_decision),
    chart=_chart,
    usual=lambda truth, is_changed: True,
)
def fom(trial: Trial, alpha: NonNegative = 1 / 9) -> Scores:
    """Pratt's figure of merit under Wesolkowski's protocol, for the thesis studies."""
    truths, valid = trial.edge_truth
    credits = trial.photo.shared.get(
        "credits", alpha, lambda: Credits([each.edges(valid) for each in truths], alpha)
    )
    if trial.finds == "regions":
        curve = credits.curve(both_sides(trial.prediction, valid))
        return Scores({"fom": curve[0]}, curve)
    curve = credits.curve(where_valid(trial.prediction, valid))
    best = curve.argmax()
    return Scores({"fom": curve[best], "fom_threshold": _LEVELS[best]}, curve)
