from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import ROOT
from numpy.testing import assert_allclose

import harness
from harness.results.answer import answer
from harness.results.statistics.explained import rank_correlation, variation_shares

SMALL = ["data.width=48", "data.height=36"]


def test_shares_of_variation_in_a_balanced_grid():
    cells = pd.MultiIndex.from_product(
        [[-1, 1]] * 3, names=["space", "distance", "algorithm"]
    ).to_frame(index=False)
    score = (
        3 * cells["space"] + 2 * cells["algorithm"] + cells["space"] * cells["distance"]
    )
    assert_allclose(
        variation_shares(cells.astype(str).assign(score=score), "score"),
        np.array([9, 0, 4, 1]) / 14,
        atol=1e-12,
    )


def test_rank_correlation_is_the_mean_of_spearmans_correlations(rng):
    a, b = (pd.DataFrame(rng.integers(0, 5, (9, 7))) for _ in "ab")
    assert rank_correlation(a, b).mean == pytest.approx(
        a.corrwith(b, axis=1, method="spearman").mean()
    )


def known_effects(claims, images=30, seeds=(0,)):
    """Cells that score their `level` plus noise of deviation 0.1, the same for any seed."""

    @harness.algorithm
    def flat(image, level=0.0, seed=0):
        noise = np.random.default_rng(
            [int(image.planes.sum() * 1000), int(level * 1e4)]
        ).normal(0, 0.1)
        return np.full(image.shape, level + noise)

    @harness.scorer(truth="none")
    def height(trial):
        return trial.prediction[0, 0]

    study = {
        "algorithm": "flat",
        "level": [1, 1.001, 1.5, 10],
        "seed": list(seeds),
        "scores": ["height"],
    }
    Path("study.yaml").write_text(
        yaml.safe_dump(
            study
            | {
                "claims": {
                    name: {"score": "height"} | claim for name, claim in claims.items()
                }
            }
        )
    )
    return harness.run(
        f"data.count={images}",
        *SMALL,
        experiment="study.yaml",
        track=False,
        report=False,
    )


def versus(a, b, **more):
    return {"of": {"level": a}, "against": {"level": b}} | more


def test_each_verdict_on_known_effects():
    claims = {
        "holds": versus(1.5, 1),
        "fails": versus(1, 1.5),
        "unclear": versus(1.001, 1),
        "holds level": versus(1.001, 1, expect="level", margin=0.2),
        "fails level": versus(1.5, 1, expect="level", margin=0.2),
        "holds much": versus(1.5, 1, at_least=0.3),
        "fails much": versus(1.5, 1, at_least=0.7),
        "holds much worse": versus(1, 1.5, expect="worse", at_least=0.3),
        "fails a little": versus(1.5, 1, at_most=0.1),
        "holds worse": versus(1, 1.5, expect="worse"),
        "holds tenfold": versus(10, 1, ratio=[5, 20]),
        "holds sometimes": versus(1.001, 1, share=[0.1, 0.9]),
        "holds best": {"of": {"level": 10}, "apart": "cell"},
        "fails best": {"of": {"level": 1.5}, "apart": "cell"},
        "fails one of two": {"all": [versus(1.5, 1), versus(1, 10)]},
        "unclear not run": versus(1.5, [1, 77]),
    }
    known_effects(claims)
    table = pd.read_csv("results/study/claims.csv").set_index("id")
    assert dict(table["verdict"]) == {name: name.split()[0] for name in claims}
    assert table.loc["holds", "low"] < 0.5 < table.loc["holds", "high"] < 0.6


def test_seeds_are_not_evidence():
    one, many = (
        known_effects({"A": versus(1.5, 1)}, 8, seeds) for seeds in ([0], range(6))
    )
    assert_allclose(*(each.extras["claims"][["low", "high"]] for each in (one, many)))
    assert_allclose(
        *(each.summary[["n", "height_low", "height_high"]] for each in (one, many))
    )


