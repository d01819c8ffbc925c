"""An exported file gives the model's classes, with NumPy alone."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import harness
from harness.core.registry import DISTANCES, SPACES

SCENES = [harness.staged_scene(seed, width=96, height=72) for seed in (1, 2)]
PHOTO = SCENES[0].pixels
TRUTH = np.array([0, 128, 255], np.uint8)[SCENES[0].truths[0].labels % 3]
NEW = np.vstack(
    [SCENES[1].pixels, PHOTO, np.tile(np.arange(96, dtype="u1")[:, None], (2, 1, 3))]
)


def exported(model, name="rule.py"):
    return runpy.run_path(harness.export(model, name, overwrite=True, quiet=True))[
        "predict"
    ]


def differing(model):
    return (exported(model)(NEW) != model.predict(NEW)).sum()


@pytest.mark.parametrize("space", SPACES.all())
def test_every_space_is_written_for_numpy(space):
    model = harness.fit([PHOTO], [TRUTH], space, "gaussian")
    assert differing(model) <= 1
    assert "TABLE" not in Path("rule.py").read_text("utf-8")


@pytest.mark.parametrize("distance", DISTANCES.all())
def test_every_distance_is_written_for_numpy(distance):
    space = "lab" if distance.startswith("cie") else "rgb"
    assert (
        differing(harness.fit([PHOTO], [TRUTH], space, "nearest", distance=distance))
        <= 1
    )
    assert "TABLE" not in Path("rule.py").read_text("utf-8")


@pytest.mark.parametrize(
    "algorithm", ["threshold", "logistic", "histogram", "nearest", "forest", "otsu"]
)
@pytest.mark.parametrize(
    "after", [{}, {"blur": 1.5, "min_size": 12}], ids=["plain", "cleaned"]
)
@pytest.mark.parametrize("space", ["hsv", "exg"])
def test_every_classifier_is_written_for_numpy(algorithm, after, space):
    model = harness.fit([PHOTO], [TRUTH], space, algorithm, **after)
    assert len(np.unique(model.predict(NEW))) > 1
    assert differing(model) <= 1


def test_the_file_runs_where_only_numpy_can_be_imported():
    model = harness.fit([PHOTO], [TRUTH], "gray", "forest", trees=16)
    exported(model)
    tall = np.tile(NEW, (2, 38, 1))  # It takes several bands.
    np.save("photo.npy", tall)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['harness', 'scipy', 'numba', 'sklearn']))\n"
        "import numpy, rule; numpy.save('found.npy', rule.predict(numpy.load('photo.npy')))"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
    assert np.array_equal(np.load("found.npy"), model.predict(tall))


def test_an_estimator_becomes_a_table_of_colours_unless_it_needs_more():
    assert differing(harness.fit([PHOTO], [TRUTH], "lab", GaussianNB())) == 0
    with pytest.raises(harness.UsageError, match="no blur"):
        exported(harness.fit([PHOTO], [TRUTH], "lab", GaussianNB(), blur=1))


def test_a_users_space_and_classifier_are_written_from_their_source():
    Path("mine.py").write_text(
        """
import harness
import numpy as np
GAIN = 2.0

def lift(plane):
    return np.sqrt(plane) * GAIN

@harness.space
def lifted(r, g, b):
    return lift(r) - b, lift(g)

def closeness(colours, means):
    return -np.linalg.norm(colours[:, None] - means, axis=2)

@harness.classifier(evidence=closeness)
def centroid(examples):
    return {"means": [each.mean(axis=0) for each in examples.by_class]}
"""
    )
    model = harness.fit([PHOTO], [TRUTH], "lifted", "centroid", plugin="mine.py")
    assert differing(model) == 0
    assert "def lift(plane)" in Path("rule.py").read_text("utf-8")


def test_the_name_of_a_class_stays_text():
    model = harness.fit([PHOTO], [TRUTH], "rgb", "threshold")
    classes = model.learnt.classes
    names = ('a"""\nraise SystemExit', "b\rraise SystemExit", "c\\")
    renamed = model.learnt._replace(classes=type(classes)(names, classes.values))
    assert differing(harness.Model(**model.settings(), learnt=renamed)) == 0


def test_a_file_of_the_users_is_not_replaced():
    Path("rule.py").write_text("mine")
    with pytest.raises(harness.UsageError, match="--overwrite"):
        harness.export(harness.fit([PHOTO], [TRUTH]), "rule.py")
    assert Path("rule.py").read_text() == "mine"


@pytest.mark.parametrize(
    "space", ["rgb", "gray", "hsv", "lab", "ab", "luv", "ycbcr", "exg", "cmyk"]
)
@pytest.mark.parametrize("box", [False, True])
def test_the_lines_for_opencv_give_the_same_classes(
    space, box, capsys, monkeypatch, tmp_path
):
    cv2 = pytest.importorskip("cv2", reason="needs the dependency group peers")
    model = harness.fit([PHOTO], [TRUTH], space, "threshold", box=box)
    harness.export(model, "rule.py")
    cv2.imwrite("photo.png", NEW[..., ::-1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "rule", raising=False)
    names = {}
    exec("import cv2" + capsys.readouterr().out.partition("import cv2")[2], names)
    is_exact = space in ("rgb", "exg", "cmyk")
    assert (names["classes"] == model.predict(NEW)).mean() >= (1 if is_exact else 0.97)
