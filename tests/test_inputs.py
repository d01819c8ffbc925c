"""The Python API reads PIL images, masked arrays, array-likes and estimators as they are meant."""

import dask.array
import numpy as np
import pytest
import pyvips
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import color
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harness

PALETTE = np.array([[200, 40, 40], [40, 160, 60], [50, 60, 200]], np.uint8)
LABELS = np.repeat([[0] * 10 + [1] * 12 + [2] * 10], 32, axis=0).astype(np.uint8)
IMAGE = np.uint8(PALETTE[LABELS] + np.random.default_rng(0).normal(0, 5, (32, 32, 3)))
VOID = np.zeros((32, 32), bool)
VOID[:8] = True


def mask_top_rows(values, fill):
    mask = np.broadcast_to(VOID.T, values.T.shape).T
    return np.ma.masked_array(np.where(mask, fill, values), mask)


def sweep_kmeans(image, labels):
    trials = harness.sweep(image, labels, algorithm="kmeans", k=3, smooth=1)
    return trials["ari"].tolist()


@pytest.mark.parametrize(
    "mode",
    ["1", "L", "LA", "P", "PA", "RGBA", "RGBX", "CMYK", "YCbCr", "HSV", "LAB", "I"],
)
def test_a_pil_image_gives_the_colours_that_pillow_shows(mode):
    image = Image.fromarray(IMAGE).convert(mode)
    expected = np.asarray(image.convert("RGB")) / 255
    assert_allclose(harness.convert(image, "rgb"), expected, atol=1e-6)
    assert len(sweep_kmeans(image, LABELS)) == 1


def test_a_pil_image_is_converted_by_its_profile():
    source = pyvips.Image.new_from_array(IMAGE, interpretation="srgb")
    source.icc_transform("p3", input_profile="srgb").pngsave("p3.png")
    converted = harness.convert(Image.open("p3.png"), "rgb")
    assert_allclose(converted, harness.read_image("p3.png"), atol=1.01 / 255)


@pytest.mark.parametrize(
    "convert",
    [
        Image.fromarray,
        dask.array.from_array,
        lambda array: np.ma.masked_array(array, False),
        lambda array: [array.tolist()] if array.ndim == 2 else [array],
        np.atleast_3d,
    ],
    ids=["pil", "dask", "unmasked", "lists", "trailing_axis"],
)
def test_one_image_of_any_type_is_one_trial(convert):
    assert sweep_kmeans(convert(IMAGE), convert(LABELS)) == [1]


def test_pil_labels_are_their_indices_or_their_colours():
    indexed = Image.fromarray(LABELS)
    indexed.putpalette([9, 9, 9] * 3)
    for labels in (indexed, Image.fromarray(PALETTE[LABELS])):
        assert sweep_kmeans([Image.fromarray(IMAGE)], [labels]) == [1]
    mask = Image.fromarray(LABELS == 1)
    assert (
        harness.region_scores(mask, LABELS == 1).ari
        == harness.pratt_fom(mask, mask)
        == 1
    )


def test_masked_and_transparent_pixels_are_void():
    wrong_on_top = np.where(VOID, 0, LABELS)
    assert sweep_kmeans(IMAGE, mask_top_rows(LABELS, 9)) == [1]
    assert sweep_kmeans(mask_top_rows(IMAGE / 255, np.nan), wrong_on_top) == [1]
    transparent = Image.fromarray(np.dstack([IMAGE, np.uint8(~VOID) * 255]))
    assert sweep_kmeans(transparent, wrong_on_top) == [1]

    model = harness.fit([IMAGE], [mask_top_rows(LABELS, 9)])
    assert model.classes.values == (1, 0, 2)
    assert_array_equal(
        model.predict(mask_top_rows(IMAGE, 0)), np.where(VOID, 1, LABELS)
    )
    strength = harness.edge_strength(mask_top_rows(PALETTE[LABELS], 0))
    assert_array_equal(strength.mask, VOID)
    assert_array_equal(strength[8:], harness.edge_strength(PALETTE[LABELS])[8:])


def test_scores_leave_masked_pixels_out(rng):
    predicted = rng.integers(0, 2, LABELS.shape) * LABELS
    expected = adjusted_rand_score(LABELS[~VOID], predicted[~VOID])
    for truth in (mask_top_rows(LABELS, 9), [mask_top_rows(LABELS, 9), LABELS]):
        assert harness.region_scores(predicted, truth).ari == pytest.approx(expected)
    edges = np.eye(32, dtype=bool)
    assert harness.pratt_fom(edges | VOID, mask_top_rows(edges, False)) == 1
    counts = harness.boundary_counts(
        edges | VOID, mask_top_rows(edges, False), nms=False
    )
    assert counts.precision[0] == counts.recall[0] == 1
    with pytest.raises(harness.UsageError, match="masked"):
        harness.hurst(mask_top_rows(IMAGE[..., 0], 0))


