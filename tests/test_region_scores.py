import numpy as np
import pytest
import reference
from skimage import filters, measure, metrics
from skimage.segmentation import find_boundaries
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.metrics.cluster import contingency_matrix

import harness


@pytest.mark.parametrize("seed", range(12))
def test_scores_agree_with_scikit_learn_and_scikit_image(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, rng.choice([2, 7, 400]), (31, 37))
    found = np.where(
        rng.random(truth.shape) < 0.5,
        truth // 2,
        rng.integers(0, rng.choice([3, 900]), truth.shape),
    )
    ours, table = (
        harness.region_scores(found * 10**9 - 5, truth),
        contingency_matrix(truth.ravel(), found.ravel()),
    )
    iou = table / (table.sum(0) + table.sum(1)[:, None] - table)
    assert ours[:7] == pytest.approx(
        (
            adjusted_rand_score(truth.ravel(), found.ravel()),
            table.max(1).sum() / truth.size,
            table.max(0).sum() / truth.size,
            iou.max(1) @ table.sum(1) / truth.size,
            rand_score(truth.ravel(), found.ravel()),
            metrics.variation_of_information(truth, found).sum(),
            np.sort(table)[:, -2].sum() / truth.size,
        )
    )


def test_one_class_is_perfectly_consistent_and_nothing_else():
    truth = np.array([[0, 0, 0, 1, 1, 1]])
    assert harness.class_consistency([[5, 5, 2, 2, 2, 2]], truth) == pytest.approx(
        5 / 6
    )
    assert harness.region_scores(0 * truth, truth)[:3] == (0, 1, 0.5)
    assert harness.region_scores(0 * truth, 0 * truth).ari == 1


HALVES = np.kron([[0, 1]], np.ones((8, 4), int))


def test_the_error_vector_of_cases_worked_by_hand():
    # The strong edge is columns 3 and 4, a quarter of the pixels.
    photo = HALVES.astype(float)
    exact, one = (
        harness.error_vector(photo, HALVES),
        harness.error_vector(photo, 0 * HALVES),
    )
    assert (exact.colour, exact.edge, exact.segments) == (0, 0, 2)
    assert (one.colour, one.edge) == (1, 1)
    # One column too far: the left segment has mean 0.2, so 4 × 0.2 + 0.8 against 8 × 0.5.
    # Half the edge is missed.
    shifted = harness.error_vector(photo, np.indices((8, 8))[1] > 4, weights=(2, 0, 1))
    assert (
        shifted.colour,
        shifted.edge,
        shifted.badness,
        shifted.overall,
    ) == pytest.approx((0.4, 0.5, 1.3, 2.6))
    assert harness.error_vector(photo, np.arange(64).reshape(8, 8))[
        :3
    ] == pytest.approx((0, 0, 0.75))
    assert harness.error_vector(np.full((8, 8), 0.5), 0 * HALVES) == (0, 0, 0, 0, 1, 0)


def test_scores_without_truth_agree_with_their_formulas(scenes):
    photo = scenes[0][2][10:30, 20:45]
    rgb, classes = photo / 255, harness.segment(photo, "lab", k=4)
    segments = measure.label(classes, background=-1, connectivity=1)
    parts = [segments == label for label in np.unique(segments)]
    areas = np.array([part.sum() for part in parts])
    gaps = [reference.euclidean(rgb[part], rgb[part].mean(axis=0)) for part in parts]
    squares = np.array([((255 * each) ** 2).sum() for each in gaps])
    dimension = harness.texture_features(photo, "fractal", step=1)[..., 0]
    strength = reference.operator("sobel", rgb, reference.euclidean)
    strong, border = (
        strength > filters.threshold_otsu(strength),
        find_boundaries(segments),
    )
    x, c = rgb.reshape(-1, 3), classes.ravel()
    pairs = reference.euclidean(x[:, None], x)
    within = sum(x[c == j].var(axis=0).sum() * np.mean(c == j) for j in range(4))
    expected = {
        "segments": len(parts),
        "colour_error": np.concatenate(gaps).mean()
        / reference.euclidean(rgb, rgb.mean(axis=(0, 1))).mean(),
        "texture_error": np.average(
            [dimension[part].std() for part in parts], weights=areas
        )
        / dimension.std(),
        "edge_error": max(0, 1 - strength[border].sum() / strength[strong].sum())
        + max(0, border.mean() - strong.mean()),
        "liu_yang": np.sqrt(len(parts)) * (squares / np.sqrt(areas)).sum(),
        "borsotti": np.sqrt(len(parts))
        / (1e4 * 500)
        * (
            squares / (1 + np.log(areas))
            + ((areas == areas[:, None]).sum(0) / areas) ** 2
        ).sum(),
        "scatter_within": within,
        "scatter_between": x.var(axis=0).sum() - within,
        "dunn": pairs[c != c[:, None]].min() / pairs[c == c[:, None]].max(),
    }
    row = harness.sweep(photo, space="lab", algorithm="kmeans", k=4).iloc[0]
    assert dict(row[list(expected)]) == pytest.approx(expected, rel=1e-4)


def test_families_share_a_sweep_and_are_ranked_apart(cli, folders):
    cli(
        "run",
        *folders,
        "--no-track",
        "algorithm=sobel,kmeans,mpc",
        "algorithm.k=3,6",
        "seed=range(3)",
    )
    results = harness.load_results("results/sweep")
    summary = results.summary.set_index("cell")
    assert len(results.trials) == 3 * 5 * 3 and list(summary["rank"]) == [1, 1, 2, 3, 4]
    assert {family: each["by"] for family, each in results.rankings.items()} == {
        "edges": "pratt",
        "regions": "ari",
    }
    assert set(summary.loc[summary["algorithm"] == "mpc", "distance"]) == {"angle"}
    assert (
        np.isnan(summary.loc["sobel rgb euclidean", "ari"])
        and summary["fom"].notna().all()
    )
    by_seed = (
        results.trials.query(
            "algorithm == 'kmeans' and params.str.contains('\"k\": 6')"
        )
        .groupby("seed")["ari"]
        .mean()
    )
    assert summary.loc["kmeans rgb euclidean k=6", "ari_seed_sd"] == pytest.approx(
        by_seed.std()
    )
    baselines = results.baselines.set_index("cell")
    assert list(baselines.index) == ["ruled_lines", "one_segment", "regular_grid"]
    assert baselines.loc["one_segment", "consistency"] == 1


def test_photos_with_no_truth_are_ordered_by_agreement_and_have_no_winner(cli, folders):
    assert "one_segment" in cli(
        "run", "--images", "photos", "--no-track", "algorithm=kmeans,watershed,sobel"
    )
    assert harness.load_results("results/sweep").rankings == {
        "regions": {"by": "agreement", "lower_is_better": False, "names_winner": False}
    }
    assert "needs truth" in cli("run", "--images", "photos", "scores=[fom]", status=2)
    assert "Unknown score to rank by" in cli(
        "run", "--images", "photos", "rank_by=overall", status=2
    )
