"""The suppression that papers report with, and what is drawn beside a result."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import harness
from harness.core.borders import label_boundary
from harness.methods.edges.papers_suppression import PROTOCOLS, crispness, suppressed_by
from harness.methods.edges.symptoms import is_thick
from harness.methods.edges.thinning import thin

QUIET = {"report": False, "track": False, "quiet": True, "tolerance": 0.02}


def by_the_text(strength, smooth, radius, multiplier, border):
    def smoothed(plane, taps):
        for axis in (0, 1):
            plane = ndimage.convolve1d(plane, taps / taps.sum(), axis, mode="reflect")
        return plane

    edges = smoothed(strength, np.array([1, 2, 1])) if smooth else strength
    dy, dx = np.gradient(smoothed(edges, np.array([1, 2, 3, 4, 5, 4, 3, 2, 1])))
    (dyy, dxy), dxx = np.gradient(dy), np.gradient(dx, axis=1)
    theta = np.arctan(dyy * np.sign(-dxy) / (dxx + 1e-5)) % math.pi
    (y, x), (height, width) = np.indices(edges.shape), edges.shape
    out = edges.copy()
    for d in set(range(-radius, radius + 1)) - {0}:
        rows = (y + d * np.sin(theta)).clip(0, height - 1.001)
        columns = (x + d * np.cos(theta)).clip(0, width - 1.001)
        sample = ndimage.map_coordinates(edges, [rows, columns], order=1)
        out[multiplier * edges < sample] = 0
    border = min(border, height // 2, width // 2)
    for places, size in ((y, height), (x, width)):
        out *= np.minimum(np.minimum(places, size - 1 - places) / border, 1)
    return np.round(255 * out) / 255


@pytest.fixture
def soft(scenes):
    """Each scene's true edges, blurred as a network's are."""
    blurred = [
        ndimage.gaussian_filter(1.0 * label_boundary(each), 1.5) for each in scenes[1]
    ]
    return [each / each.max() for each in blurred]


def saved(folder, maps):
    Path(folder).mkdir()
    for name, values in zip("abc", maps, strict=True):
        np.save(f"{folder}/{name}.npy", values)
    return folder


@pytest.mark.parametrize("shape", [(60, 75), (7, 40)])
@pytest.mark.parametrize("name", PROTOCOLS)
def test_each_protocol_follows_its_description(name, shape, rng):
    strength = ndimage.gaussian_filter(rng.random(shape), 1.5)
    strength = (strength - strength.min()) / np.ptp(strength)
    ours = suppressed_by(PROTOCOLS[name], strength)
    expected = by_the_text(strength, *PROTOCOLS[name])
    assert 0.1 < (expected > 0).mean() < 0.9
    assert (
        abs(ours - expected) > 1.01 / 255
    ).mean() < 0.002  # float32 tips a few ties.


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (3, 70_000)])
def test_maps_of_any_shape_stay_within_their_values(shape, rng):
    strength = rng.random(shape)
    kept = suppressed_by(PROTOCOLS["rcf"], strength)
    assert ((kept >= 0) & (kept <= strength + 1 / 255)).all()


def test_crispness_is_the_share_that_suppression_leaves():
    line, ridge = np.zeros((2, 40, 40))
    line[10:30, 20] = 1
    ridge[10:30, 19:22] = 0.2, 0.6, 0.2
    assert crispness(line) == crispness(0 * line) == 1
    assert crispness(ridge) == pytest.approx(0.6, abs=0.03)


def test_pidinets_published_scores_come_from_its_raw_maps(public, cli):
    root, truth = public("pidinet"), public("BSDS500") / "data/groundTruth/test"
    theirs = root / "PiDiNet_bdry_thr.txt"
    flags = "--predictions", root / "maps", "--truth", truth, "--curves", theirs
    assert "hed suppression" in cli("score", *flags, "--no-track", "--no-report")
    ours = np.loadtxt("results/score/eval_bdry.txt")[1:]
    assert_allclose(ours, np.loadtxt(root / "PiDiNet_bdry.txt"), atol=0.001)
    # Their thresholds cut floats, and ours the same in 8 bits, so points slide along the curve.
    _, recall, precision, _ = np.loadtxt("results/score/eval_bdry_thr.txt")[::-1].T
    their_recall, their_precision, _ = np.loadtxt(theirs)[2:-2].T
    assert_allclose(
        np.interp(their_recall, recall, precision), their_precision, atol=0.004
    )
    table, chart = harness.load_results("results/score").charts
    assert table["columns"]["method"][:3] == ["PiDiNet", "maps", "Humans"]
    assert chart["series"][-1]["label"] == "[0.807] PiDiNet"


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_map_that_any_protocol_has_suppressed_is_known_as_thin(name):
    raw = np.exp(-0.5 * ((np.hypot(*np.indices((200, 200))) - 120) / 6) ** 2)
    assert (
        is_thick(raw)
        and is_thick(raw * (raw > 0.3))
        and not is_thick(1.0 * (raw > 0.3))
    )
    assert not is_thick(suppressed_by(PROTOCOLS[name], raw))


def test_thick_maps_get_hed_and_thin_ones_are_left_alone(cli, soft, folders):
    done = [suppressed_by(PROTOCOLS["hed"], each) for each in soft]
    both = "--predictions", saved("soft", soft), "--predictions", saved("done", done)
    flags = *both, "--truth", "truth", "--no-track", "--no-report"
    for same in ([], ["--nms"]):
        printed = cli("score", *flags, *same)
        assert "soft, which are thick, get the papers' hed" in printed
        assert "done are thin already" in printed
        assert "nms:hed|nms_smooth:true|nms_radius:1|nms_multiplier:1.01" in printed
        results = harness.load_results("results/score")
        assert results.summary["ods"].nunique() == 1
    assert [chart["name"] for chart in results.charts] == ["precision_recall"]
    assert "soft are thick, so --no-nms lowers" in cli("score", *flags, "--no-nms")


@pytest.mark.parametrize(
    ("options", "signed"),
    [
        ({}, "thin:true|nms:hed|"),
        (
            {"protocol": "teed"},
            "nms:teed|nms_smooth:false|nms_radius:1|nms_multiplier:1.04",
        ),
        (
            {"protocol": "rcf", "nms_radius": 4},
            "nms:rcf|nms_smooth:false|nms_radius:4|",
        ),
        (
            {"nms_multiplier": 1.2},
            "nms:hed|nms_smooth:true|nms_radius:1|nms_multiplier:1.2|",
        ),
        ({"protocol": "crisp"}, "thin:false|nms:false|"),
        ({"nms": False}, "thin:true|nms:false|"),
    ],
)
def test_the_command_and_the_benchmark_agree(options, signed, soft, scenes, folders):
    results = harness.score(saved("soft", soft), "truth", **QUIET, **options)
    benchmark = harness.BoundaryBenchmark(tolerance=0.02, **options)
    benchmark.add(soft, [thin(label_boundary(each)) for each in scenes[1]])
    assert signed in benchmark.signature
    assert benchmark.signature == results.manifest["signatures"]["bsds"]
    scores = benchmark.scores()
    assert dict(results.summary.iloc[0][list(scores)]) == pytest.approx(
        scores, abs=1e-5
    )
    again = harness.score(
        "soft",
        "truth",
        experiment="results/score/manifest.json",
        out="again",
        report=False,
        track=False,
        quiet=True,
    )
    assert again.manifest["signatures"] == results.manifest["signatures"]


def test_options_that_contradict_are_refused(soft, folders):
    saved("soft", soft)
    for options in (
        {"protocol": "crisp", "nms_radius": 2},
        {"nms": False, "protocol": "hed"},
    ):
        with pytest.raises(harness.UsageError, match="suppresses nothing"):
            harness.score("soft", "truth", **QUIET, **options)
    with pytest.raises(harness.UsageError, match="must be one of hed"):
        harness.BoundaryBenchmark(protocol="bdcn")
    with pytest.raises(harness.UsageError, match="nms=hed"):
        harness.sweep(
            "photos", "truth", algorithm="sobel", scores=["bsds"], protocol="hed"
        )


def test_an_operator_can_take_a_protocol_in_the_grid(scenes, soft):
    harness.algorithm(lambda image: soft[0], name="network")
    found = harness.edge_strength(scenes[0][0], algorithm="network", nms="rcf")
    assert_allclose(found, suppressed_by(PROTOCOLS["rcf"], soft[0]), atol=1e-7)


class Tensor:
    """As PyTorch's while it is being trained: NumPy may not read it until it is detached."""

    def __init__(self, values, is_attached=True):
        self.values, self.is_attached, self.shape = values, is_attached, values.shape

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return Tensor(self.values[index], self.is_attached)

    def __array__(self, dtype=None, copy=None):
        assert not self.is_attached
        return self.values

    def detach(self):
        return Tensor(self.values, is_attached=False)

    def cpu(self):
        return self

    def is_floating_point(self):
        return self.values.dtype.kind == "f"

    def element_size(self):
        return self.values.itemsize


