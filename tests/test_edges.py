import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import feature, filters, morphology

import harness
from harness.core.arrays import as_pixels
from harness.core.filters import box_mean, gaussian
from harness.core.image import Photo
from harness.core.registry import ALGORITHMS
from harness.methods.edges.hysteresis import hysteresis
from harness.methods.edges.suppression import thin_ridges

OPERATORS = ["roberts", "vector_gradient", "difference_vector", "sobel", "prewitt"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 1), (2, 2), (23, 71)])
@pytest.mark.parametrize("algorithm", OPERATORS)
def test_operator_agrees_with_its_reference(algorithm, shape, rng):
    pixels = rng.integers(0, 256, (*shape, 3), np.uint8)
    for space, distance in [
        ("rgb", "mix_saturation"),
        ("h1h2h3", "angle"),
        ("gray", "euclidean"),
        ("ab", "euclidean"),
    ]:
        image = reference.SPACES[space](reference.smoothed(pixels))
        expected = reference.operator(algorithm, image, reference.DISTANCES[distance])
        assert_allclose(
            harness.edge_strength(pixels, space, distance, algorithm),
            expected,
            atol=1e-3 if space == "ab" else 1e-4,
        )


@pytest.mark.parametrize("size", [3, 5, 15])
def test_box_mean(size, rng):
    pixels = np.maximum(
        rng.integers(0, 256, (9, 40, 3), np.uint8), np.uint8([0, 0, 255])
    )
    for given in (pixels, pixels / 255, pixels * np.uint16(257)):
        assert_allclose(
            box_mean(as_pixels(given), size).transpose(1, 2, 0),
            reference.smoothed(pixels, size),
            atol=1e-7,
        )


@pytest.mark.parametrize(
    "algorithm",
    [name for name, each in ALGORITHMS.all().items() if each.finds == "edges"],
)
def test_a_photo_in_bands_gives_exactly_what_it_gives_whole(
    algorithm, rng, monkeypatch
):
    pixels = rng.integers(0, 256, (131, 9, 3), np.uint8)
    cases = [("rgb", 1), ("rgb", 5)] + (
        [] if algorithm == "entropy" else [("hsv", 3), ("pca", 3)]
    )
    whole = [
        harness.edge_strength(pixels, space, algorithm=algorithm, smooth=smooth)
        for space, smooth in cases
    ]
    monkeypatch.setattr("harness.core.image._WHOLE_PIXELS", 0)
    monkeypatch.setattr("harness.core.image._BAND_PIXELS", 0)
    for (space, smooth), expected in zip(cases, whole, strict=True):
        assert_array_equal(
            harness.edge_strength(pixels, space, algorithm=algorithm, smooth=smooth),
            expected,
        )


def test_between_any_two_neighbours(rng):
    pixels = rng.random((7, 9, 3), np.float32)
    image, padded = (
        Photo(pixels).in_rgb(),
        np.pad(pixels, ((12, 12), (12, 12), (0, 0)), mode="edge"),
    )
    for p, q in rng.integers(-12, 13, (60, 2, 2)) // rng.integers(1, 12, (60, 1, 1)):
        first, second = (padded[12 + y :, 12 + x :][:7, :9] for y, x in (p, q))
        assert_allclose(
            image.between(tuple(p), tuple(q)),
            np.linalg.norm(first - second, axis=2),
            atol=1e-6,
        )


def test_an_operator_that_reads_the_photo_ignores_the_space(scenes):
    algorithm = "kasinski"
    photo = scenes[0][0]
    flooded = [
        harness.segment(photo, space, algorithm="watershed", operator=algorithm)
        for space in ("lab", "rgb")
    ]
    assert_array_equal(*flooded)
    assert_array_equal(
        harness.edge_strength(photo, "lab", algorithm=algorithm),
        harness.edge_strength(photo, algorithm=algorithm),
    )


@pytest.mark.parametrize("order", [(0, 0), (1, 0), (0, 1)])
def test_gaussian_agrees_with_scipy(order, rng):
    plane = rng.random((11, 50), np.float32)
    assert_allclose(
        gaussian(plane[None], 2.2, order)[0],
        ndimage.gaussian_filter(plane, 2.2, order, mode="nearest"),
        atol=1e-6,
    )


