"""`multiscale` and `hierarchy`: in any space, at any size, and fitted to the user's truth."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import harness
from harness.core.borders import both_sides
from harness.core.cell import Cell
from harness.core.image import Photo
from harness.methods.boundaries import network
from harness.methods.boundaries.axes import principal_planes
from harness.methods.boundaries.cues import appearance_of
from harness.methods.boundaries.pyramid import halved
from harness.methods.boundaries.regions import histogram_contrast, meetings, region_sums
from harness.methods.regions.agglomeration import agglomerate
from harness.methods.regions.graph import graph_of
from harness.results.answer import answer

SMALL = {"size": 90}  # So that the scenes are not enlarged, which takes longer.


def disc(side, rng):
    inside = np.hypot(*(np.indices((side, side)) - 0.47 * side)) < 0.3 * side
    photo = np.where(inside[..., None], [0.8, 0.3, 0.2], [0.2, 0.4, 0.6])
    return (photo + rng.normal(0, 0.01, photo.shape)).clip(0, 1), inside


def decoyed(seed):
    """A faint disc is the truth, and a glaring square is not."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((80, 100))
    inside = np.hypot(y - rng.uniform(25, 55), x - rng.uniform(22, 30)) < 16
    photo = np.where(inside[..., None], [0.56, 0.45, 0.45], 0.5)
    top = rng.integers(10, 40)
    photo[top : top + 30, 60:90] = 0.95
    photo += rng.normal(0, 0.01, photo.shape)
    return np.uint8(255 * photo.clip(0, 1)), inside.astype(np.uint8)


@pytest.mark.parametrize("side", [90, 401, 1203])
def test_a_disc_is_outlined_to_the_pixel_at_any_size(side, rng):
    photo, inside = disc(side, rng)
    to_outline = ndimage.distance_transform_edt(~both_sides(inside))
    edges = harness.edge_strength(photo, algorithm="multiscale") > 0.3
    assert to_outline[edges].max() <= 1.5
    assert ndimage.distance_transform_edt(~edges)[to_outline == 0].max() <= 3
    labels = harness.segment(photo, algorithm="hierarchy")
    assert labels.max() == 1
    assert to_outline[(labels != labels[0, 0]) != inside].max(initial=0) <= 1


def test_a_blank_frame_with_noise_has_no_boundaries(rng):
    frame = (0.5 + rng.normal(0, 0.01, (300, 400, 3))).clip(0, 1)
    assert harness.edge_strength(frame, algorithm="multiscale").max() < 0.22
    assert harness.segment(frame, algorithm="hierarchy").max() == 0


def test_it_sees_what_its_space_sees_and_lab_is_its_own():
    photo = np.full((80, 100, 3), [0.587, 0, 0])
    photo[:, 50:] = 0, 0.299, 0  # Of the same grey.

    def strongest(*space):
        return harness.edge_strength(
            photo, *space, algorithm="multiscale", **SMALL
        ).max()

    assert strongest() == strongest("lab") > 0.5
    assert strongest("rgb") > 0.5 > 0.05 > strongest("gray")
    assert (
        harness.sweep(photo, algorithm="multiscale", **SMALL)["space"].item() == "lab"
    )


def test_turning_or_scaling_a_space_changes_nothing(scenes):
    harness.space(lambda r, g, b: (70 * b, -70 * r, 70 * g + 3), name="turned")
    plain, turned = (
        principal_planes(
            Cell.named(space, None, "multiscale", {}).view(Photo(scenes[0][0]))
        )
        for space in ("rgb", "turned")
    )
    assert_allclose(np.diff(turned[0]), np.diff(plain[0]), atol=1e-4)
    chroma_steps = [np.hypot(*np.diff(each[1:])) for each in (plain, turned)]
    assert_allclose(*chroma_steps, atol=1e-4)


