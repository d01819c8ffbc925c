"""What a method has learnt from labelled photos."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from harness.jit.types import Array


@dataclass(frozen=True, eq=False)
class Rule:
    weights: Mapping[str, Array]  # From these, `evidence` can be made again.
    # Of (n, features). A classifier's gives (n, known) log-likelihoods, or (n,) places in
    # `known`.
    evidence: Callable[[Array], Array]
    # The classes that it has seen.
    known: Array = field(default_factory=lambda: np.empty(0, np.uint8))
    # Added to the evidence, so that the likeliest class is best for IoU.
    offsets: Array = field(default_factory=lambda: np.empty(0, np.float32))


@dataclass(frozen=True, eq=False)
class Fitting:
    """How an algorithm that comes with weights fits them to true edges, given ``fit=true``."""

    # ``examples(image, true_edges, valid, count, **options)`` gives at most `count` rows.
    # Its options are those of the algorithm that it names.
    examples: Callable[..., Array]
    learn: Callable[[Array, int], Mapping[str, Array]]  # From rows, and a seed.
    evidence: Callable[..., Array]  # Of features, and ``weights=``.
    shipped_from: str  # The name of the data set that its own weights were fitted to.

    def rule(self, weights: Mapping[str, Array]) -> Rule:
        return Rule(weights, partial(self.evidence, weights=weights))
