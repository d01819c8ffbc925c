"""Direct tests of the dichromatic model: what a cell makes of shading, shadows and highlights."""

import numpy as np
import scipy

from harness.core.image import Photo
from harness.core.parameters import NonNegative
from harness.jit.types import Array
from harness.scores.declaration import Score, scorer
from harness.scores.fom import HALF_A_LEVEL, fom
from harness.scores.trial import Trial

_BAND = 32  # Columns of an added shadow.
_IN_SHADOWS, _IN_HIGHLIGHTS, _ELSEWHERE, _NEAR_TRUE_EDGES = range(4)


def four_colours() -> Array:
    """Return the colours A to D of Wesolkowski (1999, 3.2), with A = 1.2 B and D = 1.2 C.

    He does not print B and C. These are one fit to the distances in his Tables 2 and 3.
    """
    b, c = np.array([(145, 212, 149), (195, 185, 128)]) / 255
    return np.array([1.2 * b, b, c, 1.2 * c], np.float32)


@scorer(
    judges="edges",
    truth="none",
    columns=(
        Score("shading", "How far shading moves colours, in typical distances."),
        Score("highlight", "How far a highlight moves colours, in typical distances."),
        Score("cast", "How far a colour cast moves colours, in typical distances."),
        Score("shadow_edges", "The share of an added shadow's border that is an edge."),
    ),
    lower=("shading", "highlight", "cast", "shadow_edges"),
)
def invariance(trial: Trial) -> dict[str, float]:
    """How far shading, a highlight and a cast move colours; and the shadow edges found."""
    rgb = trial.photo.rgb
    colours = rgb.reshape(-1, 3) if trial.valid is None else rgb[trial.valid]
    drawn = np.random.default_rng(0).integers(len(colours), size=4096)
    colours = 0.8 * colours[drawn]  # With room for a highlight.
    moved = {
        "shading": colours * 0.6,
        "highlight": colours + 0.2,
        "cast": colours * [1, 0.85, 0.7],
    }
    image = trial.view(Photo(np.stack([colours, *moved.values()])))
    before, *after = image.pixels
    typical = image.distance(before, before[::-1]).mean()
    scores = {
        name: image.distance(before, row).mean() / typical if typical else 0.0
        for name, row in zip(moved, after, strict=True)
    }
    return scores | {"shadow_edges": _shadow_edges(trial)}


def _shadow_edges(trial: Trial) -> float:
    """Dim every other band: the share of their borders that joins the strongest tenth."""
    is_dimmed = np.arange(trial.photo.shape[1]) // _BAND % 2 == 1
    light = np.where(is_dimmed, np.float32(0.6), 1)[:, None]
    shaded = trial.photo.shared.get(
        "shaded", None, lambda: Photo(trial.photo.rgb * light)
    )
    strong = np.quantile(trial.prediction, 0.9)
    borders = np.flatnonzero(np.diff(is_dimmed))

    def is_edge(strength: Array) -> Array:
        return np.maximum(strength[:, borders], strength[:, borders + 1]) > strong

    was_free = ~is_edge(trial.prediction)
    if trial.valid is not None:
        was_free &= trial.valid[:, borders]
    became_edge = is_edge(trial.predict(shaded))[was_free]
    return float(became_edge.mean()) if was_free.any() else 0.0


@scorer(
    judges="edges",
    truth="none",
    columns=(
        Score("stripes_bc", "The distance between two colours that differ in hue."),
        Score("stripes_ab", "The distance between two shades of one colour."),
        Score("stripes_cd", "The distance between two shades of another."),
    ),
    lower=("stripes_ab", "stripes_cd"),
)
def stripes(trial: Trial) -> dict[str, float]:
    """The distances between the neighbouring colours of the four-colour image."""
    image = trial.view(Photo(four_colours()[None]))
    ab, bc, cd = image.distance(image.pixels[0, :-1], image.pixels[0, 1:])
    return {"stripes_ab": ab, "stripes_bc": bc, "stripes_cd": cd}


@scorer(
    judges="edges",
    truth="lighting",
    columns=(
        Score(
            "false_in_shadows", "False edge pixels in shadows.", follows_change="shadow"
        ),
        Score(
            "false_in_highlights",
            "False edge pixels in highlights.",
            follows_change="highlight",
        ),
        Score("false_elsewhere", "False edge pixels in neither."),
    ),
    lower=("false_in_shadows", "false_in_highlights", "false_elsewhere"),
    usual=lambda truth, is_changed: is_changed,
)
def false_edges(trial: Trial, alpha: NonNegative = 0.9) -> dict[str, float]:
    """Edge pixels over 2 from any true edge, at fom's best threshold, by where they lie."""
    zones = trial.photo.shared.get("zones", None, lambda: _zones(trial))
    share = fom(trial, alpha).values["fom_threshold"] - HALF_A_LEVEL
    edges = trial.prediction > share * trial.prediction.max()
    counts = np.bincount(zones[edges], minlength=4)
    return {
        "false_in_shadows": counts[_IN_SHADOWS],
        "false_in_highlights": counts[_IN_HIGHLIGHTS],
        "false_elsewhere": counts[_ELSEWHERE],
    }


def _zones(trial: Trial) -> Array:
    assert trial.lighting is not None
    by_precedence = {
        _NEAR_TRUE_EDGES: trial.truths[0].edges(None),
        _IN_HIGHLIGHTS: trial.lighting.highlights,
        _IN_SHADOWS: trial.lighting.shadows,
    }
    within_two = [
        scipy.ndimage.maximum_filter(mask, 5) for mask in by_precedence.values()
    ]
    return np.select(within_two, list(by_precedence), _ELSEWHERE)
