"""How well a segmentation agrees with those of the other cells, which needs no truth."""

import numpy as np

from harness.core.labels import number_labels
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.scores.contingency import adjusted_rand
from harness.scores.declaration import Score, scorer
from harness.scores.trial import Scores, Trial

_PIXELS = 1024
_MOST_OTHERS = 64  # Which keeps the time linear in the number of cells.


def _mean_ari_with_the_others(samples: Array) -> dict[str, Array]:
    cells = len(samples)
    if cells < 2:
        return {}
    others = np.sort(np.random.default_rng(0).permutation(cells)[:_MOST_OTHERS])
    aris = _ari_table(samples.astype(np.int32), others)
    is_other = np.arange(cells)[:, None] != others
    return {"agreement": np.average(aris, axis=1, weights=is_other)}


@scorer(
    judges="regions",
    truth="none",
    columns=Score(
        "agreement",
        "The mean adjusted Rand index with the other cells' regions. It needs no truth.",
    ),
    among_cells=_mean_ari_with_the_others,
    usual=lambda truth, is_changed: not truth.exists,
)
def agreement(trial: Trial) -> Scores:
    """The mean adjusted Rand index with the other cells, on a fixed sample of pixels."""
    labels = trial.prediction.ravel()[trial.sample_of_pixels(_PIXELS)]
    numbered, _ = number_labels(labels)
    return Scores({}, numbered)


@kernel
def _ari_table(samples: Array, others: Array) -> Array:
    """The ARI of every row of labels with each of the rows `others`."""
    pixels = samples.shape[1]
    table = np.zeros(pixels * pixels, np.int32)
    own_pairs = np.empty(len(samples))
    for cell in range(len(samples)):
        own_pairs[cell] = _pairs_together(samples[cell], samples[cell], table)
    aris = np.empty((len(samples), len(others)))
    for cell in range(len(samples)):
        for column, other in enumerate(others):
            together = _pairs_together(samples[cell], samples[other], table)
            aris[cell, column] = adjusted_rand(
                together, own_pairs[cell], own_pairs[other], pixels * (pixels - 1.0)
            )
    return aris


@kernel
def _pairs_together(first: Array, second: Array, table: Array) -> float:
    """The ordered pairs of pixels that share a label in both. It leaves `table` at 0."""
    pairs = 0
    for i in range(len(first)):
        cell = first[i] * len(first) + second[i]
        pairs += 2 * table[cell]
        table[cell] += 1
    for i in range(len(first)):
        table[first[i] * len(first) + second[i]] = 0
    return float(pairs)
