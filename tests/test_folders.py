"""What a folder holds: pairing by name, and what `check` says of it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from shapes import INKS, NAMES, fill, labels_of, photo_of, white, write

import harness
from harness.data.pairing import pair

KMEANS = {"algorithm": "kmeans", "k": 4}
QUICK = ["algorithm=kmeans", "k=4", "--no-track", "--no-report"]


def aris(images="photos", truth="truth", **options):
    return list(harness.sweep(images, truth, **KMEANS, **options)["ari"])


@pytest.mark.parametrize(
    ("photos", "truths"),
    [
        ("photos/00{number}_image.png", "truth/00{number}_mask.png"),
        ("photos/img{number}.png", "truth/gt{number}.png"),
        ("photos/{number}_training.tif", "truth/{number}_manual1.png"),
        ("photos/{name}.png", "truth/mask_{name}.png"),
        ("photos/{name}.png", "truth/{name}_L.npy"),
        ("photos/{name}.png", "truth/{name}.6.png"),
        ("photos/x_{name}_rgb.png", "truth/deep/y_{name}_labelIds.png"),
        ("photos/{name}/images/1.png", "truth/{name}/masks/1.png"),
    ],
)
def test_names_are_paired_by_what_they_do_not_share(photos, truths):
    fill(photos, photo_of)
    fill(truths, labels_of)
    assert aris() == [1, 1, 1]


@pytest.mark.parametrize(
    ("photos", "truths"),
    [
        ("all/{name}.bmp", "all/{name}.png"),
        ("all/{name}.png", "all/{name}.bmp"),
        ("all/{name}_raw.png", "all/{name}_painted.png"),
        ("all/pictures/{name}.png", "all/drawn/{name}.png"),
        ("all/{name}/images/{name}.png", "all/{name}/masks/0f3.png"),
    ],
)
def test_masks_may_lie_beside_their_photos(photos, truths):
    fill(photos, photo_of)
    fill(truths, lambda index: INKS[labels_of(index)])
    assert aris("all", "all") == [1, 1, 1]


@pytest.mark.parametrize("seed", range(30))
def test_any_shared_affixes_pair_each_name_with_its_own(seed):
    rng = np.random.default_rng(seed)
    starts, ends = (
        ["", "img_", "IMG", "2024-05_", "x1_"],
        ["", "_image", " (1)", "-v2", "_1_b"],
    )
    photo, truth = (f"{rng.choice(starts)}{{}}{rng.choice(ends)}" for _ in range(2))
    numbers = rng.choice(300, 40, replace=False)
    files = {Path(f"{truth.format(n)}.png"): truth.format(n) for n in numbers}
    pairing = pair([photo.format(n) for n in numbers], files)
    found = [[match.path.stem for match in some] for some in pairing.matches.values()]
    assert found == [[truth.format(n)] for n in numbers]


def test_a_name_that_only_ends_like_another_is_not_its_truth():
    files = {Path(f"{name}.png"): name for name in ("a_1", "a_2", "b_3", "black_cat")}
    matches = pair(["a_1", "a_2", "a_3", "cat"], files).matches
    assert [name for name, some in matches.items() if some] == ["a_1", "a_2"]


@pytest.mark.parametrize(
    ("right", "other", "pick"),
    [
        ("truth/{name}_fine_ids.png", "truth/{name}_fine_colour.png", "ids"),
        ("truth/Object/{name}.png", "truth/Class/{name}.png", "Object/*.png"),
        ("truth/{name}.png", "truth/{name}_mask.png", "*.png"),
    ],
)
@pytest.mark.slow
def test_several_kinds_of_truth_are_listed_until_one_is_picked(right, other, pick, cli):
    fill("photos/{name}.png", photo_of)
    fill(right, labels_of)
    fill(other, lambda index: white(labels_of(index) > 0))
    folders = "--images", "photos", "--truth", "truth"
    printed = cli("check", *folders, status=2)
    assert "several kinds" in printed
    cli("check", *folders, re.search("'(data.pick=.*?)'", printed)[1])
    assert aris(data={"pick": pick}) == [1, 1, 1]


def test_numbered_folders_are_annotators(cli):
    fill("photos/{name}.png", photo_of)
    fill("truth/person1/{name}.png", labels_of)
    fill("truth/person2/{name}.png", lambda index: labels_of(index) // 2)
    second = harness.region_scores(labels_of(0), labels_of(0) // 2).ari
    assert aris()[0] == pytest.approx((1 + second) / 2)


def test_a_subset_is_asked_for_counted_and_rerun(cli):
    fill("photos/{name}.png", photo_of)
    write("truth/b.png", labels_of(1))
    folders = "--images", "photos", "--truth", "truth"
    assert "--subset" in cli("run", *folders, *QUICK, status=2)
    assert "no truth: 2 photos" in cli("run", *folders, *QUICK, "--subset")
    manifest = "results/sweep/manifest.json"
    again = harness.run(
        images="photos", truth="truth", experiment=manifest, track=False, report=False
    )
    assert again.images == ["b"] and aris(subset=True) == [1]


@pytest.mark.slow
def test_a_thousand_files_with_one_cause_are_one_line():
    for number in range(1000):
        write(f"photos/{number}.png", np.zeros((4, 6 + number % 3, 3), np.uint8))
        write(f"truth/{number}_mask.png", np.zeros((2, 3), np.uint8))
    (line,) = harness.check(images="photos", truth="truth", quiet=True)
    assert line.startswith("1,000 files like truth/*_mask.png")
    assert "nearest neighbour" in line


def test_check_lists_the_classes_and_shows_each_photo_with_a_problem(cli):
    fill("photos/{name}.png", photo_of)
    fill("truth/{name}.png", labels_of)
    write("truth/b.png", labels_of(1)[::2, ::2])
    printed = cli("check", "--images", "photos", "--truth", "truth", status=2)
    for label, area in enumerate(np.bincount(np.ravel([labels_of(0), labels_of(2)]))):
        assert f"{label} ({area / (2 * 96 * 128):.1%})" in printed
    faulty, rest = Path("results/check/check.html").read_text("utf-8").split("The rest")
    assert "<h4>b</h4>" in faulty and "128×96" in faulty and "64×48" in faulty
    assert rest.count("<h4>") == 2


def test_a_photo_of_an_unread_kind_is_named_and_never_called_damaged(cli):
    fill("photos/{name}.png", photo_of)
    fill("truth/{name}.png", labels_of)
    for name in ("a.cr2", "d.nef"):
        Path("photos", name).write_bytes(b"II*\0")
    folders = "--images", "photos", "--truth", "truth"
    printed = cli("check", *folders)
    assert "Passed over: d.nef" in printed and "a.cr2" not in printed
    write("truth/d.png", labels_of(0))
    printed = cli("check", *folders, status=2)
    assert "raw" in printed and "damaged" not in printed


def test_the_depth_is_judged_from_all_the_photos(cli):
    fill("photos/{name}.png", lambda index: photo_of(index)[..., 1] * np.uint16(16))
    assert "data.bits=12" in cli("check", "--images", "photos", status=2)
    cli("check", "--images", "photos", "data.bits=12")
    write("photos/bright.png", photo_of(0)[..., 1] * np.uint16(257))
    cli("check", "--images", "photos")


def test_the_reports_code_reads_a_photo_as_the_run_did():
    fill("photos/{name}.png", lambda index: photo_of(index)[..., 1] * np.uint16(16))
    fill("truth/{name}.png", labels_of)
    results = harness.sweep("photos", "truth", data={"bits": 12}, full_output=True)
    exec(results.models["edges"]["python"], names := {})
    assert names["rgb"].max() == pytest.approx(
        photo_of(0)[..., 1].max() / 256, abs=0.001
    )


def boxes_of(index):
    return {"bar": (12, 10, 99 + 5 * index, 29), "box": (76, 46, 111 + index, 83)}


@pytest.mark.parametrize("truth", ["photos", "copies"])
def test_labelme_files_beside_the_photos_or_their_copies(truth, cli):
    for index, name in enumerate(NAMES):
        shapes = [
            {"label": label, "shape_type": "rectangle", "points": [box[:2], box[2:]]}
            for label, box in boxes_of(index).items()
        ]
        write(f"photos/{name}.png", photo_of(index))
        write(f"{truth}/{name}.png", photo_of(index))
        content = {
            "shapes": shapes,
            "imagePath": f"{name}.png",
            "imageHeight": 96,
            "imageWidth": 128,
        }
        Path(truth, f"{name}.json").write_text(json.dumps(content))
    printed = cli("check", "--images", "photos", "--truth", truth)
    share = np.mean([labels_of(index) == 1 for index in range(3)])
    assert "LabelMe" in printed and f"bar ({share:.1%})" in printed
    without_disc = labels_of(0) * (labels_of(0) != 2)
    expected = harness.region_scores(labels_of(0), without_disc).ari
    assert aris(truth=truth)[0] == pytest.approx(expected)
    assert aris(truth=truth, ignore="Background") == [1, 1, 1]


def test_one_coco_file_is_the_truth_of_a_run_and_of_a_scoring():
    fill("photos/{name}.png", photo_of)
    fill("mine/{name}.png", lambda index: labels_of(index) * (labels_of(index) != 2))
    content = {
        "images": [
            {"id": index, "file_name": f"val/{name}.png", "height": 96, "width": 128}
            for index, name in enumerate(NAMES)
        ],
        "categories": [{"id": 3, "name": "bar"}, {"id": 7, "name": "box"}],
        "annotations": [
            {
                "id": 2 * index + kind,
                "image_id": index,
                "category_id": kind,
                "bbox": [x, y, right - x + 1, bottom - y + 1],
            }
            for index in range(3)
            for kind, (x, y, right, bottom) in zip(
                (3, 7), boxes_of(index).values(), strict=True
            )
        ],
    }
    Path("coco.json").write_text(json.dumps(content))
    assert aris(truth="coco.json", ignore=0) == [1, 1, 1]
    results = harness.score("mine", "coco.json", track=False, report=False, quiet=True)
    assert results.summary["covering_ods"].item() == 1


@pytest.mark.parametrize(
    ("name", "images", "truth", "options", "photos"),
    [
        ("wbc", "Dataset 1", "Dataset 1", [], 300),
        ("cwfid", "images", "masks", [], 15),
        ("cwfid", "images", "annotations", [], 15),
        ("camvid", "val", "valannot", ["data.ignore=11"], 26),
    ],
)
def test_real_folders_need_no_change(name, images, truth, options, photos, public, cli):
    root = public(name)
    folders = "--images", str(root / images), "--truth", str(root / truth)
    assert f"{photos} photos, and no problems" in cli("check", *folders, *options)


def test_the_notes_of_a_run_name_no_folder(tmp_path):
    fill("photos/{name}.png", photo_of)
    fill("truth/{name}.png", labels_of)
    write("truth/spare.png", labels_of(0))
    Path("photos/d.nef").write_bytes(b"II*\0")
    results = harness.sweep(tmp_path / "photos", tmp_path / "truth", full_output=True)
    notes = " ".join(results.manifest["data"]["notes"])
    assert "spare.png" in notes and "d.nef" in notes and tmp_path.name not in notes


def test_apply_reads_photos_as_the_run_did(cli):
    fill("photos/{name}.png", photo_of)
    fill("truth/{name}.png", labels_of)
    cli(
        "run",
        "--images",
        "photos",
        "--truth",
        "truth",
        "data.linear=true",
        "space=lab",
        "--no-track",
        "--no-report",
    )
    model = harness.load_model("results/sweep")
    for options, linear in (((), True), (("data.linear=false",), False)):
        paths = harness.apply(
            *options, run="results/sweep", images="photos", out=f"maps_{linear}"
        )
        expected = model.predict(harness.read_image("photos/a.png", linear=linear))
        other = model.predict(harness.read_image("photos/a.png", linear=not linear))
        written = harness.read_image(paths[0])[..., 0] > 0
        assert (written == expected).all() and (written != other).any()
