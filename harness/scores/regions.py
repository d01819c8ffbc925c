"""The scorer of regions against true regions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from harness.core.inputs import intersect_valid, to_labels, to_map, to_maps
from harness.scores.charts import Chart, Ranking, Series
from harness.scores.contingency import RegionScores, score_regions
from harness.scores.declaration import Score, scorer
from harness.scores.trial import Trial

_MOST_BARS = 24
_RANKS = {
    "consistency": "commonest class",
    "consistency_2": "second",
    "consistency_3": "third",
    "consistency_4": "fourth",
}


def region_scores(
    labels: ArrayLike, true_labels: ArrayLike | Sequence[ArrayLike]
) -> RegionScores:
    """Score a segmentation against one true label map, or the mean over several.

    Parameters
    ----------
    labels : array of shape (H, W)
        Whole numbers. A label that lies in several pieces is one region.
    true_labels : array of shape (H, W), or a list of them
        One for each annotator.

    Returns
    -------
    RegionScores
        A named tuple: ``ari``, ``consistency``, ``purity``, ``covering``, ``pri``,
        ``voi`` in bits, and ``consistency_2`` to ``consistency_4``.

    References
    ----------
    Arbeláez, Maire, Fowlkes and Malik, "Contour detection and hierarchical image
    segmentation", IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import harness
    >>> harness.region_scores([[7, 7, 3, 3]], [[0, 0, 1, 1]]).ari
    1.0
    """
    if np.ndim(labels) == 1:  # Selected pixels, as in labels[valid].
        labels, true_labels = (
            np.expand_dims(each, -2) for each in (labels, true_labels)
        )
    predicted = to_map(labels, "labels")
    truths = to_maps(true_labels, "true_labels", predicted.values.shape)
    return score_regions(
        to_labels(predicted.values, "labels"),
        [to_labels(truth.values, "true_labels") for truth in truths],
        intersect_valid(predicted, *truths),
    )


def class_consistency(labels: ArrayLike, true_labels: ArrayLike) -> float:
    """Find the share of pixels that have the commonest class of their true region.

    Parameters
    ----------
    labels, true_labels : arrays of shape (H, W)
        Whole numbers.

    Returns
    -------
    float
        Up to 1, which one class everywhere reaches too.

    References
    ----------
    Wesolkowski, "Color image edge detection and segmentation", Waterloo, 1999, 6.3.2.

    Examples
    --------
    >>> import harness
    >>> harness.class_consistency([[0, 1, 1, 1]], [[0, 0, 1, 1]])
    0.75
    """
    return region_scores(labels, true_labels).consistency


def _chart(ranking: Ranking) -> Chart:
    cells = ranking.cells[:_MOST_BARS] + ranking.baselines
    rows = np.arange(len(cells))

    def column(name: str) -> list[float]:
        return [max(cell.scores[name], 0) for cell in cells]

    bars = [Series(label, column(name), rows, "bars") for name, label in _RANKS.items()]
    points = [Series(name, column(name), rows, "points") for name in ("purity", "ari")]
    return Chart(
        "consistency",
        "Class consistency",
        bars + points,
        x_label="share of pixels",
        caption="The share of pixels in the commonest, second and later classes of their "
        "true region, as in Wesolkowski's Figure 30. One segment is perfectly "
        "consistent, so read each bar with its purity and ARI.",
        x_range=(0, 1),
        rows=[cell.name for cell in cells],
    )


@scorer(
    judges="regions",
    truth="labels",
    columns=(
        Score(
            "ari",
            "The adjusted Rand index: 1 if the regions are the true ones, and 0 by chance.",
            perfect=1,
        ),
        Score(
            "consistency", "The share of pixels in their true region's commonest class."
        ),
        Score("purity", "The share of pixels in their class's commonest true region."),
        Score(
            "covering",
            "Each true region's best intersection over union, weighted by its area.",
            perfect=1,
        ),
        Score("pri", "The share of pairs of pixels that are rightly joined or parted."),
        Score(
            "voi",
            "The variation of information between the regions and the true ones, in bits.",
            lower_is_better=True,
            perfect=0,
        ),
        *(Score(f"consistency_{rank}", role="detail") for rank in (2, 3, 4)),
    ),
    chart=_chart,
    usual=lambda truth, is_changed: True,
)
def regions(trial: Trial) -> dict[str, float]:
    """Adjusted Rand index, class consistency and its later ranks, purity, covering, PRI, VOI."""
    return score_regions(trial.prediction, trial.true_labels, trial.valid)._asdict()
