"""Rules of cuts on channels: one cut for each class, or a box of ranges as in inRange."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harness.core.classes import GROUND
from harness.core.registry import Space
from harness.core.rule import Rule
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.classes.cuts import MOST_BINS, Cuts, cuts_of, spoken
from harness.methods.classes.declaration import Examples, classifier

_COST_OF_A_BOUND = 0.001  # In IoU. One that gains less is left out.


def first_in_range(colours: Array, order: Array, lows: Array, highs: Array) -> Array:
    """The first class in `order` whose ranges all hold the colour, or else class 0."""
    classes = np.zeros(len(colours), np.uint8)
    for label in order[::-1]:
        inside = np.ones(len(colours), bool)
        for values, low, high in zip(colours.T, lows[label], highs[label], strict=True):
            if low > high:  # A range of hues that passes through red.
                inside &= (values > low) | (values <= high)
            else:
                inside &= (values > low) & (values <= high)
        np.putmask(classes, inside, label)
    return classes


def _in_words(
    rule: Rule, space: Space, channels: Sequence[str], names: Sequence[str]
) -> str:
    clauses: list[str] = []
    for label in rule.weights["order"]:
        bounds = zip(
            rule.weights["lows"][label], rule.weights["highs"][label], strict=True
        )
        ranges = [
            f"{channels[channel]} is {_range_in_words(low, high, space, channel)}"
            for channel, (low, high) in enumerate(bounds)
            if np.isfinite([low, high]).any()
        ]
        if not ranges:
            return ", else ".join([*clauses, names[label]])
        clauses.append(f"{names[label]} where {' and '.join(ranges)}")
    return ", else ".join([*clauses, names[GROUND]])


def _range_in_words(low: float, high: float, space: Space, channel: int) -> str:
    if np.isinf(low):
        return f"below {spoken(high, space, channel)}"
    if np.isinf(high):
        return f"above {spoken(low, space, channel)}"
    start = spoken(low, space, channel).removesuffix(" of 255")
    through = " through red" if low > high else ""
    return f"from {start}{through} to {spoken(high, space, channel)}"


def _complexity(options: Mapping[str, Any]) -> int:
    return 2 if options["box"] else 1


@classifier(
    evidence=first_in_range,
    keeps_hue=True,
    words=_in_words,
    complexity=_complexity,
    indices=(("order", "classes"),),
)
def threshold(examples: Examples, box: bool = False) -> dict[str, Array]:
    """For each class the best channel and cut or, with `box`, a range on every channel.

    The class that is easiest to cut out comes first. Each later one is cut out of what is
    left, and the rest is ground. A hue always takes a range, which may pass through red.
    """
    cuts = cuts_of(examples)
    bins = np.array(
        [
            each.bins_of(values)
            for each, values in zip(cuts, examples.features.T, strict=True)
        ]
    )
    pixels = examples.class_weights.astype(np.float32).take(examples.labels)
    search = _Search(bins, examples.labels, cuts)
    others = list(range(1, examples.classes))
    if len(others) > 1:
        ease = {
            label: search.best(label, pixels, pixels, False).merit for label in others
        }
        others = sorted(others, key=ease.__getitem__, reverse=True)

    lows = np.full((examples.classes, len(cuts)), -np.inf, np.float32)
    highs = -lows
    left = pixels
    for label in others:
        ranges = search.best(label, pixels, left, box).ranges
        left = left * (_failures(bins, ranges) > 0)
        for channel, (start, end) in enumerate(ranges.tolist()):
            lows[label, channel], highs[label, channel] = _bounds(
                cuts[channel], start, end
            )
    return {"order": np.array(others), "lows": lows, "highs": highs}


def _bounds(cuts: Cuts, start: int, end: int) -> tuple[float, float]:
    if cuts.is_hue and (start, end) != (0, cuts.bins):
        return cuts.value(start), cuts.value(end)
    return (
        cuts.value(start) if start > 0 else -np.inf,
        cuts.value(end) if end < cuts.bins else np.inf,
    )


class _Box(NamedTuple):
    ranges: (
        Array  # (channels, 2): bins from a start up to an end, which may lie before it.
    )
    merit: float  # Its IoU, less the cost of its bounds.


class _Search(NamedTuple):
    bins: Array  # (channels, n)
    labels: Array
    cuts: list[Cuts]

    def best(self, label: int, pixels: Array, left: Array, box: bool) -> _Box:
        """Change whichever channel's range gains most, until none does.

        `left` is the `pixels` that each example stands for, or 0 if it has been taken.
        """
        is_true = self.labels == label
        true_pixels = float(pixels @ is_true)
        ranges = np.array([(0, each.bins) for each in self.cuts])
        costs, merit = np.zeros(len(ranges)), -np.inf
        for _ in range(4 * len(ranges) if box else 1):
            counts = _counts_by_bin(self.bins, is_true, left, ranges)
            tried = [
                _best_range(own[:, : each.bins], true_pixels, each.is_hue, box)
                for own, each in zip(counts, self.cuts, strict=True)
            ]
            merits = np.array([each[2] for each in tried]) - (costs.sum() - costs)
            channel = int(merits.argmax())
            if merits[channel] <= merit + 1e-6:
                break
            start, end, _, costs[channel] = tried[channel]
            ranges[channel], merit = (start, end), merits[channel]
        return _Box(ranges, merit)


@inline
def _is_outside(place: int, start: int, end: int) -> bool:
    before, after = place < start, place >= end
    return before | after if start < end else before & after


@kernel
def _failures(bins: Array, ranges: Array) -> Array:
    """How many of the ranges each example lies outside."""
    failures = np.zeros(bins.shape[1], np.uint8)
    for channel in range(len(bins)):
        start, end = np.int16(ranges[channel, 0]), np.int16(ranges[channel, 1])
        for i in range(len(failures)):
            failures[i] += _is_outside(bins[channel, i], start, end)
    return failures


@kernel
def _counts_by_bin(bins: Array, is_true: Array, pixels: Array, ranges: Array) -> Array:
    """(channels, 2, bins): the false and the true pixels within all the other ranges."""
    counts = np.zeros((len(bins), 2, MOST_BINS))
    failures = _failures(bins, ranges)
    for channel in range(len(bins)):
        start, end = ranges[channel]
        for i in range(len(failures)):
            place = bins[channel, i]
            passes_others = failures[i] == _is_outside(place, start, end)
            counts[channel, np.uint8(is_true[i]), place] += pixels[i] * passes_others
    return counts


@kernel
def _best_range(
    counts: Array, true_pixels: float, is_hue: bool, two_sided: bool
) -> tuple[int, int, float, float]:
    """The start and end with the best IoU less the cost of its bounds; that, and the cost."""
    bins = counts.shape[1]
    # Twice round, so that a range of hues may pass the last bin.
    false, true = np.zeros(2 * bins + 1), np.zeros(2 * bins + 1)
    for place in range(2 * bins):
        false[place + 1] = false[place] + counts[0, place % bins]
        true[place + 1] = true[place] + counts[1, place % bins]
    best = 0, bins, float(true[bins] / (true_pixels + false[bins])), 0.0
    for start in range(bins):
        first_end = start + 1 if is_hue or two_sided or start == 0 else bins
        for end in range(first_end, start + bins if is_hue else bins + 1):
            bounds = 2 if is_hue else (start > 0) + (end < bins)
            cost = _COST_OF_A_BOUND * bounds
            iou = (true[end] - true[start]) / (true_pixels + false[end] - false[start])
            if iou - cost > best[2]:
                best = start, end, iou - cost, cost
    start, end, merit, cost = best
    if cost > 0 and (is_hue or start > 0):
        start = _middle_of_gap(counts, start, is_hue)
    if cost > 0 and (is_hue or end < bins):
        end = _middle_of_gap(counts, end, is_hue)
    return start, end, merit, cost


@inline
def _is_empty(counts: Array, place: int) -> bool:
    return counts[0, place] + counts[1, place] == 0


@inline
def _middle_of_gap(counts: Array, cut: int, is_hue: bool) -> int:
    """Among cuts that part the examples alike, the middle one leaves the most room."""
    bins = counts.shape[1]
    least, most = (cut - bins, cut + bins) if is_hue else (1, bins - 1)
    first = last = cut
    while first > least and _is_empty(counts, (first - 1) % bins):
        first -= 1
    while last < most and _is_empty(counts, last % bins):
        last += 1
    return (first + last) // 2 % bins