def test_halving_is_the_mean_of_blocks(rng):
    planes = rng.random((2, 7, 9), np.float32)
    even = np.pad(planes, ((0, 0), (0, 1), (0, 1)), mode="edge")
    assert_allclose(halved(planes), even.reshape(2, 4, 2, 5, 2).mean(axis=(2, 4)), 1e-6)


def test_regions_are_measured_as_their_pixels_would_be(rng):
    planes = rng.random((3, 12, 16), np.float32)
    labels = np.zeros((12, 16), np.int32)
    labels[2:6, 3:9] = 1
    appearance, graph = appearance_of(planes, seed=0), graph_of(labels)
    sums = region_sums(labels, appearance, planes[0])
    borders = graph.borders(np.full(20, 0.25))
    (row,) = meetings(borders, sums, np.array([True]))
    small, large = planes[:, labels == 1], planes[:, labels == 0]
    assert_allclose(row[:3], [0.5, np.log(20), small[0].mean() - large[0].mean()], 1e-4)
    assert_allclose(row[[8, 9, 11, 12]], [np.log(24), np.log(20**2 / 24), 1, 0], 1e-5)
    assert row[14] == pytest.approx(small.var(axis=1).sum() ** 0.25, rel=1e-4)

    textons = appearance.textons.repeat(2, axis=0).repeat(2, axis=1)
    squares = []
    for bins in (appearance.colours, textons):
        one, other = (
            np.bincount(bins[labels == each], minlength=24) for each in (0, 1)
        )
        squares.append(1 - np.sqrt(one / one.sum() * other / other.sum()).sum())
    assert_allclose(row[6:8] ** 2, squares, 1e-4)
    assert_allclose(histogram_contrast(borders, sums), sum(squares), 1e-4)


def test_each_border_knows_the_regions_that_it_last_parted():
    graph = graph_of(np.arange(4, dtype=np.int32)[None])
    areas_parted = []

    def witness(borders, sums, vanishes):
        areas = sums[borders.first, -1], sums[borders.second, -1]
        areas_parted.extend(np.transpose(areas)[vanishes].tolist())

    strengths = np.array([0.1, 0.9, 0.4])
    hierarchy = agglomerate(
        graph, strengths, np.ones((4, 1)), lambda b, _: b.strength, witness=witness
    )
    assert [areas_parted[each] for each in hierarchy.endings] == [
        [1, 1],
        [2, 2],
        [1, 1],
    ]


def test_the_network_learns_what_no_logistic_regression_can(rng):
    features = rng.normal(0, 1, (8000, 4)).astype(np.float32) * 50 + 7
    targets = ((features[:, 0] > 7) ^ (features[:, 1] > 7)).astype(np.float32)
    weights = network.fitted(features[:6000], targets[:6000], steps=600, seed=0)
    linear = LogisticRegression().fit(features[:6000], targets[:6000])
    assert log_loss(targets[6000:], linear.predict_proba(features[6000:])) > 0.68
    assert log_loss(targets[6000:], network.chances(features[6000:], weights)) < 0.35


def test_a_sweep_scores_every_level_as_if_it_were_cut_there(scenes):
    grid = {"algorithm": "hierarchy", **SMALL, "full_output": True}
    whole = harness.sweep(
        *scenes, scores=["bsds"], rank_by="covering_ods", thresholds=9, **grid
    )
    cuts = harness.sweep(*scenes, threshold=[i / 10 for i in range(1, 10)], **grid)
    row = whole.summary.iloc[0]
    assert row["covering_ods"] == pytest.approx(
        cuts.summary["covering"].max(), abs=1e-6
    )
    assert row["voi_ods"] == pytest.approx(cuts.summary["voi"].min(), abs=1e-6)
    model = whole.model()
    found = [
        harness.region_scores(model.predict(photo), [labels]).covering
        for photo, labels in zip(*scenes, strict=True)
    ]
    assert np.mean(found) == pytest.approx(row["covering_ods"], abs=1e-6)
    cleaned = harness.sweep(*scenes, scores=["bsds"], min_size=20, **grid)
    assert "ap" not in cleaned.summary