def test_colour_coded_labels_are_refused_by_region_scores():
    with pytest.raises(harness.UsageError, match=r"\(H, W\)"):
        harness.region_scores(PALETTE[LABELS], PALETTE[LABELS])


def test_every_distance_scales_8_bit_rgb_and_propagates_nan():
    for name in harness.list_methods("distance")["name"]:
        if name in ("cie94", "ciede2000"):
            continue
        expected = harness.colour_distance(*PALETTE[:2] / 255, name)
        assert harness.colour_distance(*PALETTE[:2], name) == pytest.approx(
            expected, abs=1e-5
        )
        colours = [[np.nan, 0.2, 0.2], PALETTE[0] / 255, [np.inf, 0, 0]]
        distances = harness.colour_distance(colours, PALETTE[1] / 255, name)
        assert_allclose(distances, [np.nan, expected, np.nan], atol=1e-5)


@pytest.mark.parametrize(
    ("colour", "distance", "space", "message"),
    [
        ([200, 40, 40], "ray", "rgb", "divide 0 to 255 by 255"),
        ([200.0, 40, 40], "mix_intensity", "rgb", "divide 0 to 255 by 255"),
        (np.uint8([90, 128, 128]), "ciede2000", "lab", "uint8"),
        ([200.0, 128, 128], "ciede2000", "lab", "0 to 100"),
        ([120.0, 0.5, 0.5], "euclidean", "hsv", "radians"),
    ],
)
def test_colours_on_another_scale_are_refused(colour, distance, space, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.colour_distance(colour, [0.5, 0.5, 0.5], distance, space=space)


def test_a_distance_with_no_unit_of_its_own_takes_any_scale():
    assert harness.colour_distance([0, 0, 0], [30, 40, 0]) == 50
    lab = color.rgb2lab([[1.0, 1, 1], [0, 0, 0]])
    assert harness.colour_distance(*lab, "ciede2000", space="lab") == pytest.approx(
        100, abs=0.01
    )


@pytest.mark.parametrize("space", ["ab", "uv", "exr", "exgr", "nrgb", "h1h2h3"])
def test_a_grey_image_is_one_cluster_in_a_space_without_lightness(space):
    grey = np.array([60, 130, 220], np.uint8)[LABELS]
    assert harness.segment(grey, space, k=3).max() == 0


def test_a_list_of_data_sets_is_run_or_refused():
    options = {"data": ["mosaics", "four_colour"], "data.limit": 1, "space": "rgb"}
    assert list(harness.run(**options, track=False, report=False)) == options["data"]
    with pytest.raises(harness.UsageError, match="one data set"):
        harness.sweep(None, **options)


def test_estimators_are_refitted_and_only_class_columns_are_scores(rng):
    fitted = RandomForestClassifier(5, warm_start=True, random_state=0)
    fitted.fit(rng.random((60, 3)), np.arange(60) % 3)
    one_against_one = make_pipeline(
        StandardScaler(), SVC(decision_function_shape="ovo")
    )
    for estimator in (fitted, one_against_one):
        model = harness.fit([IMAGE], [LABELS], "rgb", estimator)
        assert_array_equal(model.predict(IMAGE), LABELS)


@pytest.mark.parametrize(
    "estimator",
    [GaussianMixture(3), KMeans(3), LinearRegression, make_pipeline(KMeans(3))],
)
def test_an_estimator_that_is_not_a_classifier_is_refused(estimator):
    with pytest.raises(harness.UsageError, match="not a classifier"):
        harness.fit([IMAGE], [LABELS], "rgb", estimator)


def test_a_function_that_returns_a_mixture_is_refused():
    @harness.classifier
    def mixture(examples):
        return GaussianMixture(3).fit(examples.features)

    with pytest.raises(harness.UsageError, match="not a classifier"):
        harness.fit([IMAGE], [LABELS], "rgb", mixture)


def test_nested_lists_of_rgb_are_one_image():
    assert sweep_kmeans((IMAGE / 255).tolist(), LABELS.tolist()) == [1]
    rows, masks = [[[0.1, 0.9, 0.9]]] * 2, [[[0, 1, 1]]] * 2
    assert len(harness.sweep(rows, masks, algorithm="kmeans", truth_kind="labels")) == 2


def test_a_palette_image_is_measured_by_its_grey_levels():
    image = Image.fromarray(IMAGE).quantize(8)
    assert harness.hurst(image) == harness.hurst(np.asarray(image.convert("L")))
