from collections import Counter

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import measure, morphology, segmentation
from sklearn.metrics import adjusted_rand_score

import harness
from harness.core.image import Photo
from harness.core.labels import components
from harness.core.registry import ALGORITHMS
from harness.methods.regions.basins import LEVELS, basins, catchments
from harness.methods.regions.filters import median_filter, mode_filter

SEGMENTERS = [
    "simple",
    "region_growing",
    "split_merge",
    "watershed",
    "edge_growing",
    "felzenszwalb",
]


def same_partition(a, b):
    return adjusted_rand_score(np.ravel(a), np.ravel(b)) == 1


def typical(photo):
    return Photo(photo).in_rgb().typical_distance


@pytest.mark.parametrize("seed", range(10))
def test_components_agree_with_scikit_image(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, rng.integers(1, 40, 2), np.int32)
    assert_array_equal(
        components(labels)[0], measure.label(labels, background=-1, connectivity=1) - 1
    )


def test_the_typical_distance_is_the_mean_over_pairs(scenes):
    x = scenes[0][0].reshape(-1, 3)[::5] / 255
    assert typical(scenes[0][0]) == pytest.approx(
        reference.euclidean(x[:, None], x).mean(), rel=0.03
    )


def test_simple_is_one_pass_over_the_pixels():
    photo = harness.staged_scene(
        0, width=300, height=230
    ).pixels  # More than one chunk.
    limit, prototypes, expected = 0.8 * typical(photo), np.empty((0, 3)), []
    for pixel in photo.reshape(-1, 3) / 255:
        gaps = reference.euclidean(prototypes, pixel)
        if not len(gaps) or gaps.min() > limit:
            prototypes, gaps = np.vstack([prototypes, pixel]), np.r_[gaps, 0]
        expected.append(gaps.argmin())
    assert (
        harness.segment(photo, algorithm="simple", threshold=0.8).ravel() == expected
    ).mean() > 0.9999
    assert harness.segment(photo, algorithm="simple", threshold=0, most=20).max() == 19


def test_region_growing_floods_from_each_seed(scenes):
    rgb, limit = scenes[0][0] / 255, 0.5 * typical(scenes[0][0])
    expected = np.full(rgb.shape[:2], -1)
    for seed in np.ndindex(expected.shape):
        if expected[seed] < 0:
            near = (expected < 0) & (reference.euclidean(rgb, rgb[seed]) <= limit)
            expected[segmentation.flood(near, seed, connectivity=1)] = (
                expected.max() + 1
            )
    assert_array_equal(harness.segment(rgb, algorithm="region_growing"), expected)


def test_a_running_prototype_forgives_a_bad_seed():
    row = np.array([[0.38, 0.5, 0.5, 0.5, 0.5, 0.6, 1, 1, 1, 1]])
    grown = {
        kind: harness.segment(
            row, algorithm="region_growing", threshold=0.6, prototype=kind
        )[0]
        for kind in ("seed", "mean", "eigenvector")
    }
    assert list(grown["seed"]) == [0] * 5 + [1] + [2] * 4
    assert list(grown["mean"]) == list(grown["eigenvector"]) == [0] * 6 + [1] * 4


def test_split_stops_at_even_blocks_and_merge_leaves_no_similar_neighbours(scenes):
    rgb, unit = scenes[0][1][:57, :75] / 255, typical(scenes[0][1][:57, :75])
    blocks = harness.segment(rgb, algorithm="split_merge", merge=0)
    for box in ndimage.find_objects(blocks + 1):
        assert np.ptp(blocks[box]) == 0
        assert np.sqrt(rgb[box].var(axis=(0, 1)).sum()) <= 0.2 * unit + 1e-6
    merged = harness.segment(rgb, algorithm="split_merge")
    means = np.array(
        [rgb[merged == label].mean(axis=0) for label in range(merged.max() + 1)]
    )
    for a, b in ((merged[1:], merged[:-1]), (merged[:, 1:], merged[:, :-1])):
        assert (
            reference.euclidean(means[a[a != b]], means[b[a != b]]).min()
            > 0.4 * unit - 1e-6
        )
    assert len(means) < blocks.max() / 3


@pytest.mark.parametrize("depth", [0, 0.1])
def test_watershed_agrees_with_scikit_image(depth, rng):
    surface = ndimage.gaussian_filter(rng.random((60, 80)), 2)
    surface = np.floor((surface - surface.min()) / np.ptp(surface) * (LEVELS - 1)) / (
        LEVELS - 1
    )
    filled = morphology.reconstruction(
        surface + depth, surface, "erosion", ndimage.generate_binary_structure(2, 1)
    )
    pools, count = ndimage.label(morphology.local_minima(filled, connectivity=1))
    markers = np.zeros_like(pools)
    markers[
        tuple(
            np.transpose(ndimage.minimum_position(surface, pools, range(1, count + 1)))
        )
    ] = range(1, count + 1)
    ours = basins(surface.astype(np.float32), depth)
    assert ours.max() + 1 == count
    assert (
        adjusted_rand_score(
            ours.ravel(), segmentation.watershed(surface, markers).ravel()
        )
        > 0.98
    )


