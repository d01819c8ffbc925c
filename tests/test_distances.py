import numpy as np
import pandas as pd
import pytest
import reference
from conftest import ROOT
from numpy.testing import assert_allclose
from skimage import color

import harness
from harness import colour_distance
from harness.core.registry import DISTANCES


@pytest.fixture
def pairs(rng):
    a, b = rng.random((2, 3000, 3), np.float32).astype(float)
    a[:10], b[5:15] = 0, 0
    return a, b


@pytest.mark.parametrize("name", reference.DISTANCES)
def test_distance_agrees_with_its_reference(name, pairs):
    assert_allclose(
        colour_distance(*pairs, name), reference.DISTANCES[name](*pairs), atol=2e-5
    )


@pytest.mark.parametrize(
    "name", ["angle", "angle_signed", "angle_radians", "cosine", "canberra"]
)
def test_signed_coordinates(name, rng):
    a, b = rng.normal(size=(2, 1000, 3))
    assert_allclose(
        colour_distance(a, b, name, space="h1h2h3"),
        reference.DISTANCES[name](a, b),
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("mix_intensity", {"offset": 0.3, "slope": 40}),
        ("mix_saturation", {"slope": 2}),
        ("minkowski", {"p": 30}),
    ],
)
def test_parameters_reach_the_formula(name, params, pairs):
    assert_allclose(
        colour_distance(*pairs, name, **params),
        reference.DISTANCES[name](*pairs, **params),
        atol=1e-5,
    )


@pytest.mark.parametrize("name", DISTANCES.all())
def test_distances_are_symmetric_and_zero_between_equals(name, pairs):
    space = "lab" if name.startswith("cie") else "rgb"
    a, b = (harness.convert(x[None], space)[0] for x in pairs)
    assert not colour_distance(a, a, name, space=space).any()
    forward = colour_distance(a, b, name, space=space)
    assert (forward >= 0).all()
    assert_allclose(
        forward, colour_distance(b, a, name, space=space), rtol=1e-4, atol=1e-6
    )


def test_the_angle_keeps_small_angles_and_ignores_shading(pairs):
    assert colour_distance([0.5, 0.5, 0], [0.5, 0.5, 1e-5], "angle") == pytest.approx(
        1e-5 / 0.5**0.5, rel=1e-4
    )
    assert not colour_distance(pairs[0], 0.37 * pairs[0], "angle").any()


def test_euclidean_goes_through_the_cylinder_of_a_hue(pairs):
    a, b = (reference.hsi(x) for x in pairs)
    (h1, s1, i1), (h2, s2, i2) = a.T, b.T
    expected = np.sqrt((i1 - i2) ** 2 + s1**2 + s2**2 - 2 * s1 * s2 * np.cos(h1 - h2))
    assert_allclose(colour_distance(a, b, space="hsi"), expected, atol=1e-5)
    image = np.stack(pairs, axis=1)
    assert_allclose(
        harness.edge_strength(image[20:21], "hsi", algorithm="roberts", smooth=1)[0, 0],
        expected[20],
        atol=1e-5,
    )


def test_ciede2000_gives_sharmas_pairs(public):
    table = pd.read_csv(public("ciede2000/ciede2000_pairs.csv"))
    ours = colour_distance(
        table[["L1", "a1", "b1"]], table[["L2", "a2", "b2"]], "ciede2000", space="lab"
    )
    assert len(table) == 34
    assert_allclose(ours, table["dE00"], atol=1e-4, rtol=0)


def test_ciede2000_agrees_with_scikit_image(pairs):
    a, b = (color.rgb2lab(x) for x in pairs)
    assert_allclose(
        colour_distance(a, b, "ciede2000", space="lab"),
        color.deltaE_ciede2000(a, b),
        atol=3e-4,
    )


def test_cie94_lies_between_the_two_choices_of_reference_colour(pairs):
    a, b = (color.rgb2lab(x) for x in pairs)
    both = np.sort([color.deltaE_ciede94(a, b), color.deltaE_ciede94(b, a)], axis=0)
    ours = colour_distance(a, b, "cie94", space="lab")
    assert ((both[0] - 1e-3 <= ours) & (ours <= both[1] + 1e-3)).all()
    turned = a[:, [0, 2, 1]]  # The same chroma, so the choice does not matter.
    assert_allclose(
        colour_distance(a, turned, "cie94", space="lab"),
        color.deltaE_ciede94(a, turned),
        atol=1e-3,
    )


@pytest.mark.parametrize(
    ("space", "distance", "reason"),
    [
        ("gray", "angle", "direction"),
        ("hsv", "angle", "hue"),
        ("rgb", "ciede2000", "Lab"),
        ("lab", "mix_intensity", "rgb only"),
        ("yuv", "czekanowski", "negative"),
    ],
)
def test_meaningless_pairs_give_their_reason(space, distance, reason):
    with pytest.raises(harness.Meaningless, match=reason):
        harness.edge_strength(np.zeros((4, 4, 3)), space, distance)


def test_the_four_colour_image_has_the_distances_of_wesolkowskis_tables():
    results = harness.run(
        "experiment=wesolkowski_distances",
        "data=four_colour",
        track=False,
        report=False,
    )
    path = ROOT / "experiments/reference/wesolkowski_tables2_3.csv"
    expected = pd.read_csv(path, comment="#", index_col=["distance", "space"])
    actual = results.summary.set_index(["distance", "space"]).loc[expected.index]
    # His figure for this pair exceeds the bound that his RGB distance implies.
    is_possible = expected.index != ("euclidean", "h1h2h3")
    assert_allclose(
        actual["stripes_bc"][is_possible],
        expected["stripes_bc"][is_possible],
        rtol=0.06,
    )
    assert actual.loc[("angle", "rgb"), ["stripes_ab", "stripes_cd"]].max() < 1e-6
