import json
import tracemalloc
from dataclasses import make_dataclass
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from hydra.core.config_store import ConfigStore
from pandas.testing import assert_frame_equal
from scipy import stats

import harness
from harness.results.statistics.intervals import mean_interval

QUICK = ["--no-track", "--no-report", "--out", "out"]
SMALL = ["data.count=2", "data.width=48", "data.height=32"]


def cells(cli, *arguments):
    cli("run", *QUICK, *SMALL, *arguments)
    return sorted(pd.read_csv("out/summary.csv")["cell"])


def test_the_result_files_keep_their_contract(cli, folders):
    printed = cli(
        "run", *folders, *QUICK, "-m", "space=rgb,gray", "distance=euclidean,angle"
    )
    trials, summary = (
        pd.read_parquet("out/trials.parquet"),
        pd.read_csv("out/summary.csv"),
    )
    assert list(trials)[:10] == [
        "image",
        "space",
        "distance",
        "algorithm",
        "params",
        "seed",
        "status",
        "reason",
        "seconds",
        "fom",
    ]
    assert list(trials["image"]) == list("aaaabbbbcccc")
    assert_frame_equal(
        pd.read_csv("out/trials.csv")[["image", "fom"]], trials[["image", "fom"]]
    )
    assert list(summary["status"]) == ["ok", "ok", "ok", "skipped"]
    scored = summary[:3].set_index(["space", "distance"])
    means = trials.groupby(["space", "distance"])["fom"].mean().dropna()
    assert dict(scored["fom"]) == pytest.approx(dict(means))
    assert scored["pratt"].is_monotonic_decreasing
    assert (scored["fom_low"] <= scored["fom"]).all()
    assert (scored["fom_ods"] <= scored["fom"]).all()
    assert "one channel has no direction" in printed and summary["cell"][0] in printed


def test_the_edge_study_is_table_6(cli):
    cli("run", "experiment=wesolkowski_edges", *QUICK, *SMALL)
    ours = harness.load_results("out")
    table = pd.read_csv(
        ROOT / "experiments/reference/wesolkowski_table6_fom.csv", comment="#"
    ).fillna(0)
    params = pd.json_normalize(ours.summary["params"].map(json.loads))[
        ["distance.offset", "distance.slope"]
    ].fillna(0)
    planned = pd.concat(
        [ours.summary[["algorithm", "distance", "space"]], params], axis=1
    )
    assert set(table.iloc[:, :5].itertuples(index=False, name=None)) <= set(
        planned.itertuples(index=False, name=None)
    )
    assert len(table) == len(planned) == 58
    assert ours.manifest["config"]["fom"] == {"alpha": 0.9}


def test_hydras_grammar(cli):
    assert cells(cli, "distance=glob(angle*,exclude=*ed)") == [
        "sobel rgb angle",
        "sobel rgb angle_radians",
    ]
    assert (
        cells(cli, "space=rgb,rgb,lab")
        == cells(cli, "space=[lab,rgb]")
        == ["sobel lab euclidean", "sobel rgb euclidean"]
    )
    assert cells(cli, "algorithm=sobel,canny", "algorithm.sigma=range(1,3)") == [
        "canny rgb euclidean",
        "canny rgb euclidean sigma=2.0",
        "sobel rgb euclidean",
    ]


def test_an_algorithm_tied_to_one_distance_runs_once(cli):
    assert cells(cli, "algorithm=di_zenzo", "distance=angle,euclidean,manhattan") == [
        "di_zenzo rgb euclidean"
    ]
    cells(cli, "algorithm=di_zenzo", "distance=angle,manhattan")
    assert list(pd.read_csv("out/summary.csv")["status"]) == ["skipped"]


