"""Trees on each pixel's colour and surroundings."""

from typing import Annotated

import numpy as np

from harness.core.parameters import Between, Share
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples, classifier
from harness.methods.classes.surroundings import jittered
from harness.methods.classes.trees import count_votes, grow_trees


def votes_of_trees(
    features: Array, asked: Array, cuts: Array, votes: Array, vote_size: Array
) -> Array:
    """Each class's log-likelihood, from the votes of all the trees."""
    return count_votes(features, asked, cuts, votes) * vote_size


@classifier(
    sees="surroundings",
    evidence=votes_of_trees,
    complexity=7,
    indices=(("asked", "features"),),
)
def forest(
    examples: Examples,
    trees: Annotated[int, Between(1, 4096)] = 128,
    depth: Annotated[int, Between(1, 8)] = 6,
    rate: Annotated[float, Between(0.001, 1)] = 0.3,
    jitter: Share = 0.2,
    seed: int = 0,
) -> dict[str, Array]:
    """Boosted trees on the channels, and on their blurs and gradients at six scales.

    A wide blur all but names the photo that it is from, and trees would learn each photo
    by heart. A random colour cast on half the examples, of size `jitter`, prevents that.
    """
    rng = np.random.default_rng(seed)
    features = jittered(examples.features.T, jitter, rng)
    return grow_trees(features, examples.labels, trees, depth, rate, rng)._asdict()
