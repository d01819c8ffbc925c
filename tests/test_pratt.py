import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.segmentation import find_boundaries

import harness
from harness.core.borders import both_sides
from harness.core.distance_transform import squared_distances
from harness.scores.fom import Credits


def line(column):
    return np.arange(10)[None].repeat(8, 0) == column


def test_cases_worked_by_hand():
    assert harness.pratt_fom(line(4), line(4)) == 1
    assert harness.pratt_fom(line(7), line(4)) == pytest.approx(1 / 2)
    assert harness.pratt_fom(line(5), line(4), alpha=0.9) == pytest.approx(1 / 1.9)
    assert harness.pratt_fom(line(4) | line(7), line(4)) == pytest.approx(3 / 4)
    assert harness.pratt_fom(line(4), line(4) | line(7)) == pytest.approx(1 / 2)
    assert [
        harness.pratt_fom(line(a), line(b)) for a, b in ((-1, 4), (4, -1), (-1, -1))
    ] == [0, 0, 1]


def test_a_strength_map_is_not_taken_for_edges(rng):
    with pytest.raises(ValueError, match="Threshold"):
        harness.pratt_fom(rng.random((8, 10)), line(4))


@pytest.mark.parametrize("seed", range(20))
def test_distance_transform_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    # Both sides of the distance at which a row changes its method.
    density = rng.choice([1e-5, 1e-4, 0.001, 0.02, 0.5])
    marked = rng.random(rng.integers(1, rng.choice([60, 600]), 2)) < density
    marked.flat[rng.integers(marked.size)] = True
    assert_array_equal(
        squared_distances(marked), np.rint(ndimage.distance_transform_edt(~marked) ** 2)
    )


@pytest.mark.parametrize("densities", [[0.05], [0.01, 0.1, 0.3], [0.0, 0.05]])
def test_curve_agrees_with_thresholding_255_times(densities, rng):
    truths = [rng.random((131, 129)) < density for density in densities]
    strength = rng.random((131, 129), np.float32) ** 4
    assert_allclose(
        Credits(truths, 0.9).curve(strength),
        reference.pratt_curve(strength, truths, 0.9),
        atol=1e-6,
    )


def test_true_edges_agree_with_scikit_image(scenes):
    assert_array_equal(
        both_sides(scenes[1][0]),
        find_boundaries(scenes[1][0], connectivity=1, mode="thick"),
    )


def test_fom_is_each_best_and_fom_ods_the_best_of_the_mean(scenes, folders):
    curves = np.array(
        [
            reference.pratt_curve(
                harness.edge_strength(photo), [both_sides(labels)], 1 / 9
            )
            for photo, labels in zip(*scenes, strict=True)
        ]
    )
    results = harness.run(
        "algorithm=sobel", images="photos", truth="truth", report=False, track=False
    )
    assert_allclose(results.trials["fom"], curves.max(axis=1), atol=1e-6)
    assert results.summary["fom_ods"][0] == pytest.approx(
        curves.mean(axis=0).max(), abs=1e-6
    )


def test_means_on_colorseg_match_a_plain_numpy_reading(public):
    public("colorsegdataset")
    expected = {
        "luv_ntsc": 0.673,
        "lab_ntsc": 0.659,
        "h1h2h3": 0.637,
        "rgb": 0.610,
        "gray": 0.571,
        "l1l2l3": 0.389,
    }
    results = harness.run(
        f"space={','.join(expected)}",
        "data=colorseg",
        "fom.alpha=0.9",
        report=False,
        track=False,
    )
    assert list(results.summary["n"]) == [32] * 6
    assert dict(results.summary[["space", "fom"]].to_numpy()) == pytest.approx(
        expected, abs=0.005
    )


@pytest.mark.parametrize("bad", [-1e-9, np.nan, np.inf])
def test_bad_strengths_are_refused_and_minus_zero_is_not(bad):
    credits = Credits([line(4)], 1)
    assert credits.curve(np.where(line(4), 1, -0.0).astype(np.float32))[0] == 1
    with pytest.raises(ValueError, match="finite and not negative"):
        credits.curve(np.where(line(4), 1, bad).astype(np.float32))