def test_di_zenzo_is_the_largest_singular_value_of_the_jacobian(scenes):
    rgb = scenes[0][0] / 255
    jacobian = np.stack(
        [
            ndimage.gaussian_filter(rgb, 1.5, order, mode="nearest", axes=(0, 1))
            for order in ((0, 1), (1, 0))
        ],
        -1,
    )
    ours = harness.edge_strength(rgb, algorithm="di_zenzo", sigma=1.5, smooth=1)
    assert_allclose(ours, np.linalg.norm(jacobian, 2, axis=(2, 3)), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_hysteresis_strength_is_the_last_threshold_survived(seed):
    rng = np.random.default_rng(seed)
    ridges = (rng.random((40, 50)) ** 3 * (rng.random((40, 50)) < 0.7)).astype(
        np.float32
    )
    strength = hysteresis(ridges, 0.4)
    assert_allclose(
        strength, morphology.reconstruction(ridges, ridges / np.float32(0.4))
    )
    for high in (0.3, 0.6, 0.9):
        weak, _ = ndimage.label(ridges >= 0.4 * high, np.ones((3, 3)))
        assert ((strength >= high) == np.isin(weak, weak[ridges >= high])).all()


def test_canny_on_grey_finds_what_scikit_image_finds():
    grey = harness.convert(harness.staged_scene(1).pixels, "gray")[..., 0]
    ours = (
        harness.edge_strength(grey, "gray", algorithm="canny", sigma=2, smooth=1)
        >= 0.02
    )
    # Its Sobel mask has a gain of 8.
    theirs = feature.canny(grey, 2, 8 * 0.008, 8 * 0.02, mode="nearest")
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.93


@pytest.mark.parametrize("algorithm", [*OPERATORS, "di_zenzo", "canny"])
def test_suppression_leaves_one_thin_closed_contour(algorithm):
    radius = np.hypot(*np.mgrid[-32:32, -32:32] + 0.3)
    strength = harness.edge_strength(
        filters.gaussian(radius < 20, 1), algorithm=algorithm, nms=True
    )
    edges = strength > 0.2 * strength.max()
    assert abs(radius[edges] - 20).max() < 1.8
    assert edges.sum() < 1.3 * 2 * np.pi * 20
    areas, _ = ndimage.label(~edges)
    assert areas[32, 32] != areas[0, 0]


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (7, 3), (40, 70)])
def test_suppression_agrees_with_a_plain_reading(shape, rng):
    def filtered(plane, down, across):
        return ndimage.correlate(plane, np.outer(down, across), mode="nearest")

    strength = ndimage.gaussian_filter(rng.random(shape), 1).astype(np.float32)
    blurred = ndimage.gaussian_filter(strength.astype(float), 1.1, mode="nearest")
    xx = filtered(blurred, [1, 2, 1], [1, -2, 1])
    yy = filtered(blurred, [1, -2, 1], [1, 2, 1])
    xy = filtered(blurred, [-1, 0, 1], [-1, 0, 1])
    hessian = np.moveaxis(np.array([[xx, xy], [xy, yy]]), (0, 1), (2, 3))
    binomial = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])[..., None, None]
    tensor = ndimage.correlate(hessian @ hessian, binomial, mode="nearest")
    across = np.linalg.eigh(tensor).eigenvectors[..., 1]  # As x and y.
    step = np.moveaxis(across / abs(across).max(axis=-1, keepdims=True), -1, 0)[::-1]
    sides = [
        ndimage.map_coordinates(strength, places, order=1, mode="nearest")
        for places in (np.indices(shape) + step, np.indices(shape) - step)
    ]
    margin = strength - np.maximum(*sides)
    crests = thin_ridges(strength)
    is_clear = abs(margin) > 1e-5
    assert_array_equal(crests[is_clear], (strength * (margin > 0))[is_clear])
    assert is_clear.mean() > 0.9 or min(shape) < 10
