"""The headline's score, interval and advice hold on new images."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_default_answer import plain_pratt
from test_groups import QUIET, make_image, make_patient, save_pairs

import harness
from harness.data.changes import changed
from harness.report.rankings import ranking_table
from harness.results.answer import answer
from harness.results.statistics.leaders import find_leaders

SMALL = ["data.width=48", "data.height=36"]
COLOURS = np.array([(120, 100, 80), (70, 150, 70)])


def make_rare_object_images(rng, count, object_probability):
    """Objects differ in size and contrast, so that each image has an IoU of its own."""
    images, masks = [], []
    for _ in range(count):
        mask = np.zeros((20, 20), np.uint8)
        if rng.random() < object_probability:
            side = rng.integers(4, 13)
            mask[3 : 3 + side, 3 : 3 + side] = 1
        green = 110 + rng.normal(0, 3) + mask * rng.uniform(8, 45)
        colour = np.dstack([green * 0 + 120, green, green * 0 + 90])
        images.append((colour + rng.normal(0, 9, colour.shape)).astype(np.uint8))
        masks.append(255 * mask)
    return images, masks


def compute_iou(model, images, masks):
    predicted = model.predict(np.vstack(images)) > 0
    expected = np.vstack(masks) > 0
    return (predicted & expected).sum() / (predicted | expected).sum()


@pytest.mark.slow
@pytest.mark.parametrize("object_probability", [4 / 14, 0.5, 1])
def test_stated_intervals_cover_the_score_on_new_images(object_probability, rng):
    population = make_rare_object_images(rng, 1000, object_probability)
    covered = []
    while len(covered) < 100:
        images, masks = make_rare_object_images(rng, 14, object_probability)
        if sum(mask.any() for mask in masks) < 6:
            continue  # These get no interval, as the next test shows.
        results = harness.sweep(
            images,
            masks,
            algorithm="gaussian",
            truth_kind="classes",
            full_output=True,
            jobs=1,
        )
        low, high = results.tuned("classes")[["held_out_low", "held_out_high"]]
        covered.append(low <= compute_iou(results.model(), *population) <= high)
    assert np.mean(covered) >= 0.9


def test_a_rare_object_gets_no_interval_and_the_reason(rng):
    pairs = zip(
        make_rare_object_images(rng, 4, 1),
        make_rare_object_images(rng, 10, 0),
        strict=True,
    )
    images, masks = (with_object + empty for with_object, empty in pairs)
    results = harness.sweep(
        images, masks, algorithm="gaussian", truth_kind="classes", full_output=True
    )
    headline = answer(results, "classes").headline
    assert "95%" not in headline and "the object is in only 4 of 14 images" in headline
    assert results.summary["iou_low"].isna().all()


def test_scribbles_give_a_score_on_scribbled_pixels_only(cli, rng):
    pairs = {}
    for index in range(8):
        image, mask = make_image(rng, COLOURS)
        scribbles = np.zeros_like(mask)
        scribbles[0, 4:28], scribbles[15, 15] = 1, 2
        pairs[index] = image, scribbles
    save_pairs(pairs)
    arguments = [
        "--images",
        "photos",
        "--truth",
        "truth",
        "data.ignore=0",
        "--no-track",
    ]
    output = cli("run", *arguments, "algorithm=gaussian,threshold")
    assert "on only the scribbled pixels" in output
    assert "1.000 to 1.000" not in output and "On new photos" not in output


def test_an_erratic_configuration_does_not_hide_a_steady_difference(rng):
    """The steady pair differs by 0.01, with a deviation of 0.003 on each of 8 images."""
    detections = false_alarms = 0
    for _ in range(200):
        steady = rng.normal(0.9, 0.02, (8, 1)) + rng.normal(
            (0, -0.01, 0), 0.002, (8, 3)
        )
        erratic = rng.normal(0.75, 0.3, (8, 3))
        equals = find_leaders(pd.DataFrame(np.hstack([steady, erratic]))).equals
        detections += 1 not in equals
        false_alarms += not {0, 2} <= set(equals)
    assert detections >= 190 and false_alarms <= 10


def test_the_best_configuration_has_one_interval(rng):
    pairs = [make_image(rng, COLOURS + rng.normal(0, 18, (2, 3))) for _ in range(10)]
    for options in ({"algorithm": "gaussian"}, {"space": ["rgb", "lab", "gray"]}):
        results = harness.sweep(*zip(*pairs, strict=True), full_output=True, **options)
        (family,) = results.families
        (stated,) = re.findall(
            r"interval (\S+ to [\d.]+)", answer(results, family).headline
        )
        shown = ranking_table(results, family).frame["95% interval"][0]
        assert shown == stated or (shown == "" and "space" in options)


def test_intervals_stop_at_the_range_of_the_score_and_not_at_the_best_image():
    scores = iter([0.5, 0.98, 0.98, 0.99, 0.99, 0.99])

    @harness.scorer(columns=harness.Score("share", perfect=1))
    def share(trial):
        return next(scores, 0.0) if trial.cell.name == "sobel rgb euclidean" else 0.0

    images = [harness.staged_scene(seed, 32, 24) for seed in range(6)]
    results = harness.sweep(
        [each.pixels for each in images],
        [each.truths[0].labels for each in images],
        space=["rgb", "gray"],
        scores=["share"],
        full_output=True,
        jobs=1,
    )
    assert results.summary["share_high"][0] == results.extras["leaders"]["high"][0] == 1
    gains = [each for each in answer(results, "edges").details if "in grey" in each]
    assert gains[0].endswith("to 1.000).")


@pytest.mark.parametrize("exposures", ["0,-2", "-2"])
def test_perturbed_images_are_scored_at_the_unperturbed_threshold(exposures):
    overrides = ["data.count=6", "space=lab", *SMALL]
    model = harness.run(*overrides, **QUIET).model()
    results = harness.run(*overrides, f"change.exposure={exposures}", **QUIET)
    row = results.summary.set_index("change").loc["change.exposure=-2"]
    assert row["pratt_threshold"] == model.threshold == results.model().threshold
    assert len(results.summary) == len(exposures.split(","))
    scores = []
    for index in range(6):
        scene = changed(harness.staged_scene((0, index), 48, 36), 0, exposure=-2)
        scores.append(plain_pratt(model.predict(scene.pixels), scene.truths[0].labels))
    assert row["pratt"] == pytest.approx(np.mean(scores), abs=1e-4)


def test_pratt_without_suppression_is_the_score_of_the_saved_model(scenes):
    results = harness.sweep(*scenes, nms=False, full_output=True)
    scores = [
        plain_pratt(results.model().predict(image), labels)
        for image, labels in zip(*scenes, strict=True)
    ]
    assert results.summary["pratt"][0] == pytest.approx(np.mean(scores), abs=1e-4)
    assert np.mean(scores) > 0.5


def test_compare_pairs_images_by_content(rng):
    def run(name, pairs):
        images, masks = ({key: pair[i] for key, pair in pairs.items()} for i in (0, 1))
        harness.run(images=images, truth=masks, space="gray", out=name, **QUIET)

    def compare(name):
        return harness.compare("first", name, quiet=True, report=False)[
            "outcome"
        ].item()

    pairs = make_patient(rng, 8)
    run("first", dict(enumerate(pairs)))
    run("renamed", dict(enumerate(pairs[::-1][:7])))
    noise = rng.integers(0, 256, (8, 32, 32, 3), np.uint8)
    run("other", {index: (noise[index], pairs[index][1]) for index in range(8)})
    assert (compare("renamed"), compare("other")) == ("same", "not comparable")


@pytest.mark.parametrize("has_gaps", [True, False])
def test_a_white_canopy_is_never_scored_as_the_background(has_gaps, cli, rng):
    pairs = {index: make_image(rng, COLOURS[::-1]) for index in range(6)}
    if not has_gaps:  # The soil is a strip along one side.
        for image, mask in pairs.values():
            mask[:], mask[:6] = 0, 255
            image[:] = COLOURS[::-1][mask // 255] + rng.normal(0, 4, image.shape)
    save_pairs({name: (image, 255 - mask) for name, (image, mask) in pairs.items()})
    arguments = ["run", "--images", "photos", "--truth", "truth", "algorithm=gaussian"]
    arguments += ["--no-track", "--no-report"]
    assert "data.object=255" in cli(*arguments, status=2)
    assert "The object is 255" in cli(*arguments, "data.object=255")


@pytest.mark.parametrize(
    ("usual", "odd", "is_refused"),
    [
        ((0, 128, 255), (0, 1, 2), True),
        ((0, 1, 2), (0, 128, 255), True),
        ((0, 128, 255), (0, 127, 255), True),
        ((0, 255, 255), (0, 254, 254), True),
        ((0, 255, 255), (0, 1, 1), False),  # Two codings of one binary mask.
        ((0, 1, 1), (0, 1, 2), False),  # A rare class.
        ((0, 128, 255), (0, 128, 128), False),
    ],
)
def test_a_mask_with_other_values_is_named(usual, odd, is_refused, rng):
    pairs = {}
    for index in range(8):
        image, mask = make_image(rng, COLOURS)
        labels = mask // 255
        labels[:12, :12] = 2
        pairs[index] = image, np.array(odd if index == 5 else usual, np.uint8)[labels]
    save_pairs(pairs)
    problems = harness.check(images="photos", truth="truth", quiet=True)
    assert [each.partition(":")[0] for each in problems] == ["truth/5.png"] * is_refused


def test_a_simpler_rule_is_mentioned_only_if_one_competed(rng):
    images, masks = zip(*(make_image(rng, COLOURS) for _ in range(8)), strict=True)
    results = harness.sweep(
        images,
        masks,
        algorithm="gaussian",
        blur=[1, 0],
        space=["rgb", "lab"],
        full_output=True,
    )
    assert not any("simple" in each for each in answer(results, "classes").details)
    assert results.model(rule="simplest") == results.model()


def get_learning_advice(results):
    (chart,) = (each for each in results.charts if each["name"] == "learning_curve")
    return chart["caption"]


def test_the_learning_curve_does_not_depend_on_the_order_of_names(rng):
    pairs = [make_image(rng, COLOURS + rng.normal(0, 22, (2, 3))) for _ in range(12)]
    captions = set()
    for _ in range(3):
        images, masks = zip(
            *(pairs[index] for index in rng.permutation(12)), strict=True
        )
        results = harness.run(images=images, truth=masks, algorithm="gaussian", **QUIET)
        captions.add(get_learning_advice(results))
    assert len(captions) == 1


@pytest.mark.slow
def test_the_learning_curve_recommends_labelling_only_where_it_helps(rng):
    def get_advice(pairs):
        images, masks = zip(*pairs, strict=True)
        results = harness.run(
            images=images, truth=masks, algorithm="histogram", **QUIET
        )
        return get_learning_advice(results)

    assert "add little" in get_advice([make_image(rng, COLOURS) for _ in range(12)])
    # Each of 40 kinds of object has its own colour, which must have been seen.
    kinds = rng.uniform(0, 255, (40, 3))
    pairs = [
        make_image(rng, np.array([(0, 0, 0), kinds[rng.integers(40)]]))
        for _ in range(60)
    ]
    assert "should help" in get_advice(pairs)


def test_a_wide_drawn_truth_does_not_cap_the_berkeley_recall():
    line = np.zeros((200, 200), bool)
    line[100] = True
    stroke = line | np.roll(line, 1, axis=0) | np.roll(line, -1, axis=0)
    assert harness.boundary_counts(line, stroke).recall[0] == 1
    for directory, edges in (("mine", line), ("drawn", stroke)):
        Path(directory).mkdir()
        np.save(f"{directory}/a.npy", edges)
    thinned, as_drawn = (
        harness.score("mine", "drawn", thin_truth=value, **QUIET).summary["ods"].item()
        for value in (True, False)
    )
    assert thinned > 0.99 and as_drawn == pytest.approx(0.5)
