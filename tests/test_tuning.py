from pathlib import Path

import numpy as np
import pytest
import reference

import harness
from harness.data.changes import changed
from harness.results.answer import answer

QUICK = {"track": False, "report": False}
SMALL = ["data.width=48", "data.height=36"]


def test_leaving_one_out_agrees_with_doing_it_by_hand():
    scenes = [harness.staged_scene((0, i), 48, 36) for i in range(6)]
    curves = np.array(
        [
            np.concatenate(
                [
                    reference.pratt_curve(
                        harness.edge_strength(s.pixels, "lab", smooth=size),
                        [s.truths[0].edges(None)],
                        1 / 9,
                    )
                    for size in (1, 3, 5)
                ]
            )
            for s in scenes
        ]
    )
    expected = np.mean(
        [curve[(curves.sum(axis=0) - curve).argmax()] for curve in curves]
    )
    results = harness.run(
        "space=lab",
        "smooth=1,3,5",
        "scores=[fom]",
        "tune.folds=6",
        "data.count=6",
        *SMALL,
        **QUICK,
    )
    tuned = results.tuned("edges")
    assert (tuned["held_out"], tuned["in_sample"]) == pytest.approx(
        (expected, curves.mean(axis=0).max()), abs=1e-5
    )
    headline = answer(results, "edges").headline
    assert f"On new photos like these, expect fom_ods {expected:.3f}" in headline


def test_the_best_of_many_useless_cells_is_not_flattered():
    @harness.algorithm
    def lottery(image, ticket=0):
        return np.full(
            image.shape,
            np.random.default_rng(
                [ticket, int(1000 * abs(image.planes[0].sum()))]
            ).random(),
        )

    @harness.scorer(truth="none")
    def luck(trial):
        return trial.prediction[0, 0]

    sweep = (
        "algorithm=lottery",
        "space=glob([*rgb,*lab,*uv,hs*])",
        "ticket=range(40)",
        "scores=[luck]",
        "tune.folds=5",
    )
    tuning = harness.run(*sweep, "data.count=20", *SMALL, **QUICK).extras["tuning"]
    assert (
        tuning["held_out"].mean() == pytest.approx(0.5, abs=0.06)
        and tuning["in_sample"].mean() > 0.6
    )


def test_every_space_gets_the_same_tries():
    Path("study.yaml").write_text(
        "algorithm: canny\n"
        "grid:\n"
        "- {space: [rgb, lab], sigma: [1, 2, 3, 4]}\n"
        "- {space: gray, sigma: [1, 2, 3]}\n"
    )
    for budget, tries in (("null", 3), (2, 2)):
        summary = harness.run(
            "tune.folds=2",
            f"tune.budget={budget}",
            "data.count=2",
            *SMALL,
            experiment="study.yaml",
            **QUICK,
        ).summary
        settings = summary.groupby("space")["params"].agg(frozenset)
        assert (
            list(settings.map(len)) == [tries] * 3
            and settings["rgb"] == settings["lab"]
        )


def test_one_split_chooses_and_another_reports(public):
    public("BSDS500")
    sweep = (
        "algorithm=canny",
        "sigma=1,3",
        "scores=[bsds]",
        "bsds.thresholds=19",
        "data=bsds500",
        "data.limit=4",
    )
    val = harness.run(*sweep, "data.split=val", **QUICK).summary.iloc[0]
    results = harness.run(*sweep, "tune.split=val", **QUICK)
    tuned = results.tuned("edges")
    assert tuned["cell"] == val["cell"] and tuned["threshold"] == pytest.approx(
        val["ods_threshold"], abs=0.05
    )
    assert (
        tuned["held_out"]
        <= results.summary.set_index("cell").loc[tuned["cell"], "ods"] + 1e-6
    )
    assert results.images[0] == "100007"


def light(sample):
    return reference.linear(sample.pixels / 255)


def test_changes_do_what_they_say():
    scene = harness.staged_scene(1, shadows=0, highlights=0, dark=0)
    before, inner = (
        light(scene),
        (scene.pixels > 60).all(axis=2) & (scene.pixels < 170).all(axis=2),
    )
    assert np.median(
        light(changed(scene, 0, exposure=-1))[inner] / before[inner]
    ) == pytest.approx(0.5, abs=0.01)
    assert np.median(
        light(changed(scene, 0, cast=1))[inner] / before[inner], axis=0
    ) == pytest.approx([2**0.5, 1, 2**-0.5], abs=0.01)
    assert (changed(scene, 0, noise=0.05).pixels / 255 - scene.pixels / 255)[
        inner
    ].std() == pytest.approx(0.05, rel=0.03)
    shaded, glinting = changed(scene, 0, shadow=0.6), changed(scene, 0, highlight=0.3)
    assert np.median(
        (light(shaded) / np.maximum(before, 1e-9))[inner & shaded.lighting.shadows]
    ) == pytest.approx(0.4, abs=0.01)
    added = (light(glinting) - before)[inner]
    assert added.max() > 0.2 and np.ptp(added, axis=1).max() < 0.015
    errors = [
        abs(changed(scene, 0, jpeg=quality).pixels / 255 - scene.pixels / 255).mean()
        for quality in (10, 90)
    ]
    assert errors[0] > 1.5 * errors[1] > 0
    assert (
        harness.edge_strength(changed(scene, 0, blur=3).pixels).max()
        < 0.7 * harness.edge_strength(scene.pixels).max()
    )


def test_shadows_fool_the_euclidean_distance_and_not_the_angle():
    overrides = (
        "distance=euclidean,angle",
        "change.shadow=0,0.9",
        "data.count=3",
        "data.shadows=0",
        "data.dark=0",
    )
    results = harness.run(*overrides, track=False)
    false = results.summary.set_index("cell")["false_in_shadows"]
    assert (
        false["sobel rgb euclidean change.shadow=0.9"]
        > 300
        > 30
        > false["sobel rgb angle change.shadow=0.9"]
    )
    assert false["sobel rgb euclidean"] == 0 and list(results.summary["rank"]) == [
        1,
        2,
        1,
        2,
    ]
    assert {"edges_robustness.png", "edges_false_edges.png"} <= {
        path.name for path in Path("results/sweep/figures").iterdir()
    }


def test_measured_invariances_are_those_of_theory(scenes):
    trials = harness.sweep(
        scenes[0][0],
        space=["rgb", "nrgb", "h1h2h3", "l1l2l3"],
        distance=["euclidean", "angle"],
        scores=["invariance"],
    )
    ignores = trials.set_index(["space", "distance"])[["shading", "highlight"]] < 0.01
    assert ignores.to_numpy().tolist() == [
        [False, False],
        [True, False],
        [True, False],
        [True, False],
        [False, True],
        [True, True],
        [True, True],
        [True, True],
    ]
