"""Logistic regression, by Newton's method."""

from collections.abc import Sequence

import numpy as np

from harness.core.parameters import NonNegative
from harness.core.registry import Space
from harness.core.rule import Rule
from harness.core.words import figure
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples, classifier
from harness.methods.classes.trees import softmax

_FIRST_ROWS = 2048  # A fit on so few brings the steps on all rows down to two or three.
_MOST_STEPS = 50
_SETTLED = 1e-4  # The mean loss that a further step could still gain.


def linear_scores(colours: Array, slopes: Array, biases: Array) -> Array:
    """Each class's log-likelihood is a weighted sum of the channels."""
    return (slopes @ colours.T + biases[:, None]).T


def _in_words(
    rule: Rule, space: Space, channels: Sequence[str], names: Sequence[str]
) -> str | None:
    """Between two classes the border is a plane, which one line can state."""
    if len(names) != 2 or space.hue:
        return None
    slopes = rule.weights["slopes"][1].astype(float)
    scale = abs(slopes).max() or 1
    cut = rule.offsets[0] - rule.offsets[1] - rule.weights["biases"][1]
    terms = [
        f"{'−' if slope < 0 else '+'} {abs(slope):.4g} {channel}"
        for slope, channel in zip(slopes / scale, channels, strict=True)
    ]
    total = " ".join(terms).removeprefix("+ ")
    return f"{names[1]} where {total} is above {figure(cut / scale)}, else {names[0]}"


@classifier(evidence=linear_scores, words=_in_words, complexity=3)
def logistic(examples: Examples, ridge: NonNegative = 0.01) -> dict[str, Array]:
    """Logistic regression: a plane between each two classes.

    `ridge` is the penalty on the squared weights of the standardised channels.
    """
    mean = examples.features.mean(axis=0, dtype=np.float64)
    deviation = np.sqrt(examples.variances)
    standard = np.ones((len(mean) + 1, len(examples.labels)), np.float32)
    standard[:-1] = ((examples.features - mean) / deviation).T
    weights = fit_softmax(standard, examples.labels, examples.classes, ridge)
    slopes = weights[:, :-1] / deviation
    return {
        "slopes": slopes.astype(np.float32),
        "biases": (weights[:, -1] - slopes @ mean).astype(np.float32),
    }


def fit_softmax(planes: Array, labels: Array, classes: int, ridge: float) -> Array:
    """The (classes, features) weights for shuffled (features, n). The first class's are 0."""
    weights = np.zeros((classes, len(planes)))
    penalty = max(ridge, 1e-6) / len(labels)
    for rows in (_FIRST_ROWS, len(labels)):
        weights = _descend(weights, planes[:, :rows], labels[:rows], penalty)
    return weights


def _descend(weights: Array, planes: Array, labels: Array, penalty: float) -> Array:
    truth = labels == np.arange(len(weights))[:, None]

    def chances_and_loss(weights: Array) -> tuple[Array, float]:
        chances = softmax(weights.astype(np.float32) @ planes)
        surprise = -np.log((chances * truth).sum(axis=0)).mean(dtype=np.float64)
        return chances, surprise + 0.5 * penalty * np.square(weights).sum()

    chances, loss = chances_and_loss(weights)
    for _ in range(_MOST_STEPS):
        slope = (chances - truth)[1:] @ planes.T / len(labels) + penalty * weights[1:]
        curvature = _curvature(chances[1:], planes) + (penalty + 1e-7) * np.eye(
            slope.size
        )
        step = np.zeros_like(weights)
        step[1:] = np.linalg.solve(curvature, slope.ravel()).reshape(slope.shape)
        if (step[1:] * slope).sum() < _SETTLED:
            return weights - step
        for share in 0.5 ** np.arange(
            20
        ):  # Far from the best, a whole step overshoots.
            chances, new_loss = chances_and_loss(weights - share * step)
            if new_loss < loss:
                break
        weights, loss = weights - share * step, new_loss
    return weights


def _curvature(chances: Array, planes: Array) -> Array:
    """The mean over pixels of (diag p − p pᵀ) ⊗ x xᵀ."""
    size, count = planes.shape
    weighted = (chances[:, None] * planes).reshape(-1, count)
    curvature = -(weighted @ weighted.T).astype(np.float64)
    own = weighted @ planes.T
    for first in range(0, len(curvature), size):
        block = slice(first, first + size)
        curvature[block, block] += own[block]
    return curvature / count
