import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

import harness
from harness.data.generated.mosaics import brownian_surface
from harness.methods.texture import features
from harness.methods.texture.cooccurrence import PROPERTIES, glcm
from harness.methods.texture.fractal import dimension_map
from harness.methods.texture.gabor import gabor

KINDS = ["capacity", "information", "correlation"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [64, 250, 512])
def test_dimensions_of_a_line_a_plane_and_sierpinskis_triangle(kind, size):
    y, x = np.indices((size, size))
    assert harness.fractal_dimension(y == 7, kind) == pytest.approx(1, abs=0.02)
    assert harness.fractal_dimension(y == x, kind) == pytest.approx(1, abs=0.02)
    assert harness.fractal_dimension(y >= 0, kind) == pytest.approx(2, abs=0.02)
    assert harness.fractal_dimension(np.pad(y & x == 0, (3, 8)), kind) == pytest.approx(
        np.log2(3), abs=0.02
    )
    assert harness.fractal_dimension(y < 0, kind) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("window", [16, 24, 128])
def test_dimension_map_agrees_with_counting_boxes(kind, window, rng):
    binary = rng.random((30, 40)) < np.linspace(0, 1, 40) ** 6
    ours, padded = (
        dimension_map(binary, kind, window),
        np.pad(binary, window // 2, mode="edge"),
    )
    for y, x in rng.integers(0, (30, 40), (25, 2)):
        heights, patch = [], padded[y : y + window, x : x + window]
        for side in (2, 4, 8):
            counts = patch.reshape(window // side, side, -1, side).sum(axis=(1, 3))
            p = counts[counts > 0] / counts.sum() if patch.any() else np.ones(1)
            heights.append(
                {
                    "capacity": -np.log(len(p)),
                    "information": p @ np.log(p),
                    "correlation": np.log(p @ p),
                }[kind]
            )
        assert ours[y, x] == pytest.approx(
            np.polyfit(np.log([2, 4, 8]), heights, 1)[0], abs=1e-4
        )


@pytest.mark.parametrize("exponent", [0.2, 0.5, 0.8])
def test_hurst_recovers_the_exponent(exponent, rng):
    points = np.indices((40, 40)).reshape(2, -1).T[1:]
    power = np.linalg.norm(points[:, None] - points, axis=2) ** (2 * exponent)
    origin = np.linalg.norm(points, axis=1) ** (2 * exponent)
    exact = np.linalg.cholesky(origin + origin[:, None] - power) @ rng.standard_normal(
        (len(points), 20)
    )
    assert np.mean(
        [harness.hurst(np.r_[0, each].reshape(40, 40)) for each in exact.T]
    ) == pytest.approx(exponent, abs=0.05)
    surface = brownian_surface(rng, (512, 512), exponent)
    assert harness.hurst(surface) == pytest.approx(exponent, abs=0.05)
    local = harness.texture_features(
        0.5 + surface / 12, "fractal", kind="hurst", window=64
    )
    assert local.mean() == pytest.approx(exponent, abs=0.06)


@pytest.mark.parametrize(
    ("bank", "step", "shape"),
    [
        ("small", 1, (37, 50)),
        ("large", 4, (37, 50)),
        ("large", 3, (20, 71)),
        ("small", 4, (1, 2)),
    ],
)
def test_gabor_agrees_with_direct_convolution(bank, step, shape, rng):
    plane, masks = rng.random(shape, np.float32), reference.gabor_masks(bank)
    assert_allclose(masks.sum(axis=(1, 2)), 0, atol=1e-12)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(plane, (16, 15), mode="edge"), (32, 32)
    )
    expected = abs(np.einsum("yxij,fij->fyx", windows, masks))
    assert_allclose(
        gabor(plane, step, bank),
        expected[
            :,
            min(step // 2, shape[0] - 1) :: step,
            min(step // 2, shape[1] - 1) :: step,
        ],
        atol=1e-6,
    )


@pytest.mark.parametrize("mask_size", [16, 23, 32])
def test_each_gabor_filter_prefers_its_own_grating(mask_size):
    y, x = np.indices((96, 96))
    gratings = [
        0.5 + 0.4 * np.sin(2 * np.pi * cycles * along / mask_size)
        for cycles in (2, 4)
        for along in (x, y)
    ]
    assert [
        harness.texture_features(each, enhance="none", mask_size=mask_size)[
            12, 12
        ].argmax()
        for each in gratings
    ] == [0, 1, 2, 3]


@pytest.mark.parametrize("mask_size", [9, 16, 23])
def test_a_gabor_filter_has_the_support_of_its_mask(mask_size):
    impulse = np.zeros((64, 64), np.float32)
    impulse[32, 32] = 1
    rows, columns = np.nonzero(gabor(impulse, 1, mask_size=mask_size).sum(axis=0))
    assert np.ptp(rows) + 1 == np.ptp(columns) + 1 == mask_size


def test_a_gabor_mask_that_would_alias_is_refused():
    with pytest.raises(harness.Meaningless, match="mask_size must exceed 24"):
        gabor(np.zeros((8, 8), np.float32), bank="large", mask_size=24)


@pytest.mark.parametrize(("step", "lag"), [(1, 1), (4, 2), (20, 1)])
def test_cooccurrence_agrees_with_scikit_image(step, lag, rng):
    levels = rng.integers(0, 8, (45, 50))
    levels[:22, :22] = 3
    ours, padded = (
        glcm((levels / 7).astype(np.float32), step, lag=lag),
        np.pad(levels, 8, mode="edge"),
    )
    for row, column in [(0, 0), *rng.integers(0, ours.shape[1:], (12, 2))]:
        y, x = row * step + step // 2, column * step + step // 2
        matrix = graycomatrix(
            padded[y : y + 16, x : x + 16],
            [lag],
            [0, np.pi / 2],
            8,
            symmetric=True,
            normed=True,
        )
        assert_allclose(
            ours[:, row, column],
            np.transpose([graycoprops(matrix, name)[0] for name in PROPERTIES]).ravel(),
            atol=1e-5,
        )


def test_kasinski_marks_changes_of_slope_and_not_slopes():
    row = np.array([[0, 0.01, 0, 0.2, 0.4, 0.6, 0.4, 0.4, 0.4]])
    assert_array_equal(
        harness.edge_strength(row, algorithm="kasinski", smooth=1),
        [[0, 0, 1, 0, 0, 1, 1, 0, 0]],
    )
    assert_array_equal(
        harness.edge_strength(row.T, algorithm="kasinski", smooth=1).T,
        [[0, 0, 1, 0, 0, 1, 1, 0, 0]],
    )


def test_the_edge_histogram_of_stripes_is_peaks_and_troughs():
    shares = harness.texture_features(np.tile([0.2, 0.8], (64, 32)), "edge_histogram")[
        8, 8
    ]
    assert_allclose(shares, np.bincount([2, 6, 13, 13], minlength=18) / 2, atol=1e-5)


def test_features_are_computed_once_for_each_image(monkeypatch, scenes):
    shapes = []
    monkeypatch.setitem(
        features.FEATURES,
        "gabor",
        lambda plane, *rest, **options: (
            shapes.append(plane.shape) or gabor(plane, *rest, **options)
        ),
    )
    harness.sweep(
        scenes[0],
        algorithm="gabor",
        space=["rgb", "lab"],
        distance=["euclidean", "angle"],
        merge=[0, 0.3],
        jobs=1,
    )
    assert shapes.count((60, 80)) == 3


def mean_ari(family, **cell):
    # Defaults were chosen on seed 100.
    mosaics = [harness.mosaic((0, i), family) for i in range(18)]
    return harness.sweep(
        [m.pixels for m in mosaics],
        [m.truths[0].labels for m in mosaics],
        k=4,
        scores=["regions"],
        **cell,
    )["ari"].mean()


@pytest.mark.slow
def test_texture_finds_what_colour_cannot_and_joining_them_beats_both():
    texture = {
        "algorithm": "gabor",
        "bank": "large",
        "enhance": "none",
        "blur": 8,
        "merge": 0,
    }
    assert mean_ari("texture", **texture) > 0.8
    assert mean_ari("texture", algorithm="kmeans") < 0.1
    assert (
        mean_ari("colour", algorithm="kmeans", space="ab")
        > 0.95
        > 0.3
        > mean_ari("colour", **texture)
    )
    alone = max(
        mean_ari("mixed", **texture), mean_ari("mixed", algorithm="kmeans", space="ab")
    )
    assert (
        min(
            mean_ari("mixed", algorithm=name, space="ab")
            for name in ("joint", "colour_texture")
        )
        > alone + 0.1
    )


def test_merging_by_colour_joins_whole_texture_segments(scenes):
    apart, merged = (
        harness.segment(scenes[0][0], algorithm="gabor", merge=merge, min_size=0)
        for merge in (0, 0.5)
    )
    assert (
        merged.max() < apart.max() / 2
        and harness.region_scores(apart, merged).purity == 1
    )


def test_texture_only_mosaics_have_one_mean_colour():
    mosaic = harness.mosaic(4, "texture")
    means = [
        ndimage.mean(plane, mosaic.truths[0].labels, range(4))
        for plane in mosaic.pixels.transpose(2, 0, 1)
    ]
    assert np.ptp(means, axis=1).max() < 1.5
