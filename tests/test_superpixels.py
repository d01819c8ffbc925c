"""SLIC and Felzenszwalb's method, against scikit-image and cases worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import segmentation
from sklearn.metrics import adjusted_rand_score

import harness
from harness.core.image import Photo
from harness.methods.regions.felzenszwalb import felzenszwalb
from harness.methods.regions.slic import slic

SHAPES = [(61, 83), (90, 37), (1, 70), (70, 1), (3, 120)]


def blotches(shape, seed=0):
    """Smooth colours with some noise, in floats so that no two distances tie."""
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.normal(size=(*shape, 3)), (3, 3, 0))
    noisy = smooth / smooth.std() + rng.normal(0, 0.2, smooth.shape)
    return ((noisy - noisy.min()) / np.ptp(noisy)).astype(np.float32)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("scale", "sigma", "min_size"),
    [(500, 0.8, 100), (30, 0, 0), (30, 0.1, 5), (10, 2.5, 20)],
)
def test_felzenszwalb_agrees_with_scikit_image(shape, scale, sigma, min_size):
    rgb = blotches(shape)
    image = Photo(rgb).in_rgb()
    scaled = rgb * (0.4 / image.typical_distance)
    assert_array_equal(
        felzenszwalb(image, scale, sigma, min_size),
        segmentation.felzenszwalb(scaled, scale, sigma, min_size),
    )


def test_felzenszwalb_orders_many_weights_that_are_within_one_percent():
    steps = np.random.default_rng(0).permutation(np.linspace(1, 1.005, 400))
    ramp = (steps.cumsum() / 402).astype(np.float32)[None, :, None].repeat(3, axis=2)
    ramp[:, :, 1] = np.random.default_rng(1).random(400) * 1e-4  # To break ties.
    expected = segmentation.felzenszwalb(ramp, 1e-6, 0, 4)
    assert expected.max() > 30
    assert_array_equal(felzenszwalb(Photo(ramp).in_rgb(), 1e-6, 0, 4), expected)


def slic_of_scikit_image(rgb, segments, compactness):
    unit = Photo(rgb).in_rgb().typical_distance / np.ptp(rgb) or 1
    return segmentation.slic(
        rgb, segments, compactness * unit, convert2lab=False, start_label=0
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("segments", "compactness"), [(1, 0.3), (12, 0.3), (40, 0.05), (100, 2), (9999, 1)]
)
def test_slic_agrees_with_scikit_image(shape, segments, compactness):
    rgb = blotches(shape)
    assert_array_equal(
        slic(Photo(rgb).in_rgb(), segments, compactness),
        slic_of_scikit_image(rgb, segments, compactness),
    )


def test_slic_cuts_a_flat_image_into_squares():
    labels = harness.segment(np.full((45, 60), 0.5), algorithm="slic", segments=12)
    assert_array_equal(labels, np.arange(12).reshape(3, 4).repeat(15, 0).repeat(15, 1))


@pytest.mark.parametrize("algorithm", ["slic", "felzenszwalb"])
def test_a_users_euclidean_distance_gives_the_same_segments(algorithm):
    @harness.distance
    def doubled(a, b):
        return 2 * np.linalg.norm(a - b, axis=-1)

    own, built_in = (
        harness.segment(blotches((40, 50)), "rgb", distance, algorithm)
        for distance in ("doubled", "euclidean")
    )
    assert_array_equal(own, built_in)


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "slic", "segments": 2}, {"algorithm": "felzenszwalb", "sigma": 0}],
)
def test_the_angle_sees_through_shading_that_misleads_the_euclidean_distance(options):
    is_green = np.indices((24, 48))[1] >= 19
    shading = np.random.default_rng(0).uniform(0.1, 1, (24, 48, 1))
    rgb = np.where(is_green[..., None], (0.5, 0.6, 0.4), (0.6, 0.5, 0.4)) * shading

    def agreement(distance):
        labels = harness.segment(rgb, "rgb", distance, **options)
        return adjusted_rand_score(is_green.ravel(), labels.ravel())

    assert agreement("angle") == 1
    assert agreement("euclidean") < 0.8


def test_an_error_in_a_users_distance_comes_out_of_slic():
    @harness.distance
    def fails_on_tiles(a, b):
        if len(a) < 1000:  # The typical distance is measured on more.
            raise ZeroDivisionError("from the distance")
        return np.abs(a - b).sum(axis=-1)

    with pytest.raises(ZeroDivisionError, match="from the distance"):
        harness.segment(blotches((20, 20)), "rgb", "fails_on_tiles", "slic")
