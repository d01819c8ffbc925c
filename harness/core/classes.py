"""Classes: labels that mean the same in every photo."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness.jit.types import Array

MOST_CLASSES = 64
GROUND = 0  # The index of the class on which the others lie.
VOID = 255  # In a map of indices, a pixel that has no class.
# For the classes that lie on a ground.
TINTS = {
    "orange": (230, 159, 0),
    "blue": (0, 114, 178),
    "green": (0, 158, 115),
    "pink": (240, 140, 200),
    "yellow": (240, 228, 66),
    "red": (200, 30, 30),
    "sky blue": (110, 200, 245),
    "purple": (110, 50, 160),
    "brown": (120, 75, 30),
    "lime": (150, 235, 60),
    "navy": (10, 20, 90),
}

Rgb = tuple[int, int, int]


@dataclass(frozen=True)
class Classes:
    """A data set's classes, the ground first. Of two, the second is the object."""

    names: tuple[str, ...]
    values: tuple[int | Rgb, ...]  # What the truth's files hold for each.
    palette: tuple[Rgb, ...] = ()  # How a viewer shows each, if its files say so.

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> Classes:
        values: Any = [
            tuple(each) if isinstance(each, list) else each for each in stored["values"]
        ]
        palette = map(tuple, stored["palette"])
        return Classes(tuple(stored["names"]), tuple(values), tuple(palette))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def has_object(self) -> bool:
        return len(self) == 2

    @cached_property
    def scored(self) -> Array:
        """Whether each class counts in the mean IoU. Of two, only the object does."""
        return np.array([False, True]) if self.has_object else np.ones(len(self), bool)

    @cached_property
    def own_values(self) -> Array:
        """(classes,) or (classes, 3), in the smallest type that holds them."""
        values = np.array(self.values)
        types = np.min_scalar_type(values.min()), np.min_scalar_type(values.max())
        return values.astype(np.result_type(*types))
