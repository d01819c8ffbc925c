from itertools import product

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

import harness
from harness.core.registry import SPACES


@pytest.fixture
def colours(rng):
    corners = list(product((0, 1, 128, 255), repeat=3))
    return np.vstack(
        [corners, rng.integers(0, 256, (4000, 3)), rng.integers(0, 16, (500, 3))]
    ).astype(np.uint8)[None]


def test_every_space_has_a_reference():
    assert set(SPACES.all()) == {*reference.SPACES, "pca"}


@pytest.mark.parametrize("space", reference.SPACES)
def test_space_agrees_with_its_reference(space, colours):
    expected = reference.SPACES[space](colours / 255)
    # scikit-image rounds PAL's factors differently.
    tolerance = 1e-4 if space in ("yuv", "hsi") else 5e-6
    assert_allclose(
        harness.convert(colours, space),
        expected,
        atol=tolerance * max(1, abs(expected).max()),
    )


def test_l1l2l3_with_absolute_values(colours):
    assert_allclose(
        harness.convert(colours, "l1l2l3", absolute=True),
        reference.l1l2l3(colours / 255, 1),
        atol=1e-5,
    )


def test_pca_agrees_with_scikit_learn(scenes):
    photo = scenes[0][0]
    expected = PCA().fit_transform(photo.reshape(-1, 3) / 255)
    assert_allclose(harness.convert(photo, "pca").reshape(-1, 3), expected, atol=1e-4)


def test_oklab_gives_the_published_red():
    assert_allclose(
        harness.convert(np.uint8([[[255, 0, 0]]]), "oklab")[0, 0],
        [0.62796, 0.22486, 0.12585],
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("space", "channels", "shading", "highlights"),
    [
        ("rgb", [0, 1, 2], False, False),
        ("nrgb", [0, 1, 2], True, False),
        ("c1c2c3", [0, 1, 2], True, False),
        ("h1h2h3", [0, 1, 2], False, True),
        ("l1l2l3", [0, 1, 2], True, True),
        ("hsi", [0], True, True),
        ("hsi", [1], True, False),
        ("luv_ntsc", [1, 2], False, False),
    ],
)
def test_invariances_of_the_dichromatic_model(
    space, channels, shading, highlights, rng
):
    rgb = rng.permuted(
        rng.uniform(0, 0.15, (20, 20, 3)) + np.array([0.05, 0.25, 0.45]), axis=2
    )

    def ignores(changed):
        return np.allclose(
            *(harness.convert(x, space)[..., channels] for x in (rgb, changed)),
            atol=1e-4,
        )

    assert ignores(rgb * rng.uniform(0.3, 1.5, (20, 20, 1))) == shading
    assert ignores(rgb + rng.uniform(0, 0.4, (20, 20, 1))) == highlights


@pytest.mark.parametrize("space", ["nrgb", "l1l2l3", "h1h2h3", "c1c2c3"])
def test_grey_has_no_colour_edges(space, rng):
    grey = rng.integers(0, 256, (20, 20), np.uint8)
    assert not harness.edge_strength(grey, space).any()


def test_channels_with_equal_sums_smooth_to_exact_grey(rng):
    rgb = np.dstack(
        [
            np.tile(
                rng.permutation(np.uint8([3, 77, 101, 9, 250, 13, 42, 8, 199])).reshape(
                    3, 3
                ),
                (5, 5),
            )
            for _ in "rgb"
        ]
    )
    for image in (rgb, rgb / 255):
        assert not harness.edge_strength(image, "l1l2l3")[2:-2, 2:-2].any()


def test_all_pixel_types_give_the_same_result(scenes):
    photo = scenes[0][0]
    expected = harness.edge_strength(photo, "l1l2l3")
    for same in (
        photo.astype(np.uint16) * 257,
        (photo.astype(np.uint16) * 257).astype(">u2"),
        photo / 255,
        np.asfortranarray(photo),
    ):
        assert_array_equal(harness.edge_strength(same, "l1l2l3"), expected)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((4, 5, 3), 200.0), "divide it by 255"),
        (np.zeros((4, 5, 3), np.int64), "uint8, uint16 or float"),
        (np.zeros((3, 8, 9)), r"\(H, W, 3\)"),
        (np.full((4, 5, 3), np.nan), "NaN"),
        (np.zeros((0, 5, 3)), "shape"),
    ],
)
def test_bad_arrays_say_what_is_expected(image, message):
    with pytest.raises(ValueError, match=message):
        harness.convert(image, "lab")
