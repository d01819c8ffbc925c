"""Classes from end to end: reading them, holding them out, scoring, and handing over."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import LinearSVC
from test_classifiers import discs

import harness
from harness.data.named import open_data
from harness.data.survey import survey
from harness.engine import teaching
from harness.results.answer import answer

QUIET = {"report": False, "track": False, "quiet": True}
GREEN, BLUE, SOIL = (70, 150, 60), (60, 70, 170), (120, 90, 60)
LEVELS = np.array([0, 128, 255], np.uint8)


def save(folder, maps):
    Path(folder).mkdir(exist_ok=True)
    for number, each in enumerate(maps):
        image = each if isinstance(each, Image.Image) else Image.fromarray(each)
        image.save(f"{folder}/{number:02}.png")


def read(folder):
    return [np.array(Image.open(path)) for path in sorted(Path(folder).glob("*.png"))]


def with_palette(indices, palette):
    image = Image.fromarray(indices)
    image.putpalette(np.uint8(palette).tobytes())
    return image


def summary_of(photos, truths, **options):
    config = {"name": "folder"} | options
    found = survey(open_data(config, 100, photos, truths))
    found.require_sound()
    return found.truth


@pytest.fixture
def cells(rng):
    """Eight noisy photos of two classes on a ground, under ./photos."""
    photos, truths = discs(rng, [GREEN, BLUE], SOIL, count=8, noise=18)
    save("photos", photos)
    return photos, truths


@pytest.mark.slow
def test_masks_beside_their_photos_give_a_rule_to_ship(cli, cells):
    photos, truths = cells
    Path("set").mkdir()
    for number, (photo, truth) in enumerate(zip(photos, truths, strict=True)):
        Image.fromarray(photo).save(f"set/{number}.bmp")
        Image.fromarray(LEVELS[truth]).save(f"set/{number}.png")
    said = cli("run", "--images", "set", "--truth", "set", "--no-track")
    assert "The best for classes is" in said and "Warning" not in said
    assert "class 255 where" in said and "harness export --run results/sweep" in said
    page = Path("results/sweep/report.html").read_text("utf-8")
    for part in (
        "Confusion matrix",
        "Which channel",
        "more labelled photos",
        "worst photo",
    ):
        assert part in page
    results = harness.load_results("results/sweep")
    assert results.families == ["classes"]
    assert json.loads(Path("results/sweep/metrics.json").read_text())["classes"] > 0.9

    cli("apply", "--run", "results/sweep", "--images", "set", "--out", "masks")
    cli("export", "--run", "results/sweep", "--out", "rule.py")
    pasted, file = {}, {}
    exec(results.models["classes"]["python"], pasted)
    exec(Path("rule.py").read_text("utf-8"), file)
    masks = read("masks")
    assert (np.array(masks) == LEVELS[np.array(truths)]).mean() > 0.97
    assert np.array_equal(pasted["classes"], masks[0])
    assert np.array_equal(file["predict"](photos[0]), masks[0])
    assert "cv2.inRange" in cli(
        "export", "--run", "results/sweep", "--out", "cut.py", "--rule", "threshold"
    )
    scored = harness.score("masks", "set", scores=["classes"], **QUIET)
    assert scored.summary["iou"].item() > 0.9
    bare = np.uint8(np.random.default_rng(0).normal(SOIL, 6, (40, 40, 3)))
    assert not harness.load_model("results/sweep").predict(bare).any()


def test_the_answer_offers_the_simplest_rule_that_is_as_good(rng):
    photos, truths = discs(rng, [GREEN], SOIL, count=8, noise=2)
    results = harness.sweep(
        photos,
        truths,
        space="ab",
        algorithm=["gaussian", "threshold"],
        full_output=True,
    )
    words = answer(results, "classes")
    assert words.headline.startswith("The best for classes is gaussian ab")
    assert (
        "cannot be told from it is threshold ab (class 1 where a* is below −"
        in words.details[0]
    )
    assert results.model(rule="simplest").algorithm == "threshold"


def test_no_photo_is_scored_by_a_rule_that_saw_it():
    """Each photo has colours of its own, so only a rule that saw it can know them."""
    truth = np.kron(np.eye(2, dtype=np.uint8), np.ones((16, 16), np.uint8))
    photos = [np.uint8(20 * (2 * number + truth)) for number in range(6)]

    @harness.classifier
    def by_heart(examples):
        return lambda colours: np.isin(colours[:, 0], examples.by_class[1][:, 0])

    assert np.array_equal(
        harness.fit(photos, [truth] * 6, "gray", by_heart).predict(photos[0]), truth
    )
    for tune in ({}, {"folds": None}, {"group": "blocks", "folds": 2}):
        trials = harness.sweep(
            photos * 2, [truth] * 12, space="gray", algorithm=by_heart, tune=tune
        )
        assert trials["photo_iou"].tolist() == [0] * 12


def test_a_sequence_is_held_out_in_blocks_and_other_photos_are_not(rng):
    photos, truths = discs(rng, [GREEN], SOIL, count=12)
    ramp = np.arange(40)[:, None, None]
    drive = [
        np.uint8(each * 0.2 + 80 + 70 * np.sin(ramp / 6 + n / 5))
        for n, each in enumerate(photos)
    ]
    for given, in_blocks in ((drive, True), (photos, False)):
        results = harness.sweep(given, truths, algorithm="threshold", full_output=True)
        assert ("blocks" in results.tuned("classes")["chosen"]) == in_blocks


def test_folds_share_the_photos_that_have_a_rare_object(rng):
    photos, truths = discs(rng, [GREEN], SOIL, count=2)
    bare, _ = discs(rng, [SOIL], SOIL, count=18)
    for first in range(0, 18, 3):
        order = np.roll(np.arange(20), first)
        all_photos = np.array(photos + bare)[order]
        all_truths = np.array(truths + [truths[0] * 0] * 18)[order]
        results = harness.sweep(
            list(all_photos),
            list(all_truths),
            algorithm="logistic",
            tune={"folds": 2},
            full_output=True,
        )
        assert results.summary[["iou", "false_alarms"]].values.tolist() == [[1, 0]]


def test_scribbles_are_enough(rng):
    photos, truths = discs(rng, [GREEN, BLUE], SOIL, count=4, size=64, radius=16)
    scribbles = [
        np.where(np.indices(each.shape)[0] % 16 == 0, each + 1, 0) for each in truths
    ]
    results = harness.sweep(
        photos[:3], scribbles[:3], ignore=0, algorithm="gaussian", full_output=True
    )
    assert np.array_equal(results.model().predict(photos[3]), truths[3] + 1)


def test_one_photo_cannot_be_held_out(cells):
    with pytest.raises(harness.UsageError, match=r"harness\.fit"):
        harness.sweep(cells[0][:1], cells[1][:1], algorithm="logistic")


def test_without_classes_a_classifier_is_refused_alone_and_skipped_among_others(cells):
    with pytest.raises(harness.UsageError, match="give --truth"):
        harness.sweep(cells[0], algorithm="logistic")
    trials = harness.sweep(cells[0][:2], algorithm=["logistic", "sobel"])
    assert trials["status"].tolist() == ["skipped", "ok"] * 2


def test_a_rerun_learns_only_the_final_rule_and_a_new_mask_changes_every_fold(
    cells, monkeypatch
):
    _photos, truths = cells
    save("truth", truths)
    learnt, learn = [], teaching.learn
    monkeypatch.setattr(
        teaching, "learn", lambda *given: learnt.append(1) or learn(*given)
    )

    def run(**options):
        learnt.clear()
        given = {"algorithm": ["gaussian", "logistic"], "blur": [0, 1]} | options
        return harness.run(
            images="photos", truth="truth", **given, **QUIET
        ).trials, len(learnt)

    (first, fits), (second, fewer_fits) = run(), run()
    assert first.equals(second) and fewer_fits < fits
    save("truth", [2 - truths[0]])
    changed = run()[0]["photo_iou"] != first["photo_iou"]
    assert changed.groupby(first["image"]).any().sum() >= 6


@pytest.mark.slow
def test_workers_do_not_change_the_scores(cells):
    given = {"algorithm": ["forest", "nearest"], "trees": 8, "space": "pca"}
    alone = harness.sweep(*cells, jobs=1, **given)["photo_iou"]
    assert alone.equals(
        harness.sweep(*cells, backend="processes", **given)["photo_iou"]
    )


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(5), LinearSVC(), LinearSVC]
)
def test_an_estimator_is_saved_as_data_and_gives_the_same_classes_again(
    estimator, cells
):
    model = harness.fit(*cells, "lab", estimator)
    model.save("model.npz")
    found = model.predict(cells[0][0])
    assert (found == cells[1][0]).mean() > 0.9
    assert all(each.dtype != object for each in np.load("model.npz").values())
    assert np.array_equal(harness.load_model("model.npz").predict(cells[0][0]), found)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(cells[0][0]), found)


def test_a_classifier_that_fails_or_writes_to_its_examples_harms_no_other(cells):
    @harness.classifier
    def a_vandal(examples):
        examples.features[:] = 0
        return lambda colours: colours

    @harness.classifier
    def broken(examples):
        return lambda colours: colours[:, :2]

    alone = harness.sweep(*cells, algorithm="logistic")["photo_iou"].tolist()
    trials = harness.sweep(*cells, algorithm=[a_vandal, broken, "logistic"]).set_index(
        "algorithm"
    )
    assert trials.loc["logistic", "photo_iou"].tolist() == alone
    assert "scores of shape" in trials.loc["broken", "reason"].iloc[0]


def test_a_damaged_model_is_refused(cells):
    harness.fit(*cells).save("model.npz")
    Path("model.npz").write_bytes(Path("model.npz").read_bytes()[:300])
    with pytest.raises(harness.UsageError, match="damaged"):
        harness.load_model("model.npz")


PALETTE = np.array([(0, 0, 0), (0, 255, 0), (200, 30, 30)], np.uint8)
FORMS = {
    "grey": lambda truth: LEVELS[truth],
    "16 bits": lambda truth: truth * np.uint16(1000),
    "colours": lambda truth: PALETTE[truth],
    "palette": lambda truth: with_palette(truth, PALETTE),
    "one bit": lambda truth: truth == 0,
}


@pytest.mark.parametrize("form", FORMS)
def test_masks_are_written_as_the_truth_was(form, rng):
    photos, truths = discs(rng, [GREEN, BLUE], SOIL, count=3)
    save("photos", photos)
    save("truth", map(FORMS[form], truths))
    options = ["data.object=0"] if form == "one bit" else []
    harness.run(*options, images="photos", truth="truth", algorithm="nearest", **QUIET)
    for path in harness.apply(run="results/sweep", images="photos", quiet=True):
        ours, truth = Image.open(path), Image.open(f"truth/{path.name}")
        assert ours.mode == truth.mode and np.array_equal(ours, truth)
        assert np.array_equal(ours.convert("RGB"), truth.convert("RGB"))


def test_a_class_is_the_same_however_each_file_stores_it(cells):
    _photos, truths = cells

    def scores(maps):
        save("truth", maps)
        return harness.sweep("photos", "truth", algorithm="gaussian")[
            "photo_iou"
        ].tolist()

    turns = [np.roll(np.arange(3), number) for number in range(8)]
    shuffled = [
        with_palette(np.uint8(np.argsort(turn))[truth], PALETTE[turn])
        for turn, truth in zip(turns, truths, strict=True)
    ]
    assert scores(shuffled) == scores([PALETTE[truth] for truth in truths])
    masks = [truth > 0 for truth in truths]
    mixed = [
        [mask, np.uint8(mask), 255 * np.uint8(mask)][n % 3]
        for n, mask in enumerate(masks)
    ]
    assert scores(mixed) == scores(masks)


def test_a_file_for_each_class_names_it_even_where_one_is_missing(cells):
    _photos, truths = cells
    Path("truth").mkdir()
    for number, truth in enumerate(truths):
        for label, name in [(1, "leaf"), (2, "berry")][: 2 if number else 1]:
            Image.fromarray(truth == label).save(f"truth/{number:02}_{name}.png")
    assert summary_of("photos", "truth").classes.names == (
        "background",
        "berry",
        "leaf",
    )


@pytest.mark.parametrize("wanted", ["green", "#00ff00", [0, 255, 0], "lime"])
def test_the_object_is_named_by_its_colour(wanted, cells):
    photos, truths = cells
    model = harness.fit(
        photos, [PALETTE[each] for each in truths], "lab", "gaussian", object=wanted
    )
    found = model.predict(photos[0])
    assert model.learnt.classes.names == ("the rest", "green")
    assert (found == PALETTE[np.uint8(truths[0] == 1)]).mean() > 0.97


def test_an_object_that_is_no_class_is_refused(cells):
    with pytest.raises(harness.UsageError, match="They are 0; 1; 2"):
        harness.fit(*cells, object=7)


def test_the_object_is_what_the_other_surrounds(rng):
    photos, truths = discs(rng, [GREEN], SOIL, radius=19)
    assert np.mean(truths) > 0.6
    small = discs(rng, [GREEN], SOIL)[1]
    assert summary_of(photos, truths).classes.names == ("0", "1")
    assert summary_of(photos, [1 - each for each in small]).classes.names == ("1", "0")
    assert summary_of(photos, [1 - each for each in truths]).classes.names == ("1", "0")


def test_numbered_regions_are_not_taken_for_classes(rng):
    scenes = [harness.staged_scene(seed, width=80, height=60) for seed in range(12)]
    regions = (
        [each.pixels for each in scenes],
        [each.truths[0].labels for each in scenes],
    )
    assert not summary_of(*regions).is_classes
    assert summary_of(*regions, truth="classes").is_classes
    assert not summary_of(*discs(rng, [GREEN] * 4, SOIL, count=12)).is_classes
    assert summary_of(
        *discs(rng, [GREEN, BLUE, (9, 9, 9), (200, 0, 0)], SOIL, 12)
    ).is_classes


@pytest.mark.parametrize(
    "options", [{"k": 2}, {"scores": ["regions"]}, {"data.truth": "labels"}]
)
@pytest.mark.slow
def test_options_of_segmenters_still_get_their_grid(options, cells):
    masks = [each > 0 for each in cells[1][:2]]
    trials = harness.sweep(cells[0][:2], masks, grid=[{}], **options)
    assert "kmeans" in set(trials["algorithm"])


def score(predictions, *overrides, **options):
    save("mine", predictions)
    return harness.score(
        "mine", "truth", "scores=[classes]", *overrides, **options, **QUIET
    )


def test_anyones_masks_get_scikit_learns_scores(cells, rng):
    truths = np.array(cells[1])
    truths[:3][truths[:3] == 2] = 0
    found = np.where(
        rng.random(truths.shape) < 0.2, np.roll(truths, 3, axis=(0, 2)), truths
    )
    counts = np.ones(truths.shape, bool)
    counts[:, :4] = False
    save("truth", np.where(counts, LEVELS[truths], 9))
    results = score(LEVELS[found], ignore=9)
    row, pair = results.summary.iloc[0], (truths[counts], found[counts])
    theirs = {
        "iou": metrics.jaccard_score,
        "dice": metrics.f1_score,
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
    }
    for name, function in theirs.items():
        each = function(*pair, average=None)
        assert row[[f"{name}_{level}" for level in LEVELS]].tolist() == pytest.approx(
            each
        )
        assert row[name] == pytest.approx(each.mean())
    assert row["false_alarms_255"] == pytest.approx((found[:3][counts[:3]] == 2).mean())
    assert pd.isna(row["false_alarms_128"]) and row["false_alarms_255"] > 0
    (sheet,) = [
        each["columns"] for each in results.charts if each["name"] == "confusion"
    ]
    shares = np.transpose([sheet[f"as {level}"] for level in LEVELS])
    assert shares == pytest.approx(metrics.confusion_matrix(*pair, normalize="true"))


@pytest.mark.parametrize(
    "form",
    [
        lambda mask: mask,
        lambda mask: np.uint8(mask),
        lambda mask: np.uint8(mask) * 255,
        lambda mask: np.uint8(mask * 140 + np.arange(40) * 2),
        lambda mask: PALETTE[np.uint8(mask)],
        lambda mask: with_palette(np.uint8(~mask), [(255, 255, 255), (0, 0, 0)]),
    ],
    ids=["one bit", "0 and 1", "0 and 255", "soft", "green", "palette"],
)
def test_a_mask_of_one_object_is_read_in_any_form(form, cells):
    masks = [truth > 0 for truth in cells[1]]
    save("truth", [np.uint8(mask) * 255 for mask in masks])
    found = [np.roll(mask, 2, axis=0) for mask in masks]
    expected = metrics.jaccard_score(np.ravel(masks), np.ravel(found))
    assert score(map(form, found)).summary["iou"].item() == pytest.approx(expected)


def test_masks_in_other_values_or_inverted_are_refused(cells):
    truths = cells[1]
    save("truth", [LEVELS[each] for each in truths])
    with pytest.raises(harness.UsageError, match="truth's own values"):
        score(truths)
    assert (
        score([LEVELS[each] for each in truths], "data.object=128")
        .summary["iou"]
        .item()
        == 1
    )
    assert (
        score([each == 1 for each in truths], "data.object=128").summary["iou"].item()
        == 1
    )
    save("truth", [each > 0 for each in truths])
    with pytest.raises(harness.UsageError, match="--invert"):
        score([each == 0 for each in truths])
    assert score([each == 0 for each in truths], invert=True).summary["iou"].item() == 1
    assert score([each * 0 for each in truths]).summary["iou"].item() == 0


def test_probabilities_are_in_the_order_of_the_truths_values(cells):
    save("truth", [LEVELS[each] for each in cells[1]])
    Path("mine").mkdir()
    for number, truth in enumerate(cells[1]):
        np.save(f"mine/{number:02}.npy", 0.1 + 0.7 * np.eye(3)[truth])
    assert score([]).summary["iou"].item() == 1


def test_runs_on_different_photos_are_compared_on_those_they_share(cells):
    save("truth", cells[1])
    for out, limit in (("all", 8), ("some", 6)):
        harness.run(
            f"data.limit={limit}",
            images="photos",
            truth="truth",
            algorithm="logistic",
            out=out,
            **QUIET,
        )
    table = harness.compare("all", "some", quiet=True)
    assert table["before"].item() == pytest.approx(table["after"].item(), abs=0.02)


def test_a_dry_run_times_the_learning(cli, cells):
    save("truth", cells[1])
    assert "Estimated time" in cli(
        "run",
        "--images",
        "photos",
        "--truth",
        "truth",
        "algorithm=logistic",
        "--dry-run",
    )


def test_blood_cells_beat_the_published_probes(public):
    """Zheng et al.'s cells. A forest of scikit-learn's gets 0.915 on this split."""
    photos = sorted(public("wbc/Dataset 1").glob("*.bmp"))[:100]
    truths = [np.array(Image.open(each.with_suffix(".png"))) for each in photos]
    model = harness.fit(photos[::2], truths[::2], "lab", "forest")
    found = [model.predict(harness.read_image(each)) for each in photos[1::2]]
    pixels = [np.concatenate(maps, axis=None) for maps in (truths[1::2], found)]
    assert metrics.jaccard_score(*pixels, average="macro") > 0.915
