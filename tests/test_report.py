import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.report.rankings import ranking_table
from harness.report.tables import Table
from harness.results.claim_words import why

NAMES = ["<b>x", "=1+1", "a_b% $x$"]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    small = "data.count=6", "data.width=64", "data.height=48"
    harness.run("experiment=wesolkowski_edges", *small, out=out, track=False)
    return out / "report.html"


def test_the_page_is_whole_and_needs_no_network(page):
    html = page.read_text("utf-8")
    assert html.index("The best for edges is") < html.index("<table")
    assert "The images differ from ours" in html and "over 58 figures" in html
    assert all(
        link.startswith(("data:", "#", "tables/", "figures/"))
        for link in re.findall(r'(?:src|href)="([^"]*)"', html)
    )
    figures = {path.stem for path in page.parent.glob("figures/*.png")}
    assert figures == {path.stem for path in page.parent.glob("figures/*.pdf")}
    assert {
        "edges_heat_maps",
        "edges_fom_curves",
        "edges_quality_time",
        "edges_leaders",
        "reference",
    } <= figures
    assert {"claims.md", "claims.tex", "edges_ranking.md", "edges_ranking.tex"} <= set(
        os.listdir(page.parent / "tables")
    )


def test_the_report_is_a_function_of_the_stored_results(page, cli):
    shutil.copytree(
        page.parent,
        "copy",
        ignore=shutil.ignore_patterns(
            "report.html", "figures", "tables", ".harness", "*.csv"
        ),
    )
    cli("report", "copy")
    assert Path("copy/report.html").read_bytes() == page.read_bytes()
    assert "holds no results" in cli("report", "nowhere", status=2)


def test_names_stay_text(cli, folders):
    for old, name in zip("abc", NAMES, strict=True):
        for folder in ("photos", "truth"):
            Path(f"{folder}/{old}.png").rename(f"{folder}/{name}.png")
    for name in NAMES:
        shutil.copytree("truth", name)
    printed = cli(
        "score",
        *(f"--predictions={name}" for name in NAMES),
        "--truth",
        "truth",
        "--no-track",
        "--out",
        "out",
    )
    html, latex = (
        Path("out/report.html").read_text("utf-8"),
        Path("out/tables/edges_ranking.tex").read_text("utf-8"),
    )
    assert (
        "<b>x" not in html
        and "&lt;b&gt;x" in html
        and all(name in printed for name in NAMES)
    )
    assert r"a\_b\% \$x\$" in latex and r"\textless{}b\textgreater{}x" in latex
    assert "'=1+1" in list(pd.read_csv("out/summary.csv")["cell"]) and set(
        pd.read_parquet("out/trials.parquet")["image"]
    ) == set(NAMES)
    assert (
        Table("", "", "", pd.DataFrame({"a": ["x|<b>_y_ a_b"]}))
        .markdown()
        .endswith(r"| x\|\<b\>\_y\_ a_b |" + "\n")
    )


def test_every_score_is_explained_once_before_its_table(page):
    html = page.read_text("utf-8")
    assert html.count("<dt>fom</dt>") == html.count("<dt>fom_ods</dt>") == 1
    assert html.index("<dt>fom_ods</dt>") < html.index('<th class="n">fom_ods</th>')


