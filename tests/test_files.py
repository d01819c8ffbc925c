"""The files that people bring."""

import os
import shutil
import struct
import unicodedata
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pyvips
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps
from scipy import io, ndimage
from skimage.segmentation import find_boundaries

import harness

GRID = {"algorithm": ["sobel", "kmeans"], "space": "lab", "k": 8}
QUICK = ["--no-track", "--no-report", "--out", "out", "space=lab"]


@pytest.fixture
def photo(scenes):
    return scenes[0][0]


@pytest.fixture
def labels(scenes):
    return scenes[1][0]


def scores(photo, truth, **options):
    trials = harness.sweep([photo], [truth], **GRID, **options)
    assert (trials["status"] == "ok").all()
    return trials.iloc[:, 9:].fillna(0).to_numpy()


def saved(name, array, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (array if isinstance(array, Image.Image) else Image.fromarray(array)).save(
        name, **options
    )
    return name


def test_one_photo_in_every_lossless_format(photo, labels):
    palette = Image.fromarray(photo).quantize(200)
    photo, deep = (
        np.asarray(palette.convert("RGB")),
        np.asarray(palette.convert("RGB")).astype(np.uint16) * 257,
    )
    tifffile.imwrite("deep.Tif", deep)
    tifffile.imwrite("float.tif", photo / np.float32(255), photometric="rgb")
    pyvips.Image.new_from_array(deep, interpretation="rgb16").pngsave("deep.png")
    Path("deep.ppm").write_bytes(b"P6 80 60 65535\n" + deep.astype(">u2").tobytes())
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    files = [saved(f"a.{suffix}", photo) for suffix in ("PNG", "tif", "bmp", "ppm")]
    files += [
        saved("a.webp", photo, lossless=True),
        saved("palette.png", palette),
        saved("tagged.png", photo, icc_profile=srgb),
    ]
    files += [
        saved("rgba.png", palette.convert("RGBA")),
        "deep.Tif",
        "float.tif",
        "deep.png",
        "deep.ppm",
    ]
    for name in files:
        assert_array_equal(harness.read_image(name), photo / np.float32(255), name)
        assert_array_equal(scores(name, labels), scores(photo, labels), name)


def test_sixteen_bits_stay_sixteen_bits(rng):
    deep = rng.integers(0, 65536, (5, 7, 3), np.uint16)
    tifffile.imwrite("a.tif", deep)
    pyvips.Image.new_from_array(deep, interpretation="rgb16").pngsave("a.png")
    Path("a.ppm").write_bytes(b"P6 7 5 65535\n" + deep.astype(">u2").tobytes())
    for name in ("a.tif", "a.png", "a.ppm"):
        assert_array_equal(np.rint(65535 * harness.read_image(name)), deep)
    Path("twelve.pgm").write_bytes(b"P2 2 1 4095\n0 4095\n")
    assert_array_equal(harness.read_image("twelve.pgm"), [[[0, 0, 0], [1, 1, 1]]])


def test_grey_cmyk_and_other_profiles_become_srgb(photo):
    assert_array_equal(
        harness.read_image(saved("grey.png", photo[..., 0])),
        photo[..., [0, 0, 0]] / np.float32(255),
    )
    muted = (photo // 4 + 96).astype(np.uint8)  # Within the gamut of inks.
    image = pyvips.Image.new_from_array(muted, interpretation="srgb")
    image.icc_transform("p3", input_profile="srgb").pngsave("p3.png")
    image.icc_transform("cmyk", input_profile="srgb").tiffsave("cmyk.tif")
    assert abs(np.asarray(Image.open("p3.png")).astype(int) - muted).max() > 6
    assert_allclose(255 * harness.read_image("p3.png"), muted, atol=2)
    assert abs(255 * harness.read_image("cmyk.tif") - muted).mean() < 3
    red = harness.read_image(
        saved("untagged.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 0)))
    )[0, 0]
    assert red[0] > 0.8 and red[1:].max() < 0.25


def test_all_of_pngsuite(public):
    paths = sorted(public("pngsuite").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        with Image.open(path) as image:
            expected = (
                np.dstack([np.asarray(image) / 65535] * 3)
                if image.mode == "I;16"
                else np.asarray(image.convert("RGBA"))[..., :3] / 255
            )
        assert_allclose(
            harness.read_image(path), expected, atol=1.01 / 255, err_msg=path.name
        )
    assert (
        harness.sweep(public("pngsuite"), algorithm="kmeans")["status"] == "ok"
    ).all()


def test_all_exif_orientations(public):
    for path in public("exif").glob("*.jpg"):
        with Image.open(path) as image:
            assert (
                abs(
                    255 * harness.read_image(path)
                    - np.asarray(ImageOps.exif_transpose(image))
                ).mean()
                < 1
            ), path.name


def test_a_truth_is_turned_upright_too(photo, labels):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = (
        saved(name, np.rot90(array), exif=exif)
        for name, array in (("a.png", photo), ("b.png", labels))
    )
    assert_array_equal(scores(*turned), scores(photo, labels))


def test_what_lies_under_transparent_or_void_pixels_counts_for_nothing(
    photo, labels, rng, cli
):
    hole = np.zeros(labels.shape, bool)
    hole[10:40, 20:50] = True
    alpha, junk = np.uint8(255) * ~hole, rng.integers(0, 200, photo.shape, np.uint8)
    with_hole = [
        saved(
            f"photos{i}/a.png",
            np.dstack([np.where(hole[..., None], under, photo), alpha]),
        )
        for i, under in enumerate((0, junk))
    ]
    assert_array_equal(
        scores(with_hole[0], labels), scores(with_hole[1], np.where(hole, 77, labels))
    )

    void = np.where(hole, 255, labels).astype(np.uint8)
    indexed = Image.fromarray(void).convert("P")
    indexed.putpalette(rng.integers(0, 255, 768, np.uint8).tobytes())
    expected = scores(
        photo,
        saved("truth/a.png", np.dstack([np.where(hole, junk[..., 0], labels), alpha])),
    )
    for truth in (void, saved("void.png", void), saved("voc.png", indexed)):
        assert_array_equal(scores(photo, truth, ignore=255), expected)
    kept = harness.region_scores(harness.segment(photo, "lab")[~hole], labels[~hole])
    assert harness.sweep(photo, void, ignore=255, **GRID)["ari"][1] == pytest.approx(
        kept.ari
    )
    assert "900 transparent or void pixels" in cli(
        "run", "--images", "photos0", "--truth", "truth", *QUICK
    )


def test_labels_in_every_encoding(photo, labels, rng):
    colours = np.vstack([[0, 0, 0], rng.integers(1, 256, (255, 3))]).astype(np.uint8)
    indexed = Image.fromarray(labels).convert("P")
    indexed.putpalette(colours.tobytes())
    np.save("a.npy", labels.astype(np.int64) * 10**12 - 3)
    io.savemat("a.mat", {"anything": labels.astype(float)})
    files = [
        saved("grey.png", labels),
        saved("deep.png", labels.astype(np.uint16) + 1000),
        saved("palette.png", indexed),
    ]
    for name in (
        *files,
        saved("rgb.png", colours[labels]),
        saved("a.pgm", labels),
        "a.npy",
        "a.mat",
    ):
        assert_allclose(scores(photo, name), scores(photo, labels), err_msg=name)


def test_odd_names_are_read_and_kept_and_clutter_is_passed_over(photo, labels, cli):
    names = ["007", "1e3", "R&D, café ${x}", "sub dir/v1.2 [final]", "=1+1", "NA"]
    for name, truth in zip(
        names,
        (
            "007.PNG",
            "1E3_gt.png",
            unicodedata.normalize("NFD", "R&D, café ${x}_mask.png"),
            "sub dir/v1.2 [final].png",
            "=1+1.png",
            "na.png",
        ),
        strict=True,
    ):
        saved(f"my, photos/{name}.Tif", photo)
        saved(f"truth/{truth}", labels)
    for clutter in (
        "Thumbs.db",
        ".DS_Store",
        "._007.jpg",
        "notes.txt",
        "sub dir/desktop.ini",
    ):
        Path("my, photos", clutter).write_bytes(b"\0 not a photo")
    cli("run", "--images", "my, photos", "--truth", "truth", *QUICK)
    trials = pd.read_parquet("out/trials.parquet")
    assert sorted(trials["image"]) == sorted(names) and trials["fom"].nunique() == 1
    assert "'=1+1" in list(pd.read_csv("out/trials.csv", dtype=str)["image"])


def test_several_truths_are_averaged_and_a_longer_name_keeps_its_own(scenes):
    (photo, other, _), (first, second, third) = scenes
    for name, array in {
        "p/a": photo,
        "p/a_1": other,
        "t/a_gt1": first,
        "t/a_gt2": second,
        "t/a_1": third,
    }.items():
        saved(f"{name}.png", array)
    found = harness.sweep("p", "t", algorithm="kmeans", k=8).set_index("image")["ari"]
    assert found["a"] == pytest.approx(
        harness.region_scores(harness.segment(photo), [first, second]).ari
    )
    assert found["a_1"] == pytest.approx(
        harness.region_scores(harness.segment(other), third).ari
    )


@pytest.mark.parametrize("truth", ["photos", "photos/labels"])
def test_truth_may_sit_among_the_photos(truth, photo, labels):
    saved("photos/a.png", photo)
    saved(f"{truth}/a_mask.png", labels)
    assert list(harness.sweep("photos", truth)["image"]) == ["a"]


@pytest.mark.slow
def test_two_valued_truth(photo, labels, cli):
    saved("photos/a.png", photo)
    edges, mask = (
        find_boundaries(labels),
        labels == np.bincount(labels.ravel()).argmax(),
    )

    def run(truth, *options, status=0):
        saved("truth/a.png", truth.astype(np.uint8) * 255)
        printed = cli(
            "run",
            "--images",
            "photos",
            "--truth",
            "truth",
            *QUICK,
            *options,
            status=status,
        )
        return printed, status or pd.read_parquet("out/trials.parquet")["fom"].item()

    expected = harness.sweep(photo, labels, space="lab")["fom"].item()
    for drawn in (edges, ~edges):
        printed, fom = run(drawn)
        assert "read as drawn edges" in printed and fom == expected
    assert "read as object masks" in run(mask)[0]
    assert (
        run(mask)[1]
        == run(find_boundaries(mask), "data.truth=edges")[1]
        != run(mask, "data.truth=edges")[1]
    )
    assert (
        "data.truth=labels or data.truth=edges"
        in run(ndimage.binary_dilation(edges), status=2)[0]
    )


@pytest.mark.slow
def test_blended_labels_are_refused_and_a_few_stray_pixels_are_not(photo, labels, rng):
    colours = rng.integers(0, 256, (256, 3), np.uint8)[labels]
    smooth = Image.fromarray(colours).resize((160, 120)).resize((80, 60))
    for name in (
        saved("colour.jpg", colours, quality=95),
        saved("grey.jpg", labels * 20),
        saved("smooth.png", smooth),
    ):
        with pytest.raises(harness.UsageError, match=rf"{name}: .* stray values"):
            scores(photo, name)
    colours[5::20, 5::20] = rng.integers(0, 256, (3, 4, 3))
    assert scores(photo, colours)[0].max() > 0


def test_every_problem_is_listed_at_once_by_run_and_by_check(photo, labels, cli):
    for name in ("fine", "twin", "lonely", "small", "turned"):
        saved(f"photos/{name}.png", photo)
    saved("photos/twin.jpg", photo)
    for suffix in ("jpg", "png", "tif", "bmp", "ppm"):
        path = Path(saved(f"photos/cut{suffix}.{suffix}", photo))
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
        saved(f"truth/cut{suffix}.png", labels)
    for name, truth in {
        "fine": labels,
        "twin": labels,
        "small": labels[::2, ::2],
        "turned": labels.T,
    }.items():
        saved(f"truth/{name}.png", truth)
    expected = [
        "twin.jpg and photos/twin.png",
        "lonely.png: no truth",
        "small.png: it is 40×30",
        "transposed",
    ]
    expected += [
        f"cut{suffix}.{suffix}: cannot be read"
        for suffix in ("jpg", "png", "tif", "bmp", "ppm")
    ]
    for command in ("run", "check"):
        printed = cli(
            command,
            "--images",
            "photos",
            "--truth",
            "truth",
            "--out",
            command,
            status=2,
        )
        assert [part for part in expected if part not in printed] == []
    assert not Path("run").exists() and "<h4>fine</h4>" in Path(
        "check/check.html"
    ).read_text("utf-8")


def test_a_cut_tiled_tiff_is_not_filled_with_black(photo):
    tifffile.imwrite("a.tif", photo, tile=(16, 16), compression="zlib")
    assert_array_equal(harness.read_image("a.tif"), photo / np.float32(255))
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-2000])
    with pytest.raises(harness.UsageError, match="cannot be read"):
        harness.read_image("a.tif")


def test_check_passes_sound_data(cli, folders):
    assert "3 photos, and no problem" in cli("check", *folders)
    assert Path("results/check/check.html").read_text("utf-8").count("<img") == 6


def test_a_huge_image_is_refused_from_its_header(cli):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data))
            + kind
            + data
            + struct.pack(">I", zlib.crc32(kind + data))
        )

    os.mkdir("photos")
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0))
    Path("photos/a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(1000)))
        + chunk(b"IEND", b"")
    )
    assert "limits.megapixels=3601" in cli("run", "--images", "photos", status=2)
    assert "limits.megapixels" in cli(
        "run", "data.width=8000", "data.height=8000", "limits.megapixels=50", status=2
    )


