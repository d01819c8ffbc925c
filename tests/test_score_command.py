from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import io

import harness
from harness.core.borders import label_boundary
from harness.methods.edges.thinning import thin

QUICK = ["--truth", "truth", "--no-track", "--no-report"]


def save(folder, maps, suffix=".png", key="E"):
    Path(folder).mkdir(parents=True)
    for name, values in zip("abc", maps, strict=True):
        path = f"{folder}/{name}{suffix}"
        if suffix == ".mat":
            io.savemat(path, {key: values})
        elif suffix == ".npy":
            np.save(path, values)
        else:
            Image.fromarray(values).save(path)
    return ["--predictions", folder]


def summary():
    return harness.load_results("results/score").summary.set_index("cell")


@pytest.fixture
def levels(scenes, folders):
    maps = [
        harness.edge_strength(photo, "lab", algorithm="canny") for photo in scenes[0]
    ]
    return [np.rint(255 * each / each.max()).astype(np.uint8) for each in maps]


def test_every_encoding_of_a_strength_map_scores_the_same(cli, levels):
    flags = save("8", levels) + save(
        "16", [each.astype(np.uint16) * 257 for each in levels]
    )
    flags += save("rgb", [np.dstack([each] * 3) for each in levels])
    flags += save("npy", [each[None] / 255 for each in levels], ".npy") + save(
        "mat", [each / 255 for each in levels], ".mat"
    )
    printed = cli(
        "score", *flags, "--truth", "truth", "--images", "photos", "--no-track"
    )
    assert (
        len(summary()) == 5
        and summary()["ods"].nunique() == 1
        and summary()["ods"].iloc[0] > 0
    )
    assert (
        "Warning" not in printed
        and "bsds|thresholds:99|tolerance:0.0075|thin:true|nms:false" in printed
    )
    assert np.loadtxt("results/score/eval/npy/eval_bdry.txt")[3] == pytest.approx(
        summary()["ods"].iloc[0], abs=1e-5
    )
    assert Path("results/score/figures/edges_precision_recall.pdf").is_file()


def test_label_maps_and_stacks_get_region_scores(cli, scenes, folders):
    truths, palette = (
        scenes[1],
        np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8),
    )
    cells = [np.empty((1, 2), object) for _ in truths]
    for cell, truth in zip(cells, truths, strict=True):
        cell[0, 0], cell[0, 1] = truth // 2, truth
    flags = save("grey", truths) + save("colour", [palette[each] for each in truths])
    flags += save("npy", [1000 * each.astype(int) for each in truths], ".npy") + save(
        "segs", cells, ".mat", "segs"
    )
    cli("score", *flags, *QUICK)
    assert (summary()[["ods", "covering_ods", "pri_ods"]] == 1).all(axis=None) and (
        summary()["voi_ods"] == 0
    ).all()
    assert summary().loc["segs", "ods_threshold"] == 2


def test_inverted_maps_are_refused_until_an_option_says_which_they_are(cli, levels):
    flags = save("plain", levels) + save("dark", [255 - each for each in levels])
    assert "dark: these maps look inverted" in cli("score", *flags, *QUICK, status=2)
    cli("score", *flags, *QUICK, "--invert")
    assert summary().loc["dark", "ods"] == pytest.approx(
        summary().loc["plain", "ods"], abs=0.002
    )
    assert "wrong polarity" in cli("score", *flags, *QUICK, "--no-invert")


def test_empty_predictions_get_the_worst_score_and_maps_of_0_and_1_are_binary(
    cli, scenes, folders
):
    flags = save("empty", [0 * each for each in scenes[1]]) + save(
        "ones", [label_boundary(each).astype(np.uint8) for each in scenes[1]]
    )
    cli("score", *flags, *QUICK)
    assert dict(summary()["ods"]) == {"ones": 1, "empty": 0}


def test_all_problems_are_listed_before_any_work(cli, levels):
    flags = save("maps", [levels[0].T, levels[1], levels[2]])
    Path("maps/b.png").write_bytes(Path("maps/b.png").read_bytes()[:200])
    Path("maps/c.png").rename("maps/d.png")
    printed = cli("score", *flags, *QUICK, status=2)
    assert all(
        part in printed
        for part in (
            "transposed",
            "b.png: cannot be read",
            "d: no truth",
            "c.png: no prediction",
        )
    )
    assert not Path("results").exists()


def test_a_subset_must_be_asked_for(cli, levels):
    flags = save("maps", levels)
    Path("maps/c.png").unlink()
    assert "--subset" in cli("score", *flags, *QUICK, status=2)
    cli("score", *flags, *QUICK, "--subset")
    assert summary()["n"].item() == 2


def test_thick_drawn_truth_scores_as_its_thinned_form(cli, scenes, levels):
    flags = [*save("maps", levels), "--no-track", "--no-report"]
    save("thick", [label_boundary(each) for each in scenes[1]])
    save("thin", [thin(label_boundary(each)) for each in scenes[1]])
    for name in ("thick", "thin"):
        cli("score", *flags, "--truth", name, "--out", f"results/{name}")
    thick, thinned = (harness.load_results(f"results/{n}") for n in ("thick", "thin"))
    assert thick.summary["ods"].item() == thinned.summary["ods"].item()
    assert "Warning" not in cli("score", *flags, "--truth", "thin")
