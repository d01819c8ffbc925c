"""From evidence to classes, with the offsets that give the best IoU.

Deciding for the likeliest class would make the most pixels right, and lose a rare object.
"""

import numpy as np

from harness.core.rule import Rule
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.classes.trees import softmax

_STEPS = 512  # The values that are tried for one offset.


def classes_of(rule: Rule, features: Array) -> Array:
    """The class of each of (n, features), as uint8."""
    return decided(rule, rule.evidence(features))


def decided(rule: Rule, evidence: Array) -> Array:
    if evidence.ndim == 1:
        return rule.known.take(evidence)
    return _likeliest(planes_of(evidence), rule.offsets, rule.known)


def chances_of(rule: Rule, evidence: Array) -> Array:
    """(known classes, n) shares that sum to 1, of which the decision is the largest."""
    if evidence.ndim == 1:
        return (evidence == np.arange(len(rule.known))[:, None]).astype(np.float32)
    return softmax(planes_of(evidence) + rule.offsets[:, None])


def likeliest(rule: Rule, chances: Array) -> Array:
    """The class of each pixel of (known classes, H, W) chances."""
    flat = chances.reshape(len(chances), -1)
    classes = _likeliest(flat, np.zeros_like(rule.offsets), rule.known)
    return classes.reshape(chances.shape[1:])


def planes_of(evidence: Array) -> Array:
    return np.ascontiguousarray(evidence.T, np.float32)


@kernel
def _likeliest(evidence: Array, offsets: Array, known: Array) -> Array:
    """The first of equals wins."""
    count = evidence.shape[1]
    best = np.full(count, -np.inf, np.float32)
    classes = np.full(count, known[0], np.uint8)
    for place in range(len(evidence)):
        offset, label = offsets[place], known[place]
        for i in range(count):
            value = evidence[place, i] + offset
            classes[i] = label if value > best[i] else classes[i]
            best[i] = max(value, best[i])
    return classes


def best_offsets(
    evidence: Array, labels: Array, class_weights: Array, scored: Array
) -> Array:
    """The offsets with the best mean IoU of the `scored` classes, found one at a time."""
    planes, classes = planes_of(evidence), len(class_weights)
    offsets = (0.5 * np.log(class_weights / class_weights[0])).astype(np.float32)
    true = np.bincount(labels, minlength=classes) * class_weights
    # Only the offsets' differences matter, so of two the first can stay.
    for label in [1] if classes == 2 else [*range(1, classes), *range(classes)]:
        rivals, shortfalls = _rivals(planes, offsets, label)
        # Steps are even in x / (|x| + unit), so they are fine near the border and span all.
        unit = np.float32(0.5 * np.sort(abs(shortfalls[:256]))[:128].max() + 1e-9)
        handed = _handed_over(shortfalls, unit, rivals, labels, label, class_weights)
        merits = _merits(handed, label, true, scored)
        (best,) = np.nonzero(merits == merits.max())
        squashed = (best[len(best) // 2] + 1) / (_STEPS // 2) - 1
        offsets[label] += unit * squashed / (1 - abs(squashed))
    return offsets


@kernel
def _rivals(evidence: Array, offsets: Array, label: int) -> tuple[Array, Array]:
    """At each pixel, the likeliest of the other classes, and how far it leads this one."""
    count = evidence.shape[1]
    lead, rivals = np.full(count, -np.inf, np.float32), np.zeros(count, np.uint8)
    for other in range(len(evidence)):
        if other == label:
            continue
        bonus = offsets[other] - offsets[label]
        for i in range(count):
            value = evidence[other, i] - evidence[label, i] + bonus
            rivals[i] = other if value > lead[i] else rivals[i]
            lead[i] = max(value, lead[i])
    return rivals, lead


@kernel
def _handed_over(
    shortfalls: Array,
    unit: float,
    rivals: Array,
    labels: Array,
    label: int,
    class_weights: Array,
) -> Array:
    """(steps, rivals, 3): the pixels that a class takes as its offset rises from far below.

    They are counted apart by whose they truly are: neither's, the rival's, or its own.
    """
    classes, half = len(class_weights), np.float32(_STEPS // 2)
    places = np.empty(len(rivals), np.uint32)
    for i in range(len(rivals)):
        squashed = shortfalls[i] / (abs(shortfalls[i]) + unit)
        step = np.minimum(np.int32(squashed * half + half), _STEPS - 1)
        whose = (labels[i] == rivals[i]) + 2 * (labels[i] == label)
        places[i] = 3 * (step * classes + rivals[i]) + whose
    handed = np.zeros(_STEPS * classes * 3)
    for i in range(len(places)):
        handed[places[i]] += class_weights[labels[i]]
    return handed.reshape(_STEPS, classes, 3)


@kernel
def _merits(handed: Array, label: int, true: Array, scored: Array) -> Array:
    """The sum of the IoUs after each step but the last."""
    steps, classes, _ = handed.shape
    wrong, right = np.zeros(classes), np.zeros(classes)
    for step in range(steps):
        for rival in range(classes):
            neither, rivals_own, own = handed[step, rival]
            wrong[rival] += neither + own
            right[rival] += rivals_own
    merits = np.zeros(steps - 1)
    for step in range(steps - 1):
        for rival in range(classes):
            neither, rivals_own, own = handed[step, rival]
            wrong[rival] -= neither + own
            right[rival] -= rivals_own
            wrong[label] += neither + rivals_own
            right[label] += own
        for each in range(classes):
            if scored[each] and true[each] > 0:
                merits[step] += right[each] / (true[each] + wrong[each])
    return merits
