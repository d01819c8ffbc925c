"""Signs that a strength map is not in the form that a benchmark expects."""

import numpy as np

from harness.jit.types import Array
from harness.methods.edges.thinning import thin

_THICK = 1.9  # Pixels across. Contour maps measure 1 to 1.4.
_SOFT = 0.12  # Raw maps measure 0.2 to 0.8, and suppressed ones under 0.07.
_FULL_SCALES = {"uint8": 255, "uint16": 65535}


def looks_inverted(strength: Array, true_edges: Array) -> bool:
    """Whether most of the map is high, and the true edges are lower than the rest."""
    if strength.mean() <= 0.6 or not true_edges.any():
        return False
    return bool(strength[true_edges].mean() < strength.mean())


def thickness(strength: Array) -> float:
    """The mean width of the edges that reach a quarter of the maximum; 0 for none."""
    edges = strength > strength.max() / 4
    length = int(np.count_nonzero(thin(edges)))
    return np.count_nonzero(edges) / max(length, 1)


def is_thick(strength: Array) -> bool:
    """Whether its edges are wide, and have flanks that suppression would remove.

    Width alone does not tell: a lenient suppression leaves blurred edges three pixels wide.
    """
    if thickness(strength) <= _THICK:
        return False
    peak = strength.max()
    return any(_softness(strength, peak * share) > _SOFT for share in (0.25, 0.5))


def _softness(strength: Array, level: float) -> float:
    """Over the steps that cross a level, the lower values as a share of the higher."""
    above = strength > level
    lower = higher = 0.0
    for here, there in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        crosses = above[here] != above[there]
        sides = np.array([strength[here][crosses], strength[there][crosses]])
        lower += sides.min(axis=0).sum()
        higher += sides.max(axis=0).sum()
    return lower / higher if higher else 0


def as_strength(values: Array) -> Array:
    """Float64 in [0, 1]: 8 bits over 255, 16 bits over 65535, and all else as it is."""
    if values.ndim != 2 or not values.size or values.dtype.kind not in "buif":
        raise ValueError(
            "Expected a strength map of shape (H, W), "
            f"not {values.dtype} of shape {values.shape}."
        )
    least, peak = values.min(), values.max()
    # Whole numbers that go no higher than 1 are a binary map.
    scale = _FULL_SCALES.get(values.dtype.name, 1) if peak > 1 else 1
    if not -1e-6 <= least <= peak <= scale + 1e-6:
        raise ValueError(
            "Expected strengths in [0, 1], or uint8 or uint16, but they run from "
            f"{least:g} to {peak:g}. Apply a sigmoid to logits, or divide by the full "
            "scale."
        )
    return np.maximum(np.divide(values, scale, dtype=np.float64, order="C"), 0)
