"""The second pass: a network with one hidden layer, from a border's features to its chance."""

from collections.abc import Mapping

import numpy as np
import scipy

from harness.jit.types import Array

_HIDDEN = 32
_BATCH = 512
_RATE = 3e-3
_WARM_UP = 50  # Steps.
# Borders of one photo are much alike, so there are far fewer examples than rows. Noise on
# the features and decay of the weights keep the network from learning them by heart.
_NOISE = 0.3
_DECAY = 0.3

Weights = dict[str, Array]


def chances(features: Array, weights: Mapping[str, Array]) -> Array:
    standard = (features - weights["mean"]) / weights["deviation"]
    return _forward(standard, weights)[1]


def _forward(standard: Array, weights: Mapping[str, Array]) -> tuple[Array, Array]:
    hidden = np.maximum(standard @ weights["hidden"] + weights["hidden_bias"], 0)
    return hidden, scipy.special.expit(
        hidden @ weights["output"] + weights["output_bias"]
    )


def _untrained(features: Array, targets: Array, rng: np.random.Generator) -> Weights:
    count = features.shape[1]
    share = np.clip(targets.mean(), 1e-3, 1 - 1e-3)
    weights = {
        "mean": features.mean(axis=0, dtype=np.float64),
        "deviation": features.std(axis=0, dtype=np.float64) + 1e-2,
        "hidden": rng.normal(0, count**-0.5, (count, _HIDDEN)),
        "hidden_bias": np.zeros(_HIDDEN),
        "output": rng.normal(0, _HIDDEN**-0.5, _HIDDEN),
        "output_bias": np.log([share / (1 - share)]),
    }
    return {name: each.astype(np.float32) for name, each in weights.items()}


def fitted(features: Array, targets: Array, steps: int, seed: int) -> Weights:
    """Adam with decoupled decay (Loshchilov and Hutter 2019), on the cross-entropy."""
    rng = np.random.default_rng(seed)
    weights = _untrained(features, targets, rng)
    standard = (features - weights["mean"]) / weights["deviation"]
    noise = _NOISE * rng.standard_normal((16 * _BATCH, features.shape[1]), np.float32)
    momenta = {name: np.zeros_like(each) for name, each in weights.items()}
    squares = {name: np.zeros_like(each) for name, each in weights.items()}
    for step in range(1, steps + 1):
        rows = rng.integers(len(targets), size=_BATCH)
        batch = standard[rows] + noise[rng.integers(15 * _BATCH) :][:_BATCH]
        rate = _RATE * min(step / _WARM_UP, 1) * (1 - step / steps)
        for name, slope in _slopes(batch, targets[rows], weights).items():
            momenta[name] += 0.1 * (slope - momenta[name])
            squares[name] += 0.01 * (slope**2 - squares[name])
            size = np.sqrt(squares[name] / (1 - 0.99**step)) + 1e-8
            decay = 0 if name.endswith("bias") else _DECAY
            weights[name] -= rate * (momenta[name] / size + decay * weights[name])
    return weights


def _slopes(batch: Array, targets: Array, weights: Weights) -> Weights:
    hidden, found = _forward(batch, weights)
    errors = (found - targets) / len(targets)
    hidden_errors = np.outer(errors, weights["output"]) * (hidden > 0)
    return {
        "hidden": batch.T @ hidden_errors,
        "hidden_bias": hidden_errors.sum(axis=0),
        "output": errors @ hidden,
        "output_bias": errors.sum(keepdims=True),
    }
