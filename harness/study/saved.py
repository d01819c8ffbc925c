"""A folder of another program's predictions, which takes the place of a cell."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

from harness.core.family import Prediction
from harness.core.registry import NONE
from harness.data.dataset import Sample
from harness.data.predicted_classes import Coding
from harness.data.predictions import Kind, as_prediction


@dataclass(frozen=True)
class SavedPredictions:
    name: str
    kind: Kind
    invert: bool
    # The family that it is ranked in. Label maps can be ranked by their edges.
    finds: str
    coding: Coding | None = None  # For classes.
    is_thick: bool = False  # Decided for all its maps together.
    is_ucm2: bool = False

    learns = False
    change = ()
    condition = ""
    is_random = False
    sharing = ()
    choices = ()

    @cached_property
    def keys(self) -> dict[str, str]:
        """The columns that identify it in the result tables."""
        reading = {"kind": self.kind, "invert": self.invert}
        return {
            "space": NONE,
            "distance": NONE,
            "algorithm": self.name,
            "params": json.dumps(reading),
        }

    @property
    def has_strengths(self) -> bool:
        """Whether it holds plain maps, whose non-maxima could be suppressed."""
        return self.kind == "strength" and not self.is_ucm2

    def read(self, sample: Sample) -> Prediction:
        if self.coding:
            return Prediction("classes", self.coding.classes(sample.saved[self.name]))
        shape = sample.pixels.shape[:2]
        found = as_prediction(sample.saved[self.name], shape, self.kind, self.invert)
        return replace(found, is_thick=self.is_thick)
