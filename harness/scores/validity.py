"""Older scores without truth, all judged in RGB."""

import numpy as np

from harness.core.parameters import Count
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.scores.declaration import Score, scorer
from harness.scores.segments import Segments
from harness.scores.trial import Trial


@scorer(
    judges="regions",
    truth="none",
    columns=(
        Score("liu_yang", "Liu and Yang's F: colour error, with a price on segments."),
        Score(
            "borsotti", "Borsotti's Q: colour error, with a price on small segments."
        ),
        Score("scatter_within", "The variance of colour within classes."),
        Score("scatter_between", "The variance of colour between classes."),
        Score(
            "dunn", "The least distance between classes over the greatest within one."
        ),
    ),
    lower=("liu_yang", "borsotti", "scatter_within"),
    usual=lambda truth, is_changed: True,
)
def validity(trial: Trial, sample: Count = 512) -> dict[str, float]:
    """Liu and Yang's F, Borsotti's Q, the scatter traces, and Dunn's index on a sample."""
    segments = trial.segments
    counted = segments.areas > 0
    areas, squares = segments.areas[counted], 255**2 * segments.squares[counted]
    within, between = _scatter(segments)
    chosen = trial.sample_of_pixels(sample)
    colours = trial.photo.planes.reshape(3, -1).take(chosen, axis=1)
    return {
        "liu_yang": np.sqrt(len(areas)) * np.sum(squares / np.sqrt(areas)),
        "borsotti": _borsotti(areas, squares),
        "scatter_within": within,
        "scatter_between": between,
        "dunn": _dunn(colours, trial.prediction.ravel()[chosen]),
    }


def _borsotti(areas: Array, squares: Array) -> float:
    _, area_index, counts = np.unique(areas, return_inverse=True, return_counts=True)
    of_the_same_area = counts[area_index]
    terms = squares / (1 + np.log(areas)) + (of_the_same_area / areas) ** 2
    return np.sqrt(len(areas)) * terms.sum() / (10000 * areas.sum())


def _scatter(segments: Segments) -> tuple[float, float]:
    """The traces over classes, per pixel. They add up to the image's variance."""
    areas = segments.areas
    pixels = areas.sum()
    offsets = segments.means - areas @ segments.means / pixels
    total = segments.squares.sum() + areas @ np.square(offsets).sum(axis=1)
    class_areas = np.maximum(np.bincount(segments.classes, areas), 1)
    between = 0.0
    for channel in offsets.T:
        class_sums = np.bincount(segments.classes, areas * channel)
        between += np.sum(class_sums**2 / class_areas)
    return max(total - between, 0) / pixels, between / pixels


@kernel
def _dunn(rgb: Array, classes: Array) -> float:
    """The greatest distance within a class is taken as at least one 8-bit level."""
    # An extreme for each pixel, and not one for all, lets the inner loop vectorise.
    nearest = np.full(len(classes), np.inf, np.float32)
    widest = np.full(len(classes), 255.0**-2, np.float32)
    for i in range(len(classes)):
        r, g, b = rgb[0, i], rgb[1, i], rgb[2, i]
        own = classes[i]
        for j in range(i):
            squared = (rgb[0, j] - r) ** 2 + (rgb[1, j] - g) ** 2 + (rgb[2, j] - b) ** 2
            is_same = classes[j] == own
            widest[j] = max(widest[j], squared if is_same else np.float32(0))
            nearest[j] = min(nearest[j], np.float32(np.inf) if is_same else squared)
    if nearest.min() == np.inf:
        return 0.0
    return float((nearest.min() / widest.max()) ** 0.5)
