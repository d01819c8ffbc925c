"""A saved model gives the same masks by every route, and a damaged one is refused."""

import errno
import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from test_groups import QUIET, make_image

import harness

COLOURS = np.array([(170, 110, 60), (205, 95, 45)])


def save_in_display_p3(path, image):
    source = pyvips.Image.new_from_array(image, interpretation="srgb")
    source.icc_transform("p3", input_profile="srgb").pngsave(path)


def to_linear(image):
    return np.where(
        image > 10, ((image / 255 + 0.055) / 1.055) ** 2.4, image / 255 / 12.92
    )


# The run's options, and the stored values of an sRGB image.
ENCODINGS = {
    "bands": (
        ["data.bands=[4,3,2]"],
        lambda x: np.dstack([x[..., 0] * 0 + 9, x[..., ::-1]]),
    ),
    "reversed": (["data.bands=[3,2,1]"], lambda x: x[..., ::-1].copy()),
    "bits": (["data.bits=12"], lambda x: x * np.uint16(16)),
    "linear": (["data.linear=true"], lambda x: np.uint16(65535 * to_linear(x))),
}


def run_on_files(save_image, suffix, overrides, rng):
    """Return the first image's path, and its mask."""
    pairs = [make_image(rng, COLOURS) for _ in range(3)]
    Path("photos").mkdir()
    Path("truth").mkdir()
    for index, (image, mask) in enumerate(pairs):
        save_image(f"photos/{index}{suffix}", image)
        Image.fromarray(mask).save(f"truth/{index}.png")
    options = {"algorithm": "threshold", "space": "ycbcr", "out": "run"}
    harness.run(*overrides, images="photos", truth="truth", **options, **QUIET)
    return f"photos/0{suffix}", pairs[0][1]


def export_predict(source):
    harness.export(source, "rule.py", overwrite=True)
    return runpy.run_path("rule.py")["predict"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_read_options_travel_with_the_model(encoding, rng):
    overrides, encode = ENCODINGS[encoding]

    def save_image(path, image):
        values = encode(image)
        extra = {"extrasamples": ["unspecified"]} if values.shape[2] == 4 else {}
        tifffile.imwrite(path, values, photometric="rgb", **extra)

    path, mask = run_on_files(save_image, ".tif", overrides, rng)
    shutil.copy("run/models/classes.npz", "moved.npz")
    model = harness.load_model("moved.npz")
    (applied, *_) = harness.apply(run="moved.npz", images="photos", quiet=True)
    assert_array_equal(Image.open(applied), mask)
    inputs = [
        path,
        tifffile.imread(path),
        harness.read_image(path, **model.read_options),
    ]
    for predict in (model.predict, export_predict("moved.npz")):
        for image in inputs:
            assert_array_equal(predict(image), mask)


def test_a_model_file_of_format_2_gets_the_read_options_of_its_run():
    shutil.copytree(Path(__file__).parent / "stored/format_2", "old")
    manifest = json.loads(Path("old/manifest.json").read_bytes())
    manifest["config"]["data"]["bands"] = [3, 2, 1]
    Path("old/manifest.json").write_text(json.dumps(manifest))
    models = [
        harness.load_model("old/models/classes.npz"),
        harness.load_model("old", "edges"),
    ]
    assert [model.read_options for model in models] == [{"bands": [3, 2, 1]}] * 2


def test_handed_over_code_applies_a_display_p3_profile(rng):
    path, mask = run_on_files(save_in_display_p3, ".png", [], rng)
    predict = export_predict("run")
    assert (predict(np.asarray(Image.open(path))) != mask).mean() > 0.02
    for image in (path, Path(path), Image.open(path), harness.read_image(path)):
        assert_array_equal(predict(image), mask)


def test_opencv_lines_apply_a_display_p3_profile(rng, capsys, monkeypatch, tmp_path):
    pytest.importorskip("cv2", reason="needs the dependency group peers")
    path, mask = run_on_files(save_in_display_p3, ".png", [], rng)
    shutil.copy(path, "photo.png")
    export_predict("run")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "rule", raising=False)
    namespace = {}
    exec("import cv2" + capsys.readouterr().out.partition("import cv2")[2], namespace)
    assert_array_equal(namespace["classes"], mask)


