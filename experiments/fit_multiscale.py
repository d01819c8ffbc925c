"""Fit the weights of `multiscale` and `hierarchy` on BSDS500 val, and on nothing else.

It writes harness/methods/boundaries/weights.npz. Then it prints the scores of the second
pass under cross-validation on val, which is how the detector's design and defaults are chosen.
"""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import ndimage
from skimage.transform import rescale, resize
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from harness.core.cell import Cell
from harness.core.image import Photo
from harness.data.named import open_data
from harness.methods.boundaries import detector, network
from harness.methods.boundaries.axes import principal_planes
from harness.methods.boundaries.candidates import candidates_of
from harness.methods.boundaries.cues import appearance_of, boundary_cues
from harness.methods.boundaries.examples import examples_of
from harness.methods.boundaries.pyramid import doubled
from harness.methods.edges.suppression import thin_ridges
from harness.scores.berkeley import pooling
from harness.scores.berkeley.scorer import bsds
from harness.scores.trial import Trial
from harness.scores.truth import Annotation

# Halving leaves a photo within a factor of √2 of the working size, so it must know those.
SCALES = (1, 0.7, 1.4)
PIXELS, NEAR = 4000, 2.5  # For the first pass.
BORDERS, STEPS = 2000, 3000  # For the second.
FOLDS = 4
EDGES, REGIONS = (
    Cell.named("lab", None, name, {}) for name in ("multiscale", "hierarchy")
)


class Labelled(NamedTuple):
    planes: np.ndarray
    true_edges: list[np.ndarray]


def each(function, items):
    return Parallel(-1, "threading")(delayed(function)(item) for item in items)


def at_scale(sample, scale):
    pixels, truths = sample.pixels, sample.truths
    if scale != 1:
        pixels = rescale(pixels, scale, order=3, channel_axis=-1).clip(0, 1)
        shape = pixels.shape[:2]
        truths = [
            Annotation(resize(truth.labels, shape, order=0, anti_aliasing=False))
            for truth in truths
        ]
    planes = principal_planes(EDGES.view(Photo(pixels)))
    return Labelled(planes, [truth.boundary(None) for truth in truths])


def at_full_size(cue, shape):
    plane, size = cue.plane, cue.size
    while size > 1:
        size //= 2
        plane = doubled(plane, [-(-side // size) for side in shape])
    return plane


def crest_examples(labelled):
    """The cues on crests of the gradient, each with one annotator's verdict."""
    rng, shape = np.random.default_rng(0), labelled.planes.shape[1:]
    cues = boundary_cues(appearance_of(labelled.planes, seed=0))
    planes = {cue.name: at_full_size(cue, shape) for cue in cues}
    slope = planes["lightness 2"] + planes["chroma 2"] + planes["colours 2"]
    crests = rng.choice(np.flatnonzero(thin_ridges(slope)), PIXELS)
    near = np.array(
        [
            ndimage.distance_transform_edt(~edges).ravel()[crests] <= NEAR
            for edges in labelled.true_edges
        ]
    )
    verdicts = near[rng.integers(len(near), size=PIXELS), np.arange(PIXELS)]
    return np.column_stack([*(p.ravel()[crests] for p in planes.values()), verdicts])


def fit_first_pass(samples):
    rows = np.vstack(each(lambda sample: crest_examples(at_scale(sample, 1)), samples))
    model = LogisticRegression(alpha=10, max_iter=500).fit(rows[:, :-1], rows[:, -1])
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def border_examples(sample, first_pass):
    rows = []
    for seed, scale in enumerate(SCALES):
        planes, true_edges = at_scale(sample, scale)
        candidates = candidates_of(planes, first_pass, seed)
        rows.append(examples_of(candidates, true_edges, None, BORDERS))
    return np.vstack(rows)


def fit_second_pass(examples):
    rows = np.vstack(examples)
    return network.fitted(rows[:, :-1], rows[:, -1], STEPS, seed=0)


def print_cross_validation(samples, examples):
    def without(fold):
        others = [rows for i, rows in enumerate(examples) if i % FOLDS != fold]
        return EDGES.algorithm.method.fitting.rule(fit_second_pass(others))

    def tallies(i):
        photo, rule, found = Photo(samples[i].pixels), rules[i % FOLDS], []
        for cell in (EDGES, REGIONS):
            output = cell.predict(photo, rule=rule)
            trial = Trial(photo, output, samples[i].truths, cell=cell, rule=rule)
            found.append(bsds(trial).tally)
        return found

    rules = each(without, range(FOLDS))
    means = np.mean(each(tallies, range(len(samples))), axis=0)
    for cell, tally in zip((EDGES, REGIONS), means, strict=True):
        scores = pooling.pool(tally)
        print(cell.name, {name: round(score, 4) for name, score in scores.items()})


def main():
    val = open_data({"name": "bsds500", "split": "val"}, 100, None, None)
    samples = [item.load() for item in val.items]
    first_pass = fit_first_pass(samples)
    examples = each(lambda sample: border_examples(sample, first_pass), samples)
    np.savez(detector.WEIGHTS, first_pass=first_pass, **fit_second_pass(examples))
    print_cross_validation(samples, examples)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