def test_too_few_images_name_no_winner():
    results = known_effects({"A": versus(10, 1)}, images=5)
    assert results.extras["claims"]["verdict"][0] == "unclear"
    assert "too few to name a winner" in answer(results, "edges").headline


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"of": {"space": "lba"}}, "lab"),
        ({"of": {"levle": 1}}, "level"),
        (versus(1, 2, score="hieght"), "height"),
        (versus(1, 2, match="hieght"), "height"),
        (versus(1, 2, expct="level"), "expect"),
    ],
)
def test_a_misspelt_claim_is_an_error(claim, message):
    with pytest.raises(harness.UsageError, match=f"Claim A: .*Did you mean {message}"):
        known_effects({"A": claim})


@pytest.mark.slow
def test_each_thesis_claim_is_judged_and_states_its_section_and_procedure():
    ids, cells = [], {}
    for path in [
        *ROOT.glob("experiments/wesolkowski_*.yaml"),
        *ROOT.glob("experiments/colorimetric_*.yaml"),
    ]:
        results = harness.run(
            f"experiment={path.stem}",
            "data.count=2",
            "seed=0",
            *SMALL,
            track=False,
            report=False,
        )
        assert (
            results.extras["claims"]["effect"].notna().all()
            and (results.summary["status"] == "ok").all()
        )
        assert (results.extras["claims"][["section", "procedure"]] != "").all(axis=None)
        ids += [name.rstrip("abcd") for name in results.extras["claims"]["id"]]
        cells[path.stem] = len(results.summary)
    assert set(ids) == {
        *(f"W{number}" for number in (*range(1, 14), 15)),
        *(f"C{number}" for number in range(1, 12)),
    }
    assert len(cells) == 6 and cells["wesolkowski_clustering"] == 48


def test_the_answers_gains_and_its_line_of_python():
    common = ["algorithm=di_zenzo", "sigma=1.5", "scores=[fom]", "data.count=8", *SMALL]
    results = harness.run("space=lab,h1h2h3", *common, track=False, report=False)
    others = harness.run("space=rgb,gray", *common, track=False, report=False)
    words, best = answer(results, "edges"), results.summary.iloc[0]
    for control in others.summary.itertuples():
        gain = best["fom"] - control.fom
        way = "better" if gain >= 0 else "worse"
        (sentence,) = [each for each in words.details if f"({control.cell})" in each]
        assert f"its fom is {abs(gain):.3f} {way}" in sentence

    exec(words.python, names := {})
    figures = []
    for scene in (harness.staged_scene((0, i), 48, 36) for i in range(8)):
        edges = names["model"].predict(scene.pixels)
        figures.append(harness.pratt_fom(edges, scene.truths[0].edges(None)))
    assert np.mean(figures) == pytest.approx(best["fom_ods"], abs=0.002)


def test_compare_shows_what_changed(cli):
    # In smaller scenes any pixel is near a true edge, so noise costs little.
    scenes = ["data.count=8", "data.width=160", "data.height=120"]
    common = [*scenes, "--no-track", "--no-report"]
    cli("run", "space=rgb,lab", *common, "--out", "a")
    cli("run", "space=lab,gray", "data.noise=0.5", *common, "--out", "b")
    assert "data.noise: " in cli("compare", "a", "b")
    assert "Of 2 cells, 2 did not change." in cli("compare", "a", "a")
    table = harness.compare("a", "b").set_index("cell")
    assert dict(table["outcome"]) == {
        "sobel lab euclidean": "worse",
        "sobel gray euclidean": "added",
        "sobel rgb euclidean": "removed",
    }
    before, after = (
        harness.load_results(run).summary.set_index("space").loc["lab", "pratt"]
        for run in "ab"
    )
    assert table["change"].iloc[0] == pytest.approx(after - before)


def test_compare_refuses_a_score_that_was_measured_differently(cli):
    common = ["space=lab", "data.count=8", *SMALL, "--no-track", "--no-report"]
    cli("run", *common, "--out", "a")
    cli("run", *common, "fom.alpha=0.9", "--out", "b")
    printed = cli("compare", "a", "b", "--score", "fom", status=2)
    assert "measure fom differently" in printed
    assert "alpha:0.111" in printed and "alpha:0.9" in printed
