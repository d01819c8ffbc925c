"""Selection of a configuration on each image, and the texts of a claim."""

from pathlib import Path

import numpy as np
import pytest
import yaml

import harness

OVERRIDES = ["data.width=48", "data.height=36", "data.count=8"]
GROWING, MERGING = {"algorithm": "region_growing"}, {"algorithm": "split_merge"}


def run_claim(report=False, **claim):
    study = {
        "grid": [GROWING | {"threshold": [0.3, 1]}, MERGING | {"merge": [0.2, 0.5, 1]}],
        "scores": ["error_vector"],
        "claims": {"A": {"of": GROWING, "against": MERGING} | claim},
    }
    Path("study.yaml").write_text(yaml.safe_dump(study))
    return harness.run(*OVERRIDES, experiment="study.yaml", track=False, report=report)


def list_trials_by_image(results):
    for _, trials in results.trials.groupby("image"):
        is_growing = trials["algorithm"] == "region_growing"
        yield trials[is_growing], trials[~is_growing]


def test_select_by_scores_the_run_that_another_score_selects():
    results = run_claim(score="overall", take="best", select_by="badness")
    sides = list(list_trials_by_image(results))

    def compute_gain(criterion):
        first, second = np.transpose(
            [
                [side.loc[side[criterion].idxmin(), "overall"] for side in pair]
                for pair in sides
            ]
        )
        return np.mean(second - first)

    assert results.extras["claims"]["effect"][0] == pytest.approx(
        compute_gain("badness")
    )
    assert compute_gain("badness") != pytest.approx(compute_gain("overall"))


def test_match_takes_the_configuration_with_the_nearest_ratio():
    results = run_claim(score="badness", match="segments")
    gains = []
    for first, second in list_trials_by_image(results):
        log_ratios = np.log(second["segments"] / first["segments"].mean())
        nearest = second.loc[log_ratios.abs().idxmin()]
        gains.append(nearest["badness"] - first["badness"].mean())
    assert results.extras["claims"]["effect"][0] == pytest.approx(np.mean(gains))


def test_a_title_omits_a_key_of_the_other_side():
    results = run_claim(score="badness", apart="threshold")
    assert set(results.extras["comparisons"]["second"]) == {"split_merge"}


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"select_by": "overall"}, "requires 'take: best'"),
        ({"at_least": 0.2, "at_most": 0.1}, "must be less than at_most"),
    ],
)
def test_contradictory_keys_are_refused(claim, message):
    with pytest.raises(harness.UsageError, match=message):
        run_claim(score="badness", **claim)


def test_the_report_shows_section_and_procedure_as_text():
    run_claim(report=True, score="badness", section=6.2, procedure="${k} <b>starts")
    page = Path("results/study/report.html").read_text("utf-8")
    assert "(6.2)" in page and "Procedure: ${k} &lt;b&gt;starts" in page
