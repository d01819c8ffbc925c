"""Removing specks and holes from a map of classes."""

import numpy as np

from harness.core.labels import components
from harness.jit.types import Array


def without_specks(classes: Array, min_size: int) -> Array:
    """Each piece under `min_size` takes the class of large pieces that it borders most."""
    pieces, _ = components(classes)
    is_small = np.bincount(pieces.ravel()) < min_size
    small = is_small[pieces]
    numbers, most = np.cumsum(is_small) - 1, int(classes.max()) + 1
    borders = np.zeros((np.count_nonzero(is_small), most), np.int32)
    for first, second in (np.s_[1:, :], np.s_[:-1, :]), (np.s_[:, 1:], np.s_[:, :-1]):
        for here, there in (first, second), (second, first):
            meets = small[here] & ~small[there]
            np.add.at(borders, (numbers[pieces[here][meets]], classes[there][meets]), 1)
    own = numbers[pieces[small]]
    has_border, longest = borders.max(axis=1) > 0, borders.argmax(axis=1)
    cleaned = classes.copy()
    cleaned[small] = np.where(has_border[own], longest[own], classes[small])
    return cleaned
