"""A resumed run reads again only the files that may have changed."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import harness
from harness.data import survey

KEPT = Path("results/sweep/.harness/surveys.msgpack")


@pytest.fixture
def run(folders, monkeypatch):
    """It gives the photos that were surveyed, and the summary."""
    read, survey_item = [], survey._survey_item

    def watched(item, inspect):
        read.append(item.name)
        return survey_item(item, inspect)

    def run_once(*overrides, truth="truth"):
        read.clear()
        results = harness.run(
            *overrides or ["algorithm=sobel"],
            images="photos",
            truth=truth,
            report=False,
            track=False,
            quiet=True,
        )
        return "".join(sorted(read)), results.summary

    monkeypatch.setattr(survey, "_survey_item", watched)
    monkeypatch.setattr("harness.data.stamps._SETTLING_NANOSECONDS", 0)
    return run_once


@pytest.mark.parametrize(
    "overrides", [(), ("algorithm=gaussian", "data.truth=classes", "data.ignore=1")]
)
def test_unchanged_files_are_not_read_again(run, overrides):
    (read, first), (read_again, second) = run(*overrides), run(*overrides)
    assert (read, read_again) == ("abc", "")
    assert_frame_equal(first, second)


def test_an_edit_that_keeps_a_files_size_and_time_is_seen(run, scenes):
    path = Path("truth/b.png")
    Image.fromarray(scenes[1][1]).save(path, compress_level=0)
    _, before = run()
    earlier = path.stat()
    Image.fromarray(scenes[1][1][::-1]).save(path, compress_level=0)
    os.utime(path, ns=(earlier.st_atime_ns, earlier.st_mtime_ns))
    assert path.stat().st_size == earlier.st_size
    read, after = run()
    assert read == "b" and after["pratt"][0] < before["pratt"][0] - 0.05


def test_a_labelling_tools_shapes_are_watched_too(run):
    def draw(name, right):
        box = {
            "label": "box",
            "shape_type": "rectangle",
            "points": [[9, 9], [right, 40]],
        }
        file = {"imagePath": f"{name}.png", "imageHeight": 60, "imageWidth": 80}
        Path(f"drawn/{name}.json").write_text(json.dumps(file | {"shapes": [box]}))

    Path("drawn").mkdir()
    for name in "abc":
        draw(name, 40)
    run(truth="drawn")
    draw("c", 41)
    assert run(truth="drawn")[0] == "c"


def test_other_options_or_a_damaged_record_mean_a_new_survey(run):
    run()
    assert run("algorithm=sobel", "data.linear=true")[0] == "abc"
    content = np.frombuffer(KEPT.read_bytes(), np.uint8).copy()
    content[len(content) // 2] ^= 1
    KEPT.write_bytes(content.tobytes())
    assert run("algorithm=sobel", "data.linear=true")[0] == "abc"


def test_a_file_that_has_only_just_changed_is_not_trusted(run, monkeypatch):
    monkeypatch.setattr("harness.data.stamps._SETTLING_NANOSECONDS", 10**12)
    run()
    assert run()[0] == "abc"
