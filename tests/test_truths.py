"""Truth and predictions as people save them: the right score, or a refusal with its fix."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import io, ndimage
from shapes import (
    INKS,
    NAMES,
    fill,
    labels_of,
    outline_of,
    photo_of,
    scribbles_of,
    white,
    with_rim,
    write,
)

import harness

RIM = (224, 224, 192)
PALETTE = np.vstack([INKS, np.zeros((251, 3)), RIM]).astype(np.uint8)


@pytest.fixture(autouse=True)
def photos():
    fill("photos/{name}.png", photo_of)


def trials(**data):
    return harness.sweep("photos", "truth", algorithm="kmeans", k=4, data=data)


def assert_perfect(**data):
    assert list(trials(**data)["ari"]) == [1, 1, 1]


def refusal(**data):
    with pytest.raises(harness.UsageError) as raised:
        trials(**data)
    return str(raised.value)


def paletted(indices, palette=PALETTE):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(palette.tobytes())
    return image


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "gif"])
@pytest.mark.parametrize("void", [255, RIM])
def test_a_void_rim_in_any_palette_file_is_a_true_edge(suffix, void):
    fill(
        "truth/{name}." + suffix,
        lambda index: paletted(with_rim(index)),
        optimize=False,
    )
    assert_perfect(ignore=void)
    assert trials(ignore=void)["pratt"].min() > 0.9
    assert "'data.ignore=255'" in refusal()


def test_indices_that_share_a_colour_stay_apart():
    fill(
        "truth/{name}.png", lambda index: paletted(labels_of(index), INKS[[0, 1, 1, 1]])
    )
    assert_perfect()


def test_a_void_colour_is_named_and_a_void_that_matches_nothing_is_refused(cli):
    fill("truth/{name}.png", lambda index: PALETTE[with_rim(index)])
    assert "data.ignore=255 matches no pixel" in refusal(ignore=255)
    assert "'data.ignore=[224,224,192]'" in refusal()
    cli("check", "--images", "photos", "--truth", "truth", "data.ignore=[224,224,192]")
    for void in ("#e0e0c0", "224, 224, 192"):
        assert_perfect(ignore=void)
    assert trials(truth="labels")["ari"].max() < 0.95


def test_scribbles_are_noticed_and_then_only_they_count(cli):
    fill("truth/{name}.png", scribbles_of)
    assert "For scribbles, set 'data.ignore=0'" in refusal()
    assert_perfect(ignore=0)
    assert "pratt" not in trials(ignore=0)
    fill(
        "truth/{name}.png",
        lambda i: np.dstack([INKS[labels_of(i)], white(scribbles_of(i) > 0)]),
    )
    assert_perfect()
    assert "read as scribbles" in cli("check", "--images", "photos", "--truth", "truth")


def test_averaged_edges_are_never_a_region_for_each_grey():
    levels = (51 * (np.arange(128) % 40 // 8 + 1)).astype(np.uint8)
    fill("truth/{name}.png", lambda index: outline_of(index) * levels)
    assert "edges averaged" in refusal() and "edges averaged" in refusal(truth="edges")


def test_objects_on_a_transparent_ground_need_a_word():
    fill(
        "truth/{name}.png",
        lambda i: np.dstack([INKS[labels_of(i)], white(labels_of(i) > 0)]),
    )
    assert "data.transparent=ground" in refusal()
    assert_perfect(transparent="ground")
    assert "pratt" in trials(transparent="ground")
    assert "pratt" not in trials(transparent="void")


def near_white(index):
    mask = white(labels_of(index) > 0)
    return mask - (mask > 0) * np.random.default_rng(index).integers(
        0, 3, mask.shape, np.uint8
    )


@pytest.mark.parametrize(
    "make",
    [
        near_white,
        lambda i: np.dstack([0 * photo_of(i), white(labels_of(i) > 0)]),
        lambda i: np.dstack([photo_of(i), white(labels_of(i) > 0)]),
    ],
    ids=["254s", "alpha", "cut-out"],
)
def test_a_mask_in_disguise_is_the_mask(make):
    fill("truth/{name}.png", make)
    expected = [
        harness.region_scores(labels_of(i), labels_of(i) > 0).ari for i in range(3)
    ]
    assert list(trials()["ari"]) == pytest.approx(expected)


def test_class_numbers_as_jpeg_are_refused():
    fill("truth/{name}.jpg", labels_of)
    assert "JPEG" in refusal()


@pytest.mark.parametrize(
    "pattern",
    ["truth/{name}/part%d.png", "truth/{name}_%d.png", "truth/class%d/{name}.png"],
)
@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_mask_for_each_class_is_one_truth(pattern, is_inverted):
    for label in (1, 2, 3, 4):  # The last is in no photo.
        fill(
            pattern % label,
            lambda i, k=label: white((labels_of(i) == k) != is_inverted),
        )
    assert_perfect()


def test_masks_named_for_their_classes_give_those_names(cli):
    for label, name in enumerate(("bar", "disc", "box"), 1):
        fill(
            "truth/{name}_" + name + ".png", lambda i, k=label: white(labels_of(i) == k)
        )
    assert_perfect()
    assert "; disc (" in cli("check", "--images", "photos", "--truth", "truth")


@pytest.mark.parametrize("form", ["first", "last", "pages"])
def test_one_hot_truth(form):
    Path("truth").mkdir()
    for index, name in enumerate(NAMES):
        one_hot = np.eye(4, dtype=np.uint8)[labels_of(index)]
        if form == "pages":
            tifffile.imwrite(
                f"truth/{name}.tif",
                np.moveaxis(one_hot, 2, 0),
                photometric="minisblack",
            )
        else:
            np.save(
                f"truth/{name}",
                one_hot if form == "last" else np.moveaxis(one_hot, 2, 0),
            )
    assert_perfect()


def test_two_peoples_masks_and_edges_stay_two():
    for make in (lambda i: labels_of(i) > 0, outline_of):
        fill("truth/{name}_1.png", lambda i, make=make: white(make(i)))
        fill(
            "truth/{name}_2.png",
            lambda i, make=make: white(np.roll(make(i), (2, 2), (0, 1))),
        )
        both = harness.sweep("photos", "truth")["fom"][0]
        pair = [make(0), np.roll(make(0), (2, 2), (0, 1))]
        assert both == harness.sweep(photo_of(0), pair)["fom"][0]
        assert both != harness.sweep(photo_of(0), pair[0] | pair[1])["fom"][0]


def test_a_tiny_object_among_plain_masks_is_a_mask():
    masks = [labels_of(index % 3) == 2 for index in range(12)]
    masks[5] = np.zeros_like(masks[0])
    masks[5][40:43, 30:60] = True
    photos = [photo_of(index % 3) for index in range(12)]
    guessed, told = (
        harness.sweep(photos, masks, algorithm="kmeans", truth_kind=kind)["ari"]
        for kind in (None, "labels")
    )
    assert list(guessed) == list(told)


def test_the_arrays_of_one_berkeley_truth_must_agree_in_size():
    Path("truth").mkdir()
    person = {"Segmentation": labels_of(0), "Boundaries": outline_of(0)[:50]}
    io.savemat("truth/a.mat", {"groundTruth": person})
    write("mine/a.png", white(outline_of(0)))
    with pytest.raises(
        harness.UsageError, match="128×50, but its Segmentation is 128×96"
    ):
        scored()
    for truths in ([outline_of(0)[:50]], [outline_of(0), outline_of(0).T]):
        with pytest.raises(ValueError, match="shape"):
            harness.boundary_counts(outline_of(0), truths)


def scored(**options):
    results = harness.score(
        "mine", "truth", track=False, report=False, quiet=True, **options
    )
    return results.summary.iloc[0]


def strength_of(index):
    rng = np.random.default_rng(index)
    clutter = rng.uniform(0, 0.3, (96, 128)) * (rng.random((96, 128)) < 0.05)
    return np.where(outline_of(index), rng.uniform(0.6, 1, (96, 128)), clutter)


def levels_of(index):
    return np.rint(255 * strength_of(index)).astype(np.uint8)


def soft_of(index):
    return ndimage.gaussian_filter(1.0 * (labels_of(index) > 0), 1)


def probabilities_of(index):
    return (0.1 + 0.6 * np.eye(4))[labels_of(index)]


@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        ("npy", probabilities_of),
        ("npy", lambda i: np.uint8(255 * probabilities_of(i))),
        ("npy", lambda i: np.moveaxis(probabilities_of(i), 2, 0)[None]),
        ("npy", lambda i: np.moveaxis(np.eye(4, dtype=bool)[labels_of(i)], 2, 0)),
        ("png", lambda i: paletted(labels_of(i), INKS[[0, 1, 1, 1]])),
    ],
)
def test_predicted_classes(suffix, make):
    fill("truth/{name}_gt.png", labels_of)
    fill("mine/{name}_pred." + suffix, make)
    assert scored()["covering_ods"] == 1


@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        ("npy", soft_of),
        ("npy", lambda i: 0.3 + 0.4 * soft_of(i)),
        (
            "npy",
            lambda i: (
                0.7 * soft_of(i) + np.random.default_rng(i).uniform(0.1, 0.2, (96, 128))
            ),
        ),
        ("npy", lambda i: np.array([1 - soft_of(i), soft_of(i)])),
        ("png", lambda i: np.rint(255 * soft_of(i)).astype(np.uint8)),
        ("png", lambda i: np.rint(65535 * soft_of(i)).astype(np.uint16)),
        ("jpg", lambda i: white(labels_of(i) > 0)),
        ("png", near_white),
    ],
)
def test_a_soft_mask_is_cut_at_one_half(suffix, make):
    fill("truth/{name}.png", lambda index: white(labels_of(index) > 0))
    fill("mine/{name}." + suffix, make)
    assert scored()["covering_ods"] > 0.99
    with pytest.raises(harness.UsageError, match=r"blended|whole-number"):
        scored(kind="labels")


@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        ("png", levels_of),
        (
            "png",
            lambda i: paletted(255 - levels_of(i), np.uint8(255 - np.arange(768) // 3)),
        ),
        ("png", lambda i: np.dstack([0 * photo_of(i), levels_of(i)])),
        ("png", lambda i: INKS[outline_of(i) * 1]),
        ("npy", lambda i: np.array([1 - strength_of(i), strength_of(i)])),
    ],
)
def test_strengths_in_disguise_are_strengths(suffix, make):
    fill("truth/{name}.png", lambda index: white(outline_of(index)))
    fill("mine/{name}." + suffix, make)
    assert scored()["ods"] == 1


def through_a_colour_map(index):
    levels = levels_of(index)
    return np.dstack([levels, levels // 2, 255 - levels])


@pytest.mark.parametrize(
    ("suffix", "make", "message"),
    [
        ("npy", lambda i: levels_of(i).astype(np.int64), "divide by the full scale"),
        ("png", lambda i: outline_of(i) * np.uint8(np.arange(128) % 5 + 1), "--kind"),
        ("png", lambda i: levels_of(i).astype(np.uint16), "full 8 or 16 bits"),
        ("npy", lambda i: labels_of(i) / 3, "whole-number"),
        ("jpg", lambda i: np.uint8(labels_of(i) > 0), "blended"),
        ("png", through_a_colour_map, "channels differ"),
        ("jpg", through_a_colour_map, "blended|channels differ"),
        ("jpg", lambda i: INKS[labels_of(i)], "blended|channels differ"),
        ("jpg", lambda i: 80 * labels_of(i), "blended"),
        ("npy", lambda i: 9 * probabilities_of(i) - 2.5, "softmax"),
    ],
)
def test_predictions_that_would_be_misread_are_refused(suffix, make, message):
    fill("truth/{name}.png", labels_of)
    fill("mine/{name}." + suffix, make)
    with pytest.raises(harness.UsageError, match=message):
        scored()


@pytest.mark.parametrize(
    "options",
    [
        {"k": 3},
        {"k": 8},
        {"k": 40},
        {"algorithm": "slic"},
        {"k": 8, "connect": True},
        {"algorithm": "felzenszwalb"},
    ],
)
def test_a_speckled_segmentation_of_a_real_photo_is_still_labels(options):
    from skimage.data import astronaut

    labels = harness.segment(astronaut()[::2, ::2], **options)
    write("mine/a.png", labels.astype(np.min_scalar_type(labels.max())))
    write("truth/a.png", (np.indices(labels.shape)[0] // 90).astype(np.uint8))
    expected = harness.region_scores(labels, np.indices(labels.shape)[0] // 90).covering
    assert scored()["covering_ods"] == pytest.approx(expected, abs=1e-5)


def sprinkled(values, where):
    specks = np.random.default_rng(0).random(where.shape) < 0.1
    return values + (specks & where).reshape(where.shape + (1,) * (values.ndim - 2))


def smoothly_resized(index):
    small = Image.fromarray(labels_of(index)[::2, ::2])
    return np.asarray(small.resize((128, 96), Image.Resampling.BILINEAR))


@pytest.mark.parametrize(
    "make",
    [
        smoothly_resized,
        lambda i: sprinkled(white(labels_of(i) > 0), labels_of(i) == 0),
        lambda i: sprinkled(64 * labels_of(i), labels_of(i) == 2),
        lambda i: sprinkled(INKS[labels_of(i)], labels_of(i) == 2),
    ],
)
def test_a_few_stray_values_are_no_regions(make):
    fill("truth/{name}.png", make)
    assert "stray value" in refusal()


def test_a_pick_and_a_format_that_give_no_truth_are_named():
    Path("truth").mkdir()
    Path("truth/a.nii.gz").write_bytes(b"\x1f\x8b")
    assert "NIfTI" in refusal()
    fill("truth/{name}_gt.png", labels_of)
    assert "fits no kind of truth. There are: *_gt.png" in refusal(pick="mask")