@pytest.mark.parametrize("seed", range(20))
def test_each_basin_is_connected_and_holds_one_deep_minimum(seed):
    rng = np.random.default_rng(seed)
    levels, depth = (
        rng.integers(0, rng.choice([2, 5, 50]), rng.integers(1, 30, 2), np.int32),
        rng.choice([0, 1, 9]),
    )
    # A little more at each later pixel breaks ties, so that equal minima do not shield each other.
    surface = levels + np.arange(levels.size).reshape(levels.shape) / (4 * levels.size)
    filled = morphology.reconstruction(
        surface + depth + 0.5,
        surface,
        "erosion",
        ndimage.generate_binary_structure(2, 1),
    )
    labels, deep = catchments(levels, depth), filled == surface + depth + 0.5
    assert sorted(labels[deep]) == list(
        range(measure.label(labels + 1, connectivity=1).max())
    )


def test_a_plateau_is_shared_evenly():
    ridge = np.tile(np.int32([0, 5, 5, 5, 5, 5, 5, 0]), (4, 1))
    assert_array_equal(catchments(ridge, 1), np.indices(ridge.shape)[1] // 4)
    assert_array_equal(catchments(ridge.T.copy(), 1), np.indices(ridge.shape)[1].T // 4)


@pytest.mark.parametrize("algorithm", SEGMENTERS)
@pytest.mark.parametrize("space", ["rgb", "lab", "hsi"])
def test_flat_quadrants_are_found(algorithm, space):
    truth = np.kron([[0, 1], [2, 3]], np.ones((37, 45), int))
    photo = np.uint8([(220, 40, 40), (40, 200, 60), (50, 60, 220), (230, 220, 210)])[
        truth
    ]
    assert (
        adjusted_rand_score(
            truth.ravel(), harness.segment(photo, space, algorithm=algorithm).ravel()
        )
        > 0.88
    )


@pytest.mark.parametrize(
    "algorithm", [*SEGMENTERS, "slic", "kmeans", "lvq", "gabor", "joint"]
)
def test_thresholds_do_not_depend_on_a_spaces_scale(algorithm, scenes):
    @harness.space
    def huge(r, g, b):
        return 256 * r, 256 * g, 256 * b

    assert same_partition(
        *(
            harness.segment(scenes[0][0], space, algorithm=algorithm)
            for space in ("rgb", "huge")
        )
    )


@pytest.mark.parametrize(
    "algorithm",
    [name for name, method in ALGORITHMS.all().items() if method.distance == "any"],
)
def test_a_distance_in_plain_numpy_works_with_every_algorithm(algorithm, scenes):
    @harness.distance
    def city_block(a, b):
        return np.abs(a - b).sum(axis=-1)

    def classify(photo, space, distance, algorithm):
        truth = scenes[1][0][:40, :48]
        return harness.fit(photo, truth, space, algorithm, distance=distance).predict(
            photo
        )

    calls = {
        "edges": harness.edge_strength,
        "regions": harness.segment,
        "classes": classify,
    }
    call = calls[ALGORITHMS[algorithm].finds]
    theirs, ours = (
        call(scenes[0][0][:40, :48], "ab", distance, algorithm)
        for distance in ("city_block", "manhattan")
    )
    np.testing.assert_allclose(theirs, ours, atol=1e-3)


def test_an_error_in_a_distance_comes_out_of_a_kernel(scenes):
    @harness.distance
    def brittle(a, b):
        return np.abs(a - b).sum(axis=-1) if len(a) > 1 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        harness.segment(scenes[0][0], distance="brittle", algorithm="region_growing")


def test_mode_and_median_filters(rng):
    labels = rng.integers(0, 5, (20, 30), np.int32)
    mode = ndimage.generic_filter(
        labels,
        lambda nine: Counter([nine[4], *nine[:4], *nine[5:]]).most_common(1)[0][0],
        3,
        mode="nearest",
    )
    assert_array_equal(mode_filter(labels), mode)
    grey = np.float32([0.5, 0.1, 0.9, 0.3, 0.7])
    assert_array_equal(
        grey[median_filter(labels, np.stack([grey[labels]] * 3))],
        ndimage.median_filter(grey[labels], 3, mode="nearest"),
    )


def test_min_size_and_connect(rng):
    photo = rng.integers(0, 256, (50, 60, 3), np.uint8)
    classes, segments = (
        harness.segment(photo, k=5, min_size=12, connect=connect)
        for connect in (False, True)
    )
    assert classes.max() < 5 and np.bincount(segments.ravel()).min() >= 12
    assert same_partition(
        segments, measure.label(classes, background=-1, connectivity=1)
    )


def test_a_small_segment_joins_the_neighbour_most_like_it():
    row = np.array([[0, 0, 0, 0, 0, 0.7, 1, 1, 1]])
    assert same_partition(harness.segment(row, k=3, min_size=2), row > 0.5)
