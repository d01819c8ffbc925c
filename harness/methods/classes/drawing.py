"""Drawing a bounded sample of the labelled pixels, in which a rare class is well seen."""

import numpy as np

from harness.core.classes import VOID
from harness.jit.compiler import kernel
from harness.jit.types import Array


def drawing_rates(class_pixels: Array, size: float) -> Array:
    """The chance of each class's pixels to be drawn, for a sample of about `size`.

    A class's share of the sample goes as the root of its share of the pixels. A rate
    above 1 repeats pixels, so that a few scribbles are enough.
    """
    roots = np.sqrt(class_pixels)
    return size / roots.sum() / np.maximum(roots, 1)


def draw_pixels(true_classes: Array, rates: Array, rng: np.random.Generator) -> Array:
    """Rising flat indices: one from each of equal stretches of each class's pixels."""
    flat = true_classes.ravel()
    areas = class_areas(flat)[: len(rates)]
    counts = np.floor(areas * rates + rng.random(len(rates))).astype(np.int64)
    ranks = [
        (np.arange(count) + rng.random(count)) * (area / max(count, 1))
        for area, count in zip(areas, counts, strict=True)
    ]
    return _places_of(flat, np.concatenate(ranks).astype(np.int64), counts.cumsum())


@kernel
def class_areas(flat: Array) -> Array:
    areas = np.zeros(VOID + 1, np.int64)
    for label in flat:
        areas[label] += 1
    return areas


@kernel
def _places_of(flat: Array, ranks: Array, ends: Array) -> Array:
    """`ranks` holds a rising run for each class, which ends at that class's end."""
    places = np.empty(len(ranks), np.int64)
    seen, waiting = np.zeros_like(ends), np.zeros_like(ends)
    for label in range(1, len(ends)):
        waiting[label] = ends[label - 1]
    drawn = 0
    for place, label in enumerate(flat):
        if label == VOID:
            continue
        while waiting[label] < ends[label] and ranks[waiting[label]] == seen[label]:
            places[drawn] = place
            drawn += 1
            waiting[label] += 1
        seen[label] += 1
    return places[:drawn]
