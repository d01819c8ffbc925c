"""Otsu's threshold, which each photo chooses for itself."""

import math
from collections.abc import Sequence

import numpy as np

from harness.core.registry import Space
from harness.core.rule import Rule
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples, classifier

_BINS = 256


def otsu_cuts(counts: Array, parts: int) -> list[int]:
    """The first bin of each part after the first, for the most variance between parts."""
    filled = np.flatnonzero(counts)
    sizes = np.concatenate([[0], np.cumsum(counts[filled], dtype=float)])
    sums = np.concatenate([[0], np.cumsum(counts[filled] * filled, dtype=float)])

    def gains(ends: Array) -> Array:
        """Of the part from each start to each of these ends."""
        size, total = sizes[ends, None] - sizes, sums[ends, None] - sums
        return np.where(size > 0, total**2 / np.maximum(size, 1e-9), -np.inf)

    best = sums**2 / np.maximum(sizes, 1e-9)  # For each end, of the parts so far.
    starts = []
    for _ in range(parts - 2):
        totals = best + gains(np.arange(len(sizes)))
        starts.append(totals.argmax(axis=1))
        best = totals.max(axis=1)
    cuts = [(best + gains(np.array([-1]))[0]).argmax()]
    for start_of in starts[::-1]:
        cuts.append(start_of[cuts[-1]])
    return [int(filled[cut]) for cut in cuts[::-1]]


def levels_of(values: Array, origin: Array) -> Array:
    """From 0 at the least value to 255 at the greatest. A hue is measured from `origin`."""
    if np.isfinite(origin):
        values = (values - origin) % np.float32(math.tau)
    low, span = values.min(), np.ptp(values) or 1
    return np.minimum((values - low) / span * _BINS, _BINS - 1).astype(np.uint8)


def otsu_classes(colours: Array, channel: Array, origin: Array, order: Array) -> Array:
    """Cut one channel of a photo into a part for each class, from its low end."""
    levels = levels_of(colours[:, channel], origin)
    cuts = otsu_cuts(np.bincount(levels), len(order))
    return order[np.searchsorted(cuts, np.arange(_BINS), "right")].take(levels)


def _in_words(
    rule: Rule, space: Space, channels: Sequence[str], names: Sequence[str]
) -> str:
    order = ", then ".join(names[label] for label in rule.weights["order"])
    channel = channels[int(rule.weights["channel"])]
    return f"each photo's own Otsu threshold on {channel}; from low to high, {order}"


@classifier(
    sees="photo",
    evidence=otsu_classes,
    keeps_hue=True,
    words=_in_words,
    complexity=8,
    indices=(("channel", "features"), ("order", "classes")),
)
def otsu(examples: Examples) -> dict[str, Array]:
    """Otsu's (1979) threshold in each photo. Only the channel and the order are learnt.

    It cuts every photo, and so finds the object even where there is none.
    """
    labels, classes = examples.labels, examples.classes
    pixels = examples.class_weights.take(labels)
    tried = []
    for channel, values in enumerate(examples.features.T):
        is_hue = examples.space.hue and channel == 0
        origin = np.array(_rarest_hue(values) if is_hue else np.inf, np.float32)
        cells = labels * np.int32(_BINS) + levels_of(values, origin)
        counts = np.bincount(cells, pixels, classes * _BINS).reshape(classes, _BINS)
        order = np.argsort(counts @ np.arange(_BINS) / counts.sum(axis=1))
        parts = np.split(counts[order], otsu_cuts(counts.sum(axis=0), classes), axis=1)
        confusion = np.transpose([part.sum(axis=1) for part in parts])
        right = confusion.diagonal()
        ious = right / (confusion.sum(axis=0) + confusion.sum(axis=1) - right)
        tried.append((ious.mean(), channel, origin, order))
    _, channel, origin, order = max(tried, key=lambda each: each[0])
    return {
        "channel": np.array(channel),
        "origin": origin,
        "order": order.astype(np.uint8),
    }


def _rarest_hue(hues: Array) -> float:
    """Where the circle of hues is best cut open."""
    counts, edges = np.histogram(hues, 12, (0, math.tau))
    crowding = 2 * counts + np.roll(counts, 1) + np.roll(counts, -1)
    return float(edges[crowding.argmin()] + math.tau / 24)