def test_a_batch_in_any_form_equals_its_images_one_by_one(soft, scenes):
    truths = np.array([thin(label_boundary(each)) for each in scenes[1]])
    singly = harness.BoundaryBenchmark(thresholds=9)
    expected = [singly.add(*pair).found for pair in zip(soft, truths, strict=True)]
    stacked = np.array(soft)
    for batch in (
        (stacked, truths),
        (soft, [[each] for each in truths]),
        (Tensor(stacked[:, None]), Tensor(truths[:, None].astype(np.float32))),
    ):
        benchmark = harness.BoundaryBenchmark(thresholds=9)
        assert_array_equal([each.found for each in benchmark.add(*batch)], expected)
        assert benchmark.scores() == singly.scores() and benchmark.images == 3
    with pytest.raises(harness.UsageError, match="batch of 3 maps"):
        benchmark.add(stacked, truths[:2])
    assert benchmark.images == 3


def test_others_curves_are_drawn_as_they_are_typed(cli, soft, folders):
    Path("rival").mkdir()
    Path("rival/eval_bdry_thr.txt").write_text("0.3 0.9 0.6 0.72\n0.6 0.5 0.75 0.6\n")
    Path("$x$_bdry_thr.txt").write_bytes(
        b"\xef\xbb\xbfR;P;F\r\n0.9;0.6;0.72\r\n0.5;0.75;0.6\r\n\r\n"
    )
    flags = "--predictions", saved("soft", soft), "--truth", "truth", "--no-track"
    cli("score", *flags, "--curves", "rival", "--curves", "$x$_bdry_thr.txt")
    (chart,) = json.loads(Path("results/score/charts.json").read_text())
    rival, other = chart["series"][-2:]
    assert (rival["label"], other["label"]) == ("[0.720] rival", "[0.720] $x$")
    assert rival["x"] == other["x"] == [0.9, 0.5] and rival["marked"] == [0.9, 0.6]

    Image.new("L", (4, 4)).save("picture.png")
    for wrong in (
        "results/score/eval_bdry.txt",
        "results/score/eval_bdry_img.txt",
        "picture.png",
    ):
        assert "not an eval_bdry_thr.txt" in cli(
            "score", *flags, "--curves", wrong, status=2
        )
