import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching, maximum_flow
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from skimage import morphology

import harness
from harness.core.borders import label_boundary
from harness.methods.edges.thinning import thin
from harness.scores.berkeley.boundaries import (
    BoundaryCounts,
    Judges,
    even_thresholds,
    levels_of,
)
from harness.scores.berkeley.hierarchy import hierarchy_scores
from harness.scores.berkeley.pooling import pool, tally_of


@pytest.mark.parametrize("seed", range(25))
def test_thinning_equals_scikit_images(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(
        rng.random(rng.choice([1, 5, 63, 64, 65, 130, 200], 2)), rng.choice([0, 1, 8])
    )
    binary = field >= np.quantile(field, rng.choice([0, 0.1, 0.5, 0.8]))
    assert_array_equal(thin(binary), morphology.thin(binary))


@pytest.mark.filterwarnings("ignore:This map")
@pytest.mark.parametrize("seed", range(25))
def test_the_matching_is_as_large_as_scipys(seed):
    rng = np.random.default_rng(seed)
    shape, tolerance, thinned = (
        rng.integers(5, 60, 2),
        rng.choice([0, 0.02, 0.05, 0.1]),
        seed % 2 == 0,
    )
    strength, truths = (
        rng.random(shape) ** 4,
        [rng.random(shape) < density for density in (0.03, 0.25)],
    )
    counts = harness.boundary_counts(
        strength, truths, thresholds=7, tolerance=tolerance, thin=thinned
    )
    for t, threshold in enumerate(counts.thresholds):
        found = np.argwhere(
            morphology.thin(strength >= threshold) if thinned else strength >= threshold
        )
        near = [
            cdist(found, np.argwhere(truth)) <= tolerance * np.hypot(*shape)
            for truth in truths
        ]
        sizes = [
            (maximum_bipartite_matching(csr_array(each)) >= 0).sum() for each in near
        ]
        assert (counts.found[t], counts.matched_true[t]) == (len(found), sum(sizes))
        assert max(sizes) <= counts.matched_found[t] <= sum(sizes)


@pytest.mark.parametrize("tolerance", [0.011, 0.03, 0.06])
def test_a_matching_that_needs_long_paths_is_as_large_as_scipys(tolerance, rng):
    slope = np.linspace(0.02, 0.16, 300)
    found, truth = (
        rng.random((200, 300)) < slope,
        rng.random((200, 300)) < slope[::-1] ** 0.2 / 7,
    )
    near = KDTree(np.argwhere(found)).sparse_distance_matrix(
        KDTree(np.argwhere(truth)),
        tolerance * np.hypot(200, 300),
        output_type="ndarray",
    )
    # As a flow, since SciPy's matching takes many minutes here.
    # Node 0 feeds the found pixels; 1 drains the true.
    sources, targets = (
        2 + np.arange(found.sum()),
        2 + found.sum() + np.arange(truth.sum()),
    )
    ends = np.c_[
        [0 * sources, sources],
        [sources[near["i"]], targets[near["j"]]],
        [targets, 0 * targets + 1],
    ]
    size = maximum_flow(
        csr_array(
            (np.ones(ends.shape[1], np.int32), tuple(ends)), (ends.max() + 1,) * 2
        ),
        0,
        1,
    ).flow_value
    matched, _, missed = Judges([truth], tolerance).sort_out(found, thinned=False)
    assert (
        len(matched) == truth.sum() - len(missed) == size
        and truth.ravel()[missed].all()
    )


def test_the_nearer_of_two_lines_is_matched():
    columns = np.indices((30, 40))[1]
    matched, false, missed = Judges([columns == 20], 0.08).sort_out(
        (columns == 17) | (columns == 21)
    )
    assert set(matched % 40) == {21} and set(false % 40) == {17} and not len(missed)


def test_a_value_on_a_threshold_reaches_it():
    for values in (
        np.arange(256) / 255,
        even_thresholds(99),
        np.nextafter(even_thresholds(99), 0),
    ):
        assert_array_equal(
            levels_of(values, even_thresholds(99)),
            (values[:, None] >= even_thresholds(99)).sum(axis=1),
        )


def test_pooling_worked_by_hand():
    def image(*columns):
        return tally_of(BoundaryCounts(even_thresholds(2), *np.array(columns)))

    scores = pool(
        image([90, 60], [100, 100], [90, 60], [300, 60])
        + image([10, 0], [10, 10], [10, 0], [10, 0])
    )
    assert scores["ois"] == pytest.approx(2 * 70 / (110 + 70))
    between = np.linspace(0, 1, 100)
    recall, precision = (100 - 40 * between) / 110, 100 / 310 + between * 210 / 310
    assert scores["ods"] == pytest.approx(
        (2 * recall * precision / (recall + precision)).max()
    )
    assert scores["r50"] == pytest.approx(np.interp(0.5, precision, recall))
    assert scores["ap"] == pytest.approx(
        0.01 * np.interp(np.arange(55, 91) / 100, recall[::-1], precision[::-1]).sum()
    )


def test_a_hierarchy_agrees_with_labelling_each_level(rng):
    ucm2 = rng.random((41, 51)).round(1) ** 0.3
    ucm2[1::2, 1::2], ucm2[::2, ::2] = 0, 1
    truths, thresholds = (
        list(rng.integers(0, 4, (2, 20, 25), np.int32)),
        even_thresholds(19),
    )
    expected = [
        harness.region_scores(
            ndimage.label(ucm2 <= t, np.ones((3, 3)))[0][1::2, 1::2], truths
        )[3:6]
        for t in thresholds
    ]
    assert_allclose(hierarchy_scores(ucm2, thresholds, truths, None), expected)


def test_the_accumulator_agrees_with_the_sweep(scenes, folders):
    halves = (
        harness.BoundaryBenchmark(thresholds=30),
        harness.BoundaryBenchmark(thresholds=30),
    )
    for i, (photo, labels) in enumerate(zip(*scenes, strict=True)):
        strength = harness.edge_strength(photo, "lab", algorithm="canny").astype(float)
        halves[i % 2].add(
            strength / strength.max(), [morphology.thin(label_boundary(labels))]
        )
    overrides = (
        "space=lab",
        "algorithm=canny,sobel,kmeans",
        "scores=[fom,bsds]",
        "bsds.thresholds=30",
    )
    results = harness.run(*overrides, images="photos", truth="truth", track=False)
    row, scores = (
        results.summary.set_index("algorithm").loc["canny"],
        (halves[0] + halves[1]).scores(),
    )
    del scores["crispness"]  # Which only saved maps have.
    assert dict(row[list(scores)]) == pytest.approx(scores)
    assert row["ods_low"] <= row["ods"] <= row["ods_high"]
    assert len(results.counts) == 3 * (3 + 3)  # Three photos; cells and baselines.
    # Sobel is thick, and is suppressed with no need of a warning.
    assert "nms:true" in results.manifest["signatures"]["bsds"]
    assert results.manifest["warnings"] == []
    kmeans = results.summary.set_index("algorithm").loc["kmeans"]
    assert kmeans["ods"] == kmeans["ois"] and 0 < kmeans["covering_ods"] < 1


def test_python_callers_are_warned_of_inverted_maps_and_logits():
    line = np.indices((40, 40))[1] == 20
    with pytest.warns(UserWarning, match="inverted"):
        harness.boundary_counts(1.0 - line, [line])
    with pytest.raises(ValueError, match="sigmoid"):
        harness.boundary_counts(10.0 * line - 5, [line])


def test_boundaries_from_labels_are_berkeleys_own(public):
    for person in io.loadmat(
        public("BSDS500") / "data/groundTruth/val/101085.mat", simplify_cells=True
    )["groundTruth"]:
        assert_array_equal(
            thin(label_boundary(person["Segmentation"])), person["Boundaries"]
        )


def test_the_official_figures_of_gpb_owt_ucm(public, cli):
    root = public("BSDS500")
    cli(
        "score",
        "--predictions",
        root / "ucm2/test",
        "--truth",
        root / "data/groundTruth/test",
        "--no-track",
        "--no-report",
    )
    official = {
        "ods": 0.726253,
        "ois": 0.759505,
        "ap": 0.726626,
        "covering_ods": 0.588372,
        "covering_ois": 0.646755,
    }
    official |= {
        "pri_ods": 0.827263,
        "pri_ois": 0.855517,
        "voi_ods": 1.68955,
        "voi_ois": 1.47504,
    }
    assert dict(
        harness.load_results("results/score").summary.iloc[0][list(official)]
    ) == pytest.approx(official, abs=0.001)
    for name, columns, tolerance in (
        ("", np.s_[:], 0.001),
        ("_thr", np.s_[:], 0.002),
        ("_img", [0, 4], 0.005),
    ):
        ours, theirs = (
            np.loadtxt(f"{folder}/eval_bdry{name}.txt")
            for folder in ("results/score", root / "ucm2/test_eval")
        )
        assert_allclose(ours[..., columns], theirs[..., columns], atol=tolerance)
