"""The benchmark as a scorer, for strength maps, hierarchies and segmentations alike."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from harness.core.borders import label_boundary
from harness.core.family import Decision
from harness.core.parameters import Between
from harness.jit.types import Array
from harness.methods.edges.lines import over_maximum, where_valid
from harness.methods.edges.papers_suppression import crispness
from harness.scores.berkeley import display, pooling, published
from harness.scores.berkeley.boundaries import (
    TOLERANCE,
    BoundaryCounts,
    Judges,
    even_thresholds,
    thin_wide_truths,
)
from harness.scores.berkeley.hierarchy import hierarchy_scores
from harness.scores.berkeley.protocol import (
    Multiplier,
    Name,
    Preparation,
    Radius,
    settle,
)
from harness.scores.contingency import score_regions
from harness.scores.declaration import Score, Threshold, scorer
from harness.scores.trial import Scores, Trial

_MAX_DRAWN_WIDTH = 1.1  # The mean, in pixels.
Thresholds = Annotated[int, Between(1, 9999)]
Tolerance = Annotated[float, Between(0, 0.1)]

_BOUNDARY_SCORES = {
    "ods": "The best F-measure of matched boundary pixels at one threshold for all photos.",
    "ois": "The F-measure of matched boundary pixels at each photo's own best threshold.",
    "ap": "The area under the curve of boundary precision against recall.",
    "r50": "The boundary recall at which half of what is found is right.",
}
_REGION_SCORES = {
    "covering": "Segmentation covering",
    "pri": "The probabilistic Rand index",
    "voi": "The variation of information",
}
_LEVELS = {"ods": "one level for all photos", "ois": "each photo's own best level"}
_COLUMNS = (
    *(
        Score(name, about, pooled=True, perfect=1)
        for name, about in _BOUNDARY_SCORES.items()
    ),
    *(
        Score(f"{name}_{form}", f"{what} at {level}.", name == "voi", pooled=True)
        for name, what in _REGION_SCORES.items()
        for form, level in _LEVELS.items()
    ),
    Score(
        "crispness",
        "The share of a map's strength that the rcf suppression leaves, averaged over photos.",
        role="shown",
    ),
    Score("f", "One photo's best F-measure of matched boundary pixels.", perfect=1),
    *(
        Score(f"f_{name}", role="detail")
        for name in ("threshold", "recall", "precision")
    ),
)


def _decision(threshold: float, options: Mapping[str, Any]) -> Decision:
    thinning: Any = "after" if options["thin"] else "never"
    return Decision(
        threshold, relative=True, suppress=options["nms"], thinning=thinning
    )


def _errors(
    trial: Trial, scores: Mapping[str, float], options: Mapping[str, Any]
) -> tuple[Array, str]:
    """At the image's own best threshold."""
    threshold, preparation = scores["f_threshold"], Preparation.of(options)
    if _is_label_maps(trial):
        labels = _label_maps(trial)[round(threshold) - 1]
        edges = label_boundary(labels, trial.edge_truth.valid)
    else:
        edges = _strength(trial, preparation) >= threshold
    thin_truth = options["thin_truth"] and preparation.thins
    sorted_out = _judges(trial, options["tolerance"], thin_truth).sort_out(
        edges, preparation.thins
    )
    return display.match_picture(trial.photo.shape, *sorted_out), display.MATCH_KEY


