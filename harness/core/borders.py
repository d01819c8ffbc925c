"""The borders between the regions of a label map."""

import numpy as np

from harness.jit.types import Array

_Index = tuple[slice, slice]

# Each pair selects the pixels that have such a neighbour, and then those neighbours.
_RIGHT = np.s_[:, :-1], np.s_[:, 1:]
_BELOW = np.s_[:-1, :], np.s_[1:, :]
_BELOW_RIGHT = np.s_[:-1, :-1], np.s_[1:, 1:]


def both_sides(labels: Array, valid: Array | None = None) -> Array:
    """The pixels with a 4-neighbour of another label."""
    down = _differ(labels, valid, *_BELOW)
    across = _differ(labels, valid, *_RIGHT)
    edges = np.zeros(labels.shape, bool)
    edges[1:] = down
    edges[:-1] |= down
    edges[:, 1:] |= across
    edges[:, :-1] |= across
    return edges


def label_boundary(labels: Array, valid: Array | None = None) -> Array:
    """The pixels that differ from their right, lower or lower-right neighbour."""
    edges = np.zeros(labels.shape, bool)
    for here, there in (_RIGHT, _BELOW, _BELOW_RIGHT):
        edges[here] |= _differ(labels, valid, here, there)
    return edges


def _differ(labels: Array, valid: Array | None, here: _Index, there: _Index) -> Array:
    """Where two labels meet. A border with a pixel that is not valid is no border."""
    border = labels[here] != labels[there]
    if valid is not None:
        border &= valid[here] & valid[there]
    return border