def test_all_cells_are_listed_under_each_change_and_the_terminal_fits(cli):
    small = (
        "data.count=6",
        "data.width=48",
        "data.height=36",
        "--no-track",
        "--no-report",
    )
    printed = cli("run", "algorithm=kmeans,mpc", "change.noise=0.02,0.1", *small)
    table = ranking_table(harness.load_results("results/sweep"), "regions")
    assert list(table.frame["change"].value_counts()[:2]) == [2, 2]
    assert table.rows[-2][table.header.index("segments")] == "1"
    start, end = printed.index("Regions  "), printed.index("Signature")
    assert max(map(len, printed[start:end].splitlines())) <= 100


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (
            {"effect": 0.153, "low": 0.07, "high": 0.236, "least": 0, "most": 0.05},
            "a has 0.153 more fom (0.070 to 0.236). The claim needs more fom by under 0.05",
        ),
        (
            {
                "effect": 0.024,
                "low": 0.01,
                "high": 0.04,
                "score": "badness",
                "lower_is_better": True,
            },
            "a has 0.024 less badness (0.010 to 0.040). The claim needs less badness",
        ),
        (
            {"effect": -0.02, "low": -0.05, "high": 0.01, "least": -0.01},
            "a has 0.020 less fom (-0.010 to 0.050). The claim needs at most 0.01 less fom",
        ),
        (
            {
                "kind": "ratio",
                "effect": 3.2,
                "low": 2.5,
                "high": 4,
                "least": 5,
                "most": 20,
            },
            "a has 3.2 times the fom (2.5 to 4). The claim needs from 5 to 20 times",
        ),
    ],
)
def test_a_verdict_says_why_with_no_sign_to_read(row, words):
    usual = {"kind": "gain", "least": 0, "most": float("inf"), "score": "fom"}
    usual |= {"lower_is_better": False, "first": "a", "second": "b", "verdict": "fails"}
    assert (
        why(usual | row, 1, 1) == f"Against b, {words}, which this interval rules out."
    )


def test_compare_writes_a_page_and_replaces_nothing_else(page, cli):
    Path("mine.html").write_text("mine")
    folders = page.parent, page.parent
    assert "no comparison of ours" in cli(
        "compare", *folders, "--out", "mine.html", status=2
    )
    assert Path("mine.html").read_text() == "mine"
    for _ in range(2):
        assert "Of 58 cells, 58 did not change." in cli("compare", *folders)
    (written,) = Path("results/comparisons").iterdir()
    assert "Of 58 cells, 58 did not change." in written.read_text("utf-8")


@pytest.mark.slow
def test_a_report_of_large_noisy_photos_stays_under_5_mb(rng):
    photos = rng.integers(0, 256, (3, 200, 300, 3), np.uint8).repeat(3, 1).repeat(3, 2)
    truths = [np.indices(photos.shape[1:3])[0] // 300] * 3
    grid = (
        "space=rgb,lab,hsv",
        "algorithm=sobel,kmeans",
        "data.truth=labels",
        "scores=[pratt]",
    )
    harness.run(*grid, images=list(photos), truth=truths, track=False)
    assert Path("results/sweep/report.html").stat().st_size < 5e6


def test_results_of_format_1_open_whole(cli):
    shutil.copytree(Path(__file__).parent / "stored/format_1", "old")
    results = harness.load_results("old")
    assert len(results.trials) == 24 and set(results.extras) == {
        "claims",
        "tuning",
        "controls",
    }
    cli("report", "old")
    html = Path("old/report.html").read_text("utf-8")
    assert "The best for regions is kmeans h1h2h3 euclidean" in html
    assert f"expect ari {results.tuned('regions')['held_out']:.3f}" in html


def test_results_of_format_2_open_whole(cli):
    shutil.copytree(Path(__file__).parent / "stored/format_2", "old")
    results = harness.load_results("old")
    assert len(results.trials) == 36 and len(results.examples) and results.charts
    assert set(results.extras) == {"tuning", "leaders", "controls"}
    cli("report", "old")
    html = Path("old/report.html").read_text("utf-8")
    assert "The best for classes is gaussian lab" in html and "iou 0.848" in html
    scene = harness.staged_scene((0, 0), width=64, height=48)
    for family in ("classes", "edges", "regions"):
        found = harness.load_model("old", finds=family).predict(scene.pixels)
        assert found.shape[:2] == (48, 64) and len(np.unique(found)) > 1


def test_results_of_format_3_open_whole(cli):
    shutil.copytree(Path(__file__).parent / "stored/format_3", "old")
    results = harness.load_results("old")
    assert results.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    cli("report", "old")
    assert "keeps each sub-directory in one fold" in Path("old/report.html").read_text(
        "utf-8"
    )
    scene = harness.staged_scene(0, width=64, height=48)
    for family in ("classes", "edges", "regions"):
        model = harness.load_model("old", finds=family)
        assert model.read_options == {"bands": [3, 2, 1]}
        assert len(np.unique(model.predict(scene.pixels))) > 1