@scorer(
    truth="edges",
    columns=_COLUMNS,
    pool=pooling.pool,
    threshold=Threshold(
        "ods",
        values=lambda tally: pooling.counts_in(tally).thresholds,
        counts=pooling.boundary_rows,
        measure=pooling.f_of_rows,
        decision=_decision,
    ),
    chart=display.precision_recall,
    keeps_tallies=True,
    takes_stacks=True,
    errors=_errors,
    cuts=lambda trial, options: _strength(trial, Preparation.of(options)),
    exports=display.official_files,
    imports=("eval_bdry_thr.txt", published.curve_in),
    settle=settle,
    sheets=published.among_published,
)
def bsds(
    trial: Trial,
    thresholds: Thresholds = 99,
    tolerance: Tolerance = TOLERANCE,
    thin: bool = True,
    nms: bool = True,
    protocol: Name | None = None,
    nms_radius: Radius | None = None,
    nms_multiplier: Multiplier | None = None,
    thin_truth: bool = True,
) -> Scores:
    """The Berkeley measures: ODS, OIS, AP and R50 and, for regions, covering, PRI and VOI."""
    preparation = Preparation(thin, nms, protocol, nms_radius, nms_multiplier)
    judges = _judges(trial, tolerance, thin_truth and preparation.thins)
    if _is_label_maps(trial):
        counts = _count_label_maps(trial, judges, preparation.thins)
    else:
        strength = _strength(trial, preparation)
        counts = judges.count(strength, even_thresholds(thresholds), preparation.thins)
    valid = trial.valid
    pixels = trial.prediction.size if valid is None else int(np.count_nonzero(valid))
    area = pixels * len(trial.true_labels)
    tally = pooling.tally_of(counts, _region_scores(trial, counts.thresholds), area)
    best = pooling.best_point(counts)
    values = {
        "f": best.f,
        "f_threshold": best.threshold,
        "f_recall": best.recall,
        "f_precision": best.precision,
    }
    if trial.output.is_scaled and trial.hierarchy is None:
        values["crispness"] = crispness(trial.prediction)
    return Scores(values, tally)


def _judges(trial: Trial, tolerance: float, thin_truth: bool) -> Judges:
    def prepare() -> Judges:
        truths, valid = trial.edge_truth
        boundaries = [truth.boundary(valid) for truth in truths]
        if thin_truth:
            boundaries = thin_wide_truths(boundaries, _MAX_DRAWN_WIDTH)
        return Judges(boundaries, tolerance)

    return trial.photo.shared.get("judges", (tolerance, thin_truth), prepare)


def _strength(trial: Trial, preparation: Preparation) -> Array:
    """In [0, 1]. An operator's is divided by its maximum, and a file's keeps its scale."""
    valid = trial.edge_truth.valid
    if trial.hierarchy is not None:
        return where_valid(trial.hierarchy[2::2, 2::2], valid)
    if trial.output.is_scaled:
        return where_valid(
            preparation.prepared(trial.prediction, trial.output.is_thick), valid
        )
    return over_maximum(
        where_valid(trial.crests if preparation.nms else trial.prediction, valid)
    )


def _is_label_maps(trial: Trial) -> bool:
    return trial.finds == "regions" and trial.hierarchy is None


def _label_maps(trial: Trial) -> tuple[Array, ...]:
    return trial.output.stack or (trial.prediction,)


def _count_label_maps(trial: Trial, judges: Judges, thin: bool) -> BoundaryCounts:
    """The maps' numbers, from 1, stand in for thresholds."""
    boundaries = [
        label_boundary(labels, trial.edge_truth.valid) for labels in _label_maps(trial)
    ]
    each = [judges.count(edges, even_thresholds(1), thin) for edges in boundaries]
    joined = BoundaryCounts(*np.hstack(each))
    return joined._replace(thresholds=np.arange(1, len(each) + 1))


def _region_scores(trial: Trial, thresholds: Array) -> Array | None:
    """(thresholds, 3): covering, PRI and VOI, where both sides have regions."""
    truths, hierarchy = trial.true_labels, trial.hierarchy
    if truths and hierarchy is not None:
        return hierarchy_scores(hierarchy, thresholds, truths, trial.valid)
    if truths and trial.finds == "regions":
        each = [
            score_regions(found, truths, trial.valid) for found in _label_maps(trial)
        ]
        return np.array([(one.covering, one.pri, one.voi) for one in each])
    return None
