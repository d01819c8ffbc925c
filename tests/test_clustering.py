import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import harness
from harness.core.arrays import as_planes
from harness.methods.clustering.lloyd import cluster, lloyd, spread_of
from harness.methods.clustering.points import nearest, points_of
from harness.methods.regions.clustering import grow_in_stages

CLUSTERERS = ["kmeans", "mpc", "lvq", "hybrid_kmeans", "fuzzy_cmeans", "som"]


@pytest.fixture(scope="module")
def scene():
    return harness.staged_scene(2, width=200, height=150)


def matrix(photo, window):
    padded = np.pad(
        photo / 255, ((window // 2,) * 2, (window // 2,) * 2, (0, 0)), mode="edge"
    )
    return np.lib.stride_tricks.sliding_window_view(
        padded, (window, window), (0, 1)
    ).reshape(-1, 3 * window**2)


def inertia(x, labels):
    return sum(
        ((x[labels == j] - x[labels == j].mean(axis=0)) ** 2).sum()
        for j in np.unique(labels)
    )


@pytest.mark.parametrize(("window", "k"), [(1, 7), (3, 5)])
def test_kmeans_from_the_same_start_reaches_scikit_learns_answer(scene, window, k, rng):
    x = matrix(scene.pixels, window)
    start = x[rng.choice(len(x), k)]
    theirs = KMeans(k, init=start, n_init=1).fit(x)
    labels, means = lloyd(
        points_of(as_planes(scene.pixels), window), start, False, spread_of(x.T, False)
    )
    assert_allclose(means, theirs.cluster_centers_, atol=2e-4)
    assert (labels == theirs.labels_).mean() > 0.9995


def test_default_kmeans_is_converged_on_all_pixels_and_as_tight_as_scikit_learn(scene):
    x, labels = matrix(scene.pixels, 1), harness.segment(scene.pixels, k=16).ravel()
    means = np.array([x[labels == j].mean(axis=0) for j in range(16)])
    assert (
        np.linalg.norm(x[:, None] - means, axis=2).argmin(axis=1) == labels
    ).mean() > 0.995
    assert inertia(x, labels) < 1.05 * np.mean(
        [KMeans(16, random_state=seed).fit(x).inertia_ for seed in range(3)]
    )


@pytest.mark.parametrize("window", [1, 3])
@pytest.mark.parametrize(("train", "degrees"), [("full", 0.3), ("thesis", 1.5)])
def test_mpc_prototypes_are_their_classes_first_eigenvectors(
    scene, window, train, degrees, rng
):
    x, points = matrix(scene.pixels, window), points_of(as_planes(scene.pixels), window)
    lines = (
        cluster(points, 6, rng, True)[1]
        if train == "full"
        else grow_in_stages(points, 6, 400 * window**2, rng, True)
    )
    labels = nearest(points, lines, True)
    assert (labels == abs(x @ lines.T).argmax(axis=1)).mean() > 0.999
    for j, line in enumerate(lines):
        first = np.linalg.svd(x[labels == j], full_matrices=False).Vh[0]
        assert np.degrees(np.arccos(min(abs(first @ line), 1))) < degrees


@pytest.mark.parametrize("train", ["full", "thesis"])
def test_mpc_survives_shading_and_kmeans_does_not(train, rng):
    truth = np.arange(64)[None].repeat(64, 0) // 16
    shaded = np.array(
        [(0.9, 0.2, 0.2), (0.2, 0.8, 0.3), (0.3, 0.3, 0.9), (0.8, 0.8, 0.2)]
    )[truth] * rng.uniform(0.1, 1, (64, 64, 1))
    found = {
        name: harness.segment(shaded, algorithm=name, k=4, train=train).ravel()
        for name in ("mpc", "kmeans")
    }
    assert adjusted_rand_score(truth.ravel(), found["mpc"]) == 1
    assert adjusted_rand_score(truth.ravel(), found["kmeans"]) < 0.6


@pytest.mark.parametrize(
    "options",
    [{"algorithm": name} for name in CLUSTERERS]
    + [{"algorithm": name, "train": "thesis"} for name in CLUSTERERS[:2]],
)
def test_fewer_colours_than_k_give_one_class_for_each(options):
    truth = np.arange(30)[None].repeat(20, 0) // 10
    labels = harness.segment(
        np.uint8([(200, 30, 30), (30, 200, 30), (30, 30, 200)])[truth], k=8, **options
    )
    assert adjusted_rand_score(truth.ravel(), labels.ravel()) == 1
    assert len(np.unique(harness.segment(np.full((9, 9, 3), 0.3), k=8, **options))) == 1


def test_a_colour_too_rare_for_any_sample_still_gets_an_empty_class():
    photo = np.full((400, 400, 3), 0.5)
    photo[123, 321] = 1, 0, 0
    labels = harness.segment(photo, k=4)
    assert np.count_nonzero(labels == labels[123, 321]) == 1


@pytest.mark.parametrize("algorithm", CLUSTERERS)
def test_the_seed_makes_every_choice(scene, algorithm):
    first, again, other = (
        harness.segment(scene.pixels, algorithm=algorithm, seed=seed)
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


def test_hues_cluster_across_zero():
    photo = np.array(
        [[(0.8, 0.2, 0.21), (0.8, 0.21, 0.2), (0.2, 0.8, 0.8), (0.2, 0.8, 0.8)]]
    )
    labels = harness.segment(photo, "hsi", k=2)[0]
    assert labels[0] == labels[1] != labels[2]


def test_lvq_comes_close_to_kmeans(scene):
    x = matrix(scene.pixels, 1)
    assert (
        inertia(x, harness.segment(scene.pixels, algorithm="lvq").ravel())
        < 1.3 * KMeans(8, random_state=0).fit(x).inertia_
    )


def test_a_window_smooths_speckle():
    noisy = harness.staged_scene(2, noise=0.1).pixels
    pieces = [
        harness.segment(noisy, window=window, connect=True).max() for window in (1, 3)
    ]
    assert pieces[1] < pieces[0] / 2
