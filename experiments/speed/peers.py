"""Our functions beside other libraries', on one core."""

import math
from contextlib import contextmanager
from functools import cache, partial

import cv2
import diplib as dip
import higra
import numpy as np
import pandas as pd
from scipy import io, ndimage
from skimage import morphology
from threadpoolctl import threadpool_limits

import harness
from experiments.speed.common import (
    SIZES,
    bsds,
    labels,
    once,
    picture,
    samples,
    side_by_side,
)
from experiments.speed.rivals import JOBS, Given
from harness.core.borders import both_sides
from harness.core.cores import using_cores
from tests import reference

GRID = {
    "space": ["rgb", "xyz_ntsc", "lab_ntsc", "luv_ntsc", "nrgb", "h1h2h3", "l1l2l3"],
    "distance": ["euclidean", "angle"],
    "algorithm": ["roberts", "vector_gradient", "difference_vector", "sobel"],
}


@contextmanager
def one_core():
    cv2.setNumThreads(1)
    dip.SetNumberOfThreads(1)
    with threadpool_limits(1), using_cores(1):
        yield


@cache
def kernels(jobs=tuple(JOBS)):
    rows = {}
    inputs = {
        "481×321": [Given(each.pixels, each.truths[0].labels) for each in samples(8)]
    }
    inputs |= {
        size: [Given(picture("photo", SIZES[size]), labels(SIZES[size]))]
        for size in ("64×64", "12 MP")
    }
    for job in jobs:
        for size, pictures in inputs.items():
            calls = [JOBS[job](given) for given in pictures]
            with one_core():
                ours, *theirs = np.mean(
                    [side_by_side(*each.values(), seconds=0.1) for each in calls],
                    axis=0,
                )
            for peer, seconds in zip(list(calls[0])[1:], theirs, strict=True):
                first = {
                    "job": job,
                    "peer": peer,
                    "ours, ms": 1000 * ours,
                    "theirs, ms": 1000 * seconds,
                }
                rows.setdefault((job, peer), first)[f"× at {size}"] = seconds / ours
    return pd.DataFrame(rows.values())


def inertia_ratios():
    def inertia(rgb, found):
        x, found = rgb.reshape(-1, 3).astype(float), found.ravel()
        return sum(
            x[found == j].var(axis=0).sum() * (found == j).sum()
            for j in np.unique(found)
        )

    photos = [Given(each.pixels, each.truths[0].labels) for each in samples()]
    inertias = pd.DataFrame(
        {name: inertia(p.rgb, call()) for name, call in JOBS["kmeans"](p).items()}
        for p in photos
    )
    ratios = inertias.div(inertias.pop("scikit-learn"), axis=0)
    return pd.DataFrame({"mean": ratios.mean(), "worst": ratios.max()}).reset_index(
        names="inertia over scikit-learn's"
    )


def numpy_strengths(rgb, grid):
    smooth = reference.smoothed(rgb)
    for image in (reference.SPACES[space](smooth) for space in grid["space"]):
        for distance in map(reference.DISTANCES.get, grid["distance"]):
            for algorithm in grid["algorithm"]:
                yield reference.operator(algorithm, image, distance).ravel()


def numpy_sweep(photos, truths, grid):
    """Broadcast NumPy that shares work as we do, and scores all thresholds from one histogram."""
    for rgb, people in zip(photos, truths, strict=True):
        edges = [both_sides(each) for each in people]
        credits = [
            1 / (1 + ndimage.distance_transform_edt(~each).ravel() ** 2 / 9)
            for each in edges
        ]
        ideal = np.sum(edges, axis=(1, 2))[:, None]
        for strength in numpy_strengths(rgb, grid):
            levels = np.rint(255 * strength / strength.max()).astype(int)
            found = np.bincount(levels, minlength=256)[::-1].cumsum()
            earned = [np.bincount(levels, each, 256)[::-1].cumsum() for each in credits]
            (earned / np.maximum(found, ideal)).mean(axis=0).max()


def sweeps():
    photos = [each.pixels for each in samples(4)]
    trials = len(photos) * math.prod(map(len, GRID.values()))

    def row(job, peer, ours, theirs):
        return job, peer, 1000 * ours / trials, 1000 * theirs / trials, theirs / ours

    def our_sweep(truths, score, smooth):
        return harness.sweep(
            photos, truths, scores=[score], smooth=smooth, jobs=1, **GRID
        )

    def unscored():
        return [each.max() for rgb in photos for each in numpy_strengths(rgb, GRID)]

    for name, count in (("one truth", 1), ("five truths", 5)):
        truths = [
            [truth.labels for truth in each.truths[:count]] for each in samples(4)
        ]
        for score in ("fom", "pratt"):
            once_over, thrice_over = side_by_side(
                partial(our_sweep, truths, score, [3]),
                partial(our_sweep, truths, score, [3, 5, 7]),
                seconds=3,
            )
            if score == "fom":
                theirs = once(partial(numpy_sweep, photos, truths, GRID))
                yield row(
                    f"a trial of the edge sweep, {name}", "NumPy", once_over, theirs
                )
            further = (thrice_over - once_over) / 2
            job = f"a further trial with {score}, {name}"
            yield row(job, "NumPy, with no score", further, once(unscored))


def berkeley():
    strength = io.loadmat(bsds("ucm2/test/100007.mat"))["ucm2"][2::2, 2::2].copy()
    truths, thresholds = (
        [truth.drawn for truth in samples()[0].truths],
        np.arange(1, 100) / 100,
    )

    def with_higra():
        for found in (morphology.thin(strength >= t) for t in thresholds):
            for truth in truths:
                higra.match_pixels_image_2d(found, truth, 0.0075, "relative")

    ours = side_by_side(lambda: harness.boundary_counts(strength, truths))[0]
    theirs = once(with_higra)
    return [("bsds, 99 thresholds", "higra", 1000 * ours, 1000 * theirs, theirs / ours)]


def measure():
    with one_core():
        whole = pd.DataFrame(
            [*sweeps(), *berkeley()],
            columns=["job", "peer", "ours, ms", "theirs, ms", "× at 481×321"],
        )
        return {"peers": pd.concat([whole, kernels()]), "inertia": inertia_ratios()}
