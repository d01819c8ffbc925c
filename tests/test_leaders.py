"""One statistical story: the intervals' coverage by simulation, and that all parts agree."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import harness
from harness.results.answer import answer
from harness.results.statistics.intervals import influence_terms
from harness.results.statistics.leaders import find_leaders
from harness.results.statistics.paired import joint_margins
from harness.scores.berkeley.pooling import pool

QUICK = {"track": False, "report": False, "quiet": True}
SMALL = ["data.width=48", "data.height=36"]
NOISES = {
    "alike": lambda rng, shape: rng.normal(size=shape),
    "unlike": lambda rng, shape: (
        rng.normal(size=shape) * np.geomspace(0.2, 3, shape[1])
    ),
    "skewed": lambda rng, shape: rng.gamma(2, size=shape),
    "related": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1),
}


def leaders_of(scores):
    table = pd.DataFrame(scores)
    return find_leaders(table[table.mean().sort_values(ascending=False).index])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("images", [6, 30])
@pytest.mark.slow
def test_equal_cells_are_all_kept_and_all_intervals_cover_19_times_in_20(
    noise, images, rng
):
    kept = covered = 0
    for _ in range(400):
        scores = NOISES[noise](rng, (images, 12))
        kept += len(leaders_of(scores).equals) == 12
        differences = scores[:, 1:] - scores[:, :1]
        covered += (abs(differences.mean(axis=0)) <= joint_margins(differences)).all()
    # Three standard errors of this simulation are 0.033.
    assert kept / 400 > 0.917
    # Like Student's own, these intervals cover a little less when the noise is skewed.
    assert covered / 400 > (0.9 if noise == "skewed" else 0.917)
    assert images == 6 or max(kept, covered) / 400 < 0.985


def test_two_cells_get_students_paired_interval(rng):
    scores = rng.normal((1, 0), size=(9, 2))
    expected = stats.ttest_rel(*scores.T).confidence_interval()
    assert_allclose(leaders_of(scores).table()[["low", "high"]].iloc[0], expected)


def test_comparisons_that_move_together_cost_less_than_under_bonferroni(rng):
    differences = rng.normal(size=(40, 1)) + rng.normal(0, 0.05, (40, 50))
    critical = joint_margins(differences) / stats.sem(differences)
    assert (critical < 2.3).all() and stats.t.isf(0.025 / 50, 39) > 3.5


@pytest.mark.slow
def test_among_hundreds_of_cells_on_few_images_the_worst_is_no_equal():
    results = harness.run(
        "space=rgb,lab,luv,nrgb,h1h2h3,l1l2l3,xyz,yuv",
        "distance=euclidean,angle",
        "algorithm=sobel,roberts,prewitt,vector_gradient,difference_vector",
        "smooth=1,3,5",
        "scores=[pratt]",
        "data.count=12",
        "data.width=120",
        "data.height=90",
        **QUICK,
    )
    cells = results.cells("edges").set_index("cell")
    equals = cells.loc[results.leaders("edges").equals]
    assert len(cells) > 200 and cells.index[-1] not in equals.index


def test_the_headline_the_gaps_and_the_claims_agree():
    spaces = ["rgb", "gray", "lab", "luv", "nrgb", "h1h2h3", "l1l2l3", "hsv"]
    overrides = f"space={','.join(spaces)}", "data.count=12", *SMALL
    winner = harness.run(*overrides, **QUICK).best("edges")["space"]
    others = [space for space in spaces if space != winner]
    claims = {
        space: {"score": "pratt", "of": {"space": winner}, "against": {"space": space}}
        for space in others
    }
    claims |= {
        f"{space} is best": {"score": "pratt", "of": {"space": space}, "apart": "cell"}
        for space in others
    }
    results = harness.run(*overrides, claims=claims, **QUICK)
    verdicts = results.extras["claims"].set_index("id")
    gaps = results.extras["leaders"].set_index("cell")
    words = answer(results, "edges")
    assert 0 < gaps["could_be_best"].sum() < len(gaps)
    assert f"though {gaps['could_be_best'].sum()} other" in words.headline
    for space in others:
        gap = gaps.loc[f"sobel {space} euclidean"]
        assert gap["could_be_best"] == (gap["low"] <= 0)
        assert gap["could_be_best"] == (
            verdicts.loc[f"{space} is best", "verdict"] != "fails"
        )
        if gap["behind"] == results.best("edges")["cell"]:
            assert_allclose(
                *(
                    row[["low", "high"]].astype(float)
                    for row in (gap, verdicts.loc[space])
                )
            )


def test_the_terms_of_a_data_set_score_give_the_bootstraps_standard_error(rng):
    results = harness.run(
        "algorithm=canny", "scores=[bsds]", "data.count=60", *SMALL, **QUICK
    )
    counts = results.counts[results.counts["cell"] == "canny rgb euclidean"]
    tallies = np.array(list(counts["tally"]), float)
    draws = [pool(rng.choice(tallies, len(tallies)).mean(axis=0)) for _ in range(500)]
    for name, terms in influence_terms(tallies, pool, ["ods", "ois", "ap"]).items():
        assert terms.mean() == pytest.approx(results.summary[name].item())
        assert stats.sem(terms) == pytest.approx(
            np.std([each[name] for each in draws]), rel=0.25
        )


def test_the_score_that_ranks_is_the_score_that_is_tested(tmp_path):
    """Mean per-image F favours a detector with a new scale on each photo. ODS does not."""
    truth = np.zeros((40, 40), bool)
    truth[10] = True
    clutter, little = (
        np.roll(truth, 10, axis=0) | np.roll(truth, 20, axis=0),
        np.zeros((40, 40)),
    )
    little[30, :6] = 1
    for folder in ("truth", "steady", "drifting"):
        (tmp_path / folder).mkdir()
    for index, scale in enumerate(np.geomspace(0.03, 1, 12)):
        np.save(f"truth/{index}.npy", truth)
        np.save(f"steady/{index}.npy", 0.5 * (truth + little))
        np.save(f"drifting/{index}.npy", scale * (truth + 0.8 * clutter))
    results = harness.score(["steady", "drifting"], "truth", **QUICK)
    steady, drifting = results.summary.to_dict("records")
    assert steady["cell"] == "steady" and steady["f"] < drifting["f"]
    gap = results.extras["leaders"].iloc[0]
    assert (
        gap["gap"] == pytest.approx(steady["ods"] - drifting["ods"]) and gap["low"] > 0
    )

    for name in ("steady", "drifting"):
        harness.score(name, "truth", out=f"results/{name}", **QUICK)
    change = harness.compare("results/steady", "results/drifting", quiet=True).iloc[0]
    assert (change["score"], change["outcome"]) == ("ods", "worse")
    assert change["change"] == pytest.approx(-gap["gap"])

    (tmp_path / "drifting/0.npy").unlink()
    fewer = harness.score(
        "drifting", "truth", subset=True, out="results/fewer", **QUICK
    )
    same = harness.compare("results/drifting", "results/fewer", quiet=True).iloc[0]
    assert same["outcome"] == "same" and same["before"] == pytest.approx(
        fewer.summary["ods"].item()
    )

    harness.score("steady", "truth", tolerance=0.02, out="results/lenient", **QUICK)
    with pytest.raises(harness.UsageError, match=r"tolerance:0\.02"):
        harness.compare("results/steady", "results/lenient")
