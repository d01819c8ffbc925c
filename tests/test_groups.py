"""Dependent images form groups, which folds, intervals and comparisons all count."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance
from scipy import stats

import harness
from harness.data.duplicates import compute_signature, find_duplicate_pairs
from harness.results.statistics.intervals import mean_interval
from harness.results.statistics.leaders import find_leaders

QUIET = {"track": False, "report": False, "quiet": True}
HISTOGRAM = {"algorithm": "histogram", "space": "lab"}


def make_image(rng, colours):
    """Return a noisy image of a square, in the two given colours, and its mask."""
    mask = np.zeros((32, 32), np.uint8)
    top, left = rng.integers(2, 16, 2)
    mask[top : top + 14, left : left + 14] = 1
    noisy = colours[mask] + rng.normal(0, 4, (32, 32, 3))
    return noisy.clip(0, 255).astype(np.uint8), 255 * mask


def make_patient(rng, image_count):
    """The colours belong to the patient, so nothing generalises to another."""
    colours = rng.uniform(30, 225, (2, 3))
    return [make_image(rng, colours) for _ in range(image_count)]


def save_pairs(pairs):
    for name, arrays in pairs.items():
        for directory, array in zip(("photos", "truth"), arrays, strict=True):
            path = Path(directory, f"{name}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(path)


def get_groups(names, rng, **options):
    images, masks = zip(*make_patient(rng, len(names)), strict=True)
    images, masks = (dict(zip(names, each, strict=True)) for each in (images, masks))
    return harness.sweep(images, masks, full_output=True, **options).groups.tolist()


def test_subdirectories_are_groups_by_default(cli, rng):
    save_pairs(
        {
            f"patient{patient}/{index}": pair
            for patient in range(12)
            for index, pair in enumerate(make_patient(rng, 2))
        }
    )
    arguments = ["run", "--images", "photos", "--truth", "truth", "algorithm=histogram"]
    arguments += ["space=lab", "--no-track", "--no-report"]
    assert "12 sub-directories, which count as groups" in cli(*arguments)
    grouped = harness.load_results("results/sweep").headlines()["classes"]
    cli(*arguments, "tune.group=photo")
    assert (
        grouped
        < 0.3
        < 0.5
        < harness.load_results("results/sweep").headlines()["classes"]
    )

    paths = [sorted(Path(each).rglob("*.png")) for each in ("photos", "truth")]
    assert harness.sweep(*paths, full_output=True).groups.max() == 11


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([f"{d}/{i}" for d in "abcd" for i in "12"], [0, 0, 1, 1, 2, 2, 3, 3]),
        ([f"{d}/{v}/1" for d in "abcd" for v in "xy"], [0, 0, 1, 1, 2, 2, 3, 3]),
        ([f"train/{d}/{i}" for d in "abcd" for i in "12"], [0, 0, 1, 1, 2, 2, 3, 3]),
        (["train/1", "train/2", "val/3", "val/4", "test/5"], [0, 1, 2, 3, 4]),
        (["slide3_x0_y24", "slide3_x24_y0", "slide4_x0_y24"], [0, 0, 1]),
        (["a_r0_c1", "a_row1_col0", "b_tile_3", "b_tile_4"], [0, 0, 1, 1]),
        (["a [x=0,y=0,w=9,h=9]", "a [x=9,y=0,w=9,h=9]", "b"], [0, 0, 1]),
        (["a_0_0", "a_0_256", "b_0_0", "b_256_0"], [0, 0, 1, 1]),
        (["a_jpg.rf.0f3c", "a_jpg.rf.77ab", "b_jpg.rf.0f3d"], [0, 0, 1]),
        (["a", "a_aug2", "a_rot30_hflip", "a - Copy (2)", "b"], [0, 0, 0, 0, 1]),
        (["IMG_2024_01", "IMG_2024_02", "IMG_2025_01"], [0, 1, 2]),
        (["field_crop_1", "field_crop_2", "field_crop_3"], [0, 1, 2]),
    ],
)
def test_groups_follow_paths_and_names(names, expected, rng):
    assert get_groups(names, rng) == expected


def test_a_directory_for_each_class_is_not_a_group(rng):
    pairs = {
        f"class{label}/{index}": (image, mask // 255 * label)
        for label in range(1, 5)
        for index, (image, mask) in enumerate(make_patient(rng, 2))
    }
    save_pairs(pairs)
    results = harness.sweep("photos", "truth", truth_kind="classes", full_output=True)
    assert results.groups.max() == 7


def test_copies_under_random_names_share_a_fold(rng):
    pairs, sources = {}, {}
    for source in range(8):
        ((image, mask),) = make_patient(rng, 1)
        relabelled = np.roll(mask, 1, axis=0)
        copies = [(image, mask), (image[::-1], mask[::-1]), (image, relabelled)]
        for pair in [*copies, (np.rot90(image), np.rot90(mask))]:
            name = rng.bytes(4).hex()
            pairs[name], sources[name] = pair, source
    save_pairs(pairs)
    results = harness.run(images="photos", truth="truth", **HISTOGRAM, **QUIET)
    expected = pd.factorize(np.array([sources[name] for name in results.images]))[0]
    assert results.groups.tolist() == expected.tolist()
    assert results.headlines()["classes"] < 0.3


def test_recompressed_resized_and_recoloured_copies_match_and_others_do_not():
    def recompress(image):
        buffer = BytesIO()
        image.transpose(Image.Transpose.TRANSVERSE).save(buffer, "JPEG", quality=90)
        return Image.open(buffer)

    originals = [Image.fromarray(harness.mosaic(seed).pixels) for seed in range(6)]
    copies = [
        recompress(originals[0]),
        originals[1].reduce(2),
        ImageEnhance.Brightness(originals[2]).enhance(0.7),
    ]
    blanks = [Image.new("RGB", (40, 30), colour) for colour in ("red", "blue")]
    signatures = [
        compute_signature(np.asarray(each)) for each in originals + copies + blanks
    ]
    assert set(find_duplicate_pairs(signatures)) == {(6, 0), (7, 1), (8, 2)}


def test_repeating_each_image_within_its_group_narrows_no_interval(rng):
    scores = rng.normal((0.6, 0.5, 0.45), 0.1, (7, 3))
    repeated, groups = np.repeat(scores, 4, axis=0), np.repeat(np.arange(7), 4)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    np.testing.assert_allclose(mean_interval(repeated, groups)[1:], expected)
    pd.testing.assert_frame_equal(
        find_leaders(pd.DataFrame(repeated), groups).table(),
        find_leaders(pd.DataFrame(scores)).table(),
    )


def test_intervals_cover_with_groups_of_unequal_size(rng):
    groups = np.repeat(np.arange(8), [30, 10, 4, 2, 2, 1, 1, 1])
    values = rng.normal(size=(8, 2000))[groups] + rng.normal(
        0, 0.3, (len(groups), 2000)
    )
    _, low, high = mean_interval(values, groups)
    assert np.mean((low < 0) & (high > 0)) > 0.93


def test_comparisons_of_configurations_count_groups(scenes):
    images, truths = (
        [np.rot90(array, turns) for array in arrays for turns in range(4)]
        for arrays in scenes
    )
    results = harness.sweep(images, truths, space=["rgb", "gray"], full_output=True)
    by_group = results.merit("edges").groupby(results.groups).mean()
    expected = stats.ttest_rel(*by_group.T.to_numpy()).confidence_interval()
    assert len(by_group) == 3
    np.testing.assert_allclose(
        results.extras["leaders"][["low", "high"]].iloc[0], expected
    )
