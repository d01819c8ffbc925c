"""The benchmark's usual figure, and the text files that people's plotting scripts read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.core.pictures import shrink
from harness.jit.types import Array
from harness.scores.berkeley.pooling import counts_in
from harness.scores.charts import Chart, Ranking, Series

_HEADLINE = (
    *("ods_threshold", "ods_recall", "ods_precision", "ods"),
    *("ois_recall", "ois_precision", "ois", "ap"),
)
_OF_EACH_IMAGE = ("f_threshold", "f_recall", "f_precision", "f")
_WHITE, _BLUE, _ORANGE, _BLACK = (
    (255, 255, 255),
    (86, 180, 233),
    (230, 110, 0),
    (0, 0, 0),
)
MATCH_KEY = "black matched, orange false, blue missed: one to one, at this photo's best threshold"


def precision_recall(ranking: Ranking) -> Chart:
    series = [_line_of_equal_f(tenths / 10) for tenths in range(1, 10)]
    for cell in ranking.leaders:
        assert cell.tally is not None
        curve = counts_in(cell.tally)
        found = curve.found > 0
        series.append(
            Series(
                f"[{cell.scores['ods']:.3f}] {cell.name}",
                curve.recall[found],
                curve.precision[found],
                marked=(cell.scores["ods_recall"], cell.scores["ods_precision"]),
            )
        )
    return Chart(
        "precision_recall",
        "Precision and recall",
        [*series, *ranking.others],
        x_label="recall",
        y_label="precision",
        caption="Boundary precision and recall, pooled over images, with lines of equal F. "
        "Each marker is the ODS point.",
        x_range=(0, 1),
        y_range=(0, 1),
        square=True,
    )


def _line_of_equal_f(f: float) -> Series:
    recall = np.geomspace(f / (2 - f), 1, 60)
    return Series(f"F={f:.1f}", recall, f * recall / (2 * recall - f), "guide")


def match_picture(
    shape: tuple[int, ...], matched: Array, false: Array, missed: Array
) -> Array:
    """From flat indices. Where pixels share a block, the later kind shows."""
    kinds = np.zeros(shape, np.uint8)
    for kind, pixels in enumerate((missed, false, matched), 1):
        kinds.ravel()[pixels] = kind
    palette = np.array([_WHITE, _BLUE, _ORANGE, _BLACK], np.uint8)
    return palette[shrink(kinds, np.maximum)]


def official_files(
    scores: Mapping[str, Any], tally: Array, per_image: Mapping[str, Array]
) -> dict[str, str]:
    curve = counts_in(tally)
    headline = np.nan_to_num([scores.get(column, 0) for column in _HEADLINE])
    by_threshold = [curve.thresholds, curve.recall, curve.precision, curve.f]
    by_image = [per_image[column] for column in _OF_EACH_IMAGE]
    numbers = np.arange(1, len(by_image[0]) + 1)
    return {
        "eval_bdry.txt": _text([headline]),
        "eval_bdry_thr.txt": _text(np.transpose(by_threshold)),
        "eval_bdry_img.txt": _text(np.transpose([numbers, *by_image])),
    }


def _text(rows: ArrayLike) -> str:
    lines = [" ".join(f"{value:10g}" for value in row) for row in np.asarray(rows)]
    return "\n".join(lines) + "\n"