def test_a_runs_own_pictures_are_not_taken_for_photos(cli, folders):
    shutil.rmtree("truth")
    for _ in range(2):
        assert "3 photos" in cli(
            "run",
            "--images",
            "photos",
            "--out",
            "photos/out",
            "algorithm=kmeans,mpc",
            "--no-track",
        )


def test_results_never_go_among_the_inputs(cli, folders, photo):
    saved("photos/more/d.png", photo)
    for out in ("photos", "photos/more"):
        assert "holds input files" in cli(
            "run", "--images", "photos", "--out", out, status=2
        )


def test_strokes_on_a_transparent_ground_are_drawn_edges(photo, labels):
    edges = find_boundaries(labels)
    strokes = saved("strokes.png", np.dstack([0 * labels, np.uint8(255) * edges]))
    assert_array_equal(
        *(harness.sweep(photo, each)["pratt"] for each in (strokes, edges))
    )


EXPERIMENT = """\
description: café
space: [rgb, lab]
fom.alpha: 9e-1
data:
  count: 2
  width: 32
"""


@pytest.mark.parametrize(
    "content",
    [
        EXPERIMENT.encode(),
        EXPERIMENT.replace("\n", "\r\n").encode("utf-8-sig"),
        EXPERIMENT.encode("utf-16"),
        ("---\n" + EXPERIMENT.replace("\n", "  \n\n").rstrip()).encode(),
        EXPERIMENT.replace("[rgb, lab]", "rgb,lab").encode(),
    ],
)
def test_experiment_files_from_other_editors(content, cli):
    Path("mine.yaml").write_bytes(content)
    cli("run", "--experiment", "mine.yaml", "--no-track", "--no-report")
    results = harness.load_results("results/mine")
    assert (
        len(results.trials) == 4 and results.manifest["config"]["fom"]["alpha"] == 0.9
    )
    assert results.manifest["config"]["description"] == "café"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EXPERIMENT.replace("  count", "\tcount").encode(), "line 5: .*not tabs"),
        (EXPERIMENT.encode("cp1252"), "line 1: .*UTF-8"),
        ((EXPERIMENT + "space: gray\n").encode(), "line 7: 'space' is set twice"),
        (
            EXPERIMENT.replace("  count", "\xa0\xa0count").encode(),
            "line 5: .*no-break space",
        ),
        (EXPERIMENT.replace("rgb,", "“rgb”,").encode(), "line 2: .*curly"),
        (EXPERIMENT.replace("space", "spaces").encode(), "Did you mean space"),
        (b"", "line 1"),
    ],
)
def test_a_broken_experiment_file_names_its_line(content, message):
    Path("mine.yaml").write_bytes(content)
    with pytest.raises(harness.UsageError, match=message):
        harness.run(experiment="mine.yaml")
