"""No user's method or option may silently change a score that is not its own."""

import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import ndimage

import harness
from harness.methods.edges.operators import sobel
from harness.scores.berkeley.boundaries import BoundaryCounts, even_thresholds
from harness.scores.berkeley.pooling import pool, tally_of

pytestmark = pytest.mark.slow

MINE = """
import harness

@harness.algorithm
def mine(image):
    return harness.edge_strength(image.photo.rgb, "SPACE")

@harness.algorithm
def through_its_name(image):
    return harness.edge_strength(image.photo.rgb, algorithm="mine")
"""


def stored_trials(*overrides, **options):
    options = {"images": "photos", "truth": "truth", "out": "out"} | options
    results = harness.run(*overrides, track=False, report=False, quiet=True, **options)
    assert (results.trials["status"] == "ok").all(), results.trials["reason"][0]
    return results.trials


@pytest.mark.parametrize(
    ("cell", "backend"),
    [
        (("algorithm=watershed", "operator=mine"), "threads"),
        pytest.param(
            ("algorithm=watershed", "operator=mine"),
            "processes",
            marks=pytest.mark.slow,
        ),
        (("algorithm=through_its_name",), "threads"),
    ],
)
def test_an_edit_to_a_method_that_is_only_named_is_noticed(cell, backend, folders):
    scores = []
    for space in ("rgb", "gray"):
        Path("lab.py").write_text(MINE.replace("SPACE", space))
        scores.append(stored_trials(*cell, plugin="lab.py", backend=backend)["pratt"])
    afresh = stored_trials(*cell, plugin="lab.py", out="afresh")["pratt"]
    assert list(scores[0]) != list(scores[1]) == list(afresh)


def test_an_operator_that_is_defined_anew_is_the_one_that_floods(scenes):
    found = []
    for space in ("rgb", "nrgb"):
        harness.algorithm(
            partial(lambda s, image: harness.edge_strength(image.photo.rgb, s), space),
            name="mine",
        )
        found.append(
            harness.segment(scenes[0][0], algorithm="watershed", operator="mine")
        )
    assert not np.array_equal(*found)


@dataclass
class EdgeNet:
    """An object with state, which reads its weights as it runs."""

    power: float

    def __call__(self, image):
        weights = np.loadtxt("weights.txt")
        return harness.edge_strength((image.photo.rgb * weights) ** self.power)


def test_an_objects_state_and_its_files_are_part_of_its_identity(folders):
    Path("weights.txt").write_text("1 1 1")
    net = harness.algorithm(EdgeNet(power=1), files="weights.txt")
    seen = [tuple(stored_trials(algorithm=net)["seconds"]) for _ in range(2)]
    assert seen[0] == seen[1]  # Nothing changed, so nothing was computed.
    scores = [tuple(stored_trials("algorithm=edge_net")["pratt"])]
    net.power = 3
    scores.append(tuple(stored_trials(algorithm=net)["pratt"]))
    Path("weights.txt").write_text("1 0 0")
    scores.append(tuple(stored_trials(algorithm=net)["pratt"]))
    assert len(set(scores)) == 3


def test_methods_that_write_to_what_they_are_given_harm_no_other_trial(scenes):
    @harness.scorer
    def a_vandal(trial):
        arrays = (
            trial.true_labels[0],
            trial.prediction,
            trial.photo.pixels,
            trial.photo.planes,
        )
        for array in (*arrays, trial.valid):
            array[:30] = 0
        return 0

    @harness.algorithm
    def another(image):
        for array in (image.planes, image.photo.pixels, image.photo.planes):
            array[:30] = 0
        return np.zeros(image.shape)

    photos, truths = scenes[0], [labels.copy() for labels in scenes[1]]
    for labels in truths:
        labels[-12:, :12] = 255
    before = [each.copy() for each in (*photos, *truths)]
    scores = ["regions", "pratt", "error_vector"]
    options = {"space": ["rgb", "lab"], "smooth": 1, "ignore": 255, "jobs": 1}
    clean = harness.sweep(
        photos, truths, algorithm=["kmeans", "sobel"], scores=scores, **options
    )
    mixed = harness.sweep(
        photos,
        truths,
        algorithm=["another", "kmeans", "sobel"],
        scores=["a_vandal", *scores],
        **options,
    )
    assert (mixed["status"] == "ok").all()
    others = mixed[mixed["algorithm"] != "another"].reset_index()
    assert_frame_equal(
        others[["ari", "pratt", "badness"]], clean[["ari", "pratt", "badness"]]
    )
    for array, copy in zip((*photos, *truths), before, strict=True):
        assert_array_equal(array, copy)


def miscount(trial):
    return abs(len(np.unique(trial.prediction)) - len(np.unique(trial.true_labels[0])))


@pytest.mark.parametrize(
    ("decorator", "options", "message"),
    [
        (harness.algorithm, {"finds": "region"}, "Did you mean regions"),
        (harness.algorithm, {"distance": "eucldian"}, "Did you mean euclidean"),
        (harness.algorithm, {"space": "lab"}, "one of any, none"),
        (harness.algorithm, {"thin": "yes"}, "true or false"),
        (harness.algorithm, {"files": "absent.npy"}, "does not exist"),
        (harness.algorithm, {"name": "a b"}, "letters, digits"),
        (harness.space, {"hue": "first"}, "true or false"),
        (harness.distance, {"needs": "rgb"}, "must be a function"),
        (harness.scorer, {"judges": "region"}, "Did you mean regions"),
        (harness.scorer, {"truth": "label"}, "one of any, labels"),
        (harness.scorer, {"columns": "a,b"}, "no comma"),
        (harness.scorer, {"columns": harness.Score("a", pooled=True)}, "needs a pool"),
    ],
)
def test_a_wrong_option_of_a_decorator_is_refused_and_registers_nothing(
    decorator, options, message
):
    with pytest.raises(harness.UsageError, match=message):
        decorator(miscount, **options)
    assert "miscount" not in set(harness.list_methods()["name"])


