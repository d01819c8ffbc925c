"""The methods that go past the theses."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import ndimage, stats
from sklearn.metrics import adjusted_rand_score

import harness
from harness.methods.regions.agglomeration import agglomerate
from harness.methods.regions.graph import graph_of
from harness.methods.regions.soft import fuzzy_centres


@pytest.fixture
def noise(rng):
    return rng.random((17, 41, 3), np.float32).astype(float)


def window(image, radius):
    p = reference.neighbours(image, radius)
    offsets = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius
    return offsets, np.array([p(y, x) for y, x in offsets])


@pytest.mark.parametrize(
    ("algorithm", "outliers", "central"), [("vector_range", 1, 1), ("mvd", 3, 4)]
)
@pytest.mark.parametrize("distance", ["euclidean", "angle"])
def test_order_statistics(algorithm, outliers, central, distance, noise):
    d, (_, nine) = reference.DISTANCES[distance], window(noise, 1)
    ordered = np.take_along_axis(
        nine,
        d(nine[:, None], nine[None]).sum(axis=1).argsort(axis=0)[..., None],
        axis=0,
    )
    expected = d(ordered[-outliers:], ordered[:central].mean(axis=0)[None]).min(axis=0)
    assert_allclose(
        harness.edge_strength(noise, "rgb", distance, algorithm, smooth=1),
        expected,
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("average", "cut"), [("mean", 0), ("trimmed", 0.2), ("median", 0.4)]
)
def test_robust_difference(average, cut, noise):
    offsets, pixels = window(noise, 2)
    sides = [
        [stats.trim_mean(pixels[sign * offsets @ normal > 0], cut) for sign in (1, -1)]
        for normal in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    expected = np.max([reference.euclidean(*pair) for pair in sides], axis=0)
    assert_allclose(
        harness.edge_strength(
            noise, algorithm="robust_difference", average=average, smooth=1
        ),
        expected,
        atol=1e-5,
    )


def test_entropy(noise):
    expected = 1 - (
        stats.entropy(window(noise, 1)[1], base=9) * reference.SPACES["nrgb"](noise)
    ).sum(axis=2)
    assert_allclose(
        harness.edge_strength(noise, algorithm="entropy", smooth=1), expected, atol=1e-5
    )


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "mvd"}, {"algorithm": "robust_difference", "average": "median"}],
)
def test_an_impulse_is_no_edge(options):
    image = np.zeros((9, 9))
    image[4, 4] = 1
    assert not harness.edge_strength(image, smooth=1, **options).any()


@pytest.mark.parametrize("algorithm", ["sobel", "canny"])
def test_under_the_angle_a_shadow_is_no_edge(algorithm):
    strength = harness.edge_strength(
        harness.four_colour_image().pixels, "rgb", "angle", algorithm
    )
    assert (
        strength[:, 60:68].max(axis=1).min() > 0.05
        and max(strength[:, :56].max(), strength[:, 72:].max()) < 1e-5
    )


def test_noise_aware_distances_are_quiet_in_the_dark(rng):
    dark = (0.02 + rng.normal(0, 0.01, (2, 2000, 3))).clip(0)
    for name in ("angle", "angle_lifted", "ray", "quasi_shadow", "quasi_hue"):
        signal = harness.colour_distance([0.6, 0.3, 0.2], [0.5, 0.5, 0.2], name)
        assert (harness.colour_distance(*dark, name).mean() < 0.6 * signal) == (
            name != "angle"
        )


def test_quasi_invariants_ignore_what_theory_says(rng):
    a = rng.uniform(0.1, 0.6, (500, 3))
    assert harness.colour_distance(a, 0.5 * a, "quasi_shadow").max() < 1e-6
    assert harness.colour_distance(a, 0.5 * a + 0.3, "quasi_hue").max() < 1e-5


def test_fuzzy_centres_are_a_fixed_point_of_bezdeks_equations(scenes):
    x = scenes[0][0].reshape(-1, 3) / np.float32(255)
    centres = fuzzy_centres(np.ascontiguousarray(x.T), x[::1000].astype(float), 2.0)
    gaps = reference.euclidean(x[:, None], centres)
    weights = (1 / ((gaps[:, :, None] / gaps[:, None]) ** 2).sum(axis=2)) ** 2
    assert_allclose(weights.T @ x / weights.sum(axis=0)[:, None], centres, atol=2e-3)


def test_a_kohonen_chain_orders_a_ramp():
    labels = harness.segment(
        np.tile(np.linspace(0, 1, 140), (20, 1)), algorithm="som", k=7
    )[0]
    assert abs(stats.spearmanr(labels, np.arange(140)).statistic) > 0.98


def test_hybrid_kmeans_under_the_angle_agrees_with_mpc(rng):
    truth = np.arange(60)[None].repeat(40, 0) // 20
    shaded = np.array([(0.9, 0.2, 0.2), (0.2, 0.8, 0.3), (0.3, 0.3, 0.9)])[
        truth
    ] * rng.uniform(0.1, 1, (40, 60, 1))
    assert (
        adjusted_rand_score(
            truth.ravel(),
            harness.segment(shaded, "rgb", "angle", "hybrid_kmeans", k=3).ravel(),
        )
        == 1
    )


@pytest.mark.parametrize("algorithm", ["contrast_growing", "agglomerative"])
def test_a_soft_noisy_disc_is_cut_at_its_steepest(algorithm, rng):
    disc = np.hypot(*np.mgrid[-40:40, -40:40]) < 24
    photo = (
        0.2
        + ndimage.gaussian_filter(1.0 * disc, 1)[..., None] * [0.6, 0.1, 0.3]
        + rng.normal(0, 0.02, (80, 80, 3))
    )
    labels = harness.segment(photo, algorithm=algorithm)
    assert ((labels == labels[40, 40]) == disc).mean() > 0.96


def test_a_hierarchy_merges_its_weakest_borders_first_and_nests():
    basins = np.arange(4, dtype=np.int32).repeat(2)[None]
    strength = np.float32([[0, 0.1, 0.1, 0.9, 0.9, 0.4, 0.4, 0]])
    graph, areas = graph_of(basins), np.full((4, 1), 2.0)
    hierarchy = agglomerate(
        graph, graph.across(strength), areas, lambda borders, _: borders.strength
    )
    assert_allclose(graph.drawn(hierarchy.levels_of_steps, sides=2), strength)
    assert [list(hierarchy.regions(t)[0, ::2]) for t in (0.2, 0.5, 1)] == [
        [0, 0, 1, 2],
        [0, 0, 1, 1],
        [0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("recipe", "data", "score", "target"),
    [
        ("best_edges", "colorseg", "pratt", 0.75),
        ("best_regions", "colorseg", "ari", 0.8),
    ],
)
def test_recipes_reach_their_targets(recipe, data, score, target, public):
    public({"colorseg": "colorsegdataset", "bsds500": "BSDS500"}[data])
    summary = harness.run(
        f"experiment={recipe}", f"data={data}", track=False, report=False
    ).summary
    assert summary[score].item() >= target


def test_the_detectors_recipes_beat_gpb_on_photos_that_it_has_not_seen(public):
    root = public("BSDS500")
    some = {"data.limit": 20, "track": False, "report": False, "quiet": True}
    gpb = harness.score(root / "ucm2/test", root / "data/groundTruth/test", **some)
    for recipe, score in (
        ("best_boundaries", "ods"),
        ("best_hierarchy", "covering_ods"),
    ):
        ours = harness.run(f"experiment={recipe}", "data=bsds500", **some)
        assert ours.summary[score].item() > gpb.summary[score].item()