@pytest.mark.parametrize(
    ("algorithm", "name", "damage"),
    [
        ("forest", "weights/asked", lambda x: x + 10_000),
        ("forest", "weights/asked", lambda x: x.astype(np.int64) - 10_000),
        ("forest", "weights/asked", lambda x: np.hstack([x, x])),
        ("forest", "weights/cuts", lambda x: x[:1]),
        ("forest", "weights/votes", lambda x: x[:, :2]),
        ("forest", "weights/votes", lambda x: np.dstack([x, x])),
        ("threshold", "weights/order", lambda x: x + 5),
        ("otsu", "weights/channel", lambda x: x - 9),
        ("gaussian", "weights/means", lambda x: x * np.nan),
        ("histogram", "weights/table", lambda x: x[:, :, :1]),
        ("logistic", "known", lambda x: x + 200),
        ("logistic", "known", lambda x: x[:0]),
        ("logistic", "offsets", lambda x: x[:1]),
    ],
)
def test_a_model_with_damaged_arrays_is_refused(algorithm, name, damage, rng):
    image, mask = make_image(rng, COLOURS)
    harness.fit([image], [mask], algorithm=algorithm).save("model.npz")
    arrays = dict(np.load("model.npz"))
    np.savez("model.npz", **arrays | {name: damage(arrays[name])})
    with pytest.raises(harness.UsageError, match=r"model\.npz.*damaged"):
        harness.load_model("model.npz")


def test_a_full_disk_destroys_no_previous_output(rng, monkeypatch):
    def write_half(path, content):
        write_bytes(path, content[: len(content) // 2] if is_full(content) else content)
        if is_full(content):
            raise OSError(errno.ENOSPC, "No space left on device")

    def is_full(content):
        return not content.startswith(b"{")  # The record of applied files still fits.

    def read_files():
        paths = [path for path in Path().rglob("*") if path.is_file()]
        return {
            path: path.read_bytes() for path in paths if ".harness" not in path.parts
        }

    run_on_files(lambda path, image: Image.fromarray(image).save(path), ".png", [], rng)
    writers = [
        lambda: harness.export("run", "rule.py", overwrite=True),
        lambda: harness.load_model("run").save("model.npz"),
        lambda: harness.apply(run="run", images="photos", overwrite=True),
        lambda: harness.compare("run", "run"),
        lambda: harness.check(images="photos"),
        lambda: harness.rebuild_report("run"),
    ]
    for write in writers:
        write()
    expected, write_bytes = read_files(), Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", write_half)
    for write in writers:
        with pytest.raises((OSError, harness.UsageError), match="No space"):
            write()
        assert read_files() == expected


APPLY_WITH_OVERWRITE = ["apply", "--images", "photos", "space=lab", "--overwrite"]


@pytest.mark.parametrize("directory", ["truth", "more/photos", "more", "labelme"])
def test_apply_refuses_a_directory_of_images_or_annotations(directory, cli, folders):
    shutil.copytree("photos", "more/photos")
    Path("labelme").mkdir()
    document = {"shapes": [], "imagePath": "a.png", "imageHeight": 60, "imageWidth": 80}
    Path("labelme/a.json").write_text(json.dumps(document))
    before = sorted(Path(directory).rglob("*"))
    arguments = [*APPLY_WITH_OVERWRITE, "--out", directory]
    assert "Set --out to a new directory" in cli(*arguments, status=2)
    assert sorted(Path(directory).rglob("*")) == before


def test_apply_refuses_its_own_output_once_that_is_corrected(cli, folders):
    arguments = [*APPLY_WITH_OVERWRITE, "--out", "maps"]
    Path("maps").mkdir()
    Path("maps/notes.txt").write_text("Not an annotation.")
    cli(*arguments)
    cli(*arguments)
    shutil.copy("truth/a.png", "maps/a.png")
    assert "a.png has been edited" in cli(*arguments, status=2)


def test_output_is_skipped_as_input_and_hides_no_other_file(cli, folders):
    cli("apply", "--images", "photos", "algorithm=kmeans", "--out", "truth/predicted")
    assert "annotators" not in cli("check", *folders)
    shutil.copytree("photos", "all/other")
    cli("run", *folders, "space=rgb,lab", "--no-track", "--out", "all/other")
    cli("apply", "--images", "photos", "space=lab", "--out", "all/maps")
    shutil.copy("photos/a.png", "all/maps/added.png")
    assert "4 photos, and no problems" in cli("check", "--images", "all")
    assert "3 photos, and no problems" in cli("check", "--images", "all/other")