def test_lower_takes_one_name_and_a_misspelt_one_crowns_nothing(scenes):
    grid = {
        "algorithm": "kmeans",
        "k": [6, 60],
        "scores": ["miscount"],
        "full_output": True,
    }
    harness.scorer(miscount, judges="regions", lower="miscount")
    assert harness.sweep(*scenes, **grid).best("regions")["cell"].endswith("k=6")
    harness.scorer(miscount, judges="regions", lower=("miscont",))
    summary = harness.sweep(*scenes, **grid).summary
    assert (
        summary["reason"]
        .str.contains("declares 'miscont', but returned miscount")
        .all()
    )


def test_an_option_goes_to_the_scorers_and_methods_that_were_chosen(scenes):
    @harness.scorer
    def echo(trial, alpha=1.0, sigma=1.0):
        return {"alpha_seen": alpha, "sigma_seen": sigma}

    photo, labels = scenes[0][0], scenes[1][0]
    row = harness.sweep(photo, labels, scores=["echo"], alpha=0.25, sigma=3).iloc[0]
    assert (row["alpha_seen"], row["sigma_seen"]) == (0.25, 3)
    with pytest.raises(harness.UsageError, match="'tolerance'"):
        harness.sweep(photo, labels, scores=["echo"], tolerance=0.01)


def test_ois_takes_the_first_of_equal_thresholds():
    def image(matched, found):
        return tally_of(
            BoundaryCounts(
                even_thresholds(2), *np.array([matched, [30, 30], matched, found])
            )
        )

    # On the missed image F is 0 throughout, and Berkeley's code counts its 270 false pixels.
    tallies = 3 * image([30, 30], [30, 30]) + image([0, 0], [270, 0])
    assert pool(tallies)["ois"] == pytest.approx(2 * 90 / (120 + 360))


def two_discs():
    y, x = np.mgrid[:120, :160]
    labels = (np.hypot(y - 40, x - 45) < 28) + 2 * (np.hypot(y - 80, x - 115) < 28)
    return np.array([(0.5, 0.5, 0.5), (0.2, 0.7, 0.2), (0.8, 0.3, 0.3)])[labels], labels


@pytest.mark.parametrize("classes", [2, 3])
def test_scribbles_give_region_scores_and_no_edge_scores(classes):
    photo, labels = two_discs()
    scribbles = np.full(labels.shape, 255)
    for stroke in [np.s_[110:113, 10:60], np.s_[39:42, 35:55], np.s_[79:82, 105:125]][
        :classes
    ]:
        scribbles[stroke] = labels[stroke]
    grid = {"algorithm": ["sobel", "one_segment", "kmeans"], "k": 3, "ignore": 255}
    trials = harness.sweep(photo, scribbles, **grid).set_index("algorithm")
    assert not {"fom", "pratt"} & set(trials) and trials.loc["kmeans", "ari"] == 1
    assert (
        trials.loc["sobel", "status"] == "skipped"
        and "scribbles" in trials.loc["sobel", "reason"]
    )
    with pytest.raises(harness.UsageError, match="scribbles"):
        harness.sweep(photo, scribbles, scores=["bsds"], ignore=255)


def test_a_thin_void_rim_between_two_labels_is_a_true_edge():
    photo, labels = two_discs()
    rim = ndimage.maximum_filter(labels, 5) != ndimage.minimum_filter(labels, 5)
    grid = {"algorithm": ["sobel", "one_segment"], "scores": ["pratt", "fom"]}
    clean = harness.sweep(photo, labels, **grid)
    rimmed = harness.sweep(photo, np.where(rim, 255, labels), ignore=255, **grid)
    assert_allclose(rimmed[["pratt", "fom"]], clean[["pratt", "fom"]], atol=0.05)
    assert list(rimmed["pratt"].round()) == [1, 0]


def test_a_blurred_image_goes_through_an_operator_in_bands(rng, monkeypatch):
    @harness.algorithm
    def soft_sobel(image):
        return sobel(image.blurred(1))

    pixels = rng.integers(0, 256, (131, 9, 3), np.uint8)
    whole = harness.edge_strength(pixels, "lab", algorithm="soft_sobel")
    monkeypatch.setattr("harness.core.image._WHOLE_PIXELS", 0)
    monkeypatch.setattr("harness.core.image._BAND_PIXELS", 0)
    assert_array_equal(
        harness.edge_strength(pixels, "lab", algorithm="soft_sobel"), whole
    )


def test_results_are_stored_though_the_examples_fail(cli, folders):
    @harness.algorithm
    def tires(image):
        if Path("out/summary.csv").exists():
            raise RuntimeError("out of memory")
        return harness.edge_strength(image.photo.rgb)

    printed = cli("run", *folders, "algorithm=tires", "--out", "out", "--no-track")
    assert "example pictures could not be made: RuntimeError" in printed
    assert (
        harness.load_results("out").summary["n"].item() == 3
        and Path("out/report.html").exists()
    )


def test_a_method_that_cannot_be_pickled_is_refused_before_it_is_sent(folders):
    lock = threading.Lock()

    @harness.algorithm
    def guarded(image):
        with lock:
            return harness.edge_strength(image.photo.rgb)

    with pytest.raises(harness.UsageError, match="cannot be sent to other processes"):
        stored_trials("algorithm=guarded", backend="processes")