def test_an_override_replaces_that_axis_of_an_experiment(cli):
    found = cells(
        cli, "experiment=wesolkowski_edges", "space=lab", "distance=euclidean"
    )
    assert found == [
        f"{name} lab euclidean"
        for name in (
            "canny",
            "difference_vector",
            "roberts",
            "sobel",
            "vector_gradient",
        )
    ]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("space=lba", "Did you mean lab"),
        ("spcae=lab", "Did you mean space"),
        ("algorithm.smoth=1", "Did you mean algorithm.smooth"),
        ("algorithm.smooth=2", "one of 1, 3"),
        ("distance=glob(zz*)", "matches no distance"),
        ("experiment=wesolkowski_edge", "wesolkowski_edges"),
        ("data=stage", "Did you mean staged"),
        ("data.nois=0", "Did you mean noise"),
        ("fom.alpah=1", "Did you mean alpha"),
        ("fom.alpha=-1", "at least 0"),
        ("fom.alpha=1,2", "takes one value"),
        ("scores=[fmo]", "Did you mean fom"),
        ("rank_by=fon", "Did you mean fom"),
        ("grid=3", "list of blocks"),
        ("seed=a", "whole number"),
        ("photos/é", "--images"),
        ("seed=range(1000000000000)", "limits.trials"),
        ("--truth=.", "needs --images"),
    ],
)
def test_a_mistake_is_an_error_before_any_work(cli, argument, message):
    assert message in cli("run", *QUICK, argument, status=2)
    assert not Path("out").exists()


def test_a_trial_that_raises_is_a_failed_row_and_its_cell_is_not_ranked(
    cli, folders, scenes
):
    @harness.algorithm
    def fussy(image):
        if np.allclose(image.photo.rgb, scenes[0][1] / 255):
            raise RuntimeError("not this one")
        return harness.edge_strength(image.photo.rgb, "lab")

    assert "RuntimeError: not this one" in cli(
        "run", *folders, *QUICK, "algorithm=fussy,sobel", status=1
    )
    results = harness.load_results("out")
    assert list(results.trials["status"]) == ["ok", "ok", "failed", "ok", "ok", "ok"]
    row = results.summary.set_index("algorithm").loc["fussy"]
    assert (row["status"], row["n"], row["failed"]) == ("failed", 2, 1)
    assert row[["rank", "fom", "fom_ods"]].isna().all()


def test_results_depend_neither_on_the_workers_nor_on_the_other_cells(scenes):
    grid = {
        "space": ["rgb", "pca", "hsi"],
        "distance": ["euclidean", "angle"],
        "algorithm": ["sobel", "canny", "difference_vector"],
        "smooth": [1, 3],
    }
    one, many = (
        harness.sweep(*scenes, jobs=jobs, **grid).drop(columns="seconds")
        for jobs in (1, 5)
    )
    assert_frame_equal(one, many, check_exact=True)
    for row in one[(one["image"] == "1") & (one["status"] == "ok")].itertuples():
        alone = harness.sweep(
            scenes[0][1],
            scenes[1][1],
            space=row.space,
            distance=row.distance,
            algorithm=row.algorithm,
            **json.loads(row.params),
        )
        assert alone["fom"].item() == row.fom


def test_a_manifest_runs_its_sweep_again(cli):
    cli("run", *QUICK, *SMALL, "algorithm=canny", "sigma=1,2", "fom.alpha=0.5")
    cli("run", *QUICK, "--out", "again", "--experiment", "out/manifest.json")
    assert_frame_equal(
        *(
            harness.load_results(name).trials.drop(columns="seconds")
            for name in ("out", "again")
        )
    )


@pytest.mark.slow
def test_memory_does_not_grow_with_the_number_of_images():
    def peak(count):
        tracemalloc.start()
        harness.run(
            "space=lab",
            f"data.count={count}",
            jobs=1,
            report=False,
            track=False,
            quiet=True,
        )
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(3)
    assert peak(40) < 1.3 * peak(4)


def test_intervals_agree_with_scipy(rng):
    values = rng.gamma(2, size=(40, 3))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    interval = mean_interval(values)
    np.testing.assert_allclose([interval.low, interval.high], expected)


def test_a_sweep_inside_a_hydra_program_leaves_its_hydra_as_it_was(monkeypatch):
    # So that it is removed afterwards.
    monkeypatch.setitem(ConfigStore.instance().repo, "config.yaml", None)
    ConfigStore.instance().store(
        "config", make_dataclass("Training", [("rate", float, 0.1)])
    )
    with hydra.initialize(version_base="1.2"):
        results = harness.run("space=lab", "data.count=1", track=False, report=False)
        assert list(results.summary["space"]) == ["lab"]
        assert hydra.compose("config", ["rate=0.5"]) == {"rate": 0.5}