@pytest.fixture
def decoys():
    for folder in ("photos", "truth"):
        Path(folder).mkdir()
    for seed in range(6):
        for folder, picture in zip(("photos", "truth"), decoyed(seed), strict=True):
            Image.fromarray(picture).save(f"{folder}/{seed}.png")
    return "--images", "photos", "--truth", "truth", "data.truth=labels", "--no-track"


def test_a_fitted_detector_learns_what_counts_and_is_handed_over(cli, decoys):
    grid = "algorithm=multiscale,hierarchy", "fit=false,true", "size=90", "tune.folds=2"
    printed = cli("run", *decoys, *grid)
    assert "The best for edges is multiscale lab size=90 fit=true" in printed
    assert "fitted to all 6 photos" in printed
    results = harness.load_results("results/sweep")
    scores = results.summary.set_index("cell")
    assert scores["pratt"]["multiscale lab size=90 fit=true"] > 0.85
    assert scores["pratt"]["multiscale lab size=90"] < 0.6
    assert scores["ari"]["hierarchy lab size=90 fit=true"] > 0.9

    photo, inside = decoyed(99)
    edges = harness.load_model("results/sweep", finds="edges").predict(photo)
    assert edges[:, :55].sum() > 70 and edges[:, 55:].sum() < 10
    cli("apply", "--run", "results/sweep", "--finds", "edges", "--images", "photos")
    names = {}
    exec(results.models["edges"]["python"], names)
    assert_array_equal(
        np.array(Image.open("results/applied/0.png")) > 0, names["edges"]
    )
    labels = harness.load_model("results/sweep", finds="regions").predict(photo)
    assert harness.region_scores(labels, [inside]).ari > 0.9


def test_no_photo_is_scored_by_weights_that_saw_its_truth():
    photos, truths = map(list, zip(*map(decoyed, range(3)), strict=True))
    harness.scorer(lambda trial: trial.prediction.sum(), name="total", truth="none")

    def totals():
        grid = {"algorithm": "multiscale", "fit": True, "scores": ["total"], **SMALL}
        return harness.sweep(photos, truths, truth_kind="labels", **grid)["total"]

    before = totals()
    truths[0] = np.uint8(photos[0][..., 1] > 200)
    assert list(totals() == before) == [True, False, False]


def test_fit_gives_a_model_that_can_be_saved():
    photos, truths = map(list, zip(*map(decoyed, range(3)), strict=True))
    model = harness.fit(photos, truths, algorithm="multiscale", **SMALL)
    model.save("mine.npz")
    chances = harness.load_model("mine.npz").predict(decoyed(9)[0])
    assert_array_equal(chances, model.predict(decoyed(9)[0]))
    assert chances[:, :55].max() > 0.6 > 0.3 > chances[:, 55:].max()


def test_fitting_needs_truth(scenes):
    with pytest.raises(harness.UsageError, match="needs true edges"):
        harness.sweep(scenes[0], algorithm="multiscale", fit=True)
    with pytest.raises(harness.UsageError, match="must first learn"):
        harness.edge_strength(scenes[0][0], algorithm="multiscale", fit=True)


def test_another_split_can_teach(public):
    public("BSDS500")
    options = {
        "data": "bsds500",
        "data.limit": 3,
        "algorithm": "multiscale",
        "size": 120,
    }
    harness.scorer(lambda trial: trial.prediction.sum(), name="total", truth="none")
    results = harness.run(
        fit=True,
        scores=["pratt", "total"],
        **options,
        **{"tune.split": "val"},
        track=False,
        report=False,
        quiet=True,
    )
    model = results.model()
    photo = harness.read_image(public("BSDS500") / "data/images/test/100007.jpg")
    strength = model.cell.predict(Photo(photo), rule=model.rule).values
    assert results.trials["total"][0] == pytest.approx(strength.sum())
    assert "fitted to the split val" in " ".join(answer(results, "edges").details)
