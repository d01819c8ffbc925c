"""From a strength map to thin lines, and from those to edges at a threshold.

The scorers and the saved model both come here, so a model gets the score that was stated.
"""

import numpy as np

from harness.core.family import Decision, Prediction
from harness.core.labels import is_binary
from harness.jit.types import Array
from harness.methods.edges.strength import peak_of
from harness.methods.edges.suppression import thin_ridges
from harness.methods.edges.thinning import thin, thinned_pixels


def suppressed(strength: Array) -> Array:
    """The crests, at their exact values. A map of two values has none, and stays whole."""
    # A few rows settle it for nearly every map, at a fraction of the cost.
    if is_binary(strength[::16]) and is_binary(strength):
        return strength
    crests = thin_ridges(strength)
    return crests if strength.dtype == np.float32 else strength * (crests > 0)


def crests_of(prediction: Prediction) -> Array:
    values = prediction.values
    peak_of(values.astype(np.float32, copy=False))  # Suppression would hide a NaN.
    return suppressed(values) if prediction.is_thick else values


def line_pixels(strength: Array) -> Array:
    """Flat indices. Crests are two pixels wide where they slant, and would count twice."""
    return thinned_pixels(strength > 0)


def one_pixel_wide(strength: Array) -> Array:
    pixels = line_pixels(strength)
    lines = np.zeros(strength.shape, strength.dtype)
    lines.ravel()[pixels] = strength.take(pixels)
    return lines


def where_valid(strength: Array, valid: Array | None) -> Array:
    return strength if valid is None else strength * valid


def over_maximum(strength: Array) -> Array:
    """Float64 in [0, 1]."""
    peak = peak_of(strength.astype(np.float32, copy=False))
    return np.divide(strength, peak or 1, dtype=np.float64)


def strength_to_cut(
    prediction: Prediction, decision: Decision, valid: Array | None
) -> Array:
    strength = crests_of(prediction) if decision.suppress else prediction.values
    if decision.thinning == "before" and not prediction.keeps_non_maxima:
        strength = one_pixel_wide(strength)
    strength = where_valid(strength, valid)
    return over_maximum(strength) if decision.relative else strength


def edges_at(prediction: Prediction, decision: Decision, valid: Array | None) -> Array:
    strength = strength_to_cut(prediction, decision, valid)
    edges = (strength >= decision.threshold) & (strength > 0)
    is_thinned_last = decision.thinning == "after" or (
        decision.thinning == "before" and prediction.keeps_non_maxima
    )
    return thin(edges) if is_thinned_last else edges
