"""A new scorer is one file, and a new family one folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import harness
from harness.scores.declaration import SCORERS

SCORER = '''
import numpy as np
import harness
from harness.scores.declaration import Score, Threshold, scorer
from harness.scores.charts import Chart, Series
from harness.scores.trial import Scores

LEVELS = np.linspace(0.1, 1.5, 15)


def overlap(counts):
    return counts[..., 0] / counts[..., 1]


def curves(ranking):
    series = [Series(c.name, LEVELS, overlap(c.tally.reshape(-1, 2))) for c in ranking.leaders]
    return Chart("overlap", "Overlap against threshold", series)


@scorer(
    judges="edges",
    columns=[
        Score("jaccard", "Both over either.", pooled=True),
        Score("mean_jaccard", pooled=True),
    ],
    pool=lambda tally: {"mean_jaccard": overlap(tally.reshape(-1, 2)).mean()},
    threshold=Threshold("jaccard", LEVELS, lambda t: t.reshape(*t.shape[:-1], -1, 2), overlap),
    chart=curves,
)
def edge_overlap(trial):
    """The overlap of found and true edge pixels."""
    true = trial.truths[0].edges(trial.valid)
    found = [trial.prediction >= level for level in LEVELS]
    return Scores({}, [[(each & true).sum(), (each | true).sum()] for each in found])
'''
FAMILY = '''
"""A family that says which pixels are bright."""
from harness.core import pictures
from harness.core.family import Family, Prediction, register_family
from harness.core.registry import algorithm
from harness.scores.declaration import scorer


def pipeline(run, method, smooth: int = 1):
    return Prediction("masks", run(smooth)[1])


@algorithm(finds="masks")
def bright(image, level: float = 0.5):
    """The pixels above a level."""
    return image.pixels[..., 0] > level


@scorer(judges="masks", columns="hits", usual=lambda truth, is_changed: True)
def hits(trial):
    """The share of pixels that are right."""
    return (trial.prediction == (trial.true_labels[0] > 2)).mean()


register_family(
    Family(
        "masks", "mask", pipeline, ranked_by=("hits",), usual_grid=lambda truth: [],
        baselines=(), advice="", overlay=pictures.edges_over,
        picture=lambda photo, mask: pictures.edge_picture(mask),
        truth_picture=lambda photo, labels, edges: pictures.edge_picture(labels > 2),
    )
)
'''
SMALL = ["data.count=6", "data.width=48", "data.height=36"]


def test_a_plugin_scorer_with_a_pooled_score_a_threshold_and_a_figure(cli, monkeypatch):
    Path("mine.py").write_text(SCORER)
    grid = "space=rgb,h1h2h3,gray", "scores=[edge_overlap]", *SMALL
    printed = cli("run", "--plugin", "mine.py", *grid, "--no-track", "--no-report")
    assert "expect jaccard" in printed and "jaccard: Both over either." in printed

    monkeypatch.delitem(SCORERS.entries, "edge_overlap")  # The rest needs no scorer.
    cli("report", "results/sweep")
    assert Path("results/sweep/figures/edges_overlap.png").exists()
    model, both, either = harness.load_model("results/sweep"), 0, 0
    for scene in (harness.staged_scene((0, i), 48, 36) for i in range(6)):
        found, true = model.predict(scene.pixels), scene.truths[0].edges(None)
        both, either = both + (found & true).sum(), either + (found | true).sum()
    best = harness.load_results("results/sweep").best("edges")
    assert both / either == pytest.approx(best["jaccard"]) == pytest.approx(model.score)
    assert best["mean_jaccard_low"] < best["mean_jaccard"] < best["jaccard"]


@pytest.mark.slow
def test_a_new_file_in_scores_and_a_new_folder_in_methods_need_no_other_change():
    for name in ("harness", "conf"):
        shutil.copytree(ROOT / name, name)
    Path("harness/scores/overlap.py").write_text(SCORER)
    Path("harness/methods/masks").mkdir()
    Path("harness/methods/masks/__init__.py").write_text(FAMILY)
    grid = (
        "algorithm=sobel,bright",
        "level=0.3,0.6",
        "scores=[edge_overlap,hits]",
        *SMALL,
    )
    command = [sys.executable, "-m", "harness", "run", *grid, "--no-track", "--jobs=1"]
    printed = subprocess.check_output(command, text=True)
    assert "scores jaccard" in printed and "The best for masks is bright" in printed
    assert "mask = model.predict(rgb)" in Path("results/sweep/report.html").read_text(
        "utf-8"
    )


def test_no_score_is_named_outside_the_scorers():
    """But for each family's choice of ranking score, and the reading of old results."""
    common_words = {"f", "segments", "shading", "highlight", "cast"}
    names = {
        name for each in SCORERS.all().values() for name in each.scores
    } - common_words
    quoted = re.compile(f'"({"|".join(names)})"')
    for path in (ROOT / "harness").rglob("*.py"):
        if "scores" not in path.parts and path.name not in (
            "family.py",
            "migration.py",
        ):
            code = re.sub(r'""".*?"""', "", path.read_text("utf-8"), flags=re.S)
            assert not quoted.search(code), path


def test_one_call_takes_arrays_with_every_option_and_results_show_as_a_table(scenes):
    def mine(image):
        return np.abs(np.gradient(image.pixels[..., 0], axis=1))

    options = {
        "scores": ["bsds"],
        "rank_by": "ap",
        "tune": {"folds": 3},
        "thresholds": 9,
    }
    results = harness.sweep(
        *scenes, algorithm=["canny", mine], full_output=True, **options
    )
    assert (
        results.summary["ap"].is_monotonic_decreasing
        and results.tuned("edges")["score"] == "ods"
    )
    assert "mine rgb euclidean" in repr(results) and "<table" in results._repr_html_()
    assert list(Path().iterdir()) == []
